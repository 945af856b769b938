"""A tree as a diagram, and as regions of the plane."""

from collections.abc import Iterator

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.examples import Examples
from tabtrain.engine.plots import dots, floats, raster
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import SYMBOLS, Axis, Chart, Dots, Label, Mark, Raster, Segments
from tabtrain.resources import REACH
from tabtrain.trees.cart import Node
from tabtrain.words import counted

_SIDE = 120  # cells of the plane
_CENTRES = (np.arange(_SIDE) + 0.5) * (2 * REACH / _SIDE) - REACH
PLANE = np.column_stack([np.tile(_CENTRES, _SIDE), -_CENTRES.repeat(_SIDE)])  # top row first
_BOX = (-REACH, -REACH, REACH, REACH)
_ROOM_TO_LABEL = 0.19  # of the diagram's width, between two questions on one level
_MOST_LABELLED_LEVELS = 14
Stroke = tuple[float, float, float, float]


def regions(probabilities: Array) -> Raster:
    cells = probabilities.reshape(_SIDE, _SIDE)
    colours = "class0", "class1"
    return raster(cells > 0.5, np.abs(2 * cells - 1), colours, _BOX, smooth=False, opacity=0.3)


def cuts(node: Node, box: Stroke = _BOX) -> Iterator[tuple[Node, Stroke]]:
    """The line of each split, inside the region that it divides."""
    if node.children:
        axis = node.feature
        at = min(max(node.threshold, box[axis]), box[axis + 2])
        left, bottom, right, top = box
        below = (left, bottom, right, at) if axis else (left, bottom, at, top)
        above = (left, at, right, top) if axis else (at, bottom, right, top)
        yield node, (*above[:2], *below[2:])
        yield from cuts(node.children[0], below)
        yield from cuts(node.children[1], above)


def strokes(ends: list[Stroke], colour: str, width: float = 1.0) -> Segments:
    x, y, x_end, y_end = map(floats, np.reshape(ends, (-1, 4)).T)
    return Segments(x, y, x_end, y_end, colour, width)


def point_marks(examples: Examples, radii: Array, hollow: bool) -> Iterator[Dots]:
    points, classes = examples
    for label, radius in sorted(set(zip(classes.tolist(), radii.tolist(), strict=True))):
        x, y = points[(classes == label) & (radii == radius)].T
        style = {"radius": radius, "symbol": SYMBOLS[label], "hollow": hollow}
        yield dots(x, y, f"class{label}", opacity=0.6 if hollow else 1.0, **style)


def question(node: Node) -> str:
    return f"{'xy'[node.feature]} > {node.threshold:.2f}?".replace("-", "−")


def _lay_out(root: Node) -> dict[Node, tuple[float, int]]:
    """Each node's place across and its level. Leaves are one apart, and a parent is between."""
    places: dict[Node, tuple[float, int]] = {}
    leaves = 0

    def place(node: Node, level: int) -> float:
        nonlocal leaves
        if node.children:
            across = sum(place(child, level + 1) for child in node.children) / 2
        else:
            across, leaves = leaves, leaves + 1
        places[node] = across, level
        return across

    place(root, 0)
    return places


def diagram(root: Node, is_boosted: bool, newest: Node | None) -> Chart:
    places = _lay_out(root)
    leaves = [node for node in places if not node.children]
    depth = max(level for _, level in places.values())
    branches = [(*places[node], *places[child]) for node in places for child in node.children]
    marks: list[Mark] = [strokes([(a, -b, c, -d) for a, b, c, d in branches], "edge")]
    radius = min(max(110 / len(leaves), 2.5), 8)
    for label in (0, 1):
        chosen = [places[each] for each in leaves if (each.value > 0.5 * (not is_boosted)) == label]
        x, y = np.reshape(chosen, (-1, 2)).T
        marks.append(dots(x, -y, f"class{label}", radius=radius, symbol=SYMBOLS[label]))
    width = len(leaves) + 0.6
    taken: dict[int, float] = {}  # where each level's last question stands
    for node, (across, level) in places.items() if depth < _MOST_LABELLED_LEVELS else ():
        if node.children and across - taken.get(level, -width) >= _ROOM_TO_LABEL * width:
            taken[level] = across
            inside = min(max(across, 0.09 * width - 0.8), 0.91 * width - 0.8)
            marks.append(
                Label(inside, -level, question(node), "accent" if node is newest else "ink")
            )
        elif not node.children and len(leaves) <= 8:
            said = f"{node.value:+.2f}" if is_boosted else f"{node.value:.0%} B"
            marks.append(Label(across, -level - 0.085 * (depth + 1), said.replace("-", "−")))
    summary = f"A tree of {counted(depth, 'level')} of questions, with {len(leaves)} ends."
    if root.children:
        summary += f" It first asks: {question(root)}"
    else:
        summary = f"One leaf, whose answer is {show_number(root.value, 2)} everywhere."
    x_axis, y_axis = Axis("", -0.8, width - 0.8), Axis("", -1.14 * depth - 0.2, 0.06 * depth + 0.2)
    return Chart(x_axis, y_axis, marks, summary, "none")
