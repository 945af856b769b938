"""Where a table lies among raw rows: its header, its names and the rows that may be data."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.cells import Cells, Indices, RawRows
from tabtrain.tables.limits import MAX_COLUMNS
from tabtrain.tables.origin import spell_rows
from tabtrain.tables.reading.layout import headers
from tabtrain.tables.reading.layout.multiple_tables import below_preamble, largest_table
from tabtrain.tables.reading.layout.non_data_rows import SHIFTED, find_non_data_rows
from tabtrain.tables.reading.layout.row_profile import NAME_WORDS, RowProfile
from tabtrain.tables.reading.options import ReadOptions, row_spans
from tabtrain.tables.table import NotATableError
from tabtrain.words import quoted

_ROWS_SAMPLED, _LAST_ROWS = 1000, 9  # that tell a table's width: from its top, or below a title
_PROSE = 0.25  # the share of the rows that hold a sentence, from which a text may be prose
_EVEN = 0.7  # the share of a table's rows that have its commonest width
_MOST_SHIFTED = 0.2  # of the rows; more are too many to be slips


class NoRowsError(TabtrainError):
    """A header has nothing below it."""


@dataclass(frozen=True)
class Layout:
    """Rows are positions among the raw ones."""

    raw: RawRows
    header: Indices
    spelled: list[str]
    """A name for each raw column."""
    places: tuple[int, ...]
    """The raw columns that are named or filled."""
    rows: Indices
    reasons: dict[int, str]
    """Why rows below the header are not among `rows`, unless they belong to another table."""
    notes: list[str]


def compact(rows: Indices) -> Indices | slice:
    """A slice, where one will do, spares copying the columns."""
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def row_choices(numbers: Indices, options: ReadOptions) -> Indices:
    """For each of these rows: -1 if the user skips it, 1 if the user keeps it, or else 0."""
    spans = [(span, -1) for span in row_spans(options.skip_rows)]
    spans += [(span, 1) for span in row_spans(options.keep_rows)]
    choices = np.zeros(len(numbers), np.int8)
    if last := options.last_row:
        choices[numbers > last], choices[numbers == last] = -1, 1
    for span, choice in sorted(spans, key=lambda pair: -len(pair[0])):
        choices[slice(*np.searchsorted(numbers, [span.start, span.stop]))] = choice
    return choices


def _choose_rows(
    raw: RawRows, options: ReadOptions, choices: Indices
) -> Steps[tuple[Indices, RowProfile]]:
    """The raw rows among which the table is, and a profile of just those."""
    numbers, top, bottom = raw.row_numbers, options.header_row, options.last_row
    # Rows that the user skips at the top are no header.
    start = int(np.count_nonzero(numbers < top)) if top else int((choices >= 0).argmax())
    stop = len(numbers) if bottom is None else int(np.count_nonzero(numbers <= bottom))
    if start >= stop or top not in (None, numbers[start]):
        raise TabtrainError(
            f"Row {top or bottom:,} is empty, and the file's rows run from {numbers[0]:,} to "
            f"{numbers[-1]:,}. Choose another."
        )
    rows: Indices = np.arange(start, stop, dtype=np.int32)
    profile = RowProfile(raw.take(slice(start, stop)))
    if options.header is False or (top and bottom) or not profile.examined:
        return rows, profile
    if not (top or profile.numeric) and (names := below_preamble(profile)):
        start, rows = start + names, rows[names:]
        profile = RowProfile(raw.take(compact(rows)))
    block = yield from largest_table(profile, options.formats, first=top is not None)
    rows = block + start if bottom is None else rows[block[0] :]
    return rows, profile if len(rows) == profile.count else RowProfile(raw.take(compact(rows)))


def _refuse_prose(profile: RowProfile, options: ReadOptions) -> None:
    """Sentences that break at their commas unevenly, or that have no name above them."""
    raw = profile.raw
    told = options.formats or options.header or options.header_row
    may_be_prose = not raw.hints.in_workbook and raw.hints.separator in (None, ",", " ")
    if profile.numeric or told or not may_be_prose:
        return
    rows = [profile.cells(row).values() for row in range(profile.head)]
    sentences = sum(any(len(text.split()) > NAME_WORDS for text in row) for row in rows)
    widths = raw.widths[: profile.head]
    uneven = np.bincount(widths).max() < _EVEN * len(widths) or (widths > widths[0]).any()
    names = profile.whole_row(0)[: widths[0]]
    named = all(0 < len(name.split()) <= NAME_WORDS and name[-1] not in ".,:!" for name in names)
    greets = names[0].lower().startswith(("dear ", "hi ", "hello "))
    named = named and profile.count > 1 and not (profile.follows_gap(1) or greets)
    wordy = sentences >= _PROSE * len(rows)
    if wordy and (uneven or 1 in (profile.usual, profile.count)) and not named:
        raise NotATableError(
            "This is running text, not a table. A table has a row for each example, with "
            "commas, semicolons or tabs between its cells."
        )


def _has_row_names(profile: RowProfile, header: int, rows: Indices) -> bool:
    """R and pandas can start each row with a label that the header leaves out."""
    raw, width = profile.raw, profile.examined[-1] + 1
    if raw.widths[header] != width - 1 or not (raw.widths[rows] == width).all():
        return False
    labels = raw.columns[0].take(rows[:_ROWS_SAMPLED]).texts()
    if raw.hints.separator == "," and labels[0].isdigit():  # or a comma has cut a number in two
        return len(labels) > 2 and labels == [str(n) for n in range(1, len(labels) + 1)]
    return len(set(labels)) == len(labels)


def _check_widths(profile: RowProfile, rows: Indices, width: int) -> None:
    """A cell too many, or too few where only gaps separate them, shifts all that follow it."""
    raw, by_whitespace = profile.raw, profile.raw.hints.by_whitespace
    wrong = raw.widths[rows] < width if by_whitespace else np.zeros(len(rows), bool)
    for column in raw.columns[width:]:
        wrong |= column.filled()[rows]
    if wrong.any():
        row = int(rows[wrong.argmax()])
        remedy = (
            "Write NA in empty cells and quotes around cells with spaces, or save the table as CSV."
            if by_whitespace
            else "Put quotes around cells that contain the separator, or add the missing names."
        )
        raise TabtrainError(
            f"Row {raw.row_numbers[row]:,} has {raw.widths[row]:,} cells where the table has "
            f"{width:,}: {quoted(' '.join(profile.cells(row).values()))}. {remedy}"
        )


def _name_columns(
    profile: RowProfile, options: ReadOptions, notes: list[str]
) -> tuple[range, list[str], int]:
    """The header's rows, a name for each raw column, and how many cells a row should have."""
    raw, row = profile.raw, headers.find_header(profile, options)
    guessed = options.header is None and options.header_row is None
    if row is None:
        top = headers.first_row_below_titles(profile) if guessed else 0
        usual = np.bincount(raw.widths[top : top + _ROWS_SAMPLED]).argmax()
        width = int(usual if raw.hints.by_whitespace else max(usual, raw.widths[top]))
        if guessed:
            decision = "There is no header, so the columns are column_1, column_2 and so on"
            named = Alternative("take names from it", {"header_row": int(raw.row_numbers[top])})
            evidence = f"row {raw.row_numbers[top]} is like the rows below it"
            notes.append(Assumption("header", decision, evidence, named))
        return range(top, top), [""] * max(len(raw.columns), min(width, MAX_COLUMNS)), width
    header, spelled = headers.header_names(profile, row, options)
    width, numbers = int(raw.widths[header].max()), raw.row_numbers[header].tolist()
    if len(header) > 1:
        decision = f"The names are joined from {spell_rows(numbers)}"
        lowest = Alternative(f"use row {numbers[-1]} alone", {"header_row": numbers[-1]})
        notes.append(Assumption("header", decision, "the upper ones name groups", lowest))
    elif guessed and not (options.formats or profile.numeric or headers.name_votes(profile, row)):
        decision, data = f"Row {numbers[0]} names the columns", {"header": False}
        evidence = "it comes first, and nothing shows that it is data"
        notes.append(Assumption("header", decision, evidence, Alternative("read it as data", data)))
    if raw.hints.by_whitespace and spelled[0].endswith(":") and width == profile.usual + 1:
        spelled, width = [*spelled[1:], ""], width - 1  # as in "Data: y x"
    return header, spelled, width


