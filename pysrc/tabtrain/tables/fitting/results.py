"""What a fitter hands back, and what it shows while it works."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.training import Training
from tabtrain.stats.targets import Regression
from tabtrain.tables.predicting.predictor import Predictor

_FARTHEST = 4.0  # standard deviations of a logarithm
_transform = attrgetter("log", "offset", "center", "scale")


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    rows: int
    """How many rows it learned from."""
    notes: tuple[str, ...] = ()
    validation: Array | None = None
    """The rows that a hand-set network set aside, and which may have stopped it."""
    losses: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class FoldResult:
    """A fold's fit, and its out-of-fold outputs for rows that it was not even tuned on."""

    fit: Fit
    train: Array
    """The positions in the problem of the rows that it could learn from."""
    rows: Array
    """And of the held-out rows."""
    cells: Array
    """Of those rows, with any text scored by the fit's own vocabulary."""
    outputs: Array
    linear: Array | None = None
    """What a linear model of the same rows predicts, as a baseline."""

    @property
    def predictor(self) -> Predictor:
        return self.fit.predictor

    @property
    def predicted(self) -> Array:
        """Numbers, or probabilities."""
        return self.predictor.target.predicted(self.outputs)

    def outputs_on(self, target: Regression) -> Array:
        """The outputs as if it had learned the target on this scale."""
        own = self.predictor.target
        assert isinstance(own, Regression)
        if _transform(own) == _transform(target):
            return np.asarray(self.outputs[:, 0])
        values = self.predicted
        if target.log:  # a prediction may lie where there is no logarithm
            values = np.maximum(values, target.unscaled(np.array(-_FARTHEST)))
        with np.errstate(over="ignore"):
            return np.asarray((target.scaled(values) - target.smearing).clip(-1e100, 1e100))

    def take(self, chosen: Array | slice) -> "FoldResult":
        linear = None if self.linear is None else self.linear[chosen]
        some = self.rows[chosen], self.cells[:, chosen], self.outputs[chosen], linear
        return FoldResult(self.fit, self.train, *some)


def rows_of(results: Sequence[FoldResult]) -> Array:
    """The held-out rows, fold after fold."""
    return np.concatenate([each.rows for each in results])


def thinned(results: Sequence[FoldResult], most: int, width: int = 1) -> list[FoldResult]:
    """With at most about this many values in all, at `width` for each held-out row."""
    stride = len(rows_of(results)) * width // most + 1
    return [each.take(slice(None, None, stride)) for each in results]


@dataclass
class LiveTraining:
    """A hand-set network keeps this up to date, for a page to look at between steps."""

    training: Training | None = None
    snapshot: Callable[[], Predictor] | None = None
    """Makes a predictor from the weights as they are now."""
