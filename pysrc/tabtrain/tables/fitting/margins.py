"""Conformal ranges: as wide as nine in ten errors on rows that the learners did not fit."""

import math

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.predicting.predictor import Margins

COVERAGE = 0.9
_ROWS_PER_BAND = 200
_MOST_BANDS = 8


def _width(errors: Array) -> float:
    rank = math.ceil(round((len(errors) + 1) * COVERAGE, 6))
    return float(np.partition(errors, rank - 1)[rank - 1])


def learn_margins(outputs: Array, target: Array, choices: int = 0) -> Margins | None:
    """Errors often grow with the prediction, so each band of predictions gets its own width."""
    if len(target) < 9:  # fewer errors cannot vouch for nine in ten
        return None
    predicted = outputs[:, 0]
    # Rounding alone must not put an exact model's answer outside its range.
    errors = np.abs(predicted - target) * (1 + choices / len(target)) + 1e-12
    bands = min(max(len(errors) // _ROWS_PER_BAND, 1), _MOST_BANDS)
    ordered = np.sort(predicted)
    edges: list[float] = []
    start = 0
    for edge in ordered[np.arange(1, bands) * len(ordered) // bands].tolist():
        end = int(np.searchsorted(ordered, edge, side="right"))
        if min(end - start, len(ordered) - end) >= _ROWS_PER_BAND // 2:
            edges.append(edge)
            start = end
    band = np.searchsorted(edges, predicted)
    widths = [_width(errors[band == number]) for number in range(len(edges) + 1)]
    return Margins(np.array(edges, np.float64), np.array(widths))
