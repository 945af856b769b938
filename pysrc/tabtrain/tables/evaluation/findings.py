"""What a fitted model leans on, and whether that gives the answer away."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabtrain.steps import Steps
from tabtrain.tables.evaluation.curves import Curve, draw_curves
from tabtrain.tables.evaluation.importance import Importance, Unseen, measure_importance
from tabtrain.tables.evaluation.leaks.finding import Leak, find_leak
from tabtrain.tables.fitting.problem import Problem
from tabtrain.tables.predicting.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Findings:
    importances: tuple[Importance, ...]
    curves: tuple[Curve, ...]
    leak: Leak | None


def examine(problem: Problem, predictor: Predictor, unseen: Sequence[Unseen]) -> Steps[Findings]:
    importances = yield from measure_importance(problem, unseen)
    places = {each.name: at for at, each in enumerate(problem.inputs)}
    ranked = [places[each.name] for each in importances]
    curves = yield from draw_curves(problem, predictor, ranked)
    return Findings(importances, curves, (yield from find_leak(problem, ranked)))
