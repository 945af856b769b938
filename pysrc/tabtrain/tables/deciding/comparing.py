"""Several runs on one table, scored on the rows that all of them held out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import show_figures
from tabtrain.parallel import parallel_map
from tabtrain.score_words import METRIC_NAMES, show_score
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.policies import Outcome, tried_on
from tabtrain.tables.evaluation.scores import Metrics, measure, predicted_of
from tabtrain.tables.evaluation.verdicts import Criterion, clearly_above_zero, paired_test
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table
from tabtrain.tables.workload import training_nanoseconds
from tabtrain.words import counted

USUAL_MODELS = ("auto", "trees", "linear")
_LEAST_SHARED = 0.1  # of the first run's test rows
_TERMS = {"costs": "the cost of their mistakes", "budget": "the cases found within the budget"}


@dataclass(frozen=True, eq=False)
class Run:
    """A model, and what was predicted for each held-out row without having seen it."""

    model: Model
    numbers: Array
    """The rows' numbers in the file, which a corrected reading does not change."""
    actual: Array
    predicted: Array
    clusters: Array | None

    @classmethod
    def of(cls, job: Job) -> "Run":
        assert job.model is not None
        held = job.held_out
        predicted = predicted_of(job.predictions) if job.predictions else np.empty(0)
        numbers = job.table.row_numbers[held.rows]
        return cls(job.model, numbers, held.actual, predicted, held.clusters)

    def places(self, numbers: Array) -> Array:
        order = np.argsort(self.numbers, kind="stable")
        return np.asarray(order[np.searchsorted(self.numbers, numbers, sorter=order)])


@dataclass(frozen=True, eq=False)
class Standing:
    model: Model
    metrics: Metrics | None
    """None if it cannot be compared."""
    verdict: str
    """How it stands against the best, or why it cannot be compared."""
    outcome: Outcome | None = None
    """At the first run's costs or budget, if it has any."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    standings: Mapping[str, Standing]
    rows: int
    criterion: Criterion
    best: str | None
    terms: Literal["", "costs", "budget"] = ""
    """What decides in place of the criterion."""

    @property
    def sentence(self) -> str:
        if not self.rows:
            return "No rows were held out, so there is nothing to compare on."
        rows, error = counted(self.rows, "row"), METRIC_NAMES[self.criterion]
        error = _TERMS.get(self.terms, error)
        return f"Scored on the same {rows}, unseen by each, and judged by {error}."

    @property
    def headings(self) -> list[str]:
        if self.terms:
            return ["Found", "Cost" if self.terms == "costs" else "Flagged", "Verdict"]
        if self.criterion == "log_loss":
            return ["Accuracy", "Log loss", "Verdict"]
        return ["Mean error", "RMSE", "Verdict"]

    def cells(self, name: str) -> list[str]:
        """One run's line, under `headings`."""
        standing = self.standings[name]
        if (metrics := standing.metrics) is None:
            return ["–", "–", standing.verdict]
        figures = [show_score(e, metrics[e], 4) for e in (metrics.plainest, self.criterion)]
        if outcome := standing.outcome:
            spent = outcome.flagged if outcome.cost is None else outcome.cost
            figures = [f"{outcome.found:,}", show_figures(spent)]
        caution = ", but may rest on a leak" if standing.model.leak else ""
        return [*figures, standing.verdict + caution]

    def __repr__(self) -> str:
        lines = (f"{name}: {', '.join(self.cells(name))}" for name in self.standings)
        return "\n".join([self.sentence, *lines])


def _obstacle(run: Run, first: Run, shared: Array) -> str | None:
    ours, theirs = run.model, first.model
    if (ours.target, ours.classes) != (theirs.target, theirs.classes):
        return "another target"
    if (ours.split.kind, ours.split.columns) != (theirs.split.kind, theirs.split.columns):
        return "another kind of split"
    if not len(shared) or len(shared) < _LEAST_SHARED * len(first.numbers):
        return "tested on other rows" if len(run.numbers) else "not tested"
    if (run.actual[run.places(shared)] != first.actual[first.places(shared)]).any():
        return "other values of the target"
    return None


def compare_runs(runs: Mapping[str, Run]) -> Comparison:
    """Each is admitted in turn, if it met the same test as the first on enough of the same rows."""
    first = next(iter(runs.values()))
    numbers, obstacles = first.numbers, {}
    for name, run in runs.items():
        shared = np.intersect1d(numbers, run.numbers, assume_unique=True)
        if obstacle := _obstacle(run, first, shared):
            obstacles[name] = Standing(run.model, None, obstacle)
        else:
            numbers = shared
    criterion: Criterion = "log_loss" if first.model.classes else "rmse"
    predicted = {
        name: run.predicted[run.places(numbers)]
        for name, run in runs.items()
        if name not in obstacles
    }
    if not predicted:
        return Comparison(obstacles, 0, criterion, None)
    places = first.places(numbers)
    target, actual = first.model.predictor.target, first.actual[places]
    clusters = None if first.clusters is None else first.clusters[places]
    metrics = {
        name: measure(runs[name].model.predictor.target, each, actual)
        for name, each in predicted.items()
    }
    recipe, outcomes, losses = first.model.recipe, {}, {}
    terms: Any = "costs" if recipe.costs else "budget" if recipe.budget else ""
    for name, probs in predicted.items() if terms else ():
        share = first.model.budget_share
        outcomes[name], losses[name] = tried_on(
            probs, actual, first.model.positive, recipe.costs, share
        )

    def loss(name: str) -> float:
        if outcome := outcomes.get(name):
            return outcome.missed if outcome.cost is None else outcome.cost
        return metrics[name][criterion]

    best = min(metrics, key=loss)

    def is_clearly_worse(name: str) -> bool:
        if terms:
            return clearly_above_zero(losses[name] - losses[best], clusters)
        test = paired_test(target, criterion, predicted[best], predicted[name], actual, clusters)
        return test == "better"

    def standing(name: str) -> Standing:
        verdict = "clearly worse" if is_clearly_worse(name) else "not clearly worse"
        verdict = "best" if name == best else verdict
        return Standing(runs[name].model, metrics[name], verdict, outcomes.get(name))

    standings = {name: obstacles.get(name) or standing(name) for name in runs}
    return Comparison(standings, len(numbers), criterion, best, terms)


def _run(table: Table, recipe: Recipe) -> Steps[Run]:
    job = Job(table, recipe)
    yield from job.run()
    return Run.of(job)


def compare_steps(table: Table, recipes: Mapping[str, Recipe]) -> Steps[Comparison]:
    cost = len(recipes) * training_nanoseconds(table.rows)
    runs = yield from parallel_map(partial(_run, table), list(recipes.values()), cost)
    return compare_runs(dict(zip(recipes, runs, strict=True)))
