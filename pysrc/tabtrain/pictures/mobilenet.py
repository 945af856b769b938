"""MobileNetV4-Conv-Small (Qin and others, 2024), from Tabtrain's own layers.

Each layer has the name that its weights have in the file that timm publishes. Batch normalisation
is folded into the weights when they are packed.
"""

from tabtrain.core.layers import (
    Conv2D,
    Dense,
    DepthwiseConv2D,
    Layer,
    Rescaling,
    Residual,
    ZeroPadding2D,
)

PLACES = 7  # along each side of the last maps
MIDDLE_LAYER = "blocks.3.0.dw_mid"  # the first of that size, which still sees strokes and textures
WIDTHS = (576, 960, 1280)  # of that layer, of the trunk's last, and of the namer's first
_MEANS, _SPREADS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
# For each bottleneck: the windows of its two depthwise layers, 0 for none, and its inner width.
_THIRD_STAGE = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
_FOURTH_STAGE = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512))


def _framing(window: int, strides: int) -> tuple[list[Layer], str]:
    """PyTorch pads evenly on all sides. With strides, "same" would not."""
    return ([], "same") if strides == 1 else ([ZeroPadding2D(window // 2)], "valid")


def _convolution(
    name: str, filters: int, window: int = 1, strides: int = 1, activation: str | None = "relu"
) -> list[Layer]:
    frame, padding = _framing(window, strides)
    layer = Conv2D(
        filters,
        window,
        strides,
        padding,
        activation=activation,
        kernel_initializer="zeros",
        name=name,
    )
    return [*frame, layer]


def _depthwise(name: str, window: int, strides: int, activation: str | None) -> list[Layer]:
    if not window:
        return []
    frame, padding = _framing(window, strides)
    layer = DepthwiseConv2D(
        window, strides, padding, activation=activation, depthwise_initializer="zeros", name=name
    )
    return [*frame, layer]


def _bottlenecks(stage: int, blocks: tuple[tuple[int, int, int], ...], width: int) -> list[Layer]:
    """The first halves the picture's side. Each of the others adds a correction."""
    layers: list[Layer] = []
    for number, (first, middle, inner) in enumerate(blocks):
        name = f"blocks.{stage}.{number}"
        block = [
            *_depthwise(f"{name}.dw_start", first, 1, None),
            *_convolution(f"{name}.pw_exp", inner),
            *_depthwise(f"{name}.dw_mid", middle, 1 if number else 2, "relu"),
            *_convolution(f"{name}.pw_proj", width, activation=None),
        ]
        layers += [Residual(block)] if number else block
    return layers


def trunk_layers() -> list[Layer]:
    """From colours of 0 to 255, to 7 by 7 places with 960 features each."""
    pairs = list(zip(_MEANS, _SPREADS, strict=True))
    return [
        Rescaling([1 / 255 / spread for _, spread in pairs], [-m / spread for m, spread in pairs]),
        *_convolution("conv_stem", 32, 3, 2),
        *_convolution("blocks.0.0", 32, 3, 2),
        *_convolution("blocks.0.1", 32),
        *_convolution("blocks.1.0", 96, 3, 2),
        *_convolution("blocks.1.1", 64),
        *_bottlenecks(2, _THIRD_STAGE, 96),
        *_bottlenecks(3, _FOURTH_STAGE, 128),
        *_convolution("blocks.4.0", 960),
    ]


def namer_layers() -> list[Layer]:
    """From the features' means over the picture, to the chances of ImageNet's 1,000 classes."""
    return [
        Dense(1280, activation="relu", kernel_initializer="zeros", name="conv_head"),
        Dense(1000, activation="softmax", kernel_initializer="zeros", name="classifier"),
    ]
