"""Choosing the target, the inputs and the split, and the cards that preview the columns."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.handoff import hand_over
from tabtrain.page.view import View
from tabtrain.protocol.messages import Setup, Snapshot
from tabtrain.routes.table.messages import Choices, ColumnCard, ColumnPage, TableSetup
from tabtrain.studio.labels import short_names
from tabtrain.studio.page.section import Section
from tabtrain.studio.sheet.messages import SheetCard, mostly_the_same
from tabtrain.studio.sheet.page.decisions import options_of
from tabtrain.studio.sheet.page.source import Source

_OPTIONS_AT_ONCE = 200
_BARS, _HEIGHT = 16, 32  # the histogram's view box


def _bars(counts: Sequence[int]) -> str:
    width, most = _BARS / max(len(counts), 4), max(counts, default=1)
    return "".join(
        f"M{at * width:.2f},{_HEIGHT}v-{max(_HEIGHT * count / most, 1):.1f}h{width - 0.15:.2f}"
        f"V{_HEIGHT}z"
        for at, count in enumerate(counts)
        if count
    )


def _fill_card(node: dom.Element, card: ColumnCard | None) -> None:
    """In place, so that the focus stays where it is."""
    node.hidden = card is None
    if card is None:
        return
    node.dataset.use = card.use
    role = {"target": "To predict", "input": ""}.get(card.use, f"Left out: {card.reason}")
    for part, text in (
        ("name", card.label),
        ("values", card.values),
        ("gaps", card.gaps),
        ("role", role),
    ):
        node.querySelector(f".{part}").textContent = text
    node.querySelector(".name").title = card.name
    tick, kind, picture = (node.querySelector(tag) for tag in ("input", "select", "svg"))
    tick.checked, tick.disabled = card.use != "left out", card.use == "target"
    tick.setAttribute("aria-label", f"Use {card.name}")
    kind.value = card.kind
    kind.setAttribute("aria-label", f"Kind of {card.name}")
    picture.setAttribute("aria-label", card.histogram)
    picture.firstElementChild.setAttribute("d", _bars(card.counts))


class ColumnsWidget(Section):
    PART = "columns"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.choices = Choices()
        self._names: Sequence[str] = ()
        self._selects = dom.by_attribute(view.root, "data-choice")
        self._no_target = self._selects["target"].textContent.strip()
        self._nodes = dom.find_all(self.root, ".column")
        self._shown: list[ColumnCard | None] = [None] * len(self._nodes)
        self._page: ColumnPage | None = None
        self._form = self.find("form")
        self.bench.complete = self._with_choices

    def _with_choices(self, setup: Setup) -> Setup:
        assert isinstance(setup, TableSetup)
        return replace(setup, choices=self.choices)

    def sheet_read(self, card: SheetCard | None) -> None:
        """The choices stay for a corrected reading, or for a new version of the same table."""
        if card is None:
            self._names = ()
            self._selects["target"].replaceChildren(dom.window.Option.new(self._no_target, ""))
            self._selects["split_by"].length = 1
            return
        if card.names != self._names:
            if not mostly_the_same(card.names, self._names):
                self.choices = Choices()
            self._names = card.names
            self._selects["target"].length, self._selects["split_by"].length = 0, 1
            self.start(self._list_names())
            query = self._form.elements
            query.find.value = query.show.value = query.page.value = ""
        self.choices = self.choices.within(card.names, self.panel("columns").suggested)
        self._show_choices()
        self._show_page(self._page, anew=True)  # which undoes a kind that was refused

    async def _list_names(self) -> None:
        option, labels = dom.window.Option.new, short_names(self._names, 60)
        for start in range(0, len(self._names), _OPTIONS_AT_ONCE):
            some = self._names[start : start + _OPTIONS_AT_ONCE]
            for choice in ("target", "split_by"):
                self._selects[choice].append(*(option(labels[name], name) for name in some))
            self._show_choices()
            await asyncio.sleep(0.02)

    def _show_choices(self) -> None:
        for name, select in self._selects.items():
            select.value = getattr(self.choices, name)
        lacking = self.choices.lacks_split_column
        self._selects["split_by"].ariaInvalid = str(lacking).lower()
        self._selects["split_by"].options.item(0).text = (
            "Choose a column" if lacking else "Automatic"
        )

    def choose(self, choices: Choices) -> None:
        self.choices = choices.within(self._names, self.choices.target)
        self._show_choices()
        self.view.restart(self.bench)

    def received(self, snapshot: Snapshot) -> None:
        if (page := self.panel("columns")) is not self._page:
            self._show_page(page)

    def _show_page(self, page: ColumnPage | None, anew: bool = False) -> None:
        self._page = page
        if page is None:
            return
        for at, node in enumerate(self._nodes):
            card = page.cards[at] if at < len(page.cards) else None
            if card != self._shown[at] or (
                anew and card and card.kind != node.querySelector("select").value
            ):
                self._shown[at] = card
                _fill_card(node, card)
        self._form.hidden = len(self._names) <= len(self._nodes) and page.pages == 1
        dom.set_text(self.find(".caption"), page.caption)

    def on_change(self, event: Any) -> None:
        field = event.target
        if name := dom.attribute(field, "data-choice"):
            self.choose(self.choices.changed(name, field.value))
        elif (place := dom.attribute(field, "data-place")) and (card := self._shown[int(place)]):
            if field.type == "checkbox":
                self.choose(self.choices.using(card.name, field.checked))
            else:
                self.view.widget(Source).reread({"kinds": f"{card.name}={field.value}"}, asker=self)

    def on_input(self, event: Any) -> None:
        if self._form.contains(event.target):
            self._turn_to(0)

    def do_turn(self, button: dom.Element) -> None:
        if self._page:
            self._turn_to((self._page.page + int(button.value)) % self._page.pages)

    def _turn_to(self, page: int) -> None:
        self._form.elements.page.value = page
        self.bench.ask_form(self._form)

    def do_forecast(self, button: dom.Element) -> None:
        if sheet := self.view.widget(Source).loaded:
            hand_over("forecast", sheet._replace(sample="", target=self.choices.target))

    def do_change(self, button: dom.Element) -> None:
        choices = self.choices
        for name, value in options_of(button).items():
            if name in ("keep", "drop"):
                choices = choices.using(value, wanted=name == "keep")
            elif name in self._selects:
                choices = choices.changed(name, value)
        if choices != self.choices:
            self.choose(choices)

    def do_leave_out_leaks(self, button: dom.Element) -> None:
        choices = self.choices
        for name in self.panel("facts").leaks:
            choices = choices.using(name, False)
        self.choose(choices)
        self.view.root.querySelector("[data-action=train]").focus()


WIDGET = ColumnsWidget
