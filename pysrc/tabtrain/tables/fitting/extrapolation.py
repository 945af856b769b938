"""Beyond the training range: which inputs continue along a line, and how fast doubt grows."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.encoders import find_sources
from tabtrain.tables.features.sources import Measures
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.problem import Problem, mean_and_spread, root_mean_square
from tabtrain.tables.fitting.solvers import as_stack
from tabtrain.tables.predicting.learners import Stack
from tabtrain.tables.predicting.predictor import Beyond, Part, Predictor

_UNBOUNDED = 1e100
_BLOCKS = 10
# An input is straight if its slope explains this share of the target's variance, and the bends
# that a line misses are this small beside it. A date needs less, since new rows always lie beyond.
_LEAST_EXPLAINED = 0.1
_LEAST_EXPLAINED_BY_DATE = 0.01
_MOST_BEND = 0.1
_TWINS = 0.9  # correlation
_LONGEST_SPAN = 8  # standard deviations. Along a longer tail, few rows vouch for the slope.

_Z = 1.645  # standard deviations that hold nine in ten
_MOST_TRACED = 60
_TRACE_NANOSECONDS = 1.5e8
# Where a prediction is traced, in spans of the training range from its low end.
_PLACES = np.array([-1, *np.linspace(0, 1, 9), 2])
_FARTHEST_SPANS = 1e9


@dataclass(frozen=True, eq=False)
class _Blocks:
    """Errors averaged over runs of an input's values."""

    places: Array
    means: Array
    chance: float
    """The variance that a mean would have by chance alone."""


