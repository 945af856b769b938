"""What is to be written: a table, and values for its rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.files import FileType
from tabtrain.tables.cells import Cells
from tabtrain.tables.origin import find_rows
from tabtrain.tables.table import Table

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767  # a workbook's limits
_WIDTHS = (11, 40)  # in characters; a date that does not fit shows as ####

Chunks = Iterator[tuple[float, bytes]]
"""A file in pieces, each with the fraction done. A piece may be empty."""


class Lines(NamedTuple):
    rows: Array
    """For each line, its row in the table, or -1 if it is empty or skipped."""
    columns: list[Cells]
    """One for each column that is copied."""


class Labels(NamedTuple):
    codes: Array
    """For each row a position in `texts`, or -1 for an empty cell."""
    texts: Sequence[str]
    stored: Sequence[Any] | None = None
    """What a workbook holds in place of each text: a number, a date or a boolean."""


Values = Array | Labels | Callable[[Array], list[str] | Labels]
"""One for each row: numbers with NaN for empty, labels, or a function from rows to their texts."""


def values_at(values: Values, rows: Array) -> Array | Labels:
    """Those of some rows, with an empty one for each -1."""
    absent = rows < 0
    if isinstance(values, Labels):
        return values._replace(codes=np.where(absent, -1, values.codes[rows].astype(np.intp)))
    if isinstance(values, np.ndarray):
        return np.where(absent, np.nan, values[rows].astype(np.float64))
    found, codes = values(rows[~absent]), np.full(len(rows), -1)
    labels = found if isinstance(found, Labels) else Labels(np.arange(len(found)), found)
    codes[~absent] = labels.codes
    return labels._replace(codes=codes)


def stored_values(values: Array | Labels) -> list[Any]:
    """In the types that a workbook holds. An empty one is ""."""
    if isinstance(values, Labels):
        stored = values.texts if values.stored is None else values.stored
        return [stored[at] if at >= 0 else "" for at in values.codes.tolist()]
    return list(np.where(np.isnan(values), "", values.astype(object)))


def column_width(characters: int) -> int:
    return min(max(characters, _WIDTHS[0]), _WIDTHS[1])


def header_of(copied: Sequence[str], added: Sequence[str]) -> list[str]:
    """A file that was written here before keeps those columns too, under other names."""
    taken, names = {*copied, *added}, []
    for name in copied:
        if name in added:
            while name in taken:
                name += "_input"
            taken.add(name)
        names.append(name)
    return [*names, *added]


@dataclass(frozen=True, eq=False)
class Sheet:
    type: FileType
    """From `replacing.with_column`."""
    table: Table
    added: Mapping[str, Values]
    filled: Mapping[str, Values] = field(default_factory=dict)
    """For columns of the table. An empty value leaves the cell as it was."""
    new_rows: int | None = None
    """If set, the sheet is this many rows of the added columns alone, in the table's dialect."""
    is_list: bool = False
    """Whether its lines are the table's rows in their order, and not the lines of the file."""

    @property
    def is_whole_table(self) -> bool:
        return self.new_rows is None and not self.is_list

    @property
    def copied(self) -> tuple[str, ...]:
        return self.table.names if self.new_rows is None else ()

    @property
    def header(self) -> list[str]:
        return header_of(self.copied, list(self.added))

    @property
    def line_numbers(self) -> range:
        """Of every line below the header's first, down to the last."""
        if not self.is_whole_table:
            return range(self.table.rows if self.new_rows is None else self.new_rows)
        origin = self.table.origin
        first = origin.header_rows[0] + 1 if origin.header_rows else int(self.table.row_numbers[0])
        return range(first, origin.last_row + 1)

    def blocks(self, size: int) -> Iterator[tuple[float, Lines]]:
        """Those lines, `size` at a time, with the fraction done."""
        every = self.line_numbers
        for start in every[::size]:
            numbers = np.arange(start, stop := min(start + size, every.stop))
            yield (stop - every.start) / len(every), self._lines(numbers)

    def _lines(self, numbers: Array) -> Lines:
        if self.is_whole_table:
            return _own_lines(self.table, numbers)
        origin = self.table.origin
        places = origin.places if self.is_list else ()
        return Lines(numbers, [origin.cells(e, self.table.row_numbers[numbers]) for e in places])


def _own_lines(table: Table, numbers: Array) -> Lines:
    own = [table.origin.raw.columns[place] for place in table.origin.places]
    found = find_rows(table.origin.raw.row_numbers, numbers)
    if found[0] >= 0 and (np.diff(found) == 1).all():  # no empty row, so nothing is copied
        columns = [each.take(slice(found[0], found[-1] + 1)) for each in own]
    else:
        columns = [each.take_or_empty(found) for each in own]
    return Lines(find_rows(table.row_numbers, numbers), columns)
