"""A field for each coming period of a known column. Every change forecasts again."""

from dataclasses import replace
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.numbers import parse_number, spell_number
from tabtrain.page import dom, notices
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.forecast.messages import ComingValues
from tabtrain.routes.forecast.page.choices import ForecastChoices, Row
from tabtrain.studio.page.pager import Pager
from tabtrain.studio.page.widget import StudioWidget
from tabtrain.words import clipped, quoted, quoted_list

Cell = str | float | None


def _field(panel: ComingValues, label: str, period: str) -> dom.Element:
    """A tick box for two choices, a list for more, and text for a number."""
    if len(panel.choices) > 2:
        texts = ["–", *(clipped(str(each)) or "(none)" for each in panel.choices)]
        entry = dom.element("select", [*map(dom.window.Option.new, texts)])
    else:
        entry = dom.element("input", type="checkbox" if panel.choices else "text")
    entry.setAttribute("data-period", period)
    entry.autocomplete = "off"
    return dom.element("label", [dom.element("span", label), entry], class_="control")


def _put(panel: ComingValues, entry: dom.Element, value: Cell) -> None:
    place = panel.choices.index(value) if value is not None and value in panel.choices else -1
    if entry.type == "checkbox":
        entry.checked, entry.indeterminate = place == 1, place < 0 and panel.is_used
    elif panel.choices:
        entry.selectedIndex = place + 1
    elif entry != dom.document.activeElement or entry.value == entry.defaultValue:  # mid-typing
        entry.value = entry.defaultValue = "" if value is None else spell_number(float(value))
        entry.ariaInvalid = "false"


def _read(panel: ComingValues, entry: dom.Element) -> Cell:
    if entry.type == "checkbox":
        return panel.choices[bool(entry.checked)]
    if panel.choices:
        cells: list[Cell] = [None, *panel.choices]
        return cells[int(entry.selectedIndex)]
    if (number := parse_number(entry.value)) is None and entry.value.strip():
        raise TabtrainError(f"{quoted(panel.column)} must be a number, not {quoted(entry.value)}.")
    entry.defaultValue = entry.value
    return number


class ComingPeriods(StudioWidget):
    SHOWS = "coming"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._choices, self._pager = view.widget(ForecastChoices), view.widget(Pager)
        self._find = view.root.querySelector(".coming").querySelector
        self._layout: object = None
        self._is_edited = False

    def _fill(self, panel: ComingValues, period: str, value: Cell) -> None:
        """The row replaces those that it covers."""
        where: Row = {} if self._find(".everywhere input").checked else panel.key
        where = {**where, panel.time: period} if period else where
        choices = self._choices.choices
        kept = [e for e in choices.future if not (panel.column in e and where.items() <= e.items())]
        self._is_edited = True
        self._pager.ask(column=panel.column)
        self._choices.choose(replace(choices, future=[*kept, {**where, panel.column: value}]))

    def on_change(self, event: Any) -> None:
        entry, panel = event.target, self.panel("coming")
        if panel and entry == self._find(".known select"):
            self._pager.ask(column=panel.columns[entry.selectedIndex])
        elif panel and entry.hasAttribute("data-period"):
            try:
                value, problem = _read(panel, entry), ""
            except TabtrainError as error:
                value, problem = None, str(error)
            entry.ariaInvalid = str(bool(problem)).lower()
            notices.show_state(self._find(".problem"), problem)
            if not problem:
                self._fill(panel, entry.getAttribute("data-period"), value)

    @action("use_column")
    def _use(self) -> None:
        self._fill(self.panel("coming"), "", None)
        self._find("[data-period]").focus()

    @action("clear_future")
    def _clear(self) -> None:
        self._choices.choose(replace(self._choices.choices, future=()))
        self._find("summary").focus()

    def received(self, snapshot: Snapshot) -> None:
        if self._is_edited and self.bench.state == "done":
            self._is_edited, self._shown = False, None  # an edit may have changed no value
        super().received(snapshot)
        self._find("[data-action=clear_future]").hidden = not self._choices.choices.future

    def show_panel(self, panel: ComingValues | None) -> None:
        if not panel:
            return
        if (layout := replace(panel, values=(), is_used=True, hint="")) != self._layout:
            self._layout, menu = layout, self._find(".known select")
            menu.replaceChildren(*(dom.window.Option.new(clipped(e)) for e in panel.columns))
            menu.selectedIndex = panel.columns.index(panel.column)
            self._find("summary span").textContent = quoted_list(panel.columns)
            self._find(".every").replaceChildren(_field(panel, "Every period", ""))
            pairs = zip(panel.labels, panel.periods, strict=True)
            self._find(".periods").replaceChildren(*(_field(panel, *pair) for pair in pairs))
        shared = panel.values[0] if len({*panel.values}) == 1 else None
        entries = dom.find_all(self.view.root, ".coming [data-period]")
        for entry, value in zip(entries, [shared, *panel.values], strict=True):
            _put(panel, entry, value)
        notices.show_state(self._find(".problem"), "")
        self._find(".hint").textContent = panel.hint
        self._find(".everywhere").hidden = not panel.key
        self._find("[data-action=use_column]").hidden = panel.is_used
