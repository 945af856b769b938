"""Takes outliers and the calendar's effects out of histories, and puts the effects back in."""

from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.calendar_keys import DATES, DAYS_OF_MONTH, CalendarKeys, places_of
from tabtrain.forecasting.methods import medians, outliers
from tabtrain.forecasting.methods.averages import TINY, along, weighted_mean
from tabtrain.forecasting.methods.calendar_effects import Fit, Grouping, Residuals, fit_groups
from tabtrain.forecasting.methods.regression import exogenous_effects
from tabtrain.forecasting.plan import BacktestPlan

# Squared t statistics. The more groups there are to try, the more of them stand out by chance.
_HOLIDAY, _NEAR, _MONTH, _DATE = 2.0, 4.0, 5.0, 9.0
_FEWEST_YEARS, _FEWEST_MONTHS = 2, 3  # in which a date, or a day of the month, must have stood out
_LARGE, _OFTEN = 3.0, 0.4  # standard deviations, and a share of the months that quarters lack
_OBSERVATIONS_A_DAY = 2.0  # what the hours of one day are worth
_SLIP = 5.0  # times the value before, at which a running total's latest step is a freak
_LOWEST_LIFT = 0.2  # a factor; a straight line may run below zero
_LOWEST_USUAL = 0.02  # of the level; below it an effect is an amount, and no factor


class Adjustment(NamedTuple):
    """The first axis of each array is the rows."""

    values: Array
    """The histories as ordinary periods would have made them."""
    is_outlier: Array
    recurs: Array
    """Which outliers have had their like, so that more are to be expected."""
    factors: Array
    """The calendar's, over the history and the reach."""
    shifts: Array
    """An ordinary forecast times its factor, plus its shift, is the calendar's."""
    spreads: Array
    """The standard deviation that the calendar adds to each period ahead."""
    unit: Array
    """What the estimates are shares of, in a history that changes sign."""
    estimates: dict[str, Array]
    """As `Fit.estimates`, for each kind of group that there is."""


def never_fell(values: Array) -> Array:
    """Of shape (rows, 1)."""
    return np.asarray(~(values < np.fmax.accumulate(values, axis=1)).any(axis=1, keepdims=True))


