"""A spreadsheet that has been read, and the card that describes it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.sheet.engine.decisions import decisions_in, plain_notes
from tabtrain.studio.sheet.messages import (
    Reading,
    ReadSheet,
    SheetCard,
    SheetRow,
    mostly_the_same,
)
from tabtrain.tables.excerpt import excerpt
from tabtrain.tables.reading import ReadOptions, read_table_steps
from tabtrain.tables.reading.text.dialect import SEPARATORS
from tabtrain.tables.table import Table
from tabtrain.words import clipped, counted

_IN_WORDS = {
    ".": "point",
    ",": "comma",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}
_FIRST_ROWS, _LAST_ROWS, _FIRST_COLUMNS = 5, 2, 20
_LOCALE = ("encoding", "decimal", "date_order")  # which another export of a table may change


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    card: SheetCard
    size: int  # of its file


def read_sheet(upload: Upload, request: ReadSheet, present: Sheet | None) -> Steps[Sheet]:
    """A new version of the present table inherits its corrections, except those that name rows."""
    if request.reading is None and present:
        reading = present.card.reading
        if (upload.name, upload.size) != (present.card.name, present.size):
            reading = yield from _still_needed(upload, reading.without_rows())
        if reading.given():
            with suppress(TabtrainError):  # the corrections do not fit this file
                sheet = yield from _read(upload, request.ticket, reading)
                if mostly_the_same(sheet.card.names, present.card.names):
                    kept = f"Your corrections to {clipped(present.card.name)} were used again."
                    sheet.card.notes = [kept, *sheet.card.notes]
                    return sheet
    return (yield from _read(upload, request.ticket, request.reading or Reading()))


def _still_needed(upload: Upload, reading: Reading) -> Steps[Reading]:
    """Less the answers about an earlier file's locale that this file settles by itself."""
    answered: dict[str, Any] = {name: "" for name in _LOCALE if getattr(reading, name)}
    if not answered:
        return reading
    try:
        decisions = (yield from _read(upload, 0, replace(reading, **answered))).card.decisions
    except TabtrainError:
        return reading
    for each in (*decisions.questions, *decisions.assumptions):
        for change in each.changes:
            answered = {name: "" for name in answered if name not in change.options}
    return replace(reading, **answered)


def _read(upload: Upload, ticket: int, reading: Reading) -> Steps[Sheet]:
    options = ReadOptions(**reading.given(), allow_ambiguous=True)
    table = yield from read_table_steps(upload.content(), options)
    if len(table.columns) < 2:
        raise TabtrainError(
            "It has only one column, so it is not a table to learn from. Each row needs at least "
            "two cells, with tabs, commas or the like between them."
        )
    card = SheetCard(
        ticket,
        upload.name,
        reading,
        f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}",
        table.names,
        table.sheets,
        _found(table),
        [*map(for_page, plain_notes(table.notes))],
        decisions_in(table.notes, table.ambiguities),
        sheet_rows(table),
    )
    return Sheet(table, card, upload.size)


def sheet_rows(table: Table, around: int | None = None) -> list[SheetRow]:
    return [
        SheetRow(
            row.number,
            row.role,
            row.reason,
            [clipped(cell, 80) for cell in row.cells],
            row.unreadable,
            row.follows_on,
        )
        for row in excerpt(table, _FIRST_ROWS, _LAST_ROWS, _FIRST_COLUMNS, around)
    ]


def _found(table: Table) -> dict[str, str]:
    def listed(values: Iterable[str | None]) -> str:
        return " and ".join(sorted({_IN_WORDS[each] for each in values if each}))

    formats = table.formats.values()
    separators = dict(SEPARATORS) | {" ": "spaces", "": ""}
    return {
        "sheet": table.sheet or "",
        "encoding": table.encoding or "",
        "separator": separators.get(table.separator or "", table.separator or ""),
        "header": "yes" if table.has_header else "no",
        "decimal": listed(each.decimal for each in formats),
        "date_order": listed(each.date_order for each in formats),
    }
