"""The form's row, its prediction, and each column's Shapley value for it."""

from collections.abc import Mapping

import numpy as np

from tabtrain.engine.job_experiment import probabilities_grid
from tabtrain.engine.plots import axis_around
from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Bars, Chart, Form, Label, Mark, Panel, Prose, Segments
from tabtrain.routes.table.engine.charts import HALF_BAR, column_labels, named_axis, target_label
from tabtrain.routes.table.engine.form import caution, edits, predict_row, refilled, row_of
from tabtrain.steps import Steps
from tabtrain.studio.engine.words import show_cell
from tabtrain.tables.deciding.ranking import signed
from tabtrain.tables.deciding.surprises import show_value
from tabtrain.tables.inspection.shapley import Why
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import read_rows
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.words import clipped, counted

_MOST_BARS = 7
_TOO_OLD = "This model's file is too old to say why. Train it again for that."


class OneRow:
    def __init__(self) -> None:
        self.entries: dict[str, str] = {}  # by field
        self.prediction: Predictions | None = None
        self.panels: dict[str, Panel] = {}
        self._model: Model | None = None
        self._defaults = Form([])  # the last model's form, before any typing
        self._row: dict[str, str | float] = {}
        self._is_explained = False

    def forget(self) -> None:
        self._model, self.prediction, self.panels = None, None, {}

    def predict(self, model: Model, form: Form) -> None:
        if is_new := model is not self._model:
            filled = refilled(form, edits(self._defaults, self.entries))
            self.entries = {field.name: field.value for field in filled.fields}
            self._defaults, self.panels = form, {"form": filled}
        row = row_of(model, form, self.entries)
        if row == self._row and not is_new:
            return
        self._model, self._row, self._is_explained = model, row, False
        try:
            found = self.prediction = predict_row(model, row)
        except TabtrainError as error:
            self.prediction = None
            self.panels = {"form": self.panels["form"], "mistake": Prose(str(error))}
            return
        # The last row's explanation stays until the next is ready, so that it does not flicker.
        self.panels |= {"mistake": Prose(""), "caution": Prose(caution(model, form, found))}
        if model.classes:
            self.panels["chances"] = probabilities_grid(model, found)

    def explain(self) -> Steps[None]:
        """It takes longer than the prediction, which is shown first."""
        model, row = self._model, self._row
        if model is None or self.prediction is None or self._is_explained:
            return
        cells, _ = read_rows(model.inputs, [row])
        why = (yield from model.why_steps(cells)).row(0) if model.can_explain else None
        if model is self._model:  # a run may have finished meanwhile
            self.panels |= why_panels(model, row, why)
            self._is_explained = True


def why_panels(model: Model, row: Mapping[str, str | float], why: Why | None) -> dict[str, Panel]:
    if why is None:
        return {"base": Prose(_TOO_OLD)}
    return {"why": _chart(model, row, why), "base": _sentence(model, why)}


def _sentence(model: Model, why: Why) -> Prose:
    if model.classes:
        return Prose(
            f"For an average row, the chance that {clipped(model.target, 40)} is "
            f"{clipped(str(why.label), 40)} is {why.base:.1%}. These take it to "
            f"{why.prediction:.1%}."
        )
    base, prediction = (
        show_value(model.predictor.target, each) for each in (why.base, why.prediction)
    )
    return Prose(f"An average row gets {base}. These take it to {prediction}.")


def _chart(model: Model, row: Mapping[str, str | float], why: Why) -> Chart:
    labels, parts = column_labels(model, 16), list(why.items())
    spelled = {
        name: clipped(value if isinstance(value, str) else show_cell(value), 12) or "(empty)"
        for name, value in row.items()
    }
    bars = [
        (f"{labels[name]}: {spelled[name]}" if name in row else name, amount)
        for name, amount in parts
    ]
    if len(bars) > _MOST_BARS + 1:
        rest = [amount for _, amount in bars[_MOST_BARS:]]
        bars[_MOST_BARS:] = [(counted(len(rest), "other"), sum(rest))]
    amounts = np.array([amount for _, amount in bars]) * (100 if model.classes else 1)
    places = np.arange(len(bars))[::-1]
    unit = "points of probability" if model.classes else f"change in {target_label(model)}"
    # Each amount stands across the zero line from its bar, where half the width is free.
    x = axis_around(unit, amounts, -amounts, margin=0.02)
    marks: list[Mark] = [Segments([0], [-0.6], [0], [len(bars) - 0.4])]
    for (_, amount), end, place in zip(bars, amounts.tolist(), places.tolist(), strict=True):
        colour = "negative" if amount < 0 else "positive"
        marks.append(Bars([0], [place - HALF_BAR], [end], [place + HALF_BAR], colour))
        text = f" {signed(model, amount)} "
        marks.append(Label(0, place, text, colour, "left" if amount < 0 else "right"))
    summary = ", ".join(f"{name} {signed(model, amount)}" for name, amount in bars)
    return Chart(x, named_axis([name for name, _ in bars]), marks, f"In {unit}: {summary}.")
