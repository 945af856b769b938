"""From a recipe's choice of model to its fitter."""

from tabtrain.steps import Steps
from tabtrain.tables.fitting.linear import fit_linear, fit_mean, unbounded
from tabtrain.tables.fitting.network import fit_network
from tabtrain.tables.fitting.problem import Fit, Problem, Progress
from tabtrain.tables.recipe import Recipe


def fit(problem: Problem, recipe: Recipe, progress: Progress, lean: bool = False) -> Steps[Fit]:
    """lean skips whatever the predictions themselves do not need."""
    if network := recipe.network:
        return (yield from fit_network(problem, network, progress, lean))
    if recipe.model == "mean":
        return fit_mean(problem)
    if recipe.model == "linear":
        progress.stage = "Fitting the linear model"
        return unbounded((yield from fit_linear(problem, with_unseen=not lean)))
    from tabtrain.tables.fitting.auto import fit_auto

    return (yield from fit_auto(problem, progress))