def _blocks(values: Array, errors: Array) -> _Blocks | None:
    present = ~np.isnan(values)
    values, errors = values[present], errors[present]
    count = min(_BLOCKS, len(values) // 3)
    if count < 3:
        return None
    edges = np.sort(values)[np.arange(1, count) * len(values) // count]
    block = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    sizes = np.bincount(block)
    if len(sizes) < 3:
        return None
    means = np.bincount(block, errors) / sizes
    variance = np.square(errors - means[block]).sum() / (len(errors) - len(sizes))
    return _Blocks(np.bincount(block, values) / sizes, means, float(variance * np.mean(1 / sizes)))


def _weights(line: Part) -> Array:
    stack = line.learners[0]
    assert isinstance(stack, Stack)
    return np.vstack([stack.layers[0].kernel, stack.layers[0].bias])


def _times(problem: Problem) -> list[int]:
    """The positions of the dates among the inputs, and of a number that stands for time."""
    return [
        at
        for at, each in enumerate(problem.inputs)
        if each.format.kind == "date" or each.name == problem.splitter.column
    ]


def straight_ramps(problem: Problem, line: Part, unseen: Array) -> Steps[Array]:
    """The positions of those of a line's ramps along which the target really is straight.

    unseen holds the line's out-of-fold outputs.
    """
    rows = np.flatnonzero(~np.isnan(unseen[:, 0]))
    ramps, errors = line.features.ramps, (problem.scaled_target - unseen[:, 0])[rows]
    explained = np.square(_weights(line)[: len(ramps.source), 0])
    is_date = np.isin(ramps.source, _times(problem))
    least = np.where(is_date, _LEAST_EXPLAINED_BY_DATE, _LEAST_EXPLAINED)
    least = np.maximum(least, 9 * np.mean(errors**2) / problem.rows)
    sources = {each.row: each for each in find_sources(problem)[1]}
    found = []
    for at in np.flatnonzero((explained > least) & (ramps.low < ramps.high)).tolist():
        values = (sources[ramps.source[at]].values - ramps.center[at]) / ramps.scale[at]
        blocks = _blocks(values[rows], errors)
        if blocks and np.nanmax(values) - np.nanmin(values) < _LONGEST_SPAN:
            bend = np.mean(np.square(blocks.means)) - 1.5 * blocks.chance
            if bend < _MOST_BEND * explained[at]:
                found.append(at)
        yield 0.0
    if problem.learns_logarithm:
        return _without_twins(problem, line, np.array(found, np.intp))
    return np.array(found, np.intp)


def _without_twins(problem: Problem, line: Part, straight: Array) -> Array:
    """Leaves out the ramps that another one repeats, unless they are of dates.

    A row where only one twin is out of range is likelier a typo than a new extreme, and the
    exponential of a line through a typo is absurd.
    """
    features = line.features.apply(problem.at_most(500).cells)[: len(line.features.ramps.source)]
    features -= features.mean(axis=1, keepdims=True)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-300
    twins = (np.abs(features[straight] @ features.T) > _TWINS).sum(axis=1) > 1
    return np.asarray(
        straight[~twins | np.isin(line.features.ramps.source[straight], _times(problem))]
    )


def unclipped(line: Part, straight: Array) -> Part:
    """A line that goes on for ever along these ramps."""
    low, high = line.features.ramps.low.copy(), line.features.ramps.high.copy()
    straight = straight[(low < high)[straight]]
    low[straight], high[straight] = -_UNBOUNDED, _UNBOUNDED
    ramps = replace(line.features.ramps, low=low, high=high)
    return replace(line, features=replace(line.features, ramps=ramps))


def with_whole_trend(line: Part, straight: Array, share: float) -> Part:
    """A share of a line, but all of its slopes along the straight ramps."""
    weights = _weights(line) * share
    weights[straight] = _weights(line)[straight]
    return replace(unclipped(line, straight), learners=(as_stack(weights),))


def _spans(source: Measures) -> tuple[float, float]:
    """The lowest value, and the span from it to the highest."""
    present = source.present
    low, high = float(present.min()), float(present.max())
    return low, min(high - low, 1e300)


def _trace(predictor: Predictor, cells: Array, source: Measures) -> Steps[Array]:
    """Some rows' slopes between the places along one input, in outputs for each span."""
    low, span = _spans(source)
    trial = np.tile(cells, len(_PLACES))
    trial[source.input] = np.repeat(source.as_cells(low + span * _PLACES), cells.shape[1])
    curves = (yield from compute_outputs(predictor, trial)).reshape(len(_PLACES), -1)
    return np.asarray(np.diff(curves.clip(-1e50, 1e50), axis=0) / np.diff(_PLACES)[:, None])


def _slope_doubt(inside: Array, outside: Array, bend: float) -> float:
    """How far the model's slope past the end is from what its slopes up to the end suggest.

    The truth may keep its overall slope, or that of the last quarter, which it may go on
    bending away from the overall one `bend` times as far again.
    """
    whole, edge = inside.mean(axis=0), inside[-2:].mean(axis=0)
    return max(root_mean_square(each - outside) for each in (whole, edge + bend * (edge - whole)))


def _wander(values: Array, errors: Array) -> float:
    """The variance that errors gain with each unit of the values, if they wander like a walk."""
    blocks = _blocks(values, errors)
    if blocks is None:
        return 0.0
    steps = np.mean(np.square(np.diff(blocks.means))) - 4 * blocks.chance  # twice chance's share
    # The means of a walk's stretches differ by two thirds of the variance that their ends do.
    return max(float(1.5 * steps / np.mean(np.diff(blocks.places))), 0.0)


def learn_beyond(
    problem: Problem, predictor: Predictor, rows: Array, errors: Array
) -> Steps[Beyond | None]:
    """From the held-out errors of some rows, and from how the predictor behaves at the edges."""
    problem = replace(problem, logs=max((each.features.logs for each in predictor.parts), key=len))
    found, sources = find_sources(problem)
    errors = errors.clip(-1e50, 1e50)
    varied = {
        at for at, each in enumerate(problem.inputs) if each.is_measure and each.low < each.high
    }
    measures = [each for each in sources if isinstance(each, Measures) and each.input in varied]
    if not measures:
        return None
    target = predictor.target.scaled(problem.actual[rows]).clip(-1e50, 1e50)
    slopes, wander, ties = np.zeros((len(measures), 2)), np.zeros(len(measures)), []
    typical = root_mean_square(errors)
    for at, each in enumerate(measures):
        low, span = _spans(each)
        center, spread = mean_and_spread(each.present)
        found.add_ramp(each.row, low, span, -_FARTHEST_SPANS, 0)
        found.add_ramp(each.row, float(each.present.max()), span, 0, _FARTHEST_SPANS)
        # Even a true line's slope is uncertain, and a bend too slight to see grows with distance.
        slopes[at] = typical * (0.25 + 1.5 * span / spread / len(each.present) ** 0.5)
        standard = np.nan_to_num(each.values[rows] / spread - center / spread)
        ties.append(abs(float(standard @ (target - target.mean()))))
        yield 0.0
    traced = np.argsort(ties, kind="stable")[::-1][:_MOST_TRACED].tolist()
    afforded = _TRACE_NANOSECONDS / (predictor.cost * len(traced) * len(_PLACES))
    some = problem.random("edges").permutation(problem.rows)[: int(np.clip(afforded, 3, 16))]
    times = _times(problem)
    for at in traced:
        each = measures[at]
        found_slopes = yield from _trace(predictor, problem.cells[:, some], each)
        below, inside, above = found_slopes[0], found_slopes[1:-1], found_slopes[-1]
        is_date = each.input in times
        bend = 0 if is_date else 1  # over time, bends are mostly wandering, which is counted below
        doubts = _slope_doubt(inside[::-1], below, bend), _slope_doubt(inside, above, bend)
        slopes[at] = np.hypot(slopes[at], doubts)
        low, span = _spans(each)
        wander[at] = _wander(each.values[rows] / span - low / span, errors)
        if is_date:
            # What the model followed within the dates will wander on after them, unfollowed.
            wander[at] = max(wander[at], 2 * inside.var(axis=0).mean() / len(inside))
    return Beyond(found.features(), _Z * slopes.ravel(), _Z**2 * np.repeat(wander, 2))
