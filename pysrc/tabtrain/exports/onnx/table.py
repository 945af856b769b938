"""A table's model as ONNX, from raw columns to the answer."""

import json

import numpy as np

from tabtrain.exports.examples import braced, quote, shown_inputs
from tabtrain.exports.onnx import session_lines
from tabtrain.exports.onnx.predictor import answers_of
from tabtrain.exports.onnx.table_features import input_names, read_cells
from tabtrain.tables.form_values import typical_value
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import Input

_OUTPUTS = ("prediction", "probabilities", "prediction_low", "prediction_high")
_RUNTIMES = (
    "# It also runs in onnxruntime-web 1.31, but not in its WebGPU\n"
    "# bundle, its release 1.13 or OpenVINO.\n"
)


def obstacle(model: Model) -> str | None:
    if any(each.vocabulary for each in model.inputs):
        return (
            "The ONNX export cannot read free text. Export to Python or JavaScript, or leave the "
            "text out."
        )
    return None


def write(model: Model) -> list[bytes]:
    from tabtrain.exports.onnx.graph import Graph  # late, so that `obstacle` loads no library

    inputs, target, count = model.inputs, model.predictor.target, len(model.classes)
    graph = Graph("table", {"target": target.name, "classes": json.dumps(target.classes)})
    names = input_names(inputs, _OUTPUTS)
    columns = [
        graph.input(names[e.name], object if e.has_levels else float, ["rows"]) for e in inputs
    ]
    found = answers_of(model.predictor, read_cells(inputs, columns))
    if found.probabilities:
        labels = graph.constant(target.answers(np.arange(count)))
        graph.output("prediction", labels.take(found.values), ["rows"])
        graph.output("probabilities", found.probabilities, ["rows", count])
    else:
        graph.output("prediction", found.values, ["rows"])
    if found.low and found.high:
        graph.output("prediction_low", found.low, ["rows"])
        graph.output("prediction_high", found.high, ["rows"])
    return [graph.to_bytes()]


def _example(each: Input) -> str | float:
    if each.has_levels:
        return typical_value(each)
    return float(f"{each.typical * (100 if each.format.percent else 1):.15g}")


def usage(model: Model, path: str) -> str:
    (shown, is_wide), names = shown_inputs(model), input_names(model.inputs, _OUTPUTS)
    entries = [f"{quote(names[each.name])}: {quote(_example(each))}" for each in shown]
    empty = '**{e.name: "" if "string" in e.type else np.nan for e in session.get_inputs()}'
    has_dates = any(each.format.kind == "date" for each in shown)
    feed = (
        *["# A date is a count of days since 1970."] * has_dates,
        f"row = {braced([empty] * is_wide + entries)}",
        "feed = {name: np.array([value]) for name, value in row.items()}",
    )
    return _RUNTIMES + session_lines(path, "\n".join(feed))
