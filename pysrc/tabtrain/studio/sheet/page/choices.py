"""The choices that name a sheet's columns, and the history of the whole set-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from tabtrain.page import dom
from tabtrain.page.history import Entry
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Setup
from tabtrain.protocol.settings import Values
from tabtrain.studio.page.widget import StudioWidget
from tabtrain.studio.sheet.messages import SheetCard
from tabtrain.studio.sheet.page.source import SheetFile, Source
from tabtrain.words import clipped

C = TypeVar("C")
_CORRECTED = "Changed how the table is read"
_LOADING = "Began to read a table"


@dataclass(frozen=True)
class Checkpoint(Generic[C]):
    """Everything that the user has set up."""

    sheet: SheetFile | None
    names: Sequence[str]
    choices: C
    values: Values
    unlinked: frozenset[str]

    def has_file_of(self, other: "Checkpoint[C]") -> bool:
        return bool(self.sheet and other.sheet and self.sheet.file == other.sheet.file)


class SheetChoices(Generic[C], StudioWidget):
    """The choices are private, so they stay out of the address. Treat them as immutable."""

    def __init__(self, view: View, choices: C) -> None:
        super().__init__(view)
        self.choices = choices
        self.names: Sequence[str] = ()  # of the columns that the choices are about
        self._listed: Sequence[str] = ()  # the names that the controls hold
        self.sheet: SheetFile | None = None
        self.selects = dom.by_attribute(view.root, "data-choice")
        self.source = view.widget(Source)
        self._recorded = self.capture()
        self.source.began.connect(self._loading_began)
        self.source.settled.connect(self._sheet_settled)
        view.history.changed.connect(self._show_ways_back)
        self.bench.complete = self.complete

    def complete(self, setup: Setup) -> Setup:
        """The setup, with the choices."""
        raise NotImplementedError

    def carry_over(self, before: Checkpoint[C]) -> None:
        """Keep the choices that suit the sheet which has taken the place of the one before."""
        raise NotImplementedError

    def list_names(self) -> None:
        """Put the names in the controls."""
        raise NotImplementedError

    def show(self) -> None:
        """Put the choices in their controls."""
        raise NotImplementedError

    def choose(self, choices: C) -> None:
        self.choices = choices
        self._record()
        self.show()
        self.view.restart(self.bench)

    def _loading_began(self, wanted: SheetFile | str | None) -> None:
        """Undo must stop the loading, not take back the change before it.

        The entry is provisional, and leaves Redo alone, since the file may yet be refused.
        """
        history = self.view.history
        if wanted != self.sheet and not (history.past and history.past[-1].label == _LOADING):
            history.past.append(Entry(_LOADING, self, self._recorded))
            history.changed.emit("")

    def _sheet_settled(self, card: SheetCard | None) -> None:
        history = self.view.history
        for entries in (history.past, history.future):
            if any(each.label == _LOADING for each in entries):
                entries[:] = [each for each in entries if each.label != _LOADING]
                history.changed.emit("")
        if self.source.loaded != self.sheet:  # so not a refusal, nor the end of a restoring
            before = self.capture()
            self.sheet, self.names = self.source.loaded, card.names if card else ()
            self.carry_over(before)
            self._record()
        if self.names != self._listed:
            self._listed = self.names
            self.list_names()
        self.show()

    def settings_changed(self) -> None:
        self._record()

    def capture(self) -> Checkpoint[C]:
        values = {name: value for name, value in self.view.values.items() if name != "sample"}
        return Checkpoint(
            self.sheet, self.names, self.choices, values, frozenset(self.view.unlinked)
        )

    def _record(self) -> None:
        before, now = self._recorded, self.capture()
        self._recorded = now
        if before.sheet and now != before:
            label = _CORRECTED if now.sheet != before.sheet else "Changed the set-up"
            if not (quiet := now.has_file_of(before)):
                label = f"{'Replaced' if now.sheet else 'Closed'} {clipped(before.sheet.file.name)}"
            self.view.history.record(label, self, before=before, quiet=quiet)
        self._show_ways_back()

    def restore(self, state: Checkpoint[C]) -> None:
        self.sheet, self.names, self.choices = state.sheet, state.names, state.choices
        self._recorded, self.view.unlinked = state, set(state.unlinked)
        self.view.change(state.values)
        if self.source.busy or self.source.loaded != state.sheet:
            self.source.load(state.sheet)
        else:
            self.choose(state.choices)

    def return_to(self, state: Checkpoint[C], label: str) -> None:
        """As a new change, which can be undone in its turn."""
        if state != self._recorded:
            self.view.history.record(label, self, quiet=state.has_file_of(self._recorded))
            self.restore(state)

    def _other_table(self) -> Checkpoint[C] | None:
        """The last table before this one, as it was left."""
        states = [each.state for each in self.view.history.past if each.subject is self]
        return next(
            (e for e in states[::-1] if e.sheet and not e.has_file_of(self._recorded)), None
        )

    def _show_ways_back(self, news: str = "") -> None:
        other, back = self._other_table(), self.source.find("[data-action=earlier]")
        back.hidden = not other
        if other and other.sheet:
            back.textContent = f"Back to {clipped(other.sheet.file.name, 24)}"
        past, undo = self.view.history.past, self.source.find("[data-history]")
        undo.hidden = not (past and past[-1].label == _CORRECTED)
        if undo.hidden and undo == dom.document.activeElement:
            self.source.focus_rows()

    @action("earlier")
    def _back(self) -> None:
        if other := self._other_table():
            self.return_to(other, "Went back to the table before")
