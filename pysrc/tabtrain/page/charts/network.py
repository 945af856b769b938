"""Fits the engine's diagram of a network to a canvas, so that each unit's map is a square."""

from dataclasses import replace

from tabtrain.protocol.panels import Axis, Bars, Chart, Label, Mark, Raster, Segments

# Pixels from the canvas's edges to the first and last columns. The layers' buttons are spaced
# between the same margins, in site/routes/playground.css.
_LEFT, _RIGHT = 66, 42
_MOST_PITCH = 56  # pixels from one row to the next
_FILL = 0.84  # of the pitch that a map takes up


def _widened(mark: Mark, half: float, padding: float) -> Mark:
    if isinstance(mark, Raster):
        x, bottom, _, top = mark.box
        return replace(mark, box=(x - half, bottom, x + half, top))
    if isinstance(mark, Segments | Bars):
        shift = half if isinstance(mark, Segments) else -half
        return replace(mark, x=[x + shift for x in mark.x], x_end=[x - shift for x in mark.x_end])
    assert isinstance(mark, Label)
    side = {"right": -1, "center": 0, "left": 1}[mark.align]
    return replace(mark, x=mark.x + side * (half + padding))


def fitted(chart: Chart, width: float, height: float) -> Chart:
    gap = max(width - _LEFT - _RIGHT, 1) / chart.x.high  # pixels from one column to the next
    pitch = min(height / (2 * chart.y.high), 0.7 * gap, _MOST_PITCH)
    return replace(
        chart,
        x=Axis("", -_LEFT / gap, chart.x.high + _RIGHT / gap),
        y=Axis("", -height / pitch / 2, height / pitch / 2),
        marks=[_widened(mark, _FILL * pitch / gap / 2, 4 / gap) for mark in chart.marks],
    )
