"""Lays a chart out as shapes in pixels. Paths are in SVG's notation, which canvases read too."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tabtrain.page.charts.scales import Scale, ticks
from tabtrain.protocol.panels import (
    Band,
    Bars,
    Chart,
    Dots,
    Floats,
    Label,
    Line,
    Mark,
    Raster,
    Segments,
    Symbol,
)
from tabtrain.words import clipped

FONT_SIZE = 12
_CHARACTER = 7.0  # a generous width, since pure geometry cannot measure text
_ROW = 16
Box = tuple[float, float, float, float]  # left, top, width, height


class Path(NamedTuple):
    outline: str
    colour: str
    width: float = 0.0  # of the stroke; 0 fills the path
    dashed: bool = False
    opacity: float = 1.0


class Text(NamedTuple):
    x: float
    y: float
    text: str
    colour: str = "muted"
    align: str = "center"
    halo: bool = False  # to stay legible over marks


class Picture(NamedTuple):
    raster: Raster
    box: Box


class Scene(NamedTuple):
    x: Scale
    y: Scale
    plot: Box
    grid: Sequence[Path]
    marks: Sequence[Path | Picture]  # clipped to the plot
    keys: Sequence[Path]
    texts: Sequence[Text]


def _symbols(symbol: Symbol, r: float, xs: Sequence[float], ys: Sequence[float]) -> str:
    d = round(1.3 * r, 1)
    outline = {
        "circle": f"m{-r},0a{r},{r} 0 1 0 {2 * r},0a{r},{r} 0 1 0 {-2 * r},0",
        "square": f"m{-0.9 * r:g},{-0.9 * r:g}h{1.8 * r:g}v{1.8 * r:g}h{-1.8 * r:g}z",
        "triangle": f"m0,{-1.3 * r:g}l{1.2 * r:g},{2.1 * r:g}h{-2.4 * r:g}z",
        "diamond": f"m0,{-d}l{d},{d}l{-d},{d}l{-d},{-d}z",
    }[symbol]
    return "".join([f"M{x:.1f},{y:.1f}{outline}" for x, y in zip(xs, ys, strict=True)])


def _dots_path(mark: Dots, outline: str) -> Path:
    return Path(outline, mark.colour, 1.5 if mark.hollow else 0.0, opacity=mark.opacity)


# Most dots and strokes stay put from frame to frame, and spelling them is most of a layout's cost.
@lru_cache(maxsize=16)
def _dots_outline(symbol: Symbol, r: float, x: Scale, y: Scale, xs: Floats, ys: Floats) -> str:
    return _symbols(symbol, r, x.pixels(xs), y.pixels(ys))


@lru_cache(maxsize=32)
def _corners_outline(filled: bool, x: Scale, y: Scale, *ends: Floats) -> str:
    corners = zip(*map(Scale.pixels, (x, y, x, y), ends), strict=True)
    if filled:
        return "".join([f"M{a:.1f},{b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in corners])
    return "".join([f"M{a:.1f},{b:.1f}L{c:.1f},{d:.1f}" for a, b, c, d in corners])


def _shape(
    mark: Line | Dots | Segments | Bars | Band | Raster, x: Scale, y: Scale
) -> Path | Picture:
    if isinstance(mark, Raster):
        (left, right), (bottom, top) = x.pixels(mark.box[::2]), y.pixels(mark.box[1::2])
        return Picture(mark, (left, top, right - left, bottom - top))
    if isinstance(mark, Line):
        pixels = zip(x.pixels(mark.x), y.pixels(mark.y), strict=True)
        points = [f"{a:.1f},{b:.1f}" for a, b in pixels]
        outline = "M" + "L".join(points) if points else ""
        if len(points) == 1:  # it shows as a dot, but only if it has some length
            outline += "h0.1"
        return Path(outline, mark.colour, mark.width, mark.dashed)
    if isinstance(mark, Band):
        around = x.pixels([*mark.x, *mark.x[::-1]]), y.pixels([*mark.low, *mark.high[::-1]])
        points = [f"{a:.1f},{b:.1f}" for a, b in zip(*around, strict=True)]
        return Path(f"M{'L'.join(points)}z", mark.colour, opacity=mark.opacity)
    starts = tuple(mark.x), tuple(mark.y)
    if isinstance(mark, Dots):
        return _dots_path(mark, _dots_outline(mark.symbol, mark.radius, x, y, *starts))
    ends = tuple(mark.x_end), tuple(mark.y_end)
    outline = _corners_outline(isinstance(mark, Bars), x, y, *starts, *ends)
    if isinstance(mark, Bars):
        return Path(outline, mark.colour, opacity=mark.opacity)
    return Path(outline, mark.colour, mark.width, mark.dashed, mark.opacity)


def _width(text: str) -> float:
    return (len(text) + sum(map(text.count, "mwMW")) * 0.6) * _CHARACTER


def _shortened(text: str, room: float) -> str:
    return clipped(text, max(int(room / _CHARACTER), 2))


def _extent(line: Line, x: Scale, y: Scale, width: float) -> tuple[float, float]:
    """The highest and lowest pixel of a line over its last `width` pixels."""
    edge = x.pixel(line.x[-1]) - width
    first = max(bisect_left(line.x, x.value(edge)) - 1, 0)
    across, heights = x.pixels(line.x[first : first + 2]), y.pixels(line.y[first:])
    if across[0] < edge < across[-1]:  # only part of the first stretch counts
        heights[0] += (heights[1] - heights[0]) * (edge - across[0]) / (across[1] - across[0])
    return min(heights), max(heights)


def _clear_of(lines: Sequence[Line], x: Scale, y: Scale, line: Line) -> float:
    """The height nearest a line's end at which its name covers no line, if there is one."""
    end, half = y.pixel(line.y[-1]), _ROW / 2
    bands = [_extent(each, x, y, _width(line.label) + 4) for each in lines]
    free = [
        at
        for top, bottom in bands
        for at in (top - half - 1, bottom + half + 1)
        if y.end + half <= at <= y.start - half
        and not any(high - half < at < low + half for high, low in bands)
    ]
    return min(free, key=lambda at: abs(at - (end - half)), default=end - half)  # above is best


