"""Judging a column by a sample of its values."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.table import Column

# Enough rows to judge a column by, and few enough that a preview is instant.
SAMPLE_ROWS = 20_000


def is_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def sample_values(column: Column) -> tuple[Array, int]:
    """Some of the values that are present, and how many of those differ."""
    present = column.values[~column.is_missing]
    present = present[:: len(present) // SAMPLE_ROWS + 1]
    return present, int(np.count_nonzero(np.diff(np.sort(present / 2)))) + bool(len(present))


def is_code(column: Column) -> bool:
    """Whether its values could be mere labels."""
    return bool(column.levels) or is_whole(sample_values(column)[0])
