"""Divides a file that holds several tables, and chooses the largest."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Indices
from tabtrain.tables.reading.layout.header import has_names, sizes_of
from tabtrain.tables.reading.layout.survey import VALUES, Survey
from tabtrain.tables.reading.values.words import name_key

_MOST_SUSPECTS = 2000
_ROWS_COMPARED = 8
_MOST_ROWS_ABOVE_NAMES = 30


def _wordy_runs(survey: Survey) -> Steps[list[range]]:
    """Runs of rows without values. Any table's names lie in one of them."""
    gaps, suspects = survey.after_gaps, survey.without_values
    rows = sorted({0, *gaps[:_MOST_SUSPECTS].tolist(), *suspects[:_MOST_SUSPECTS].tolist()})
    if not survey.typed:
        rows = sorted({*rows, *(row + 1 for row in rows if survey.filled[row] == 1)})
        rows = [row for row in rows if row < survey.count]
    survey.fetch(rows)
    runs: list[range] = []
    for row in rows:
        numbered = survey.words_and_values(row)[1] and has_names(survey, row)
        if numbered or {*survey.contents(row).values()} <= {"word"}:
            start = runs.pop().start if runs and runs[-1].stop == row else row
            runs.append(range(start, row + 1))
        yield 0.0
    return runs


def _names_row(survey: Survey, run: range, below: range) -> int | None:
    """The run's row that could name the rows below it."""
    profile = survey.profile_of(below)
    row = max(run, key=lambda row: (len(profile.keys() & survey.cells(row)), -survey.filled[row]))
    names = survey.contents(row)
    covered = len(profile.keys() & names) + (min(profile, default=0) not in names)
    distinct = len(set(survey.cells(row).values())) > max(len(names) / 2, 1)
    return row if profile and distinct and covered >= 0.75 * len(profile) else None


def _jumps(survey: Survey, column: int, above: range, below: range) -> bool:
    """Whether the column's numbers are of another size below than above."""
    texts = ([survey.cells(row).get(column, "") for row in rows] for rows in (above, below))
    small, large = sorted((np.abs(sizes_of(each)) for each in texts), key=np.fmax.reduce)
    return bool(2 * np.fmax.reduce(small) < np.fmin.reduce(large))


def _starts_table(survey: Survey, names: list[str], row: int, above: range, below: range) -> bool:
    """Whether the row names a new table. If the rows below go on as before, it is just odd."""
    cells, old, new = survey.cells(row), survey.profile_of(above), survey.profile_of(below)
    over_values = [at for at in cells if new.get(at) in VALUES]
    if any(survey.recurs(row, at) for at in over_values or cells):
        return False
    run = range(above.stop, below.start)
    apart = any(survey.follows_gap(at) or survey.filled[at] == 1 for at in run)
    signs = sum((old[at] in VALUES) != (new[at] in VALUES) for at in old.keys() & new)
    signs += len(cells) != len(names) and old.keys() != new.keys()
    signs += any(_jumps(survey, at, above, below) for at in over_values)
    if not over_values:
        return apart and signs > 0 and len(below) > 1 and len(above) > 2
    signs += any(name_key(text) in names for text in cells.values())
    titled = survey.filled[row - 1] == 1 and survey.follows_gap(row - 1)
    # One sign may be chance, and would cost all the rows below.
    return bool(signs + apart + titled > 1)


def below_preamble(survey: Survey) -> int:
    """The names of a table of values under so much prose that the survey saw no values, or 0."""
    raw, start = survey.raw, max(survey.count - _MOST_SUSPECTS, 0)
    ends = [raw.columns[at].take(slice(start, None)).starts_like_number() for at in survey.examined]
    wordy = np.flatnonzero(np.append(~np.any(ends, 0), True)) + start
    for row in wordy[:-1][np.diff(wordy) > _ROWS_COMPARED][-1:].tolist():
        ragged = (raw.widths[:row] != raw.widths[row]).sum() > row / 4
        table = Survey(raw.take(slice(row, None)))
        named = 2 * len(table.words_and_values(0)[0]) > len(table.labels(0))
        if named and (ragged or survey.follows_gap(row)):
            return int(row)
    return 0


def largest_block(survey: Survey, known: Collection[str], first: bool) -> Steps[Indices]:
    """The rows of the table with most of the known names, or most cells, or else of the first."""
    runs = yield from _wordy_runs(survey)
    tables, tops, owners = [list[str]()], [0], [0]  # names, and whose the rows are from each top on
    for run, following in pairwise([*runs, range(survey.count, survey.count)]):
        above = range(tops[-1], run.start)[-_ROWS_COMPARED:]
        below = range(run.stop, following.start)[:_ROWS_COMPARED]
        yield 0.0
        if (row := _names_row(survey, run, below)) is None:
            continue
        names, current = [*map(name_key, survey.cells(row).values())], tables[owners[-1]]
        top = max(run.start, row - _MOST_ROWS_ABOVE_NAMES)
        if top == 0:
            tables[0] = names
            continue
        starts = _starts_table(survey, current, row, above, below) if above else not first
        if names != current and (starts or names in tables):
            tables += [] if names in tables else [names]
            tops.append(next(filter(survey.follows_gap, range(row, top, -1)), top))
            owners.append(tables.index(names))
    if len(tables) == 1:
        return np.arange(survey.count, dtype=np.int32)
    owner, weights = np.repeat(owners, np.diff([*tops, survey.count])), survey.filled.copy()
    for run in runs:
        weights[run.start : run.stop] = 0
    cells = np.bincount(owner, weights) / [1 if names else 2 for names in tables]
    keys = {*map(name_key, known)}
    merits = [(len(keys.intersection(names)), n) for names, n in zip(tables, cells, strict=True)]
    return np.flatnonzero(owner == (0 if first else merits.index(max(merits))))
