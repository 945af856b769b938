"""A table with its target's empty cells filled, and columns that mark them."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import Classification, Target
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predictions_sheet import flag_texts, target_values
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_column
from tabtrain.tables.writing.sheet import Labels, Sheet, Values, header_of
from tabtrain.tables.writing.spelling import spell_predictions

FILLED = with_column("a filled table", "filled_flags")
_FOR_CLASSES, _FOR_RANGES = ("filled_probability",), ("filled_low", "filled_high")


def _probability_of(label: str) -> str:
    return f"filled_probability_{label}"


def possible_headers(table: Table, classes: Sequence[str]) -> list[list[str]]:
    """Training decides which of them is written."""
    middles: list[tuple[str, ...]] = [_FOR_CLASSES] if classes else [_FOR_RANGES, ()]
    if len(classes) == 2:
        middles = [(*_FOR_CLASSES, _probability_of(label)) for label in classes]
    return [header_of(table.names, ["filled", *each, "filled_flags"]) for each in middles]


def _as_in_column(table: Table, target: Target, values: Array) -> Values:
    """Where a workbook holds a column's times as times, or its codes as text, new ones are too."""
    place = table.origin.places[table.columns.index(table[target.name])]
    cells = table.origin.raw.columns[place]
    is_text = table.sheet is not None and cells.numbers is None and cells.originals is None
    if is_text and isinstance(target, Classification):
        return Labels(values, target.classes)
    if not target.time_format or cells.originals is None:
        return target_values(target, values)
    is_new = ~np.isnan(values)
    seconds = values[is_new]
    times = [timedelta(seconds=each) for each in seconds.tolist()]
    codes = np.where(is_new, np.cumsum(is_new) - 1, -1)
    return Labels(codes, spell_predictions(target, seconds), times)


def filled_sheet(model: Model, table: Table, filled_rows: Array, found: Predictions) -> Sheet:
    target = model.predictor.target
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
        if len(model.classes) == 2:  # unlike the chosen class's, this one sorts the rows
            label = model.classes[model.positive]
            added[_probability_of(label)] = spread(found.probabilities[:, model.positive])
    else:
        values = spread(found.values)
        if found.low is not None and found.high is not None:
            ends = (target_values(target, spread(end)) for end in (found.low, found.high))
            added.update(zip(_FOR_RANGES, ends, strict=True))
    added["filled_flags"] = flags
    filled = {table[target.name].name: _as_in_column(table, target, values)}
    return Sheet(FILLED, table, added, filled)
