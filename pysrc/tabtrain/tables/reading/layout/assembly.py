"""From raw rows to a table: which rows are data, and what the columns are called."""

from dataclasses import replace

import numpy as np

from tabtrain.assumptions import AmbiguousError
from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.origin import Origin, SkippedRow, spell_rows
from tabtrain.tables.reading.cells import Cells, Indices, RawRows
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.layout.blocks import largest_block
from tabtrain.tables.reading.layout.header import (
    distinct_names,
    find_header,
    first_row_below_titles,
    header_names,
)
from tabtrain.tables.reading.layout.intruders import BELOW, SHIFTED, find_intruders
from tabtrain.tables.reading.layout.survey import Survey
from tabtrain.tables.reading.layout.totals import find_totals
from tabtrain.tables.reading.limits import MAX_COLUMNS, check_shape
from tabtrain.tables.reading.options import ReadOptions, row_spans
from tabtrain.tables.reading.values.columns import list_names, type_columns
from tabtrain.tables.table import NotATableError, Table


def table_of(
    spelled: list[str], origin: Origin, rows: Indices, options: ReadOptions, notes: list[str]
) -> Steps[Table]:
    """Types these of the raw rows. `spelled` has a name for each raw column."""
    raw, notes = origin.raw, list(notes)
    check_shape(len(rows), len(origin.places))
    names, renamed = distinct_names(spelled, options)
    if renamed:
        notes.append(f"Repeated names are numbered: {list_names(renamed)}.")
    chosen = _compact(rows)
    named = {names[place]: raw.columns[place].take(chosen) for place in origin.places}
    columns, ambiguities = yield from type_columns(named, options, raw.clues, notes)
    return Table(
        columns=tuple(columns),
        row_numbers=raw.row_numbers[chosen],
        origin=origin,
        notes=tuple(notes),
        ambiguities=tuple(ambiguities),
        separator=raw.clues.separator,
        named_missing=tuple(options.missing),
    )


def settled(table: Table, options: ReadOptions) -> Table:
    # A model needs only its own columns, so another column's doubt does not stop it.
    needed = (None, *options.formats)
    blocking = [e for e in table.ambiguities if not options.formats or e.column in needed]
    if blocking and not options.allow_ambiguous:
        raise AmbiguousError(blocking)
    return table


def _compact(rows: Indices) -> Indices | slice:
    """A slice, where one will do, spares copying the columns."""
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _choose_rows(raw: RawRows, options: ReadOptions) -> Steps[tuple[Indices, Survey]]:
    """The raw rows among which the table is, and a survey of just those."""
    numbers, top, bottom = raw.row_numbers, options.header_row, options.last_row
    start = 0 if top is None else int(np.count_nonzero(numbers < top))
    stop = len(numbers) if bottom is None else int(np.count_nonzero(numbers <= bottom))
    if start >= stop or top not in (None, numbers[start]):
        raise TabtrainError(
            f"Row {top or bottom:,} is empty, and the file's rows run from {numbers[0]:,} to "
            f"{numbers[-1]:,}. Choose another."
        )
    rows: Indices = np.arange(start, stop, dtype=np.int32)
    survey = Survey(raw.take(slice(start, stop)))
    if options.header is False or (top and bottom) or not survey.examined:
        return rows, survey
    block = yield from largest_block(survey, options.formats, first=top is not None)
    rows = block + start if bottom is None else rows[block[0] :]
    return rows, survey if len(rows) == survey.count else Survey(raw.take(_compact(rows)))


def _chosen(numbers: Indices, options: ReadOptions) -> tuple[Indices, Indices]:
    """The positions of the rows that the user skips, and of those that the user keeps."""
    spans = [(span, -1) for span in row_spans(options.skip_rows)]
    spans += [(span, 1) for span in row_spans(options.keep_rows)]
    choices = np.zeros(len(numbers) if spans else 0, np.int8)
    for span, choice in sorted(spans, key=lambda pair: -len(pair[0])):
        choices[slice(*np.searchsorted(numbers, [span.start, span.stop]))] = choice
    return np.flatnonzero(choices < 0), np.flatnonzero(choices > 0)


