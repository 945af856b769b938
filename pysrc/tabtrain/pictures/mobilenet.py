"""MobileNetV4-Conv-Small, from Tabtrain's own layers.

See Qin et al. (2024), "MobileNetV4: Universal Models for the Mobile Ecosystem". Each layer has the
name that its weights have in the file that timm publishes.
"""

from collections.abc import Callable
from functools import partial

from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.chain import Residual
from tabtrain.core.layers.convolution import Conv2D, DepthwiseConv2D
from tabtrain.core.layers.dense import Dense
from tabtrain.core.layers.elementwise import Rescaling
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.reshaping import ZeroPadding2D
from tabtrain.core.sequential import Sequential
from tabtrain.picture_limits import SIDE

MAP_SIDE = 7  # of the last feature maps
MIDDLE_LAYER = "blocks.3.0.dw_mid"  # the first of that size, which still sees strokes and textures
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
