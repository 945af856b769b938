"""What the members of the default model share. Each fits every fold, within a budget of work.

Budgets are nanoseconds in the browser, reckoned from shapes. No clock is ever read.
"""

from dataclasses import dataclass

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.matrices import (
    Encoded,
)
from tabtrain.tables.fitting.validation import Validation
from tabtrain.tables.predicting.predictor import Part

# Where no fold fitted some rows, a learner goes on with all rows for this much of its run again.
FURTHER = 0.15


@dataclass(frozen=True, eq=False)
class Member:
    parts: list[Part]
    """One for each chooser. The last has learned from every row."""
    unseen: Array
    """The outputs of each group's part for that group's rows."""


def encoded_folds(validation: Validation, encoded: Encoded) -> Steps[list[Encoded]]:
    found = []
    for fitted, _ in validation.folds:
        found.append((yield from encoded.for_rows(validation.problem, fitted)))
    return found
