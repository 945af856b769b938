"""A network as columns of small heat maps, joined by its weights.

x counts columns and y counts rows from the middle. The maps have no width here: the page gives
them one, since only it knows the shape of the canvas.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import atlas, floats, raster, signed_raster
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Axis, Bars, Chart, Label, Mark, Raster, Segments
from tabtrain.resources import CLASSES

_MOST_SHOWN = 8  # units of a layer
_GAP = 2  # cells above and below each map
# A weight is drawn with the last stroke whose least size it reaches: (size, width, opacity).
_STROKES = (
    (0.0, 0.7, 0.35),
    (0.3, 1.1, 0.55),
    (0.7, 1.8, 0.65),
    (1.4, 3.0, 0.75),
    (3.0, 4.5, 0.85),
)


def _shown_units(kernels: Sequence[Array]) -> list[Array]:
    """For each column, all of its units or those with the largest outgoing weights."""
    ranked = [(-np.abs(kernel).sum(axis=1)).argsort(kind="stable") for kernel in kernels]
    return [*(np.sort(order[:_MOST_SHOWN]) for order in ranked), np.arange(kernels[-1].shape[1])]


def _heights(count: int) -> Array:
    return (count - 1) / 2 - np.arange(count)


def _edges(kernels: Sequence[Array], shown: Sequence[Array]) -> Iterator[Segments]:
    parts = []
    for column, kernel in enumerate(kernels):
        weights = kernel[shown[column]][:, shown[column + 1]]
        part = np.empty((4, *weights.shape))
        part[0], part[1] = weights, column
        part[2], part[3] = _heights(len(weights))[:, None], _heights(weights.shape[1])
        parts.append(part.reshape(4, -1))
    edges = np.hstack(parts)
    strokes = np.searchsorted([size for size, _, _ in _STROKES], np.abs(edges[0]), "right") - 1
    for index, (_, width, opacity) in enumerate(_STROKES):
        for colour in ("negative", "positive"):
            negative = colour == "negative"
            _, x, y, y_end = edges[:, (strokes == index) & ((edges[0] < 0) == negative)]
            if len(x):
                ends = floats(x), floats(y), floats(x + 1), floats(y_end)
                yield Segments(*ends, colour, width, dashed=negative, opacity=opacity)


def _maps(column: int, tiles: Array, classes: Sequence[int]) -> Raster:
    count = len(tiles)
    box = (column, -count / 2, column, count / 2)
    if classes:
        cells = atlas(tiles, 1, (0, _GAP, 0, _GAP))
        colour = np.arange(count).repeat(len(cells) // count)[:, None]
        return raster(colour, cells, [f"class{label}" for label in classes], box, opacity=0.9)
    largest = np.maximum(np.abs(tiles).max(axis=(1, 2), keepdims=True), 0.25)
    return signed_raster(atlas(tiles / largest, 1, (0, _GAP, 0, _GAP)), box, opacity=0.9)


def _summary(kernels: Sequence[Array]) -> str:
    weights = np.concatenate(kernels, axis=None)
    widths = ", ".join(str(width) for width in (*map(len, kernels), kernels[-1].shape[1]))
    return (
        f"From inputs to outputs, the layers have {widths} units. Of {len(weights):,} weights, "
        f"{np.count_nonzero(weights < 0):,} are negative, and the largest in size is "
        f"{show_number(float(np.abs(weights).max()), 2)}."
    )


def network_chart(
    kernels: Sequence[Array],
    activations: Sequence[Array],
    inputs: Sequence[str],
    classes: Sequence[int],
) -> Chart:
    """activations has each column's values over the plane, in the shape (rows, columns, units)."""
    shown = _shown_units(kernels)
    x = np.concatenate([np.full(len(units), column) for column, units in enumerate(shown)])
    y = np.concatenate([_heights(len(units)) for units in shown])
    half = len(activations[0]) / (len(activations[0]) + 2 * _GAP) / 2
    marks: list[Mark] = [*_edges(kernels, shown)]
    marks.append(Bars(floats(x), floats(y - half), floats(x), floats(y + half), "rule", 0.6))
    last = len(kernels)
    for column, (units, values) in enumerate(zip(shown, activations, strict=True)):
        tiles = values.transpose(2, 0, 1)[units]
        marks.append(_maps(column, tiles, classes if column == last else ()))
        if hidden := values.shape[2] - len(units):
            marks.append(Label(column, -len(units) / 2 - 0.25, f"+{hidden}"))
    for unit, height in zip(shown[0].tolist(), _heights(len(shown[0])).tolist(), strict=True):
        marks.append(Label(0, height, inputs[unit], "ink", "right"))
    for label, height in zip(classes, _heights(len(classes)).tolist(), strict=True):
        marks.append(Label(last, height, CLASSES[label], "ink", "left"))
    extent = max(map(len, shown)) / 2 + 0.5
    return Chart(Axis("", 0, last), Axis("", -extent, extent), marks, _summary(kernels), "none")
