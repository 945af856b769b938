"""A network from a file's config: a Sequential, a graph of calls, or the user's own Model."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tabtrain.core import ops
from tabtrain.core.arrays import Array
from tabtrain.core.graph import Graph
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.composite import starting_point
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.reshaping import Reshape
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.sequential import Sequential
from tabtrain.core.symbolic import SAFE_OPERATIONS, SymbolicTensor
from tabtrain.core.tensor import Variable
from tabtrain.errors import TabtrainError
from tabtrain.importers.layers import Dialect, Entry, Objects, is_stock, label, make_layer, plain
from tabtrain.importers.options import snake_case
from tabtrain.importers.refusals import damaged, quoted

# A reader may give an entry this key, which no JSON has, with an earlier entry of the same layer.
SAME_AS: Any = object()
_MOST_LAYERS, _MOST_DEPTH = 5_000, 20
_RECURRENT = ("SimpleRNN", "LSTM", "GRU", "Bidirectional")
_OPERATION_NAMES = {"true_divide": "divide", "get_item": "getitem"}


def is_container(entry: Entry) -> bool:
    return entry["class_name"] in ("Sequential", "Functional", "Model") and is_stock(entry)


def is_operation(entry: Entry) -> bool:
    """Such as x + y in a graph, which has the class Add, as the layer does."""
    return str(entry.get("module")).startswith("keras.src.ops")


def members(entry: Entry) -> list[Entry]:
    """A container's layers. The oldest files list them in place of its config."""
    config = entry["config"]
    return list(config if isinstance(config, list) else config["layers"])


class Translator:
    def __init__(self, dialect: Dialect, objects: Objects) -> None:
        self._dialect, self._objects = dialect, objects
        self._members: dict[int, Layer] = {}
        self._count = self._depth = 0
        self._made: list[tuple[Layer, Entry]] = []  # inner layers come before outer ones
        self.leaves: list[tuple[Layer, Entry]] = []  # the layers that containers list

    def network(self, entry: Entry) -> Model:
        """Built and frozen as the file says, with weights that are still to be set."""
        model = self._member(entry)
        if not isinstance(model, Model):
            raise TabtrainError(f"Expected a model, but the file holds the layer {label(entry)}.")
        if not model.built:
            shapes = (entry.get("build_config") or {}).get("input_shape")
            if not shapes:
                raise TabtrainError("This model was saved before it had weights. Build it first.")
            model.build(_rows_open(shapes))
        for layer, made_from in reversed(self._made):  # so an inner layer has the last word
            if isinstance(made_from["config"], dict) and "trainable" in made_from["config"]:
                layer.trainable = made_from["config"]["trainable"]
        return model

    def _member(self, entry: Entry) -> Layer:
        entry = entry.get(SAME_AS, entry)
        if id(entry) not in self._members:
            self._members[id(entry)] = layer = self._layer(entry)
            if not is_container(entry):
                self.leaves.append((layer, entry))
        return self._members[id(entry)]

    def _layer(self, entry: Entry) -> Layer:
        self._count, self._depth = self._count + 1, self._depth + 1
        if self._count > _MOST_LAYERS or self._depth > _MOST_DEPTH:
            raise TabtrainError(
                f"A model from a file may have {_MOST_LAYERS:,} layers, nested {_MOST_DEPTH} deep, "
                "and this has more. Use a smaller network."
            )
        name = _name(entry)
        if not is_container(entry):
            layer = make_layer(entry, self._dialect, self._objects, self._wrapped)
        elif entry["class_name"] == "Sequential":
            layer = self._sequential(entry, name)
        else:
            layer = self._graph(entry["config"], name)
        self._depth -= 1
        self._made.append((layer, entry))
        return layer

    def _wrapped(self, entry: Entry) -> Layer:
        """Its weights are found through the layer that wraps it."""
        leaves, self.leaves = self.leaves, []
        layer = self._layer(entry)
        self.leaves = leaves
        return layer

    def _sequential(self, entry: Entry, name: str | None) -> Sequential:
        listed, start = members(entry), _input(members(entry)[0])
        if start is None and "build_input_shape" in entry["config"]:
            start = Input(_shape(entry["config"]["build_input_shape"])[1:])
        listed = listed[listed[0]["class_name"] == "InputLayer" :]
        layers = [self._member(each) for each in listed]
        is_adapted = listed[0]["class_name"] == "Normalization" and "build_config" in listed[0]
        if is_adapted and start is not None and start.shape[1:] == (None,):  # as Keras 2 leaves it
            start = Input(listed[0]["build_config"]["input_shape"][1:], name=start.name)
        if start is None and isinstance(layers[0], Model) and layers[0].built:
            start = starting_point(layers[0].inputs[0])
        if start is None:
            return Sequential(layers, name=name)
        differing = (*self._dialect.ignoring_masks, *self._dialect.dropping_masks)
        if any(each["class_name"] in differing for each in listed):
            last = start
            for layer, each in zip(layers, listed, strict=True):
                (last,) = self._call(layer, each, [last], {})
            layers = [node.operation for node in Graph(start, last).nodes]  # with any _unmasked
        return Sequential([start, *layers], name=name)

    def _graph(self, config: Entry, name: str | None) -> Model:
        entries = {each["name"]: each for each in config["layers"]}
        calls = {
            (key, at): _Call(node, each, self._objects)
            for key, each in entries.items()
            for at, node in enumerate(each["inbound_nodes"])
        }
        ends = _references(config["input_layers"]), _references(config["output_layers"])
        _renumber(entries, [each for call in calls.values() for each in call.sources], ends[1])
        results: dict[tuple[str, int], list[Any]] = {}
        makers: dict[str, Callable[..., Any]] = {}
        for key, each in entries.items():
            if each["class_name"] == "InputLayer":
                results[key, 0] = [_input(each)]
            else:
                makers[key] = _operation(each) if is_operation(each) else self._member(each)

        def found(value: Any) -> Any:
            return results[value.node][value.output] if isinstance(value, _Reference) else value

        for key in _in_order(calls, results):
            arguments, keywords = map_nest(found, (calls[key].arguments, calls[key].keywords))
            results[key] = self._call(makers[key[0]], entries[key[0]], arguments, keywords)
            if entries[key[0]]["class_name"] in self._dialect.erasing_masks:
                for source in calls[key].sources:
                    results[source.node][source.output] = _unmasked(found(source))
        inputs, outputs = map_nest(found, ends)
        return Model(inputs, outputs, name=name)

    def _call(self, maker: Any, entry: Entry, arguments: list[Any], keywords: Entry) -> list[Any]:
        if not self._dialect.obeys_training:
            keywords.pop("training", None)
        if entry["class_name"] in self._dialect.ignoring_masks:
            arguments = [_unmasked(each) for each in arguments]
        outputs = flatten(maker(*arguments, **keywords))
        if entry["class_name"] in self._dialect.dropping_masks:
            return [_unmasked(each) for each in outputs]
        return outputs


