"""A linear model's coefficients in the table's own units, and their confidence intervals.

The intervals are Wald's, from the Fisher information, or the cluster-robust sandwich estimator's.
"""

import calendar
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.stats.intervals import student_t_95
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.inputs import Input, cell_rows
from tabtrain.tables.predicting.learners import DenseLayer, DenseStack
from tabtrain.tables.predicting.predictor import Predictor

_MOST_TERMS = 200
_MOST_WORK = 20_000_000  # products, on a sample of the rows


def source_names(inputs: Sequence[Input], features: Features) -> list[tuple[str, Sequence[str]]]:
    """The name and the levels of each row of cells, the parts of dates and logarithms included."""
    levels = {
        "weekday": list(calendar.day_name),
        "month": list(calendar.month_name)[1:],
        "hour": [str(hour) for hour in range(24)],
    }
    derived = [(f"{inputs[e.source].name} ({e.unit})", levels[e.unit]) for e in features.calendar]
    for log in features.logs:
        added = f" + {log.offset:g}" if log.offset else ""
        derived.append((f"ln({inputs[log.source].name}{added})", []))
    scores = [
        (f"{each.name} (score {number})", ())
        for each, rows in zip(inputs, cell_rows(inputs), strict=True)
        for number in range(2, len(rows) + 1)
    ]
    own = [(f"{e.name} (score)" if e.vocabulary else e.name, e.levels) for e in inputs]
    return [*own, *scores, *derived]


def feature_names(inputs: Sequence[Input], features: Features) -> list[str]:
    """Of standard features: "age", "age (empty)" and "colour=red"."""
    sources = source_names(inputs, features)
    ramps, indicators = features.ramps, features.one_hot
    names = [
        f"{sources[source][0]} (empty)" if fill == 1 else sources[source][0]
        for source, fill in zip(ramps.source.tolist(), ramps.fill.tolist(), strict=True)
    ]
    for source, level in zip(indicators.source.tolist(), indicators.level.tolist(), strict=True):
        name, levels = sources[source]
        names.append(f"{name}={levels[int(level)]}" if levels[int(level)] else f"{name} (empty)")
    unique: dict[str, None] = {}
    for name in names:
        while name in unique:
            name += "'"
        unique[name] = None
    return list(unique)


def is_linear(predictor: Predictor) -> bool:
    member, *others = predictor.members
    learner, *more = member.learners
    single = isinstance(learner, DenseStack) and len(learner.layers) == 1
    return single and not (others or more or member.features.target_encodings)


def _layer(predictor: Predictor) -> DenseLayer:
    stack = predictor.members[0].learners[0]
    if not (is_linear(predictor) and isinstance(stack, DenseStack)):
        raise TabtrainError(
            "Only a linear model has coefficients. Train one", Option("model", "linear"), "."
        )
    return stack.layers[0]


def _in_table_units(predictor: Predictor, weights: Array) -> Array:
    """Weights on the features, with the constant's last, as terms in the table's own units."""
    ramps, target = predictor.members[0].features.ramps, predictor.target
    with np.errstate(over="ignore", invalid="ignore"):
        terms = weights * (target.scale if isinstance(target, Regression) else 1)
        numbers = terms[: len(ramps.source)]
        numbers /= ramps.scale[:, None]
        numbers[(ramps.low == ramps.high) & (ramps.fill == 0)] = 0
        offsets = numbers * ramps.center[:, None]
        terms[-1] -= offsets.sum(axis=0)
        for gap in np.flatnonzero(ramps.fill == 1):
            numbers[gap] += offsets[gap - 1]
    return np.asarray(np.nan_to_num(terms))


def _terms(predictor: Predictor) -> Array:
    layer, target = _layer(predictor), predictor.target
    weights = np.vstack([layer.kernel, layer.bias]).astype(np.float64)
    with np.errstate(all="ignore"):
        terms = _in_table_units(predictor, weights * predictor.members[0].weight)
        if isinstance(target, Regression):
            terms[-1] += target.center + target.smearing * target.scale
    return np.asarray(np.nan_to_num(terms))


