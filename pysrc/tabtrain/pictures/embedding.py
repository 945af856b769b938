"""What every frozen, pretrained network gives: features, and heatmaps of a class's evidence.

A picture's features are its content, which says what is in it, and then its layout, which says
where. Each part has a length of 1.
"""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten
from tabtrain.core.tensor import Tensor

TINY = 1e-12  # keeps a row of zeros finite


def unit_rows(matrix: Array) -> Array:
    rows: Array = matrix / np.sqrt(np.einsum("ij,ij->i", matrix, matrix) + TINY)[:, None]
    return rows


@cache
def ramps(side: int) -> Array:
    """For a square map's positions, by rows: how far right each is, and how far down, from -1 to 1.

    The layout is the map's first moments, which are its sums with these weights.
    """
    down, right = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2, indexing="ij")
    return np.stack([right.ravel(), down.ravel()])


@dataclass(frozen=True)
class ImageEmbedding:
    outputs: list[Array]
    """The network's, for one picture."""
    features: Array


class Backbone:
    NAME: ClassVar[str]
    SHA256: ClassVar[str]
    """Of the weights as their makers publish them. A model file names its backbone by this."""
    CONTENT: ClassVar[int]
    LAYOUT: ClassVar[int]
    MAP_SIDE: ClassVar[int]
    NANOSECONDS: ClassVar[float]
    """For one picture, in the browser."""

    network: Model
    """From colours of 0 to 255, of shape (rows, side, side, 3)."""
    credit: str

    def __init__(self, pack: bytes) -> None:
        raise NotImplementedError

    @classmethod
    def appearance(cls, features: Array) -> Array:
        """Rows of length 1, which are close together for near-copies of a picture."""
        raise NotImplementedError

    def _content(self, outputs: list[Array]) -> Array:
        raise NotImplementedError

    def _map(self, outputs: list[Array]) -> Array:
        """That which the layout is taken from, of shape (positions, channels)."""
        raise NotImplementedError

    def _evidence(self, embedding: ImageEmbedding, weights: Array) -> Array:
        """About how much each position adds to weights @ content."""
        raise NotImplementedError

    def embed(self, pixels: Array) -> ImageEmbedding:
        outputs = self.network.apply(Tensor(pixels[None].astype(np.float32)), None)
        return self.embedding_of([each.data[0] for each in flatten(outputs)])

    def embedding_of(self, outputs: list[Array]) -> ImageEmbedding:
        moments = matmul(ramps(self.MAP_SIDE), self._map(outputs)).reshape(1, -1)
        return ImageEmbedding(outputs, np.append(self._content(outputs), unit_rows(moments)))

    def heatmap(self, embedding: ImageEmbedding, weights: Array) -> Array:
        """Of the evidence for weights @ features. The weights may end where the layout begins."""
        heat = self._evidence(embedding, weights[: self.CONTENT])
        if len(weights) > self.CONTENT:
            values, slopes = self._map(embedding.outputs), ramps(self.MAP_SIDE)
            each_way = weights[self.CONTENT :].reshape(2, -1) @ (values - values.mean(axis=0)).T
            length = np.linalg.norm(slopes @ values) + TINY
            heat = heat + (slopes * each_way).sum(axis=0) / length
        return self._scaled(heat)

    def _scaled(self, heat: Array) -> Array:
        """A square of values from 0 to 1."""
        scaled: Array = heat.clip(0) / max(heat.max(), TINY)
        return scaled.reshape(self.MAP_SIDE, self.MAP_SIDE)
