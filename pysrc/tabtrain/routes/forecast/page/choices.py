"""The choices that name columns. Every change forecasts again, with no button to press."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Setup, Snapshot
from tabtrain.routes.forecast.messages import ANSWERS, FILE_ANSWERS, ForecastCard, ForecastSetup
from tabtrain.studio.page.tabs import Tabs
from tabtrain.studio.sheet.messages import SheetCard, mostly_the_same
from tabtrain.studio.sheet.page.choices import Checkpoint, SheetChoices
from tabtrain.studio.sheet.page.decisions import options_of
from tabtrain.words import clipped, counted

Columns = Mapping[str, str]  # by choice, a name. "" is no column, and what is absent is automatic.
Row = Mapping[str, str | float | None]  # of the option `future`
_NO_COLUMN = "none"  # the value of that option; each column's has its position


def _data_caption(card: SheetCard | None) -> str:
    if card is None:
        return "Start here"
    notes = len(card.notes) + len(card.decisions.assumptions)
    return f"{counted(notes, 'note')} on {card.name}" if notes else card.name


@dataclass(frozen=True)
class Choices:
    columns: Columns = field(default_factory=dict)
    future: Sequence[Row] = ()  # it is for one table's series and periods, and goes with them


class ForecastChoices(SheetChoices[Choices]):
    SHOWS = "card"

    def __init__(self, view: View) -> None:
        super().__init__(view, Choices())
        self._tabs = view.widget(Tabs)

    def complete(self, setup: Setup) -> Setup:
        assert isinstance(setup, ForecastSetup)
        chosen = self.choices.columns
        columns: dict[str, Any] = {
            name: chosen[name] for name in ("target", "time") if name in chosen
        }
        if by := [chosen[name] for name in ("by", "and_by") if name in chosen]:
            columns["by"] = list(dict.fromkeys(filter(None, by)))
        if self.choices.future:
            columns["future"] = list(self.choices.future)
        return replace(setup, columns=columns)

    def carry_over(self, before: Checkpoint[Choices]) -> None:
        """A choice stays as long as the table has that column."""
        is_new, chosen = not self.capture().has_file_of(before), dict(self.choices.columns)
        if is_new and self.sheet and self.sheet.target:
            chosen["target"] = self.sheet.target
        known = {*self.names} if is_new else {*self.names, ""}
        self.choices = Choices({choice: name for choice, name in chosen.items() if name in known})
        if is_new and before.sheet:
            self._forget(FILE_ANSWERS if mostly_the_same(self.names, before.names) else ANSWERS)
        if (card := self.source.card) and (card.questions or is_new):
            self._tabs.show("data" if card.questions else "forecast")

    def list_names(self) -> None:
        option = dom.window.Option.new
        for choice, select in self.selects.items():
            select.length = 2 if choice == "by" else 1
            select.append(*(option(clipped(name), str(at)) for at, name in enumerate(self.names)))

    def show(self) -> None:
        values = {name: str(at) for at, name in enumerate(self.names)} | {"": _NO_COLUMN}
        columns = self.choices.columns
        for choice, select in self.selects.items():
            select.value = values[columns[choice]] if choice in columns else ""

    def _forget(self, answers: Sequence[str]) -> None:
        self.view.unlinked.difference_update(answers)
        self.view.correct({name: self.view.route.setting(name).default for name in answers})

    def on_change(self, event: Any) -> None:
        if choice := dom.attribute(event.target, "data-choice"):
            value, columns = event.target.value, dict(self.choices.columns)
            columns.pop(choice, None)
            if value:
                columns[choice] = "" if value == _NO_COLUMN else self.names[int(value)]
            self.choices = Choices(columns)
            if choice == "target" and "combine" in self.view.unlinked:
                self._forget(["combine"])  # one column's sum says nothing of another's
            self.choose(self.choices)

    @action("change")
    def _change(self, button: dom.Element) -> None:
        options = options_of(button)
        if kept := options.get("keep"):
            options[f"keep_{kept}"] = True
        if columns := {name: options[name] for name in options.keys() & self.selects.keys()}:
            self.choose(Choices({**self.choices.columns, **columns}))
        if settings := {name: options[name] for name in options.keys() & self.view.values.keys()}:
            # In the address, an answer would outlive its file and settle the next one.
            self.view.unlinked.update(settings)
            self.view.change(settings)

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        bench, source = self.bench, self.source
        ready = source.card and not (source.card.questions or source.busy or snapshot.busy)
        if ready and bench.state == "idle" and not bench.needs_restart:
            bench.steer("play", full_speed=True)
        decisions, card = self.panel("decisions"), self.panel("card")
        self._tabs.describe("data", _data_caption(source.card))
        if decisions and decisions.questions:
            self._tabs.describe("forecast", "Has a question", warning=True)
        else:
            self._tabs.describe("forecast", card.found["reach"] if card else "")

    def show_panel(self, card: ForecastCard | None) -> None:
        root, found = self.view.root, card.found if card else {}
        notes = (dom.element("li", note) for note in (card.notes if card else ()))
        root.querySelector(".remarks").replaceChildren(*notes)
        for name in ("target", "time", "by", "every", "combine"):
            select = root.querySelector(f"[data-choice={name}], [data-setting={name}] select")
            inferred = found.get(name) if not select.value else None
            select.firstElementChild.textContent = f"{inferred} (auto)" if inferred else "Automatic"
        root.querySelector(".with-total").hidden = not (card and card.has_total)
        horizon = root.querySelector("[data-setting=horizon] input")
        horizon.placeholder = found.get("horizon", "Automatic")
