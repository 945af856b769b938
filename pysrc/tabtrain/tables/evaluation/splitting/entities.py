"""Columns that may tell which rows describe one patient, customer or machine."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splitting.repeats import (
    Sets,
    beyond_chance,
    comparable,
    mix,
    row_hashes,
)
from tabtrain.tables.table import Column

_LEAST_NAMED = 6
_LEAST_UNNAMED = 10
_TIMES_CHANCE = 3
_LEAST_SHARE = 0.3  # of the rows must have another of their entity
_SAMPLE = 6000
_MOST_COLUMNS = 80
_MOST_TRAITS = 8
_ANCHORS = 4
# A level with more rows than this, such as a city and its population, is an ordinary category.
_MOST_ROWS_OF_A_LEVEL = 12


def repeats_enough(column: Column, rows: Array) -> bool:
    """Whether an identifier names enough entities, often enough, to split by."""
    sizes = Sets.of(comparable(column, rows)).sizes
    return _is_usable(sizes, sizes > 1, _LEAST_NAMED)


def _is_usable(sizes: Array, repeated: Array, least: int) -> bool:
    enough = sizes[repeated].sum() >= _LEAST_SHARE * sizes.sum()
    return bool(enough and np.count_nonzero(repeated) >= least and sizes.max() < sizes.sum() / 3)


def _grow(values: Array, chance: Array, related: Array, anchor: int) -> list[int]:
    """Columns that agree, far more often than by chance, in rows where the anchor agrees.

    The columns come in order of their chance to agree, least first.
    """
    traits, hashes = [anchor], mix(np.zeros(values.shape[1], np.uint64), values[anchor])
    while len(traits) < _MOST_TRAITS:
        # A stable sort keeps the file's order, in which an entity's rows often lie together.
        order = np.argsort(hashes, kind="stable")
        pairs = np.flatnonzero(hashes[order][1:] == hashes[order][:-1])
        if not len(pairs):
            break
        pairs = pairs[:: len(pairs) // 3000 + 1]
        agreed = (values[:, order[pairs]] == values[:, order[pairs + 1]]).mean(axis=1)
        excess = (agreed - chance) / (1 - chance)
        noise = np.sqrt(chance / (1 - chance) / len(pairs))
        # Once chance has few pairs left, a column that changes within entities must not cut them.
        is_sharp = chance[traits].prod() * values.shape[1] < 0.2 and len(traits) > 1
        excess[related[traits].any(axis=0) | (excess < 3 * noise)] = 0
        if excess.max() <= (0.9 if is_sharp else 0):
            break
        best = int(np.argmax(excess >= (0.9 if is_sharp else 0.8 * excess.max())))
        traits.append(best)
        hashes = mix(hashes, values[best])
    return traits


def _related(values: Array, is_number: Array) -> Array:
    """Marks pairs of columns that measure one thing twice, such as an age and a year of birth."""
    ranks = np.array([np.searchsorted(np.sort(each), each) for each in values[:, :500]], float)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.sqrt(np.square(ranks).sum(axis=1, keepdims=True)) + 1e-9
    related = (np.abs(ranks @ ranks.T) > 0.9) & is_number & is_number[:, None]
    return np.asarray(related | np.eye(len(values), dtype=bool))


def _sample(rows: Array) -> Array:
    """Runs of neighbouring rows from all over the table."""
    runs = np.arange(len(rows)) // 200
    return rows.compress(runs % (len(rows) // _SAMPLE + 1) == 0)


def find_traits(inputs: Sequence[Column], rows: Array) -> Steps[tuple[Column, ...]]:
    """Inputs that stay constant together, as a patient's age, height and weight do."""
    sample, columns, kept, chances = _sample(rows), [], [], []
    for column in inputs:
        values = comparable(column, sample)
        ordered = np.sort(values)
        counts = np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))
        if len(counts) > 1 and counts[counts > 1].sum() >= 0.05 * len(sample):
            columns.append(column)
            kept.append(values)
            chances.append(counts @ (counts - 1.0) / len(sample) / (len(sample) - 1))
        yield 0.0
    if len(columns) < 2:
        return ()
    finest = np.argsort(chances, kind="stable")[:_MOST_COLUMNS]
    columns, chance = [columns[at] for at in finest], np.array(chances)[finest]
    values = np.array([kept[at] for at in finest])
    related = _related(values, np.array([not each.levels for each in columns]))
    best: tuple[Column, ...] = ()
    most = 0
    for anchor in np.flatnonzero(chance[:_ANCHORS] < 0.15).tolist():
        places = _grow(values, chance, related, anchor)
        traits = tuple(each for each in inputs if any(each is columns[at] for at in places))
        if len(traits) > 1:
            explained = yield from within(_repeated_rows(traits, rows), 0.5, 0.5)
            if explained > most:
                best, most = traits, explained
            if most > len(rows) / 2:
                break
        yield 0.5
    return best


def _repeated_rows(traits: Sequence[Column], rows: Array) -> Steps[int]:
    """How many rows repeat an earlier row's traits, or 0 if these are not entities."""
    sets = Sets.of((yield from row_hashes(traits, rows)))
    repeated = yield from beyond_chance(traits, rows, sets, _TIMES_CHANCE)
    is_named = any(len(each.levels) > 0.9 * len(sets.sizes) for each in traits)
    if is_named and sets.sizes.mean() > _MOST_ROWS_OF_A_LEVEL:
        return 0
    if not _is_usable(sets.sizes, repeated, _LEAST_UNNAMED):
        return 0
    return int((sets.sizes[repeated] - 1).sum())
