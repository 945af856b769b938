"""A table with its target's empty cells filled, and columns that mark them."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import Target
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predictions_sheet import flag_texts, target_values
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_column
from tabtrain.tables.writing.sheet import Labels, Sheet, Values, header_of

FILLED = with_column("a filled table", "filled_flags")
_FOR_CLASSES, _FOR_RANGES = ("filled_probability",), ("filled_low", "filled_high")


def possible_headers(table: Table) -> list[list[str]]:
    """Training decides which of them is written."""
    middles = (_FOR_CLASSES, _FOR_RANGES, ())
    return [header_of(table.names, ["filled", *each, "filled_flags"]) for each in middles]


def filled_sheet(table: Table, target: Target, filled_rows: Array, found: Predictions) -> Sheet:
    places = np.full(table.rows, -1)
    places[filled_rows] = np.arange(len(filled_rows))

    def spread(values: Array, empty: float = np.nan) -> Array:
        return np.append(values, empty).take(places)

    def flags(rows: Array) -> list[str]:
        texts = np.full(len(rows), "", object)
        if (is_filled := places[rows] >= 0).any():
            texts[is_filled] = flag_texts(found, places[rows][is_filled])
        return list(texts)

    added: dict[str, Values] = {"filled": Labels(np.minimum(places, 0), ["yes"])}
    if found.probabilities is not None:
        values = spread(found.values, -1)
        chosen = found.probabilities[np.arange(len(found.values)), found.values]
        added |= dict.fromkeys(_FOR_CLASSES, spread(chosen))
    else:
        values = spread(found.values)
        if found.low is not None and found.high is not None:
            ends = (target_values(target, spread(end)) for end in (found.low, found.high))
            added.update(zip(_FOR_RANGES, ends, strict=True))
    added["filled_flags"] = flags
    filled = {table[target.name].name: target_values(target, values)}
    return Sheet(FILLED, table, added, filled)
