"""From cells to predictions in the target's own units."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.keys import StoredAs
from tabtrain.stats.targets import LARGEST_OUTPUT, Classification, Regression, Target
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.inputs import FLAG_WORDS, Input, read_rows
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.prior import Prior

# Costs leave out the browser's kernel for trees, so a block takes far less than this. Elsewhere
# nothing waits between blocks, and large ones need fewer calls.
_BLOCK_NANOSECONDS = 20_000_000 if sys.platform == "emscripten" else 60_000_000
_MOST_BLOCK_VALUES = 1 << 19
NOTHING_KNOWN = "no input is known, so this is only a typical answer"


@dataclass(frozen=True, eq=False)
class Member:
    """One member of the ensemble: learners that share their features, and are averaged."""

    name: str
    features: Features
    learners: tuple[DenseStack | ObliviousTrees, ...]
    weight: float = 1.0

    def outputs(self, cells: Array) -> Array:
        features = self.features.apply(cells)
        total = np.sum([each.outputs(features) for each in self.learners], axis=0, dtype=np.float64)
        return np.asarray(total * (self.weight / len(self.learners)))


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """How a margin's square grows with the distance from each end of each input's range."""

    features: Features
    """The distances, in spans of the training range, and 0 within it."""
    slopes: Array
    """The margin that each span adds, from the uncertainty of the trend."""
    random_walk: Annotated[Array, StoredAs("wander")]
    """The squared margin that each span adds, if the residuals move as a random walk."""

    def margins(self, cells: Array) -> Array:
        distances = np.abs(self.features.apply(cells))
        trend, walk = self.slopes[:, None] * distances, self.random_walk[:, None] * distances
        return np.asarray(np.sqrt((np.square(trend) + walk).sum(axis=0)))


@dataclass(frozen=True)
class Calibration:
    """The calibration line of the truth on the output. It passes through `pivot`."""

    pivot: float
    slopes: tuple[float, ...]
    """The ends of its slope's interval. A slope of 1 is perfect calibration."""

    def span(self, outputs: Array) -> tuple[Array, Array]:
        one, other = (outputs + (each - 1) * (outputs - self.pivot) for each in self.slopes)
        return np.minimum(one, other), np.maximum(one, other)


@dataclass(frozen=True, eq=False)
class Intervals:
    """90% prediction intervals. `widths` are margins, for the scaled outputs between `edges`."""

    edges: Array
    widths: Array
    log_scale: Annotated[Member | None, StoredAs("noise")] = None
    """Gives the logarithm of a factor on the row's width."""
    extrapolation: Annotated[Extrapolation | None, StoredAs("beyond")] = None
    from_floor: bool = False
    """Whether a range reaches up from the target's floor, however far below it the output is."""
    calibration: Calibration | None = None
    """The margin lies on both sides of its span, and otherwise of the output."""
    growth: float = 0.0
    """What the width gains with each unit by which the output exceeds `grows_from`."""
    grows_from: float = 0.0

    def ends(self, target: Regression, outputs: Array, cells: Array) -> tuple[Array, Array]:
        margin = self.widths[np.searchsorted(self.edges, outputs)]
        with np.errstate(all="ignore"):
            margin = margin + self.growth * np.maximum(outputs - self.grows_from, 0)
            if self.log_scale:
                margin = margin * np.exp(self.log_scale.outputs(cells)[:, 0])
            if self.extrapolation:
                margin = np.hypot(margin, self.extrapolation.margins(cells))
            margin = np.fmin(margin, LARGEST_OUTPUT)
            lower = upper = np.maximum(outputs, target.floor) if self.from_floor else outputs
            if self.calibration:
                lower, upper = self.calibration.span(upper)
            upper = upper + np.maximum(margin, target.smearing)
            return target.unscaled(lower - margin), target.unscaled(upper)


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Array
    """A number for each row, or its class's position among the target's classes."""
    probabilities: Array | None  # (rows, classes)
    low: Array | None
    high: Array | None
    flags: Array
    """FINE, EMPTY, UNSEEN, OUTSIDE or OTHER_UNIT, in shape (inputs, rows)."""
    names: tuple[str, ...]
    is_blank: Array | None = None
    """Marks the rows of which nothing is known, and which got the prior's answer."""

    def class_probabilities(self) -> Array:
        if self.probabilities is None:
            raise TabtrainError("This model predicts numbers, so it has ranges, not probabilities.")
        return self.probabilities

    def ranges(self) -> Array:
        """Of shape (rows, 2)."""
        if self.probabilities is not None:
            raise TabtrainError("This model predicts classes, so it has probabilities, not ranges.")
        if self.low is None or self.high is None:
            raise TabtrainError(
                "This model has no ranges: fewer than 9 of its training rows were set aside to "
                "measure its errors. Train on more rows, or with a larger validation_split."
            )
        return np.column_stack([self.low, self.high])

    def notes(self, row: int = 0) -> list[str]:
        """What is doubtful about one row's inputs, such as "wind is empty"."""
        flags = self.flags[:, row]
        notes = [f"{self.names[at]} {FLAG_WORDS[flags[at]]}" for at in np.flatnonzero(flags)]
        if self.is_blank is not None and self.is_blank[row] and len(notes) > 1:
            notes.insert(0, NOTHING_KNOWN)  # a lone input's flag says it all
        return notes