def _named(predictor: Predictor, terms: list[list[Any]]) -> tuple[Any, dict[str, Any]]:
    target = predictor.target
    *slopes, intercept = (
        dict(zip(target.classes, each, strict=True)) if target.width > 1 else each[0]
        for each in terms
    )
    names = feature_names(predictor.inputs, predictor.members[0].features)
    return intercept, dict(zip(names, slopes, strict=True))


def formula(predictor: Predictor) -> tuple[Any, dict[str, Any]]:
    """The intercept and the coefficients. An empty number counts as 0 beside its own term."""
    return _named(predictor, _terms(predictor).tolist())


def term_intervals(predictor: Predictor, margins: Array | None) -> tuple[Any, dict[str, Any]]:
    """As `formula`, with a pair of ends in place of each number."""
    terms = _terms(predictor)
    if margins is None:
        return None, {}
    ends = zip((terms - margins).tolist(), (terms + margins).tolist(), strict=True)
    return _named(predictor, [list(zip(*pair, strict=True)) for pair in ends])


def _fisher_information(design: Array, probs: Array | None) -> Steps[Array]:
    """The loss's Hessian, output by output. probs has a column for each output."""
    if probs is None:
        return np.asarray(design.T @ design)
    width = probs.shape[1]
    blocks = []
    for first, second in product(range(width), repeat=2):
        weights = probs[:, first] * ((first == second) - probs[:, second])
        blocks.append((design.T * weights) @ design)
        yield 0.0
    return np.block([blocks[start : start + width] for start in range(0, width**2, width)])


def coefficient_margins(problem: Problem, predictor: Predictor) -> Steps[Array | None]:
    """Half the 95% interval of each of a linear model's terms, in the shape (terms, outputs).

    It is the wider of the two kinds.
    """
    features, target = predictor.members[0].features, predictor.target
    size = (features.width + 1) * target.width
    if not is_linear(predictor) or size > min(_MOST_TERMS, problem.rows - 1):
        return None
    rows = problem.sample(max(_MOST_WORK // size**2, 2 * size))
    cells, actual = problem.cells[:, rows], problem.actual[rows]
    design = np.vstack([features.apply(cells), np.ones(len(rows))]).T
    outputs, probs, dispersion = predictor.outputs(cells), None, 1.0
    with np.errstate(all="ignore"):
        if isinstance(target, Regression):
            residuals = target.scaled(actual)[:, None] - outputs
            dispersion = float(np.square(residuals).sum()) / (len(rows) - size)
        else:
            probs = target.predicted(outputs)[:, -target.width :]
            residuals = (actual[:, None] == np.arange(len(target.classes))[-target.width :]) - probs
    information = yield from _fisher_information(design, probs)
    if not (np.isfinite(information).all() and np.isfinite(dispersion)):
        return None
    # The small ridge gives terms that repeat each other the huge interval that they deserve.
    inverse = np.linalg.inv(information + np.eye(size) * 1e-9 * (information.max() + 1))
    units = _in_table_units(predictor, np.eye(features.width + 1))
    # Only differences between three or more classes' scores mean anything.
    centring = np.eye(target.width) - (1 / target.width if target.width > 1 else 0)
    with np.errstate(all="ignore"):
        to_terms = np.kron(centring, units)
        influence = to_terms @ inverse
        variances = dispersion * np.abs((influence * to_terms).sum(axis=1))
        margins = student_t_95(len(rows) - size) * np.sqrt(variances)
        clusters = problem.splitter.clusters(rows)
        if clusters is not None and (count := np.count_nonzero(np.bincount(clusters))) > 1:
            gradients = (residuals[:, :, None] * design[:, None]).reshape(len(rows), size)
            sums = np.array([np.bincount(clusters, each) for each in gradients.T])
            spread = np.sqrt(np.square(influence @ sums).sum(axis=1) * count / (count - 1))
            margins = np.maximum(margins, student_t_95(int(count) - 1) * spread)
        margins *= np.sqrt(len(rows) / problem.rows)
    return margins.reshape(target.width, -1).T if np.isfinite(margins).all() else None
