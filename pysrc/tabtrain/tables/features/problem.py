"""A supervised problem: the rows that a fitter learns from, and how they may be split."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.stats.losses import LogLoss, Loss, SquaredError
from tabtrain.stats.moments import mean_and_std
from tabtrain.stats.splits import Splitter
from tabtrain.stats.targets import Regression, Target
from tabtrain.tables.features.tfidf import Tfidf
from tabtrain.tables.predicting.features import Logarithm
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.predictor import Member, Predictor


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows to learn from. Nothing in it was learned from any other row's target."""

    inputs: tuple[Input, ...]
    target: Target
    cells: Array
    actual: Array
    splitter: Splitter
    seed: int
    logs: tuple[Logarithm, ...] = ()
    """The inputs that learners see as logarithms."""
    texts: Mapping[int, Tfidf] = field(default_factory=dict)
    """The terms of each free-text input that has no vocabulary yet. Its cells number the texts."""
    offsets: Array | None = None
    """Each row's trend, in the scaled target. Trees and networks fit what it leaves."""

    @property
    def rows(self) -> int:
        return len(self.actual)

    @property
    def width(self) -> int:
        """About how many features a linear model has."""
        levels = sum(len(each.levels) - 1 for each in self.inputs if each.is_category)
        return len(self.cells) + levels

    @property
    def scaled_target(self) -> Array:
        return self.target.scaled(self.actual)

    @property
    def residual(self) -> Array:
        return self.scaled_target if self.offsets is None else self.scaled_target - self.offsets

    @property
    def loss(self) -> Loss:
        if isinstance(self.target, Regression):
            return SquaredError()
        return LogLoss(len(self.target.classes))

    @property
    def learns_logarithm(self) -> bool:
        return isinstance(self.target, Regression) and self.target.log

    def random(self, stream: str) -> Random:
        return Random(self.seed, stream)

    def take(self, rows: Array) -> Problem:
        if len(rows) == self.rows and (rows[1:] > rows[:-1]).all():
            return self
        cells, splitter = self.cells.take(rows, axis=1), self.splitter.take(rows)
        offsets = None if self.offsets is None else self.offsets[rows]
        actual = self.actual[rows]
        return replace(self, cells=cells, actual=actual, splitter=splitter, offsets=offsets)

    def sample(self, rows: int) -> Array:
        """The positions of at most about this many random rows, with every class among them."""
        if self.rows <= rows:
            return np.arange(self.rows)
        plain = replace(self.splitter, keys=None)
        return plain.hold_out(1 - rows / self.rows, self.random("sample"))[0]

    def at_most(self, rows: int) -> Problem:
        return self.take(self.sample(rows))

    def with_target_scaled(self) -> Problem:
        if not isinstance(self.target, Regression):
            return self
        center, scale = mean_and_std(replace(self.target, center=0, scale=1).scaled(self.actual))
        return replace(self, target=replace(self.target, center=center, scale=scale))

    def predictor(self, *members: Member) -> Predictor:
        return Predictor(self.inputs, self.target, members)
