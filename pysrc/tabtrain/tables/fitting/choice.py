"""From a recipe's choice of model to its fitter."""

from collections.abc import Sequence
from dataclasses import replace

from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.text_model import with_vocabularies
from tabtrain.tables.fitting.linear import fit_linear, fit_mean
from tabtrain.tables.fitting.network import fit_network
from tabtrain.tables.fitting.results import Fit, FoldResult, LiveTraining
from tabtrain.tables.recipe import Recipe

_MOST_LINEAR_FOLD_ROWS = 100_000  # more would hardly move a line's errors


def prepared(problem: Problem) -> Steps[Problem]:
    """With what every kind of model first learns from the targets."""
    if isinstance(problem.target, Regression):
        target = replace(problem.target, never_negative=bool(problem.actual.min() >= 0))
        problem = replace(problem, target=target)
    return with_vocabularies(problem)


def fit(problem: Problem, recipe: Recipe, nanoseconds: float) -> Steps[Fit]:
    """A model of a prepared problem's rows, and of nothing else, within a budget of work."""
    if recipe.network:
        return (yield from fit_network(problem, recipe.network, LiveTraining()))
    if recipe.model == "mean":
        return fit_mean(problem)
    if recipe.model == "linear":
        return (yield from fit_linear(problem.at_most(_MOST_LINEAR_FOLD_ROWS), effort=0.5))
    from tabtrain.tables.fitting.blend.ensemble import fit_ensemble

    return (yield from fit_ensemble(problem, nanoseconds, trees_alone=recipe.model == "trees"))


def refit(problem: Problem, recipe: Recipe, results: Sequence[FoldResult]) -> Steps[Fit]:
    """The model that is kept. It learns from all the rows, and may go on from the folds' fits."""
    if recipe.model == "mean":
        return fit_mean(problem)
    if recipe.model == "linear":
        return (yield from fit_linear(problem))
    from tabtrain.tables.fitting.blend.bagging import bag_ensembles

    return (yield from bag_ensembles(problem, results, trees_alone=recipe.model == "trees"))
