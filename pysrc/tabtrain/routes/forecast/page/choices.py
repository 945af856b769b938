"""The choices that name columns. Every change forecasts again, with no button to press."""

from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Setup, Snapshot
from tabtrain.routes.forecast.messages import ForecastCard, ForecastSetup
from tabtrain.studio.page.tabs import Tabs
from tabtrain.studio.sheet.messages import SheetCard
from tabtrain.studio.sheet.page.source import Source
from tabtrain.words import clipped, counted

_NO_COLUMN = "none"  # the options for columns have their places as values


def _about(card: SheetCard | None) -> str:
    if card is None:
        return "Start here"
    return f"{counted(len(card.notes), 'note')} on {card.name}" if card.notes else card.name


class Choices(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._selects = dom.by_attribute(view.root, "data-choice")
        self._names: list[str] = []
        self._file: dom.Element | None = None
        self._card: ForecastCard | None = None
        view.bench.complete = self._with_columns

    def _column(self, choice: str) -> str | None:
        value = self._selects[choice].value
        return self._names[int(value)] if value.isdigit() else None

    def _with_columns(self, setup: Setup) -> Setup:
        assert isinstance(setup, ForecastSetup)
        columns: dict[str, Any] = {
            choice: name for choice in ("target", "time") if (name := self._column(choice))
        }
        by = [name for choice in ("by", "and_by") if (name := self._column(choice))]
        if by or self._selects["by"].value == _NO_COLUMN:
            columns["by"] = list(dict.fromkeys(by))
        return replace(setup, columns=columns)

    def sheet_read(self, card: SheetCard | None) -> None:
        """A choice stays as long as the table has that column."""
        loaded = self.view.widget(Source).loaded
        is_new = bool(loaded and loaded.file != self._file)
        chosen = {choice: self._column(choice) for choice in self._selects}
        if loaded and is_new and loaded.target:
            chosen["target"] = loaded.target
        self._file, self._names = loaded and loaded.file, list(card.names) if card else []
        for choice, select in self._selects.items():
            without_column = select.value == _NO_COLUMN and not is_new
            select.length = 2 if choice == "by" else 1
            select.append(
                *(dom.window.Option.new(clipped(n), str(at)) for at, n in enumerate(self._names))
            )
            name = chosen[choice]
            if not without_column:
                select.value = str(self._names.index(name)) if name in self._names else ""
        if card and (card.questions or is_new):
            self.view.widget(Tabs).show("data" if card.questions else "forecast")

    def on_change(self, event: Any) -> None:
        if event.target.hasAttribute("data-choice"):
            self.view.restart(self.view.bench)

    def received(self, snapshot: Snapshot) -> None:
        bench, source = self.view.bench, self.view.widget(Source)
        ready = source.card and not (source.card.questions or source.busy or snapshot.busy)
        if ready and bench.state == "idle" and not bench.needs_restart:
            bench.steer("play", full_speed=True)
        self.view.widget(Tabs).describe("data", _about(source.card))
        card = bench.slots["card"].panel
        if card != self._card:
            self._card = card if isinstance(card, ForecastCard) else None
            self._show_found()

    def _show_found(self) -> None:
        card, root = self._card, self.view.root
        found = card.found if card else {}
        notes = (dom.element("li", note) for note in (card.notes if card else ()))
        root.querySelector(".remarks").replaceChildren(*notes)
        for name in ("target", "time", "by", "every", "combine"):
            select = root.querySelector(f"[data-choice={name}], [data-setting={name}] select")
            inferred = found.get(name) if not select.value else None
            select.firstElementChild.textContent = f"{inferred} (auto)" if inferred else "Automatic"
        horizon = root.querySelector("[data-setting=horizon] input")
        horizon.placeholder = found.get("horizon", "Automatic")
        self.view.widget(Tabs).describe("forecast", found.get("reach", ""))


WIDGET = Choices
