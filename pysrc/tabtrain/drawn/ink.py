"""Rasterizes pen strokes into an image that is normalized as MNIST's are.

See LeCun et al. (1998), "Gradient-Based Learning Applied to Document Recognition".
"""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.mnist import PIXELS, SIDE

Stroke = Sequence[Sequence[float]]  # (x, y) points, with y upwards

_BOX = 20  # pixels that the longer side of the ink fills
_PEN_WIDTH = 2.5  # pixels: the width of a typical MNIST stroke
_MIN_SPACING = 0.7  # pixels along a stroke, below which its points add nothing
_SEGMENTS_AT_ONCE = 64  # which bounds the temporary arrays


def _segments(stroke: Array) -> Array:
    """Rows of (x, y, end x, end y). A single point gives one segment of no length."""
    travelled = np.cumsum(np.hypot(*np.diff(stroke, axis=0, prepend=stroke[:1]).T))
    starts = stroke[np.diff(travelled // _MIN_SPACING, prepend=-1) > 0]
    return np.hstack([starts, np.vstack([starts[1:], stroke[-1:]])])


def _rasterize(segments: Array) -> Array:
    """Each pixel's darkness, from its distance to the nearest segment."""
    rows, columns = np.indices((SIDE, SIDE), np.float32).reshape(2, PIXELS)
    nearest = np.full(PIXELS, np.inf, np.float32)
    for start in range(0, len(segments), _SEGMENTS_AT_ONCE):
        x, y, end_x, end_y = (
            segments[start : start + _SEGMENTS_AT_ONCE].astype(np.float32).T[:, :, None]
        )
        across, down, to_x, to_y = end_x - x, end_y - y, columns - x, rows - y
        along = ((to_x * across + to_y * down) / (across**2 + down**2 + 1e-9)).clip(0, 1)
        squares = (to_x - along * across) ** 2 + (to_y - along * down) ** 2
        nearest = np.minimum(nearest, squares.min(axis=0))
    image: Array = (_PEN_WIDTH / 2 + 0.5 - np.sqrt(nearest)).clip(0, 1)
    return image


def as_image(strokes: Sequence[Stroke]) -> Array:
    """784 values from 0 to 1: the ink cropped, fitted to 20 pixels and centred by its mass.

    The strokes are drawn afresh at that size, so small and large writing give the same image.
    """
    paths = [np.array(stroke, np.float64) * (1, -1) for stroke in strokes]
    every = np.vstack(paths)
    low, high = every.min(axis=0), every.max(axis=0)
    scale = (_BOX - _PEN_WIDTH) / ((high - low).max() or 1)
    centred = [(path - (low + high) / 2) * scale + SIDE / 2 for path in paths]
    segments = np.vstack([_segments(path) for path in centred])
    image = _rasterize(segments).reshape(SIDE, SIDE)
    centroid = np.array([image.sum(axis=0), image.sum(axis=1)]) @ np.arange(SIDE) / image.sum()
    return _rasterize(segments + np.tile(SIDE / 2 - centroid, 2))
