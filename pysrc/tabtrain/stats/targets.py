"""The two tasks: the transform of a target, and how learners' outputs become an answer.

outputs -> `predicted` (numbers, or probabilities) -> `decide` (numbers, or positions among the
classes) -> `answers` (values as the target column held them).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.modelfile.keys import StoredAs

Task = Literal["regression", "classification"]
LARGEST_OUTPUT = 1e300
# Below this share a class is rare, and always guessing the other is right too often to beat.
RARE = 0.2
_YES = ("yes", "y", "true", "t", "1", "positive")


@dataclass(frozen=True)
class Regression:
    name: str
    log: bool = False
    center: float = 0.0
    scale: float = 1.0
    never_negative: bool = False
    offset: float = 1.0
    """With `log`, learners see ln(target + offset)."""
    smearing: Annotated[float, StoredAs("lift")] = 0.0
    """Duan's factor, as a scaled output. It lifts a prediction from the median to the mean."""
    time_format: Annotated[str, StoredAs("clock")] = ""
    """If the target is a time, in seconds: its column's spelling, such as "h:mm:ss"."""

    task: ClassVar[Task] = "regression"
    classes: ClassVar[tuple[str, ...]] = ()
    width: ClassVar[int] = 1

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
        return self.unscaled(outputs[:, 0] + self.smearing)

    def decide(self, predicted: Array) -> Array:
        return predicted

    def answers(self, values: Array) -> Array:
        return values


@dataclass(frozen=True)
class Classification:
    name: str
    classes: tuple[str, ...]
    """Spelled as in the training table."""
    numbers: tuple[float, ...] = ()
    """Each class's value, if the column held numbers."""
    threshold: float | None = None
    """Of two classes, the second is chosen from this probability up. None takes the likelier."""

    task: ClassVar[Task] = "classification"
    time_format: ClassVar[str] = ""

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


Target = Regression | Classification


def positive_class(classes: tuple[str, ...], actual: Array) -> int:
    """The class that a user most likely looks for: the rare one, or else the one that says yes."""
    first = float((actual == 0).mean())
    says_yes = classes[1].lower() in _YES
    return 0 if first < (RARE if says_yes else 0.4) else 1
