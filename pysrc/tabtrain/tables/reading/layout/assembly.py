"""From raw rows to a table: which rows are data, and what the columns are called."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.origin import Origin, SkippedRow
from tabtrain.tables.reading.cells import Cells, Indices, RawRows
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.layout.footer import end_of_data, ends_with_sums
from tabtrain.tables.reading.layout.header import (
    Survey,
    find_header,
    first_row_below_titles,
    is_units_row,
    repeats_of,
)
from tabtrain.tables.reading.limits import MAX_COLUMNS, check_shape
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.columns import list_names, type_columns
from tabtrain.tables.reading.values.words import name_key, trim_cell
from tabtrain.tables.table import Table

_RULE = re.compile(r"[+: ]*+[-=–][-=+: ]*+")


def name_columns(spelled: Sequence[str], options: ReadOptions, notes: list[str]) -> list[str]:
    """Distinct, unpadded names. One that a model knows in another case takes its spelling."""
    names = [" ".join(trim_cell(name).split()) for name in spelled]
    names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    taken = set(names)
    known = {name_key(name): name for name in options.formats if name not in taken}
    names = [n if n in options.formats else known.pop(name_key(n), n) for n in names]
    taken.update(names)
    seen: dict[str, int] = {}
    renamed = []
    for place, name in enumerate(names):
        if name in seen:
            while names[place] in taken:
                seen[name] += 1
                names[place] = f"{name}_{seen[name]}"
            taken.add(names[place])
            renamed.append(names[place])
        seen.setdefault(name, 1)
    if renamed:
        notes.append(f"Repeated names are numbered: {list_names(renamed)}.")
    return names


def table_of(
    names: list[str],
    origin: Origin,
    rows: Indices,
    options: ReadOptions,
    separator: str | None,
    notes: list[str],
) -> Steps[Table]:
    check_shape(len(rows), len(names))
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    chosen = slice(int(rows[0]), int(rows[-1]) + 1) if unbroken else rows
    cells = (origin.raw.columns[place].take(chosen) for place in origin.places)
    named = dict(zip(names, cells, strict=True))
    columns, ambiguities = yield from type_columns(named, options, separator, notes)
    return Table(
        columns=tuple(columns),
        row_numbers=origin.raw.row_numbers[chosen],
        origin=origin,
        notes=tuple(notes),
        ambiguities=tuple(ambiguities),
        separator=separator,
    )


def _note_skipped(
    survey: Survey, rows: Sequence[int] | Indices, where: str, notes: list[str]
) -> None:
    if len(rows):
        what = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
        first = shorten(" ".join(survey.texts(int(rows[0]))[:6]))
        notes.append(f"Skipped {what} {where}: {first}{', and so on' if len(rows) > 1 else ''}.")


def _data_rows(survey: Survey, header: int | None, notes: list[str]) -> Indices:
    top = first_row_below_titles(survey) if header is None else header
    _note_skipped(survey, range(top), "above the table", notes)
    first = top if header is None else top + 1
    if header is not None and first < len(survey.filled):
        texts = survey.texts(first)
        if all(map(_RULE.fullmatch, texts)) and len("".join(texts)) > 1:
            _note_skipped(survey, [first], "of dashes below the header", notes)
            first += 1
        elif is_units_row(survey, first):
            _note_skipped(survey, [first], "of units below the header", notes)
            first += 1
    end = end_of_data(survey, first)
    _note_skipped(survey, range(end, len(survey.filled)), "below the data", notes)
    rows = np.arange(first, end)
    leftmost = survey.raw.columns[0]
    if survey.typed and survey.usual > 1:
        narrow = rows[survey.raw.widths[first:end] < survey.usual]
        comments = leftmost.starting_with("# ", narrow)
        _note_skipped(survey, comments, "of comments", notes)
        rows = np.delete(rows, comments - first)
    if header is not None:
        repeats = repeats_of(survey, header, rows)
        _note_skipped(survey, repeats, "repeating the header", notes)
        rows = np.delete(rows, np.searchsorted(rows, repeats))
    if not len(rows):
        raise TabtrainError(
            "The table has a header but no rows of data. Save it again with its rows."
        )
    numbers = survey.raw.row_numbers
    if empty := int(numbers[end - 1] - numbers[top]) - (end - 1 - top):
        notes.append(f"Skipped {empty:,} empty row{'s' if empty > 1 else ''} among the data.")
    return rows


def _has_row_names(raw: RawRows, header: int, rows: Indices, separator: str | None) -> bool:
    """R and pandas can start each row with a label that the header leaves out."""
    width = len(raw.columns)
    if raw.widths[header] != width - 1 or not (raw.widths[rows] == width).all():
        return False
    labels = raw.columns[0].take(rows[:1000]).texts()
    if separator == "," and labels[0].isdigit():  # or a comma in a number has cut it in two
        return len(labels) > 2 and labels == [str(n) for n in range(1, len(labels) + 1)]
    return len(set(labels)) == len(labels)


def _check_widths(survey: Survey, rows: Indices, width: int, counted_off: bool) -> None:
    """A cell too many, or too few where only gaps separate them, shifts all that follow it."""
    raw = survey.raw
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
            f"{width:,}: {shorten(' '.join(survey.texts(row)))}. {remedy}"
        )


def assemble(
    raw: RawRows,
    options: ReadOptions,
    notes: list[str],
    separator: str | None = None,
    counted_off: bool = False,
) -> Steps[Table]:
    if not raw.columns:
        raise TabtrainError("The table is empty: none of its cells holds anything.")
    survey = Survey(raw)
    header = find_header(survey, options)
    yield 0.0
    rows = _data_rows(survey, header, notes)
    if header is None:
        spelled = [""] * len(raw.columns)
        usual = np.bincount(raw.widths[rows[:1000]]).argmax()
        width = int(usual if counted_off else max(usual, raw.widths[rows[0]]))
        notes.append("There is no header, so the columns are column_1, column_2 and so on.")
    else:
        spelled, width = survey.whole_row(header), int(raw.widths[header])
        if spelled[0].startswith("# ") and survey.typed and " of " not in spelled[0]:
            spelled[0] = spelled[0][2:]  # numpy.savetxt writes its header as a comment
        if _has_row_names(raw, header, rows, separator):
            spelled, width = ["", *spelled[:-1]], width + 1
            notes.append("The header is one name short, so the first column holds row labels.")
    _check_widths(survey, rows, width, counted_off)

    if header is None:
        # A model's last columns are there even if this file leaves them empty.
        spelled += [""] * (min(width, MAX_COLUMNS) - len(spelled))
        absent = [Cells.empty(len(raw.widths))] * (len(spelled) - len(raw.columns))
        raw = replace(raw, columns=raw.columns + absent)
    names = name_columns(spelled, options, notes)
    places = [
        place
        for place, column in enumerate(raw.columns)
        if spelled[place] or names[place] in options.formats or column.filled()[rows].any()
    ]
    is_skipped = np.ones(len(raw.widths), bool)
    is_skipped[rows] = False
    header_rows = () if header is None else (int(raw.row_numbers[header]),)
    skipped = [n for n in raw.row_numbers[is_skipped].tolist() if n not in header_rows]
    origin = Origin(
        raw,
        tuple(places),
        header_rows,
        tuple(SkippedRow(number, "not data") for number in skipped),
        int(raw.row_numbers[-1]),
    )
    names = [names[place] for place in places]
    table = yield from table_of(names, origin, rows, options, separator, notes)
    if ends_with_sums(table):
        table = table.take(np.arange(table.rows - 1))
        notes.append("Skipped the last row, which holds the sums of the rows above it.")
    return replace(table, notes=tuple(notes), has_header=header is not None)
