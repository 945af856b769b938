"""Sorted pictures as a sheet."""

from collections.abc import Sequence

import numpy as np

from tabtrain.pictures.model import UNFAMILIAR, Sorting
from tabtrain.tables.predictions_sheet import PREDICTIONS
from tabtrain.tables.reading import table_from_columns
from tabtrain.tables.writing.sheet import Labels, Sheet, Values

PLAIN_DIALECT = table_from_columns({"row": [0]})


def sorting_header(classes: Sequence[str]) -> list[str]:
    return ["file", "prediction", *(f"probability_{name}" for name in classes), "prediction_flags"]


def sorting_sheet(found: Sorting, classes: Sequence[str]) -> Sheet:
    rows = np.arange(len(found.files))
    columns: list[Values] = [
        Labels(rows, found.files),
        Labels(rows, found.predictions),
        *found.probabilities.astype(float).round(6).T,
        Labels(found.unfamiliar - 1, [UNFAMILIAR]),
    ]
    added = dict(zip(sorting_header(classes), columns, strict=True))
    return Sheet(PREDICTIONS, PLAIN_DIALECT, added, new_rows=len(rows))
