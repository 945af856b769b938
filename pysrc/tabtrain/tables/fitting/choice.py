"""From a recipe's choice of model to its fitter."""

from collections.abc import Sequence
from dataclasses import replace

from tabtrain.steps import Steps
from tabtrain.tables.fitting.linear import fit_linear, fit_mean
from tabtrain.tables.fitting.network import fit_network
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, Trial
from tabtrain.tables.fitting.vocabularies import with_vocabularies
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.recipe import Recipe

_MOST_LINEAR_TRIAL_ROWS = 100_000  # more would hardly move a line's errors


def prepared(problem: Problem) -> Steps[Problem]:
    """With what every kind of model first learns from the targets."""
    if isinstance(problem.target, Regression):
        target = replace(problem.target, never_negative=bool(problem.actual.min() >= 0))
        problem = replace(problem, target=target)
    return with_vocabularies(problem)


def fit(problem: Problem, recipe: Recipe, nanoseconds: float) -> Steps[Fit]:
    """A model of a prepared problem's rows, and of nothing else, within a budget of work."""
    if recipe.network:
        return (yield from fit_network(problem, recipe.network, Progress()))
    if recipe.model == "mean":
        return fit_mean(problem)
    if recipe.model == "linear":
        return (yield from fit_linear(problem.at_most(_MOST_LINEAR_TRIAL_ROWS), effort=0.5))
    from tabtrain.tables.fitting.blend.auto import fit_ensemble

    return (yield from fit_ensemble(problem, nanoseconds, trees_alone=recipe.model == "trees"))


def refit(problem: Problem, recipe: Recipe, trials: Sequence[Trial]) -> Steps[Fit]:
    """The model that is kept. It learns from all the rows, and may go on from their trials."""
    if recipe.model == "mean":
        return fit_mean(problem)
    if recipe.model == "linear":
        return (yield from fit_linear(problem))
    from tabtrain.tables.fitting.blend.bagging import bag_ensembles

    return (yield from bag_ensembles(problem, trials, trees_alone=recipe.model == "trees"))
