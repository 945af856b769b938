"""The filters of a convolutional network, and what they make of one digit."""

import math

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers.convolution import Conv2D
from tabtrain.core.layers.pooling import MaxPooling2D
from tabtrain.core.sequential import Sequential
from tabtrain.engine.plots import atlas, signed_raster
from tabtrain.protocol.panels import Axis, Chart, Mark, Segments

_TINY = 1e-12


def _gallery(tiles: Array, summary: str, columns: int = 0, ruled: bool = True) -> Chart:
    """Square pictures of values from -1 to 1, ruled or spaced apart, in a frame of 2 by 1."""
    columns = columns or math.ceil(math.sqrt(2 * len(tiles)))
    rows, gap = -(-len(tiles) // columns), 0 if ruled else 1
    cells = atlas(tiles, columns, (0, gap, gap, 0))
    marks: list[Mark] = [signed_raster(cells, (0, -rows, columns, 0), smooth=False)]
    if ruled:
        across = [(0, -row, columns, -row) for row in range(rows + 1)]
        down = [(column, 0, column, -rows) for column in range(columns + 1)]
        left, top, right, bottom = zip(*across, *down, strict=True)
        marks.append(Segments(left, top, right, bottom, "rule", width=2))
    width = max(columns, 2 * rows)
    x = Axis("", (columns - width) / 2, (columns + width) / 2)
    y = Axis("", -(rows + width / 2) / 2, -(rows - width / 2) / 2)
    return Chart(x, y, marks, summary, "none")


def filters_chart(layer: Conv2D) -> Chart:
    """With one channel, in the order of the maps. With more, a row for each channel."""
    *size, channels, filters = layer.kernel.shape
    kernel = layer.kernel.data
    peaks = np.abs(kernel).max(axis=(0, 1, 2))
    tiles = (kernel / (peaks + _TINY)).transpose(2, 3, 0, 1).reshape(-1, *size)
    summary = (
        f"{filters} filters of {size[0]} by {size[1]} weights for each of {channels} maps. "
        f"The largest weight in size is {peaks.max():.2f}."
    )
    return _gallery(tiles, summary, filters if channels > 1 else 0, ruled=False)


def maps_charts(model: Sequential, image: Array) -> dict[str, Chart]:
    """maps1, pooled1, maps2 and so on: the outputs of each convolution and each pool."""
    charts: dict[str, Chart] = {}
    values: object = image[None]
    for layer in model.layers:
        values = outputs = layer(values)
        if isinstance(layer, Conv2D | MaxPooling2D):
            maps = np.moveaxis(outputs.data[0], -1, 0)
            peaks = maps.max(axis=(1, 2))
            summary = (
                f"{len(maps)} maps of {maps.shape[1]} by {maps.shape[2]}. "
                f"Number {peaks.argmax() + 1} responds most."
            )
            # Halfway between one scale for all and one for each, so that faint maps still show.
            scales = np.sqrt(peaks * peaks.max()) + _TINY
            name = "maps" if isinstance(layer, Conv2D) else "pooled"
            charts[f"{name}{len(charts) // 2 + 1}"] = _gallery(
                maps / scales[:, None, None], summary
            )
    return charts
