"""The rows and cells in a sheet's XML."""

import datetime
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from tabtrain.tables.writing.editing.markup import PREFIX, column_of, escaped, opening
from tabtrain.tables.writing.editing.package import UneditableError
from tabtrain.tables.writing.sheet import MOST_CHARACTERS

_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]+)""")
_LETTERS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
_STYLE = re.compile(rb"""\ss\s*=\s*["']([0-9]+)""")
_SPANS = re.compile(rb"""\sspans\s*=\s*["'][^"']*["']""")  # a hint of which columns a row uses
_FORMULA = re.compile(rb"<%bf[\s/>]" % PREFIX)
_CONTENT = re.compile(rb"<%b(?:f[\s/>]|(?:v|t)(?:\s[^>]*)?(?<!/)>[^<])" % PREFIX)
_DAY = datetime.timedelta(1)


@cache
def _column(letters: bytes) -> int:
    return column_of(letters.decode().upper())


class Cell(NamedTuple):
    tag: bytes
    body: bytes
    span: tuple[int, int]

    @property
    def style(self) -> int:
        return int(found[1]) if (found := _STYLE.search(self.tag)) else 0

    @property
    def has_formula(self) -> bool:
        return bool(_FORMULA.search(self.body))

    @property
    def is_used(self) -> bool:
        """A format alone does not count."""
        return bool(_CONTENT.search(self.body))


class Row(NamedTuple):
    number: int
    start: int
    inside: int
    """Where its first tag ends."""
    end: int
    """Where its last tag starts."""


class SheetXml:
    def __init__(self, xml: bytes) -> None:
        start = opening("sheetData").search(xml)
        self.prefix = prefix = start[1] if start else b""
        self._end = xml.rfind(b"</%bsheetData" % prefix)
        if not start or self._end < 0:
            raise UneditableError
        self.xml, self.head, self.tail = xml, xml[: start.end()], xml[self._end :]
        self._start = start.end()
        # What looks like a row within these is none.
        if any(xml.find(each, self._start, self._end) >= 0 for each in (b"<!--", b"<![CDATA[")):
            raise UneditableError
        self._row = re.compile(rb"<%brow(?=[\s/>])[^>]*+>" % re.escape(prefix))
        cell = re.escape(prefix) + b"c"
        self._cell = re.compile(
            rb"(?s)(<%b(?=[\s/>])[^>]*+>)(?:(?<=/>)|(.*?)</%b\s*>)" % (cell, cell)
        )

    @property
    def span(self) -> tuple[int, int]:
        """Of all the rows."""
        return self._start, self._end

    def rows(self) -> Iterator[Row]:
        """Those that have cells."""
        xml, at, number, closing = self.xml, self._start, 0, b"</%brow" % self.prefix
        while tag := self._row.search(xml, at, self._end):
            given, at = _NUMBER.search(tag[0]), tag.end()
            before, number = number, int(given[1]) if given else number + 1
            if not tag[0].endswith(b"/>"):
                if number <= before or (at := xml.find(closing, at)) < 0:
                    raise UneditableError
                yield Row(number, tag.start(), tag.end(), at)

    def cells(self, row: Row) -> dict[int, Cell]:
        """By column."""
        found, column = {}, -1
        for each in self._cell.finditer(self.xml, row.inside, row.end):
            letters = _LETTERS.search(each[1])
            column = _column(letters[1]) if letters else column + 1
            found[column] = Cell(each[1], each[2] or b"", each.span())
        return found

    def ends_before(self, row: Row, column: int) -> bool:
        """Whether a glance at its last cell shows that. Most rows need no more reading."""
        last = self.xml.rfind(b"<%bc " % self.prefix, row.inside, row.end)
        cell = self._cell.match(self.xml, last, row.end) if last >= 0 else None
        letters = _LETTERS.search(cell[1]) if cell and cell.end() == row.end else None
        return bool(letters and _column(letters[1]) < column)

    def first_tag(self, row: Row) -> bytes:
        return _SPANS.sub(b"", self.xml[row.start : row.inside])

    def with_cells(self, row: Row, old: Mapping[int, Cell], new: Mapping[int, bytes]) -> bytes:
        """What is inside the row, once these have taken their places."""
        cells = {column: self.xml[slice(*cell.span)] for column, cell in old.items()} | {**new}
        end = max((cell.span[1] for cell in old.values()), default=row.inside)
        return b"".join(cells[column] for column in sorted(cells)) + self.xml[end : row.end]


def cell_content(value: Any, prefix: str) -> str:
    """All of a cell that follows its place and style. Text is never a formula or a number."""
    if isinstance(value, datetime.timedelta):
        value /= _DAY
    if isinstance(value, bool):
        return f' t="b"><{prefix}v>{value:d}</{prefix}v></{prefix}c>'
    if isinstance(value, int | float) and math.isfinite(value):
        return f"><{prefix}v>{value!r}</{prefix}v></{prefix}c>"
    text = str(value)[:MOST_CHARACTERS]
    space = ' xml:space="preserve"' if text != text.strip() or "\n" in text else ""
    inside = f"<{prefix}is><{prefix}t{space}>{escaped(text)}</{prefix}t></{prefix}is>"
    return f' t="inlineStr">{inside}</{prefix}c>'
