"""Finds the rows below a header that cannot be data: units, titles, remarks and shifted rows."""

import re
from itertools import count

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Indices, blocks
from tabtrain.tables.reading.layout.survey import DECISIVE, VALUES, Survey
from tabtrain.tables.reading.values.words import name_key

SHIFTED, REMARK = "shifted against the columns", "a title or remark"
HEADING, REPEAT = "part of the heading", "a repeat of the header"
_FOOTER_ROWS = 50
_HEADING_ROWS = 10
_SYMBOL_LETTERS = 3  # as in kg or mph
_MOST_SUSPECTS = 3000  # of one sort: more than this are the data's own habit
_RULE = re.compile(r"[+: ]*+[-=–][-=+: ]*+|```")


def _is_rule(survey: Survey, row: int, shortest: int) -> bool:
    texts = survey.cells(row).values()
    return all(map(_RULE.fullmatch, texts)) and len("".join(texts)) >= max(shortest * len(texts), 2)


def _extends_header(survey: Survey, row: int, header: int) -> bool:
    """Units, types or questions: nothing in the row is what its column holds further down."""
    if survey.has_values(row):
        return False
    for at in survey.contents(row):
        own, name = (survey.counts(at)[survey.cells(each).get(at, "")] for each in (row, header))
        if survey.is_familiar(row, at) and not 1 < own <= name:  # it may recur with the header
            return False
    words = survey.words_and_values(row)[0]
    labels = [survey.strangeness(row, at) for at in survey.labels(row)]
    if not words:
        return len(labels) > 1 and min(labels) == DECISIVE
    symbols = len({*words}) > 1 and any(len(w) <= _SYMBOL_LETTERS or not w.isalpha() for w in words)
    unlike = symbols or all(labels) or DECISIVE in labels
    return words[0][0] in "([" or (len(survey.profile) > 1 and unlike)


def _is_shifted(survey: Survey, row: int, width: int) -> bool:
    """Whether cells that stand in the wrong kind of column would fit after a move sideways."""
    contents, profile = survey.contents(row), survey.profile
    wrong = [at for at, content in contents.items() if profile.get(at, content) != content]
    if len(wrong) + (survey.raw.widths[row] != width) < 2 or len(contents) < 2:
        return False
    # The cell that was split, lost or added may be the first wrong one.
    moved = {at: content for at, content in contents.items() if at >= wrong[0]}
    telling = max(moved) > max(profile) or not {*moved.values()} <= {"word"}
    return telling and any(
        all(profile.get(at + step) == content for at, content in moved.items())
        for step in (1, -1, 2, -2)
    )


def _is_remark(survey: Survey, row: int, apart: bool, last: bool) -> bool:
    """Weighs a row's first cell, its emptiness and its place. `last` ones have no data below."""
    filled, usual, column = survey.filled[row], survey.usual, min(survey.cells(row), default=-1)
    if column < 0 or _is_rule(survey, row, 3):
        return column >= 0 or (apart and last)  # or else a stray cell far to the right
    values, misplaced = survey.has_values(row), column in survey.typed
    if survey.contents(row).get(column) != "word" or usual == 1:
        return False
    if values and not (last and (apart or misplaced)):  # as a key and its value may be
        return False
    if survey.is_familiar(row, column) and not (misplaced and filled == 1):
        return False
    sparse = filled < usual and (not values or filled <= max(usual / 2, 2 * misplaced))
    sparse |= apart and not values and bool(survey.typed)
    apart |= survey.raw.widths[row] == 1 and bool(survey.typed or usual > 2) and not last
    emptiness = (usual > 2) if sparse else -2  # of two columns, one is often empty
    return bool(survey.strangeness(row, column) + emptiness + 2 * apart >= DECISIVE)


