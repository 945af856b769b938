"""Divides a file that holds several tables, and chooses the largest."""

from collections.abc import Collection
from dataclasses import dataclass, field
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


@dataclass(eq=False)
class _Block:
    """The rows under one set of names, which may be repeated further down."""

    names: list[str]
    spans: list[range] = field(default_factory=list)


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


def _changed_columns(survey: Survey, above: range, below: range) -> int:
    """How many columns change their kind, or their order of magnitude if most of them do."""
    old, new = survey.profile_of(above), survey.profile_of(below)
    shared, far = old.keys() & new, 0
    numeric = [at for at in shared if old[at] == new[at] == "number"]
    for at in numeric:
        texts = ([survey.cells(row).get(at, "") for row in rows] for rows in (above, below))
        small, large = sorted((np.abs(sizes_of(each)) for each in texts), key=np.fmax.reduce)
        far += 2 * np.fmax.reduce(small) < np.fmin.reduce(large)
    kinds = sum((old[at] in VALUES) != (new[at] in VALUES) for at in shared)
    return kinds + (far > len(numeric) / 2)


def _starts_table(survey: Survey, block: _Block, run: range, row: int, below: range) -> bool:
    """Whether the row names a new table. If the rows below go on as before, it is just odd."""
    start, cells, below = block.spans[-1].start, survey.cells(row), below[:_ROWS_COMPARED]
    above = range(start, run.start)[-_ROWS_COMPARED:]
    new = survey.profile_of(below)
    over_values = [at for at in cells if new.get(at) in VALUES]
    if any(survey.recurs(row, at) for at in over_values or cells):
        return False
    apart = any(survey.follows_gap(at) or survey.filled[at] == 1 for at in run)
    resized = len(cells) != len(block.names) and survey.profile_of(above).keys() != new.keys()
    signs = resized + _changed_columns(survey, above, below)
    if not over_values:
        return apart and signs > 0 and len(below) > 1 and len(above) > 2
    signs += any(name_key(text) in block.names for text in cells.values())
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
        if (ragged or survey.follows_gap(row)) and len(table.words_and_values(0)[0]) > len(
            table.labels(0)
        ) / 2:
            return int(row)
    return 0


def largest_block(survey: Survey, known: Collection[str], first: bool) -> Steps[Indices]:
    """The rows of the table with most of the known names, or most cells, or else of the first."""
    runs = yield from _wordy_runs(survey)
    block = _Block([], [range(survey.count)])
    blocks = [block]
    for run, following in pairwise([*runs, range(survey.count, survey.count)]):
        below = range(run.stop, following.start)
        row = _names_row(survey, run, below[:_ROWS_COMPARED])
        yield 0.0
        if row is None:
            continue
        names = [name_key(text) for text in survey.cells(row).values()]
        top = max(run.start, row - _MOST_ROWS_ABOVE_NAMES)
        if top == 0:
            block.names = names
            continue
        named = next((each for each in blocks if each.names == names), None)
        if named is None and (run.start == 0 or _starts_table(survey, block, run, row, below)):
            blocks.append(named := _Block(names))
        if named not in (None, block) and not (first and run.start == 0):
            top = next((at for at in range(row, top, -1) if survey.follows_gap(at)), top)
            block.spans[-1] = range(block.spans[-1].start, top)
            block = named or block
            block.spans.append(range(top, survey.count))
    keys, weights = {name_key(name) for name in known}, survey.filled.copy()
    for run in runs:
        weights[run.start : run.stop] = 0

    def merit(block: _Block) -> tuple[int, float]:
        cells = sum(int(weights[span.start : span.stop].sum()) for span in block.spans)
        return len(keys.intersection(block.names)), cells if block.names else cells / 2

    chosen = blocks[0] if first or len(blocks) == 1 else max(blocks, key=merit)
    parts = [np.arange(span.start, span.stop, dtype=np.int32) for span in chosen.spans]
    return np.concatenate(parts)
