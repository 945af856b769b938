"""What a model keeps of its training columns: histograms and a background, but nobody's row."""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.predicting.inputs import Input, cell_rows

_SAMPLE = 20_000
_BACKGROUND_ROWS = 32
_BINS = 10


@dataclass(frozen=True)
class Profile:
    """The training rows in the bins of one input. The last bin is for empty or unknown cells."""

    edges: tuple[float, ...]
    """A number's bins end with these, and one more follows. A category's hold these levels' cells,
    and one more holds the rest."""
    counts: tuple[int, ...]


def count_bins(each: Input, edges: tuple[float, ...], cells: Array) -> Array:
    places = np.searchsorted(edges, cells)
    if each.has_levels:
        places[np.append(edges, np.nan)[places] != cells] = len(edges)
    places[np.isnan(cells)] = len(edges) + 1
    return np.bincount(places, minlength=len(edges) + 2)


def _profile(each: Input, cells: Array, ordered: Array) -> Profile:
    """ordered has the cells that are not empty."""
    if each.vocabulary or not len(ordered):
        edges = ordered[:0]
    elif each.has_levels:
        levels, counts = np.unique(ordered, return_counts=True)
        edges = np.sort(levels[np.argsort(-counts, kind="stable")[: 2 * _BINS]])
    else:
        edges = np.unique(ordered[np.arange(1, _BINS) * len(ordered) // _BINS])
    kept = tuple(edges.tolist())
    return Profile(kept, tuple(count_bins(each, kept, cells).tolist()))


def _stand_ins(each: Input, ordered: Array, count: int) -> Array:
    """For `count` equal runs of the ordered cells, the middle level or the mean."""
    rows = ordered.shape[1]
    if each.has_levels:
        return ordered[:, ((np.arange(count) + 0.5) * rows / count).astype(np.intp)]
    totals = np.c_[np.zeros(len(ordered)), np.cumsum(ordered / rows, axis=1)]
    ends = [np.interp(np.linspace(0, rows, count + 1), np.arange(rows + 1), e) for e in totals]
    with np.errstate(over="ignore"):
        means = np.diff(ends) * count
    return np.asarray(means.clip(ordered.min(axis=1)[:, None], ordered.max(axis=1)[:, None]))


@dataclass(frozen=True, eq=False)
class Background:
    """Invented rows, in which each column is spread as in training but shuffled on its own."""

    values: Array
    is_empty: Array

    @property
    def cells(self) -> Array:
        return np.where(self.is_empty, np.nan, self.values)


def learn_profiles(problem: Problem) -> Steps[tuple[tuple[Profile, ...], Background]]:
    sample, random = problem.at_most(_SAMPLE).cells, problem.random("background")
    size = max(min(_BACKGROUND_ROWS, problem.rows // 2), 1)
    background, profiles = np.full((len(sample), size), np.nan), []
    for each, own in zip(problem.inputs, cell_rows(problem.inputs), strict=True):
        cells = sample[own][:, ~np.isnan(sample[own[0]])]
        # A text's scores for several classes stay together, class by class.
        ordered = np.sort(cells) if len(own) == 1 else cells[:, np.argsort(cells.argmax(axis=0))]
        profiles.append(_profile(each, sample[own[0]], ordered[0]))
        if filled := round(size * ordered.shape[1] / sample.shape[1]):
            places = np.ix_(np.array(own), random.permutation(size)[:filled])
            background[places] = _stand_ins(each, ordered, filled)
        yield len(profiles) / len(problem.inputs)
    return tuple(profiles), Background(np.nan_to_num(background), np.isnan(background))
