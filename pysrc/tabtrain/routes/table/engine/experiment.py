"""The user's own table, through the same job as on the command line."""

from collections.abc import Iterator
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Readouts, Request, RunState
from tabtrain.protocol.panels import Prose
from tabtrain.routes.table.engine import scripts
from tabtrain.routes.table.engine.decision import decision_panels
from tabtrain.routes.table.engine.report import report_of
from tabtrain.routes.table.engine.results import Result, opened_result, shown_scores, trained_result
from tabtrain.routes.table.engine.source import Source, described, plan_sentence
from tabtrain.routes.table.engine.views import TableViews
from tabtrain.routes.table.engine.whole_files import (
    asking,
    evaluate_file,
    fill_blanks,
    predict_file,
)
from tabtrain.routes.table.messages import (
    BringBack,
    CheckEveryRow,
    EvaluateFile,
    FillBlanks,
    MakeConsoleCode,
    PredictFile,
    PredictRow,
    SetThreshold,
    ShowColumns,
    ShowCurves,
    TableSetup,
    TryThreshold,
)
from tabtrain.steps import Steps, stage, staged
from tabtrain.studio.engine.models import check_model_size
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.messages import Report
from tabtrain.studio.sheet.engine.sheet import Sheet, read_sheet
from tabtrain.studio.sheet.messages import ReadSheet
from tabtrain.tables.deciding.surprises import check_every_row
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.spelling import spell_span
from tabtrain.tables.preview import Role, infer_task
from tabtrain.tables.reading import check_size
from tabtrain.tables.recipe import Network, Recipe
from tabtrain.tables.workload import warm_up_for_training
from tabtrain.words import clipped

_FORECAST = "To see what comes next, use the forecast page."
_SLOW_ROWS = 1000  # from here, workers start before Train is pressed


def _headline_figure(scores: Scores, clock: str) -> Readouts:
    """Accuracy says little where one class is rare."""
    if scores.is_lopsided:
        return {"auc": scores.model.auc or 0.0}
    if scores.model.accuracy is not None:
        return {"accuracy": scores.model.accuracy}
    error = scores.model.mae or 0.0
    return {"test-error": spell_span(error, clock) if clock else error}


