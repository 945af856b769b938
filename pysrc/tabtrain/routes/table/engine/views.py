"""The panels of the table page, and what they are made from."""

from dataclasses import dataclass, field, replace
from typing import Any

from tabtrain.engine.experiment import panel
from tabtrain.engine.job_experiment import JobExperiment
from tabtrain.protocol.panels import Chart, Field, Form, Panel, Prose
from tabtrain.routes.table.engine.one_row import OneRow
from tabtrain.routes.table.engine.profile import Profile, plan_sentence
from tabtrain.routes.table.engine.ranked import RankedList
from tabtrain.routes.table.engine.results import PANELS, Result
from tabtrain.routes.table.engine.runs import Runs
from tabtrain.routes.table.engine.scripts import training_script
from tabtrain.routes.table.messages import (
    CURVES_A_PAGE,
    ModelFacts,
    RunTable,
    ShowColumns,
    TableSetup,
    TwoClasses,
)
from tabtrain.studio.engine.models import ModelStudio, checksums
from tabtrain.studio.messages import Dependencies
from tabtrain.studio.sheet.engine.decisions import decisions_in
from tabtrain.studio.sheet.engine.experiment import SheetStudio
from tabtrain.studio.sheet.messages import Decisions
from tabtrain.tables.deciding.gaps import Gaps
from tabtrain.tables.model import Model
from tabtrain.tables.recipe import Network, Recipe
from tabtrain.words import clipped, counted

_CHANGES = {"target": "the target", "model": "the model"}
_CHANGES |= dict.fromkeys(("drop", "keep"), "the columns")
_CHANGES |= dict.fromkeys(("split_by", "split_as", "test_fraction"), "the split")
_CURVES = [f"curve{place}" for place in range(CURVES_A_PAGE)]
_FORECAST = "To see what comes next, use the forecast page."


@dataclass
class Workspace:
    """What outlives a change of settings, besides the sheet and the model."""

    profile: Profile | None = None
    runs: Runs = field(default_factory=Runs)
    # What the forms last asked, so that a new experiment shows the same until they ask again.
    columns: ShowColumns = field(default_factory=ShowColumns)
    first_curve: int = 0
    row: OneRow = field(default_factory=OneRow)
    ranked: RankedList = field(default_factory=RankedList)


class Preview:
    """What Train would do with a table and a setup."""

    def __init__(self, profile: Profile, setup: TableSetup, query: ShowColumns) -> None:
        self.profile = profile
        self.choices = setup.choices.within(profile.table.names, profile.suggested)
        options = self.choices.options() | setup.options
        if self.choices.lacks_split_column:
            del options["split_as"]
        if setup.network and (network := Network(**setup.network)) != Network():
            options["model"] = network
        classes, positive = profile.two_classes(self.choices), options.pop("positive", "")
        self.recipe = Recipe(**options, positive=positive if positive in classes else None)
        self.dependencies = checksums(table=profile.checksum, **vars(self.recipe))
        self._roles, target = profile.roles(self.recipe), self.recipe.target
        self.panels: dict[str, Panel] = {
            "plan": Prose(plan_sentence(profile, self.recipe, self._roles))
        }
        if classes:
            self.panels["classes"] = TwoClasses(classes, self.recipe.positive or "")
        if profile.is_series(target):
            offer = f"{clipped(target)} looks like a series over time. {_FORECAST}"
            self.panels["series"] = Prose(offer)
        self.show_columns(query)

    def show_columns(self, query: ShowColumns) -> None:
        self.panels["columns"] = self.profile.page(self._roles, query)


