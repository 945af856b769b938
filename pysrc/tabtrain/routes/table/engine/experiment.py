"""The user's own table, through the same job as on the command line."""

from collections.abc import Iterator
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Readout, Readouts, Request, RunState
from tabtrain.routes.table import messages
from tabtrain.routes.table.engine.profile import Profile, profile_table
from tabtrain.routes.table.engine.report import report_of
from tabtrain.routes.table.engine.results import Result, opened_result, trained_result
from tabtrain.routes.table.engine.scripts import console_script
from tabtrain.routes.table.engine.threshold import threshold_panels
from tabtrain.routes.table.engine.views import TableViews
from tabtrain.routes.table.engine.whole_files import (
    evaluate_file,
    fill_blanks,
    or_questions,
    predict_file,
    save_ranked,
)
from tabtrain.score_words import Metric
from tabtrain.steps import Steps, stage, staged
from tabtrain.studio.engine.models import check_model_size
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.messages import Report
from tabtrain.studio.sheet.engine.sheet import Sheet, read_sheet
from tabtrain.studio.sheet.messages import MakeScript, ReadSheet
from tabtrain.tables.deciding.surprises import check_every_row
from tabtrain.tables.evaluation.sentences import without_rounding_error
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.reading import check_size
from tabtrain.tables.workload import warm_up_for_training
from tabtrain.tables.writing.spelling import spell_predictions, spell_span

_READOUTS: dict[Metric, Readout] = {"auc": "auc", "accuracy": "accuracy", "mae": "test-error"}
_SLOW_ROWS = 1000  # from here, workers start before Train is pressed


class TableFit(TableViews):
    KIND = "table"
    SIZE_CHECKS = dict.fromkeys(("source", "batch", "evaluate"), check_size)
    SIZE_CHECKS["model"] = check_model_size

    def steps(self) -> Iterator[bool]:
        """No step is held back to be watched, so the run is always at full speed."""
        self.require_unambiguous_sheet()
        preview = self.preview
        assert preview
        if preview.choices.lacks_split_column:
            raise TabtrainError("Choose the column to split by.")
        job = self.job = Job(preview.profile.table, preview.recipe)
        try:
            result = yield from self.with_progress(self._train(job, preview.profile))
            result.loss_chart, result.epochs = self.loss_panel(), self.epoch
        finally:
            self.job = None  # it holds a copy of the table
        result.depend_on(preview.dependencies)
        result.keep_threshold_of(self.result)
        self.use(result)
        self.workspace.runs.add(result)

    @staged
    def _train(self, job: Job, profile: Profile) -> Steps[Result]:
        yield from stage("Training", 0.9, self.run(job))
        job.stage = "Finding out what it learned"
        return (yield from stage(job.stage, 0.1, trained_result(job, profile)))

    def is_live(self) -> bool:
        return self.setup.network is not None

    def activity(self) -> str:
        return self.job.stage if self.job else "Starting"

    def next_step(self, state: RunState) -> str:
        if not self.sheet:
            return "" if self.result else "Start with a table: your own, or a sample."
        if self.sheet.card.questions:
            return "Answer the question below, then press Train."
        return "Finished." if self.model else "Ready. Check the target, then press Train."

    def readouts(self) -> Readouts:
        readouts, result = super().readouts(), self.result
        if not result:
            return readouts
        if self.model:
            readouts["epoch"] = result.epochs
        target, scores = result.model.predictor.target, result.model.scores
        if scores and not (self.job or self.changed_dependencies()):
            readouts.pop("accuracy", None)
            value = without_rounding_error(scores, scores.model[scores.headline_metric])
            readouts[_READOUTS[scores.headline_metric]] = (
                spell_span(value, target.time_format) if target.time_format else value
            )
        if prediction := self.workspace.row.prediction:
            values = prediction.values[:1]
            in_words = target.classes or target.time_format
            readouts["prediction"] = (
                spell_predictions(target, values)[0] if in_words else values[0].item()
            )
        return readouts

    def opened(self, model: Model, data: bytes) -> Result:
        return self.workspace.runs.with_file(data) or opened_result(model, data)

    def use(self, result: Result | None) -> None:
        super().use(result)
        self.workspace.ranked.keep_if_of(result.model if result else None)
        if result:
            self.workspace.row.predict(result.model, result.form)
        else:
            self.workspace.row.forget()

    def report(self) -> Report:
        return report_of(self.finished(), self.outdated_because())

    def answer(self, request: Request[Any]) -> object:
        workspace, transfers, ranked = self.workspace, self.transfers, self.workspace.ranked
        match request:
            case messages.ShowColumns():
                workspace.columns = request
                if self.preview:
                    self.preview.show_columns(request)
            case messages.ShowCurves(start):
                workspace.first_curve = start
            case messages.PredictRow(entries):
                workspace.row.entries |= entries
                self.use(self.result)
                return workspace.row.explain()
            case messages.TryThreshold(threshold):
                self.finished().panels |= threshold_panels(self.finished().model, threshold)
            case messages.SetThreshold():
                self.finished().set_threshold(request)
                self.use(self.result)
            case messages.EvaluateFile():
                return or_questions(evaluate_file(self.finished(), transfers, request))
            case messages.PredictFile():
                return or_questions(predict_file(self.finished().model, ranked, transfers, request))
            case messages.ShowRanked():
                return ranked.show(request)
            case messages.SaveRanked():
                return save_ranked(ranked, transfers, request)
            case messages.FillBlanks():
                return fill_blanks(self.finished().model, self.loaded().table, transfers, request)
            case messages.CheckEveryRow():
                return self._check_every_row()
            case messages.BringBack(number):
                self.use(workspace.runs.find(number))
            case MakeScript(table_file, model_file):
                reading = self.sheet.card.reading.given() if self.sheet else {}
                return console_script(table_file, reading, model_file)
            case _:
                return super().answer(request)
        return None

    @staged
    def read(self, upload: Upload, request: ReadSheet) -> Steps[None]:
        sheet = yield from stage("Reading", 0.9, read_sheet(upload, request, self.sheet))
        if sheet.table.rows >= _SLOW_ROWS:
            warm_up_for_training(sheet.table.rows)
        profile = yield from stage("Describing the columns", 0.1, profile_table(sheet))
        self.use_sheet(sheet)
        self.use_profile(profile)

    def use_sheet(self, sheet: Sheet | None) -> None:
        super().use_sheet(sheet)
        self.use_profile(None)

    def _check_every_row(self) -> Steps[None]:
        result, table = self.finished(), self.loaded().table
        result.list_surprises((yield from check_every_row(table, result.model.recipe)), table)


EXPERIMENT = TableFit