def _name(entry: Entry) -> str | None:
    name = entry["config"].get("name") if isinstance(entry["config"], dict) else None
    if name is not None and not (name.isprintable() and len(name) <= 200):
        raise damaged(f"a layer has the name {quoted(name)}")
    return name


def _shape(sizes: Any) -> list[Any]:
    return list(plain(sizes, {}))


def _rows_open(shapes: Any) -> Any:
    if isinstance(shapes, dict):
        return {key: _rows_open(each) for key, each in shapes.items()}
    return list(map(_rows_open, shapes)) if isinstance(shapes[0], list) else (None, *shapes[1:])


def _input(entry: Entry) -> SymbolicTensor | None:
    """What an InputLayer stands for, or what a first layer says of its inputs."""
    config = entry["config"] if isinstance(entry["config"], dict) else {}
    shape = config.get("batch_shape") or config.get("batch_input_shape")
    if not shape:
        return None
    is_text = config.get("dtype") == "string"
    name = _name(entry) if entry["class_name"] == "InputLayer" else None
    return Input(_shape(shape)[1:], name=name, dtype="string" if is_text else None)


def _unmasked(tensor: Any) -> Any:
    """A Reshape changes nothing here but for losing the mask, and can be saved and exported."""
    if not getattr(tensor, "mask_shape", None):
        return tensor
    return Reshape([size or -1 for size in tensor.shape[1:]], name="unmask")(tensor)


def _operation(entry: Entry) -> Callable[..., Any]:
    name = snake_case(entry["class_name"])
    name = _OPERATION_NAMES.get(name, name)
    if name == "getitem":
        return lambda x, key: x[tuple(key) if isinstance(key, list) else key]
    if name not in SAFE_OPERATIONS or not hasattr(ops, name):
        raise TabtrainError(
            f"The model uses the operation {quoted(name)}, which Tabtrain does not take from a "
            "file. Put it in a layer of your own for custom_objects, and save again."
        )
    options = {k: v for k, v in plain(entry["config"], {}).items() if k != "name" and v is not None}
    return lambda *arguments, **keywords: getattr(ops, name)(*arguments, **options | keywords)


