"""Group keys: columns that may tell which rows describe one patient, customer or machine."""

import re
from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.sampling import is_whole
from tabtrain.tables.splitting.duplicates import Partition, beyond_chance, comparable, mix, ranks
from tabtrain.tables.splitting.probe import is_gradual
from tabtrain.tables.splitting.times import MOST_EMPTY
from tabtrain.tables.table import Column

# No values tell 20 patients with 50 rows each from 20 cities, so a name may add that candidate.
_NAME_HINT = re.compile(
    r"(?<![a-z])(id|patient|subject|participant|person|customer|client|user|student|machine|device)"
    r"[\W_]*(id|no|number|name)?\W*$"
)
_LEAST_ENTITIES = 6
_LEAST_SHARE = 0.3  # of the rows must have another of their entity
_SMALL_GROUP = 15  # rows; a category's levels mostly have more
_LEAST_EQUAL = 10  # fewer equal groups are an experiment's treatments
_MONTHS = 12
_TIMES_CHANCE = 3
_SAMPLE = 4000
_MOST_COLUMNS = 40
_MOST_ATTRIBUTES = 8
_ANCHORS = 3  # the finest columns, from each of which a set of attributes is grown
_COARSEST_ANCHOR = 0.15  # the chance that two rows agree in it
_SAME_MEASURE = 0.9  # the rank correlation of two columns, as of an age and a year of birth
_CONSTANT = 0.9  # agreement beyond chance, from which a column counts as constant within entities


def _sizes(values: Array) -> Array:
    ordered = np.sort(values)
    return np.diff(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]).nonzero()[0])


def _are_small(sizes: Array, most: float = 0) -> bool:
    """Entities are many, with few rows each. New rows will share a category's few large levels.

    Groups may be larger if they were collected one by one. Their sizes are then alike, yet not
    what chance would deal.
    """
    count, repeated = len(sizes), sizes[sizes > 1]
    if len(repeated) < _LEAST_ENTITIES or repeated.sum() - sizes.max() < _LEAST_SHARE * sizes.sum():
        return False  # the largest may be a filler, such as 0
    dispersion = sizes.var() / sizes.mean()  # 1 by chance
    is_full = dispersion < 1 / 3 or sizes.max() < sizes.mean() + sizes.std()
    if count >= _LEAST_EQUAL and (is_full or 2 < dispersion < sizes.mean() / 3):
        most = max(most, 3 * count if is_full and count > _MONTHS else count)
    return bool(np.average(sizes, weights=sizes) <= max(most, min(count / 2, _SMALL_GROUP)))


def is_named(column: Column) -> bool:
    return bool(_NAME_HINT.search(column.name.lower()))


def may_name_entities(column: Column, rows: Array) -> bool:
    present = column.values.take(rows).compress(~column.is_missing.take(rows))
    if len(present) <= (1 - MOST_EMPTY) * len(rows):
        return False
    sizes = _sizes(present)
    if is_gradual(sizes) and not is_whole(present):
        return False  # a rounded measurement repeats most where its values are densest
    return _are_small(sizes, len(rows) / 3 if is_named(column) else 0)


def _equal_pairs(values: Array) -> float:
    sizes = _sizes(values)
    return float(sizes @ (sizes - 1.0) / 2)


def _co_constant(
    columns: list[Column], rows: Array, chance: Array, anchor: int
) -> Steps[list[int]]:
    """Columns that agree, far more often than by chance, in rows where the anchor agrees."""
    values = np.array([comparable(each, rows) for each in columns])
    places = np.array([np.searchsorted(np.sort(e), e) for e in values[:, :: len(rows) // 400 + 1]])
    places[[bool(each.levels) for each in columns]] = 0
    with np.errstate(all="ignore"):
        related = np.abs(np.corrcoef(places)) > _SAME_MEASURE
    attributes, hashes = [anchor], mix(np.zeros(values.shape[1], np.uint64), values[anchor])
    while len(attributes) < _MOST_ATTRIBUTES and (pairs := _equal_pairs(hashes)):
        agreed = np.array([_equal_pairs(mix(hashes, each)) for each in values]) / pairs
        excess = (agreed - chance) / (1 - chance)
        excess[excess < 3 * np.sqrt(chance / (1 - chance) / pairs)] = 0
        excess[attributes] = excess[related[attributes].any(axis=0)] = 0
        # Once chance has few pairs left, a column that changes within entities must not cut them.
        is_sharp = chance[attributes].prod() * values.shape[1] < 0.2 and len(attributes) > 1
        if excess.max() <= (_CONSTANT if is_sharp else 0):
            break
        least = _CONSTANT if is_sharp else 0.8 * excess.max()
        attributes.append(int(np.argmax(excess >= least)))
        hashes = mix(hashes, values[attributes[-1]])
        yield 0.0
    return attributes


def find_quasi_identifiers(inputs: Sequence[Column], rows: Array) -> Steps[tuple[Column, ...]]:
    """Inputs that stay constant together, as a patient's age, height and weight do."""
    some, collision_rates = rows[:: len(rows) // _SAMPLE + 1], {}
    for column in inputs:
        chance = _equal_pairs(comparable(column, some)) / (len(some) * (len(some) - 1) / 2)
        if 0.05 / len(rows) < chance < 1:
            collision_rates[column] = chance
        yield 0.0
    columns = sorted(collision_rates, key=collision_rates.__getitem__)[:_MOST_COLUMNS]
    finest = np.array([collision_rates[each] for each in columns])
    best: tuple[Column, ...] = ()
    most = 0
    anchors = np.flatnonzero(finest[:_ANCHORS] < _COARSEST_ANCHOR).tolist()
    for anchor in anchors if len(columns) > 1 else ():
        # Rows that are next to each other by the anchor hold whole entities.
        ordered = np.sort(values := comparable(columns[anchor], rows))
        low, high = ordered[max(len(rows) - _SAMPLE, 0) // 2 :][:_SAMPLE][[0, -1]]
        some = rows[(low <= values) & (values <= high)][: 2 * _SAMPLE]
        places = yield from _co_constant(columns, some, finest, anchor)
        attributes = tuple(each for each in inputs if any(each is columns[at] for at in places))
        if len(attributes) > 1:
            sets = Partition.of(ranks(attributes, rows))
            repeated = yield from beyond_chance(attributes, rows, sets, _TIMES_CHANCE)
            explained = int(sets.sizes[repeated].sum())
            if explained > max(most, _LEAST_SHARE * len(rows)) and _are_small(sets.sizes):
                best, most = attributes, explained
    return best