def _refuse_prose(survey: Survey, options: ReadOptions) -> None:
    """Sentences that break at their commas unevenly, or that have no name above them."""
    raw = survey.raw
    told = options.formats or options.header or options.header_row
    if survey.typed or told or raw.clues.in_workbook or raw.clues.separator not in (None, ",", " "):
        return
    rows = [survey.cells(row).values() for row in range(survey.head)]
    wordy = sum(any(len(text.split()) > 4 for text in row) for row in rows) >= len(rows) / 4
    widths = raw.widths[: survey.head]
    uneven = np.bincount(widths).max() < 0.7 * len(widths) or (widths > widths[0]).any()
    names = survey.whole_row(0)[: widths[0]]
    named = all(0 < len(name.split()) <= 4 and name[-1] not in ".,:!" for name in names)
    greets = names[0].lower().startswith(("dear ", "hi ", "hello "))
    named = named and survey.count > 1 and not (survey.follows_gap(1) or greets)
    if wordy and (uneven or 1 in (survey.usual, survey.count)) and not named:
        raise NotATableError(
            "This is running text, not a table. A table has a row for each example, with "
            "commas, semicolons or tabs between its cells."
        )


def _has_row_names(survey: Survey, header: int, rows: Indices) -> bool:
    """R and pandas can start each row with a label that the header leaves out."""
    raw, width = survey.raw, survey.examined[-1] + 1
    if raw.widths[header] != width - 1 or not (raw.widths[rows] == width).all():
        return False
    labels = raw.columns[0].take(rows[:1000]).texts()
    if raw.clues.separator == "," and labels[0].isdigit():  # or a comma has cut a number in two
        return len(labels) > 2 and labels == [str(n) for n in range(1, len(labels) + 1)]
    return len(set(labels)) == len(labels)


def _check_widths(survey: Survey, rows: Indices, width: int) -> None:
    """A cell too many, or too few where only gaps separate them, shifts all that follow it."""
    raw, counted_off = survey.raw, survey.raw.clues.counted_off
    wrong = raw.widths[rows] < width if counted_off else np.zeros(len(rows), bool)
    for column in raw.columns[width:]:
        wrong |= column.filled()[rows]
    if wrong.any():
        row = int(rows[wrong.argmax()])
        remedy = (
            "Write NA in empty cells and quotes around cells with spaces, or save the table as CSV."
            if counted_off
            else "Put quotes around cells that contain the separator, or add the missing names."
        )
        raise TabtrainError(
            f"Row {raw.row_numbers[row]:,} has {raw.widths[row]:,} cells where the table has "
            f"{width:,}: {shorten(' '.join(survey.cells(row).values()))}. {remedy}"
        )


def _lay_out(
    survey: Survey, options: ReadOptions, notes: list[str]
) -> Steps[tuple[range, list[str], Indices, dict[int, str]]]:
    """The header's rows, a name for each raw column, the data rows, and why others are not."""
    raw, row = survey.raw, find_header(survey, options)
    if row is None:
        top = first_row_below_titles(survey)
        header, usual = range(top, top), np.bincount(raw.widths[top : top + 1000]).argmax()
        width = int(usual if raw.clues.counted_off else max(usual, raw.widths[top]))
        spelled = [""] * max(len(raw.columns), min(width, MAX_COLUMNS))
        notes.append("There is no header, so the columns are column_1, column_2 and so on.")
    else:
        header, spelled = header_names(survey, row, options)
        width = int(raw.widths[header].max())
        if len(header) > 1:
            joined = spell_rows(raw.row_numbers[header].tolist())
            notes.append(f"The names are joined from {joined}.")
        if raw.clues.counted_off and spelled[0].endswith(":") and width == survey.usual + 1:
            spelled, width = [*spelled[1:], ""], width - 1  # as in "Data: y x"
    reasons = yield from find_intruders(survey, header, width, options.last_row is not None)
    shifted = [row for row, reason in reasons.items() if reason == SHIFTED]
    if len(shifted) > max(1, survey.count / 5):  # too many to be slips
        reasons = {row: reason for row, reason in reasons.items() if reason != SHIFTED}
    rows = np.delete(np.arange(survey.count), [*range(header.stop), *reasons])
    if not len(rows):
        raise TabtrainError(
            "The table has a header but no rows of data. Save it again with its rows."
        )
    if header and _has_row_names(survey, header[-1], rows):
        spelled, width = ["", *spelled[:-1]], width + 1
        notes.append("The header is one name short, so the first column holds row labels.")
    _check_widths(survey, rows, width)
    return header, spelled, rows, reasons


