"""Sorted pictures as a sheet."""

from collections.abc import Sequence

import numpy as np

from tabtrain.exports.predictions import PREDICTIONS
from tabtrain.exports.sheets.sheet import Labels, Sheet, Values
from tabtrain.pictures.model import UNFAMILIAR, Sorting
from tabtrain.tables.reading import table_from_columns


def sorting_sheet(found: Sorting, classes: Sequence[str]) -> Sheet:
    rows = np.arange(len(found.files))
    added: dict[str, Values] = {
        "file": Labels(rows, found.files),
        "prediction": Labels(rows, found.predictions),
    }
    chances = found.probabilities.astype(float).round(6).T
    added.update(zip((f"probability_{name}" for name in classes), chances, strict=True))
    added["prediction_flags"] = Labels(found.unfamiliar - 1, [UNFAMILIAR])
    plain_dialect = table_from_columns({"row": rows})
    return Sheet(PREDICTIONS, plain_dialect, added, new_rows=len(rows))
