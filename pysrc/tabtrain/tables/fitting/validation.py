"""The held-out rows that choose a model's settings, and the trials that stay honest about it.

Settings are chosen several times over: once from all held-out rows, for the model that is kept,
and once for each group of them from the other groups alone. A group's trial so owes nothing to
the group's own targets, and costs no further fit.
"""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.evaluation.splits import Fold, Splitter
from tabtrain.tables.fitting.problem import Problem

MOST_HELD_ROWS = 10_000
_MOST_HELD_OUTPUTS = 400_000


@dataclass(frozen=True, eq=False)
class Group:
    fold: int
    rows: Array


def group_folds(folds: list[Fold], splitter: Splitter) -> list[Group]:
    """A group for each fold. A lone fold gives two, so that each has another to choose for it."""
    if len(folds) != 1 or len(folds[0][1]) < 2:
        return [Group(at, held) for at, (_, held) in enumerate(folds)]
    held = folds[0][1]
    second = np.arange(len(held)) % 2 == 1
    if splitter.keys is not None and np.ptp(splitter.keys[held]):
        keys = splitter.keys[held]
        middle = np.sort(keys)[len(keys) // 2]
        second = keys >= middle if middle > keys.min() else keys > middle
    return [Group(0, held[~second]), Group(0, held[second])]


class Validation:
    """Arrays over the held-out rows run fold after fold. A chooser is a group's number, or -1 for
    the model that is kept."""

    def __init__(
        self, problem: Problem, folds: list[Fold], groups: list[Group] | None = None
    ) -> None:
        groups = groups or group_folds(folds, problem.splitter)
        self.problem, self.folds, self.groups = problem, folds, groups
        self.rows = np.concatenate([held for _, held in folds])
        self.target = problem.scaled_target[self.rows]
        numbers = np.empty(problem.rows, np.intp)
        for at, group in enumerate(groups):
            numbers[group.rows] = at
        self.group_numbers = numbers[self.rows]
        self.choosers = [*range(len(groups)), -1]
        self.trends: list[Array] = []

    def of(self, problem: Problem) -> "Validation":
        """The same folds, for the same rows in another form."""
        return Validation(problem, self.folds, self.groups)

    def at_most(self, rows: int, keep_held: bool = False) -> "Validation":
        """On a random sample of the problem. Of many held-out rows, only some are looked at."""
        kept = np.zeros(self.problem.rows, bool)
        kept[self.problem.sample(rows)] = True
        kept[self.rows] |= keep_held
        for some in (*(fitted for fitted, _ in self.folds), *(each.rows for each in self.groups)):
            kept[some[:1]] |= not kept[some].any()  # none may come out empty
        places = np.cumsum(kept) - 1
        most = min(MOST_HELD_ROWS, _MOST_HELD_OUTPUTS // self.problem.target.width)
        stride = 1 if keep_held else int(np.count_nonzero(kept[self.rows]) - 1) // most + 1
        groups = [Group(e.fold, places[e.rows[kept[e.rows]]][::stride]) for e in self.groups]
        folds = [
            (places[fitted[kept[fitted]]], np.concatenate([e.rows for e in groups if e.fold == at]))
            for at, (fitted, _) in enumerate(self.folds)
        ]
        return Validation(self.problem.take(np.flatnonzero(kept)), folds, groups)

    def target_for(self, fold: int) -> Array:
        """What a fold's learner is to fit, in every row. Fold -1 is the model that is kept."""
        target = self.problem.scaled_target
        return target - self.trends[fold] if self.trends else target

    def with_trends(self, trends: list[Array]) -> "Validation":
        """For learners that fit what a trend leaves: one for each fold, then the kept model's."""
        detrended = self.of(self.problem)
        detrended.trends = trends
        return detrended

    @property
    def fits_every_row(self) -> bool:
        """Whether the folds' learners, taken together, have learned from all the rows."""
        fitted = np.concatenate([rows for rows, _ in self.folds])
        return bool(np.bincount(fitted, minlength=self.problem.rows).all())

    @property
    def fullest(self) -> int:
        """The number of the fold that fits most rows."""
        return int(np.argmax([len(fitted) for fitted, _ in self.folds]))

    def heeded_by(self, chooser: int) -> Array:
        """Marks the held-out rows that a chooser may look at."""
        others = self.group_numbers != chooser
        return np.asarray(others if others.any() else ~others)


class Best:
    """For each chooser, the setting with the least held-out loss so far.

    All folds take each setting together, so that none chooses for itself.
    """

    def __init__(self, validation: Validation) -> None:
        self._validation = validation
        self._heeded = np.array([validation.heeded_by(each) for each in validation.choosers], float)
        self._least = np.full(len(validation.choosers), np.inf)
        self.at = np.zeros(len(validation.choosers), np.intp)
        self.outputs = np.zeros((len(validation.rows), validation.problem.target.width))
        """Each held-out row's outputs, at the setting that the other groups chose."""

    def consider(self, outputs: list[Array], at: int) -> list[int]:
        """Takes each fold's held-out outputs at a setting, and gives the choosers that took it."""
        validation, joined = self._validation, np.concatenate(outputs).astype(np.float64)
        if validation.trends:
            pairs = zip(validation.trends, validation.folds, strict=False)
            joined[:, 0] += np.concatenate([trend[held] for trend, (_, held) in pairs])
        losses = self._heeded @ validation.problem.loss.of_rows(joined, validation.target)
        improved = losses < self._least
        self._least[improved], self.at[improved] = losses[improved], at
        changed = improved[validation.group_numbers]
        self.outputs[changed] = joined[changed]
        return [each for each in validation.choosers if improved[each]]