class TableViews(
    ModelStudio[TableSetup, Result], SheetStudio[TableSetup], JobExperiment[TableSetup]
):
    """`job` is set only while a run is under way. What it made is then the result."""

    def __init__(self, setup: TableSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.workspace: Workspace = memory.setdefault("workspace", Workspace())
        self.use_profile(self.workspace.profile)

    def use_profile(self, profile: Profile | None) -> None:
        self.workspace.profile = profile
        self.preview = Preview(profile, self.setup, self.workspace.columns) if profile else None

    @property
    def model(self) -> Model | None:
        """The finished one, unless the table or the settings would now give another."""
        if not self.result or self.job or self.changed_dependencies():
            return None
        return self.result.model if self.result.provenance or not self.sheet else None

    def dependencies(self) -> Dependencies:
        return self.preview.dependencies if self.preview else {}

    def outdated_because(self) -> str:
        """What has changed since the model was trained here, if anything."""
        if "table" in (changed := self.changed_dependencies()):
            return "the table, or how it is read, has changed since it was trained"
        changes = dict.fromkeys(_CHANGES.get(name, "a setting") for name in changed)
        return f"{' and '.join(changes)} changed after it was trained" if changes else ""

    @panel(*PANELS)
    def result_panel(self, name: str) -> Panel | None:
        return self.result.panels.get(name) if self.result else None

    @panel("form", "mistake", "caution", "chances", "why", "base")
    def row_panel(self, name: str) -> Panel | None:
        return self.workspace.row.panels.get(name)

    @panel("ranked", "ranked_row", "ranked_why", "ranked_base")
    def ranked_panel(self, name: str) -> Panel | None:
        return self.workspace.ranked.panels.get(name)

    @panel("plan", "series", "columns", "classes")
    def preview_panel(self, name: str) -> Panel | None:
        return self.preview.panels.get(name) if self.preview else None

    @panel("facts")
    def facts_panel(self) -> ModelFacts | None:
        outdated = bool(self.changed_dependencies())
        return replace(self.result.facts, outdated=outdated) if self.result else None

    @panel("decisions")
    def decisions_panel(self) -> Decisions | None:
        """Only a model of the loaded table, as it is set up now, has changes to offer."""
        if not (result := self.result):
            return None
        if self.sheet and self.model:
            return result.decisions
        return Decisions([replace(each, changes=()) for each in result.decisions.assumptions])

    @panel("code")
    def code_panel(self) -> Prose | None:
        """Not a Code panel, whose link to the console would put names in an address."""
        if not self.preview:
            return None
        recipe, card = self.preview.recipe, self.loaded().card
        if self.model and (rule := self.finished().threshold_rule):
            recipe = replace(recipe, **rule.options())
        return Prose(training_script(card.name, card.reading.given(), recipe))

    @panel("runs")
    def runs_panel(self) -> RunTable | None:
        return self.workspace.runs.table(self.result)

    def _gaps(self) -> Gaps | None:
        """The loaded table's cells that the model could fill."""
        result, profile = self.result, self.workspace.profile
        if result and profile and result.model.target in profile.table:
            return profile.gaps(result.model.target)
        return None

    @panel("blanks")
    def blanks_panel(self) -> Prose | None:
        if not ((gaps := self._gaps()) and (len(gaps.rows) or gaps.left)):
            return None
        sureness = "its probability" if self.finished().model.classes else "a 90% range"
        said = (
            f"{clipped(gaps.name)} is empty in {counted(len(gaps.rows), 'row')} of "
            f"{clipped(self.loaded().card.name)}. You get the same sheet back with each of them "
            f"filled, marked, and with {sureness} beside it."
        )
        if gaps.left:
            said += f" A cell that says “{clipped(gaps.left[0][0])}” is left, unless you choose it."
        return Prose(said)

    @panel("left")
    def left_panel(self) -> Decisions | None:
        return decisions_in(gaps.assumptions) if (gaps := self._gaps()) else None

    @panel("stale")
    def stale_panel(self) -> Prose | None:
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

    @panel("loss")
    def loss_panel(self) -> Chart | None:
        if self.job:
            return super().loss_panel() if self.job.recipe.network else None
        return self.finished().loss_chart if self.model else None

    @panel("pager")
    def pager_panel(self) -> Form | None:
        count = len(self.result.curves) if self.result else 0
        options = [
            (str(start), f"{start + 1} to {min(start + CURVES_A_PAGE, count)} of {count}")
            for start in range(0, count, CURVES_A_PAGE)
        ]
        pager = Form([Field("start", "Columns, by importance", "0", options)])
        return pager if len(options) > 1 else None

    @panel(*_CURVES)
    def curve_panel(self, name: str) -> Chart | None:
        curves, start = self.result.curves if self.result else (), self.workspace.first_curve
        place = _CURVES.index(name) + (start if start < len(curves) else 0)
        return curves[place] if place < len(curves) else None