@dataclass(frozen=True, eq=False)
class Predictor:
    inputs: tuple[Input, ...]
    target: Target
    members: Annotated[tuple[Member, ...], StoredAs("parts")]
    intervals: Annotated[Intervals | None, StoredAs("margins")] = None
    prior: Prior | None = None

    @property
    def cost(self) -> int:
        """Rough nanoseconds a row in the browser."""
        learners = sum(each.cost for member in self.members for each in member.learners)
        return learners + sum(6 * member.features.width for member in self.members) + 50

    def blocks(self, rows: int) -> list[slice]:
        """Runs of rows that are each quick and take little memory."""
        width = max(member.features.width for member in self.members) + self.target.width
        size = max(min(_BLOCK_NANOSECONDS // self.cost, _MOST_BLOCK_VALUES // width), 16)
        return [slice(start, start + size) for start in range(0, max(rows, 1), size)]

    def outputs(self, cells: Array) -> Array:
        """The scaled target, or logits, in shape (rows, outputs)."""
        with np.errstate(all="ignore"):  # a diverged network's last weights can overflow
            total = np.sum([member.outputs(cells) for member in self.members], axis=0)
            if self.prior:
                total[self.prior.rows(self.inputs, cells)] = self.prior.outputs(self.target)
        return np.asarray(np.clip(np.nan_to_num(total), -LARGEST_OUTPUT, LARGEST_OUTPUT))

    def conclude(self, outputs: Array, flags: Array, cells: Array) -> Predictions:
        names = tuple(each.name for each in self.inputs)
        is_blank = np.zeros(len(outputs), bool)
        if self.prior:
            is_blank[self.prior.rows(self.inputs, cells)] = True
        if isinstance(self.target, Classification):
            probs = self.target.predicted(outputs)
            chosen = self.target.decide(probs)
            return Predictions(chosen, probs, None, None, flags, names, is_blank)
        low, high = None, None
        if self.intervals:
            ends = [
                self.intervals.ends(self.target, outputs[block, 0], cells[:, block])
                for block in self.blocks(len(outputs))
            ]
            low, high = np.concatenate(ends, axis=1)
            if self.prior:
                low[is_blank], high[is_blank] = self.prior.ends
        return Predictions(self.target.predicted(outputs), None, low, high, flags, names, is_blank)

    def answers(self, found: Predictions) -> Array:
        """Numbers, or class labels."""
        return self.target.answers(found.values)

    def predict_rows(self, rows: Sequence[Mapping[str, Any]]) -> Predictions:
        """Predict from raw values: numbers, dates, or text as a file would spell it."""
        cells, flags = read_rows(self.inputs, rows)
        outputs = [self.outputs(cells[:, block]) for block in self.blocks(len(rows))]
        return self.conclude(np.concatenate(outputs), flags, cells)
