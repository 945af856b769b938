"""A .keras file: a zip of config.json, and of weights under paths that follow the model's parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer
from tabtrain.core.memory import loading
from tabtrain.core.model import Model
from tabtrain.core.optimizers import Adam
from tabtrain.core.tensor import Variable
from tabtrain.importers.compiling import compile_as_saved
from tabtrain.importers.folders import ModelFolder
from tabtrain.importers.hdf5 import read_arrays
from tabtrain.importers.layers import Dialect, Entry, Objects, is_ours, label
from tabtrain.importers.networks import (
    SAME_AS,
    Translator,
    assign,
    is_container,
    is_operation,
    members,
)
from tabtrain.importers.options import snake_case
from tabtrain.importers.refusals import damaged, quoted, reading

_PATH = "path of weights"  # a key that is added to entries
# Where Keras keeps the weights of a stock layer, in the order of get_weights.
_PARTS = {
    "SimpleRNN": ("cell/",),
    "LSTM": ("cell/",),
    "GRU": ("cell/",),
    "Bidirectional": ("forward_layer/cell/", "backward_layer/cell/"),
    "MultiHeadAttention": ("query_dense/", "key_dense/", "value_dense/", "output_dense/"),
}


def read(folder: ModelFolder, objects: Objects) -> Model:
    with reading("'metadata.json'"):
        version = folder.read_json("metadata.json")["keras_version"]
        dialect = _dialect(tuple(map(int, re.findall(r"\d+", version)[:3])))
    root = folder.read_json("config.json")
    arrays = read_arrays(folder.read("model.weights.h5"), skipped="optimizer")
    arrays = {_usual(path): each for path, each in arrays.items()}
    with reading("'config.json'"):
        stored = {path[: at.end()] for path in arrays for at in re.finditer("/", path)}
        with_weights: dict[tuple[str, str], Entry] = {}
        for entry, path in _entries(root, ""):
            entry[_PATH], identity = path, (entry["class_name"], entry["config"].get("name"))
            if path in stored:
                with_weights[identity] = entry
            elif (
                identity in with_weights
            ):  # two inner models share it, and the first has its weights
                entry[SAME_AS] = with_weights[identity]
            if entry["class_name"] == "TextVectorization":
                _add_vocabulary(entry["config"], path, folder, arrays)
        translator, weights = Translator(dialect, objects), _Weights(arrays)
        with loading(sum(each.size for each in arrays.values())):
            model = translator.network(root)
        for layer, entry in translator.leaves:
            weights.give(layer, entry[_PATH], label(entry))
        weights.require_all_given(model)
        compile_as_saved(model, root.get("compile_config"), objects)
    if isinstance(optimizer := getattr(model, "optimizer", None), Adam):
        optimizer.epsilon_hat = True  # so that training goes on as it would in Keras
    return model


def _dialect(version: tuple[int, ...]) -> Dialect:
    # Keras 3.16.0 alone warns that these destroy a mask, and its models were trained that way.
    dropping = ("SimpleRNN", "LSTM", "GRU", "Bidirectional", "TimeDistributed")
    return Dialect(
        is_before_keras_3=version < (3,),
        obeys_training=not (3,) <= version < (3, 16),  # those stored it always, and overruled it
        dropping_masks=dropping if version == (3, 16, 0) else (),
        # It did before too, but those files pass each mask on as an argument.
        erasing_masks=("MultiHeadAttention",) if version >= (3, 16) else (),
    )


def _usual(path: str) -> str:
    """Some releases reach the same parts through private attributes."""
    path = path.replace("_layer_checkpoint_dependencies/", "layers/")
    return re.sub(r"(?<![^/])_(?=(query|key|value|output)_dense/)", "", path)


def _numbered(class_names: Iterable[str]) -> Iterator[str]:
    """The items of a list go by their classes, as in dense/ and dense_1/, not by their names."""
    seen = Counter[str]()
    for name in map(snake_case, class_names):
        yield f"{name}_{seen[name]}/" if seen[name] else f"{name}/"
        seen[name] += 1


def _entries(entry: Entry, path: str) -> Iterator[tuple[Entry, str]]:
    if not is_container(entry):
        yield entry, path
        return
    listed = [each for each in members(entry) if not is_operation(each)]
    names = _numbered(each["class_name"].rpartition(">")[2] for each in listed)
    for inner, name in zip(listed, names, strict=True):
        yield from _entries(inner, f"{path}layers/{name}")


def _add_vocabulary(
    config: Entry, path: str, folder: ModelFolder, arrays: dict[str, Array]
) -> None:
    """The layer takes it as an argument, since the shape of its outputs may depend on it."""
    config["vocabulary"] = folder.read(f"assets/{path}vocabulary.txt").decode().split("\n")
    if config["output_mode"] == "tf_idf":
        config["idf_weights"] = arrays[f"{path}vars/idf_weights"][
            : len(config["vocabulary"])
        ].tolist()


class _Weights:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self._groups = defaultdict[str, dict[int, Array]](dict)
        for key, array in arrays.items():
            if found := re.fullmatch(r"(.*/|)vars/(\d{1,6})", key):
                self._groups[found[1]][int(found[2])] = array
        self._given: set[Variable] = set()

    def _take(self, path: str) -> list[Array]:
        group = self._groups.pop(path, {})
        return [group[at] for at in sorted(group)]

    def give(self, layer: Layer, path: str, owner: str) -> None:
        """Keras stores a layer at the first of the paths that lead to it, so each is tried."""
        kind, inner = type(layer).__name__, list(_inner_layers(layer))
        if is_ours(layer) and kind in _PARTS:
            variables, inner = layer.weights, []
            arrays = [each for part in _PARTS[kind] for each in self._take(path + part)]
        else:
            held = {each for _, part in inner for each in part.weights}
            variables = [each for each in layer.weights if each not in held]
            arrays = self._take(path)
        if arrays:
            assign(variables, arrays, owner)
            self._given.update(variables)
        for name, part in inner:
            self.give(part, path + name, owner)

    def require_all_given(self, model: Model) -> None:
        for layer in reversed(model.with_inner_layers()):
            if not self._given.issuperset(layer.weights):
                raise damaged(f"it has no weights for {layer.label}")
        for path in self._groups:
            if path.startswith("layers/") and "metrics/" not in path:
                raise damaged(f"no layer takes the weights at {quoted(path)}")


def _inner_layers(layer: Layer) -> Iterator[tuple[str, Layer]]:
    """Each with its path from this one."""
    attributes = dict(vars(layer))
    if isinstance(layer, Model):
        attributes = {} if is_ours(layer) else attributes
        attributes["layers"] = list(layer.layers)
    for name, value in attributes.items():
        if name != "_arguments":
            yield from _layers_in(value, f"{name}/")


def _layers_in(value: Any, path: str) -> Iterator[tuple[str, Layer]]:
    if isinstance(value, Layer):
        yield path, value
    elif type(value) in (list, tuple, dict):
        items = value.values() if isinstance(value, dict) else value
        kept = [each for each in items if isinstance(each, Layer | list | tuple | dict)]
        kinds = (type(each).__name__ if isinstance(each, Layer) else "container" for each in kept)
        for each, name in zip(kept, _numbered(kinds), strict=True):
            yield from _layers_in(each, path + name)
