"""The default model's linear member, or "line": ridge or penalised logistic regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.glm import fit_glm, gram_preconditioner
from tabtrain.stats.losses import intercept_only
from tabtrain.stats.splits import Fold, held_rows, out_of_fold
from tabtrain.steps import Steps
from tabtrain.tables.features.matrices import encode, standard_features
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import LEAST_ROWS, Reach, Standard
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.learners import as_stack
from tabtrain.tables.predicting.predictor import Member

_PENALTIES = (100, 10, 1, 0.1, 0.01)  # a path of warm starts, left when the loss stops falling
_WIDE_PENALTIES = (3000, 500)  # come first if there are few rows for each feature
_MOST_ONE_HOT = 300
_LEAST_EVALUATIONS, _MOST_EVALUATIONS = 6, 40  # between them, as many as the budget allows
_CALLS_NANOSECONDS = 150_000  # numpy's overhead for one evaluation of the loss


@dataclass(frozen=True, eq=False)
class Ridge:
    """A problem, ready to be solved for any of its rows and any penalty."""

    problem: Problem
    features: Features
    matrix: Array
    evaluations: int
    precondition: Callable[[Array], Array]

    @staticmethod
    def of(problem: Problem, nanoseconds: float) -> Steps["Ridge"]:
        """nanoseconds is the budget for one solution."""
        # An output that is a logarithm would turn a stray input into a vast prediction.
        reach: Reach = "range" if problem.learns_logarithm else "near"
        how = Standard(reach, least_missing=LEAST_ROWS, most_levels=_MOST_ONE_HOT)
        features = yield from standard_features(problem, how)
        matrix = yield from encode(features, problem.cells, np.float32)
        width = problem.target.width
        cost = problem.rows * (features.width * (1 + width / 10) + 30 * width) + _CALLS_NANOSECONDS
        evaluations = int(np.clip(nanoseconds / cost, _LEAST_EVALUATIONS, _MOST_EVALUATIONS))
        precondition = yield from gram_preconditioner(matrix)
        return Ridge(problem, features, matrix, evaluations, precondition)

    def solve(
        self, rows: Array | slice, penalty: float, start: Array | None = None
    ) -> Steps[Array]:
        loss, target = self.problem.loss, self.problem.scaled_target[rows]
        if start is None:
            start = intercept_only(loss, target, self.features.width)
        matrix = self.matrix[rows]
        return fit_glm(loss, matrix, target, start, penalty, self.evaluations, self.precondition)

    def member(self, penalty: float) -> Steps[Member]:
        weights = yield from self.solve(slice(None), penalty)
        return Member("linear", self.features, (as_stack(weights),))

    def cross_validate(
        self, folds: Sequence[Fold], penalties: Sequence[float] = ()
    ) -> Steps[tuple[float, Array]]:
        """The best of the penalties, which must fall, and the out-of-fold outputs under it."""
        problem, rows, starts = self.problem, held_rows(folds), dict[int, Array]()
        is_wide = self.features.width > problem.rows / 2
        least, target = np.inf, problem.scaled_target[rows]

        def predict(train: Array, held: Array) -> Steps[Array]:
            weights = yield from self.solve(train, penalty, starts.get(id(train)))
            starts[id(train)] = weights
            return np.asarray(self.matrix[held] @ weights[:-1] + weights[-1])

        best = None
        for penalty in penalties or (*_WIDE_PENALTIES * is_wide, *_PENALTIES):
            outputs = yield from out_of_fold(predict, folds, problem.rows)
            loss = problem.loss.per_row(outputs[rows], target).sum()
            if best and not loss < least:
                break
            least, best = loss, (penalty, outputs)
        assert best is not None
        return best
