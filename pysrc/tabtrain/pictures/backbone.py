"""The pretrained network, and what it sees in a picture.

Its pack is one line of JSON, with the licence and the classes' names, and then every layer's
weights in order, as float16.
"""

import json
import sys
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers import Input, Layer
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.model import Sequential
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.mobilenet import MIDDLE_LAYER, PLACES, WIDTHS, namer_layers, trunk_layers
from tabtrain.resources import BACKBONE_PACK, DATA

# Of the weights as their makers publish them. A model file names its backbone by this.
SHA256 = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4"
FEATURES = sum(WIDTHS)
LOOK_NANOSECONDS = 1.5e7  # at one picture, in the browser
FLOOR = 1e-6  # of a pooled value, which keeps the slope of its root finite


@dataclass(frozen=True)
class Sight:
    maps: tuple[Array, Array]
    """The middle layer's outputs and the trunk's, each of shape (places, channels)."""
    pooled: tuple[Array, ...]
    """Their means over the places, and the layer that follows the trunk's mean."""

    @cached_property
    def features(self) -> Array:
        """Of length 1, shared equally among the depths. Roots keep a few strong ones in check."""
        shares = [(each + FLOOR) / (each + FLOOR).sum() for each in self.pooled]
        features: Array = np.sqrt(np.concatenate(shares) / len(shares))
        return features


def empty_networks() -> tuple[Sequential, Sequential]:
    trunk = Sequential([Input((SIDE, SIDE, 3)), *trunk_layers()])
    return trunk, Sequential([Input(WIDTHS[1]), *namer_layers()])


def weighted_layers(*networks: Sequential) -> list[Layer]:
    layers = (layer for network in networks for layer in network.with_inner_layers())
    return [layer for layer in layers if hasattr(layer, "kernel")]


class Backbone:
    def __init__(self, pack: bytes) -> None:
        start = pack.index(b"\n") + 1
        self.names: list[str] = json.loads(pack[:start])["names"]
        self.trunk, self.namer = empty_networks()
        for layer in weighted_layers(self.trunk, self.namer):
            for variable in layer.variables:
                values = np.frombuffer(pack, "<f2", variable.data.size, start)
                variable.data[...] = values.reshape(variable.shape)
                start += values.nbytes

    def look(self, pixels: Array) -> Sight:
        """At colours from 0 to 255, of shape (side, side, 3)."""
        values = Tensor(pixels[None].astype(np.float32))
        for layer in self.trunk.layers:
            values = layer.apply(values, None)
            if layer.name == MIDDLE_LAYER:
                middle = values
        maps = middle.data.reshape(PLACES**2, -1), values.data.reshape(PLACES**2, -1)
        means = [column_sums(each) / len(each) for each in maps]
        abstract = self.namer.layers[0].apply(Tensor(means[1][None]), None)
        return Sight(maps, (*means, abstract.data[0]))

    def name_chances(self, sight: Sight) -> Array:
        """For each of `names`."""
        chances: Array = self.namer.layers[1].apply(Tensor(sight.pooled[2][None]), None).data[0]
        return chances

    def evidence(self, sight: Sight, weights: Array) -> Array:
        """How much each place adds to weights @ features, to first order, scaled from 0 to 1."""
        pieces = np.split(weights * sight.features, np.cumsum(WIDTHS)[:-1])
        middle, last, abstract = (
            (piece - piece.sum() * pooled / pooled.sum().clip(FLOOR)) / (pooled + FLOOR)
            for piece, pooled in zip(pieces, sight.pooled, strict=True)
        )
        return self._heat(sight, middle, last, abstract)

    def name_evidence(self, sight: Sight, name: int) -> Array:
        kernel = self.namer.layers[1].variables[0].data
        return self._heat(sight, np.zeros(WIDTHS[0]), np.zeros(WIDTHS[1]), kernel[:, name])

    def _heat(self, sight: Sight, middle: Array, last: Array, abstract: Array) -> Array:
        """From a score's slope along each pooled value."""
        kernel = self.namer.layers[0].variables[0].data
        passed = (abstract * (sight.pooled[2] > 0)).astype(np.float32)
        last = last + matmul(kernel, passed[:, None])[:, 0]
        heat = (sight.maps[0] @ middle + sight.maps[1] @ last).clip(0)
        scaled: Array = heat / max(heat.max(), FLOOR)
        return scaled.reshape(PLACES, PLACES)


@cache
def load_backbone() -> Backbone:
    """A worker is handed the pack by the site. A desktop makes it from the pinned download."""
    if sys.platform != "emscripten":
        from tabtrain.builder.backbone import backbone_pack

        return Backbone(backbone_pack())
    path = DATA.parent / BACKBONE_PACK
    if not path.exists():
        raise TabtrainError("This site was built without the picture network. Build it again.")
    return Backbone(path.read_bytes())
