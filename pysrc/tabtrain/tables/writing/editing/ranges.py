"""What must follow when a sheet gains columns: their widths, its filter and its Excel tables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tabtrain.tables.writing.editing.markup import (
    PREFIX,
    Area,
    attribute,
    change_tags,
    escaped,
    in_ascii,
    opening,
    overlap,
    tags,
    with_attribute,
)
from tabtrain.tables.writing.sheet import column_width

_LONGEST_NAME = 255  # of an Excel table's column
_ROOM_FOR_A_FILTER = 4  # its button, in characters
_ANCHOR = re.compile(
    rb"(?s)<%b(from|to)>\s*<%bcol>([0-9]+)<.*?<%brow>([0-9]+)<" % (PREFIX, PREFIX, PREFIX)
)
_SPARKLINE = re.compile(rb"sqref>([$A-Z0-9:]+)</%bsqref>\s*</%bsparkline>" % (PREFIX, PREFIX))
_USUAL_PICTURE = (15, 8)  # rows and columns, where only its first corner is given


def areas(xml: bytes, name: str) -> list[Area]:
    return [Area.of(each) for tag in tags(xml, name) if (each := attribute(tag, "ref"))]


def sparkline_areas(xml: bytes) -> list[Area]:
    """Their cells hold no value."""
    return [Area.of(each.decode()) for each in _SPARKLINE.findall(xml)]


def drawn_areas(drawing: bytes) -> list[Area]:
    """What each chart or picture covers."""
    found: list[Area] = []
    for corner, *place in _ANCHOR.findall(drawing):
        column, row = int(place[0]), int(place[1]) + 1
        if corner == b"from":
            down, across = _USUAL_PICTURE
            found.append(Area(range(row, row + down), range(column, column + across)))
        elif found:
            top, left = (each.start for each in found.pop())
            found.append(Area(range(top, row + 1), range(left, column + 1)))
    return found


class Addition(NamedTuple):
    area: Area
    """Of the added columns, with their names."""
    edge: int
    """The last column of the table that they belong to."""

    def extends(self, other: Area) -> bool:
        """Whether they go on where it ends, below the same header, and it is no table beside."""
        corner = (self.area.rows.start, self.area.columns.start)
        return (other.rows.start, other.columns.stop) == corner and self.edge in other.columns


def widened(xml: bytes, name: str, added: Addition) -> bytes:
    """A sort moves only the columns within the filter, and would part rows from their answers."""

    def change(tag: bytes) -> bytes:
        if not added.extends(area := Area.of(attribute(tag, "ref"))):
            return tag
        return with_attribute(tag, "ref", area.reaching(added.area.columns.stop).reference())

    return change_tags(xml, name, change)


def with_filter_name(book: bytes, sheet: int, added: Addition) -> bytes:
    """The workbook repeats each sheet's filter as a hidden name."""

    def change(match: re.Match[bytes]) -> bytes:
        is_own = attribute(match[0], "localSheetId") == str(sheet)
        if not (is_own and added.extends(area := Area.of(match[2].decode()))):
            return match[0]
        return match[1] + area.reaching(added.area.columns.stop).reference("$").encode()

    return re.sub(rb"(<[^<>]*_xlnm\._FilterDatabase[^<>]*>[^<]*!)([$A-Z0-9:]+)", change, book)


def with_table_columns(table: bytes, added: Addition, names: Sequence[str]) -> bytes:
    """Unchanged if Excel would refuse the names, or if a query owns the table."""
    own, first = tags(table, "tableColumn"), tags(table, "table")[0]
    every = [*(attribute(each, "name") for each in own), *names]
    is_plain = attribute(first, "tableType") in ("", "worksheet")
    is_headed = attribute(first, "headerRowCount") != "0"
    are_distinct = len({name.casefold() for name in every}) == len(every)
    fit = are_distinct and all(len(e) <= _LONGEST_NAME and e.isprintable() for e in names)
    end = re.search(rb"</(%b)tableColumns" % PREFIX, table)
    if not (end and is_plain and is_headed and fit and added.extends(areas(table, "table")[0])):
        return table
    numbered = enumerate(names, max(int(attribute(each, "id") or 0) for each in own) + 1)
    new = (f'<{end[1].decode()}tableColumn id="{at}" name="{escaped(e)}"/>' for at, e in numbered)
    table = table[: end.start()] + in_ascii("".join(new)) + table[end.start() :]
    table = change_tags(table, "tableColumns", lambda e: with_attribute(e, "count", len(every)))
    return widened(table, "table|autoFilter", added)


def with_columns(head: bytes, prefix: bytes, columns: range, names: Sequence[str]) -> bytes:
    """A sheet's opening, in which these columns are in use, shown, and as wide as their names."""

    def grown(tag: bytes) -> bytes:
        return with_attribute(tag, "ref", Area.of(attribute(tag, "ref")).reaching(stop).reference())

    stop, entries = columns.stop, {}
    numbers = range(columns.start + 1, stop + 1)  # here they count from 1
    for number, name in zip(numbers, names, strict=True):
        tag = b'<%bcol min="%d" max="%d" width="%d" customWidth="1"/>'
        entries[number] = tag % (
            prefix,
            number,
            number,
            column_width(len(name) + _ROOM_FOR_A_FILTER),
        )
    for tag in tags(head, "col"):
        own = range(int(attribute(tag, "min")), int(attribute(tag, "max")) + 1)
        for side in (range(numbers.start), range(numbers.stop, own.stop)):
            if rest := overlap(own, side):
                part = with_attribute(with_attribute(tag, "min", rest[0]), "max", rest[-1])
                entries[rest[0]] = part[:-1].removesuffix(b"/") + b"/>"
    listed = b"<%bcols>%b</%bcols>" % (prefix, b"".join(map(entries.pop, sorted(entries))), prefix)
    # They come last before the rows.
    starts = [each.start() for each in opening("cols|sheetData").finditer(head)]
    return change_tags(head[: starts[0]], "dimension", grown) + listed + head[starts[-1] :]
