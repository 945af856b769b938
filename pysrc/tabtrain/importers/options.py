"""From the options in a file's config to the arguments of Tabtrain's class of that name."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.importers.refusals import quoted

# They set how weights start, or how a result is reached, and neither matters any more.
_IRRELEVANT = re.compile(
    r"\w+_initializer|seed|unit_forget_bias|unroll|implementation|use_cudnn|synchronized|dtype|"
    r"renorm_momentum|input_length|batch_input_shape|input_shape|vocabulary_size|"
    r"has_input_vocabulary|autocast|name|trainable"
)
# An option that Tabtrain lacks is harmless if it is None, False, or at this value.
_OFF = {
    "data_format": ("channels_last",),
    "groups": (1,),
    "dilation_rate": (1, [1], [1, 1]),
    "encoding": ("utf-8",),
    "interpolation": ("nearest",),
    "axis": (-1, [-1]),
    "attention_axes": ([1],),
}


def snake_case(name: str) -> str:
    """As Keras spells it: Conv2DTranspose is conv2d_transpose, and ReLU is re_lu."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def arguments_for(maker: Any, config: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """The options that it takes. Any other is refused, unless it makes no difference."""
    accepted = {*inspect.signature(maker.__init__).parameters, "activity_regularizer"}
    arguments = {}
    for option, value in config.items():
        if _IRRELEVANT.fullmatch(option):
            continue
        if option in accepted:
            arguments[option] = value
        elif value not in (None, False, *_OFF.get(option, ())):
            raise unsupported(owner, option, value)
    return arguments


def unsupported(owner: str, option: str, value: object) -> TabtrainError:
    shown = value.get("class_name", value) if isinstance(value, dict) else value
    return TabtrainError(
        f"{owner} has {quoted(option)[1:-1]}={quoted(shown)}, which Tabtrain lacks. Save the model "
        "without that option."
    )
