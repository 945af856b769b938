"""Beyond the training range: which inputs keep a linear trend, and how intervals widen.

Trees and networks level off there. An input keeps its linear term if binned residuals show no lack
of fit. An interval widens with the uncertainty of the slope, and with any random walk of residuals.
"""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.intervals import Z_90
from tabtrain.stats.moments import mean_and_std, root_mean_square
from tabtrain.steps import Steps
from tabtrain.tables.features.encoders import find_sources
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Measures
from tabtrain.tables.predicting.batches import compute_outputs
from tabtrain.tables.predicting.learners import DenseStack, as_stack
from tabtrain.tables.predicting.predictor import Extrapolation, Member, Predictor

_UNBOUNDED = 1e100
_BINS = 10
# An input is linear if its slope explains this share of the target's variance, and its lack of
# fit is this small beside it. A date needs less, since new rows always lie beyond.
_LEAST_EXPLAINED = 0.1
_LEAST_EXPLAINED_BY_DATE = 0.01
_MOST_LACK_OF_FIT = 0.1
_COLLINEAR = 0.9  # correlation
_LONGEST_SPAN = 8  # standard deviations. Along a longer tail, few rows vouch for the slope.

_MOST_SWEPT = 60
_SWEEP_NANOSECONDS = 1.5e8
# Where an input is swept, in spans of the training range from its low end.
_PLACES = np.array([-1, *np.linspace(0, 1, 9), 2])
_FARTHEST_SPANS = 1e9


@dataclass(frozen=True, eq=False)
class _Bins:
    """Residuals averaged over quantile bins of an input's values."""

    places: Array
    means: Array
    noise_variance: float
    """The variance that a mean would have by chance alone."""


