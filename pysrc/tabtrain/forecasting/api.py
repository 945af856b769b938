"""The function of the Python API."""

from typing import TYPE_CHECKING, Any, cast

from tabtrain.forecasting.job import forecast_steps
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import Forecast
from tabtrain.parallel import limit_workers
from tabtrain.steps import finish
from tabtrain.tables.opening import open_with

if TYPE_CHECKING:
    from pandas import DataFrame


def forecast(
    table: object, target: str | None = None, *, workers: int | None = None, **options: Any
) -> Forecast:
    """What comes next in a column of a path, DataFrame, dict of columns or Table.

    The options are the fields of `ForecastOptions`, such as time, by and horizon, and of
    `ReadOptions`.
    """
    index = getattr(table, "index", None)
    if hasattr(index, "strftime"):  # pandas keeps a series' dates there
        table = cast("DataFrame", table).reset_index()
    with limit_workers(workers):
        return finish(forecast_steps(*open_with(table, ForecastOptions, target, options)))