class _Reference:
    """To one output of one call of a layer."""

    def __init__(self, layer: str, call: int, output: int) -> None:
        self.layer, self.call, self.output = layer, call, output

    @property
    def node(self) -> tuple[str, int]:
        return self.layer, self.call


def _references(value: Any) -> Any:
    """A nest with its tensors marked. A list of just one is a model's only input or output."""
    if isinstance(value, dict):
        if value.get("class_name") == "__tuple__":
            return _references(value["config"]["value"])
        return {key: _references(each) for key, each in value.items()}
    if isinstance(value[0], str):
        return _Reference(*value[:3])
    return _references(value[0]) if len(value) == 1 else [_references(each) for each in value]


def _marked(value: Any) -> Any:
    """The arguments of a call in Keras 3, with their tensors marked."""
    if isinstance(value, list):
        return [_marked(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("class_name") == "__keras_tensor__":
        return _Reference(*value["config"]["keras_history"])
    return {key: _marked(each) for key, each in value.items()}


def _is_old_reference(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, str) or (first is not None and _is_old_reference(first))


class _Call:
    """Keras 3 stores a call's arguments. Older files list its inputs, each with the keywords."""

    def __init__(self, node: Any, entry: Entry, objects: Objects) -> None:
        if isinstance(node, dict) and "args" in node:
            self.arguments, keywords = plain(_marked([node["args"], node["kwargs"]]), objects)
        else:
            inputs = _references(node)
            first = next(iter(node.values())) if isinstance(node, dict) else node
            first = first if isinstance(first[0], str) else first[0]
            keywords = {
                key: _references(each) if _is_old_reference(each) else each
                for key, each in (first[3] if len(first) > 3 else {}).items()
            }
            if entry["class_name"] in _RECURRENT and isinstance(inputs, list):
                inputs, *keywords["initial_state"] = inputs
            self.arguments = [inputs]
        self.keywords = {key: each for key, each in keywords.items() if each is not None}
        parts = flatten((self.arguments, self.keywords))
        self.sources = [each for each in parts if isinstance(each, _Reference)]


def _renumber(entries: dict[str, Entry], sources: list[_Reference], outputs: Any) -> None:
    """Count the calls of an inner model from 0. Some writers count its own graph as the first."""
    groups = defaultdict(list)
    for each in sources:
        groups[each.layer].append(each)
    for each in flatten(outputs):
        entry = entries[each.layer]
        if "module" in entry and isinstance(next(iter(entry["inbound_nodes"]), None), dict):
            each.call -= each.call > 0 and "input_layers" in entry["config"]  # Keras 3, only here
        groups[each.layer].append(each)
    for key, group in groups.items():
        if is_container(entries[key]) and min(each.call for each in group) == 1:
            for each in group:
                each.call -= 1


def _in_order(calls: dict[Any, _Call], inputs: dict[Any, Any]) -> Iterator[Any]:
    """Each call after those that feed it (Kahn, 1962)."""
    waiting = {key: {each.node for each in call.sources} for key, call in calls.items()}
    readers = defaultdict(list)
    for key, sources in waiting.items():
        for source in sources:
            readers[source].append(key)
    ready = deque(inputs)
    while ready:
        done = ready.popleft()
        for key in readers.pop(done, ()):
            waiting[key].remove(done)
            if not waiting[key]:
                del waiting[key]
                yield key
                ready.append(key)
    for name, _ in waiting:
        raise damaged(f"the inputs of {quoted(name)} are missing, or depend on its outputs")


def assign(variables: Sequence[Variable], arrays: Sequence[Array], owner: str) -> None:
    expected, saved = ([each.shape for each in group] for group in (variables, arrays))
    if expected != saved:
        raise TabtrainError(
            f"{owner} needs weights of shapes {quoted(expected)}, but the file has "
            f"{quoted(saved)}. Use the weights that were saved with this model, and its classes."
        )
    for variable, values in zip(variables, arrays, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):
            values = values.astype(variable.dtype)
        if not np.isfinite(values).all():
            raise damaged(f"the weights of {owner} are not all finite")
        variable.assign(values)