def _bin_residuals(values: Array, residuals: Array) -> _Bins | None:
    present = ~np.isnan(values)
    values, residuals = values[present], residuals[present]
    count = min(_BINS, len(values) // 3)
    if count < 3:
        return None
    edges = np.sort(values)[np.arange(1, count) * len(values) // count]
    bin_ids = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    sizes = np.bincount(bin_ids)
    if len(sizes) < 3:
        return None
    means = np.bincount(bin_ids, residuals) / sizes
    variance = np.square(residuals - means[bin_ids]).sum() / (len(residuals) - len(sizes))
    return _Bins(np.bincount(bin_ids, values) / sizes, means, float(variance * np.mean(1 / sizes)))


def _weights(line: Member) -> Array:
    stack = line.learners[0]
    assert isinstance(stack, DenseStack)
    return np.vstack(stack.weights)


def _times(problem: Problem) -> list[int]:
    """The positions of the dates among the inputs, and of a number that stands for time."""
    return [
        at
        for at, each in enumerate(problem.inputs)
        if each.format.kind == "date" or each.name == problem.splitter.column
    ]


def linear_ramps(problem: Problem, line: Member, out_of_fold: Array) -> Steps[Array]:
    """The positions of those of a line's ramps along which the target really is linear.

    out_of_fold holds the line's outputs.
    """
    rows = np.flatnonzero(~np.isnan(out_of_fold[:, 0]))
    ramps, residuals = line.features.ramps, (problem.scaled_target - out_of_fold[:, 0])[rows]
    explained = np.square(_weights(line)[: len(ramps.source), 0])
    is_date = np.isin(ramps.source, _times(problem))
    least = np.where(is_date, _LEAST_EXPLAINED_BY_DATE, _LEAST_EXPLAINED)
    least = np.maximum(least, 9 * np.mean(residuals**2) / problem.rows)
    sources = {each.row: each for each in find_sources(problem)[1]}
    found = []
    for at in np.flatnonzero((explained > least) & (ramps.low < ramps.high)).tolist():
        values = (sources[ramps.source[at]].values - ramps.center[at]) / ramps.scale[at]
        bins = _bin_residuals(values[rows], residuals)
        if bins and np.nanmax(values) - np.nanmin(values) < _LONGEST_SPAN:
            lack_of_fit = np.mean(np.square(bins.means)) - 1.5 * bins.noise_variance
            if lack_of_fit < _MOST_LACK_OF_FIT * explained[at]:
                found.append(at)
        yield 0.0
    linear = np.array(found, np.intp)
    return _without_collinear(problem, line, linear) if problem.learns_logarithm else linear


def _without_collinear(problem: Problem, line: Member, linear: Array) -> Array:
    """Leaves out the ramps that another one repeats, unless they are of dates.

    A row where only one of them is out of range is likelier a typo than a new extreme, and the
    exponential of a line through a typo is absurd.
    """
    features = line.features.apply(problem.at_most(500).cells)[: len(line.features.ramps.source)]
    features -= features.mean(axis=1, keepdims=True)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-300
    is_collinear = (np.abs(features[linear] @ features.T) > _COLLINEAR).sum(axis=1) > 1
    is_date = np.isin(line.features.ramps.source[linear], _times(problem))
    return np.asarray(linear[~is_collinear | is_date])


def unclipped(line: Member, linear: Array) -> Member:
    """A line that goes on for ever along these ramps."""
    low, high = line.features.ramps.low.copy(), line.features.ramps.high.copy()
    linear = linear[(low < high)[linear]]
    low[linear], high[linear] = -_UNBOUNDED, _UNBOUNDED
    ramps = replace(line.features.ramps, low=low, high=high)
    return replace(line, features=replace(line.features, ramps=ramps))


def with_whole_trend(line: Member, linear: Array, share: float) -> Member:
    """A share of a line, but all of its slopes along the linear ramps."""
    weights = _weights(line) * share
    weights[linear] = _weights(line)[linear]
    return replace(unclipped(line, linear), learners=(as_stack(weights),))


def _spans(source: Measures) -> tuple[float, float]:
    """The lowest value, and the span from it to the highest."""
    present = source.present
    low, high = float(present.min()), float(present.max())
    return low, min(high - low, 1e300)


def _swept_slopes(predictor: Predictor, cells: Array, source: Measures) -> Steps[Array]:
    """Some rows' slopes between the places along one input, in outputs for each span."""
    low, span = _spans(source)
    swept = np.tile(cells, len(_PLACES))
    swept[source.input] = np.repeat(source.as_cells(low + span * _PLACES), cells.shape[1])
    curves = (yield from compute_outputs(predictor, swept)).reshape(len(_PLACES), -1)
    return np.asarray(np.diff(curves.clip(-1e50, 1e50), axis=0) / np.diff(_PLACES)[:, None])


def _slope_uncertainty(inside: Array, outside: Array, bend: float) -> float:
    """How far the model's slope past the end is from what its slopes up to the end suggest.

    The truth may keep its overall slope, or that of the last quarter, which it may go on
    bending away from the overall one `bend` times as far again.
    """
    whole, edge = inside.mean(axis=0), inside[-2:].mean(axis=0)
    return max(root_mean_square(each - outside) for each in (whole, edge + bend * (edge - whole)))


def _random_walk_variance(values: Array, residuals: Array) -> float:
    """The variance that residuals gain with each unit of the values."""
    bins = _bin_residuals(values, residuals)
    if bins is None:
        return 0.0
    steps = np.mean(np.square(np.diff(bins.means))) - 4 * bins.noise_variance  # twice chance's
    # The means of a walk's stretches differ by two thirds of the variance that their ends do.
    return max(float(1.5 * steps / np.mean(np.diff(bins.places))), 0.0)


def fit_extrapolation(
    problem: Problem, predictor: Predictor, rows: Array, residuals: Array
) -> Steps[Extrapolation | None]:
    """From the held-out errors of some rows, and from how the predictor behaves at the edges."""
    logs = max((each.features.logs for each in predictor.members), key=len)
    found, sources = find_sources(replace(problem, logs=logs))
    residuals = residuals.clip(-1e50, 1e50)
    varied = {at for at, e in enumerate(problem.inputs) if e.is_measure and e.low < e.high}
    measures = [each for each in sources if isinstance(each, Measures) and each.input in varied]
    if not measures:
        return None
    target = predictor.target.scaled(problem.actual[rows]).clip(-1e50, 1e50)
    slopes, random_walk, relevance = np.zeros((len(measures), 2)), np.zeros(len(measures)), []
    typical = root_mean_square(residuals)
    for at, each in enumerate(measures):
        low, span = _spans(each)
        center, spread = mean_and_std(each.present)
        found.add_ramp(each.row, low, span, -_FARTHEST_SPANS, 0)
        found.add_ramp(each.row, float(each.present.max()), span, 0, _FARTHEST_SPANS)
        # Even a true line's slope is uncertain, and a bend too slight to see grows with distance.
        slopes[at] = typical * (0.25 + 1.5 * span / spread / len(each.present) ** 0.5)
        standard = np.nan_to_num(each.values[rows] / spread - center / spread)
        relevance.append(abs(float(standard @ (target - target.mean()))))
        yield 0.0
    swept_inputs = np.argsort(relevance, kind="stable")[::-1][:_MOST_SWEPT].tolist()
    afforded = _SWEEP_NANOSECONDS / (predictor.cost * len(swept_inputs) * len(_PLACES))
    some = problem.random("edges").permutation(problem.rows)[: int(np.clip(afforded, 3, 16))]
    times = _times(problem)
    for at in swept_inputs:
        each = measures[at]
        found_slopes = yield from _swept_slopes(predictor, problem.cells[:, some], each)
        below, inside, above = found_slopes[0], found_slopes[1:-1], found_slopes[-1]
        is_date = each.input in times
        bend = 0 if is_date else 1  # over time, bends are mostly the random walk, counted below
        downwards = _slope_uncertainty(inside[::-1], below, bend)
        slopes[at] = np.hypot(slopes[at], (downwards, _slope_uncertainty(inside, above, bend)))
        low, span = _spans(each)
        random_walk[at] = _random_walk_variance(each.values[rows] / span - low / span, residuals)
        if is_date:
            # What the model followed within the dates will wander on after them, unfollowed.
            random_walk[at] = max(random_walk[at], 2 * inside.var(axis=0).mean() / len(inside))
    squared_margins = Z_90**2 * np.repeat(random_walk, 2)
    return Extrapolation(found.features(), Z_90 * slopes.ravel(), squared_margins)
