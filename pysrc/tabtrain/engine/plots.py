"""Panels that several experiments share, made from arrays."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabtrain.core.arrays import Array
from tabtrain.core.history import History
from tabtrain.core.layers.dense import Dense
from tabtrain.core.sequential import Sequential
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Axis, Chart, Dots, Floats, Grid, Line, Mark, Raster

_MOST_LINE_POINTS = 300
_LOG_SCALE_SPAN = 30  # past this ratio, a linear axis flattens the end of a curve
_SMALLEST_LOSS = 1e-12  # on a log scale; below it there is only rounding


def floats(values: ArrayLike) -> Floats:
    """Values in the form that travels as a buffer."""
    return array("d", np.asarray(values, np.float64).tobytes())


def line(x: ArrayLike, y: ArrayLike, *style: Any, **options: Any) -> Line:
    return Line(floats(x), floats(y), *style, **options)


def dots(x: ArrayLike, y: ArrayLike, *style: Any, **options: Any) -> Dots:
    return Dots(floats(x), floats(y), *style, **options)


def axis_around(label: str, *values: ArrayLike, margin: float = 0.08) -> Axis:
    """An axis that holds all the finite values, with some room to spare."""
    every = np.concatenate([np.ravel(each) for each in values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 1.0)
    room = (high - low) * margin or max(abs(low) * margin, 0.5)
    return Axis(label, low - room, high + room)


def raster(
    colour: ArrayLike, strength: Array, colours: Sequence[str], box: Floats, **options: Any
) -> Raster:
    """A picture, top row first, from each cell's index into colours and its strength, 0 to 1."""
    share = 256 // len(colours)
    levels = (np.nan_to_num(strength).clip(0, 1) * (share - 1)).astype(np.uint8)
    levels += np.asarray(colour, np.uint8) * np.uint8(share % 256)
    return Raster(levels.tobytes(), strength.shape[1], colours, box, **options)


def signed_raster(values: Array, box: Floats, **options: Any) -> Raster:
    """A picture of values from -1 to 1."""
    return raster(values > 0, np.abs(values), ("negative", "positive"), box, **options)


def atlas(tiles: Array, columns: int, margin: tuple[int, int, int, int]) -> Array:
    """A texture atlas: equal pictures as one, row by row.

    Each has a margin at its left, bottom, right and top.
    """
    count, height, width = tiles.shape
    left, bottom, right, top = margin
    rows = -(-count // columns)
    cells = np.zeros((rows * columns, top + height + bottom, left + width + right), tiles.dtype)
    cells[:count, top : top + height, left : left + width] = tiles
    _, height, width = cells.shape
    return cells.reshape(rows, columns, height, width).swapaxes(1, 2).reshape(rows * height, -1)


def decimated_indices(count: int) -> Array:
    """Indices of a long series to draw: the early ones, where most happens, and a spread."""
    if count <= _MOST_LINE_POINTS:
        return np.arange(count)
    early = _MOST_LINE_POINTS // 3
    # An odd stride that rarely changes keeps a growing line steady, and keeps a zigzag visible.
    stride = (count - early) // (_MOST_LINE_POINTS - early) + 1 | 1
    return np.concatenate([np.arange(early), np.arange(early, count - 1, stride), [count - 1]])


def loss_chart(
    series: Mapping[str, tuple[str, Sequence[float]]],
    length: int,
    x_label: str = "epoch",
    y_label: str = "loss",
    x_step: float = 1,
) -> Chart | None:
    """Curves given as {label: (colour, values)}, less any values that are not finite.

    The scale is logarithmic if they span widely.
    """
    marks: list[Mark] = []
    shown, clauses = [], []
    for label, (colour, values) in series.items():
        kept = decimated_indices(len(values))
        y = np.array([values[index] for index in kept.tolist()])
        if (finite := np.isfinite(y)).any():
            x, y = (kept[finite] + 1) * x_step, y[finite]
            shown.append(np.maximum(y, _SMALLEST_LOSS))
            marks.append(line(x, shown[-1], colour, label, dashed=colour != "train"))
            clauses.append(f"{label} went from {show_number(y[0])} to {show_number(y[-1])}")
    if not marks:
        return None
    every = np.concatenate(shown)
    low, high = float(every.min()), float(every.max())
    if high > _LOG_SCALE_SPAN * low:
        y_axis = Axis(f"{y_label}, log scale", low / 1.5, high * 1.5, log=True)
    else:
        y_axis = Axis(y_label, 0, high * 1.15)
    summary = f"{y_label.capitalize()} by {x_label}: {', and '.join(clauses)}."
    return Chart(Axis(x_label, 0, max(length, 2), whole=True), y_axis, marks, summary)


def history_chart(
    history: History, epochs: int, y_label: str = "loss", held_out: str = "validation"
) -> Chart | None:
    series = {
        "training": ("train", history.history.get("loss", [])),
        held_out: (held_out, history.history.get("val_loss", [])),
    }
    return loss_chart(series, epochs, y_label=y_label)


def summary_grid(model: Sequential) -> Grid:
    names = (
        f"Dense, {layer.activation.name}"
        if isinstance(layer, Dense) and layer.activation
        else type(layer).__name__
        for layer in model.layers
    )
    sizes = zip(names, model.summary_rows(), strict=True)
    rows = [(name, shape, f"{count:,}") for name, (_, shape, count) in sizes]
    rows = [
        ("Inputs", str(model.widths[0]), "0"),
        *rows,
        ("Total", "", f"{model.count_params():,}"),
    ]
    return Grid(("Layer", "Outputs", "Parameters"), rows, marked=len(rows) - 1)


def confusion_grid(
    counts: Array, classes: Sequence[str], words: tuple[str, str] = ("Precision", "Recall")
) -> Grid:
    """counts[actual, predicted], with each class's precision and recall, under those words."""

    def share(part: int, whole: int) -> str:
        """Only all is 100%."""
        return f"{min(part / whole, 1 if part == whole else 0.99):.0%}" if whole else "–"

    right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    rows = [
        [name, *map(str, row), share(hits, total)]
        for name, row, hits, total in zip(classes, counts.tolist(), right, actual, strict=True)
    ]
    rows.append([words[0], *map(share, right, predicted), ""])
    shades = (counts / np.maximum(actual, 1)[:, None]).tolist()
    return Grid(["Actual ↓ Predicted\u00a0→", *classes, words[1]], rows, shades=shades)
