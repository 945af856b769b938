"""Near-duplicate detection, so that cross-validation can keep each group on one side.

A scene is such a group: the frames of a recording, joined with near-copies by single-linkage
clustering on the cosine distance between features.
"""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.steps import Steps

# Two pictures of a class are near-copies within the first of these distances, or within the second
# as a share of the class's mean distance.
_MAX_DISTANCE, _MAX_RELATIVE_DISTANCE = 0.025, 0.25
_PRODUCTS_AT_ONCE = 100_000  # between pauses


def find_scenes(features: Array, labels: Array, recordings: Array) -> Steps[Array]:
    """A number for each picture, counted from 0. `recordings` is -1 for a picture outside any."""
    scenes = np.arange(len(labels))

    def join(rows: Array) -> None:
        linked = np.unique(scenes[rows])
        if len(linked) > 1:
            scenes[np.isin(scenes, linked)] = linked[0]

    for recording in np.unique(recordings[recordings >= 0]):
        join(np.flatnonzero(recordings == recording))
    done = 0
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        own, others = features[rows], max(len(rows) - 1, 1)
        mean_distance = (1 - np.square(own.mean(axis=0)).sum()) * len(rows) / others
        min_cosine = 1 - max(_MAX_DISTANCE, _MAX_RELATIVE_DISTANCE * mean_distance)
        size = max(_PRODUCTS_AT_ONCE // len(rows), 1)
        for start in range(0, len(rows), size):
            for near in matmul(own[start : start + size], own[: start + size].T) > min_cosine:
                join(rows[: len(near)][near])
            yield (done + start) / len(labels)
        done += len(rows)
    return np.unique(scenes, return_inverse=True)[1]
