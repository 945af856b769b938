"""A finished model with everything that the page shows of it. It outlives its job and table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from tabtrain.engine.job_experiment import baselines_grid, scatter_chart, some_test_rows
from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Chart, Form, Panel, Prose
from tabtrain.routes.table.engine.charts import (
    importance_chart,
    partial_dependence_charts,
    residuals_chart,
    target_label,
    unit_of,
)
from tabtrain.routes.table.engine.form import prediction_form
from tabtrain.routes.table.engine.grids import (
    coefficients_grid,
    confusion_summary,
    surprises_grid,
    words_grid,
)
from tabtrain.routes.table.engine.profile import Profile, reason_for_page
from tabtrain.routes.table.engine.threshold import THRESHOLD_PANELS, threshold_panels
from tabtrain.routes.table.messages import ModelFacts, SetThreshold
from tabtrain.steps import Steps
from tabtrain.studio.engine.models import ModelResult, export_offers
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import ModelCard
from tabtrain.studio.sheet.engine.decisions import assumed_without_cells, decisions_in, plain_notes
from tabtrain.studio.sheet.messages import Decisions, Reading
from tabtrain.tables.deciding.comparing import Run
from tabtrain.tables.deciding.surprises import Surprises, find_surprises
from tabtrain.tables.explaining import explain
from tabtrain.tables.inspection.coefficients import is_linear
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.table import Table
from tabtrain.words import counted

EVALUATION_PANELS = (
    "evaluation",
    "new_scores",
    "new_policies",
    "shifts",
    "new_scatter",
    "new_confusion",
)
PANELS = (
    *("verdict", "drivers", "advice", "method"),
    *("headline", "split", "leak", "scatter", "residuals", "confusion", "baselines"),
    *("importance", "coefficients", "words", "about", "surprises", "surprising"),
    *EVALUATION_PANELS,
    *THRESHOLD_PANELS,
)
_MOST_CURVES = 60
_MOST_NOTES = 12


@dataclass(frozen=True)
class Provenance:
    """Where a model came from, which its own file does not say."""

    file_name: str
    reading: Reading
    source: str  # the file, its sheet and its rows, in words
    time: datetime
    left_out: Sequence[tuple[str, str]]  # each column, and why
    assumed: Sequence[str]  # about how the file was read, quoting no cell


def provenance(profile: Profile, job: Job) -> Provenance:
    card = profile.sheet.card
    sheet = f", sheet {profile.table.sheet}" if profile.table.sheet else ""
    left_out = [(each.name, reason_for_page(each)) for each in job.plan.roles if each.reason]
    rows = [card.shape]
    if card.reading.skip_rows:
        rows.append(f"rows skipped by choice: {', '.join(card.reading.skip_rows)}")
    if card.reading.last_row:
        rows.append(f"read as far as row {card.reading.last_row:,}")
    source = f"{card.name}{sheet} ({'; '.join(rows)})"
    assumed = assumed_without_cells(profile.table)
    return Provenance(card.name, card.reading, source, datetime.now(), left_out, assumed)


@dataclass(eq=False)
class Result(ModelResult[Model]):
    facts: ModelFacts
    form: Form
    curves: Sequence[Chart]  # of partial dependence
    decisions: Decisions
    epochs: int = 0
    loss_chart: Chart | None = None  # of a hand-set network
    provenance: Provenance | None = None  # if it was trained here
    run: Run | None = None  # its held-out predictions, to compare with other runs
    threshold_rule: SetThreshold | None = None  # if the user set one here
    _versions: dict[int, tuple[Model, SetThreshold | None]] = field(default_factory=dict)

    def set_threshold(self, rule: SetThreshold) -> None:
        self._become(self.model.with_threshold(**rule.options()), rule)

    def return_to(self, data: bytes) -> bool:
        """Take the threshold of a file, if that is this model's with any that it has had."""
        if earlier := self._versions.get(hash(data)):
            self._become(*earlier)
        return self.card.data == data

    def _become(self, model: Model, rule: SetThreshold | None) -> None:
        self._versions[hash(self.card.data)] = self.model, self.threshold_rule
        fresh = opened_result(model, model.to_bytes())
        self.model, self.threshold_rule = model, rule
        self.card = replace(fresh.card, from_file=False, dependencies=self.card.dependencies)
        self.facts.score = fresh.facts.score
        self.panels |= fresh.panels | dict.fromkeys(EVALUATION_PANELS)
        self.run = self.run and replace(self.run, model=model)

    def keep_threshold_of(self, earlier: "Result | None") -> None:
        """The user's budget or costs hold for a new model of the same question."""
        if not (earlier and earlier.threshold_rule and self.model.tradeoff):
            return
        if (earlier.model.target, earlier.model.classes) == (self.model.target, self.model.classes):
            with suppress(TabtrainError):  # a count of rows that the new table does not have
                self.set_threshold(earlier.threshold_rule)

    def list_surprises(self, found: Surprises, table: Table) -> None:
        self.panels["surprising"] = Prose(found.sentence)
        self.panels["surprises"] = surprises_grid(self.model, found, table)
        self.facts.can_check_more_rows = bool(found.unchecked)


