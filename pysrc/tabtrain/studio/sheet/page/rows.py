"""The first and last rows of a file, as a grid that shows how each was read."""

from collections.abc import Sequence

from tabtrain.page import dom
from tabtrain.studio.sheet.messages import SheetRow


def _row_element(row: SheetRow, width: int) -> dom.Element:
    number = f"{row.number:,}"
    handle = dom.element("button", number, aria_label=f"Row {number}", aria_pressed="false")
    mark = {"header": "Header", "data": ""}.get(row.role, f"Skipped: {row.reason}".rstrip(": "))
    node = dom.element(
        "tr",
        [dom.element("th", [handle], scope="row"), dom.element("td", mark, class_="mark")],
        data_action="row",
        data_number=row.number,
        data_role=row.role,
    )
    for place, text in enumerate(row.cells[:width]):
        cell = node.insertCell()
        cell.textContent = cell.title = text
        if place in row.unreadable:
            cell.className, cell.title = "unreadable", "Unreadable, so it counts as missing"
    return node


def rows_element(rows: Sequence[SheetRow]) -> dom.Element:
    width = max(len(row.cells) for row in rows)
    letters = (chr(ord("A") + place) for place in range(width))
    table = dom.element("table")
    table.createTHead().insertRow().append(
        *(dom.element("th", name, scope="col") for name in ("Row", "Read as", *letters))
    )
    body, expected = table.createTBody(), 1
    for row in rows:
        if row.number > expected + 1:
            gap = dom.element("td", f"Rows {expected:,} to {row.number - 1:,}", colspan=width + 2)
            body.append(dom.element("tr", [gap], class_="gap"))
        body.append(_row_element(row, width))
        expected = row.number + 1
    return table
