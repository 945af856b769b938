"""One run, from a table to its forecast, in steps of a few milliseconds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.backtests import FEWEST_VALUES, Backtest, BacktestPlan, backtest
from tabtrain.forecasting.findings import Curve, Findings
from tabtrain.forecasting.frequency import Frequency, first_days
from tabtrain.forecasting.methods.averages import interpolated, moving_average
from tabtrain.forecasting.methods.ensemble import PRIORS
from tabtrain.forecasting.options import LONGEST_HORIZON, ForecastOptions
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.forecasting.series.observations import observations_of
from tabtrain.forecasting.series.resampling import MOST_PERIODS, Collection, Series, resample
from tabtrain.forecasting.series.scenario import with_scenario
from tabtrain.forecasting.verdicts import score
from tabtrain.parallel import parallel_map, warm_up
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.table import Table

_PERIODS_AT_ONCE = 4_000  # of all the series in a batch, which keeps a step short
_PERIOD_NANOSECONDS = 40_000  # to forecast, in the browser
_ROW_BYTES = 25  # of a file with a name, a date and a value
_LAST_DAY = float(first_days(np.array((9999 - 1970) * 12)))


def _horizon(collection: Collection, ready: Sequence[Series], wanted: int | None) -> int:
    freq = collection.frequency
    awaited = max(series.exogenous.shape[1] - len(series.values) for series in ready)
    longest = max(len(series.values) for series in ready)
    usual = min(freq.usual_horizon, max(longest // 2, 2))
    has_rows = any(each.has_rows for each in collection.used)
    horizon = wanted or (min(awaited, LONGEST_HORIZON) if has_rows and awaited else usual)
    if horizon * len(ready) > MOST_PERIODS:
        raise TabtrainError(
            f"That is {horizon * len(ready):,} values to forecast, and the limit is "
            f"{MOST_PERIODS:,}. Choose a shorter horizon, or fewer series."
        )
    if freq.unit != "count" and freq.times(np.array(collection.end + horizon)) > _LAST_DAY:
        raise TabtrainError("That would reach beyond the year 9998. Choose a shorter horizon.")
    if has_rows and horizon > awaited:
        collection.notes.append(
            f"The future rows cover {freq.count(awaited)}. After them, the columns that are "
            "known ahead are taken to have their usual values."
        )
    return horizon


def _batches(ready: Sequence[Series], plan: BacktestPlan) -> Iterator[list[Series]]:
    """Of like length, so that little of a batch is padding."""
    waiting = sorted(ready, key=lambda series: len(series.values), reverse=True)
    start = 0
    while start < len(waiting):
        periods = min(len(waiting[start].values), plan.span) + plan.reach
        count = max(_PERIODS_AT_ONCE // periods, 1)
        yield waiting[start : start + count]
        start += count


def _arrays(batch: Sequence[Series], freq: Frequency, plan: BacktestPlan) -> tuple[Array, Array]:
    """The values and the exogenous variables, with every history ending in the same column."""
    length = min(len(batch[0].values), plan.span)
    by_month = freq.every == "month"
    values = np.full((len(batch), length), np.nan)
    numbers, offsets = len(batch[0].exogenous), np.arange(-length, plan.reach)
    exogenous = np.full((len(batch), numbers + 2 * by_month, length + plan.reach), np.nan)
    for row, series in enumerate(batch):
        kept = min(len(series.values), length)
        values[row, -kept:] = series.values[-kept:]
        own = series.exogenous[:, len(series.values) - kept :][:, : kept + plan.reach]
        exogenous[row, :numbers, length - kept :][:, : own.shape[1]] = own
        if by_month:
            exogenous[row, numbers:] = freq.working_days(series.end + offsets)
    return values, exogenous


def _findings(
    series: Series, outcome: Backtest, row: int, components: Array, freq: Frequency, horizon: int
) -> Findings:
    relative, end = bool(outcome.logarithmic[row]), series.end + horizon
    path = np.append(series.values, outcome.forecasts[row, 0, :horizon])[-components.shape[1] :]
    path = np.log(path.clip(np.nanmin(series.values) / 1000)) if relative else path
    adjusted = interpolated(path - components.sum(axis=0))
    trend = moving_average(adjusted, max(3, min(len(path) // 20, 20)))
    trend = np.exp(trend) if relative else trend
    noise = 0.6 * np.diff(adjusted[:-horizon]).std() + 1e-6 * abs(adjusted[-1])
    seasons = {
        name: Curve(end - len(cycle), cycle, cycle, cycle)
        for (name, periods), season in zip(freq.seasons.items(), components, strict=False)
        if season.std() > noise
        for cycle in [(np.expm1(season) if relative else season)[-round(periods) :]]
    }
    return Findings(relative, Curve(end - len(trend), trend, trend, trend), seasons, None, [], [])


def _result(
    series: Series, outcome: Backtest, row: int, freq: Frequency, plan: BacktestPlan, horizon: int
) -> SeriesForecast:
    tried, actual = outcome.forecasts[row, 1:, :horizon], outcome.actual[row, 1:, :horizon]
    baselines = outcome.baselines[row, :, 1:, :horizon]
    shown = min(len(series.values), plan.window) + plan.reach
    components = outcome.components[:, row, -shown:][:, : shown - plan.reach + horizon]
    return SeriesForecast(
        series,
        prediction=outcome.forecasts[row, 0, :horizon].copy(),
        low=outcome.low[row, :horizon],
        high=outcome.high[row, :horizon],
        backtests={
            plan.stride * back: forecast.copy()
            for back, forecast in enumerate(tried, 1)
            if np.isfinite(forecast).all()
        },
        score=score(tried, actual, dict(zip(freq.cycles, baselines, strict=True))),
        weights=dict(zip(PRIORS, outcome.weights[row].tolist(), strict=True)),
        findings=_findings(series, outcome, row, components, freq, horizon),
    )


def _forecast_batch(
    freq: Frequency, horizon: int, batch: Sequence[Series]
) -> Steps[list[SeriesForecast]]:
    plan = BacktestPlan.of(freq, horizon)
    outcome = yield from backtest(*_arrays(batch, freq, plan), plan)
    return [_result(each, outcome, row, freq, plan, horizon) for row, each in enumerate(batch)]


def warm_up_for_forecast(file_bytes: int) -> None:
    """While the file is read. One worker at most, since its rows may all add up to one series."""
    warm_up(file_bytes / _ROW_BYTES * _PERIOD_NANOSECONDS, __name__)


@staged
def forecast_steps(table: Table, options: ForecastOptions) -> Steps[Forecast]:
    observed = observations_of(table, options)
    yield 0.02
    collection = yield from resample(observed, options)
    ready, refused, window = [], {}, BacktestPlan.of(collection.frequency, 1).window
    for series in collection.series:
        count = int(np.isfinite(series.values[-window:]).sum())
        if np.isfinite(series.closed):
            last = collection.index.spell(series.closed)
            refused[series.key] = f"It seems to have closed: its rows stop at {last}."
        elif count >= FEWEST_VALUES:
            ready.append(series)
        else:
            span = collection.frequency.count(count)
            refused[series.key] = f"It has values for {span}, and a forecast needs {FEWEST_VALUES}."
    if not ready:
        raise TabtrainError(f"No series can be forecast. {next(iter(refused.values()))}")

    horizon = _horizon(collection, ready, options.horizon)
    ready = with_scenario(collection, ready, options.future, horizon)
    plan = BacktestPlan.of(collection.frequency, horizon)
    periods = sum(min(len(series.values), plan.span) + plan.reach for series in ready)
    work = partial(_forecast_batch, collection.frequency, horizon)
    batches = parallel_map(work, list(_batches(ready, plan)), periods * _PERIOD_NANOSECONDS)
    done = yield from stage("Forecasting", 1, batches)
    by_key = {each.history.key: each for batch in done for each in batch}
    results = [replace(by_key[series.key], history=series) for series in ready]  # not a copy
    return Forecast(collection, horizon, results, refused, table)
