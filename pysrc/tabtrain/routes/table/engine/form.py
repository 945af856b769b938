"""The form that predicts one row."""

from collections.abc import Mapping
from dataclasses import replace

from tabtrain.errors import TabtrainError
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Field, Form
from tabtrain.studio.engine.words import show_cell
from tabtrain.studio.labels import short_names
from tabtrain.tables.form_values import as_typed, mistake_opening, options_of, typical_value
from tabtrain.tables.model import Model
from tabtrain.tables.parsing.normalising import is_missing_text
from tabtrain.tables.predicting.inputs import EMPTY, Input
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.writing.spelling import spell_predictions
from tabtrain.words import clipped, counted, some_of

_MOST_FIELDS = 36


def _key(each: Input) -> str:
    """A field named as a column could hide a property of its form, such as `dataset`."""
    return f"column:{each.name}"


def _field(each: Input, label: str) -> Field:
    typical, hint = typical_value(each), ""
    if not isinstance(typical, str):
        hint = f"Seen from {show_cell(each.low)} to {show_cell(each.high)}"
    is_wide = bool(each.vocabulary)
    return Field(_key(each), label, as_typed(each, typical), options_of(each), hint, is_wide)


def prediction_form(model: Model) -> Form:
    """A field for each input or, if there are too many, for the most important."""
    names = [each.name for each in model.inputs]
    shown = list(dict.fromkeys([*model.importance, *names]))[:_MOST_FIELDS]
    labels = short_names(names, 50)
    return Form([_field(each, labels[each.name]) for each in model.inputs if each.name in shown])


def edits(form: Form, entries: Mapping[str, str]) -> dict[str, str]:
    """The entries that are not the form's own values."""
    defaults = {field.name: field.value for field in form.fields}
    return {name: text for name, text in entries.items() if defaults.get(name, text) != text}


def refilled(form: Form, typed: Mapping[str, str]) -> Form:
    """With what was typed in an earlier model's form, wherever a field can take it."""
    fields = []
    for field in form.fields:
        text = typed.get(field.name, field.value)
        fits = not field.options or any(text == value for value, _ in field.options)
        fields.append(replace(field, value=text) if fits else field)
    return Form(fields)


def row_of(model: Model, form: Form, entries: Mapping[str, str]) -> dict[str, str | float]:
    """Whatever the user has not changed takes its typical value."""
    edited = edits(form, entries)
    return {each.name: edited.get(_key(each), typical_value(each)) for each in model.inputs}


def predict_row(model: Model, row: Mapping[str, str | float]) -> Predictions:
    """A slip in the form is an error, where in a file it would count as an empty cell."""
    found = model.predictions(row)
    for each, flag in zip(model.inputs, found.flags[:, 0], strict=True):
        text = str(row[each.name])
        if flag == EMPTY and each.is_measure and not is_missing_text(text, each.format):
            raise TabtrainError(f"{mistake_opening(each)} “{clipped(text, 30)}”.")
    return found


def caution(model: Model, form: Form, found: Predictions) -> str:
    said = []
    if found.low is not None:
        target, ends = model.predictor.target, found.ranges()[0]
        low, high = (
            spell_predictions(target, ends)
            if target.time_format
            else map(show_number, ends.tolist())
        )
        said.append(f"Nine times in ten, the true value lies between {low} and {high}.")
    elif not model.classes:
        said.append("Too few rows were set aside to give a range.")
    if doubts := found.notes():
        said.append(f"Trust this less: {some_of(doubts, 5)}.")
    if model.leak:
        said.append("The model may rest on a leak: see the warning beside its score.")
    if hidden := len(model.inputs) - len(form.fields):
        said.append(f"Typical values fill {counted(hidden, 'more column')}; a file can set all.")
    return " ".join(said)
