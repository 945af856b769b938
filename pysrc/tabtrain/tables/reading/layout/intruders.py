"""Finds the rows below a header that cannot be data: units, titles, remarks and shifted rows."""

import re
from itertools import count

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Indices, blocks
from tabtrain.tables.reading.layout.survey import VALUES, Survey
from tabtrain.tables.reading.values.words import name_key

SHIFTED, BELOW, REMARK = "shifted against the columns", "below the data", "a title or remark"
HEADING, REPEAT = "part of the heading", "a repeat of the header"
_FOOTER_ROWS = 50
_HEADING_ROWS = 10
_MOST_SUSPECTS = 3000  # of one sort: more than this are the data's own habit
_RULE = re.compile(r"[+: ]*+[-=–][-=+: ]*+|```")


def _is_rule(survey: Survey, row: int, shortest: int) -> bool:
    texts = survey.cells(row).values()
    return all(map(_RULE.fullmatch, texts)) and len("".join(texts)) >= max(shortest * len(texts), 2)


def _extends_header(survey: Survey, row: int, header: int) -> bool:
    """Units, types or questions: nothing in the row is what its column holds further down."""
    contents, labels, names = survey.contents(row), survey.labels(row), survey.cells(header)
    if survey.has_values(row):
        return False
    for at in contents:
        counts = survey.counts(at)
        if counts[survey.cells(row)[at]] > max(counts[names.get(at, "")], 1) or survey.is_code(
            row, at
        ):
            return False
    words, strange = survey.words_and_values(row)[0], [survey.strangeness(row, at) for at in labels]
    if not words:
        return len(labels) > 1 and min(strange) > 1
    return words[0][0] in "([" or (len(survey.profile) > 1 and (len({*words}) > 1 or all(strange)))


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


def _is_misplaced(survey: Survey, row: int) -> bool:
    """Whether the row begins with a word, in a column of numbers or dates."""
    column = min(survey.cells(row), default=-1)
    return column in survey.typed and survey.contents(row).get(column) == "word"


def _is_remark(survey: Survey, row: int, apart: bool, last: bool) -> bool:
    """`apart` rows come after an empty row. `last` ones have no data below them."""
    contents, filled, usual = survey.contents(row), survey.filled[row], survey.usual
    column = min(survey.cells(row), default=-1)
    if column < 0 or _is_rule(survey, row, 3):
        return column >= 0 or (apart and last)  # or else a stray cell far to the right
    if contents.get(column) != "word" or usual == 1:
        return False
    misplaced, bare = column in survey.typed, survey.raw.widths[row] == 1
    if survey.recurs(row, column) or survey.is_code(row, column):
        return misplaced and filled == 1 and (apart or bare)
    strange, sparse = survey.strangeness(row, column), filled <= max(usual / 2, 1)
    if survey.has_values(row):  # such as a statistic, or a key and its value
        return last and (
            (misplaced and (apart or filled < usual)) or (apart and (sparse or strange > 1))
        )
    if (apart and last and filled > 1 and survey.typed) or (misplaced and (sparse or bare)):
        return True
    # Of two columns, one is often empty. So a lone cell is a sign only where there are more.
    lone = filled == 1 and usual > 2
    if apart or bare:
        return lone or (
            filled < usual and (strange > 0 or bool(bare and survey.typed and not last))
        )
    return strange > 1 and (lone or (last and filled < usual and bool(survey.typed)))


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
    """Where the remarks at the end begin."""
    end = survey.count
    earliest = max(first + 1, end - _FOOTER_ROWS)
    gaps = (row for row in range(earliest, end) if survey.follows_gap(row))
    apart = (
        gap
        for gap in gaps
        if all(_is_remark(survey, row, True, True) for row in range(gap, survey.count))
    )
    end = next(apart, end)
    for row in reversed(range(earliest, end)):
        # A lone word directly above remarks heads them, and two misplaced labels are a list.
        joined = end < survey.count and not survey.follows_gap(end)
        listed = _is_misplaced(survey, row) and (joined or _is_misplaced(survey, row - 1))
        if not _is_remark(survey, row, listed or (joined and survey.filled[row] == 1), True):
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
    found |= dict.fromkeys(range(end, survey.count), BELOW)
    suspects = [row for row in reversed(_suspects(survey, width)) if start <= row < end]
    for some in blocks(len(suspects), 200):
        survey.fetch(suspects[some])
        for row in (row for row in suspects[some] if row not in found):
            apart = survey.follows_gap(row) or REPEAT in (found.get(row - 1), found.get(row + 1))
            apart |= row == first and (row - 1 in found or REMARK in found.values())
            if _is_shifted(survey, row, width):
                found[row] = SHIFTED
            elif _is_remark(survey, row, apart, last=False):
                found[row] = REMARK
        yield 0.0
    return found
