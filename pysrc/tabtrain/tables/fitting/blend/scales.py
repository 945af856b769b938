"""Whether long-tailed inputs and targets are better learned as logarithms."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.fitting.blend.ridge import fit_ridge
from tabtrain.tables.fitting.blend.trees import Sketch, fit_trees
from tabtrain.tables.fitting.problem import Problem
from tabtrain.tables.fitting.validation import Validation
from tabtrain.tables.predicting.features import Logarithm
from tabtrain.tables.predicting.tasks import Regression

_LONG_TAIL = 1.0  # skewness
_LEAST_VALUES = 8  # fewer different values are steps, not a tail
_PROBED_ROWS = 2000
_PROBED_CELLS = 100_000
_PROBE_NANOSECONDS = 1e8
_PROBE_TREES = Sketch(trees=20, depth=4, rate=0.3)
# A logarithm has to make the held-out rows this many nats likelier.
_EVIDENCE = 2.0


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


def _input_logs(problem: Problem) -> Steps[tuple[Logarithm, ...]]:
    found = []
    for at, each in enumerate(problem.inputs):
        if each.format.kind != "number" or each.low < 0:
            continue
        offset = _log_offset(problem.cells[at, :: problem.rows // _PROBED_ROWS + 1])
        if offset is not None and each.low + offset > 0:
            found.append(Logarithm(at, offset, floor=(each.low + offset) / 1000))
        yield 0.0
    return tuple(found)


def _logged_target(problem: Problem) -> Regression | None:
    target = problem.target
    if not isinstance(target, Regression) or target.log:
        return None
    offset = _log_offset(problem.actual)
    return None if offset is None else replace(target, log=True, offset=offset)


def lifted(target: Regression, errors: Array) -> Regression:
    """Undoing a logarithm gives a median. Duan's smearing of these errors lifts it to the mean."""
    errors = errors * target.scale
    limit = 3 * errors.std()
    return replace(
        target, lift=float(np.log(np.exp(errors.clip(-limit, limit)).mean())) / target.scale
    )


def _nats(validation: Validation, outputs: Array) -> float:
    """How unlikely the held-out targets are, in their own units."""
    problem, rows = validation.problem, len(validation.rows)
    nats = problem.loss.nats(float(problem.loss.of_rows(outputs, validation.target).sum()), rows)
    if isinstance(problem.target, Regression):
        nats += rows * np.log(problem.target.scale)
        if problem.target.log:
            nats += np.log(problem.actual[validation.rows] + problem.target.offset).sum()
    return nats


def _with_better_inputs(
    validation: Validation, logs: tuple[Logarithm, ...]
) -> Steps[tuple[Validation, Array]]:
    """With the inputs' logarithms, if a line does better on them. Also gives the line's outputs."""
    line = (yield from fit_ridge(validation, _PROBE_NANOSECONDS)).unseen
    if logs:
        logged = validation.of(replace(validation.problem, logs=logs))
        other = (yield from fit_ridge(logged, _PROBE_NANOSECONDS)).unseen
        if _nats(logged, other) < _nats(validation, line) - _EVIDENCE:
            return logged, other
    return validation, line


def _probe_target(validation: Validation, line: Array) -> Steps[tuple[float, Array]]:
    """The nats and the squared errors of a rough blend."""
    trees, _ = yield from fit_trees(validation, _PROBE_NANOSECONDS, _PROBE_TREES)
    blends = [share * line + (1 - share) * trees.unseen for share in (0.2, 0.5, 0.8, 1)]
    outputs = min(blends, key=lambda each: _nats(validation, each))
    target, actual = validation.problem.target, validation.problem.actual[validation.rows]
    if isinstance(target, Regression) and target.log:
        target = lifted(target, validation.target - outputs[:, 0])
    misses = (target.predicted(outputs) - actual) / actual.max()
    return _nats(validation, outputs), np.square(misses.clip(-1e6, 1e6))


def with_best_scales(validation: Validation) -> Steps[Validation]:
    """Tries the logarithms on a sample, with a quick line and a few trees."""
    problem = validation.problem
    logs, target = (yield from _input_logs(problem)), _logged_target(problem)
    if not logs and not target:
        return validation
    size = len(problem.cells) + problem.target.width
    sample = validation.at_most(min(_PROBED_ROWS, max(_PROBED_CELLS // size, 300)))
    plain, line = yield from within(_with_better_inputs(sample, logs), 0, 0.3)
    chosen = replace(problem, logs=plain.problem.logs)
    if target is None:
        return validation.of(chosen)
    sample = sample.of(replace(sample.problem, target=target).with_target_scaled())
    logged, other = yield from within(_with_better_inputs(sample, logs), 0.3, 0.6)
    nats, errors = yield from within(_probe_target(plain, line), 0.6, 0.8)
    log_nats, log_errors = yield from within(_probe_target(logged, other), 0.8, 1)
    # Likelihood weighs every row. Squared error, which the largest rows decide, has a veto.
    harm = log_errors - errors
    if log_nats < nats - _EVIDENCE and harm.mean() < 1.5 * harm.std() / len(harm) ** 0.5:
        chosen = replace(problem, logs=logged.problem.logs, target=target).with_target_scaled()
    return validation.of(chosen)