class TableFit(TableViews):
    KIND = "table"
    SIZE_CHECKS = {"model": check_model_size} | dict.fromkeys(
        ("source", "batch", "evaluate"), check_size
    )

    def __init__(self, setup: TableSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._roles: list[Role] = []
        self._lacks_split_column = False
        self._make_plan()

    def _make_plan(self) -> None:
        if not (source := self.workspace.source):
            return
        choices = self.setup.choices.within(source.sheet.card.names, source.suggested)
        options = choices.options() | self.setup.options
        self._lacks_split_column = choices.lacks_split_column
        if choices.lacks_split_column:
            del options["split_as"]
        if self.setup.network and (network := Network(**self.setup.network)) != Network():
            options["model"] = network
        wanted = self._wanted = Recipe(**options)
        self._roles = source.roles(wanted)
        task = wanted.task or infer_task(source.table[wanted.target], source.table)
        self._plan = Prose(plan_sentence(source, wanted, self._roles, task))
        self._series = None
        if source.is_series(wanted.target):
            self._series = Prose(
                f"{clipped(wanted.target)} looks like a series over time. {_FORECAST}"
            )
        self._show_columns()

    def steps(self) -> Iterator[bool]:
        """No step is held back to be watched, so the run is always at full speed."""
        self.require_unambiguous_sheet()
        source, dependencies = self.workspace.source, self.dependencies()
        assert source
        assert self._wanted
        if self._lacks_split_column:
            raise TabtrainError("Choose the column to split by.")
        job = self.job = Job(source.table, self._wanted)
        try:
            result = yield from self.with_progress(self._train(job, source))
            result.panels["loss"], result.epochs = self.view_loss(), self.epoch
        finally:
            self.job = None  # it holds a copy of the table
        result.dependencies = dependencies
        result.keep_threshold_of(self.result)
        self.use(result)
        self.workspace.runs.add(result)

    @staged
    def _train(self, job: Job, source: Source) -> Steps[Result]:
        yield from stage("Training", 0.9, self.run(job))
        job.stage = "Finding out what it learned"
        return (yield from stage(job.stage, 0.1, trained_result(job, source)))

    def is_live(self) -> bool:
        return self.setup.network is not None

    def activity(self) -> str:
        return self.job.stage if self.job else "Starting"

    def next_step(self, state: RunState) -> str:
        if not self.workspace.source:
            return "" if self.result else "Start with a table: your own, or a sample."
        if self.workspace.source.sheet.card.questions:
            return "Answer the question below, then press Train."
        return "Finished." if self.model else "Ready. Check the target, then press Train."

    def readouts(self) -> Readouts:
        readouts, result = super().readouts(), self.result
        if not result:
            return readouts
        if self.model:
            readouts["epoch"] = result.epochs
        if (scores := result.model.scores) and not (self.job or self.outdated_because()):
            readouts.pop("accuracy", None)
            readouts |= _headline_figure(shown_scores(scores), result.model.predictor.target.clock)
        if prediction := self.workspace.row.prediction:
            target, values = result.model.predictor.target, prediction.values[:1]
            in_words = target.classes or target.clock
            readouts["prediction"] = target.spell(values)[0] if in_words else values[0].item()
        return readouts

    def opened(self, model: Model, data: bytes) -> Result:
        return opened_result(model, data)

    def use(self, result: Result | None) -> None:
        super().use(result)
        if result:
            self.workspace.row.predict(result.model, result.form)
        else:
            self.workspace.row.forget()

    def report(self) -> Report:
        return report_of(self.finished(), self.outdated_because())

    def answer(self, request: Request[Any]) -> object:
        workspace = self.workspace
        match request:
            case ShowColumns():
                workspace.columns = request
                self._show_columns()
            case ShowCurves(start):
                workspace.first_curve = start
            case PredictRow(entries):
                workspace.row.entries = entries
                self.use(self.result)
                return workspace.row.explain()
            case TryThreshold(threshold):
                result = self.finished()
                result.panels |= decision_panels(result.model, threshold)
            case SetThreshold():
                self.finished().set_threshold(request)
                self.use(self.result)
            case EvaluateFile():
                return asking(evaluate_file(self.finished(), self.transfers, request))
            case PredictFile():
                model = self.finished().model
                return asking(predict_file(model, self.transfers, request))
            case FillBlanks():
                return fill_blanks(
                    self.finished().model, self.loaded().table, self.transfers, request
                )
            case CheckEveryRow():
                return self._check_every_row()
            case BringBack(number):
                self.use(workspace.runs.find(number))
            case MakeConsoleCode(table_file, model_file):
                reading = self.sheet.card.reading.given() if self.sheet else {}
                return scripts.console_script(table_file, reading, model_file)
            case _:
                return super().answer(request)
        return None

    @staged
    def read(self, upload: Upload, request: ReadSheet) -> Steps[None]:
        sheet = yield from stage("Reading", 0.9, read_sheet(upload, request, self.sheet))
        if sheet.table.rows >= _SLOW_ROWS:
            warm_up_for_training(sheet.table.rows)
        self.workspace.source = yield from stage("Describing the columns", 0.1, described(sheet))
        self.use_sheet(sheet)

    def use_sheet(self, sheet: Sheet | None) -> None:
        super().use_sheet(sheet)
        if sheet is None:
            self.workspace.source = self._wanted = self._plan = self._columns = self._series = None
        self._make_plan()

    def _check_every_row(self) -> Steps[None]:
        result, table = self.finished(), self.loaded().table
        result.list_surprises((yield from check_every_row(table, result.model.recipe)), table)

    def _show_columns(self) -> None:
        if source := self.workspace.source:
            asked = self.workspace.columns
            self._columns = source.page(self._roles, asked.find, asked.show, asked.page)


EXPERIMENT = TableFit
