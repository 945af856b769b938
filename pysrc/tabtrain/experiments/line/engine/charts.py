"""The panels of a line fit."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import axis_around, decimated_indices, dots, floats, line, raster
from tabtrain.experiments.line.engine.data import LineData
from tabtrain.experiments.line.messages import LineSetup
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import SYMBOLS, Axis, Bars, Chart, Grid, Line, Mark, Raster, Segments
from tabtrain.protocol.settings import OPTIMIZERS
from tabtrain.words import counted

Path = Sequence[tuple[float, float]]  # the slope and intercept, update by update


def equation(slope: float, intercept: float) -> str:
    sign = "−" if intercept < 0 else "+"
    return f"y = {show_number(slope, 3)}x {sign} {show_number(abs(intercept), 3)}"


def _visible_line(slope: float, intercept: float, x: Axis, y: Axis) -> Line:
    """The visible stretch of a line, so that a steep one is drawn true."""
    ends = np.array([x.low, x.high])
    if slope:
        with np.errstate(over="ignore"):
            ends = np.sort((np.array([y.low, y.high]) - intercept) / slope).clip(x.low, x.high)
    return line(ends, slope * ends + intercept, width=3)


def fit_chart(setup: LineSetup, data: LineData, slope: float, intercept: float) -> Chart:
    if setup.drawn:
        x, y = Axis("x"), Axis("y")
    else:
        x, y = axis_around(data.labels[0], data.x), axis_around(data.labels[1], data.y, margin=0.2)
        x.whole, y.whole = map(bool, data.levels)
    marks: list[Mark] = []
    if setup.residuals:
        fitted = floats((slope * data.x + intercept).clip(y.low, y.high))
        marks.append(Segments(floats(data.x), floats(data.y), floats(data.x), fitted))
    marks.append(_visible_line(slope, intercept, x, y))
    if setup.exact and data.exact:
        exact = _visible_line(*data.exact, x, y)
        marks.append(Line(exact.x, exact.y, "ink", "least squares", 1.5, dashed=True))
    for index, (name, rows) in enumerate(data.groups.items()):
        colour, symbol = f"class{index}", SYMBOLS[index]
        marks.append(dots(data.x[rows], data.y[rows], colour, name, symbol=symbol, opacity=0.8))
    if not data.groups and not setup.drawn:  # the page draws the points that it is editing
        marks.append(dots(data.x, data.y))
    summary = (
        f"{counted(len(data.x), 'point')} of {y.label} against {x.label}, and the line "
        f"{equation(*data.shown_line(slope, intercept))}."
    )
    return Chart(x, y, marks, summary, "inset" if setup.drawn else "axes")


@lru_cache(maxsize=1)
def _surface(data: LineData) -> tuple[Axis, Axis, Raster]:
    best = data.exact or (0.0, 0.0)
    m = axis_around("slope m", [0, 1, best[0]], margin=0.5)
    b = axis_around("intercept b", [0, 1, 2 * best[1]], margin=0.3)
    slopes = np.linspace(m.low, m.high, 360)[None, :] - best[0]
    intercepts = np.linspace(b.high, b.low, 240)[:, None] - best[1]
    # The loss is a quadratic bowl around the least-squares line.
    excess = (
        slopes**2 * np.mean(data.x**2) + 2 * slopes * intercepts * data.x.mean() + intercepts**2
    )
    # Ten filled contours, on a log scale, so that they crowd round the valley's floor.
    height = np.log1p(excess / excess.max() * 3000)
    bands = np.floor(height / height.max() * 10) / 10
    return m, b, raster(0, bands, ["high-loss"], (m.low, b.low, m.high, b.high))


def surface_chart(data: LineData, paths: Mapping[str, Path], current: Path) -> Chart:
    m, b, surface = _surface(data)
    marks: list[Mark] = [Bars([m.low], [b.low], [m.high], [b.high], "low-loss"), surface]
    for optimizer, path in paths.items():
        x, y = np.array([path[index] for index in decimated_indices(len(path)).tolist()]).T
        place = list(OPTIMIZERS).index(optimizer)
        colour = "accent" if path is current else f"class{place}"
        marks.append(line(x, y, colour, width=1.5))
        marks.append(dots(x[:1], y[:1], colour, OPTIMIZERS[optimizer], symbol=SYMBOLS[place]))
    if data.exact:
        marks.append(dots(*np.array([data.exact]).T, "ink", "lowest", radius=6, hollow=True))
    slope, intercept = current[-1]
    marks.append(dots([slope], [intercept], "accent", radius=5))
    summary = (
        "The loss for every slope and intercept is a long, narrow valley. After "
        f"{counted(len(current) - 1, 'step')} "
        f"the path is at m = {show_number(slope)}, b = {show_number(intercept)}."
    )
    return Chart(m, b, marks, summary)


def arithmetic_grid(
    setup: LineSetup,
    data: LineData,
    before: tuple[float, float],
    after: tuple[float, float],
    gradient: Array,
) -> Grid:
    rule = (
        f"−{setup.rate:g} × gradient" if setup.optimizer == "sgd" else OPTIMIZERS[setup.optimizer]
    )
    rows = [
        [name, *map(show_number, (old, float(derivative), new - old, new))]
        for name, old, derivative, new in zip("mb", before, gradient, after, strict=True)
    ]
    old, new = data.loss(*before), data.loss(*after)
    rows.append(["loss", show_number(old), "", show_number(new - old), show_number(new)])
    return Grid(("Value", "Before", "Gradient", f"Change ({rule})", "After"), rows)
