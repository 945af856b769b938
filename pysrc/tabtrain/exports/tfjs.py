"""A plain network as a TensorFlow.js layers model, with its preprocessing as metadata."""

import json
from typing import Any

from tabtrain.core.activations import LEAK
from tabtrain.errors import Note, Option
from tabtrain.modelfile.records import to_record
from tabtrain.tables.evaluation.coefficients import feature_names, source_names
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.learners import Stack
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.predicting.tasks import Regression, Target

_NAMES = {"silu": "swish", "leaky_relu": "linear"}


def obstacle(model: Model) -> Note | None:
    part, *others = model.predictor.parts
    single = len(part.learners) == 1 and isinstance(part.learners[0], Stack)
    target, kind = model.predictor.target, model.kind
    if any(each.vocabulary for each in model.inputs):
        return Note("TensorFlow.js cannot read free text. Choose another format.")
    if part.features.logs or (isinstance(target, Regression) and target.offset != 1):
        kind += ", on logarithms"
    elif single and not others and not part.features.lookups and part.weight == 1:
        return None
    return Note(
        f"TensorFlow.js takes a linear model or a single plain network, but this is {kind}. "
        "Train a network",
        Option("model", "network"),
        ", or choose another format.",
    )


def _target(target: Target) -> dict[str, Any]:
    """Readers find the fields of both tasks, whichever this is."""
    return {"classes": [], "numbers": [], **to_record(Regression(target.name)), **to_record(target)}


def _metadata(predictor: Predictor) -> dict[str, Any]:
    """One entry for each of the network's inputs, in order, and what its outputs mean."""
    inputs, features = predictor.inputs, predictor.parts[0].features
    origins: list[dict[str, Any]] = [
        {"column": each.name, "kind": each.format.kind}
        | ({"order": list(each.levels)} if each.ordered else {})
        for each in inputs
    ]
    origins += [origins[part.source] | {"calendar": part.unit} for part in features.calendar]
    levels = [levels for _, levels in source_names(inputs, features)]
    ramps, indicators = features.ramps, features.indicators
    entries = [
        origins[source]
        | {
            key: float(getattr(ramps, key)[at])
            for key in ("center", "scale", "low", "high", "fill")
        }
        for at, source in enumerate(ramps.source)
    ]
    for source, level, fill in zip(
        indicators.source, indicators.level, indicators.fill, strict=True
    ):
        value = levels[source][int(level)] if source < len(inputs) else int(level)
        entries.append(origins[source] | {"level": value, "fill": float(fill)})
    names = feature_names(inputs, features)
    return {
        "features": [{"name": name} | entry for name, entry in zip(names, entries, strict=True)],
        "levels": {each.name: list(each.levels) for each in inputs if each.is_category},
        "target": _target(predictor.target),
    }


def write(model: Model) -> list[bytes]:
    stack = model.predictor.parts[0].learners[0]
    assert isinstance(stack, Stack)
    layers: list[dict[str, Any]] = []
    manifest, weights = [], b""
    for number, layer in enumerate(stack.layers, 1):
        activation = _NAMES.get(layer.activation, layer.activation)
        if number == len(stack.layers) and model.classes:
            activation = "softmax" if layer.bias.size > 1 else "sigmoid"
        name = f"dense_{number}"
        config = {
            "name": name,
            "units": layer.bias.size,
            "activation": activation,
            "use_bias": True,
        }
        if number == 1:
            config |= {"batch_input_shape": [None, len(layer.kernel)], "dtype": "float32"}
        layers.append({"class_name": "Dense", "config": config})
        if layer.activation == "leaky_relu":
            leak = {"name": f"leak_{number}", "alpha": LEAK}
            layers.append({"class_name": "LeakyReLU", "config": leak})
        for part, values in (("kernel", layer.kernel), ("bias", layer.bias)):
            manifest.append({"name": f"{name}/{part}", "shape": values.shape, "dtype": "float32"})
            weights += values.clip(-3e38, 3e38).astype("<f4").tobytes()
    document = {
        "format": "layers-model",
        "generatedBy": "Tabtrain",
        "modelTopology": {
            "class_name": "Sequential",
            "config": {"name": "model", "layers": layers},
        },
        "weightsManifest": [{"paths": ["weights.bin"], "weights": manifest}],
        "userDefinedMetadata": {"tabtrain": _metadata(model.predictor)},
    }
    return [json.dumps(document, indent=1).encode(), weights]
