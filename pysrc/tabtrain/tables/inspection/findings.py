"""What a fitted model leans on, and whether that gives the answer away."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.inspection.leaks.finding import Leak, find_leak
from tabtrain.tables.inspection.partial_dependence import PartialDependence, partial_dependence
from tabtrain.tables.inspection.permutation_importance import (
    EvaluationSet,
    Importance,
    permutation_importance,
)
from tabtrain.tables.predicting.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Findings:
    importances: tuple[Importance, ...]
    curves: tuple[PartialDependence, ...]
    leak: Leak | None


def examine(
    problem: Problem, predictor: Predictor, held_out: Sequence[EvaluationSet]
) -> Steps[Findings]:
    importances = yield from permutation_importance(problem, held_out)
    places = {each.name: at for at, each in enumerate(problem.inputs)}
    ranked = [places[each.name] for each in importances]
    curves = yield from partial_dependence(problem, predictor, ranked)
    return Findings(importances, curves, (yield from find_leak(problem, ranked)))
