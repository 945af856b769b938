"""A vocabulary for each free-text input: ridge or logistic regression on its TF-IDF features.

The other learners get this model's scores as cells, which is stacking (Wolpert 1992). A training
row's scores are out-of-fold, so that they are as good as those of a new text, and no better.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.lbfgs import lbfgs
from tabtrain.stats.losses import intercept_only
from tabtrain.stats.splits import out_of_fold
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.tfidf import Tfidf, fit_tfidf
from tabtrain.tables.predicting.inputs import Input, blank_cells, cell_rows
from tabtrain.tables.predicting.text import Vocabulary
from tabtrain.tables.table import Column

_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01)  # tried in turn while the validation loss falls
_MOST_TERMS = 50_000
_MOST_WEIGHTS = 600_000  # terms times scores, which bounds the model file
# For each fit, the solver visits about this many entries of the matrix, once for each score.
_VISITS = 2.5e8
_LEAST_EVALUATIONS, _MOST_EVALUATIONS = 8, 30
_FOLDS = 4
_CLIPPED_TARGET = 4  # standard deviations; extreme rows would spend every weight on their words


class _SparseGlm:
    """Weights have the intercept as their last row. `texts` gives each row's text, or -1."""

    def __init__(self, problem: Problem, tfidf: Tfidf, texts: Array, evaluations: int) -> None:
        self._tfidf, self._texts, self._evaluations = tfidf, texts, evaluations
        self._loss, self._target = problem.loss, problem.scaled_target
        if isinstance(problem.target, Regression):
            self._target = self._target.clip(-_CLIPPED_TARGET, _CLIPPED_TARGET)

    def start(self) -> Array:
        return intercept_only(self._loss, self._target, len(self._tfidf.terms))

    def scores(self, weights: Array, rows: Array) -> Steps[Array]:
        return np.asarray((yield from self._tfidf.times(weights[:-1]))[self._texts[rows]])

    def loss(self, weights: Array, scores: Array, rows: Array) -> float:
        return float(self._loss.per_row(scores + weights[-1], self._target[rows]).sum())

    def solve(self, rows: Array, start: Array, penalty: float) -> Steps[Array]:
        texts, target, count = self._texts[rows], self._target[rows], len(self._tfidf.scales)

        def objective(weights: Array) -> Steps[tuple[float, Array]]:
            outputs = (yield from self.scores(weights, rows)) + weights[-1]
            total, output_gradient = self._loss.total_and_gradient(outputs, target)
            by_text = np.array([np.bincount(texts, each, count) for each in output_gradient.T]).T
            gradient = (yield from self._tfidf.transposed_times(by_text)) + penalty * weights[:-1]
            total += penalty / 2 * float(np.vdot(weights[:-1], weights[:-1]))
            return total, np.vstack([gradient, output_gradient.sum(axis=0)])

        # The intercept is in every row, and a term in few, so it takes much shorter steps.
        steps = np.full((len(start), 1), 1 / (penalty + len(rows) / 200))
        steps[-1] = 1 / (len(rows) + 1)
        return lbfgs(objective, start, lambda gradient: gradient * steps, self._evaluations, 1e-4)


def with_texts(problem: Problem, columns: Sequence[Column], rows: Array) -> Steps[Problem]:
    """Cuts each free-text input into terms, which needs no target and so serves every fold.

    columns are those of the problem's inputs, and rows its positions in them.
    """
    most, texts = min(_MOST_TERMS, _MOST_WEIGHTS // problem.target.width), {}
    for at, column in enumerate(columns):
        if problem.inputs[at].vocabulary:
            codes = column.values.take(rows)
            used, numbers = np.unique(codes, return_inverse=True)
            spelled = [column.levels[each] if each >= 0 else "" for each in used.tolist()]
            texts[at] = yield from fit_tfidf(spelled, most)
            problem.cells[at] = np.where(codes >= 0, numbers, np.nan)
    return replace(problem, texts=texts)


def _learn(problem: Problem, at: int) -> Steps[tuple[Vocabulary, Array]]:
    """The vocabulary, and the rows' out-of-fold scores in shape (scores, rows)."""
    tfidf, present = problem.texts[at], ~np.isnan(problem.cells[at])
    afforded = _VISITS / (tfidf.entries * problem.target.width + 1) / (len(_PENALTIES) + _FOLDS)
    texts = np.nan_to_num(problem.cells[at]).astype(np.intp)
    evaluations = int(np.clip(afforded, _LEAST_EVALUATIONS, _MOST_EVALUATIONS))
    glm = _SparseGlm(problem, tfidf, texts, evaluations)
    # Every row needs a score, and folds by time would leave the earliest without.
    splitter = replace(problem.splitter, by_time=False)
    folds = splitter.folds(_FOLDS, problem.random("words"))
    folds = [(train[present[train]], held[present[held]]) for train, held in folds]
    (training, validation), start, least, chosen = folds[0], glm.start(), np.inf, _PENALTIES[0]
    for penalty in _PENALTIES:
        weights = yield from glm.solve(training, start, penalty)
        loss = glm.loss(weights, (yield from glm.scores(weights, validation)), validation)
        if loss >= least:
            break
        least, start, chosen = loss, weights, penalty

    def predict(train: Array, held: Array) -> Steps[Array]:
        # The first fold's weights would show another fold its own targets.
        is_first = train is training
        weights = start if is_first else (yield from glm.solve(train, glm.start(), chosen))
        return (yield from glm.scores(weights, held))

    cells = yield from out_of_fold(predict, folds, problem.rows)
    final = yield from glm.solve(np.flatnonzero(present), start, chosen)
    stored = (final[:-1] * tfidf.idf[:, None]).astype(np.float32)
    return Vocabulary(tfidf.terms, tfidf.idf, stored), cells.T


def _with_scores(inputs: Sequence[Input], cells: Array, scores: Mapping[int, Array]) -> Array:
    if not scores:
        return cells
    places, (found, _) = cell_rows(inputs), blank_cells(inputs, cells.shape[1])
    found[: len(inputs)] = cells
    for at, values in scores.items():
        found[places[at]] = values
    return found


def with_vocabularies(problem: Problem) -> Steps[Problem]:
    inputs, scores = list(problem.inputs), {}
    for at in problem.texts:
        vocabulary, scores[at] = yield from _learn(problem.with_target_scaled(), at)
        inputs[at] = replace(inputs[at], vocabulary=vocabulary)
    cells = _with_scores(inputs, problem.cells, scores)
    return replace(problem, inputs=tuple(inputs), cells=cells, texts={})


def scored_cells(problem: Problem, inputs: Sequence[Input], rows: Array) -> Steps[Array]:
    """Some rows' cells, with their texts scored by the vocabularies of these inputs."""
    cells, scores = problem.cells.take(rows, axis=1), {}
    for at, tfidf in problem.texts.items():
        vocabulary = inputs[at].vocabulary
        assert vocabulary is not None
        by_text = yield from tfidf.times(vocabulary.weights / tfidf.idf[:, None])
        found = by_text[np.nan_to_num(cells[at]).astype(np.intp)].T
        scores[at] = np.where(np.isnan(cells[at]), np.nan, found)
    return _with_scores(inputs, cells, scores)
