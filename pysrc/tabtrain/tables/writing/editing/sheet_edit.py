"""One sheet's changes: where there is room for them, and its XML once they are made."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from operator import itemgetter

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.cells import blocks
from tabtrain.tables.writing.editing.markup import (
    Area,
    attribute,
    column_letters,
    in_ascii,
    overlap,
    tags,
)
from tabtrain.tables.writing.editing.package import UneditableError
from tabtrain.tables.writing.editing.ranges import (
    Addition,
    areas,
    sparkline_areas,
    widened,
    with_columns,
)
from tabtrain.tables.writing.editing.rows import Cell, Row, SheetXml, cell_content
from tabtrain.tables.writing.sheet import (
    MOST_COLUMNS,
    Chunks,
    Labels,
    Values,
    stored_values,
    values_at,
)

_ROWS_A_STEP, _CELLS_A_STEP, _BYTES_A_STEP = 256, 4096, 2**16
_ROWS_SAMPLED = 200  # for the format that a column's cells usually have


@dataclass(eq=False)
class Block:
    """The table's rows that lie below one header."""

    rows: Array
    """Their positions in the table."""
    numbers: Array
    """Their numbers in the sheet."""
    header: int
    """The number of its row, or 0."""
    columns: Sequence[int]
    """The sheet's column for each of the table's."""
    edge: int
    """Its last column that is no mere note beside it."""
    filled: Mapping[int, Values]
    """By the sheet's column, as is the next."""
    added: Mapping[int, tuple[str, Values]] = field(default_factory=dict)

    def area(self, columns: Sequence[int]) -> Area:
        rows = range(self.header or int(self.numbers[0]), int(self.numbers[-1]) + 1)
        return Area(rows, range(min(columns), max(columns) + 1))

    def gaps(self, column: int) -> list[int]:
        """The numbers of the rows that are to be filled."""
        values = values_at(self.filled[column], self.rows)
        is_new = values.codes >= 0 if isinstance(values, Labels) else ~np.isnan(values)
        return list(self.numbers[is_new].tolist())


_Change = tuple[int, Block, dict[int, str]]
"""A row's number, and the content of each of its new cells by column."""


