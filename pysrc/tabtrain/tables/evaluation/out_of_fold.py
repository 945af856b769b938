"""Out-of-fold predictions: each row's comes from a fit that did not see it."""

from collections.abc import Callable, Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.splits import Fold


@staged
def out_of_fold(
    predict: Callable[[Array, Array], Steps[Array]], folds: Sequence[Fold], rows: int
) -> Steps[Array]:
    """predict(fitted, held) learns from the first rows, and gives a row for each of the second.

    A row that no fold holds out gets NaN.
    """
    found = None
    for fitted, held in folds:
        predicted = yield from stage("Testing", 1 / len(folds), predict(fitted, held))
        if found is None:
            found = np.full((rows, *predicted.shape[1:]), np.nan)
        found[held] = predicted
    assert found is not None
    return found


def held_rows(folds: Sequence[Fold]) -> Array:
    return np.sort(np.concatenate([np.arange(0), *(held for _, held in folds)]))
