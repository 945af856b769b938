"""A layer as the name of its class and the arguments that make it. A file holds no code."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabtrain.core import layers
from tabtrain.core.arrays import Array
from tabtrain.core.functions import ActivationFunction, find_activation
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.chain import Chain
from tabtrain.core.model import Sequential
from tabtrain.drawn.distort import Distort
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.envelope import MissingPartError
from tabtrain.modelfile.records import from_record, require, to_record

Objects = Mapping[str, Any]
STOCK_LAYERS: dict[str, type[Layer]] = {name: getattr(layers, name) for name in layers.__all__}
STOCK_LAYERS |= {"Sequential": Sequential, "Distort": Distort}


@dataclass(frozen=True)
class StoredLayer:
    kind: str
    name: str
    arguments: Mapping[str, Any]
    layers: tuple[StoredLayer, ...] = ()  # of a Sequential or a Residual
    input_shape: tuple[int | None, ...] | None = None  # of a row, if a Sequential declared it
    is_own: bool = False


def is_stock(layer: Layer) -> bool:
    return STOCK_LAYERS.get(type(layer).__name__) is type(layer)


def settings_of(thing: object) -> dict[str, Any]:
    """Each constructor parameter that it keeps as an attribute, as that is now."""
    names = inspect.signature(type(thing).__init__).parameters
    return {name: getattr(thing, name) for name in names if name in vars(thing)}


def store_layer(layer: Layer) -> StoredLayer:
    kind = type(layer).__name__
    if not is_stock(layer):
        arguments = {key: _stored(each, layer) for key, each in layer.get_config().items()}
        if isinstance(layer, Chain) and type(layer).__init__ in _CHAIN_CONSTRUCTORS:
            arguments["layers"] = _stored(layer.layers, layer)
        return StoredLayer(kind, layer.name, arguments, is_own=True)
    settings = settings_of(layer)
    if isinstance(layer, Chain):
        inner = tuple(map(store_layer, settings.pop("layers")))
        shape = layer.declared_shape and layer.declared_shape[1:]
        return StoredLayer(kind, layer.name, to_record(_plain(settings)), inner, shape)
    return StoredLayer(kind, layer.name, to_record(_plain(settings)))


_CHAIN_CONSTRUCTORS = (Chain.__init__, Sequential.__init__)


def _plain(settings: dict[str, Any]) -> dict[str, Any]:
    """An initializer that is a function is left out: the weights are stored in its place."""
    named = (ActivationFunction, np.dtype)
    plain = {key: each.name if isinstance(each, named) else each for key, each in settings.items()}
    return {key: each for key, each in plain.items() if not callable(each)}


def _stored(value: Any, owner: Layer) -> Any:
    """An own layer's argument as JSON. Where JSON has no such type, it is {type: content}."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, ActivationFunction):
        return {"activation": value.name}
    if isinstance(value, list | tuple):
        items = [_stored(each, owner) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": [_stored(list(item), owner) for item in value.items()]}
    if isinstance(value, Layer):
        return {"layer": to_record(store_layer(value))}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": to_record(value)}
    raise TabtrainError(
        f"{owner.label} was made with {value!r}, which a model file cannot hold. Give its class a "
        "method get_config that returns its arguments as numbers, text, lists or layers."
    )


def _restored(value: Any, objects: Objects) -> Any:
    if isinstance(value, list):
        return [_restored(each, objects) for each in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "layer":
        return restore_layer(from_record(StoredLayer, content, {}, "a layer"), objects)
    if kind == "array":
        return from_record(Array, content, {}, "an argument")
    makers: dict[str, Any] = {
        "float": float,
        "activation": find_activation,
        "tuple": tuple,
        "dict": dict,
    }
    require(kind in makers, "an argument")
    return makers[kind](_restored(content, objects))


def restore_layer(stored: StoredLayer, objects: Objects) -> Layer:
    arguments = dict(stored.arguments)
    if stored.is_own:
        if stored.kind not in objects:
            kind = ascii(stored.kind[:80])[1:-1]
            raise MissingPartError(
                f"This network has a layer of its own, {kind}, and a model file holds no code. "
                f"Open it in Python, as tabtrain.load(path, custom_objects=[{kind}])."
            )
        arguments = {key: _restored(each, objects) for key, each in arguments.items()}
    else:
        require(stored.kind in STOCK_LAYERS, "a layer")
    make = objects[stored.kind] if stored.is_own else STOCK_LAYERS[stored.kind]
    layer: Layer = make(**arguments)
    layer.name = stored.name
    if isinstance(layer, Chain) and not stored.is_own:
        if stored.input_shape is not None:
            layer.add(layers.Input(stored.input_shape))
        for inner in stored.layers:
            layer.add(restore_layer(inner, objects))
    return layer
