"""The rows of a file that show how its table was found."""

from typing import Literal, NamedTuple

import numpy as np

from tabtrain.tables.origin import find_rows
from tabtrain.tables.table import Table

_SKIPPED_SHOWN = 12  # the notes list the rest
_ROWS_AROUND = 10  # on each side


class ShownRow(NamedTuple):
    number: int
    role: Literal["header", "data", "skipped"]
    reason: str
    cells: list[str]
    unreadable: list[int]
    """Positions in `cells` that should hold a number or a date, and do not."""
    follows_on: bool
    """Whether only empty rows lie between it and the one shown before it."""


def excerpt(
    table: Table, first: int = 10, last: int = 5, columns: int = 20, around: int | None = None
) -> list[ShownRow]:
    """The ends of the file and of the table, some skipped rows, and those around a row's number."""
    origin, filled = table.origin, table.origin.raw.row_numbers
    start, end = np.searchsorted(filled, table.row_numbers[[0, -1]]).tolist()
    wanted = {*range(first), *range(start - 3, start + 3), *range(end - 1, end + 3)}
    wanted.update(range(len(filled) - last, len(filled)))
    skipped = [row.number for row in origin.skipped[:_SKIPPED_SHOWN]]
    wanted.update(np.searchsorted(filled, skipped).tolist())
    if around is not None:
        middle = int(np.searchsorted(filled, around))
        wanted.update(range(middle - _ROWS_AROUND, middle + _ROWS_AROUND + 1))
    chosen = sorted(at for at in wanted if 0 <= at < len(filled))
    numbers, follows_on = filled[chosen], (np.diff(chosen, prepend=-1) == 1).tolist()
    places = range(min(columns, len(origin.raw.columns)))
    texts = zip(*(origin.cells(place, numbers).texts() for place in places), strict=True)
    typed = [pair for pair in zip(origin.places, table.columns, strict=True) if pair[0] < columns]
    reasons, shown = dict(origin.skipped), []
    for number, row, cells, follows in zip(
        numbers.tolist(), find_rows(table.row_numbers, numbers), texts, follows_on, strict=True
    ):
        role: Literal["header", "data", "skipped"] = "skipped" if row < 0 else "data"
        if number in origin.header_rows:
            role = "header"
        unreadable = [place for place, column in typed if row in column.stray_rows]
        reason = reasons.get(number, "")
        shown.append(ShownRow(number, role, reason, list(cells), unreadable, follows))
    return shown
