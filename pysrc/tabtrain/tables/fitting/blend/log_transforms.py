"""Whether long-tailed inputs and targets are better learned as logarithms.

As in Box and Cox (1964), transforms are compared by likelihood in the target's own units.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.splits import Fold, held_rows, out_of_fold
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.ridge import Ridge
from tabtrain.tables.fitting.blend.trees import fit_quick_trees
from tabtrain.tables.predicting.features import Logarithm

_LONG_TAIL = 1.0  # skewness
_LEAST_VALUES = 8  # fewer different values are steps, not a tail
_PROBED_ROWS = 2000
_PROBED_CELLS = 100_000
_PROBE_NANOSECONDS = 2e6
_PROBE_FOLDS = 3
_PROBE_PENALTIES = (30, 1, 0.03)
_probe_trees = partial(fit_quick_trees, trees=10, depth=4, rate=0.45)
# A logarithm has to make the held-out rows this many nats likelier.
_LEAST_NATS = 2.0
_LINE_SHARES = (0.2, 0.5, 0.8, 1)  # of the rough blend, of which the likeliest counts
_MOST_HARM = 1.5  # standard errors by which a logged target may raise the squared error


def _skewness(values: Array) -> float:
    deviations = values - values.mean()
    return float(np.mean(deviations**3) / (np.mean(deviations**2) ** 1.5 + 1e-300))


def _log_offset(values: Array) -> float | None:
    """What to add to a long tail so that its logarithm is about symmetrical. None if it is none.

    The offset is 0 or one of the values, so that their unit makes no difference.
    """
    values = np.sort(values[~np.isnan(values)])
    if np.count_nonzero(values[1:] > values[:-1]) < _LEAST_VALUES:
        return None
    if values[0] < 0 or not 1e-100 < values[-1] < 1e100:
        return None
    if _skewness(values / values[-1]) < _LONG_TAIL:
        return None
    positive = values[values > 0]
    offsets = [float(positive[len(positive) // part]) for part in (10, 2)]
    if values[0] > 0:
        offsets.insert(0, 0.0)
    even = (each for each in offsets if _skewness(np.log(values + each)) > -_LONG_TAIL / 2)
    return next(even, offsets[-1])


def input_logs(problem: Problem) -> Steps[tuple[Logarithm, ...]]:
    found = []
    for at, each in enumerate(problem.inputs):
        if each.format.kind != "number" or each.low < 0:
            continue
        offset = _log_offset(problem.cells[at, :: problem.rows // _PROBED_ROWS + 1])
        if offset is not None and each.low + offset > 0:
            found.append(Logarithm(at, offset, floor=(each.low + offset) / 1000))
        yield 0.0
    return tuple(found)


def logged_target(problem: Problem) -> Regression | None:
    target = problem.target
    if not isinstance(target, Regression) or target.log:
        return None
    offset = _log_offset(problem.actual)
    return None if offset is None else replace(target, log=True, offset=offset)


def with_smearing(target: Regression, errors: Array) -> Regression:
    """Undoing a logarithm gives a median. Duan's smearing (1983) lifts it to the mean."""
    errors = errors * target.scale
    limit = 3 * errors.std()
    factor = np.exp(errors.clip(-limit, limit)).mean()
    return replace(target, smearing=float(np.log(factor)) / target.scale)


def _neg_log_likelihood(problem: Problem, rows: Array, outputs: Array) -> float:
    """With the Jacobian of the target's transform, so that two transforms compare."""
    losses = problem.loss.per_row(outputs, problem.scaled_target[rows])
    nats = problem.loss.neg_log_likelihood(float(losses.sum()), len(rows))
    if isinstance(problem.target, Regression):
        nats += len(rows) * np.log(problem.target.scale)
        if problem.target.log:
            nats += np.log(problem.actual[rows] + problem.target.offset).sum()
    return nats


def _line(problem: Problem, folds: list[Fold]) -> Steps[Array]:
    ridge = yield from Ridge.of(problem, _PROBE_NANOSECONDS)
    return (yield from ridge.cross_validate(folds, _PROBE_PENALTIES))[1][held_rows(folds)]


def _with_better_inputs(
    problem: Problem, folds: list[Fold], logs: tuple[Logarithm, ...]
) -> Steps[tuple[Problem, Array]]:
    """With the inputs' logarithms, if a line does better on them. Also gives the line's outputs."""
    line, rows = (yield from _line(problem, folds)), held_rows(folds)
    if logs:
        logged = replace(problem, logs=logs)
        other = yield from _line(logged, folds)
        to_beat = _neg_log_likelihood(problem, rows, line) - _LEAST_NATS
        if _neg_log_likelihood(logged, rows, other) < to_beat:
            return logged, other
    return problem, line


def _probe_target(problem: Problem, folds: list[Fold], line: Array) -> Steps[tuple[float, Array]]:
    """The nats and the squared errors of a rough blend."""

    def predict(train: Array, held: Array) -> Steps[Array]:
        member = (yield from _probe_trees(problem.take(train))).member
        return member.outputs(problem.cells[:, held])

    rows = held_rows(folds)
    trees = (yield from out_of_fold(predict, folds, problem.rows))[rows]
    blends = [share * line + (1 - share) * trees for share in _LINE_SHARES]
    outputs = min(blends, key=lambda each: _neg_log_likelihood(problem, rows, each))
    target, actual = problem.target, problem.actual[rows]
    if isinstance(target, Regression) and target.log:
        target = with_smearing(target, problem.scaled_target[rows] - outputs[:, 0])
    residuals = (target.predicted(outputs) - actual) / (actual.max() or 1)
    return _neg_log_likelihood(problem, rows, outputs), np.square(residuals.clip(-1e6, 1e6))


def choose_log_transforms(problem: Problem) -> Steps[Problem]:
    """Tries the logarithms on a sample, with a quick line and a few trees."""
    logs, target = (yield from input_logs(problem)), logged_target(problem)
    if not logs and not target:
        return problem
    size = len(problem.cells) + problem.target.width
    sample = problem.at_most(min(_PROBED_ROWS, max(_PROBED_CELLS // size, 300)))
    folds = sample.splitter.folds(_PROBE_FOLDS, problem.random("scales"))
    plain, line = yield from _with_better_inputs(sample, folds, logs)
    if target is None:
        return replace(problem, logs=plain.logs)
    sample = replace(sample, target=target).with_target_scaled()
    logged, other = yield from _with_better_inputs(sample, folds, logs)
    nats, errors = yield from _probe_target(plain, folds, line)
    log_nats, log_errors = yield from _probe_target(logged, folds, other)
    # Likelihood weighs every row. Squared error, which the largest rows decide, has a veto.
    harm = log_errors - errors
    if log_nats < nats - _LEAST_NATS and harm.mean() < _MOST_HARM * harm.std() / len(harm) ** 0.5:
        return replace(problem, logs=logged.logs, target=target).with_target_scaled()
    return replace(problem, logs=plain.logs)
