"""Where a table stands in its file. Rows are numbered from 1, as a spreadsheet shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from tabtrain.tables.reading.cells import Cells, Indices, RawRows
from tabtrain.words import listed

if TYPE_CHECKING:
    from tabtrain.tables.table import Table

_MOST_RUNS_SPELLED = 20  # more would bury the sentence
_SKIPPED_SHOWN = 12  # the notes list the rest
_ROWS_AROUND = 10  # on each side


class SkippedRow(NamedTuple):
    number: int
    reason: str
    """A few words, such as "a total"."""


@dataclass(frozen=True, eq=False)
class Origin:
    raw: RawRows
    places: tuple[int, ...]
    """The position of each of the table's columns among the raw ones."""
    header_rows: tuple[int, ...]
    skipped: tuple[SkippedRow, ...]
    """In order. Empty rows are not listed."""
    last_row: int
    """The file's last row that holds anything, or the one that the user chose."""

    def cells(self, place: int, numbers: Indices) -> Cells:
        return self.raw.columns[place].take_or_empty(find_rows(self.raw.row_numbers, numbers))


class ShownRow(NamedTuple):
    number: int
    role: Literal["header", "data", "skipped"]
    reason: str
    cells: list[str]
    unreadable: list[int]
    """Positions in `cells` that should hold a number or a date, and do not."""
    follows_on: bool
    """Whether only empty rows lie between it and the one shown before it."""


def find_rows(ascending: Indices, numbers: Indices) -> Indices:
    """The position of each number, or -1."""
    found = np.searchsorted(ascending, numbers.astype(ascending.dtype)).clip(max=len(ascending) - 1)
    return np.where(ascending[found] == numbers, found, -1)


def _runs(numbers: Sequence[int]) -> list[list[int]]:
    """Each run of consecutive numbers, as its first and any other last."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return runs


def spell_rows(numbers: Sequence[int]) -> str:
    """Ascending numbers in words, such as "row 4", or "rows 1 to 3, 7 and 9"."""
    runs = _runs(numbers)
    spelled = [" to ".join(map(str, run)) for run in runs[:_MOST_RUNS_SPELLED]]
    if more := sum(run[-1] - run[0] + 1 for run in runs[_MOST_RUNS_SPELLED:]):
        spelled.append(f"{more:,} more")
    return f"{'rows' if len(numbers) > 1 else 'row'} {listed(spelled)}"


def spell_spans(numbers: Sequence[int], exactly: bool = False) -> str:
    """The same as an option's value, such as "1-3,7,9". One span covers too many to spell."""
    runs = _runs(numbers)
    if len(runs) > _MOST_RUNS_SPELLED and not exactly:
        runs = [[numbers[0], numbers[-1]]]
    return ",".join("-".join(map(str, run)) for run in runs)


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
