"""A table after reading: typed columns, and a record of how they were read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tabtrain.assumptions import AmbiguousError, Assumption, Question, assumptions_in
from tabtrain.errors import TabtrainError
from tabtrain.tables.origin import Origin, SkippedRow
from tabtrain.tables.parsing.formats import ColumnFormat, DecimalMark, Kind
from tabtrain.words import quoted

__all__ = ["AmbiguousError", "Column", "ColumnFormat", "Kind", "Table", "describe"]


class NotATableError(TabtrainError):
    """The file or text is something else, such as a letter or a picture."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    format: ColumnFormat
    values: NDArray[Any]
    """Numbers, and dates as days since 1970: float64, NaN where missing.
    Categories and text: int32 positions in `levels`, -1 where missing."""
    levels: tuple[str, ...] = ()
    """Spelled as in the file, without padding. Categories are sorted; text is in file order."""
    stray_rows: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """Rows of a number or date column that held something else, and so count as missing."""
    stray_example: str | None = None
    flaw: str | None = None
    """Why the column is of no use as it stands, and what to do about it."""
    sources: frozenset[str] = frozenset()
    """The columns from which a workbook's formulas compute it in each row, at any remove."""

    @property
    def kind(self) -> Kind:
        return self.format.kind

    @property
    def is_missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values) if self.kind in ("number", "date") else self.values < 0

    @property
    def missing(self) -> int:
        """How many cells are missing, stray words included."""
        return int(np.count_nonzero(self.is_missing))

    @property
    def strays(self) -> int:
        return len(self.stray_rows)

    def take(self, rows: NDArray[np.intp]) -> Column:
        """Those rows. The levels stay as they are, so that codes keep their meaning."""
        stray_rows = np.flatnonzero(np.isin(rows, self.stray_rows))
        example = self.stray_example if len(stray_rows) else None
        return replace(self, values=self.values[rows], stray_rows=stray_rows, stray_example=example)


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    row_numbers: NDArray[Any] = field(repr=False)
    """Each row's number in the file."""
    origin: Origin = field(repr=False)
    notes: tuple[str, ...] = ()
    """One plain sentence for each decision that the reader took."""
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    ambiguities: tuple[Question, ...] = ()
    """Empty unless `ReadOptions.allow_ambiguous` is set. These columns are left as text."""
    has_header: bool = True
    separator: str | None = None
    encoding: str | None = None
    named_missing: tuple[str, ...] = ()
    """The values that the user said mean missing, as against those that the reader inferred."""

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return assumptions_in(self.notes)

    @property
    def skipped(self) -> tuple[SkippedRow, ...]:
        return self.origin.skipped

    @property
    def decimal(self) -> DecimalMark:
        """The mark with which to write numbers beside the file's own."""
        marks = {column.format.decimal for column in self.columns} - {None}
        return "," if marks == {","} or (self.separator == ";" and marks != {"."}) else "."

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def formats(self) -> dict[str, ColumnFormat]:
        """What to pass as `ReadOptions.formats` to read a later file in the same way."""
        return {column.name: column.format for column in self.columns}

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise no_such_column(name, self.names)

    def take(self, rows: ArrayLike) -> Table:
        """The rows at these positions, or those that a boolean mask marks."""
        wanted = np.asarray(rows)
        chosen = np.arange(self.rows)[wanted if wanted.size else slice(0)]
        columns = tuple(column.take(chosen) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[chosen])

    def spell_column(self, name: str, rows: NDArray[np.intp]) -> list[str]:
        place = self.origin.places[self.names.index(name)]
        return self.origin.cells(place, self.row_numbers[rows]).texts()

    def spell(self, rows: NDArray[np.intp]) -> list[list[str]]:
        """The original texts of some rows, one list for each column."""
        raw = self.origin.raw
        found = np.searchsorted(raw.row_numbers, self.row_numbers[rows])
        return [raw.columns[place].take(found).texts() for place in self.origin.places]


def no_such_column(name: str, names: Sequence[str]) -> TabtrainError:
    listed = ", ".join(map(quoted, names[:20])) + (", ..." if len(names) > 20 else "")
    return TabtrainError(f"There is no column named {quoted(name)}. The columns are {listed}.")


def iso_date(days: float) -> str:
    """Days since 1970 as an ISO date, with the time of day unless it is midnight."""
    moment = datetime(1970, 1, 1) + timedelta(milliseconds=round(days * 86_400_000))
    return moment.isoformat().removesuffix("T00:00:00")


def describe(table: Table) -> dict[str, Any]:
    """The table's summary, ready for JSON."""
    summary: dict[str, Any] = {
        "rows": table.rows,
        "columns": [_describe_column(column) for column in table.columns],
        "notes": list(table.notes),
        "skipped": [{"row": number, "reason": reason} for number, reason in table.skipped],
    }
    if table.sheets:
        summary |= {"sheets": list(table.sheets), "sheet": table.sheet}
    return summary


def _describe_column(column: Column) -> dict[str, Any]:
    summary: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": column.missing}
    present = column.values[~column.is_missing]
    if column.kind == "category":
        summary["levels"] = list(column.levels)
    elif column.kind == "number":
        summary |= {"min": None, "max": None, "mean": None}
        if len(present):
            low, high = float(present.min()), float(present.max())
            # A power of two changes no digit, and keeps the sum of huge values finite.
            scale = 2.0**64 if max(-low, high) > 1e200 else 1.0
            mean = float((present / scale).mean()) * scale
            summary |= {"min": low, "max": high, "mean": min(max(mean, low), high)}
            if column.format.clock:
                summary["clock"] = column.format.clock
    elif column.kind == "date":
        summary |= {"min": None, "max": None}
        if len(present):
            summary |= {"min": iso_date(present.min()), "max": iso_date(present.max())}
    if column.strays:
        summary |= {"strays": column.strays, "stray_example": column.stray_example}
    return summary
