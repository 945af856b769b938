"""Divides a file that holds several tables, and chooses the largest."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.cells import Indices
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.reading.layout.headers import has_names, sizes_of
from tabtrain.tables.reading.layout.row_profile import (
    MOST_COLUMNS,
    NUMERIC,
    ROWS_COMPARED,
    RowProfile,
)

_MOST_SUSPECTS = 2000  # rows that Python looks at, which bounds the time
_MOST_ROWS_ABOVE_NAMES = 30  # that may be a table's own titles
_JUMP = 2  # numbers are of another size if all are this many times the largest of the others
_RAGGED = 0.25  # the share of a preamble's rows that have another width than the table


def _text_runs(profile: RowProfile) -> Steps[list[range]]:
    """Runs of rows without values. Any table's names lie in one of them."""
    gaps, suspects = profile.after_gaps, profile.without_values
    rows = sorted({0, *gaps[:_MOST_SUSPECTS].tolist(), *suspects[:_MOST_SUSPECTS].tolist()})
    if not profile.numeric:
        rows = sorted({*rows, *(row + 1 for row in rows if profile.filled[row] == 1)})
        rows = [row for row in rows if row < profile.count]
    profile.fetch(rows)
    runs: list[range] = []
    for row in rows:
        numbered = profile.words_and_values(row)[1] and has_names(profile, row)
        if numbered or {*profile.cell_types(row).values()} <= {"word"}:
            start = runs.pop().start if runs and runs[-1].stop == row else row
            runs.append(range(start, row + 1))
        yield 0.0
    return runs


def _names_row(profile: RowProfile, run: range, below: range) -> int | None:
    """The run's row that could name the rows below it."""
    types = profile.types_in(below)
    row = max(run, key=lambda at: (len(types.keys() & profile.cells(at)), -profile.filled[at]))
    names = profile.cell_types(row)
    covered = len(types.keys() & names) + (min(types, default=0) not in names)
    distinct = len(set(profile.cells(row).values())) > max(len(names) / 2, 1)
    return row if types and distinct and covered >= MOST_COLUMNS * len(types) else None


def _jumps(profile: RowProfile, column: int, above: range, below: range) -> bool:
    """Whether the column's numbers are of another size below than above."""
    texts = ([profile.cells(row).get(column, "") for row in rows] for rows in (above, below))
    small, large = sorted((np.abs(sizes_of(each)) for each in texts), key=np.fmax.reduce)
    return bool(_JUMP * np.fmax.reduce(small) < np.fmin.reduce(large))


def _is_header(profile: RowProfile, names: list[str], row: int, above: range, below: range) -> bool:
    """Whether the row names a new table. If the rows below go on as before, it is just odd."""
    cells, old, new = profile.cells(row), profile.types_in(above), profile.types_in(below)
    over_values = [at for at in cells if new.get(at) in NUMERIC]
    if any(profile.recurs(row, at) for at in over_values or cells):
        return False
    run = range(above.stop, below.start)
    apart = any(profile.follows_gap(at) or profile.filled[at] == 1 for at in run)
    signs = sum((old[at] in NUMERIC) != (new[at] in NUMERIC) for at in old.keys() & new)
    signs += len(cells) != len(names) and old.keys() != new.keys()
    signs += any(_jumps(profile, at, above, below) for at in over_values)
    if not over_values:
        return apart and signs > 0 and len(below) > 1 and len(above) > 2
    signs += any(name_key(text) in names for text in cells.values())
    titled = profile.filled[row - 1] == 1 and profile.follows_gap(row - 1)
    # One sign may be chance, and would cost all the rows below.
    return bool(signs + apart + titled > 1)


def below_preamble(profile: RowProfile) -> int:
    """The names of a table of values under so much prose that the profile saw no values, or 0."""
    raw, start = profile.raw, max(profile.count - _MOST_SUSPECTS, 0)
    tail = slice(start, None)
    ends = [raw.columns[at].take(tail).starts_like_number() for at in profile.examined]
    wordy = np.flatnonzero(np.append(~np.any(ends, 0), True)) + start
    for row in wordy[:-1][np.diff(wordy) > ROWS_COMPARED][-1:].tolist():
        ragged = (raw.widths[:row] != raw.widths[row]).sum() > _RAGGED * row
        table = RowProfile(raw.take(slice(row, None)))
        named = 2 * len(table.words_and_values(0)[0]) > len(table.labels(0))
        if named and (ragged or profile.follows_gap(row)):
            return int(row)
    return 0


def largest_table(profile: RowProfile, known: Collection[str], first: bool) -> Steps[Indices]:
    """The rows of the table with most of the known names, or most cells, or else of the first."""
    runs = yield from _text_runs(profile)
    tables, tops, owners = [list[str]()], [0], [0]  # names, and whose the rows are from each top on
    for run, following in pairwise([*runs, range(profile.count, profile.count)]):
        above = range(tops[-1], run.start)[-ROWS_COMPARED:]
        below = range(run.stop, following.start)[:ROWS_COMPARED]
        yield 0.0
        if (row := _names_row(profile, run, below)) is None:
            continue
        names, current = [*map(name_key, profile.cells(row).values())], tables[owners[-1]]
        top = max(run.start, row - _MOST_ROWS_ABOVE_NAMES)
        if top == 0:
            tables[0] = names
            continue
        starts = _is_header(profile, current, row, above, below) if above else not first
        if names != current and (starts or names in tables):
            tables += [] if names in tables else [names]
            tops.append(next(filter(profile.follows_gap, range(row, top, -1)), top))
            owners.append(tables.index(names))
    if len(tables) == 1:
        return np.arange(profile.count, dtype=np.int32)
    owner, weights = np.repeat(owners, np.diff([*tops, profile.count])), profile.filled.copy()
    for run in runs:
        weights[run.start : run.stop] = 0
    cells = np.bincount(owner, weights) / [1 if names else 2 for names in tables]
    keys = {*map(name_key, known)}
    merits = [(len(keys.intersection(names)), n) for names, n in zip(tables, cells, strict=True)]
    return np.flatnonzero(owner == (0 if first else merits.index(max(merits))))
