"""One layer from its entry in a file: {"class_name": ..., "config": {...}}."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabtrain.core import layers
from tabtrain.core.layers.base import Layer
from tabtrain.errors import TabtrainError
from tabtrain.importers.options import arguments_for, unsupported
from tabtrain.importers.refusals import quoted

Entry = dict[str, Any]
Objects = Mapping[str, Any]


@dataclass(frozen=True)
class Dialect:
    """What the same words meant to the library that wrote a file."""

    is_before_keras_3: bool = False  # TensorFlow.js is too
    is_tfjs: bool = False
    obeys_training: bool = True  # as an argument of a layer's call in a graph
    ignoring_masks: tuple[str, ...] = ()  # classes that use a mask in Tabtrain, and not there
    dropping_masks: tuple[str, ...] = ()  # classes that pass one on in Tabtrain, and not there
    erasing_masks: tuple[str, ...] = ()  # classes whose inputs have none for later layers there


def label(entry: Entry) -> str:
    return f"{quoted(entry['class_name'])[1:-1]} {quoted(entry['config'].get('name', ''))}"


def is_stock(entry: Entry) -> bool:
    """A user's class may have the name of one of Keras's."""
    package = (entry.get("module") or "keras").partition(".")[0]
    return package in ("keras", "tf_keras") and ">" not in entry["class_name"]


def is_ours(layer: Layer) -> bool:
    return type(layer).__module__.startswith("tabtrain.")


def own_object(entry: Entry, objects: Objects) -> Any:
    """The user's class or function, by its plain or its registered name, or None."""
    name = entry["config"] if entry["class_name"] == "function" else entry["class_name"]
    names = entry.get("registered_name") or name, name, name.rpartition(">")[2]
    return next((objects[each] for each in names if each in objects), None)


def from_config(own_class: Any, config: Entry) -> Any:
    is_configurable = hasattr(own_class, "from_config")
    return own_class.from_config(config) if is_configurable else own_class(**config)


def plain(value: Any, objects: Objects) -> Any:
    """A value with Keras's wrappers taken off, and the user's own objects put in."""
    if isinstance(value, list):
        return [plain(each, objects) for each in value]
    if not isinstance(value, dict):
        return value
    if "class_name" not in value:
        return {key: plain(each, objects) for key, each in value.items()}
    kind, config = value["class_name"], value.get("config", {})
    if kind == "__tuple__":
        return tuple(plain(config["value"] if config else value["items"], objects))
    if kind in ("__numpy__", "__tensor__"):
        return config["value"]
    if kind == "__slice__":
        return slice(config["start"], config["stop"], config["step"])
    if kind == "__ellipsis__":
        return ...
    if own := own_object(value, objects):
        return own if kind == "function" else from_config(own, plain(config, objects))
    if kind == "__lambda__" or not is_stock(value):
        name = "a lambda" if kind == "__lambda__" else config if kind == "function" else kind
        raise _needs_code(f"The model uses {quoted(name)}", name)
    return config if kind == "function" else {"class_name": kind, "config": plain(config, objects)}


def _needs_code(problem: str, name: str) -> TabtrainError:
    return TabtrainError(
        f"{problem}, which Tabtrain lacks, and a file holds no code. If it is your own, load the "
        f"model with custom_objects={{{quoted(name)}: ...}}."
    )


def make_layer(
    entry: Entry, dialect: Dialect, objects: Objects, inner: Callable[[Entry], Layer]
) -> Layer:
    """`inner` makes the layers that it wraps."""
    kind, config = entry["class_name"], dict(entry["config"])
    if kind in ("Lambda", "TFOpLambda", "SlicingOpLambda", "TorchModuleWrapper"):
        raise TabtrainError(
            f"The layer {label(entry)} is code, which Tabtrain never takes from a file. Replace it "
            "with a stock layer, or with a class of your own for custom_objects, and save again."
        )
    policy = config.pop("dtype", None)
    if isinstance(policy, dict) and policy["config"].get("mode"):
        raise unsupported(label(entry), "dtype", policy["config"]["mode"])  # quantized
    if own := own_object(entry, objects):
        return _own_layer(own, entry, plain(config, objects))
    stock_name = layers.ALIASES.get(kind, kind)
    maker = getattr(layers, stock_name) if stock_name in layers.__all__ else None
    if not (is_stock(entry) and isinstance(maker, type) and issubclass(maker, Layer)):
        raise _needs_code(f"The model has the layer {label(entry)}", kind)
    _respell(config, entry, dialect)
    arguments: Entry = {
        option: inner(value) if _is_layer(option, value) else plain(value, objects)
        for option, value in arguments_for(maker, config, label(entry)).items()
    }
    try:
        return maker(**arguments, name=config.get("name"))
    except TabtrainError as error:
        raise TabtrainError(f"The layer {label(entry)} cannot be made. {error}") from None


def _is_layer(option: str, value: object) -> bool:
    return option in ("layer", "backward_layer") and isinstance(value, dict)


def _own_layer(own_class: Any, entry: Entry, config: Entry) -> Layer:
    try:
        try:
            layer: Layer = from_config(own_class, dict(config))
        except TypeError:  # its constructor may take no **options
            common = ("name", "trainable", "batch_input_shape")
            layer = from_config(own_class, {k: v for k, v in config.items() if k not in common})
    except Exception as error:
        raise TabtrainError(
            f"The class in custom_objects does not make the saved {label(entry)}: {error}"
        ) from error
    layer.name = config.get("name") or layer.name
    return layer


def _respell(config: Entry, entry: Entry, dialect: Dialect) -> None:
    """Put what was meant in the words of Keras 3."""
    kind = entry["class_name"]
    if kind == "LeakyReLU" and "alpha" in config:
        config["negative_slope"] = config.pop("alpha")
    axes = plain(config.get("axis"), {})
    if kind in ("BatchNormalization", "LayerNormalization") and np.shape(axes) == (1,):
        config["axis"] = axes[0]
    if kind == "MultiHeadAttention":  # Keras 2 kept its inputs' shapes here
        for option in ("query_shape", "key_shape", "value_shape"):
            config.pop(option, None)
    if dialect.is_before_keras_3:
        for option in ("activation", "recurrent_activation"):
            if config.get(option) == "hard_sigmoid":
                config[option] = "tfjs_hard_sigmoid"
        if kind == "GRU":
            config.setdefault("reset_after", False)
    if dialect.is_tfjs and kind == "Bidirectional":
        config["zero_output_for_mask"] = False
    if dialect.is_tfjs and config.get("interpolation") == "bilinear":  # it aligns pixels otherwise
        raise unsupported(label(entry), "interpolation", "bilinear")
