"""The pictures of the digits page."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.examples import Examples
from tabtrain.drawn.mnist import SIDE
from tabtrain.engine.plots import atlas, floats, line, raster, signed_raster
from tabtrain.protocol.panels import Axis, Bars, Chart, Label, Mark

DIGITS = tuple("0123456789")
_COLUMNS, _WEIGHT_ROWS, _MISTAKE_ROWS = 8, 4, 3


def image_chart(image: Array, summary: str) -> Chart:
    picture = raster(0, image.reshape(SIDE, SIDE), ["ink"], (0, 0, 1, 1), smooth=False)
    return Chart(Axis(), Axis(), [picture], summary, "none")


def probabilities_chart(probabilities: Array) -> Chart:
    digits, best, percent = np.arange(10), int(probabilities.argmax()), 100 * probabilities
    marks: list[Mark] = []
    for colour, chosen in (("muted", digits != best), ("accent", digits == best)):
        x = digits[chosen]
        left, bottom, right, top = map(floats, (x - 0.38, 0 * x, x + 0.38, percent[chosen]))
        marks.append(Bars(left, bottom, right, top, colour))
    marks.append(Label(best, float(percent[best]) + 6, f"{percent[best]:.0f}%", "accent"))
    summary = ", ".join(f"{digit}: {percent[digit]:.0f}%" for digit in (-percent).argsort())
    y = Axis("probability (%)", 0, 112)
    return Chart(Axis("digit", -0.7, 9.7, names=DIGITS), y, marks, f"Probabilities. {summary}.")


def accuracy_chart(accuracies: Sequence[float], step: float, epochs: int) -> Chart | None:
    if not accuracies:
        return None
    percent = 100 * np.array(accuracies)
    curve = line(step * (1 + np.arange(len(percent))), percent, "test", "test")
    y = Axis("right (%)", min(float(percent.min()) // 10 * 10, 90), 100)
    summary = f"Test accuracy went from {accuracies[0]:.1%} to {accuracies[-1]:.1%}."
    return Chart(Axis("epoch", 0, max(epochs, 2), whole=True), y, [curve], summary)


def weights_chart(kernel: Array) -> Chart:
    """The units with the largest weights, which are those that have learned the most."""
    peaks = np.abs(kernel).max(axis=0)
    shown = np.sort((-peaks).argsort()[: _COLUMNS * _WEIGHT_ROWS])
    tiles = (kernel[:, shown] / (0.8 * peaks[shown])).T.reshape(-1, SIDE, SIDE)
    rows = -(-len(tiles) // _COLUMNS)
    picture = signed_raster(atlas(tiles, _COLUMNS, (1, 1, 1, 1)), (0, -rows, 1, 0), smooth=False)
    summary = (
        f"The weights of {len(tiles)} of the first layer's {kernel.shape[1]} units, each as a "
        f"picture. The largest in size is {peaks.max():.2f}."
    )
    return Chart(Axis(), Axis("", -_WEIGHT_ROWS, 0), [picture], summary, "none")


def mistakes_chart(test: Examples, probabilities: Array) -> Chart | None:
    """The misread images whose true digit was given the lowest probability."""
    predicted = probabilities.argmax(axis=1)
    wrong = np.flatnonzero(predicted != test.targets)
    worst = wrong[probabilities[wrong, test.targets[wrong]].argsort()][: _COLUMNS * _MISTAKE_ROWS]
    if not len(worst):
        return None
    cells = atlas(test.inputs[worst].reshape(-1, SIDE, SIDE), _COLUMNS, (1, 12, 1, 0))
    rows = -(-len(worst) // _COLUMNS)
    marks: list[Mark] = [raster(0, cells, ["ink"], (0, -rows, _COLUMNS, 0))]
    said = []
    for place, index in enumerate(worst.tolist()):
        row, column = divmod(place, _COLUMNS)
        marks.append(Label(column + 0.5, -row - 0.8, f"{test.targets[index]}→{predicted[index]}"))
        said.append(f"image {index + 1}, a {test.targets[index]} read as {predicted[index]}")
    summary = f"{len(wrong):,} test images are misread. The worst: {'; '.join(said[:5])}."
    return Chart(Axis("", 0, _COLUMNS), Axis("", -_MISTAKE_ROWS, 0), marks, summary, "none")
