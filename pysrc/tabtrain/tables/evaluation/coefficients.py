"""A linear model's formula, in the table's own units."""

import calendar
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.inputs import Input, cell_rows
from tabtrain.tables.predicting.learners import Stack
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.predicting.tasks import Regression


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
    ramps, indicators = features.ramps, features.indicators
    names = [
        sources[source][0] + " (empty)" * (fill == 1)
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
    part, *others = predictor.parts
    learner, *more = part.learners
    single = isinstance(learner, Stack) and len(learner.layers) == 1
    return single and not (others or more or part.features.lookups)


def formula(predictor: Predictor) -> tuple[Any, dict[str, Any]]:
    """The intercept and the coefficients. An empty number counts as 0 beside its own term."""
    part, target = predictor.parts[0], predictor.target
    stack = part.learners[0]
    if not (is_linear(predictor) and isinstance(stack, Stack)):
        raise TabtrainError('Only a linear model has coefficients. Train with model="linear".')
    ramps, layer = part.features.ramps, stack.layers[0]
    center, scale = (target.center, target.scale) if isinstance(target, Regression) else (0, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        slopes = layer.kernel.astype(np.float64) * part.weight * scale
        numbers = slopes[: len(ramps.source)]
        numbers /= ramps.scale[:, None]
        numbers[(ramps.low == ramps.high) & (ramps.fill == 0)] = 0
        offsets = numbers * ramps.center[:, None]
        intercept = layer.bias.astype(np.float64) * part.weight * scale + center
        intercept -= offsets.sum(axis=0)
        for gap in np.flatnonzero(ramps.fill == 1):
            numbers[gap] += offsets[gap - 1]

    def by_class(values: list[float]) -> Any:
        return dict(zip(target.classes, values, strict=True)) if target.width > 1 else values[0]

    names = feature_names(predictor.inputs, part.features)
    rows = map(by_class, np.nan_to_num(slopes).tolist())
    return by_class(np.nan_to_num(intercept).tolist()), dict(zip(names, rows, strict=True))
