"""A forecast as a sheet, in its table's own dialect."""

from datetime import datetime

import numpy as np

from tabtrain.exports.sheets.replacing import with_column
from tabtrain.exports.sheets.sheet import Labels, Sheet, Values
from tabtrain.forecasting.results import RESULTS, Forecast

FORECAST = with_column("a forecast", "prediction_high")


def _labels(cells: list[str]) -> Labels:
    places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
    return Labels(np.array([places[text] for text in cells]), list(places))


def forecast_sheet(forecast: Forecast) -> Sheet:
    columns = forecast.columns()
    *names, time = list(columns)[: -len(RESULTS)]
    added: dict[str, Values] = {name: _labels(columns[name]) for name in names}
    times = _labels(columns[time])
    style = forecast.collection.style
    as_stored = datetime.fromisoformat if style == "date" else str if style == "fiscal" else int
    added[time] = times._replace(stored=[as_stored(text) for text in times.texts])
    added |= {name: np.array(columns[name]) for name in RESULTS}
    return Sheet(FORECAST, forecast.table, added, new_rows=len(times.codes))
