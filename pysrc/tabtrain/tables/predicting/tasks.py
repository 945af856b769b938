"""The two tasks: what a model predicts, and how its learners' outputs become an answer.

outputs -> `predicted` (numbers, or probabilities) -> `decide` (numbers, or positions among the
classes) -> `answers` (values as the target column held them).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.tables.predicting.spelling import spell_duration, spell_numbers

Task = Literal["regression", "classification"]
LARGEST_OUTPUT = 1e300


@dataclass(frozen=True)
class Regression:
    name: str
    log: bool = False
    center: float = 0.0
    scale: float = 1.0
    never_negative: bool = False
    offset: float = 1.0
    """With `log`, learners see ln(target + offset)."""
    lift: float = 0.0
    """Added to the outputs for a prediction, but not for its range: from a median to a mean."""
    clock: str = ""
    """If the target is a time, in seconds: its column's spelling, such as "h:mm:ss"."""

    @property
    def task(self) -> Task:
        return "regression"

    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    @property
    def width(self) -> int:
        """How many outputs a learner has."""
        return 1

    @property
    def floor(self) -> float:
        """The output below which every prediction is 0."""
        if not self.never_negative or (self.log and not self.offset):
            return -LARGEST_OUTPUT
        return float(self.scaled(np.zeros(1))[0])

    def scaled(self, values: Array) -> Array:
        """The target as learners see it."""
        if self.log:
            values = np.log1p(values) if self.offset == 1 else np.log(values + self.offset)
        return (values - self.center) / self.scale

    def unscaled(self, outputs: Array) -> Array:
        with np.errstate(over="ignore"):
            values = outputs * self.scale + self.center
            if self.log:
                values = np.expm1(values) if self.offset == 1 else np.exp(values) - self.offset
        return np.clip(values, 0 if self.never_negative else -LARGEST_OUTPUT, LARGEST_OUTPUT)

    def predicted(self, outputs: Array) -> Array:
        return self.unscaled(outputs[:, 0] + self.lift)

    def decide(self, predicted: Array) -> Array:
        return predicted

    def answers(self, values: Array) -> Array:
        return values

    def spell(self, values: Array) -> list[str]:
        if self.clock:
            return [spell_duration(value, self.clock) for value in values.tolist()]
        return spell_numbers(values)


@dataclass(frozen=True)
class Classification:
    name: str
    classes: tuple[str, ...]
    """Spelled as in the training table."""
    numbers: tuple[float, ...] = ()
    """Each class's value, if the column held numbers."""
    threshold: float | None = None
    """Of two classes, the second is chosen from this probability up. None takes the likelier."""

    @property
    def task(self) -> Task:
        return "classification"

    @property
    def clock(self) -> str:
        return ""

    @property
    def width(self) -> int:
        """How many outputs a learner has. A single one is the logit of the second class."""
        return len(self.classes) if len(self.classes) > 2 else 1

    def scaled(self, values: Array) -> Array:
        return values

    def predicted(self, outputs: Array) -> Array:
        """Probabilities, with a column for each class."""
        if outputs.shape[1] == 1:
            outputs = np.hstack([np.zeros_like(outputs), outputs])
        return softmax.forward(outputs)

    def decide(self, predicted: Array) -> Array:
        """The only place where probabilities become a class."""
        if self.threshold is None:
            return np.asarray(predicted.argmax(axis=1))
        return (predicted[:, 1] >= self.threshold).astype(np.intp)

    def answers(self, values: Array) -> Array:
        """Numbers, booleans or text."""
        if self.numbers:
            whole = all(number % 1 == 0 and abs(number) < 2**53 for number in self.numbers)
            return np.array(self.numbers, np.int64 if whole else np.float64).take(values)
        if self.classes == ("False", "True"):
            return values.astype(bool)
        return np.array(self.classes, object).take(values)

    def spell(self, values: Array) -> list[str]:
        return [self.classes[at] for at in values.tolist()]


Target = Regression | Classification
