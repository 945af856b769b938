"""The cards that preview the columns, each with its tick and its kind."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.routes.table.messages import ColumnCard, ColumnPage
from tabtrain.studio.page.section import Section
from tabtrain.studio.sheet.page.source import Source

_BARS, _HEIGHT = 16, 32  # the histogram's view box


def _bars(counts: Sequence[int]) -> str:
    width, most = _BARS / max(len(counts), 4), max(counts, default=1)
    return "".join(
        f"M{at * width:.2f},{_HEIGHT}v-{max(_HEIGHT * count / most, 1):.1f}h{width - 0.15:.2f}"
        f"V{_HEIGHT}z"
        for at, count in enumerate(counts)
        if count
    )


def _fill_card(node: dom.Element, card: ColumnCard) -> None:
    """In place, so that the focus stays where it is."""
    node.dataset.column, node.dataset.use = card.name, card.use
    role = {"target": "To predict", "input": ""}.get(card.use, f"Left out: {card.reason}")
    texts = {"name": card.label, "values": card.values, "gaps": card.gaps, "role": role}
    for part, text in texts.items():
        node.querySelector(f".{part}").textContent = text
    node.querySelector(".name").title = card.name
    tick, kind, picture = (node.querySelector(tag) for tag in ("input", "select", "svg"))
    tick.checked, tick.disabled = card.use != "left out", card.use == "target"
    tick.setAttribute("aria-label", f"Use {card.name}")
    kind.value = card.kind
    kind.setAttribute("aria-label", f"Kind of {card.name}")
    picture.setAttribute("aria-label", card.histogram)
    picture.firstElementChild.setAttribute("d", _bars(card.counts))


class ColumnCards(Section):
    PART = SHOWS = "columns"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._nodes = dom.find_all(self.root, ".column")
        self._drawn: Sequence[ColumnCard] = ()
        self._source = view.widget(Source)
        self._source.settled.connect(self._redraw)

    def _redraw(self, _: object) -> None:
        """This puts back a kind that was refused."""
        self._drawn = ()
        self.show_panel(self.panel("columns"))

    def show_panel(self, page: ColumnPage | None) -> None:
        if page is None:
            return
        for node, card, before in zip_longest(self._nodes, page.cards, self._drawn):
            node.hidden = card is None
            if card and card != before:
                _fill_card(node, card)
        self._drawn = page.cards
        self.find("form").hidden = len(self.panel("sheet").names) <= len(self._nodes)

    def on_change(self, event: Any) -> None:
        field = event.target
        if field.localName == "select" and (column := dom.attribute(field, "data-column")):
            self._source.correct({"kinds": f"{column}={field.value}"}, asker=self)
