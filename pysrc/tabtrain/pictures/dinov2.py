"""DINOv2-small, a vision transformer, from Tabtrain's own layers.

See Oquab et al. (2023), "DINOv2: Learning Robust Visual Features without Supervision". Each layer
has the name that its weights have in the file that Meta publishes.
"""

import io
import json
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers.attention import MultiHeadAttention
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.dense import Dense, KernelLayer
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.normalization import LayerNormalization
from tabtrain.core.layers.reshaping import Permute, Reshape, ZeroPadding2D
from tabtrain.core.matmul import column_sums
from tabtrain.core.model import Model
from tabtrain.core.rounded import RoundedProduct, has_rounded_product
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.embedding import Backbone, ImageEmbedding, unit_rows
from tabtrain.resources import DEFAULT_BACKBONE

GRID = 11  # patches a side: more would see better, but the time grows with their square
PATCH, WIDTH, _BLOCKS, _HEADS = 14, 384, 12, 6
_EPSILON = 1e-6
LEAST_ROUNDED = WIDTH**2  # a matrix of so many values is packed in 8 bits


def _dense(units: int, name: str, activation: str | None = None) -> Dense:
    return Dense(units, activation, kernel_initializer="zeros", name=name)


def _patches(pictures: Any) -> Any:
    """Each of two dense layers shrinks one axis, which is then cut into patches."""
    side = GRID * PATCH
    rows = _dense(side, "shrink_height")(Permute((2, 1))(Reshape((SIDE, 3 * SIDE))(pictures)))
    small = _dense(side, "shrink_width")(Permute((2, 1))(Reshape((SIDE, 3 * side))(rows)))
    cut = Permute((2, 4, 1, 3, 5))(Reshape((3, GRID, PATCH, GRID, PATCH))(small))
    return Reshape((GRID**2, 3 * PATCH**2))(cut)


def _block(x: Any, name: str) -> tuple[Any, Any]:
    """The new tokens, and the attention's weights."""
    normal = LayerNormalization(epsilon=_EPSILON, name=f"{name}.norm1")(x)
    attention = MultiHeadAttention(
        _HEADS, WIDTH // _HEADS, kernel_initializer="zeros", name=f"{name}.attention"
    )
    attended, weights = attention(normal, normal, return_attention_scores=True)
    x = x + attended
    normal = LayerNormalization(epsilon=_EPSILON, name=f"{name}.norm2")(x)
    hidden = _dense(4 * WIDTH, f"{name}.mlp.fc1", "gelu")(normal)
    return x + _dense(WIDTH, f"{name}.mlp.fc2")(hidden), weights


def empty_network(positions: Array) -> Model:
    """From colours of 0 to 255 to tokens: the class token, and then the patches by rows.

    A second output is how much the class token last attended to each patch, in each head.
    `positions` is what each token starts from.
    """
    pictures = Input((SIDE, SIDE, 3))
    patches = _dense(WIDTH, "embeddings.patch_embeddings.projection")(_patches(pictures))
    padded = ZeroPadding2D(((1, 0), (0, 0)))(Reshape((GRID**2, 1, WIDTH))(patches))
    x = Reshape(positions.shape)(padded) + positions
    for number in range(_BLOCKS):
        x, weights = _block(x, f"encoder.layer.{number}")
    tokens = LayerNormalization(epsilon=_EPSILON, name="layernorm")(x)
    return Model(pictures, [tokens, weights[:, :, 0, 1:]])


def weighted_layers(network: Model) -> list[Layer]:
    """With attention's projections in its place."""
    kinds = KernelLayer, LayerNormalization
    return [each for each in network.with_inner_layers() if isinstance(each, kinds)]


def _read_network(pack: io.BytesIO) -> Model:
    """From what follows the header of a pack."""

    def floats(count: int) -> Array:
        return np.frombuffer(pack.read(4 * count), "<f4")

    network = empty_network(floats((1 + GRID**2) * WIDTH).reshape(-1, WIDTH))
    for layer in weighted_layers(network):
        for variable in layer.variables:
            values: Array = variable.data
            if values.size < LEAST_ROUNDED:
                values[...] = floats(values.size).reshape(values.shape)
                continue
            assert isinstance(layer, KernelLayer)
            scales = floats(layer.bias.data.size)
            levels = np.frombuffer(pack.read(values.size), np.int8).reshape(-1, len(scales))
            values[...] = (levels.astype(np.float32) * scales).reshape(values.shape)
            if has_rounded_product(*levels.shape):
                layer.multiply = RoundedProduct(levels, scales)
    return network


class Dinov2(Backbone):
    """The content is the class token and the mean patch, in equal shares."""

    NAME = DEFAULT_BACKBONE
    SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
    CONTENT = LAYOUT = 2 * WIDTH
    MAP_SIDE = GRID
    NANOSECONDS = 6e7

    def __init__(self, pack: bytes) -> None:
        stream = io.BytesIO(pack)
        self.credit = json.loads(stream.readline())["credit"]
        self.network = _read_network(stream)

    @classmethod
    def appearance(cls, features: Array) -> Array:
        """By its content alone, a thing is nearly the same in any place and colour."""
        return unit_rows(features)

    def _map(self, outputs: list[Array]) -> Array:
        return outputs[0][1:]

    def _content(self, outputs: list[Array]) -> Array:
        both = np.stack([outputs[0][0], column_sums(self._map(outputs))])
        content: Array = unit_rows(both).ravel() * 0.5**0.5
        return content

    def _evidence(self, embedding: ImageEmbedding, weights: Array) -> Array:
        """What a patch's token says for the class, weighted by the class token's attention.

        Every patch holds something of the whole, so what most of them say is taken off. The root
        keeps a few patches from outshining the rest.
        """
        patches, attention = self._map(embedding.outputs), embedding.outputs[1].mean(axis=0)
        says = unit_rows(patches) @ (weights[:WIDTH] + weights[WIDTH:]) * 0.5**0.5
        shared, shares = max(np.sort(says)[len(says) // 4], 0), np.sqrt(attention)
        heat: Array = (says - shared) * shares / shares.sum()
        return heat