def _line_labels(marks: Sequence[Mark], x: Scale, y: Scale) -> Iterator[Text]:
    """Names beside the lines' ends, moved apart where they would collide."""
    lines = [mark for mark in marks if isinstance(mark, Line) and mark.label and mark.x]
    ordered = sorted(lines, key=lambda line: -y.pixel(line.y[-1]))
    # While the lines are still growing, there is room for their names ahead of them.
    ahead = all(x.pixel(line.x[-1]) + _width(line.label) + 10 < x.end for line in lines)
    floor = y.start + _ROW * 0.7
    for index, line in enumerate(ordered):
        highest = y.end + _ROW * (len(ordered) - index - 0.5)
        wanted = y.pixel(line.y[-1]) if ahead else _clear_of(lines, x, y, line)
        floor = max(min(wanted, floor - _ROW), highest)
        right = min(max(x.pixel(line.x[-1]), x.start + _width(line.label) + 8), x.end - 4)
        at, align = (x.pixel(line.x[-1]) + 6, "left") if ahead else (right, "right")
        yield Text(at, floor, line.label, line.colour, align, halo=True)


def _legend(
    marks: Sequence[Mark], left: float, right: float, top: float
) -> tuple[list[Path], list[Text], float]:
    """A key to the labelled dots, from `left` on the first row and wrapping below it."""
    labelled = [mark for mark in marks if isinstance(mark, Dots) and mark.label]
    needed = sum(_width(mark.label) + 28 for mark in labelled)
    x, y = (right - needed + 8, top) if left + needed <= right else (right, top)
    keys, texts = [], []
    for mark in labelled:
        label = _shortened(mark.label, right - 30)
        if x + _width(label) + 14 > right:
            x, y = 4, y + _ROW
        keys.append(_dots_path(mark, _symbols(mark.symbol, 4, [x + 5], [y])))
        texts.append(Text(x + 14, y, label, "ink", "left", halo=True))
        x += _width(label) + 28
    return keys, texts, y


def lay_out(chart: Chart, width: float, height: float) -> Scene:
    framed = chart.frame == "axes"
    keys, texts, last_row = _legend(chart.marks, _width(chart.y.label) + 12, width - 4, 10)
    y_ticks = ticks(chart.y, int(height / 48)) if chart.frame != "none" else []
    y_ticks = [(value, _shortened(text, width * 0.4)) for value, text in y_ticks]
    left = max([_width(text) + 10 for _, text in y_ticks] + [30]) if framed else 0
    right, top, bottom = (
        (width - 14, last_row + _ROW, height - 38) if framed else (width, 0, height)
    )
    x, y = Scale(chart.x, left, right), Scale(chart.y, bottom, top)
    x_ticks = ticks(chart.x, int((right - left) / 64)) if chart.frame != "none" else []
    if not framed:  # the labels sit inside, where the edges' would be cut in half
        x_ticks, y_ticks = x_ticks[1:-1], y_ticks[1:-1]

    rules = [f"M{left:.0f},{round(y.pixel(value)) + 0.5}H{right:.0f}" for value, _ in y_ticks]
    if not chart.x.names:
        rules += [f"M{round(x.pixel(value)) + 0.5},{top:.0f}V{bottom:.0f}" for value, _ in x_ticks]
    room = (right - left) / max(len(x_ticks), 1)
    for value, text in x_ticks:
        text = _shortened(text, room) if chart.x.names else text
        centre = min(x.pixel(value), width - 2 - _width(text) / 2)
        texts.append(Text(centre, bottom + 11 if framed else bottom - 10, text))
    for value, text in y_ticks:
        at = y.pixel(value)
        texts.append(
            Text(left - 6, at, text, align="right")
            if framed
            else Text(6, at - 8, text, align="left")
        )
    if framed:
        title = _shortened(chart.x.label, width)
        texts.append(Text(min((left + right) / 2, width - _width(title) / 2), height - 9, title))
        texts.append(Text(0, 10, _shortened(chart.y.label, width), align="left"))
    elif chart.frame == "inset":
        texts.append(Text(right - 8, bottom - 10, chart.x.label, align="right"))
        texts.append(Text(6, 12, chart.y.label, align="left"))

    texts += _line_labels(chart.marks, x, y)
    texts += [
        Text(x.pixel(mark.x), y.pixel(mark.y), mark.text, mark.colour, mark.align, halo=True)
        for mark in chart.marks
        if isinstance(mark, Label)
    ]
    marks = [_shape(mark, x, y) for mark in chart.marks if not isinstance(mark, Label)]
    plot = (left, top, right - left, bottom - top)
    return Scene(x, y, plot, [Path("".join(rules), "rule", 1)], marks, keys, texts)