class SheetEdit:
    def __init__(self, xml: SheetXml, own: Sequence[Block], tables: Sequence[Area]) -> None:
        self.xml, self.blocks = xml, own
        self._head, self.tail, self._prefix = xml.head, xml.tail, xml.prefix.decode()
        spans = [each.area(each.columns) for each in own]
        spans += [table for table in tables if any(map(table.meets, spans))]
        self._rows = range(min(e.rows.start for e in spans), max(e.rows.stop for e in spans))
        self._used = {column for each in own for column in each.columns}
        self._styles: dict[int, int] = {}  # by column
        self._gaps: dict[int, list[int]] = {}  # by row
        for block in own:
            for column in block.filled:
                for number in block.gaps(column):
                    self._gaps.setdefault(number, []).append(column)
        self.kept: set[tuple[int, int]] = set()
        """The row and column of each gap that holds a formula, or lies within a merged cell."""
        for area in (*tables, *sparkline_areas(self.tail)):
            self._take(area)

    @property
    def has_gaps(self) -> bool:
        return bool(self._gaps)

    def _take(self, area: Area) -> range:
        """Mark its columns as used, if it has any of the table's rows, which are returned."""
        if rows := overlap(area.rows, self._rows):
            self._used.update(area.columns)
        return rows

    def _keep(self, area: Area) -> None:
        """Only its first cell can hold a value of its own."""
        rows, corner = self._take(area), (area.rows.start, area.columns.start)
        gaps = ((row, at) for row in rows if self._gaps for at in self._gaps.get(row, ()))
        self.kept.update(gap for gap in gaps if gap[1] in area.columns and gap != corner)

    def survey(self) -> Steps[None]:
        """The reader saw only values. Here are also the formulas whose results are empty."""
        xml, beside = self.xml, min(each.edge for each in self.blocks) + 1
        styles = {column: Counter[int]() for each in self.blocks for column in each.filled}
        unmet = {number for each in self.blocks for number in each.numbers.tolist()}
        unmet |= (headers := {each.header for each in self.blocks} - {0})
        for seen, row in enumerate(xml.rows()):
            unmet.discard(row.number)
            gaps = self._gaps.get(row.number, ())
            is_sample = any(each.total() < _ROWS_SAMPLED for each in styles.values())
            if row.number in self._rows and (gaps or is_sample or not xml.ends_before(row, beside)):
                cells = xml.cells(row)
                self._used.update(at for at in cells.keys() - self._used if cells[at].is_used)
                self.kept.update(
                    (row.number, e) for e in gaps if e in cells and cells[e].has_formula
                )
                for column in (styles.keys() & cells).difference(gaps):
                    styles[column][cells[column].style] += row.number not in headers
            if seen % _ROWS_A_STEP == 0:
                yield row.end / len(xml.xml)
        if unmet:
            raise UneditableError
        self._styles = {at: max(e, key=e.__getitem__, default=0) for at, e in styles.items()}
        arrays = b"".join(tags(xml.xml, "f")) if b"array" in xml.xml else b""
        spilled = [each for each in tags(arrays, "f") if attribute(each, "t") == "array"]
        for area in (*areas(self.tail, "mergeCell"), *areas(b"".join(spilled), "f")):
            self._keep(area)

    def add(self, block: Block, added: Mapping[str, Values]) -> Addition:
        """In the first free columns to the right of the block."""
        runs = (range(start, start + len(added)) for start in count(block.edge + 1))
        columns = next(filter(self._used.isdisjoint, runs))
        if columns.stop > MOST_COLUMNS:
            raise TabtrainError("The sheet has no room for more columns. Write a CSV file instead.")
        self._used.update(columns)
        block.added = dict(zip(columns, added.items(), strict=True))
        self._head = with_columns(self._head, self.xml.prefix, columns, [*added])
        addition = Addition(block.area(columns), block.edge)
        self.tail = widened(self.tail, "autoFilter", addition)
        return addition

    def _contents(self, values: Values, rows: Array) -> list[str]:
        prefix, found = self._prefix, stored_values(values_at(values, rows))
        texts = {each: cell_content(each, prefix) for each in found if isinstance(each, str)}
        texts[""] = ""
        return [texts[e] if isinstance(e, str) else cell_content(e, prefix) for e in found]

    def _changes(self, block: Block) -> Iterator[_Change]:
        if block.header:
            names = {at: cell_content(name, self._prefix) for at, (name, _) in block.added.items()}
            yield block.header, block, names
        values = {**block.filled, **{at: each for at, (_, each) in block.added.items()}}
        for some in blocks(len(block.rows), _CELLS_A_STEP // len(values) + 1):
            columns = [self._contents(each, block.rows[some]) for each in values.values()]
            for number, *line in zip(block.numbers[some].tolist(), *columns, strict=True):
                if new := {at: each for at, each in zip(values, line, strict=True) if each}:
                    yield number, block, new

    def _cell(self, number: int, column: int, content: str, style: int = 0) -> str:
        styled = f' s="{style}"' if style else ""
        return f'<{self._prefix}c r="{column_letters(column)}{number}"{styled}{content}'

    def _style(self, block: Block, number: int, column: int, old: Mapping[int, Cell]) -> int:
        """A filled cell keeps its format or takes its column's. A name looks like the others."""
        if column in block.added and number != block.header:
            return 0
        like = old.get(block.edge if column in block.added else column)
        return (like.style if like else 0) or self._styles.get(column, 0)

    def _inside(self, row: Row, changes: Sequence[_Change]) -> bytes:
        """The row's cells, old and new."""
        xml, number = self.xml, row.number
        (_, block, contents), *others = changes
        is_plain = not (others or number == block.header or number in self._gaps)
        if is_plain and xml.ends_before(row, min(contents)):
            cells = (self._cell(number, *each) for each in contents.items())
            return xml.xml[row.inside : row.end] + in_ascii("".join(cells))
        old = xml.cells(row)
        new = {
            at: in_ascii(self._cell(number, at, content, self._style(block, number, at, old)))
            for _, block, contents in changes
            for at, content in contents.items()
            if (number, at) not in self.kept
        }
        return xml.with_cells(row, old, new)

    def chunks(self) -> Chunks:
        xml, (copied, end), rows = self.xml, self.xml.span, self.xml.rows()
        pending = bytearray(self._head)
        changes = heapq.merge(*map(self._changes, self.blocks), key=itemgetter(0))
        for number, own in groupby(changes, itemgetter(0)):
            row = next(each for each in rows if each.number == number)
            pending += xml.xml[copied : row.start] + xml.first_tag(row) + self._inside(row, [*own])
            copied = row.end
            if len(pending) >= _BYTES_A_STEP:
                yield copied / end, bytes(pending)
                pending.clear()
        yield 1.0, bytes(pending) + xml.xml[copied:end] + self.tail
