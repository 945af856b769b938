"""Learning a vocabulary for each free-text input: a penalised linear model on its terms.

The other learners get the model's scores as cells. A training row's scores come from a fold that
did not fit it, so that they are as good as those of a new text, and no better.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.bags import Bags, bag_texts
from tabtrain.tables.fitting.minimize import minimize
from tabtrain.tables.fitting.problem import Problem
from tabtrain.tables.predicting.inputs import blank_cells, cell_rows
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.predicting.text import Vocabulary
from tabtrain.tables.table import Column

_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
_MOST_TERMS = 50_000
_MOST_WEIGHTS = 600_000  # terms times scores, which bounds the model file
# In all, the solver visits about this many entries of the matrix, once for each score.
_VISITS = 8e8


def _folds(problem: Problem, count: int) -> list[Fold]:
    """They hold out every row, even the early ones that a split by time only trains on."""
    folds = problem.splitter.folds(count, problem.random("words"))
    rest = np.ones(problem.rows, bool)
    for _, held in folds:
        rest[held] = False
    if rest.any():
        others = replace(problem.splitter, by_time=False).folds(3, problem.random("early words"))
        folds += [(fitted, held[rest[held]]) for fitted, held in others]
    return folds


class _Solver:
    """Weights have the intercept as their last row. `texts` gives each row's text, or -1."""

    def __init__(self, problem: Problem, bags: Bags, texts: Array, evaluations: int) -> None:
        self._bags, self._texts, self._evaluations = bags, texts, evaluations
        self._loss, self._target = problem.loss, problem.scaled_target
        if isinstance(problem.target, Regression):
            # A few extreme rows would spend every weight on their own words.
            self._target = self._target.clip(-4, 4)

    def start(self) -> Array:
        constant = self._loss.constant(self._target)
        return np.vstack([np.zeros((len(self._bags.terms), len(constant))), constant])

    def scores(self, weights: Array, rows: Array) -> Steps[Array]:
        return np.asarray((yield from self._bags.times(weights[:-1]))[self._texts[rows]])

    def loss(self, weights: Array, scores: Array, rows: Array) -> float:
        return float(self._loss.of_rows(scores + weights[-1], self._target[rows]).sum())

    def solve(self, rows: Array, start: Array, penalty: float) -> Steps[Array]:
        texts, target, count = self._texts[rows], self._target[rows], len(self._bags.scales)

        def objective(weights: Array) -> Steps[tuple[float, Array]]:
            outputs = (yield from self.scores(weights, rows)) + weights[-1]
            total, slope = self._loss.total_and_slope(outputs, target)
            by_text = np.array([np.bincount(texts, each, count) for each in slope.T]).T
            gradient = (yield from self._bags.transposed_times(by_text)) + penalty * weights[:-1]
            total += penalty / 2 * float(np.vdot(weights[:-1], weights[:-1]))
            return total, np.vstack([gradient, slope.sum(axis=0)])

        # The intercept is in every row, and a term in few, so it takes much shorter steps.
        steps = np.full((len(start), 1), 1 / (penalty + len(rows) / 200))
        steps[-1] = 1 / (len(rows) + 1)
        return minimize(objective, start, lambda slope: slope * steps, self._evaluations, 1e-4)


def _learn(problem: Problem, column: Column, codes: Array) -> Steps[tuple[Vocabulary, Array]]:
    """The vocabulary, and the training rows' scores in shape (scores, rows)."""
    width, present = problem.target.width, codes >= 0
    used, texts = np.unique(codes, return_inverse=True)
    spelled = [column.levels[at] if at >= 0 else "" for at in used.tolist()]
    bags = yield from within(bag_texts(spelled, min(_MOST_TERMS, _MOST_WEIGHTS // width)), 0, 0.3)
    afforded = _VISITS / (bags.entries * width + 1) / len(_PENALTIES)
    folds = [(f[present[f]], h[present[h]]) for f, h in _folds(problem, 5 if afforded > 150 else 3)]
    solver = _Solver(problem, bags, texts, int(np.clip(afforded / len(folds), 8, 30)))
    weights, least = [solver.start()] * len(folds), np.inf
    cells, start, chosen = np.full((problem.rows, width), np.nan), solver.start(), _PENALTIES[0]
    for at, penalty in enumerate(_PENALTIES):
        done, scores, loss = 0.3 + 0.65 * at / len(_PENALTIES), cells.copy(), 0.0
        for number, (fitted, held) in enumerate(folds):
            solving = solver.solve(fitted, weights[number], penalty)
            weights[number] = yield from within(solving, done, done)
            scores[held] = yield from within(solver.scores(weights[number], held), done, done)
            loss += solver.loss(weights[number], scores[held], held)
        if loss >= least:
            break
        least, cells, start, chosen = loss, scores, np.mean(weights, axis=0), penalty
    final = yield from within(solver.solve(np.flatnonzero(present), start, chosen), 0.95, 1)
    stored = (final[:-1] * bags.strengths[:, None]).astype(np.float32)
    return Vocabulary(bags.terms, bags.strengths, stored), cells.T


def with_vocabularies(problem: Problem, columns: Sequence[Column], rows: Array) -> Steps[Problem]:
    """columns are those of the problem's inputs, and rows its positions in them."""
    texts = [at for at, each in enumerate(problem.inputs) if each.vocabulary]
    if not texts:
        return problem
    inputs, scores, scaled = list(problem.inputs), {}, problem.with_target_scaled()
    for done, at in enumerate(texts):
        learning = _learn(scaled, columns[at], columns[at].values.take(rows))
        span = done / len(texts), (done + 1) / len(texts)
        vocabulary, scores[at] = yield from within(learning, *span)
        inputs[at] = replace(inputs[at], vocabulary=vocabulary)
    places = cell_rows(inputs)
    cells, _ = blank_cells(inputs, problem.rows)
    cells[: len(inputs)] = problem.cells[: len(inputs)]
    for at in texts:
        cells[places[at]] = scores[at]
    return replace(problem, inputs=tuple(inputs), cells=cells)
