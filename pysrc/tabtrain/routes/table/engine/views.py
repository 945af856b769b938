"""The panels of the table page."""

from functools import partialmethod
from typing import Any

from tabtrain.engine.job_experiment import JobExperiment, chances_grid
from tabtrain.protocol.panels import Chart, Field, Form, Grid, Panel, Prose
from tabtrain.routes.table.engine import scripts
from tabtrain.routes.table.engine.desk import Desk
from tabtrain.routes.table.engine.form import caution
from tabtrain.routes.table.engine.results import PANELS
from tabtrain.routes.table.engine.words import clipped
from tabtrain.routes.table.messages import (
    CURVES_A_PAGE,
    ColumnPage,
    ModelCard,
    TableCard,
    TableRecipe,
)
from tabtrain.tables.model import Model
from tabtrain.tables.recipe import Recipe


class TableViews(JobExperiment[TableRecipe]):
    """`job` is set only while a run is under way. What it made is then on the desk."""

    def __init__(self, recipe: TableRecipe, memory: dict[str, Any]) -> None:
        super().__init__(recipe, memory)
        self.desk: Desk = memory.setdefault("desk", Desk())
        self._wanted: Recipe | None = None  # what Train would do
        self._plan: Prose | None = None
        self._columns: ColumnPage | None = None
        self._entry_problem = ""

    @property
    def model(self) -> Model | None:
        """The finished one, unless the table or the settings would now give another."""
        result, source = self.desk.result, self.desk.source
        if not result or self.job:
            return None
        if source and (result.ticket, result.model.recipe) != (source.card.ticket, self._wanted):
            return None
        return result.model

    def view_table(self) -> TableCard | None:
        return self.desk.source.card if self.desk.source else None

    def view_rows(self) -> Grid | None:
        return self.desk.source.first_rows if self.desk.source else None

    def view_columns(self) -> ColumnPage | None:
        return self._columns

    def view_plan(self) -> Prose | None:
        return self._plan

    def view_code(self) -> Prose | None:
        """Not a Code panel, whose link to the console would put names in an address."""
        if not ((source := self.desk.source) and self._wanted):
            return None
        return Prose(scripts.training_script(source.card.name, source.reading, self._wanted))

    def view_model(self) -> ModelCard | None:
        return self.desk.result.card if self.desk.result else None

    def view_stale(self) -> Prose | None:
        if not (result := self.desk.result) or self.model:
            return None
        name = clipped(result.model.target)
        if self.job:
            return Prose(f"Below is the earlier model of {name}, until this run finishes.")
        if not result.ticket:
            return Prose(
                f"Below is a model of {name} that was opened or restored, not trained just now."
            )
        return Prose(
            f"Out of date: the model of {name} below is from an earlier table or earlier "
            "settings. Press Train for a new one."
        )

    def view_loss(self) -> Chart | None:
        if self.job:
            return super().view_loss() if self.job.recipe.network else None
        chart = self._view_result("loss")
        return chart if self.model and isinstance(chart, Chart) else None

    def _view_result(self, name: str) -> Panel | None:
        return self.desk.result.panels.get(name) if self.desk.result else None

    def view_pager(self) -> Form | None:
        count = len(self.desk.result.curves) if self.desk.result else 0
        options = [
            (str(start), f"{start + 1} to {min(start + CURVES_A_PAGE, count)} of {count}")
            for start in range(0, count, CURVES_A_PAGE)
        ]
        return (
            Form([Field("start", "Columns, by importance", "0", options)]) if options[1:] else None
        )

    def _view_curve(self, place: int) -> Chart | None:
        curves = self.desk.result.curves if self.desk.result else ()
        start = int(self.desk.forms.get("curves", {}).get("start", 0))
        place += start if start < len(curves) else 0
        return curves[place] if place < len(curves) else None

    def view_form(self) -> Form | None:
        return self.desk.result.form if self.desk.result else None

    def view_mistake(self) -> Prose:
        return Prose(self._entry_problem)

    def view_caution(self) -> Prose | None:
        if not ((result := self.desk.result) and self.prediction):
            return None
        return Prose(caution(result.model, result.form, self.prediction))

    def view_chances(self) -> Grid | None:
        if not ((result := self.desk.result) and result.model.classes and self.prediction):
            return None
        return chances_grid(result.model, self.prediction)


for _name in PANELS:
    setattr(TableViews, f"view_{_name}", partialmethod(TableViews._view_result, _name))
for _place in range(CURVES_A_PAGE):
    setattr(TableViews, f"view_curve{_place}", partialmethod(TableViews._view_curve, _place))