def opened_result(model: Model, data: bytes) -> Result:
    """What a model file alone can tell."""
    verdict, said = model.verdict, model.sentences
    card = ModelCard(model.target, model.kind, str(verdict), data, export_offers(model, "table"))
    texts = {"verdict": verdict.opening, "headline": said.score, "split": said.split}
    texts |= {name: getattr(verdict, name) for name in ("drivers", "leak", "advice", "method")}
    panels: dict[str, Panel | None] = {
        **{name: Prose(text) if text else None for name, text in texts.items()},
        "about": _about(model),
        "importance": importance_chart(model),
        "words": words_grid(model),
        **threshold_panels(model),
    }
    if model.scores:
        panels["baselines"] = baselines_grid(model.scores, unit_of(model))
        panels["confusion"] = confusion_summary(model.scores, model.classes)
    if is_linear(model.predictor):
        panels["coefficients"] = coefficients_grid(model)
    facts = ModelFacts(verdict.label, model.leak.columns if model.leak else ())
    curves = partial_dependence_charts(model, model.curves)
    return Result(
        model, card, panels, facts, prediction_form(model), curves, decisions_in(model.notes)
    )


def trained_result(job: Job, profile: Profile) -> Steps[Result]:
    model = job.model
    assert model
    explanation = yield from explain(job, _MOST_CURVES)
    data = model.to_bytes()
    yield 1.0
    result = opened_result(model, data)
    yield 1.0
    result.provenance, result.card.from_file = provenance(profile, job), False
    result.curves = partial_dependence_charts(model, explanation.curves)
    result.decisions = decisions_in([*model.notes, *profile.table.notes])
    result.run = Run.of(job)
    result.list_surprises(find_surprises(job), job.table)
    if job.predictions and not model.classes:
        rows = some_test_rows(job)
        result.panels["scatter"] = scatter_chart(*rows, model.target, unit_of(model))
        result.panels["residuals"] = residuals_chart(*rows, target_label(model))
    return result


def training_sentence(model: Model) -> str:
    said = [
        f"This model ({model.kind}) uses {counted(len(model.inputs), 'column')}, "
        f"and was trained with seed {model.recipe.seed}."
    ]
    if model.scores and model.scores.coverage is not None:
        said.append(f"Its 90% ranges held {model.scores.coverage:.0%} of the test rows.")
    return " ".join(said)


def _about(model: Model) -> Prose:
    notes = plain_notes(model.notes)
    said = [training_sentence(model), *map(for_page, notes[:_MOST_NOTES])]
    if len(notes) > _MOST_NOTES:
        said.append(f"The model file has {counted(len(notes) - _MOST_NOTES, 'more note')}.")
    return Prose(" ".join(said))
