"""Layers, one module for each family. Rows come first in every shape, and channels last.

A family loads on first use. The site's own code imports from the family's module instead, so that
the build sees what each route needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tabtrain.core.keras_differences import no_such_name

_FAMILIES = {
    "activation_layers": "ELU LeakyReLU ReLU Softmax",
    "attention": "MultiHeadAttention",
    "base": "Layer",
    "inputs": "Input InputLayer",
    "chain": "Residual",
    "convolution": "Conv1D Conv2D DepthwiseConv1D DepthwiseConv2D",
    "dense": "Dense Embedding",
    "elementwise": "Activation Dropout Rescaling SpatialDropout1D SpatialDropout2D",
    "merging": (
        "Add Average Concatenate Dot Maximum Minimum Multiply Subtract add average concatenate "
        "dot maximum minimum multiply subtract"
    ),
    "normalization": "BatchNormalization LayerNormalization",
    "pooling": (
        "AveragePooling1D AveragePooling2D GlobalAveragePooling1D GlobalAveragePooling2D "
        "GlobalMaxPooling1D GlobalMaxPooling2D MaxPooling1D MaxPooling2D"
    ),
    "preprocessing": "Masking Normalization",
    "recurrent": "GRU LSTM SimpleRNN",
    "reshaping": "Cropping2D Flatten Permute RepeatVector Reshape ZeroPadding2D",
    "separable": "SeparableConv1D SeparableConv2D",
    "text": "TextVectorization",
    "upsampling": "Conv1DTranspose Conv2DTranspose UpSampling1D UpSampling2D",
    "wrappers": "Bidirectional Lambda TimeDistributed",
}
_HOMES = {name: family for family, names in _FAMILIES.items() for name in names.split()}
# Keras's other names for the same classes.
ALIASES = {
    alias: name
    for name in _HOMES
    for alias in (
        name.replace("AveragePooling", "AvgPool"),
        name.replace("MaxPooling", "MaxPool"),
        name if "Depthwise" in name else name.replace("Conv", "Convolution"),
    )
    if alias != name
}

if TYPE_CHECKING:
    from tabtrain.core.layers.activation_layers import ELU as ELU
    from tabtrain.core.layers.activation_layers import LeakyReLU as LeakyReLU
    from tabtrain.core.layers.activation_layers import ReLU as ReLU
    from tabtrain.core.layers.activation_layers import Softmax as Softmax
    from tabtrain.core.layers.attention import MultiHeadAttention as MultiHeadAttention
    from tabtrain.core.layers.base import Layer as Layer
    from tabtrain.core.layers.chain import Residual as Residual
    from tabtrain.core.layers.convolution import Conv1D as Conv1D
    from tabtrain.core.layers.convolution import Conv2D as Conv2D
    from tabtrain.core.layers.convolution import DepthwiseConv1D as DepthwiseConv1D
    from tabtrain.core.layers.convolution import DepthwiseConv2D as DepthwiseConv2D
    from tabtrain.core.layers.dense import Dense as Dense
    from tabtrain.core.layers.dense import Embedding as Embedding
    from tabtrain.core.layers.elementwise import Activation as Activation
    from tabtrain.core.layers.elementwise import Dropout as Dropout
    from tabtrain.core.layers.elementwise import Rescaling as Rescaling
    from tabtrain.core.layers.elementwise import SpatialDropout1D as SpatialDropout1D
    from tabtrain.core.layers.elementwise import SpatialDropout2D as SpatialDropout2D
    from tabtrain.core.layers.inputs import Input as Input
    from tabtrain.core.layers.inputs import InputLayer as InputLayer
    from tabtrain.core.layers.merging import Add as Add
    from tabtrain.core.layers.merging import Average as Average
    from tabtrain.core.layers.merging import Concatenate as Concatenate
    from tabtrain.core.layers.merging import Dot as Dot
    from tabtrain.core.layers.merging import Maximum as Maximum
    from tabtrain.core.layers.merging import Minimum as Minimum
    from tabtrain.core.layers.merging import Multiply as Multiply
    from tabtrain.core.layers.merging import Subtract as Subtract
    from tabtrain.core.layers.merging import add as add
    from tabtrain.core.layers.merging import average as average
    from tabtrain.core.layers.merging import concatenate as concatenate
    from tabtrain.core.layers.merging import dot as dot
    from tabtrain.core.layers.merging import maximum as maximum
    from tabtrain.core.layers.merging import minimum as minimum
    from tabtrain.core.layers.merging import multiply as multiply
    from tabtrain.core.layers.merging import subtract as subtract
    from tabtrain.core.layers.normalization import BatchNormalization as BatchNormalization
    from tabtrain.core.layers.normalization import LayerNormalization as LayerNormalization
    from tabtrain.core.layers.pooling import AveragePooling1D as AveragePooling1D
    from tabtrain.core.layers.pooling import AveragePooling2D as AveragePooling2D
    from tabtrain.core.layers.pooling import GlobalAveragePooling1D as GlobalAveragePooling1D
    from tabtrain.core.layers.pooling import GlobalAveragePooling2D as GlobalAveragePooling2D
    from tabtrain.core.layers.pooling import GlobalMaxPooling1D as GlobalMaxPooling1D
    from tabtrain.core.layers.pooling import GlobalMaxPooling2D as GlobalMaxPooling2D
    from tabtrain.core.layers.pooling import MaxPooling1D as MaxPooling1D
    from tabtrain.core.layers.pooling import MaxPooling2D as MaxPooling2D
    from tabtrain.core.layers.preprocessing import Masking as Masking
    from tabtrain.core.layers.preprocessing import Normalization as Normalization
    from tabtrain.core.layers.recurrent import GRU as GRU
    from tabtrain.core.layers.recurrent import LSTM as LSTM
    from tabtrain.core.layers.recurrent import SimpleRNN as SimpleRNN
    from tabtrain.core.layers.reshaping import Cropping2D as Cropping2D
    from tabtrain.core.layers.reshaping import Flatten as Flatten
    from tabtrain.core.layers.reshaping import Permute as Permute
    from tabtrain.core.layers.reshaping import RepeatVector as RepeatVector
    from tabtrain.core.layers.reshaping import Reshape as Reshape
    from tabtrain.core.layers.reshaping import ZeroPadding2D as ZeroPadding2D
    from tabtrain.core.layers.separable import SeparableConv1D as SeparableConv1D
    from tabtrain.core.layers.separable import SeparableConv2D as SeparableConv2D
    from tabtrain.core.layers.text import TextVectorization as TextVectorization
    from tabtrain.core.layers.upsampling import Conv1DTranspose as Conv1DTranspose
    from tabtrain.core.layers.upsampling import Conv2DTranspose as Conv2DTranspose
    from tabtrain.core.layers.upsampling import UpSampling1D as UpSampling1D
    from tabtrain.core.layers.upsampling import UpSampling2D as UpSampling2D
    from tabtrain.core.layers.wrappers import Bidirectional as Bidirectional
    from tabtrain.core.layers.wrappers import Lambda as Lambda
    from tabtrain.core.layers.wrappers import TimeDistributed as TimeDistributed

    __all__: list[str]
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        known = ALIASES.get(name, name)
        if known not in _HOMES:
            raise no_such_name(__name__, name)
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[known]}"), known)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *ALIASES})
