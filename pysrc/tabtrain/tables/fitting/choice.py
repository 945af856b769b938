"""From a recipe's choice of model to its fitter."""

from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.fitting.linear import fit_linear, fit_mean, own_folds
from tabtrain.tables.fitting.network import fit_network
from tabtrain.tables.fitting.problem import Fit, Problem, Progress
from tabtrain.tables.recipe import Recipe


def fit(
    problem: Problem,
    recipe: Recipe,
    progress: Progress,
    folds: list[Fold] | None = None,
    lean: bool = False,
) -> Steps[Fit]:
    """A model of all the problem's rows, and trials of it on those that the folds hold out.

    Without folds, the problem's splitter draws some. A hand-set network always draws its own
    validation rows. lean skips whatever the predictions themselves do not need.
    """
    result = yield from within(_fit(problem, recipe, progress, folds, lean), 0, 0.97)
    if lean or problem.target.task == "classification":
        return result
    from tabtrain.tables.fitting.margins import with_ranges

    return (yield from within(with_ranges(problem, result), 0.97, 1))


def _fit(
    problem: Problem, recipe: Recipe, progress: Progress, folds: list[Fold] | None, lean: bool
) -> Steps[Fit]:
    if network := recipe.network:
        return (yield from fit_network(problem, network, progress, lean))
    if recipe.model in ("auto", "trees"):
        from tabtrain.tables.fitting.blend.auto import fit_auto, fit_trees_alone

        fitter = fit_auto if recipe.model == "auto" else fit_trees_alone
        return (yield from fitter(problem, progress, folds))
    folds = [] if lean else folds or own_folds(problem)
    if recipe.model == "mean":
        return fit_mean(problem, folds)
    progress.stage = "Fitting the linear model"
    return (yield from fit_linear(problem, folds))
