"""A table with its target's empty cells filled, and columns that mark them."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.exports.predictions import flag_texts, target_values
from tabtrain.exports.sheets.saving import file_chunks, sheet_type
from tabtrain.exports.sheets.sheet import Labels, Sheet, Values
from tabtrain.files import PathLike, write_file
from tabtrain.tables.deciding.filling import Filling

FILLED = sheet_type("a filled table", rb'filled\W"?filled_')


def filled_sheet(filling: Filling) -> Sheet:
    found, target = filling.predictions, filling.model.predictor.target
    places = np.full(filling.table.rows, -1)
    places[filling.rows] = np.arange(len(filling.rows))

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
        added["filled_probability"] = spread(chosen)
    else:
        values = spread(found.values)
        if found.low is not None and found.high is not None:
            added["filled_low"] = target_values(target, spread(found.low))
            added["filled_high"] = target_values(target, spread(found.high))
    added["filled_flags"] = flags
    filled = {filling.table[target.name].name: target_values(target, values)}
    return Sheet(FILLED, filling.table, added, filled)


def save_filled(filling: Filling, path: PathLike, *, force: bool = False) -> None:
    pieces = (piece for _, piece in file_chunks(filled_sheet(filling), path))
    write_file(path, pieces, FILLED, force=force)
