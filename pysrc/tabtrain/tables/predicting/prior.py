"""The answer for a row of which nothing is known: what the training targets say by themselves.

Learners fill such a row with typical values, and can be as sure of it as of any other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.modelfile.keys import StoredAs
from tabtrain.stats.targets import Regression, Target
from tabtrain.tables.predicting.inputs import Input

_TAILS = (0.05, 0.95)  # as of every other range
_FEWEST_EMPTY_ROWS = 10  # for their mean to be about normal
_Z_THRESHOLD = 3.5  # standard errors; high, since each class is tested


@dataclass(frozen=True)
class Prior:
    guess: tuple[float, ...]
    """Each class's share, or the one typical number."""
    ends: tuple[float, ...] = ()
    """Of a number's 90% range."""
    empty_is_informative: Annotated[bool, StoredAs("empty_tells")] = False
    """Whether wholly empty training rows had targets of their own, as on a form where no box is
    ticked. Such a row is then left to the learners."""

    def rows(self, inputs: Sequence[Input], cells: Array) -> Array:
        """The positions of those that it answers for."""
        rows = np.arange(cells.shape[1])
        for each, own in zip(inputs, cells, strict=False):
            some = own[rows]
            rows = rows[np.isnan(some) | (some == each.void)]
            if not len(rows):
                break
        if self.empty_is_informative:
            rows = rows[~_are_empty(inputs, cells[:, rows])]
        return rows

    def outputs(self, target: Target) -> Array:
        """Those from which the target makes the guess."""
        guess = np.array(self.guess)
        if isinstance(target, Regression):
            return np.asarray(target.scaled(guess) - target.smearing)
        return np.asarray(np.log(guess[-target.width :] / guess[0]))


def _are_empty(inputs: Sequence[Input], cells: Array) -> Array:
    marks = np.ones(cells.shape[1], bool)
    for each, own in zip(inputs, cells, strict=False):
        marks &= np.isnan(own) if np.isnan(each.empty) else own == each.empty
    return marks


def _stand_out(actual: Array, marks: Array, classes: int) -> bool:
    """Whether the marked rows' targets clearly differ from those of all rows."""
    if (count := int(marks.sum())) < _FEWEST_EMPTY_ROWS:
        return False
    for values in (actual == each for each in range(classes)) if classes else [actual]:
        if abs(values[marks].mean() - values.mean()) > _Z_THRESHOLD * values.std() / count**0.5:
            return True
    return False


def best_guess(guesses: Mapping[str, Array]) -> Array:
    """Of a model's constant baselines, the one that aims at what its predictions do."""
    return next(guesses[name] for name in ("commonest", "geometric", "mean") if name in guesses)


def learn_prior(inputs: Sequence[Input], cells: Array, actual: Array, guess: Array) -> Prior:
    """From the training rows, and the shares or the number that is their best constant guess."""
    classes = len(guess) if guess.ndim else 0
    is_informative = _stand_out(actual, _are_empty(inputs, cells), classes)
    if classes:
        return Prior(tuple(guess.tolist()), (), is_informative)
    places = [round(share * (len(actual) - 1)) for share in _TAILS]
    low, high = np.partition(actual, places)[places].tolist()
    typical = float(guess)
    return Prior((typical,), (min(low, typical), max(high, typical)), is_informative)
