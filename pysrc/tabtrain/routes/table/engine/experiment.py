"""The user's own table, through the same job as on the command line."""

from collections.abc import Callable, Generator, Iterator
from functools import partialmethod
from typing import Any, TypeVar

from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Readouts, RunState
from tabtrain.protocol.panels import Prose
from tabtrain.protocol.wire import encode
from tabtrain.routes.table.engine import scripts
from tabtrain.routes.table.engine.desk import Answer
from tabtrain.routes.table.engine.form import predict_entries
from tabtrain.routes.table.engine.results import trained_result
from tabtrain.routes.table.engine.source import plan_sentence
from tabtrain.routes.table.engine.views import TableViews
from tabtrain.routes.table.engine.words import clipped, errors_for_page
from tabtrain.routes.table.messages import (
    TableRecipe,
)
from tabtrain.steps import Steps, within
from tabtrain.tables.job import Job
from tabtrain.tables.preview import Role, infer_task
from tabtrain.tables.recipe import Network, Recipe

T = TypeVar("T")
_TRAINED = 0.85  # on the progress bar; explaining takes the rest
_ACTIVITIES = {"table": "Reading", "model": "Opening", "batch": "Predicting the rows of"}


def _tracked(steps: Steps[T], note: Callable[[float], None]) -> Generator[bool, None, T]:
    while True:
        try:
            note(next(steps))
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield False


class TableFit(TableViews):
    def __init__(self, recipe: TableRecipe, memory: dict[str, Any]) -> None:
        super().__init__(recipe, memory)
        self._roles: list[Role] = []
        self._fraction = 0.0
        self._transfers: dict[str, float] = {}  # the fraction done, by purpose
        self._make_plan()
        self._predict()

    def _make_plan(self) -> None:
        if not (source := self.desk.source):
            return
        choices = self.recipe.choices.within(source.card.names, source.card.suggested)
        options = {name: value for name, value in vars(choices).items() if value}
        options |= self.recipe.options
        if self.recipe.network and (network := Network(**self.recipe.network)) != Network():
            options["model"] = network
        wanted = self._wanted = Recipe(**options)
        self._roles = source.roles(wanted)
        task = wanted.task or infer_task(source.table[wanted.target])
        self._plan = Prose(plan_sentence(source, wanted, self._roles, task))
        self.ask_columns(self.desk.forms.get("columns", {}), b"")

    def steps(self) -> Iterator[bool]:
        """No step is held back to be watched, so the run is always at full speed."""
        source = self.desk.source
        if not (source and self._wanted):
            raise TabtrainError("There is no table yet. Choose a file, or try a sample.")
        if source.card.questions:
            raise TabtrainError("The file can be read in two ways. Answer the question above.")
        job = self.job = Job(source.table, self._wanted)
        try:
            with errors_for_page():
                yield from _tracked(within(job.run(), 0, _TRAINED), self._set_fraction)
                job.stage = "Finding out what it learned"
                explaining = within(trained_result(job, source.card.ticket), _TRAINED, 1)
                result = yield from _tracked(explaining, self._set_fraction)
            result.panels["loss"], result.epochs = self.view_loss(), self.epoch
        finally:
            self.job = None  # it holds a copy of the table
        self.desk.result = result
        self._predict()

    def _set_fraction(self, fraction: float) -> None:
        self._fraction = fraction

    def progress(self) -> float:
        return next(iter(self._transfers.values()), self._fraction)

    def status(self, state: RunState) -> str:
        for purpose in self._transfers:
            if upload := self.desk.uploads.get(purpose):
                return f"{_ACTIVITIES[purpose]} {clipped(upload.name)}…"
        if state in ("running", "paused"):
            return (
                "Paused." if state == "paused" else f"{self.job.stage if self.job else 'Starting'}…"
            )
        if not self.desk.source:
            return "" if self.desk.result else "Start with a table: your own, or a sample."
        if self.desk.source.card.questions:
            return "Answer the question above, then press Train."
        return "Finished." if self.model else "Ready. Check the target, then press Train."

    def readouts(self) -> Readouts:
        result = self.desk.result
        readouts = super().readouts()
        if result and self.model:
            readouts["epoch"] = result.epochs
        if result and self.prediction:
            value, classes = self.prediction.values[0].item(), result.model.classes
            readouts["prediction"] = classes[value] if classes else value
        return readouts

    def _transfer(
        self, purpose: str, values: dict[str, str], data: bytes
    ) -> Generator[bool, None, Answer]:
        self._transfers.setdefault(purpose, 0.0)
        answer = yield from _tracked(
            self.desk.transfer(purpose, values, data),
            lambda fraction: self._transfers.update({purpose: fraction}),
        )
        if values["step"] == "end":
            del self._transfers[purpose]
        elif values["step"] == "read" and purpose != "batch":
            self._make_plan()
            self._predict()
        return answer

    ask_table = partialmethod(_transfer, "table")
    ask_model = partialmethod(_transfer, "model")
    ask_batch = partialmethod(_transfer, "batch")

    def ask_forget(self, values: dict[str, str], data: bytes) -> None:
        self.desk.result = None
        self._predict()

    def ask_columns(self, values: dict[str, str], data: bytes) -> None:
        self.desk.forms["columns"] = values
        if source := self.desk.source:
            find, show, page = (values.get(name, "") for name in ("find", "show", "page"))
            self._columns = source.page(self._roles, find, show, int(page or 0))

    def ask_curves(self, values: dict[str, str], data: bytes) -> None:
        self.desk.forms["curves"] = values

    def ask_predict(self, values: dict[str, str], data: bytes) -> None:
        if values != self.desk.forms.get("predict"):
            self.desk.forms["predict"] = values
            self._predict()

    def _predict(self) -> None:
        self.prediction, self._entry_problem = None, ""
        if result := self.desk.result:
            try:
                entries = self.desk.forms.get("predict", {})
                self.prediction = predict_entries(result.model, result.form, entries)
            except TabtrainError as error:
                self._entry_problem = str(error)

    def ask_export(self, values: dict[str, str], data: bytes) -> Answer:
        from tabtrain.exports.python import to_python
        from tabtrain.exports.tfjs import to_tfjs_zip

        result, kind = self.desk.finished(), values["kind"]
        if kind == "report":
            return kind, encode([result.panels, result.curves])
        with errors_for_page():
            return kind, to_python(result.model).encode() if kind == "python" else to_tfjs_zip(
                result.model
            )

    def ask_console(self, values: dict[str, str], data: bytes) -> Answer:
        reading = self.desk.source.reading if self.desk.source else {}
        code = scripts.console_script(values.get("table"), reading, values.get("model"))
        return "console", code.encode()


EXPERIMENT = TableFit
