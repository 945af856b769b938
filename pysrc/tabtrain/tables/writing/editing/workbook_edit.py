"""A whole workbook's changes, and what there is to say about them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.writing.editing import ranges
from tabtrain.tables.writing.editing.markup import Area, change_tags, column_letters, with_attribute
from tabtrain.tables.writing.editing.package import Package
from tabtrain.tables.writing.editing.rows import SheetXml
from tabtrain.tables.writing.editing.sheet_edit import Block, SheetEdit
from tabtrain.tables.writing.replacing import stamp
from tabtrain.tables.writing.sheet import Chunks, Sheet, Values
from tabtrain.words import counted, quoted

_LEAST_FILLED = 0.5  # of a column's cells; with fewer, it may be notes beside the table


def _blocks(sheet: Sheet) -> Iterator[tuple[str, Block]]:
    """Each with the name of its sheet."""
    table, origin = sheet.table, sheet.table.origin
    placements = origin.raw.hints.placements
    owners = origin.raw.hints.owners(table.row_numbers)
    shares = [1 - column.missing / table.rows for column in table.columns]
    solid = [at for at, share in enumerate(shares) if share >= _LEAST_FILLED * max(shares)]
    for at, placement in enumerate(placements):
        if len(rows := np.flatnonzero(owners == at)):
            columns = [placement.columns[place] for place in origin.places]
            filled = {columns[table.names.index(name)]: e for name, e in sheet.filled.items()}
            edge = max(*(columns[each] for each in solid), *filled, 0)
            numbers = table.row_numbers[rows] - placement.shift
            header = placement.header or max(origin.header_rows, default=0)
            yield placement.sheet, Block(rows, numbers, header, columns, edge, filled)


def _free_ending(own: Iterable[str], added: Collection[str]) -> str:
    """A workbook's columns keep their names, by which formulas and pivot tables find them."""
    taken = {name.casefold() for name in own}  # as an Excel table compares them
    endings = chain([""], (f"_{number}" for number in count(2)))
    return next(e for e in endings if taken.isdisjoint((name + e).casefold() for name in added))


class WorkbookEdit:
    """`plan` comes first. It raises UneditableError before anything is written."""

    def __init__(self, sheet: Sheet, package: Package) -> None:
        self.notes: list[str] = []
        self._sheet, self._package = sheet, package
        self._edits: dict[str, SheetEdit] = {}  # by the sheet's name
        self._parts: dict[str, bytes] = {}  # the small ones, as they now are

    def _part(self, name: str) -> bytes:
        return self._parts.get(name) or self._package.read(name)

    def _related(self, sheet: str, kind: str) -> list[str]:
        return [*self._package.related(self._package.sheet(sheet)[1], kind).values()]

    def _tables(self, sheet: str) -> list[Area]:
        parts = map(self._part, self._related(sheet, "table"))
        return [area for xml in parts for area in ranges.areas(xml, "table")]

    def plan(self) -> Steps[None]:
        sheet, package, by_sheet = self._sheet, self._package, dict[str, list[Block]]()
        for name, block in _blocks(sheet):
            by_sheet.setdefault(name, []).append(block)
        for name, own in by_sheet.items():
            xml = SheetXml((yield from package.read_large(package.sheet(name)[1])))
            self._edits[name] = SheetEdit(xml, own, self._tables(name))
            yield from self._edits[name].survey()
        added = dict(sheet.added)
        if kept := sum(len(each.kept) for each in self._edits.values()):
            added["filled_value"] = next(iter(sheet.filled.values()))
        if ending := _free_ending(sheet.copied, added):
            added = {name + ending: values for name, values in added.items()}
            self.notes.append(f"The new columns' names end in {ending}, since a name was taken.")
        if kept:
            self.notes.append(
                f"Left {counted(kept, 'cell')} with a formula or within a merged cell as before: "
                f"see the column {quoted([*added][-1])}."
            )
        for name, edit in self._edits.items():
            for block in edit.blocks:
                self._add(name, block, added)
        if any(each.has_gaps for each in self._edits.values()):
            self._parts[package.book] = change_tags(
                self._part(package.book), "calcPr", lambda e: with_attribute(e, "fullCalcOnLoad", 1)
            )
            self.notes.append(
                "Any formula keeps its old result until it is recalculated: in LibreOffice, "
                "press Ctrl+Shift+F9."
            )

    def _add(self, sheet: str, block: Block, added: Mapping[str, Values]) -> None:
        edit, book = self._edits[sheet], self._package.book
        addition, position = edit.add(block, added), self._package.sheet(sheet)[0]
        self._parts[book] = ranges.with_filter_name(self._part(book), position, addition)
        for part in self._related(sheet, "table"):
            self._parts[part] = ranges.with_table_columns(self._part(part), addition, [*added])
        area = addition.area
        ends = dict.fromkeys(column_letters(area.columns[end]) for end in (0, -1))
        said = f"Added {'columns' if len(ends) > 1 else 'column'} {' to '.join(ends)}"
        said += f" to the sheet {quoted(sheet)}"
        said += "." if block.header else f", which has no header: {', '.join(map(quoted, added))}."
        sorted_areas = (*ranges.areas(edit.tail, "autoFilter"), *self._tables(sheet))
        own = block.area([min(block.columns), block.edge])
        if any(each.meets(own) and not each.meets(area) for each in sorted_areas):
            said += " Its filter or table does not reach that far: widen it before you sort."
        drawings = map(self._part, self._related(sheet, "drawing"))
        if any(each.meets(area) for xml in drawings for each in ranges.drawn_areas(xml)):
            said += " A chart or picture lies over the new cells: drag it aside."
        self.notes.append(said)

    def chunks(self) -> Chunks:
        changed: dict[str, Chunks] = {name: iter([(0.0, e)]) for name, e in self._parts.items()}
        changed |= {self._package.sheet(name)[1]: e.chunks() for name, e in self._edits.items()}
        return self._package.chunks(changed, stamp(self._sheet.type.name, self._sheet.header))
