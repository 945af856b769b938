"""Where a table stands in its file. Rows are numbered from 1, as a spreadsheet shows them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabtrain.tables.cells import Cells, Indices, RawRows
from tabtrain.words import listed

_MOST_RUNS_SPELLED = 20  # more would bury the sentence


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
    workbook: bytes = field(default=b"", repr=False)
    """The file, if it is one, so that it can be given back."""

    def cells(self, place: int, numbers: Indices) -> Cells:
        return self.raw.columns[place].take_or_empty(find_rows(self.raw.row_numbers, numbers))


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
