"""A layer as the name of its class and the arguments that make it. A file holds no code.

Layers are numbered as they are finished, and a graph's tensors as they are made. Each can refer
only to an earlier one, so a file has no way to spell a cycle.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np

from tabtrain.core import layers
from tabtrain.core.arrays import Array, T
from tabtrain.core.configurable import serialize
from tabtrain.core.functions import ActivationFunction, find_activation
from tabtrain.core.graph import Graph
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.chain import Chain
from tabtrain.core.layers.initializers import known_initializer
from tabtrain.core.layers.inputs import Input, InputLayer
from tabtrain.core.memory import require_nodes
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten
from tabtrain.core.sequential import Sequential
from tabtrain.core.symbolic import (
    OPERATIONS,
    SAFE_OPERATIONS,
    TEXT,
    Operation,
    SymbolicTensor,
    symbolic_in,
)
from tabtrain.core.tensor import Tensor, Variable
from tabtrain.drawn.distort import Distort
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.envelope import MissingPartError
from tabtrain.modelfile.records import from_record, require, to_record

Objects = Mapping[str, Any]
_OTHER_STOCK = {"Model": Model, "Sequential": Sequential, "Distort": Distort}
_CHAIN_CONSTRUCTORS = (Chain.__init__, Sequential.__init__)


@dataclass(frozen=True)
class StoredInput:
    name: str
    shape: tuple[int | None, ...]  # of a row
    dtype: Literal["float32", "float64", "string"]


@dataclass(frozen=True)
class StoredNode:
    maker: int | str  # a place among the model's layers, or an operation's name
    arguments: tuple[Any, ...]  # with {"tensor": number} for each symbolic tensor
    keywords: Mapping[str, Any]


@dataclass(frozen=True)
class StoredGraph:
    inputs: Any  # {"input": a StoredInput}, or a list or dict of them
    nodes: tuple[StoredNode, ...]
    outputs: Any


@dataclass(frozen=True)
class StoredLayer:
    kind: str
    name: str
    arguments: Mapping[str, Any]
    layers: tuple[StoredLayer, ...] = ()  # of a model or a Residual
    input_shape: tuple[int | None, ...] | None = None  # of a row, if a Sequential declared it
    is_own: bool = False
    takes_text: bool = False  # if a Sequential's Input declared that
    graph: StoredGraph | None = None
    same_as: int | None = None  # the number of an earlier layer, if this one is shared


def _stock_class(kind: str) -> type[Layer] | None:
    found = getattr(layers, kind) if kind in layers.__all__ else _OTHER_STOCK.get(kind)
    return found if isinstance(found, type) and found is not InputLayer else None


def is_stock(layer: Layer) -> bool:
    return _stock_class(type(layer).__name__) is type(layer)


def settings_of(thing: object) -> dict[str, Any]:
    """Each constructor parameter that it keeps as an attribute, as that is now."""
    names = inspect.signature(type(thing).__init__).parameters
    return {name: getattr(thing, name) for name in names if name in vars(thing)}


def _stock_arguments(layer: Layer) -> dict[str, Any]:
    arguments = {}
    for key, each in settings_of(layer).items():
        is_own_initializer = key.endswith("_initializer") and callable(each) and not serialize(each)
        # The weights are stored in the place of these.
        if key != "layers" and not is_own_initializer and type(each) is not Variable:
            arguments[key] = each.name if isinstance(each, ActivationFunction | np.dtype) else each
    if layer.activity_regularizer:
        arguments["activity_regularizer"] = layer.activity_regularizer
    return arguments


class Storer:
    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}  # of the layers so far
        self._tensors: dict[SymbolicTensor, int] = {}  # of the graph that is being stored

    def layer(self, layer: Layer) -> StoredLayer:
        kind, is_own = type(layer).__name__, not is_stock(layer)
        if layer in self._numbers:
            return StoredLayer(kind, layer.name, {}, same_as=self._numbers[layer])
        arguments = dict(layer.get_config()) if is_own else _stock_arguments(layer)
        constructor, rest = type(layer).__init__, dict[str, Any]()
        if is_own and isinstance(layer, Chain) and constructor in _CHAIN_CONSTRUCTORS:
            arguments["layers"] = layer.layers
        arguments = {key: self.value(arguments[key], layer, is_own) for key in sorted(arguments)}
        if isinstance(layer, Chain) and not is_own:
            rest["layers"] = tuple(map(self.layer, layer.layers))
            rest["input_shape"] = layer.declared_shape and layer.declared_shape[1:]
            rest["takes_text"] = layer.declared_input is not None and layer.takes_text
        elif isinstance(layer, Model) and layer.graph and constructor is Model.__init__:
            inner = [each for each in layer.layers if not isinstance(each, InputLayer)]
            rest["layers"] = tuple(map(self.layer, inner))
            rest["graph"] = self._graph(layer.graph, inner, layer)
        self._numbers[layer] = len(self._numbers)
        return StoredLayer(kind, layer.name, arguments, is_own=is_own, **rest)

    def _graph(self, graph: Graph, inner: list[Layer], model: Model) -> StoredGraph:
        inputs, nodes = self.value(graph.inputs, model), []
        made = flatten([graph.inputs, *(node.outputs for node in graph.nodes)])
        self._tensors = {each: number for number, each in reversed(list(enumerate(made)))}
        places = {each: place for place, each in enumerate(inner)}
        for node in graph.nodes:
            maker = node.operation
            if isinstance(maker, Operation) and maker.name not in SAFE_OPERATIONS:
                raise TabtrainError(
                    f"A model file cannot hold {maker.label}. Put it in a layer of your own."
                )
            arguments = tuple(self.value(each, maker) for each in node.arguments)
            keywords = {key: self.value(each, maker) for key, each in node.keywords.items()}
            nodes.append(
                StoredNode(
                    maker.key if isinstance(maker, Operation) else places[maker],
                    arguments,
                    keywords,
                )
            )
        stored = StoredGraph(inputs, tuple(nodes), self.value(graph.outputs, model))
        self._tensors = {}
        return stored

    def value(self, value: Any, owner: Layer | Operation, keeps_tuples: bool = True) -> Any:
        """An argument as JSON. Where JSON has no such type, it is {type: content}."""
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            items = [self.value(each, owner, keeps_tuples) for each in value]
            return {"tuple": items} if keeps_tuples and isinstance(value, tuple) else items
        if isinstance(value, dict):
            return {"dict": [self.value(list(item), owner) for item in value.items()]}
        if isinstance(value, slice):
            return {"slice": self.value([value.start, value.stop, value.step], owner)}
        if value is ...:
            return {"ellipsis": None}
        if isinstance(value, SymbolicTensor):
            if value in self._tensors:
                return {"tensor": self._tensors[value]}
            dtype: Any = "string" if value.dtype == TEXT else value.dtype.name
            name = value.name if hasattr(value, "node") else ""
            return {"input": to_record(StoredInput(name, value.shape[1:], dtype))}
        if isinstance(value, ActivationFunction):
            return {"activation": value.name}
        if isinstance(value, Layer):
            return {"layer": to_record(self.layer(value))}
        if type(value) is Tensor:
            return {"constant": to_record(value.data)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return {"array": to_record(value)}
        if description := serialize(value):
            is_regularizer = type(value).__module__.endswith("regularizers")
            return {"regularizer" if is_regularizer else "initializer": description}
        remedy = (
            "Use a layer of your own in its place, or pickle the model."
            if isinstance(owner, Operation) or is_stock(owner)
            else "Give its class a method get_config that returns its arguments as numbers, text, "
            "lists or layers."
        )
        raise TabtrainError(
            f"{owner.label} was made with {value!r}, which a model file cannot hold. {remedy}"
        )


class Restorer:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._layers: list[Layer] = []
        self._tensors: list[SymbolicTensor] = []

    def layer(self, stored: StoredLayer) -> Layer:
        require_nodes(1)
        if stored.same_as is not None:
            return _earlier(self._layers, stored.same_as, "a shared layer")
        make: Any = self._objects.get(stored.kind) if stored.is_own else _stock_class(stored.kind)
        if stored.is_own and make is None:
            kind = ascii(stored.kind[:80])[1:-1]
            raise MissingPartError(
                f"This network has a layer of its own, {kind}, and a model file holds no code. "
                f"Open it in Python, as tabtrain.load(path, custom_objects=[{kind}])."
            )
        require(make, "a layer")
        arguments = {key: self.value(stored.arguments[key]) for key in sorted(stored.arguments)}
        inner = [self.layer(each) for each in stored.layers]
        if stored.graph:
            arguments |= self._ends(stored.graph, inner)
        elif issubclass(make, Chain) and not stored.is_own:
            dtype = "string" if stored.takes_text else arguments.get("dtype")
            start = [] if stored.input_shape is None else [Input(stored.input_shape, dtype=dtype)]
            arguments["layers"] = [*start, *inner]
        else:
            require(make is not Model and not inner, "a layer")
        layer: Layer = (
            make.from_config(arguments) if hasattr(make, "from_config") else make(**arguments)
        )
        layer.name = stored.name
        self._layers.append(layer)
        return layer

    def _ends(self, graph: StoredGraph, inner: list[Layer]) -> dict[str, Any]:
        require_nodes(len(graph.nodes))  # before any is made
        inputs = self.value(graph.inputs)
        self._tensors = flatten(inputs)
        for node in graph.nodes:
            is_layer = isinstance(node.maker, int)
            maker = _earlier(inner, node.maker, "a node") if is_layer else _operation(node.maker)
            arguments = [self.value(each) for each in node.arguments]
            keywords = {key: self.value(each) for key, each in node.keywords.items()}
            require(symbolic_in((arguments, keywords)), "a node")
            self._tensors += flatten(maker(*arguments, **keywords))
        ends = {"inputs": inputs, "outputs": self.value(graph.outputs)}
        self._tensors = []
        return ends

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.value(each) for each in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind == "tensor":
            return _earlier(self._tensors, content, "a node's input")
        if kind == "input":
            stored = from_record(StoredInput, content, {}, "an input")
            return Input(stored.shape, dtype=stored.dtype, name=stored.name)
        if kind == "layer":
            return self.layer(from_record(StoredLayer, content, {}, "a layer"))
        if kind in ("array", "constant"):
            array = from_record(Array, content, {}, "an argument")
            return array if kind == "array" else Tensor(array)
        if kind == "regularizer":
            return import_module("tabtrain.core.regularizers").get(content)
        if kind == "initializer":
            return known_initializer(content)
        makers: dict[str, Any] = {
            "float": float,
            "activation": find_activation,
            "tuple": tuple,
            "dict": dict,
            "slice": lambda parts: slice(*parts),
            "ellipsis": lambda _: ...,
        }
        require(kind in makers, "an argument")
        return makers[kind](self.value(content))


def _earlier(made: list[T], number: Any, what: str) -> T:
    require(type(number) is int and 0 <= number < len(made), what)
    return made[int(number)]


def _operation(key: Any) -> Operation:
    import_module("tabtrain.core.ops")  # which registers its functions
    operation = Operation(key)
    require(key in OPERATIONS and operation.name in SAFE_OPERATIONS, "an operation")
    return operation
