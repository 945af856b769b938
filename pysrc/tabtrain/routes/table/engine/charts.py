"""Charts of a trained model: residuals, permutation importance and partial dependence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import axis_around, dots, floats, line
from tabtrain.numbers import show_figures, show_number
from tabtrain.protocol.panels import SYMBOLS, Axis, Bars, Chart, Mark, Segments
from tabtrain.studio.engine.words import measure_text
from tabtrain.studio.labels import short_names
from tabtrain.tables.inspection.partial_dependence import PartialDependence
from tabtrain.tables.model import Model
from tabtrain.words import clipped

_MOST_BARS = 12
_MOST_LEVELS = 10
_FEWEST_SLOTS = 4  # on an axis of names, so that one bar does not fill the chart
HALF_BAR = 0.32  # of the distance between two bars
_ROUNDING = 1e-10  # of a target's size: the floating-point error of an exact fit
_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}


def unit_of(model: Model) -> str:
    return "seconds" if model.predictor.target.time_format else ""


def target_label(model: Model) -> str:
    return f"{model.target} ({unit_of(model)})" if unit_of(model) else model.target


def residuals_chart(actual: Array, predicted: Array, target: str) -> Chart:
    errors = actual - predicted
    errors[np.abs(errors) < _ROUNDING * np.abs(actual).max()] = 0
    x = axis_around(f"predicted {target}", predicted)
    marks: list[Mark] = [
        line([x.low, x.high], [0, 0], "muted", "", 1, True),
        dots(predicted, errors, "test", radius=3.5, opacity=0.6),
    ]
    summary = (
        f"Actual minus predicted {target} ranges from {show_number(errors.min(), 2)} to "
        f"{show_number(errors.max(), 2)}. The prediction is too low in {(errors > 0).mean():.0%} "
        "of these test rows."
    )
    return Chart(x, axis_around("how far the truth was above it", errors, [0]), marks, summary)


def column_labels(model: Model, most: int = 24) -> dict[str, str]:
    return short_names([each.name for each in model.inputs], most)


def named_axis(names: Sequence[str], label: str = "") -> Axis:
    """The first name is at the top."""
    low = min(len(names) - _FEWEST_SLOTS, 0) - 0.6
    return Axis(label, low, len(names) - 0.4, names=list(reversed(names)))


def importance_chart(model: Model) -> Chart | None:
    if not (shown := model.importances[:_MOST_BARS]):
        return None
    rises, lows, highs = np.array([(each.increase, each.low, each.high) for each in shown]).T
    places = np.arange(len(shown))[::-1]
    measure = "log loss" if model.classes else "RMSE"
    label = "extra error when it is scrambled" + ("" if model.scores else ", on training rows")
    x = axis_around(label, lows, highs, [0], margin=0.03)
    bottoms, tops = floats(places - HALF_BAR), floats(places + HALF_BAR)
    marks: list[Mark] = [
        Bars(floats(rises * 0), bottoms, floats(rises), tops, opacity=0.55),
        Segments(floats(lows), floats(places), floats(highs), floats(places), "ink", 1.5),
    ]
    labels = column_labels(model)
    ranking = [
        f"{each.name} {show_figures(each.increase)} "
        f"({show_figures(each.low)} to {show_figures(each.high)})"
        for each in shown
    ]
    summary = f"Rise in {measure} when a column is shuffled: {', '.join(ranking)}."
    return Chart(x, named_axis([labels[each.name] for each in shown]), marks, summary)


def _probability_label(model: Model) -> str:
    if len(model.classes) > 2:
        return "chance"
    return f"chance of {clipped(model.target, 14)} = {clipped(model.classes[model.positive], 14)}"


def partial_dependence_charts(model: Model, curves: Sequence[PartialDependence]) -> list[Chart]:
    """They share one scale, so that a column that does little looks flat."""
    if model.classes:
        scale = Axis(_probability_label(model), -0.04, 1.04)
    else:
        scale = axis_around(target_label(model), [], *(curve.predictions for curve in curves))
    labels, classes = column_labels(model, 40), _drawn_classes(model, curves)
    return [_curve_chart(model, curve, scale, labels[curve.name], classes) for curve in curves]


def _drawn_classes(model: Model, curves: Sequence[PartialDependence]) -> list[int]:
    """Those that move most over all the charts, so that a marker means one class in each."""
    if len(model.classes) <= 2 or not curves:
        return [model.positive] if model.classes else []
    movement = np.sum([np.ptp(curve.predictions, axis=0) for curve in curves], axis=0)
    return sorted(np.argsort(-movement, kind="stable")[: len(SYMBOLS)].tolist())


def _series(
    model: Model, curve: PartialDependence, classes: Sequence[int]
) -> list[tuple[str, str, Array]]:
    """A label, a colour and values: for the prediction, or for each of some classes."""
    if not model.classes:
        return [("", "accent", curve.predictions)]
    if len(model.classes) == 2:
        return [("", "accent", curve.predictions[:, classes[0]])]
    labels = short_names(model.classes, 20)
    return [
        (labels[model.classes[at]], f"class{place}", curve.predictions[:, at])
        for place, at in enumerate(classes)
    ]


def _curve_chart(
    model: Model, curve: PartialDependence, scale: Axis, name: str, classes: Sequence[int]
) -> Chart:
    series, x = _series(model, curve, classes), curve.values
    marks: list[Mark]
    if curve.kind == "category":
        spelled = [label or "(empty)" for label in curve.labels]
        # Of many levels, those with the lowest and the highest predictions.
        order = np.argsort(-series[0][2], kind="stable")
        kept = np.delete(order, np.s_[_MOST_LEVELS // 2 : -_MOST_LEVELS // 2])
        places = np.arange(len(kept))[::-1]
        marks = [
            dots(values[kept], places, colour, label, symbol=symbol)
            for (label, colour, values), symbol in zip(series, SYMBOLS, strict=False)
        ]
        axes = scale, named_axis([spelled[at] for at in kept], name)
    else:
        dated = curve.kind == "date"
        form = next(each.format for each in model.inputs if each.name == curve.name)
        spelled = [measure_text(each, form) for each in x.tolist()]
        if form.clock:
            unit = next((unit for unit in _SECONDS if x.max() > 3 * _SECONDS[unit]), "seconds")
            x, name = x / _SECONDS[unit], f"{name}, in {unit}"
        marks = [line(x, values, colour, label) for label, colour, values in series]
        whole = bool((x % 1 == 0).all())
        axes = replace(axis_around(name, x, margin=0.03), whole=whole, dates=dated), scale
    moves = [
        f"{f'the probability of {label}' if label else scale.label} goes from "
        f"{show_number(values.min(), 2)} at {spelled[values.argmin()]} to "
        f"{show_number(values.max(), 2)} at {spelled[values.argmax()]}"
        for label, _, values in series
    ]
    return Chart(*axes, marks, f"As {curve.name} changes, {'; '.join(moves)}.")
