"""Covariate shift: which inputs are spread differently in a new table than in the training rows.

Each set of bins gets a two-proportion z-test, with a continuity correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import show_figures
from tabtrain.steps import Steps
from tabtrain.tables.inspection.profiles import Profile, count_bins
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.table import iso_date
from tabtrain.words import quoted

_LEAST_DISTANCE = 0.1  # of the rows; in a large table, smaller shifts are clear but harmless
# High, for multiple testing: each of many columns has many sets of bins.
_Z_THRESHOLD = 3.8


@dataclass(frozen=True)
class Shift:
    name: str
    distance: float
    """The share of the rows that the sentence finds in a new place, from 0 to 1."""
    sentence: str


def _parts(each: Input, edges: tuple[float, ...]) -> tuple[Array, list[str]]:
    """Sets of bins that a sentence can name: marks of shape (sets, bins), and the words."""
    bins = np.eye(len(edges) + 2)
    if each.has_levels:
        levels = (each.levels[int(edge) - each.ordered] for edge in edges)
        words = [f"are {quoted(level)}" if level else "are empty" for level in levels]
        return bins, [*words, "have a rare value", "are empty or new"]
    if each.format.kind == "date":
        words = [f"are after {iso_date(edge)}" for edge in edges]
    else:
        words = [f"are above {show_figures(edge, 4)}" for edge in edges]
    above = [bins[at + 1 : -1].sum(axis=0) for at in range(len(edges))]
    return np.array([*above, bins[-1]]), [*words, "are empty"]


def _shift(each: Input, profile: Profile, cells: Array) -> Shift | None:
    marks, words = _parts(each, profile.edges)
    counts = np.array([profile.counts, count_bins(each, profile.edges, cells)])
    totals, within = counts.sum(axis=1), counts @ marks.T
    (before, now), pooled = within / totals[:, None], within.sum(axis=0) / totals.sum()
    standard_error = np.sqrt(pooled * (1 - pooled) * (1 / totals).sum())
    # One row more or less proves nothing, however rare its value.
    is_clear = np.abs(now - before) - 1 / totals.min() > _Z_THRESHOLD * standard_error
    distances = np.where(is_clear, np.abs(now - before), 0)
    if distances.max() < _LEAST_DISTANCE:
        return None
    # Empty cells and new levels push the other shares about, so they are named first.
    at = len(words) - 1 if distances[-1] >= _LEAST_DISTANCE else int(distances.argmax())
    return Shift(
        each.name,
        float(distances[at]),
        f"{each.name} has shifted: {now[at]:.0%} of the rows {words[at]}, against "
        f"{before[at]:.0%} in training.",
    )


def find_shifts(
    inputs: Sequence[Input], profiles: Sequence[Profile], cells: Array
) -> Steps[tuple[Shift, ...]]:
    """Largest first."""
    found = []
    for at, profile in enumerate(profiles):
        if shift := _shift(inputs[at], profile, cells[at]):
            found.append(shift)
        yield at / len(profiles)
    return tuple(sorted(found, key=lambda each: -each.distance))