def lay_out(raw: RawRows, options: ReadOptions) -> Steps[Layout]:
    if not raw.columns:
        raise TabtrainError("The table is empty: none of its cells holds anything.")
    choices, notes = row_choices(raw.row_numbers, options), list[str]()
    among, profile = yield from _choose_rows(raw, options, choices)
    _refuse_prose(profile, options)
    header, spelled, width = _name_columns(profile, options, notes)
    reasons = yield from find_non_data_rows(profile, header, width)
    if [*reasons.values()].count(SHIFTED) > max(1, _MOST_SHIFTED * profile.count):
        reasons = {row: reason for row, reason in reasons.items() if reason != SHIFTED}
    rows: Indices = np.delete(np.arange(profile.count), [*range(header.stop), *reasons])
    if not len(rows):
        raise NoRowsError(
            "The table has a header but no rows of data. Save it again with its rows."
        )
    if header and _has_row_names(profile, header[-1], rows):
        spelled, width = ["", *spelled[:-1]], width + 1
        notes.append("The header is one name short, so the first column holds row labels.")
    elif options.header_row:  # it may be a title, with fewer cells than the rows have
        width = max(width, int(np.median(profile.raw.widths[rows[-_LAST_ROWS:]])))
    chose = choices.any()
    checked = rows[choices[among[rows]] == 0] if chose else rows
    _check_widths(profile, checked, width)
    rows = among[compact(rows)]
    # A model's last columns are there even if this file leaves them empty.
    columns = raw.columns + [Cells.empty(len(raw.widths))] * (len(spelled) - len(raw.columns))
    names = headers.distinct_names(spelled, options)[0]
    used = np.append(rows[choices[rows] == 0], np.flatnonzero(choices > 0)) if chose else rows
    places = tuple(
        place
        for place, column in enumerate(columns)
        if spelled[place] or names[place] in options.formats or column.filled()[used].any()
    )
    reasons = {int(among[row]): reason for row, reason in reasons.items()}
    raw = replace(raw, columns=columns)
    return Layout(raw, among[header], spelled, places, rows, reasons, notes)
