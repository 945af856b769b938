"""Finds the rows below a header that are not data: units, titles, remarks and shifted rows."""

import re
from itertools import count

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Indices, blocks
from tabtrain.tables.reading.layout.survey import VALUES, Survey, content_of
from tabtrain.tables.reading.layout.totals import TOTAL
from tabtrain.tables.reading.values.words import name_key

SHIFTED = "shifted against the columns"
BELOW = "below the data"
_FOOTER_ROWS = 50
_MOST_SUSPECTS = 3000  # of one sort: more than this are the data's own habit
_RULE = re.compile(r"[+: ]*+[-=–][-=+: ]*+|```")
_STATISTIC = re.compile(r"(?i)(?:average|avg|mean|median|count|min|max|sd|std|stdev):?")
_REMARK = re.compile(
    r"[#*†] |\*+\w|©|[(\[]?[0-9,.]+ (?:rows?|records?)\b|end of "
    r"|(?:sources?|notes?|quelle|fuente|data source|last updated?)\s*:"
    r"|(?:generated|exported|printed|created|copyright|downloaded)\b",
    re.IGNORECASE,
)


def _is_rule(survey: Survey, row: int, shortest: int) -> bool:
    texts = survey.cells(row).values()
    return all(map(_RULE.fullmatch, texts)) and len("".join(texts)) >= max(shortest * len(texts), 2)


def _extends_header(survey: Survey, row: int) -> bool:
    """Units, types or questions: no values, and nothing that its columns hold further down."""
    (words, values), labels = survey.words_and_values(row), survey.labels(row)
    if values or (labels and all(survey.recurs(row, at) for at in labels)):
        return False
    aliens = sum(survey.is_alien(row, at) for at in labels)
    if not words:
        return aliens == len(labels) > (0 if survey.filled[row] == 1 and survey.typed else 1)
    alone = len(survey.profile) == 1 and words[0][0] not in "(["
    return not alone and (len(set(words)) > 1 or words[0][0] in "([" or aliens == len(labels))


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
    """`apart` rows come after an empty or skipped row. `last` ones have no data below them."""
    cells, filled = survey.cells(row), int(survey.filled[row])
    column, label = next(iter(cells.items()), (0, ""))
    if not label:  # a stray cell far to the right
        return apart and last and filled == 1
    if content_of(label) != "word":
        return False
    words, values = survey.words_and_values(row)
    sparse, misplaced = filled < survey.usual, column in survey.typed
    if TOTAL.search(label) and (misplaced or (last and (apart or not values) and sparse)):
        return True
    if survey.recurs(row, column):
        return misplaced and not values and (apart or survey.raw.widths[row] == 1 < survey.usual)
    if _STATISTIC.fullmatch(label) and values:
        return misplaced or (apart and last)
    if _REMARK.match(label) and (sparse or misplaced or words):
        return not values or apart or misplaced or not label.isalpha()
    if values:
        return (misplaced and (filled <= 2 < survey.usual or (apart and last))) or (
            apart and last and filled == 2 <= survey.usual / 2
        )
    if survey.usual == 1:
        return False
    if apart and last and survey.typed and filled > 1:
        return True
    if words:
        return misplaced or (apart and sparse) or len(set(words)) > 1
    longest = max(len(text.split()) for text in survey.counts(column).keys() - {label} or [""])
    more_words = len(label.split()) - longest
    if apart and filled <= survey.usual / 2 and (more_words > 0 or ":" in label):
        return True
    sentence = survey.raw.widths[row] == 1 or label.endswith(".") or ":" in label or more_words > 5
    return filled == 1 and more_words > 2 and bool(sentence)


def _is_section_title(survey: Survey, row: int, apart: bool, titled: bool) -> bool:
    """A label with nothing beside it is data unless its place or its column says otherwise."""
    labels = survey.labels(row)
    if len(labels) != 1 or labels[0] != min(survey.profile, default=0):
        return False
    bare_line = bool(survey.raw.widths[row] == 1)
    if survey.usual < 3 and not (survey.typed and (bare_line or apart)):
        return False
    return apart or titled or bare_line or survey.is_alien(row, labels[0])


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


def _footer(survey: Survey, first: int) -> range:
    """The rows at the end that hold remarks, sources or statistics."""
    end = survey.count
    earliest = max(first + 1, end - _FOOTER_ROWS)
    gaps = [row for row in range(earliest, end) if survey.follows_gap(row)]
    for row in reversed(range(earliest, end)):
        # A lone word directly above remarks is their heading, or one of them.
        lone = survey.filled[row] == 1 and survey.usual > 2 and row + 1 not in (*gaps, survey.count)
        joins = lone and any(not survey.recurs(row, at) for at in survey.labels(row))
        apart = bool(gaps) and gaps[0] <= row
        if not (joins or _is_rule(survey, row, 3) or _is_remark(survey, row, apart, last=True)):
            break
        end = row
    return range(end, survey.count)


def _more_header(survey: Survey, header: range) -> Steps[dict[int, str]]:
    """The rows that go on from the header, and those further down that repeat any of them."""
    found, first = {}, header.stop
    while first < min(survey.count, header.stop + 10) and (
        _is_rule(survey, first, 0) or (first + 1 < survey.count and _extends_header(survey, first))
    ):
        found[first] = "part of the heading"
        first += 1
    rows = survey.without_values if survey.typed else np.arange(survey.count)
    for original in range(header.start, first):
        if survey.words_and_values(original)[0] or (original in header and survey.usual > 1):
            repeats = _repeats(survey, original, rows[rows >= first])
            found |= dict.fromkeys(repeats.tolist(), "a repeat of the header")
            yield 0.0
    return found


def find_intruders(
    survey: Survey, header: range, width: int, ends_with_data: bool
) -> Steps[dict[int, str]]:
    """Each row below the header that is not data, and why."""
    found = (yield from _more_header(survey, header)) if header else {}
    first = next(row for row in count(header.stop) if row not in found)
    footer = range(survey.count - 1, 0) if ends_with_data else _footer(survey, first)
    for row in footer:
        found[row] = "a total" if TOTAL.search(survey.first_text(row)) else BELOW
    start = first if header else first + 1
    suspects = [row for row in _suspects(survey, width) if start <= row < footer.start]
    titled = any(survey.filled[row] == 1 for row in range(header.stop, first))
    for some in blocks(len(suspects), 200):
        survey.fetch(suspects[some])
        for row in (row for row in suspects[some] if row not in found):
            apart = survey.follows_gap(row)
            beside = row == first or row - 1 in found or row + 1 in found
            heads = row + 1 < footer.start and survey.filled[row] == 1
            if _is_shifted(survey, row, width):
                found[row] = SHIFTED
            elif heads and _is_section_title(survey, row, apart, titled or beside):
                found[row], titled = "a title", True
            elif survey.typed and (
                _is_rule(survey, row, 3) or _is_remark(survey, row, apart, last=False)
            ):
                is_total = TOTAL.search(survey.first_text(row))
                found[row] = "a total" if is_total else "a title" if heads else "a remark"
        yield 0.0
    return found
