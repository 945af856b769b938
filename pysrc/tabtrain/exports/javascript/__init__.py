"""A table's model as one ES module with no dependency.

The predictor is generated from its ONNX graph. Only the reading of raw values, which ONNX cannot
express, is JavaScript of its own, and tests hold that to Python's answers.
"""

from collections.abc import Iterator
from dataclasses import asdict
from urllib.parse import quote as quote_url

import numpy as np

from tabtrain.exports.examples import braced, javascript_key, quote, shown_inputs
from tabtrain.exports.javascript.literals import Code, literal, record
from tabtrain.exports.javascript.spelling import spelling
from tabtrain.exports.resources import resource_text
from tabtrain.tables.form_values import typical_value
from tabtrain.tables.model import Model
from tabtrain.tables.parsing.normalising import missing_keys
from tabtrain.tables.parsing.scalars import declared_values
from tabtrain.tables.predicting.inputs import (
    EMPTY,
    FLAG_WORDS,
    OTHER_UNIT,
    OUTSIDE,
    UNSEEN,
    Input,
    cell_rows,
)
from tabtrain.tables.predicting.predictor import NOTHING_KNOWN

_OPENING = """\
// A model trained with Tabtrain. It needs nothing else, and runs in a browser or in Node.
//
//   predict(row)   takes an object by column name, with values as the training table spelled them
//                  and null for empty. It gives { prediction, low, high, probabilities, flags }.
//   columns        the names that a row needs
"""


def _input(each: Input, places: list[int], missing: Code) -> str:
    declared = sorted(declared_values(each.format)) if each.is_measure else []
    form = record(**asdict(each.format), missing_keys=missing, declared=declared)
    own: dict[str, object] = {"low": each.low, "high": each.high}
    if words := each.vocabulary:
        values = np.column_stack([np.square(words.idf), words.weights])
        own = {"scores": Code(f"vocabulary({literal(words.terms)}, {literal(values)})")}
    elif each.has_levels:
        own = {"positions": each.positions}
    return record(name=each.name, places=places, form=form, **own)


def _inputs(inputs: tuple[Input, ...]) -> Iterator[str]:
    missing = list(dict.fromkeys(missing_keys(each.format) for each in inputs))
    yield f"const MISSING = {literal(missing)};\nconst INPUTS = ["
    for each, places in zip(inputs, cell_rows(inputs), strict=True):
        shared = Code(f"MISSING[{missing.index(missing_keys(each.format))}]")
        yield f"  {_input(each, places, shared)},"
    yield "];"


def to_javascript(model: Model) -> str:
    from tabtrain.exports.javascript.program import program  # late: it loads a library

    flags = record(
        empty=FLAG_WORDS[EMPTY],
        unseen=FLAG_WORDS[UNSEEN],
        outside=FLAG_WORDS[OUTSIDE],
        otherUnit=FLAG_WORDS[OTHER_UNIT],
        nothingKnown=NOTHING_KNOWN,
    )
    labels = model.predictor.target.answers(np.arange(len(model.classes))).tolist()
    parts = [
        _OPENING,
        *(resource_text(__name__, name) for name in ("operators.js", "values.js", "text.js")),
        f"const SPELLING = {spelling([each.format for each in model.inputs])};",
        f"const FLAGS = {flags};",
        f"const CLASSES = {literal(model.classes)}, LABELS = {literal(labels)};",
        *_inputs(model.inputs),
        *program(model.predictor),
        "",
        resource_text(__name__, "rows.js"),
    ]
    return "\n".join(parts)


def write(model: Model) -> list[bytes]:
    return [to_javascript(model).encode()]


def usage(model: Model, path: str) -> str:
    shown, is_wide = shown_inputs(model)
    entries = [f"{javascript_key(each.name)}: {quote(typical_value(each))}" for each in shown]
    empty = ["...Object.fromEntries(columns.map((name) => [name, null]))"] * is_wide
    parts = f"prediction, {'probabilities' if model.classes else 'low, high'}, flags"
    return (
        f'import {{ {"columns, " * is_wide}predict }} from "./{quote_url(path)}";\n\n'
        f"const {{ {parts} }} = predict({braced([*empty, *entries])});\n"
        f"console.log({parts});"
    )