def _skipped(
    raw: RawRows, header: Indices, rows: Indices, reasons: dict[int, str], elsewhere: str
) -> tuple[tuple[SkippedRow, ...], list[str]]:
    """Every raw row that is neither header nor data, and a note for each reason."""
    top = header[0] if len(header) else rows[0]
    is_skipped = np.ones(len(raw.widths), bool)
    is_skipped[header] = is_skipped[_compact(rows)] = False
    by_reason: dict[str, list[int]] = {}
    for row in np.flatnonzero(is_skipped).tolist():
        reason = reasons.get(row, "above the table" if row < top else elsewhere)
        if reason == "a total" and row > rows[-1]:
            reason = f"a total {BELOW}"
        by_reason.setdefault(reason, []).append(row)
    skipped, notes = [], []
    for reason, some in by_reason.items():
        numbers = raw.row_numbers[some].tolist()
        skipped += [SkippedRow(number, reason) for number in numbers]
        texts = filter(None, (column.text(some[0]).strip() for column in raw.columns[:60]))
        more = ", and so on" if len(some) > 1 else ""
        note = f"Skipped {spell_rows(numbers)}, {reason}: {shorten(' '.join(texts))}{more}."
        if len(header) and some[0] < top:
            note = Note(note, " You can choose another header", Option("header_row"), ".")
        elif reason == elsewhere != BELOW:
            note = Note(note, " You can choose another last row", Option("last_row"), ".")
        notes.append(note)
    if empty := int(raw.row_numbers[rows[-1]] - raw.row_numbers[top] - (rows[-1] - top)):
        notes.append(f"Skipped {empty:,} empty row{'s' if empty > 1 else ''} among the data.")
    return tuple(sorted(skipped)), notes


def assemble(raw: RawRows, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    if not raw.columns:
        raise TabtrainError("The table is empty: none of its cells holds anything.")
    among, survey = yield from _choose_rows(raw, options)
    _refuse_prose(survey, options)
    header_rows, spelled, rows, found = yield from _lay_out(survey, options, notes)
    header, rows = among[header_rows], among[_compact(rows)]
    reasons = {int(among[row]): reason for row, reason in found.items()}
    # A model's last columns are there even if this file leaves them empty.
    absent = [Cells.empty(len(raw.widths))] * (len(spelled) - len(raw.columns))
    raw, names = replace(raw, columns=raw.columns + absent), distinct_names(spelled, options)[0]
    places = tuple(
        place
        for place, column in enumerate(raw.columns)
        if spelled[place] or names[place] in options.formats or column.filled()[rows].any()
    )
    last_row = min(options.last_row or int(raw.row_numbers[-1]), int(raw.row_numbers[-1]))
    origin = Origin(raw, places, tuple(raw.row_numbers[header].tolist()), (), last_row)
    table = yield from within(table_of(spelled, origin, rows, options, []), 0, 0.95)
    totals = yield from within(find_totals(table), 0.95, 0.95)
    totals -= {table.rows - 1} if options.last_row else set()
    if 0 < len(totals) < table.rows:
        reasons |= dict.fromkeys(rows[sorted(totals)].tolist(), "a total")
        rows = np.delete(rows, sorted(totals))
        table = yield from within(table_of(spelled, origin, rows, options, []), 0.95, 1)
    if options.skip_rows or options.keep_rows:
        skips, keeps = _chosen(raw.row_numbers, options)
        rows = np.setdiff1d(np.union1d(rows, keeps[keeps > header.max(initial=-1)]), skips)
        if not len(rows):
            raise TabtrainError("Every row is skipped. Skip fewer", Option("skip_rows"), ".")
        reasons |= dict.fromkeys(skips.tolist(), "your choice")
        origin = replace(origin, last_row=max(last_row, int(raw.row_numbers[rows[-1]])))
        table = yield from within(table_of(spelled, origin, rows, options, []), 1, 1)
    elsewhere = BELOW if options.last_row else "part of another table"
    skipped, said = _skipped(raw, header, rows, reasons, elsewhere)
    return replace(
        settled(table, options),
        origin=replace(origin, skipped=skipped),
        notes=(*notes, *said, *table.notes),
        has_header=len(header) > 0,
    )
