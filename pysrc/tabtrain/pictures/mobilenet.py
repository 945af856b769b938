"""MobileNetV4-Conv-Small, from Tabtrain's own layers.

See Qin et al. (2024), "MobileNetV4: Universal Models for the Mobile Ecosystem". Each layer has the
name that its weights have in the file that timm publishes.

The heatmaps are Grad-CAM, summed over two layers. See Selvaraju et al. (2017), "Grad-CAM: Visual
Explanations from Deep Networks via Gradient-based Localization".
"""

import json
from collections.abc import Callable
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.chain import Residual
from tabtrain.core.layers.convolution import Conv2D, DepthwiseConv2D
from tabtrain.core.layers.dense import Dense
from tabtrain.core.layers.elementwise import Rescaling
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.reshaping import ZeroPadding2D
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.model import Model
from tabtrain.core.sequential import Sequential
from tabtrain.core.tensor import Tensor
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.embedding import Backbone, ImageEmbedding
from tabtrain.resources import QUICK_BACKBONE

EPSILON = 1e-6  # of a pooled value, which keeps the gradient of its root finite
MIDDLE_LAYER = "blocks.3.0.dw_mid"  # the first of 7 by 7, which still sees strokes and textures
WIDTHS = (576, 960, 1280)  # of that layer, of the trunk's last, and of the classifier's first
_MEANS, _STDS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
# For each bottleneck: its two depthwise kernel sizes, 0 for none, and its expanded width.
_THIRD_STAGE = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
_FOURTH_STAGE = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512))


