"""What a user, or a trained model, can tell the reader."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from numbers import Integral

from tabtrain.errors import TabtrainError, require_choice
from tabtrain.tables.parsing.formats import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    KINDS,
    ColumnFormat,
    DateOrder,
    DecimalMark,
    Kind,
)
from tabtrain.words import quoted

Rows = int | str | Sequence[int | str]
"""A row's number, a text such as "7,9,12-15", or a list of those."""
_SPAN = re.compile(r"\s*([0-9]{1,15})\s*(?:[-–]\s*([0-9]{1,15})\s*)?")


def row_spans(rows: Rows) -> list[range]:
    given = rows if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
    spans = []
    for part in filter(str.strip, ",".join(map(str, given)).split(",")):
        found = _SPAN.fullmatch(part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last:
            raise TabtrainError(
                f"Give rows by their numbers from 1, as in 7,9,12-15, not {quoted(part)}."
            )
        spans.append(range(first, last + 1))
    return spans


@dataclass(frozen=True)
class ReadOptions:
    """Each field left at its default is worked out from the file."""

    sheet: str | None = None
    """A sheet's name, or its number counting from 1."""
    encoding: str | None = None
    separator: str | None = None
    """One character. A space means columns aligned with spaces or tabs."""
    header: bool | None = None
    header_row: int | None = None
    """The row that names the columns, counting from 1 as a spreadsheet does."""
    last_row: int | None = None
    """The last row of data."""
    skip_rows: Rows = ()
    keep_rows: Rows = ()
    """Rows below the header that are data. Where the two overlap, the narrower span wins."""
    stack: bool | None = None
    """Whether tables with the same columns, side by side or on several sheets, are read as one."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: Sequence[str] = ()
    """More values that mean missing, in every column."""
    not_missing: Sequence[str] = ()
    """Values to keep that would be read as missing, such as NA or -999."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)
    """How an earlier file's columns were read. The options above take precedence."""
    allow_ambiguous: bool = False
    """List open questions in `Table.ambiguities`, instead of raising. Columns in doubt are text."""

    def __post_init__(self) -> None:
        require_choice("decimal mark", self.decimal, (*DECIMAL_MARKS, None))
        require_choice("date order", self.date_order, (*DATE_ORDERS, None))
        require_choice("header setting", self.header, (True, False, None))
        require_choice("stack setting", self.stack, (True, False, None))
        row_spans(self.skip_rows), row_spans(self.keep_rows)
        for name, kind in self.kinds.items():
            require_choice(f"kind of column {quoted(name)}", kind, KINDS)
        for row in (self.header_row, self.last_row):
            if row is not None and not (isinstance(row, Integral) and row >= 1):
                raise TabtrainError(f"Rows are numbered from 1, so there is no row {row!r}.")
        if self.header_row and (self.header is False or self.header_row >= (self.last_row or inf)):
            raise TabtrainError(
                f"The header cannot be row {self.header_row:,} if "
                + (f"the last is {self.last_row:,}." if self.last_row else "there is no header.")
            )
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise TabtrainError(
                f"The separator must be one character, such as ',' or ';', not {quoted(mark)}."
            )
        for name in ("missing", "not_missing"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, values)))
