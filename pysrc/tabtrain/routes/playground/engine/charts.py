"""The playground's main picture: what the model says everywhere, under the points."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.examples import Split
from tabtrain.engine.plots import dots, line, raster, signed_raster
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import SYMBOLS, Axis, Chart, Dots, Mark
from tabtrain.resources import CLASSES, REACH
from tabtrain.routes.playground.messages import Task

SIDE = 63  # cells of the plane. Every third makes a unit's small map.
_CENTRES = (np.arange(SIDE) + 0.5) * (2 * REACH / SIDE) - REACH
PLANE = np.column_stack([np.tile(_CENTRES, SIDE), -_CENTRES.repeat(SIDE)])  # top row first
ALONG = np.linspace(-REACH, REACH, 200)[:, None]
_BOX = (-REACH, -REACH, REACH, REACH)
_SIZES = (0.25, 0.6)  # of a surface's targets, at which their dots grow


def point_marks(task: Task, data: Split) -> Iterator[Dots]:
    """Training points are filled, and test points hollow."""
    for (points, targets), part in zip(data, ("train", "test"), strict=True):
        hollow = part == "test"
        if task == "curve":
            yield dots(points[:, 0], targets, part, radius=4.5, hollow=hollow)
            continue
        labels = targets if task == "classes" else (targets > 0).astype(int)
        radii = np.full(len(targets), 3.0)
        if task == "surface":
            radii = 2.0 + np.searchsorted(_SIZES, np.abs(targets))
        for label, radius in sorted(set(zip(labels.tolist(), radii.tolist(), strict=True))):
            x, y = points[(labels == label) & (radii == radius)].T
            colour = f"class{label}" if task == "classes" else ("negative", "positive")[label]
            yield dots(x, y, colour, radius=radius, symbol=SYMBOLS[label], hollow=hollow)


def prediction_mark(outputs: Array, task: Task, classes: Sequence[int]) -> tuple[Mark, str]:
    """The outputs over PLANE, or ALONG a curve, as a mark and as a sentence."""
    if task == "classes":
        count = outputs.shape[1]
        # Classes as rows: numpy is slow to reduce many short rows.
        probabilities = outputs.T.copy().reshape(count, SIDE, SIDE)
        best = probabilities.max(axis=0)
        winners = sum(index * (probabilities[index] == best) for index in range(1, count))
        winners = np.minimum(winners, count - 1)  # ties add up
        shares = np.bincount(winners.ravel(), minlength=count) / winners.size
        said = ", ".join(
            f"{CLASSES[label]} {share:.0%}" for label, share in zip(classes, shares, strict=True)
        )
        colours = [f"class{label}" for label in classes]
        confidence = (best * count - 1) / (count - 1)
        picture = raster(winners, confidence, colours, _BOX, opacity=0.36)
        return picture, f"Share of the plane: {said}."
    values = np.nan_to_num(outputs[:, 0])
    low, high = (show_number(float(end), 2) for end in (values.min(), values.max()))
    said = f"The predictions run from {low} to {high}."
    if task == "curve":
        return line(ALONG[:, 0], values.clip(-10 * REACH, 10 * REACH), width=3), said
    return signed_raster(values.reshape(SIDE, SIDE), _BOX, opacity=0.5), said


def plane_chart(marks: list[Mark], summary: str) -> Chart:
    return Chart(Axis("x", -REACH, REACH), Axis("y", -REACH, REACH), marks, summary, "inset")
