"""The function of the Python API."""

from typing import Any

from tabtrain.forecasting.job import forecast_steps
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import Forecast
from tabtrain.steps import finish
from tabtrain.tables.opening import open_with


def forecast(table: object, target: str | None = None, **options: Any) -> Forecast:
    """What comes next in a column of a path, DataFrame, dict of columns or Table.

    The options are the fields of `ForecastOptions`, such as time, by and horizon, and of
    `ReadOptions`.
    """
    return finish(forecast_steps(*open_with(table, ForecastOptions, target, options)))
