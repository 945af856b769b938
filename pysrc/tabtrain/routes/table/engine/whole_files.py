"""What a model does with a whole table: predict it, fill its blanks, or be scored on it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from tabtrain.assumptions import AmbiguousError
from tabtrain.engine.job_experiment import scatter_chart
from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Grid, Prose
from tabtrain.routes.table.engine.charts import unit_of
from tabtrain.routes.table.engine.grids import confusion_summary
from tabtrain.routes.table.engine.ranked import RankedList
from tabtrain.routes.table.engine.results import EVALUATION_PANELS, Result
from tabtrain.routes.table.engine.threshold import policies_grid
from tabtrain.routes.table.messages import (
    EvaluateFile,
    FillBlanks,
    Offered,
    PredictFile,
    SaveRanked,
)
from tabtrain.steps import Steps, stage, staged
from tabtrain.studio.engine.transfers import Transfers
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.sheet.engine.decisions import decisions_in, plain_notes
from tabtrain.studio.sheet.messages import Decisions
from tabtrain.tables.deciding.filling import fill_with
from tabtrain.tables.deciding.ranking import Ranking, orders
from tabtrain.tables.evaluating import evaluate_steps
from tabtrain.tables.model import Model
from tabtrain.tables.predictions_sheet import flag_summary, predictions_sheet
from tabtrain.tables.reading import ReadOptions, read_table_steps
from tabtrain.tables.table import Table
from tabtrain.tables.writing.saving import own_suffix, plan_output
from tabtrain.tables.writing.sheet import Sheet
from tabtrain.words import clipped, counted, some_of

Answer = TypeVar("Answer")
_MOST_SHIFTS, _MOST_DOTS = 30, 1500


def _offer(
    transfers: Transfers, topic: str, sheet: Sheet, said: Sequence[str], notes: Sequence[str] = ()
) -> Steps[Offered]:
    suffix = own_suffix(sheet)
    output = yield from plan_output(sheet, suffix)
    transfers.offer(topic, ((0.5 + done / 2, data) for done, data in output.chunks))
    return Offered(
        suffix, " ".join([*said, *output.notes, output.loss]).strip(), decisions_in(notes)
    )


def or_questions(work: Steps[Answer]) -> Steps[Answer | Decisions]:
    """The work's answer, or the questions that its file leaves open."""
    try:
        return (yield from work)
    except AmbiguousError as error:
        return decisions_in((), error.ambiguities)


@staged
def predict_file(
    model: Model, ranked: RankedList, transfers: Transfers, request: PredictFile
) -> Steps[Offered]:
    ranked.forget()  # an earlier file's
    options = model.read_options(ReadOptions(**request.reading.given()))
    upload = transfers.upload(request.topic)
    table = yield from stage("Reading", 0.2, read_table_steps(upload.content(), options))
    found = yield from stage("Predicting", 0.3, model.predict_steps(table))
    notes = map(for_page, plain_notes(table.notes)[:5])
    said = [f"Predicted {counted(table.rows, 'row')}.", *notes]
    if doubts := [sentence.removesuffix(".") for sentence in flag_summary(found, table)]:
        said.append(f"Flagged: {some_of(doubts, 5)}.")
    sheet = predictions_sheet(model.predictor.target, table, found)
    yield from ranked.begin(Ranking.of(model, table, found, orders(model)[0]), upload.name)
    return (yield from _offer(transfers, request.topic, sheet, said, table.notes))


@staged
def save_ranked(ranked: RankedList, transfers: Transfers, request: SaveRanked) -> Steps[Offered]:
    if not (ranking := ranked.ranking):
        raise TabtrainError("The model has changed. Choose the file again.")
    top = ranking.top(request.length, why=ranking.model.can_explain)
    sheet = yield from stage("Explaining", 0.5, top)
    said = f"It lists {counted(sheet.table.rows, 'row')}."
    return (yield from _offer(transfers, request.topic, sheet, [said]))


@staged
def fill_blanks(
    model: Model, table: Table, transfers: Transfers, request: FillBlanks
) -> Steps[Offered]:
    table = replace(table, named_missing=(*table.named_missing, *request.named))
    filling = yield from stage("Filling", 0.5, fill_with(model, table))
    return (yield from _offer(transfers, request.topic, filling.sheet(), [filling.sentence]))


@staged
def evaluate_file(result: Result, transfers: Transfers, request: EvaluateFile) -> Steps[Decisions]:
    model, upload = result.model, transfers.upload(request.topic)
    result.panels |= dict.fromkeys(EVALUATION_PANELS)  # an earlier file's
    options = ReadOptions(**request.reading.given())
    reading = read_table_steps(upload.content(), model.read_options(options, target=True))
    table = yield from stage("Reading", 0.4, reading)
    found = yield from stage("Testing", 0.6, evaluate_steps(model, table))
    while model is not result.model:  # its threshold was set meanwhile
        found = yield from evaluate_steps(model := result.model, table)
    said = [f"{clipped(upload.name)}:", found.verdict.opening, found.verdict.method]
    said += [found.verdict.leak, *map(for_page, plain_notes(found.notes))]
    shifts = [(clipped(each.name), each.sentence) for each in found.shifts[:_MOST_SHIFTS]]
    some = slice(None, None, len(found.actual) // _MOST_DOTS + 1)
    result.panels |= {
        "evaluation": Prose(" ".join(filter(None, said))),
        "new_scores": Prose(found.headline),
        "new_policies": policies_grid(found.policies),
        "shifts": Grid(("Column", "How"), shifts) if shifts else None,
        "new_confusion": confusion_summary(found.scores, model.classes),
    }
    if not model.classes:
        pairs = found.actual[some], found.predictions.values[some]
        result.panels["new_scatter"] = scatter_chart(*pairs, model.target, unit_of(model))
    return decisions_in(table.notes)
