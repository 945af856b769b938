"""A plain network as a TensorFlow.js layers model, with its preprocessing as metadata."""

from dataclasses import replace
from typing import Any

from tabtrain.core.layers.dense import Dense
from tabtrain.core.sequential import Sequential
from tabtrain.errors import Note, Option
from tabtrain.exports import tfjs_network
from tabtrain.exports.examples import braced, javascript_key, quote, shown_inputs
from tabtrain.modelfile.records import to_record
from tabtrain.stats.targets import Regression, Target
from tabtrain.tables.form_values import typical_value
from tabtrain.tables.inspection.coefficients import feature_names, source_names
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.learners import DenseStack
from tabtrain.tables.predicting.predictor import Predictor

_ENCODING = """\
// A date is a count of days since 1970, and 12% is 0.12.
const { features, levels, target } = model.getUserDefinedMetadata().tabtrain;
const inputs = features.map(({ column, order, calendar, level, center, scale, ...rest }) => {
  let value = order ? order.indexOf(row[column] ?? "") + 1 || null : row[column];
  if (calendar && value != null) {
    const date = new Date(Math.round(value * 864e5)), weekday = (date.getUTCDay() + 6) % 7;
    value = { weekday, month: date.getUTCMonth(), hour: date.getUTCHours() }[calendar];
  }
  const hasLevels = Object.hasOwn(levels, column);
  if (hasLevels ? !levels[column].includes((value ??= "")) : value == null) return rest.fill;
  if (level !== undefined) return value === level ? 1 : 0;
  return Math.min(Math.max((value - center) / scale, rest.low), rest.high);
});
const outputs = await model.predict(tf.tensor([inputs])).data();"""


def obstacle(model: Model) -> Note | None:
    member, *others = model.predictor.members
    single = len(member.learners) == 1 and isinstance(member.learners[0], DenseStack)
    target, kind = model.predictor.target, model.kind
    if any(each.vocabulary for each in model.inputs):
        return Note("TensorFlow.js cannot read free text. Choose another format.")
    if member.features.logs or (isinstance(target, Regression) and target.offset != 1):
        kind += ", on logarithms"
    elif single and not others and not member.features.target_encodings and member.weight == 1:
        return None
    return Note(
        f"TensorFlow.js takes a linear model or a single plain network, but this is {kind}. "
        "Train a network",
        Option("model", "network"),
        ", or choose another format.",
    )


def _target(target: Target) -> dict[str, Any]:
    """Readers find the fields of both tasks, whichever this is."""
    if isinstance(target, Regression):
        center = target.center + target.smearing * target.scale
        target = replace(target, center=center, smearing=0.0)
    return {"classes": [], "numbers": [], **to_record(Regression(target.name)), **to_record(target)}


def _metadata(predictor: Predictor) -> dict[str, Any]:
    """One entry for each of the network's inputs, in order, and what its outputs mean."""
    inputs, features = predictor.inputs, predictor.members[0].features
    origins: list[dict[str, Any]] = [
        {"column": each.name, "kind": each.format.kind}
        | ({"order": list(each.levels)} if each.ordered else {})
        for each in inputs
    ]
    origins += [origins[each.source] | {"calendar": each.unit} for each in features.calendar]
    levels = [levels for _, levels in source_names(inputs, features)]
    ramps, one_hot = features.ramps, features.one_hot
    settings = ("center", "scale", "low", "high", "fill")
    entries = [
        origins[source] | {key: float(getattr(ramps, key)[at]) for key in settings}
        for at, source in enumerate(ramps.source)
    ]
    for source, level, fill in zip(one_hot.source, one_hot.level, one_hot.fill, strict=True):
        value = levels[source][int(level)] if source < len(inputs) else int(level)
        entries.append(origins[source] | {"level": value, "fill": float(fill)})
    names = feature_names(inputs, features)
    return {
        "features": [{"name": name} | entry for name, entry in zip(names, entries, strict=True)],
        "levels": {each.name: list(each.levels) for each in inputs if each.is_category},
        "target": _target(predictor.target),
    }


def write(model: Model) -> list[bytes]:
    stack = model.predictor.members[0].learners[0]
    assert isinstance(stack, DenseStack)
    activations = [layer.activation for layer in stack.layers]
    if model.classes:
        activations[-1] = "softmax" if stack.layers[-1].bias.size > 1 else "sigmoid"
    network = Sequential(dtype="float64")
    for layer, activation in zip(stack.layers, activations, strict=True):
        network.add(Dense(layer.bias.size, activation, kernel_initializer="zeros"))
    network.set_weights(stack.weights)
    return tfjs_network.write(network, _metadata(model.predictor))


def usage(model: Model, path: str) -> str:
    values = {
        e.name: typical_value(e) if e.has_levels else e.typical for e in shown_inputs(model)[0]
    }
    row = braced([f"{javascript_key(name)}: {quote(value)}" for name, value in values.items()])
    if isinstance(target := model.predictor.target, Regression):
        answer = "outputs[0] * target.scale + target.center"
        answer = f"Math.expm1({answer})" if target.log else answer
        answer = f"Math.max({answer}, 0)" if target.never_negative else answer
    elif target.width == 1:
        answer = "target.classes, [1 - outputs[0], outputs[0]]"
    else:
        answer = "target.classes, [...outputs]"
    loading = tfjs_network.loading_line(path)
    return f"{loading}\nconst row = {row};\n{_ENCODING}\nconsole.log({answer});"
