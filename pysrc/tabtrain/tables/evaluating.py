"""Scoring a saved model on a new table that has the answers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.numbers import show_figures
from tabtrain.stats.targets import Classification, Regression
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.policies import Policies, policies_at_costs, policies_at_top
from tabtrain.tables.evaluation.scores import Scores, constant_guesses, score
from tabtrain.tables.evaluation.sentences import (
    claim_sentences,
    compared_with_test,
    comparison_sentence,
)
from tabtrain.tables.evaluation.tradeoff import Tradeoff, tradeoff_of
from tabtrain.tables.inspection.covariate_shift import Shift, find_shifts
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.predicting.batches import predict_cells
from tabtrain.tables.predicting.inputs import EMPTY, Input, match_names
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.table_cells import read_cells
from tabtrain.tables.table import Table
from tabtrain.tables.verdict import PlainVerdict, verdict_on
from tabtrain.words import counted, quoted, some_of

if TYPE_CHECKING:
    from tabtrain.tables.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    headline: str
    scores: Scores
    rows: Array
    """The positions in the table of the rows that were scored."""
    actual: Array
    predictions: Predictions
    shifts: tuple[Shift, ...]
    notes: tuple[str, ...]
    verdict: PlainVerdict
    policies: Policies | None

    def __repr__(self) -> str:
        return f"<Evaluation. {self.headline}>"


def _read_answers(model: "Model", table: Table) -> Steps[tuple[Array, Array]]:
    """Each row's number or class position, NaN where there is none, and marks for the empty."""
    target = model.predictor.target
    is_named = isinstance(target, Classification) and not target.numbers
    format = model.target_format or ColumnFormat("category" if is_named else "number")
    wanted = [Input(target.name, format, target.classes if is_named else ())]
    try:
        match_names(wanted, table.names)
    except TabtrainError:
        raise TabtrainError(
            f"To score the model, give the true values in a column {quoted(target.name)}."
        ) from None
    (cells,), (flags,) = yield from read_cells(wanted, table, np.arange(table.rows))
    if isinstance(target, Classification) and target.numbers:
        places = np.searchsorted(target.numbers, cells).clip(max=len(target.numbers) - 1)
        cells = np.where(np.take(target.numbers, places) == cells, places, np.nan)
    return cells, flags == EMPTY


def _shift_sentence(shifts: tuple[Shift, ...]) -> str:
    if not shifts:
        return "No input has clearly shifted since training."
    return f"Shifted since training: {some_of([each.name for each in shifts], 6)}."


def _policies(model: "Model", scores: Scores, tested: Tradeoff | None) -> Policies | None:
    """The threshold was fixed before these rows were seen, so they judge it as it is."""
    if model.threshold is None or tested is None:
        return None
    counts = scores.flagged_and_hits(model.positive)
    if model.recipe.costs:
        return policies_at_costs(tested, counts, None, model.recipe.costs)
    top = min(model.recipe.budget_count or counts[0], tested.rows)
    return policies_at_top(tested, top, None, tested.rows)


def _beside_own_test(model: "Model", scores: Scores, policies: Policies | None) -> str:
    if not model.scores:
        return ""
    change = compared_with_test(scores, model.scores)[1]
    said = f"The result is {change} the model's own test."
    if policies and policies.costs and (own := model.policies):
        new, old = (show_figures(each.cost("model") / each.rows, 2) for each in (policies, own))
        said = f"Its mistakes cost {new} a row here, against {old} in its own test."
    if change == "clearly better than":
        said += " If it learned from these very rows, go by its own test."
    return said


@staged
def evaluate_steps(model: "Model", table: Table) -> Steps[Evaluation]:
    """Read the table under `model.read_options(target=True)`."""
    target, name = model.predictor.target, quoted(model.target)
    if isinstance(target, Regression):  # new values need not have a logarithm
        target = Regression(target.name, time_format=target.time_format)
    answers, is_empty = yield from _read_answers(model, table)
    rows = np.flatnonzero(np.abs(answers) < 1e150)
    if not len(rows):
        cause = "is empty" if is_empty.all() else "holds none of the model's classes"
        raise TabtrainError(f"Column {name} {cause}, so there is nothing to score.")
    cells, flags = yield from stage("Reading", 0.15, read_cells(model.inputs, table, rows))
    predictions = yield from stage("Predicting", 0.75, predict_cells(model.predictor, cells, flags))
    actual = answers[rows].astype(np.intp) if model.classes else answers[rows]
    baselines = {
        key: np.broadcast_to(guess, (len(rows), *np.shape(guess)))
        for key, guess in (model.guesses or constant_guesses(target, actual)).items()
        if key != "geometric"
    }
    scores = score(target, predictions, actual, baselines, None, {}, positive=model.positive)
    searching = find_shifts(model.inputs, model.profiles, cells)
    shifts = yield from stage("Looking for shifts", 0.1, searching)
    said = [claim_sentences(scores, target, f"this table's {counted(len(rows), 'row')}")]
    left_out = ""
    if unknown := table.rows - len(rows) - int(is_empty.sum()):
        left_out = f"That leaves out {counted(unknown, 'row')} whose {name} it can never predict."
        said.append(left_out)
    if model.scores:
        said.append(comparison_sentence(scores, model.scores, target.time_format))
    if scores.coverage is not None:
        said.append(f"Its 90% ranges hold {scores.coverage:.0%} of the rows.")
    notes = []
    if skipped := int(is_empty.sum()):
        notes.append(f"Skipped {counted(skipped, 'row')} with no {name}.")
    if model.profiles:
        said.append(_shift_sentence(shifts))
    else:
        notes.append("This model file is too old to show which inputs have shifted. Train again.")
    headline = " ".join(filter(None, [*said, model.leak.sentence if model.leak else ""]))
    tested = None
    if len(model.classes) == 2:
        probs = predictions.class_probabilities()
        tested = tradeoff_of(probs, actual, model.positive, model.threshold)
    policies = _policies(model, scores, tested)
    verdict = verdict_on(model, scores, tested, policies, "rows like those in this table")
    method = [f"It was tested on this table's {counted(len(rows), 'row')}.", left_out]
    method += [_beside_own_test(model, scores, policies), _shift_sentence(shifts) if shifts else ""]
    verdict = replace(verdict, method=" ".join(filter(None, method)))
    return Evaluation(
        headline, scores, rows, actual, predictions, shifts, tuple(notes), verdict, policies
    )
