"""A file's rows as a grid that shows how each was read. Any can be reached, skipped or kept."""

import json
from collections.abc import Sequence
from typing import Any

from tabtrain.numbers import parse_number
from tabtrain.page import dom, notices
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.studio.page.section import Section
from tabtrain.studio.sheet.messages import SheetCard, SheetRow, ShowRows
from tabtrain.studio.sheet.page.source import Source


def _row_element(row: SheetRow, width: int) -> dom.Element:
    number = f"{row.number:,}"
    handle = dom.element("button", number, aria_label=f"Row {number}", aria_pressed="false")
    mark = {"header": "Header", "data": ""}.get(row.role, f"Skipped: {row.reason}".rstrip(": "))
    cells = [dom.element("th", [handle], scope="row"), dom.element("td", mark, class_="mark")]
    node = dom.element("tr", cells, data_action="row", data_number=row.number, data_role=row.role)
    for place, text in enumerate(row.cells[:width]):
        cell = node.insertCell()
        cell.textContent = cell.title = text
        if place in row.unreadable:
            cell.className, cell.title = "unreadable", "Unreadable, so it counts as missing"
    return node


def _rows_element(rows: Sequence[SheetRow]) -> dom.Element:
    width = max(len(row.cells) for row in rows)
    letters = (chr(ord("A") + place) for place in range(width))
    table = dom.element("table")
    table.createTHead().insertRow().append(
        *(dom.element("th", name, scope="col") for name in ("Row", "Read as", *letters))
    )
    body, expected = table.createTBody(), 1
    for row in rows:
        if row.number > expected and not row.follows_on:
            span = f"{expected:,} to {row.number - 1:,}"
            label = f"Show rows {span}" if row.number > expected + 1 else f"Show row {expected:,}"
            more = dom.element("button", label, data_action="more_rows", value=expected)
            gap = dom.element("td", [more], colspan=width + 2)
            body.append(dom.element("tr", [gap], class_="gap"))
        body.append(_row_element(row, width))
        expected = row.number + 1
    return table


class RowGrid(Section):
    PART = "rows"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._grid, self._choice = self.find(".sheet-rows"), self.find(".row-choice")
        self._file = ""
        view.widget(Source).settled.connect(self._sheet_settled)
        self._around: int | None = None  # the row that the user was last at

    def say(self, news: str = "", problem: str = "") -> None:
        notices.post(self.find(".row-note"), news or problem)

    def _sheet_settled(self, card: SheetCard | None) -> None:
        if card is None or card.name != self._file:
            self._file, self._around = card.name if card else "", None
        self._choice.hidden = True
        if card and self._around:
            self.start(self._show_around(self._around))
        else:
            self._grid.replaceChildren(*([_rows_element(card.rows)] if card else []))

    async def _show_around(self, number: int, choose: bool = False) -> None:
        self._around = number
        rows = await self.bench.request(ShowRows(number))
        self._grid.replaceChildren(_rows_element(rows))
        nearest = min(rows, key=lambda row: abs(row.number - number)).number
        node = self._grid.querySelector(f'[data-number="{nearest}"]')
        self._grid.scrollTop = node.offsetTop - self._grid.clientHeight / 3
        self._choice.hidden = True
        if choose and nearest != number:
            self.say(f"Row {number:,} holds nothing. The nearest that does is {nearest:,}.")
        elif choose:
            self._choose_row(node)

    @action("more_rows")
    def _more_rows_pressed(self, button: dom.Element) -> None:
        self._grid.focus()
        self.start(self._show_around(int(button.value)))

    def on_submit(self, event: Any) -> None:
        if not self.root.contains(event.target):
            return
        number = parse_number(self.find("input").value, whole=True)
        if number is None or not 1 <= number < 1e9:
            self.say(problem="Type a row's number, counting from 1.")
        else:
            self.start(self._show_around(int(number), choose=True))

    @action("row")
    def _choose_row(self, row: dom.Element) -> None:
        for handle in dom.find_all(self._grid, "[aria-pressed]"):
            handle.ariaPressed = str(row.contains(handle)).lower()
        number = self._around = int(row.dataset.number)
        self._choice.hidden = False
        self._choice.firstElementChild.textContent = f"Row {number:,}"
        header_below = self._grid.querySelector(f'[data-number="{number}"] ~ [data-role=header]')
        offered = {
            "skip_rows": row.dataset.role == "data",
            "keep_rows": row.dataset.role == "skipped" and not header_below,
        }
        for option, button in dom.by_attribute(self._choice, "data-option").items():
            button.dataset.options = json.dumps({option: number})
            button.hidden = not offered.get(option, True)
        self._choice.querySelector("button:not([hidden])").focus()