def _suspects(survey: Survey, width: int) -> list[int]:
    """The rows worth a closer look, which in a clean table are few."""
    raw, wordy = survey.raw, survey.without_values
    uneven = ~raw.columns[max(survey.profile, default=0)].filled() | (raw.widths > width)
    for column in raw.columns[max(survey.profile, default=0) + 1 :]:
        uneven |= column.filled()
    rows = np.flatnonzero(uneven)
    misfits = np.zeros(len(rows), np.int8)
    for at, content in survey.profile.items():
        cells = raw.columns[at].take(rows)
        misfits += cells.filled() & (cells.starts_like_number() != (content in VALUES))
    short = rows[raw.widths[rows] != width]
    sorts = [wordy, wordy[survey.filled[wordy] == 1], short, rows[misfits > 0], rows[misfits > 1]]
    return sorted({row for sort in sorts if len(sort) <= _MOST_SUSPECTS for row in sort.tolist()})


def _repeats(survey: Survey, original: int, rows: Indices) -> Indices:
    """Those of the rows that repeat a header's row, as when files are joined end to end."""
    names = {at: name_key(text) for at, text in survey.cells(original).items()}
    # A column that was added later, such as predictions, may be empty in the repeat.
    for at in sorted(names, key=lambda at: at not in survey.typed):
        cells = survey.raw.columns[at].take(rows)
        if len(rows) > _MOST_SUSPECTS:
            same = cells.starts_with(survey.cells(original)[at])
        else:
            same = np.array([name_key(text) == names[at] for text in cells.texts()], bool)
        rows = rows[same | ~cells.filled()]
    filled, most = survey.filled[rows], survey.filled[original]
    return np.compress((filled >= min(most, 2)) & (filled <= most), rows)


def _footer(survey: Survey, first: int) -> int:
    """Where the remarks at the end begin: after an empty row, or else as far up as they reach."""
    end, rows = survey.count, range(first + 1, survey.count)[-_FOOTER_ROWS:]
    for gap in filter(survey.follows_gap, reversed(rows)):
        if all(_is_remark(survey, row, True, True) for row in range(gap, end)):
            end = gap
    for row in reversed(range(rows.start, end)):
        heads = end < survey.count and not survey.follows_gap(end) and survey.filled[row] == 1
        if not _is_remark(survey, row, heads, True):  # a lone word directly above may head them
            break
        end = row
    return end


def _more_header(survey: Survey, header: range) -> Steps[dict[int, str]]:
    """The rows that go on from the header, and those further down that repeat any of them."""
    found, first = {}, header.stop
    while first < min(survey.count, header.stop + _HEADING_ROWS) and (
        _is_rule(survey, first, 0)
        or (first + 1 < survey.count and _extends_header(survey, first, header[-1]))
    ):
        found[first] = HEADING
        first += 1
    rows = survey.without_values if survey.typed else np.arange(survey.count)
    for original in range(header.start, first):
        if survey.words_and_values(original)[0] or (original in header and survey.usual > 1):
            found |= dict.fromkeys(_repeats(survey, original, rows[rows >= first]).tolist(), REPEAT)
            yield 0.0
    return found


def find_intruders(survey: Survey, header: range, width: int) -> Steps[dict[int, str]]:
    """Each row below the header that is not data, and why."""
    found = (yield from _more_header(survey, header)) if header else {}
    first = next(row for row in count(header.stop) if row not in found)
    start, end = first + (not header), _footer(survey, first)
    found |= dict.fromkeys(range(end, survey.count), REMARK)
    suspects = [row for row in reversed(_suspects(survey, width)) if start <= row < end]
    # Lone cells that divide all the rows into runs are the titles of sections.
    lone = np.flatnonzero(np.append(survey.filled[first:end] == 1, True))
    titled = len(lone) > 2 and lone[0] == 0 and np.diff(lone).min() > 2
    for some in blocks(len(suspects), 200):
        survey.fetch(suspects[some])
        for row in (row for row in suspects[some] if row not in found):
            apart = survey.follows_gap(row) or REPEAT in (found.get(row - 1), found.get(row + 1))
            apart |= titled and survey.filled[row] == 1
            if _is_shifted(survey, row, width):
                found[row] = SHIFTED
            elif _is_remark(survey, row, apart, last=False):
                found[row] = REMARK
        yield 0.0
    return found
