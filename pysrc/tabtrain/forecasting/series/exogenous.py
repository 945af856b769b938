"""Exogenous variables: columns that are known ahead, such as a promotion or a price, as numbers."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.table import Column

_MOST_LEVELS, _MOST_NUMBERS = 12, 24  # each level is one more coefficient for a short series to fit
_MOST_UNKNOWN = 0.2  # of the future rows, for a column to count as filled in


def future_regressors(columns: Sequence[Column], future: Array) -> tuple[list[str], Array]:
    """The names of those that the future rows fill in, and an array of (numbers, rows)."""
    names: list[str] = []
    numbers: list[Array] = []
    for column in columns if future.any() else ():
        missing = column.is_missing
        # An event's column is mostly empty in the past too, and there empty means none.
        is_event = missing[~future].mean() > 0.5 and not missing[future].all()
        if missing[future].mean() > _MOST_UNKNOWN and not is_event:
            continue
        if column.kind == "number":
            encoded = [np.where(missing & is_event, 0, column.values)]
        elif column.kind == "category" and len(column.levels) <= _MOST_LEVELS:
            levels = range(0 if is_event else 1, len(column.levels))
            unknown = missing & (not is_event)
            encoded = [np.where(unknown, np.nan, column.values == at) for at in levels]
        else:
            continue
        varying = [each for each in encoded if len(np.unique(each[~future & ~np.isnan(each)])) > 1]
        if varying and len(numbers) + len(varying) <= _MOST_NUMBERS:
            names.append(column.name)
            numbers += [each / np.nanmax(np.abs(each)) for each in varying]
    return names, np.array(numbers).reshape(len(numbers), len(future))
