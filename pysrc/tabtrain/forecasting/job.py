"""One run, from a table to its forecast, in steps of a few milliseconds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting import pooling
from tabtrain.forecasting.backtests import FEWEST_VALUES, Backtest, backtest
from tabtrain.forecasting.batches import batch_of, batches
from tabtrain.forecasting.describing import describe
from tabtrain.forecasting.frequency import first_days
from tabtrain.forecasting.methods.ensemble import PRIORS
from tabtrain.forecasting.options import LONGEST_HORIZON, ForecastOptions
from tabtrain.forecasting.plan import BacktestPlan
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.forecasting.series.observations import observations_of
from tabtrain.forecasting.series.resampling import MOST_PERIODS, Collection, Series, resample
from tabtrain.forecasting.series.scenario import with_scenario
from tabtrain.forecasting.verdicts import score
from tabtrain.parallel import parallel_map, warm_up
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.table import Table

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


def _results(
    members: Sequence[Series], outcome: Backtest, plan: BacktestPlan
) -> list[SeriesForecast]:
    horizon, backs, results = plan.horizon, plan.backs[1 : plan.scored].tolist(), []
    findings, forecasts = describe(outcome, members, plan), outcome.forecasts[:, :, :horizon].copy()
    is_whole = np.isfinite(forecasts[:, 1:, 0]).tolist()
    for row, series in enumerate(members):
        tried, actual = forecasts[row, 1:], outcome.actual[row, 1:, :horizon]
        baselines = dict(zip(plan.cycles, outcome.baselines[row, :, 1:, :horizon], strict=True))
        volatility = outcome.volatility[row, :, :horizon]
        result = SeriesForecast(
            series,
            prediction=forecasts[row, 0],
            low=outcome.low[row, :horizon],
            high=outcome.high[row, :horizon],
            backtests=dict(compress(zip(backs, tried, strict=True), is_whole[row])),
            score=score(tried, actual, baselines, plan.emphasis, volatility[0] / volatility[1:]),
            weights=dict(zip(PRIORS, outcome.weights[row].tolist(), strict=True)),
            findings=findings[row],
        )
        results.append(result)
    return results


def _forecast_batch(
    plan: BacktestPlan, lent: Array | None, members: Sequence[Series]
) -> Steps[list[SeriesForecast]]:
    outcome = yield from backtest(batch_of(members, plan, lent), plan)
    return _results(members, outcome, plan)


def _forecast_all(
    members: Sequence[Series], plan: BacktestPlan, lent: Array | None = None
) -> Steps[list[SeriesForecast]]:
    periods = sum(min(len(series.values), plan.span) + plan.reach for series in members)
    work, items = partial(_forecast_batch, plan, lent), list(batches(members, plan))
    done = yield from parallel_map(work, items, periods * _PERIOD_NANOSECONDS)
    by_key = {each.history.key: each for batch in done for each in batch}
    return [replace(by_key[series.key], history=series) for series in members]  # not a copy


@staged
def _with_borrowed_seasons(
    own: list[SeriesForecast], plan: BacktestPlan
) -> Steps[list[SeriesForecast]]:
    found = pooling.lender_and_borrowers(own, plan)
    if not found:
        return own
    (lender, short), bare = found, replace(plan, regressors=())
    outcome = yield from stage("Forecasting", 0.3, backtest(batch_of([lender], bare), bare))
    (lent,) = describe(outcome, [lender], bare)
    factors = pooling.lent_factors(outcome, plan)
    tries, past = _forecast_all(short, plan, factors), factors[0, : -plan.reach]
    tried = {each.history.key: each for each in (yield from stage("Forecasting", 0.7, tries))}
    return [
        pooling.better_of(each, tried[key], lent, past)
        if (key := each.history.key) in tried
        else each
        for each in own
    ]


def _total(parts: Sequence[SeriesForecast], plan: BacktestPlan) -> Steps[SeriesForecast | None]:
    history = pooling.total_history([each.history for each in parts], plan)
    if history is None or np.isfinite(history.values[-plan.fitted :]).sum() < FEWEST_VALUES:
        return None
    own = yield from backtest(batch_of([history], plan), plan)
    return _results([history], pooling.summed_forecasts(parts, own, plan), plan)[0]


def warm_up_for_forecast(file_bytes: int) -> None:
    """While the file is read. One worker at most, since its rows may all add up to one series."""
    warm_up(file_bytes / _ROW_BYTES * _PERIOD_NANOSECONDS, __name__)


@staged
def forecast_steps(table: Table, options: ForecastOptions) -> Steps[Forecast]:
    observed = observations_of(table, options)
    yield 0.02
    collection = yield from resample(observed, options)
    ready, refused, window = [], {}, BacktestPlan(collection.frequency, 1, {}).fitted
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
    keeps = "outliers" in options.keep
    plan = BacktestPlan(
        collection.frequency, horizon, collection.holidays, collection.regressors, keeps
    )
    results = yield from stage("Forecasting", 0.9, _forecast_all(ready, plan))
    results = yield from stage("Forecasting", 0.06, _with_borrowed_seasons(results, plan))
    total = None
    if collection.combine != "mean":
        total = yield from stage("Forecasting", 0.04, _total(results, plan))
    return Forecast(collection, horizon, results, refused, table, total)
