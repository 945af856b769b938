"""What a fitter is given, what it hands back, and what it shows while it works."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.tables.evaluation.splits import Splitter
from tabtrain.tables.fitting.losses import LogLoss, Loss, SquaredError
from tabtrain.tables.predicting.features import Logarithm
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.predictor import Part, Predictor
from tabtrain.tables.predicting.tasks import Regression, Target

if TYPE_CHECKING:
    from tabtrain.core.training import Training
    from tabtrain.tables.features.bags import Bags
    from tabtrain.tables.fitting.blend.auto import Ensemble

_FARTHEST = 4.0  # standard deviations of a logarithm


def root_mean_square(values: Array) -> float:
    """Without overflow, however large the values."""
    largest = float(np.abs(values).max()) or 1.0
    shrunk = (values / largest).ravel()
    return largest * float(np.sqrt(shrunk.dot(shrunk) / shrunk.size))


def mean_and_spread(values: Array) -> tuple[float, float]:
    """The mean and standard deviation. That of equal values is given as 1."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return low, 1.0
    unit = 2.0**64 if max(-low, high) > 1e200 else 1.0
    shrunk = values / unit
    mean = float(shrunk.mean())
    return mean * unit, max(root_mean_square(shrunk - mean) * unit, 1e-300)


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
    texts: Mapping[int, Bags] = field(default_factory=dict)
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
        center, scale = mean_and_spread(replace(self.target, center=0, scale=1).scaled(self.actual))
        return replace(self, target=replace(self.target, center=center, scale=scale))

    def predictor(self, *parts: Part) -> Predictor:
        return Predictor(self.inputs, self.target, parts)


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    rows: int
    """How many rows it learned from."""
    notes: tuple[str, ...] = ()
    ensemble: Ensemble | None = None
    """The default model's members, from which a model of more rows can go on."""
    validation: Array | None = None
    """The rows that a hand-set network set aside, and which may have stopped it."""
    losses: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trial:
    """A fit, on rows that it neither learned from nor was tuned on."""

    fit: Fit
    fitted: Array
    """The positions in the problem of the rows that it could learn from."""
    rows: Array
    """And of those that it was tried on."""
    cells: Array
    """Of those rows, with any text scored by the fit's own vocabulary."""
    outputs: Array
    linear: Array | None = None
    """What a linear model of the same rows predicts, as a yardstick."""

    @property
    def predictor(self) -> Predictor:
        return self.fit.predictor

    def outputs_on(self, target: Regression) -> Array:
        """The outputs as if it had learned the target on this scale."""
        own = self.predictor.target
        assert isinstance(own, Regression)
        if (own.log, own.offset, own.center, own.scale) == (
            target.log,
            target.offset,
            target.center,
            target.scale,
        ):
            return np.asarray(self.outputs[:, 0])
        values = own.predicted(self.outputs)
        if target.log:  # a prediction may lie where there is no logarithm
            values = np.maximum(values, target.unscaled(np.array(-_FARTHEST)))
        with np.errstate(over="ignore"):
            return np.asarray((target.scaled(values) - target.lift).clip(-1e100, 1e100))

    def take(self, chosen: Array | slice) -> Trial:
        linear = None if self.linear is None else self.linear[chosen]
        some = self.rows[chosen], self.cells[:, chosen], self.outputs[chosen], linear
        return Trial(self.fit, self.fitted, *some)


@dataclass
class Progress:
    """A hand-set network keeps this up to date, for a page to look at between steps."""

    training: Training | None = None
    snapshot: Callable[[], Predictor] | None = None
    """Makes a predictor from the weights as they are now."""
