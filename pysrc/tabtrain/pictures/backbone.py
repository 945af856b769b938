"""The frozen, pretrained network: a picture's embedding, and heatmaps of the evidence for a class.

The heatmaps are Grad-CAM, summed over two layers. See Selvaraju et al. (2017), "Grad-CAM: Visual
Explanations from Deep Networks via Gradient-based Localization".
"""

import json
import sys
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError
from tabtrain.pictures.mobilenet import (
    MAP_SIDE,
    MIDDLE_LAYER,
    WIDTHS,
    empty_networks,
    weighted_layers,
)
from tabtrain.resources import BACKBONE_PACK, DATA

# Of the weights as their makers publish them. A model file names its backbone by this.
SHA256 = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4"
FEATURES = sum(WIDTHS)
EMBED_NANOSECONDS = 1.5e7  # for one picture, in the browser
EPSILON = 1e-6  # of a pooled value, which keeps the gradient of its root finite


@dataclass(frozen=True)
class ImageEmbedding:
    maps: tuple[Array, Array]
    """The middle layer's outputs and the trunk's, each of shape (positions, channels)."""
    pooled: tuple[Array, ...]
    """Their global average pools, and the layer that follows the trunk's mean."""

    @cached_property
    def features(self) -> Array:
        """The Hellinger map of each layer, joined: of length 1, and shared equally among them.

        The square roots keep a few strong channels in check.
        """
        shares = [(each + EPSILON) / (each + EPSILON).sum() for each in self.pooled]
        features: Array = np.sqrt(np.concatenate(shares) / len(shares))
        return features


class Backbone:
    def __init__(self, pack: bytes) -> None:
        start = pack.index(b"\n") + 1
        self.names: list[str] = json.loads(pack[:start])["names"]
        self.trunk, self.classifier = empty_networks()
        for layer in weighted_layers(self.trunk, self.classifier):
            for variable in layer.variables:
                values = np.frombuffer(pack, "<f2", variable.data.size, start)
                variable.data[...] = values.reshape(variable.shape)
                start += values.nbytes

    def embed(self, pixels: Array) -> ImageEmbedding:
        """Of colours from 0 to 255, of shape (side, side, 3)."""
        values = Tensor(pixels[None].astype(np.float32))
        for layer in self.trunk.layers:
            values = layer.apply(values, None)
            if layer.name == MIDDLE_LAYER:
                middle = values
        maps = middle.data.reshape(MAP_SIDE**2, -1), values.data.reshape(MAP_SIDE**2, -1)
        means = [column_sums(each) / len(each) for each in maps]
        hidden = self.classifier.layers[0].apply(Tensor(means[1][None]), None)
        return ImageEmbedding(maps, (*means, hidden.data[0]))

    def imagenet_probabilities(self, embedding: ImageEmbedding) -> Array:
        """For each of `names`."""
        outputs = self.classifier.layers[1].apply(Tensor(embedding.pooled[2][None]), None)
        return np.asarray(outputs.data[0])

    def heatmap(self, embedding: ImageEmbedding, weights: Array) -> Array:
        """How much each position adds to weights @ features, to first order, scaled from 0 to 1."""
        pieces = np.split(weights * embedding.features, np.cumsum(WIDTHS)[:-1])
        middle, last, hidden = (
            (piece - piece.sum() * pooled / pooled.sum().clip(EPSILON)) / (pooled + EPSILON)
            for piece, pooled in zip(pieces, embedding.pooled, strict=True)
        )
        return self._grad_cam(embedding, middle, last, hidden)

    def imagenet_heatmap(self, embedding: ImageEmbedding, label: int) -> Array:
        kernel = self.classifier.layers[1].variables[0].data
        return self._grad_cam(embedding, np.zeros(WIDTHS[0]), np.zeros(WIDTHS[1]), kernel[:, label])

    def _grad_cam(
        self, embedding: ImageEmbedding, middle: Array, last: Array, hidden: Array
    ) -> Array:
        """From a score's gradient with respect to each of the pooled layers."""
        kernel = self.classifier.layers[0].variables[0].data
        through_relu = (hidden * (embedding.pooled[2] > 0)).astype(np.float32)
        last = last + matmul(kernel, through_relu[:, None])[:, 0]
        heat = (embedding.maps[0] @ middle + embedding.maps[1] @ last).clip(0)
        scaled: Array = heat / max(heat.max(), EPSILON)
        return scaled.reshape(MAP_SIDE, MAP_SIDE)


def backbone_pack() -> bytes:
    """A worker is handed the pack by the site. A desktop makes it from the pinned download."""
    if sys.platform != "emscripten":
        from tabtrain.pictures.packing import pack_backbone

        return pack_backbone(SHA256)
    path = DATA.parent / BACKBONE_PACK
    if not path.exists():
        raise TabtrainError("This site was built without the picture network. Build it again.")
    return path.read_bytes()


@cache
def load_backbone() -> Backbone:
    return Backbone(backbone_pack())
