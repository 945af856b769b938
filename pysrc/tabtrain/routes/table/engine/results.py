"""A finished model with everything that the page shows of it. It outlives its job and table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from tabtrain.engine.job_experiment import baselines_grid, scatter_chart, some_test_rows
from tabtrain.engine.plots import confusion_grid
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Chart, Form, Grid, Panel, Prose
from tabtrain.routes.table.engine.charts import curve_charts, importance_chart, residuals_chart
from tabtrain.routes.table.engine.form import prediction_form
from tabtrain.routes.table.engine.source import Source, reason_for_page
from tabtrain.routes.table.messages import ModelFacts
from tabtrain.steps import Steps, within
from tabtrain.studio.engine.exports import export_offers
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.labels import short_names
from tabtrain.studio.messages import ModelCard
from tabtrain.tables.evaluation.coefficients import is_linear
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.explaining import explain
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.words import counted, some_of

PANELS = (
    *("headline", "leak", "scatter", "residuals", "confusion", "baselines"),
    *("importance", "coefficients", "about"),
)
_MOST_CURVES = 60
_MOST_IN_MATRIX = 15
_MOST_COEFFICIENTS = 400
_MOST_NOTES = 12


@dataclass(frozen=True)
class Provenance:
    """What a report says of where a model came from, and the model's own file does not."""

    file: str
    time: datetime
    left_out: Sequence[tuple[str, str]]  # each column, and why
    notes: Sequence[str]  # on how the file was read, quoting no cell


def provenance(source: Source, job: Job) -> Provenance:
    card = source.sheet.card
    sheet = f", sheet {source.table.sheet}" if source.table.sheet else ""
    left_out = [
        (each.name, reason_for_page(each)) for each in source.roles(job.recipe) if each.reason
    ]
    notes = [
        f"In {column.name}, {counted(column.strays, 'cell')} could not be read."
        for column in source.table.columns
        if column.strays
    ]
    if skipped := [f"{row.number:,} ({row.reason})" for row in source.table.skipped]:
        notes.append(f"Rows of the file that were not read as data: {some_of(skipped, 20)}.")
    return Provenance(f"{card.name}{sheet} ({card.shape})", datetime.now(), left_out, notes)


@dataclass(eq=False)
class Result:
    model: Model
    card: ModelCard
    facts: ModelFacts
    form: Form
    panels: dict[str, Panel | None]
    curves: Sequence[Chart] = field(default_factory=list)
    ticket: int | None = None  # of the table that it was trained on here
    epochs: int = 0
    provenance: Provenance | None = None


def opened_result(model: Model, data: bytes, leading: Sequence[str] = ()) -> Result:
    """What a model file alone can tell."""
    card = ModelCard(model.target, model.kind, model.headline, data, export_offers(model, "table"))
    panels: dict[str, Panel | None] = {"headline": Prose(model.headline), "about": _about(model)}
    if model.scores:
        panels["baselines"] = baselines_grid(model.scores)
        panels["confusion"] = _confusion(model.scores, model.classes)
    if is_linear(model.predictor):
        panels["coefficients"] = _coefficients(model)
    return Result(
        model,
        card,
        ModelFacts(_short_score(model)),
        prediction_form(model, leading),
        panels,
    )


def trained_result(job: Job, source: Source) -> Steps[Result]:
    model = job.model
    assert model
    explanation = yield from within(explain(job, _MOST_CURVES), 0, 1)
    data = model.to_bytes()
    yield 1.0
    result = opened_result(model, data, [each.name for each in explanation.importance])
    yield 1.0
    result.ticket, result.provenance = source.sheet.card.ticket, provenance(source, job)
    result.curves = curve_charts(model, explanation.curves)
    result.panels["importance"] = importance_chart(model, explanation)
    if explanation.leak:
        result.panels["leak"] = Prose(explanation.leak.sentence)
        result.facts.leaks, result.facts.score = explanation.leak.columns, "May be a leak"
        result.card.summary += f" {explanation.leak.sentence}"
    result.card.from_file = False
    if job.predictions and not model.classes:
        rows = some_test_rows(job)
        result.panels["scatter"] = scatter_chart(*rows, model.target)
        result.panels["residuals"] = residuals_chart(*rows, model.target)
    return result


def _short_score(model: Model) -> str:
    if not model.scores:
        return "Not scored"
    metrics = model.scores.model
    if metrics.accuracy is not None:
        return f"{metrics.accuracy:.1%} right"
    return f"Off by {show_number(metrics.mae or 0.0, 2)}"


def training_sentence(model: Model) -> str:
    said = [
        f"This model ({model.kind}) learned from {counted(model.training_rows, 'row')} and "
        f"{counted(len(model.inputs), 'column')}, with seed {model.recipe.seed}."
    ]
    if model.scores and model.scores.coverage is not None:
        said.append(f"Its 90% ranges held {model.scores.coverage:.0%} of the test rows.")
    return " ".join(said)


def _about(model: Model) -> Prose:
    said = [training_sentence(model)]
    said += map(for_page, model.notes[:_MOST_NOTES])
    if len(model.notes) > _MOST_NOTES:
        said.append(f"The model file has {counted(len(model.notes) - _MOST_NOTES, 'more note')}.")
    return Prose(" ".join(said))


def _confusion(scores: Scores, classes: Sequence[str]) -> Grid | None:
    if not scores.confusion:
        return None
    counts = np.array(scores.confusion)
    if len(classes) <= _MOST_IN_MATRIX:
        return confusion_grid(counts, [*short_names(classes, 30).values()])
    mistakes = counts - np.diag(counts.diagonal())
    rows = [
        [
            name,
            f"{total:,}",
            *("–" if share is None else f"{share:.0%}" for share in shares),
            classes[wrong.argmax()] if wrong.any() else "–",
        ]
        for name, total, wrong, *shares in zip(
            classes, counts.sum(axis=1), mistakes, scores.precision, scores.recall, strict=True
        )
    ]
    return Grid(["Class", "Rows", "Precision", "Recall", "Most often taken for"], rows)


def _coefficients(model: Model) -> Grid:
    terms = [("(intercept)", model.intercept), *model.coefficients.items()]
    if len(model.classes) > 2:
        headings = [f"Score for {name}" for name in model.classes]
    else:
        headings = [f"Log odds of {model.classes[1]}" if model.classes else "Coefficient"]
        if model.recipe.log_target:
            headings[0] += f" for ln(1 + {model.target})"
    shown = terms[: max(_MOST_COEFFICIENTS // (len(headings) + 1), 2)]
    rows = [
        [
            name,
            *(
                f"{each:.10g}".replace("-", "−")
                for each in (value.values() if isinstance(value, dict) else [value])
            ),
        ]
        for name, value in shown
    ]
    if more := len(terms) - len(shown):
        rows.append(
            [f"and {more:,} more, in model.coefficients in the console", *[""] * len(headings)]
        )
    return Grid(["Term", *headings], rows)
