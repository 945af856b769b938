"""A scene as SVG, for a document that defines the stylesheet's colour tokens."""

from html import escape

from tabtrain.page.charts.geometry import FONT_SIZE, Path, Text, lay_out
from tabtrain.protocol.panels import Chart

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def _path(path: Path) -> str:
    style = f"fill:var(--{path.colour})"
    if path.width:
        style = f"fill:none;stroke:var(--{path.colour});stroke-width:{path.width:g}"
        if path.dashed:
            style += ";stroke-dasharray:5 5"
    return f'<path d="{path.outline}" style="{style}" opacity="{path.opacity:g}"/>'


def _text(text: Text) -> str:
    halo = ";stroke:var(--surface);stroke-width:4;paint-order:stroke" if text.halo else ""
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" dy="0.35em" text-anchor="{_ANCHORS[text.align]}" '
        f'style="fill:var(--{text.colour}){halo}">{escape(text.text)}</text>'
    )


def to_svg(chart: Chart, width: int, height: int) -> str:
    """Of a chart without rasters."""
    scene = lay_out(chart, width, height)
    marks = [mark for mark in scene.marks if isinstance(mark, Path)]
    if len(marks) < len(scene.marks):
        raise TypeError("A raster cannot be drawn as SVG")
    left, top, across, down = (f"{side:.1f}" for side in scene.plot)
    parts = [
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(chart.summary)}" '
        f'font-size="{FONT_SIZE}" stroke-linejoin="round" stroke-linecap="round">',
        *map(_path, (*scene.grid, *scene.keys)),
        # An inner viewport clips the marks to the plot.
        f'<svg x="{left}" y="{top}" width="{across}" height="{down}" '
        f'viewBox="{left} {top} {across} {down}">',
        *map(_path, marks),
        "</svg>",
        *map(_text, scene.texts),
        "</svg>",
    ]
    return "".join(parts)
