"""Layers, one module for each family. Rows come first in every shape, and channels last."""

from typing import TYPE_CHECKING

from tabtrain.core.keras_differences import no_such_name
from tabtrain.core.layers.base import Input, Layer
from tabtrain.core.layers.chain import Residual
from tabtrain.core.layers.convolution import Conv1D, Conv2D, DepthwiseConv2D
from tabtrain.core.layers.dense import Dense, Embedding
from tabtrain.core.layers.elementwise import Activation, Dropout, Rescaling
from tabtrain.core.layers.normalization import BatchNormalization, LayerNormalization
from tabtrain.core.layers.pooling import (
    AveragePooling1D,
    AveragePooling2D,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    MaxPooling1D,
    MaxPooling2D,
)
from tabtrain.core.layers.reshaping import Flatten, Reshape, ZeroPadding2D

__all__ = [
    "Activation",
    "AveragePooling1D",
    "AveragePooling2D",
    "BatchNormalization",
    "Conv1D",
    "Conv2D",
    "Dense",
    "DepthwiseConv2D",
    "Dropout",
    "Embedding",
    "Flatten",
    "GlobalAveragePooling1D",
    "GlobalAveragePooling2D",
    "Input",
    "Layer",
    "LayerNormalization",
    "MaxPooling1D",
    "MaxPooling2D",
    "Rescaling",
    "Reshape",
    "Residual",
    "ZeroPadding2D",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
