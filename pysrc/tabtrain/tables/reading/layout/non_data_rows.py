"""Finds the rows below a header that cannot be data: units, titles, remarks and shifted rows."""

import re
from itertools import count

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.cells import Indices, blocks
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.reading.layout.row_profile import DECISIVE, NUMERIC, RowProfile

SHIFTED, REMARK = "shifted against the columns", "a title or remark"
HEADING, REPEAT = "part of the heading", "a repeat of the header"
_FOOTER_ROWS = 50  # room for the notes and sources below an official table
_HEADING_ROWS = 10  # room for units, types and rules below the names
_SYMBOL_LETTERS = 3  # as in kg or mph
_MOST_SUSPECTS = 3000  # of one sort: more than this are the data's own habit
_ROWS_AT_ONCE = 200  # keeps a step short
_SHORTEST_RULE = 3  # characters a cell, among the data, where a dash or two mean missing
_RULE = re.compile(r"[+: ]*+[-=–][-=+: ]*+|```")


def _is_rule(profile: RowProfile, row: int, shortest: int) -> bool:
    texts = profile.cells(row).values()
    return all(map(_RULE.fullmatch, texts)) and len("".join(texts)) >= max(shortest * len(texts), 2)


def _extends_header(profile: RowProfile, row: int, header: int) -> bool:
    """Units, types or questions: nothing in the row is what its column holds further down."""
    if profile.has_values(row):
        return False
    for at in profile.cell_types(row):
        own, name = (profile.counts(at)[profile.cells(each).get(at, "")] for each in (row, header))
        if profile.is_familiar(row, at) and not 1 < own <= name:  # it may recur with the header
            return False
    words = profile.words_and_values(row)[0]
    labels = [profile.novelty(row, at) for at in profile.labels(row)]
    if not words:
        return len(labels) > 1 and min(labels) == DECISIVE
    symbols = len({*words}) > 1 and any(len(w) <= _SYMBOL_LETTERS or not w.isalpha() for w in words)
    unlike = symbols or all(labels) or DECISIVE in labels
    return words[0][0] in "([" or (len(profile.column_types) > 1 and unlike)


def _is_shifted(profile: RowProfile, row: int, width: int) -> bool:
    """Whether cells that stand in the wrong kind of column would fit after a move sideways."""
    cell_types, column_types = profile.cell_types(row), profile.column_types
    wrong = [at for at, held in cell_types.items() if column_types.get(at, held) != held]
    if len(wrong) + (profile.raw.widths[row] != width) < 2 or len(cell_types) < 2:
        return False
    # The cell that was split, lost or added may be the first wrong one.
    moved = {at: held for at, held in cell_types.items() if at >= wrong[0]}
    telling = max(moved) > max(column_types) or not {*moved.values()} <= {"word"}
    return telling and any(
        all(column_types.get(at + step) == held for at, held in moved.items())
        for step in (1, -1, 2, -2)
    )


def _is_remark(profile: RowProfile, row: int, apart: bool, last: bool) -> bool:
    """Adds up signs: an odd first cell, empty cells, and standing `apart`, which counts as two.

    A `last` row has no data below it.
    """
    filled, usual, column = profile.filled[row], profile.usual, min(profile.cells(row), default=-1)
    if column < 0 or _is_rule(profile, row, _SHORTEST_RULE):
        return column >= 0 or (apart and last)  # or else a stray cell far to the right
    values, misplaced = profile.has_values(row), column in profile.numeric
    if profile.cell_types(row).get(column) != "word" or usual == 1:
        return False
    if values and not (last and (apart or misplaced)):  # as a key and its value may be
        return False
    if profile.is_familiar(row, column) and not (misplaced and filled == 1):
        return False
    sparse = filled < usual and (not values or filled <= max(usual / 2, 2 * misplaced))
    sparse |= apart and not values and bool(profile.numeric)
    apart |= profile.raw.widths[row] == 1 and bool(profile.numeric or usual > 2) and not last
    emptiness = (usual > 2) if sparse else -2  # of two columns, one is often empty
    return bool(profile.novelty(row, column) + emptiness + 2 * apart >= DECISIVE)


