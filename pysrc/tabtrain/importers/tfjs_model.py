"""A TensorFlow.js layers model: model.json, whose manifest says which bytes hold which weights."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.memory import loading
from tabtrain.core.model import Model
from tabtrain.errors import TabtrainError
from tabtrain.importers.compiling import compile_as_saved
from tabtrain.importers.folders import ModelFolder, too_large
from tabtrain.importers.layers import Dialect, Entry, Objects, is_ours, label
from tabtrain.importers.networks import Translator, assign
from tabtrain.importers.options import snake_case
from tabtrain.importers.refusals import damaged, quoted, reading
from tabtrain.modelfile.envelope import MAX_BYTES

_DIALECT = Dialect(
    is_before_keras_3=True,
    is_tfjs=True,
    obeys_training=False,
    ignoring_masks=("GlobalAveragePooling1D",),
)
_TYPES = {"float32": "<f4", "int32": "<i4", "bool": "u1"}
_QUANTIZED_TYPES = {"uint8": "u1", "uint16": "<u2", "float16": "<f2"}
_ORDER = (  # of get_weights, in any stock layer
    *("embeddings", "depthwise_kernel", "pointwise_kernel", "kernel", "recurrent_kernel", "bias"),
    *("gamma", "beta", "moving_mean", "moving_variance"),
)
_CAMEL_CASE_VALUES = ("activation", "recurrent_activation", "data_format")


def read(document: Any, folder: ModelFolder, objects: Objects) -> Model:
    with reading("its JSON"):
        topology = _in_snake_case(document["modelTopology"])
        if document.get("format") == "graph-model" or "node" in topology:
            raise TabtrainError(
                "This is a TensorFlow.js graph model, which has no layers. Load the .keras file "
                "that it came from, or convert that to the format tfjs_layers_model."
            )
        if "weightsManifest" not in document:
            raise TabtrainError("This model lists no weights. Save it again, with model.save.")
        arrays = _read_weights(document["weightsManifest"], folder)
        translator = Translator(_DIALECT, objects)
        with loading(sum(each.size for each in arrays.values())):
            model = translator.network(topology.get("model_config", topology))
        _give_weights(translator, arrays)
        settings = document.get("trainingConfig") or document["modelTopology"].get(
            "training_config"
        )
        compile_as_saved(model, settings, objects)
        ours = (document.get("userDefinedMetadata") or {}).get("tabtrain") or {}
        model.remember_names(tuple(map(str, ours.get("columns") or ())))
    return model


def _in_snake_case(value: Any) -> Any:
    """TensorFlow.js also reads useBias and hardSigmoid."""
    if isinstance(value, list):
        return [_in_snake_case(each) for each in value]
    if not isinstance(value, dict):
        return value
    spelled = {snake_case(key): _in_snake_case(each) for key, each in value.items()}
    for key in _CAMEL_CASE_VALUES:
        if isinstance(spelled.get(key), str):
            spelled[key] = snake_case(spelled[key])
    return spelled


def _read_weights(manifest: list[Entry], folder: ModelFolder) -> dict[str, Array]:
    """The weights of a group lie end to end, in bytes that are cut into shards anywhere."""
    arrays, values_left = {}, MAX_BYTES // 4
    for group in manifest:
        if not isinstance(group["paths"], list):
            raise TypeError
        data, start = b"".join(map(folder.read, group["paths"])), 0
        for spec in group["weights"]:
            name, shape, packing = spec["name"], spec["shape"], spec.get("quantization")
            dtype = np.dtype(
                _QUANTIZED_TYPES[packing["dtype"]] if packing else _TYPES[spec["dtype"]]
            )
            if len(shape) > 8 or not all(type(size) is int and size >= 0 for size in shape):
                raise damaged(f"the weight {quoted(name)} has the shape {quoted(shape)}")
            count = math.prod(shape)
            if start + count * dtype.itemsize > len(data):
                raise damaged(f"the files of weights end before {quoted(name)} does")
            if (values_left := values_left - count) < 0:
                raise too_large("its weights, as float32,")
            values: Array = np.frombuffer(data, dtype, count, start).reshape(shape)
            start += values.nbytes
            if packing and dtype.kind == "u":
                with np.errstate(all="ignore"):
                    values = (values * float(packing["scale"]) + float(packing["min"])).astype("f4")
            if name in arrays:
                raise damaged(f"two weights have the name {quoted(name)}")
            if spec.get("group") != "optimizer":
                arrays[name] = values
        if start != len(data):
            raise damaged(f"its weights take {start:,} bytes, and their files hold {len(data):,}")
    return arrays


def _give_weights(translator: Translator, arrays: dict[str, Array]) -> None:
    """A weight's name is its layer's and its own, and may have the names of others around them."""
    layers = {entry["config"].get("name") for _, entry in translator.leaves}
    by_layer = defaultdict(list)
    for name in arrays:
        by_layer[_layer_of(name, layers)].append(name)
    for layer, entry in translator.leaves:
        if layer.weights:
            names = by_layer.pop(entry["config"].get("name"), [])
            is_simple = is_ours(layer) and not any(
                isinstance(each, Model) for each in layer.with_inner_layers()
            )
            if is_simple and all(name.rpartition("/")[2] in _ORDER for name in names):
                names.sort(key=_place)
            assign(layer.weights, [arrays[name] for name in names], label(entry))
    for names in by_layer.values():
        raise damaged(f"no layer takes the weight {quoted(names[0])}")


def _layer_of(name: str, layers: set[str]) -> str | None:
    """The longest of the outermost runs of scopes that is a layer's name, as in conv1/bn."""
    scopes = name.split("/", 12)[:-1]
    runs = ("/".join(scopes[a:b]) for a in range(len(scopes)) for b in range(len(scopes), a, -1))
    return next((each for each in runs if each in layers), None)


def _place(name: str) -> tuple[bool, int]:
    return "/backward_" in name, _ORDER.index(name.rpartition("/")[2])