def _fit_holidays(residuals: Residuals, ways: Array, plan: BacktestPlan) -> tuple[Fit, Array]:
    """On the holidays themselves, with each row's keys: of the way of dating that fits it best."""
    places, rows = places_of(plan.freq), np.arange(len(ways))
    numbers = np.where(ways % places == 0, ways // places, -1)
    groupings = (Grouping(way, len(plan.holidays) + 1, _HOLIDAY) for way in numbers.swapaxes(0, 1))
    fits = [fit_groups(residuals, each) for each in groupings]
    best = np.argmax([fit.gain for fit in fits], axis=0)
    own = Fit(*(np.array(field)[best, rows] for field in zip(*fits, strict=True)))
    # A holiday that the history has not met is taken to be like the others.
    alike = fit_groups(residuals, Grouping(numbers[rows, best].clip(max=0), 1, _NEAR))
    is_new = own.sightings == 0
    effects = np.where(is_new, alike.effects, own.effects)
    variances = np.where(is_new, alike.variances, own.variances)
    return own._replace(effects=effects, variances=variances), ways[rows, best]


def _fit_month(residuals: Residuals, days: Array) -> Fit:
    """Without the large residuals that a day has in few months, such as New Year's Day's."""
    sizes = np.abs(residuals.values)
    keys = days[:, : sizes.shape[1]] + DAYS_OF_MONTH * np.arange(len(days))[:, None]
    large = sizes > _LARGE * residuals.noise
    times, seen = (np.bincount(keys.ravel(), each.ravel()) for each in (large, sizes >= 0))
    is_rare = large & (times < np.maximum(_OFTEN * seen, _FEWEST_MONTHS)).take(keys)
    ordinary = residuals._replace(values=np.where(is_rare, np.nan, residuals.values))
    return fit_groups(ordinary, Grouping(days, DAYS_OF_MONTH, _MONTH, towards_sunday=False))


def _fit_calendar(residuals: Residuals, keys: CalendarKeys, plan: BacktestPlan) -> dict[str, Fit]:
    """Each kind is fitted to what the kinds before it leave."""
    fits, length, places = {}, residuals.values.shape[1], places_of(plan.freq)

    def less(fit: Fit) -> Residuals:
        values = residuals.values - fit.effects[:, :length]
        return residuals._replace(values=values, usual=residuals.usual + fit.effects)

    if keys.days_of_month is not None:
        fits["month"] = _fit_month(residuals, keys.days_of_month)
        residuals = less(fits["month"])
    near = np.array(-1)
    if keys.holidays is not None:
        fits["holiday"], near = _fit_holidays(residuals, keys.holidays, plan)
        residuals = less(fits["holiday"])
    is_holiday = near % places == 0
    if keys.dates is not None:
        dates = Grouping(np.where(is_holiday, -1, keys.dates), DATES, _DATE, _FEWEST_YEARS)
        fits["date"] = fit_groups(residuals, dates)
        residuals = less(fits["date"])
    if keys.holidays is not None:
        days = Grouping(np.where(is_holiday, -1, near), len(plan.holidays) * places, _NEAR)
        fits["near"] = fit_groups(residuals, days)
    return fits


def _residuals(
    values: Array, usual: medians.Baseline, keys: CalendarKeys, plan: BacktestPlan
) -> Residuals:
    length, width = values.shape[1], usual.level.shape[1]
    expected = usual.level / usual.unit + usual.shape
    misses = medians.limited(values) / usual.unit[:, :length] - expected[:, :length]
    to_sunday = np.zeros_like(expected)
    if keys.to_sunday is not None:
        at = np.arange(width) + keys.to_sunday
        at = np.where(at < width, at, at - plan.cycles.get("week", 0)).clip(0, width - 1)
        to_sunday = along(usual.shape, at) - usual.shape
    weight = min(_OBSERVATIONS_A_DAY * plan.freq.days, 1)
    sizes = np.where(usual.is_signed, 1, expected)
    return Residuals(misses, to_sunday, sizes, medians.deviation(misses), weight)


def _without_calendar(
    values: Array, usual: medians.Baseline, keys: CalendarKeys, plan: BacktestPlan
) -> Adjustment:
    length, unit = values.shape[1], usual.unit
    residuals = _residuals(values, usual, keys, plan)
    fits = _fit_calendar(residuals, keys, plan)
    # A running total has no holiday to fall on, and amid zeros there is nothing to take a share of.
    applies = ~never_fell(values) & (usual.is_signed | (usual.level > 0))
    effects = applies * sum(fit.effects for fit in fits.values())
    variances = applies * sum(fit.variances for fit in fits.values())
    is_factor = ~usual.is_signed & (residuals.usual > _LOWEST_USUAL)
    return Adjustment(
        values - (effects * unit)[:, :length],
        np.zeros(values.shape, bool),
        np.zeros(values.shape, bool),
        (1 + is_factor * effects / residuals.usual.clip(_LOWEST_USUAL)).clip(0),
        (~is_factor * effects * unit)[:, length:],
        np.sqrt(variances[:, length:]) * unit[:, length:],
        unit[:, -1],
        {kind: fit.estimates for kind, fit in fits.items()},
    )


def _known_effects(values: Array, known: Array, plan: BacktestPlan) -> tuple[Array, Array]:
    """The known columns' factors, or amounts in a history that changes sign."""
    if not plan.regressors:
        return np.ones((1, 1)), np.zeros((1, 1))
    tamed = medians.limited(values)
    lifts = exogenous_effects(tamed, known, plan.seasons).effects[:, : values.shape[1]]
    shares = lifts / (weighted_mean(np.abs(tamed), np.isfinite(tamed)) + TINY)
    is_signed = (values < 0).any(axis=1, keepdims=True)
    return np.where(is_signed, 1, 1 + shares).clip(_LOWEST_LIFT), is_signed * lifts


def adjust(given: Array, known: Array, keys: CalendarKeys, plan: BacktestPlan) -> Adjustment:
    """`known` is the user's exogenous variables. They and the keys go on over the reach."""
    # A running total's later values bear out each of its steps. Only the latest has none.
    is_slip = np.zeros(given.shape, bool)
    is_slip[:, -1] = given[:, -1] > _SLIP * np.abs(given[:, -2])
    cycles, is_kept = plan.cycles, never_fell(given) & ~is_slip | plan.keeps_outliers
    week = cycles.get("week", 1)
    cycle, values = week if week > 1 else max(cycles.values()), given
    if "year" in cycles:
        values = np.where(is_kept, given, outliers.without_spells(given, cycles["year"], week))
    in_spell = np.isfinite(given) & (values != given)
    # A promotion is neither a freak nor a date's doing.
    factors, amounts = _known_effects(values, known, plan)
    values = values / factors - amounts

    if keys.holidays is None and keys.dates is None:
        usual, zeros = (
            medians.baseline(values, cycle, plan.reach),
            np.zeros((len(given), plan.reach)),
        )
        found = Adjustment(
            values, in_spell, in_spell, np.ones_like(usual.unit), zeros, zeros, zeros[:, 0], {}
        )
    else:
        usual = medians.baseline(values, week, plan.reach)
        found = _without_calendar(values, usual, keys, plan)
        if cycle != week:  # other years' weeks hold the same holidays, so only now do they help
            usual = medians.baseline(found.values, cycle, plan.reach)
    slack = np.abs(amounts + (factors - 1) * usual.unit[:, : given.shape[1]])
    is_freak, recurs, expected = outliers.freaks(
        found.values, usual, slack, plan.is_dense, cycles.get("year", 0)
    )
    is_outlier = in_spell | (is_freak & ~is_kept)
    cleaned = (np.where(is_freak & ~is_kept, expected, found.values) + amounts) * factors
    # Taking an effect out must not cost a history its sign, and with it its logarithm.
    lowest = np.fmin.reduce(given, axis=1, keepdims=True)
    cleaned = np.where(lowest < 0, cleaned, np.maximum(cleaned, lowest))
    cleaned = np.where(is_outlier | (found.values != values), cleaned, given)
    return found._replace(values=cleaned, is_outlier=is_outlier, recurs=recurs & ~is_kept)
