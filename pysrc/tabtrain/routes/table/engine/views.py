"""The panels of the table page."""

from dataclasses import replace
from typing import Any

from tabtrain.engine.job_experiment import JobExperiment, chances_grid
from tabtrain.protocol.panels import Chart, Field, Form, Grid, Panel, Prose
from tabtrain.routes.table.engine import scripts
from tabtrain.routes.table.engine.form import caution
from tabtrain.routes.table.engine.results import PANELS, Result
from tabtrain.routes.table.engine.workspace import Workspace
from tabtrain.routes.table.messages import (
    CURVES_A_PAGE,
    ColumnPage,
    ModelFacts,
    RunTable,
    TableSetup,
)
from tabtrain.studio.engine.models import Dependencies, ModelStudio
from tabtrain.studio.sheet.engine.decisions import decisions_in
from tabtrain.studio.sheet.engine.experiment import SheetStudio
from tabtrain.studio.sheet.messages import Decisions
from tabtrain.tables.model import Model
from tabtrain.tables.recipe import Recipe
from tabtrain.words import clipped, counted

_CHANGES = {
    "target": "the target",
    "drop": "the columns",
    "keep": "the columns",
    "model": "the model",
    "split_by": "the split",
    "split_as": "the split",
    "test_fraction": "the split",
}


class TableViews(
    ModelStudio[TableSetup, Result], SheetStudio[TableSetup], JobExperiment[TableSetup]
):
    """`job` is set only while a run is under way. What it made is then the result."""

    def __init__(self, setup: TableSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.workspace: Workspace = memory.setdefault("workspace", Workspace())
        self._wanted: Recipe | None = None  # what Train would do
        self._plan: Prose | None = None
        self._series: Prose | None = None
        self._columns: ColumnPage | None = None

    @property
    def model(self) -> Model | None:
        """The finished one, unless the table or the settings would now give another."""
        result, source = self.result, self.workspace.source
        if not result or self.job:
            return None
        if source and (not result.provenance or self.outdated_because()):
            return None
        return result.model

    def view(self, name: str) -> Panel | None:
        if name in PANELS:
            return self._view_result(name)
        if name.startswith("curve"):
            return self._view_curve(int(name.removeprefix("curve")))
        return super().view(name)

    def view_facts(self) -> ModelFacts | None:
        if not (result := self.result):
            return None
        return replace(result.facts, outdated=bool(self.outdated_because()))

    def view_decisions(self) -> Decisions | None:
        """Only a model of the loaded table, as it is set up now, has changes to offer."""
        if not (result := self.result):
            return None
        if result.provenance and self.workspace.source and self.model:
            return result.decisions
        return Decisions([replace(each, changes=()) for each in result.decisions.assumptions])

    def view_series(self) -> Prose | None:
        return self._series

    def view_columns(self) -> ColumnPage | None:
        return self._columns

    def view_plan(self) -> Prose | None:
        return self._plan

    def view_code(self) -> Prose | None:
        """Not a Code panel, whose link to the console would put names in an address."""
        if not ((source := self.workspace.source) and self._wanted):
            return None
        recipe, card, result = self._wanted, source.sheet.card, self.result
        if self.model and result and result.choice:
            recipe = replace(recipe, **result.choice.options())
        return Prose(scripts.training_script(card.name, card.reading.given(), recipe))

    def view_runs(self) -> RunTable | None:
        return self.workspace.runs.table(self.result)

    def view_blanks(self) -> Prose | None:
        result, source = self.result, self.workspace.source
        if not (result and source and result.model.target in source.table):
            return None
        gaps = source.gaps(result.model.target)
        if not (len(gaps.rows) or gaps.left):
            return None
        sureness = "its probability" if result.model.classes else "a 90% range"
        said = (
            f"{clipped(gaps.name)} is empty in {counted(len(gaps.rows), 'row')} of "
            f"{clipped(source.sheet.card.name)}. You get the same sheet back with each of them "
            f"filled, marked, and with {sureness} beside it."
        )
        if gaps.left:
            said += f" A cell that says “{clipped(gaps.left[0][0])}” is left, unless you choose it."
        return Prose(said)

    def view_left(self) -> Decisions | None:
        result, source = self.result, self.workspace.source
        if not (result and source and result.model.target in source.table):
            return None
        return decisions_in(source.gaps(result.model.target).assumptions)

    def dependencies(self) -> Dependencies:
        source = self.workspace.source
        return (
            {"table": source.fingerprint, **vars(self._wanted)} if source and self._wanted else {}
        )

    def outdated_because(self) -> str:
        """What has changed since the model was trained here, if anything."""
        if "table" in (changed := self.changed_dependencies()):
            return "the table, or how it is read, has changed since it was trained"
        changes = dict.fromkeys(_CHANGES.get(name, "a setting") for name in changed)
        return f"{' and '.join(changes)} changed after it was trained" if changes else ""

    def view_stale(self) -> Prose | None:
        if not (result := self.result) or self.model:
            return None
        name = clipped(result.model.target)
        if self.job:
            return Prose(f"This is the earlier model of {name}, until the run finishes.")
        if because := self.outdated_because():
            return Prose(
                f"Out of date: this is the earlier model of {name}, and {because}. "
                "Press Train for a new one."
            )
        return Prose(f"This model of {name} was opened or restored, not trained just now.")

    def view_loss(self) -> Chart | None:
        if self.job:
            return super().view_loss() if self.job.recipe.network else None
        chart = self._view_result("loss")
        return chart if self.model and isinstance(chart, Chart) else None

    def _view_result(self, name: str) -> Panel | None:
        return self.result.panels.get(name) if self.result else None

    def view_pager(self) -> Form | None:
        count = len(self.result.curves) if self.result else 0
        options = [
            (str(start), f"{start + 1} to {min(start + CURVES_A_PAGE, count)} of {count}")
            for start in range(0, count, CURVES_A_PAGE)
        ]
        return (
            Form([Field("start", "Columns, by importance", "0", options)]) if options[1:] else None
        )

    def _view_curve(self, place: int) -> Chart | None:
        curves = self.result.curves if self.result else ()
        start = self.workspace.first_curve
        place += start if start < len(curves) else 0
        return curves[place] if place < len(curves) else None

    def view_form(self) -> Form | None:
        return self.result.form if self.result else None

    def view_mistake(self) -> Prose:
        return Prose(self.workspace.row.problem)

    def view_caution(self) -> Prose | None:
        result, prediction = self.result, self.workspace.row.prediction
        return (
            Prose(caution(result.model, result.form, prediction)) if result and prediction else None
        )

    def view_chances(self) -> Grid | None:
        result, prediction = self.result, self.workspace.row.prediction
        if not (result and result.model.classes and prediction):
            return None
        return chances_grid(result.model, prediction)

    def view_why(self) -> Chart | None:
        return self.workspace.row.why_chart

    def view_base(self) -> Prose | None:
        return self.workspace.row.why_sentence
