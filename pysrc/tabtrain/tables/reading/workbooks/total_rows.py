"""The total rows of a sheet's Excel tables. Under a filter, or never calculated, none adds up."""

from contextlib import suppress

from tabtrain.tables.cells import RawRows
from tabtrain.tables.writing.editing.markup import Area, attribute, tags
from tabtrain.tables.writing.editing.package import UNEDITABLE, Package


def _tables_with_totals(data: bytes, sheet: str) -> list[Area]:
    with suppress(*UNEDITABLE):  # such as xls
        package = Package(data)
        parts = package.related(package.sheet(sheet)[1], "table").values()
        tables = [tag for part in parts for tag in tags(package.read(part), "table")]
        return [
            Area.of(attribute(e, "ref")) for e in tables if attribute(e, "totalsRowCount") == "1"
        ]
    return []


def total_rows(data: bytes, sheet: str, raw: RawRows, left: int) -> tuple[int, ...]:
    """Only those with nothing beside them, which could be a longer table's data."""
    found = []
    for table in _tables_with_totals(data, sheet):
        row = int(raw.row_numbers.searchsorted(table.rows.stop - 1))
        beside = (e for at, e in enumerate(raw.columns, left) if at not in table.columns)
        if not any(each.take(slice(row, row + 1)).filled().any() for each in beside):
            found.append(table.rows.stop - 1)
    return (*found,)
