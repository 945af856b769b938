"""Whether a table is worth offering a forecast of."""

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.entries import entries_of
from tabtrain.forecasting.series.periods import collect
from tabtrain.tables.table import Table

_MOST_CELLS = 50_000  # that are looked at, which keeps the answer instant
_FEWEST_PERIODS = 8
_MOST_LEDGER_COLUMNS = 5  # a wider table with many rows a day is about its rows, not its days


def looks_like_series(table: Table, target: str) -> bool:
    first = table.take(np.arange(min(table.rows, _MOST_CELLS // len(table.columns))))
    options = ForecastOptions(target)
    try:
        found = collect(entries_of(first, options), options)
    except TabtrainError:
        return False
    return (
        found.style != "count"
        and len(found.moments) >= _FEWEST_PERIODS
        and (found.combine is None or len(table.columns) <= _MOST_LEDGER_COLUMNS)
    )
