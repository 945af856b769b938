"""The coming values of the known columns: what the user may fill in, and what that changed."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np

from tabtrain.forecasting.explanations import figures_for, rounded, show_change
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.forecasting.series.exogenous import Regressor
from tabtrain.forecasting.series.observations import name_of
from tabtrain.forecasting.series.scenario import coming_values
from tabtrain.numbers import show_figures
from tabtrain.routes.forecast.messages import ComingValues
from tabtrain.words import quoted

_FOR_TOTAL = " A value here is for every series, and none is shown where they differ."


def _hint(regressor: Regressor, is_used: bool) -> str:
    if not regressor.choices:
        hint = f"It has been {' to '.join(map(show_figures, regressor.extremes))}."
    elif len(regressor.choices) == 2:
        hint = f"A tick means {quoted(str(regressor.choices[1]))}."
    else:
        hint = ""
    if regressor.has_rows:
        return f"{hint} A period that you leave alone is as your table's future rows have it."
    lately = "A period that you leave alone is as it has lately been."
    return f"{hint} {lately if is_used else 'It is not used until you give it a value.'}"


def coming_panel(forecast: Forecast, series: SeriesForecast, wanted: str) -> ComingValues | None:
    """The total stands for all its series."""
    about, horizon = forecast.collection, forecast.horizon
    columns = {each.name: each for each in (*about.used, *about.unused)}
    if not columns:
        return None
    regressor = columns.get(wanted) or next(iter(columns.values()))
    is_used, is_total = regressor in about.used, series is forecast.total
    histories = [each.history for each in (forecast.series if is_total else [series])]
    labels = periods = about.spell(series.history.end + np.arange(horizon))
    if about.frequency.every == "day":
        labels = [f"{day:%a} {day.day} {day:%b}" for day in map(date.fromisoformat, periods)]
    places = {name: at for at, name in enumerate(forecast.table.names)}
    return ComingValues(
        sorted(columns, key=lambda name: (not columns[name].choices, places[name])),
        regressor.name,
        is_used,
        regressor.choices,
        (_hint(regressor, is_used) + _FOR_TOTAL * is_total).strip(),
        {} if is_total else dict(zip(about.by, series.history.key, strict=True)),
        about.time_name,
        periods,
        labels,
        coming_values(about, histories, regressor.name, horizon) if is_used else [None] * horizon,
    )


def movement(forecast: Forecast, before: SeriesForecast, after: SeriesForecast) -> str:
    old, new = float(before.prediction.mean()), float(after.prediction.mean())
    about = forecast.collection
    name, span = quoted(after.name or about.target), about.frequency.count(forecast.horizon)
    if np.allclose(before.prediction, after.prediction, atol=0):
        return f"Your values do not change the forecast of {name}."
    figures = figures_for(new, abs(new - old))
    share = f" ({show_change(new / old - 1, True)})" if min(old, new) > 0 else ""
    return (
        f"With your values, {name} averages {rounded(new, figures)} over {span}, "
        f"in place of {rounded(old, figures)}{share}."
    )


def scenario_sentences(forecast: Forecast, rows: Sequence[Mapping[str, object]]) -> list[str]:
    """For a report, whose reader did not see them typed."""
    about, sentences = forecast.collection, []
    for row in rows:
        key = name_of([str(row[name]) for name in about.by if name in row])
        where = f"{row.get(about.time_name, 'every period')}{key and f', in {quoted(key)}'}"
        for name in row.keys() & about.known:
            value = "left as it was" if row[name] is None else repr(row[name]).removesuffix(".0")
            sentences.append(f"{quoted(name)} is {value} for {where}.")
    return sentences