def _convolution(
    name: str, filters: int | None, size: int = 1, strides: int = 1, relu: bool = True
) -> list[Layer]:
    """Depthwise, if it has no `filters`. A size of 0 gives no layer."""
    if not size:
        return []
    # PyTorch pads evenly on all sides. With strides, "same" would not.
    before, padding = ([], "same") if strides == 1 else ([ZeroPadding2D(size // 2)], "valid")
    make: Callable[..., Layer] = partial(DepthwiseConv2D, depthwise_initializer="zeros")
    if filters:
        make = partial(Conv2D, filters, kernel_initializer="zeros")
    return [*before, make(size, strides, padding, activation="relu" if relu else None, name=name)]


def _bottlenecks(stage: int, blocks: tuple[tuple[int, int, int], ...], width: int) -> list[Layer]:
    """Universal inverted bottlenecks. The first halves the side, and the others are residual."""
    layers: list[Layer] = []
    for number, (first, middle, expanded) in enumerate(blocks):
        name = f"blocks.{stage}.{number}"
        block = [
            *_convolution(f"{name}.dw_start", None, first, relu=False),
            *_convolution(f"{name}.pw_exp", expanded),
            *_convolution(f"{name}.dw_mid", None, middle, 1 if number else 2),
            *_convolution(f"{name}.pw_proj", width, relu=False),
        ]
        layers += [Residual(block)] if number else block
    return layers


def _trunk_layers() -> list[Layer]:
    """From colours of 0 to 255, to feature maps of 7 by 7 by 960."""
    pairs = list(zip(_MEANS, _STDS, strict=True))
    return [
        Rescaling([1 / 255 / std for _, std in pairs], [-m / std for m, std in pairs]),
        *_convolution("conv_stem", 32, 3, 2),
        *_convolution("blocks.0.0", 32, 3, 2),
        *_convolution("blocks.0.1", 32),
        *_convolution("blocks.1.0", 96, 3, 2),
        *_convolution("blocks.1.1", 64),
        *_bottlenecks(2, _THIRD_STAGE, 96),
        *_bottlenecks(3, _FOURTH_STAGE, 128),
        *_convolution("blocks.4.0", 960),
    ]


def empty_networks() -> tuple[Sequential, Sequential]:
    """The trunk, and the classifier from its pooled outputs to ImageNet's 1,000 classes."""
    classifier = [
        Dense(WIDTHS[2], activation="relu", kernel_initializer="zeros", name="conv_head"),
        Dense(1000, activation="softmax", kernel_initializer="zeros", name="classifier"),
    ]
    trunk = Sequential([Input((SIDE, SIDE, 3)), *_trunk_layers()])
    return trunk, Sequential([Input(WIDTHS[1]), *classifier])


def weighted_layers(*networks: Sequential) -> list[Layer]:
    layers = (layer for network in networks for layer in network.with_inner_layers())
    return [layer for layer in layers if hasattr(layer, "kernel")]


class MobileNet(Backbone):
    """The content is the Hellinger map of three pooled layers, in equal shares.

    The square roots keep a few strong channels in check.
    """

    NAME = QUICK_BACKBONE
    SHA256 = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4"
    CONTENT, LAYOUT = sum(WIDTHS), 2 * WIDTHS[0]
    MAP_SIDE = 7
    NANOSECONDS = 1.5e7

    def __init__(self, pack: bytes) -> None:
        start = pack.index(b"\n") + 1
        header = json.loads(pack[:start])
        self.credit = header["credit"]
        self.names: list[str] = header["names"]
        self.trunk, self.classifier = empty_networks()
        for layer in weighted_layers(self.trunk, self.classifier):
            for variable in layer.variables:
                values = np.frombuffer(pack, "<f2", variable.data.size, start)
                variable.data[...] = values.reshape(variable.shape)
                start += values.nbytes
        middle = self.trunk.get_layer(MIDDLE_LAYER).output
        self.network = Model(self.trunk.input, [middle, self.trunk.output])

    @classmethod
    def appearance(cls, features: Array) -> Array:
        return features[:, : cls.CONTENT]

    def _map(self, outputs: list[Array]) -> Array:
        return outputs[0].reshape(-1, WIDTHS[0])

    def pooled(self, outputs: list[Array]) -> list[Array]:
        """The means of the middle layer and of the trunk's last, and the layer after that."""
        maps = (each.reshape(self.MAP_SIDE**2, -1) for each in outputs)
        means = [column_sums(each) / len(each) for each in maps]
        return [*means, self.classifier.layers[0].apply(Tensor(means[1][None]), None).data[0]]

    def _content(self, outputs: list[Array]) -> Array:
        shares = [(each + EPSILON) / (each + EPSILON).sum() for each in self.pooled(outputs)]
        content: Array = np.sqrt(np.concatenate(shares) / len(shares))
        return content

    def _evidence(self, embedding: ImageEmbedding, weights: Array) -> Array:
        pooled = self.pooled(embedding.outputs)
        pieces = np.split(weights * embedding.features[: self.CONTENT], np.cumsum(WIDTHS)[:-1])
        gradients = [
            (piece - piece.sum() * each / each.sum().clip(EPSILON)) / (2 * (each + EPSILON))
            for piece, each in zip(pieces, pooled, strict=True)
        ]
        return self._grad_cam(embedding, pooled, gradients)

    def name_it(self, embedding: ImageEmbedding) -> tuple[Array, Array]:
        """A probability for each of `names`, and a heatmap of the evidence for the likeliest."""
        pooled, last = self.pooled(embedding.outputs), self.classifier.layers[1]
        probabilities = np.asarray(last.apply(Tensor(pooled[2][None]), None).data[0])
        weights = last.variables[0].data[:, probabilities.argmax()]
        gradients = [np.zeros(WIDTHS[0]), np.zeros(WIDTHS[1]), weights]
        return probabilities, self._scaled(self._grad_cam(embedding, pooled, gradients))

    def _grad_cam(
        self, embedding: ImageEmbedding, pooled: list[Array], gradients: list[Array]
    ) -> Array:
        """From a score's gradient with respect to each of the pooled layers."""
        (middle, last, hidden), maps = gradients, embedding.outputs
        kernel = self.classifier.layers[0].variables[0].data
        through_relu = (hidden * (pooled[2] > 0)).astype(np.float32)
        last = last + matmul(kernel, through_relu[:, None])[:, 0]
        heat: Array = (maps[0] @ middle + maps[1] @ last).ravel() / self.MAP_SIDE**2
        return heat