def _suspects(profile: RowProfile, width: int) -> list[int]:
    """The rows worth a closer look, which in a clean table are few."""
    raw, wordy = profile.raw, profile.without_values
    uneven = ~raw.columns[max(profile.column_types, default=0)].filled() | (raw.widths > width)
    for column in raw.columns[max(profile.column_types, default=0) + 1 :]:
        uneven |= column.filled()
    rows = np.flatnonzero(uneven)
    misfits = np.zeros(len(rows), np.int8)
    for at, held in profile.column_types.items():
        cells = raw.columns[at].take(rows)
        misfits += cells.filled() & (cells.starts_like_number() != (held in NUMERIC))
    short = rows[raw.widths[rows] != width]
    sorts = [wordy, wordy[profile.filled[wordy] == 1], short, rows[misfits > 0], rows[misfits > 1]]
    return sorted({row for sort in sorts if len(sort) <= _MOST_SUSPECTS for row in sort.tolist()})


def _repeats(profile: RowProfile, original: int, rows: Indices) -> Indices:
    """Those of the rows that repeat a header's row, as when files are joined end to end."""
    names = {at: name_key(text) for at, text in profile.cells(original).items()}
    # A column that was added later, such as predictions, may be empty in the repeat.
    for at in sorted(names, key=lambda at: at not in profile.numeric):
        cells = profile.raw.columns[at].take(rows)
        if len(rows) > _MOST_SUSPECTS:
            same = cells.starts_with(profile.cells(original)[at])
        else:
            same = np.array([name_key(text) == names[at] for text in cells.texts()], bool)
        rows = rows[same | ~cells.filled()]
    filled, most = profile.filled[rows], profile.filled[original]
    return np.compress((filled >= min(most, 2)) & (filled <= most), rows)


def _footer(profile: RowProfile, first: int) -> int:
    """Where the remarks at the end begin: after an empty row, or else as far up as they reach."""
    end, rows = profile.count, range(first + 1, profile.count)[-_FOOTER_ROWS:]
    for gap in filter(profile.follows_gap, reversed(rows)):
        if all(_is_remark(profile, row, True, True) for row in range(gap, end)):
            end = gap
    for row in reversed(range(rows.start, end)):
        heads = end < profile.count and not profile.follows_gap(end) and profile.filled[row] == 1
        if not _is_remark(profile, row, heads, True):  # a lone word directly above may head them
            break
        end = row
    return end


def _more_header(profile: RowProfile, header: range) -> Steps[dict[int, str]]:
    """The rows that go on from the header, and those further down that repeat any of them."""
    found, first = {}, header.stop
    while first < min(profile.count, header.stop + _HEADING_ROWS) and (
        _is_rule(profile, first, 0)
        or (first + 1 < profile.count and _extends_header(profile, first, header[-1]))
    ):
        found[first] = HEADING
        first += 1
    rows = profile.without_values if profile.numeric else np.arange(profile.count)
    for original in range(header.start, first):
        if profile.words_and_values(original)[0] or (original in header and profile.usual > 1):
            repeats = _repeats(profile, original, rows[rows >= first])
            found |= dict.fromkeys(repeats.tolist(), REPEAT)
            yield 0.0
    return found


def find_non_data_rows(profile: RowProfile, header: range, width: int) -> Steps[dict[int, str]]:
    """Each row below the header that is not data, and why."""
    found = (yield from _more_header(profile, header)) if header else {}
    first = next(row for row in count(header.stop) if row not in found)
    start, end = first + (not header), _footer(profile, first)
    found |= dict.fromkeys(range(end, profile.count), REMARK)
    suspects = [row for row in reversed(_suspects(profile, width)) if start <= row < end]
    # Lone cells that divide all the rows into runs are the titles of sections.
    lone = np.flatnonzero(np.append(profile.filled[first:end] == 1, True))
    titled = len(lone) > 2 and lone[0] == 0 and np.diff(lone).min() > 2
    for some in blocks(len(suspects), _ROWS_AT_ONCE):
        profile.fetch(suspects[some])
        for row in (row for row in suspects[some] if row not in found):
            apart = profile.follows_gap(row) or REPEAT in (found.get(row - 1), found.get(row + 1))
            apart |= titled and profile.filled[row] == 1
            if _is_shifted(profile, row, width):
                found[row] = SHIFTED
            elif _is_remark(profile, row, apart, last=False):
                found[row] = REMARK
        yield 0.0
    return found
