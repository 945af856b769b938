"""MobileNetV4-Conv-Small, from Tabtrain's own layers.

See Qin et al. (2024), "MobileNetV4: Universal Models for the Mobile Ecosystem". Each layer has the
name that its weights have in the file that timm publishes.
"""

from tabtrain.core.layers import (
    Conv2D,
    Dense,
    DepthwiseConv2D,
    Input,
    Layer,
    Rescaling,
    Residual,
    ZeroPadding2D,
)
from tabtrain.core.model import Sequential
from tabtrain.picture_limits import SIDE

MAP_SIDE = 7  # of the last feature maps
MIDDLE_LAYER = "blocks.3.0.dw_mid"  # the first of that size, which still sees strokes and textures
WIDTHS = (576, 960, 1280)  # of that layer, of the trunk's last, and of the classifier's first
_MEANS, _STDS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
# For each bottleneck: its two depthwise kernel sizes, 0 for none, and its expanded width.
_THIRD_STAGE = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
_FOURTH_STAGE = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512))


def _padding(size: int, strides: int) -> tuple[list[Layer], str]:
    """PyTorch pads evenly on all sides. With strides, "same" would not."""
    return ([], "same") if strides == 1 else ([ZeroPadding2D(size // 2)], "valid")


def _convolution(
    name: str, filters: int, size: int = 1, strides: int = 1, activation: str | None = "relu"
) -> list[Layer]:
    before, padding = _padding(size, strides)
    layer = Conv2D(
        filters,
        size,
        strides,
        padding,
        activation=activation,
        kernel_initializer="zeros",
        name=name,
    )
    return [*before, layer]


def _depthwise(name: str, size: int, strides: int, activation: str | None) -> list[Layer]:
    if not size:
        return []
    before, padding = _padding(size, strides)
    layer = DepthwiseConv2D(
        size, strides, padding, activation=activation, depthwise_initializer="zeros", name=name
    )
    return [*before, layer]


def _bottlenecks(stage: int, blocks: tuple[tuple[int, int, int], ...], width: int) -> list[Layer]:
    """Universal inverted bottlenecks. The first halves the side, and the others are residual."""
    layers: list[Layer] = []
    for number, (first, middle, expanded) in enumerate(blocks):
        name = f"blocks.{stage}.{number}"
        block = [
            *_depthwise(f"{name}.dw_start", first, 1, None),
            *_convolution(f"{name}.pw_exp", expanded),
            *_depthwise(f"{name}.dw_mid", middle, 1 if number else 2, "relu"),
            *_convolution(f"{name}.pw_proj", width, activation=None),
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
        Input(WIDTHS[1]),
        Dense(WIDTHS[2], activation="relu", kernel_initializer="zeros", name="conv_head"),
        Dense(1000, activation="softmax", kernel_initializer="zeros", name="classifier"),
    ]
    return Sequential([Input((SIDE, SIDE, 3)), *_trunk_layers()]), Sequential(classifier)


def weighted_layers(*networks: Sequential) -> list[Layer]:
    layers = (layer for network in networks for layer in network.with_inner_layers())
    return [layer for layer in layers if hasattr(layer, "kernel")]
