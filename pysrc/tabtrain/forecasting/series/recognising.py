"""Whether a table is worth offering a forecast of."""

from dataclasses import replace

import numpy as np

from tabtrain.assumptions import AmbiguousError
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.aggregation import are_even, infer_frequency, steps_of
from tabtrain.forecasting.series.observations import observations_of
from tabtrain.forecasting.series.time_index import Doubt
from tabtrain.tables.table import Table

_MOST_CELLS = 50_000  # that are looked at, which keeps the answer instant
_FEWEST_PERIODS = 8  # a forecast of fewer is not worth suggesting
_MOST_LEDGER_COLUMNS = 5  # a wider table of uneven rows is about its rows, not its days


def _fits(table: Table, options: ForecastOptions) -> bool:
    try:
        observed = observations_of(table, options)
        even = are_even(steps_of(observed, infer_frequency(observed)))
    except AmbiguousError as error:
        answers = [each.options for each in error.ambiguities[0].answers]
        return any(_fits(table, replace(options, **each)) for each in answers if all(each.values()))  # type: ignore[arg-type]
    except TabtrainError:
        return False
    is_dated = observed.index.doubt < Doubt.OPEN and len(observed.index.instants) >= _FEWEST_PERIODS
    return is_dated and (even or len(table.columns) <= _MOST_LEDGER_COLUMNS)


def looks_like_series(table: Table, target: str) -> bool:
    """Also if the table leaves a question open, as long as some answer makes it one."""
    first = table.take(np.arange(min(table.rows, _MOST_CELLS // len(table.columns))))
    return table[target].kind == "number" and _fits(first, ForecastOptions(target))
