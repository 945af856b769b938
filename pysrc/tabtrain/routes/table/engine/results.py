"""A finished model with everything that the page shows of it. It outlives its job and table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tabtrain.engine.job_experiment import baselines_grid, scatter_chart, some_test_rows
from tabtrain.engine.plots import confusion_grid
from tabtrain.exports.registry import EXPORTS
from tabtrain.protocol.panels import Chart, Form, Grid, Panel, Prose
from tabtrain.routes.table.engine.charts import curve_charts, importance_chart, residuals_chart
from tabtrain.routes.table.engine.form import prediction_form
from tabtrain.routes.table.messages import CURVES_TITLE, TITLES, ModelFacts
from tabtrain.steps import Steps, within
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import Chapter, Figure, ModelCard, Paragraph, Report
from tabtrain.tables.evaluation.coefficients import is_linear
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.explaining import explain
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.words import counted

PANELS = (
    *("headline", "leak", "scatter", "residuals", "confusion", "baselines"),
    *("importance", "coefficients", "about"),
)
_MOST_CURVES = 60
_MOST_IN_MATRIX = 15
_MOST_COEFFICIENTS = 400
_MOST_NOTES = 12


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


def opened_result(model: Model, data: bytes, leading: Sequence[str] = ()) -> Result:
    """What a model file alone can tell."""
    card = ModelCard(model.target, model.kind, model.headline, data)
    panels: dict[str, Panel | None] = {"headline": Prose(model.headline), "about": _about(model)}
    if model.scores:
        panels["baselines"] = baselines_grid(model.scores)
        panels["confusion"] = _confusion(model.scores, model.classes)
    if is_linear(model.predictor):
        panels["coefficients"] = _coefficients(model)
    return Result(
        model,
        card,
        ModelFacts(not EXPORTS["tfjs"].obstacle(model)),
        prediction_form(model, leading),
        panels,
    )


def trained_result(job: Job, ticket: int) -> Steps[Result]:
    model = job.model
    assert model
    explanation = yield from within(explain(job, _MOST_CURVES), 0, 1)
    data = model.to_bytes()
    yield 1.0
    result = opened_result(model, data, [each.name for each in explanation.importance])
    yield 1.0
    result.ticket, result.curves = ticket, curve_charts(model, explanation.curves)
    result.panels["importance"] = importance_chart(model, explanation)
    if explanation.leak:
        result.panels["leak"] = Prose(explanation.leak.sentence)
        result.facts.leaks = explanation.leak.columns
    result.card.from_file = False
    if job.predictions and not model.classes:
        rows = some_test_rows(job)
        result.panels["scatter"] = scatter_chart(*rows, model.target)
        result.panels["residuals"] = residuals_chart(*rows, model.target)
    return result


def report_of(result: Result) -> Report:
    styles: dict[str, Any] = {"headline": "verdict", "leak": "warning", "about": "plain"}
    panels = result.panels
    paragraphs = [
        Paragraph(panel.text, style)
        for name, style in styles.items()
        if isinstance(panel := panels.get(name), Prose)
    ]
    figures = [
        Figure(caption, panel)
        for name, caption in TITLES.items()
        if isinstance(panel := panels.get(name), Chart | Grid)
    ]
    chapters = [Chapter("", paragraphs, figures)]
    if curves := [Figure("", curve) for curve in result.curves]:
        chapters.append(Chapter(CURVES_TITLE, figures=curves, small=True))
    return Report(f"A model of {result.model.target}", chapters)


def _about(model: Model) -> Prose:
    said = [
        f"This model ({model.kind}) learned from {counted(model.training_rows, 'row')} and "
        f"{counted(len(model.inputs), 'column')}, with seed {model.recipe.seed}."
    ]
    if model.scores and model.scores.coverage is not None:
        said.append(f"Its 90% ranges held {model.scores.coverage:.0%} of the test rows.")
    said += map(for_page, model.notes[:_MOST_NOTES])
    if len(model.notes) > _MOST_NOTES:
        said.append(f"The model file has {counted(len(model.notes) - _MOST_NOTES, 'more note')}.")
    return Prose(" ".join(said))


def _confusion(scores: Scores, classes: Sequence[str]) -> Grid | None:
    if not scores.confusion:
        return None
    counts = np.array(scores.confusion)
    if len(classes) <= _MOST_IN_MATRIX:
        return confusion_grid(counts, classes)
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
        headings[0] += f" for ln(1 + {model.target})" * model.recipe.log_target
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
