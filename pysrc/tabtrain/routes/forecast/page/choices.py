"""The choices that name columns. Every change forecasts again, with no button to press."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Setup, Snapshot
from tabtrain.routes.forecast.messages import ANSWERS, ForecastCard, ForecastSetup
from tabtrain.studio.page.tabs import Tabs
from tabtrain.studio.sheet.messages import Decisions, SheetCard, mostly_the_same
from tabtrain.studio.sheet.page.decisions import options_of
from tabtrain.studio.sheet.page.source import Source
from tabtrain.words import clipped, counted

_NO_COLUMN = "none"  # the options for columns have their places as values


def _about(card: SheetCard | None) -> str:
    if card is None:
        return "Start here"
    notes = len(card.notes) + len(card.decisions.assumptions)
    return f"{counted(notes, 'note')} on {card.name}" if notes else card.name


class Choices(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._selects = dom.by_attribute(view.root, "data-choice")
        self._names: list[str] = []
        self._answered: Sequence[str] = ()  # the columns of the last table, even once it is closed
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
        if card and is_new and self._answered and not mostly_the_same(card.names, self._answered):
            self._forget(ANSWERS)
        self._answered = card.names if card else self._answered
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

    def _forget(self, answers: Sequence[str]) -> None:
        self.view.unlinked.difference_update(answers)
        self.view.correct({name: self.view.route.setting(name).default for name in answers})

    def on_change(self, event: Any) -> None:
        if event.target == self._selects["target"] and "combine" in self.view.unlinked:
            self._forget(["combine"])  # one column's sum says nothing of another's
        if event.target.hasAttribute("data-choice"):
            self.view.restart(self.view.bench)

    def do_change(self, button: dom.Element) -> None:
        options = options_of(button)
        if kept := options.get("keep"):
            options[f"keep_{kept}"] = True
        for choice in options.keys() & self._selects.keys():
            name = options[choice]
            self._selects[choice].value = str(self._names.index(name)) if name else _NO_COLUMN
        if settings := {name: options[name] for name in options.keys() & self.view.values.keys()}:
            # In the address, an answer would outlive its file and settle the next one.
            self.view.unlinked.update(settings)
            self.view.change(settings)
        elif options.keys() & self._selects.keys():
            self.view.restart(self.view.bench)

    def received(self, snapshot: Snapshot) -> None:
        bench, source = self.view.bench, self.view.widget(Source)
        ready = source.card and not (source.card.questions or source.busy or snapshot.busy)
        if ready and bench.state == "idle" and not bench.needs_restart:
            bench.steer("play", full_speed=True)
        tabs, decisions = self.view.widget(Tabs), bench.slots["decisions"].panel
        tabs.describe("data", _about(source.card))
        card = bench.slots["card"].panel
        if card != self._card:
            self._card = card if isinstance(card, ForecastCard) else None
            self._show_found()
        if isinstance(decisions, Decisions) and decisions.questions:
            tabs.describe("forecast", "Has a question", warning=True)
        else:
            tabs.describe("forecast", self._card.found["reach"] if self._card else "")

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


WIDGET = Choices
