"""Undo and redo for everything that a user makes on a route, by the memento pattern."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tabtrain.page.signal import Signal

T = TypeVar("T")
MOST_ENTRIES = 200
_NOW: Any = object()


class Undoable(Protocol[T]):
    def capture(self) -> T:
        """The present state, as a value that later changes leave alone."""

    def restore(self, state: T, /) -> None: ...


@dataclass(frozen=True)
class Entry:
    label: str  # what the user did, such as "Removed a class"
    subject: Undoable[Any]
    state: Any


class History:
    def __init__(self) -> None:
        self.past: list[Entry] = []
        self.future: list[Entry] = []
        self.is_restoring = False
        self.changed = Signal[str]()  # with a sentence for the user, or ""

    def record(
        self, label: str, subject: Undoable[T], *, before: T = _NOW, quiet: bool = False
    ) -> None:
        """Call it just before a change, or afterwards with the state from `before`.

        Unless it is `quiet`, the user is told of the way back.
        """
        if not self.is_restoring:
            entry = Entry(label, subject, subject.capture() if before is _NOW else before)
            self.past, self.future = [*self.past, entry][-MOST_ENTRIES:], []
            self.changed.emit("" if quiet else f"{label}. Undo takes that back.")

    def undo(self) -> None:
        self._move(self.past, self.future, "Undone")

    def redo(self) -> None:
        self._move(self.future, self.past, "Redone")

    def _move(self, source: list[Entry], target: list[Entry], verb: str) -> None:
        if not source:
            return
        entry = source.pop()
        target.append(Entry(entry.label, entry.subject, entry.subject.capture()))
        self.is_restoring = True
        try:
            entry.subject.restore(entry.state)
        finally:
            self.is_restoring = False
        self.changed.emit(f"{verb}: {entry.label}.")

    def states(self, subject: Undoable[T]) -> list[T]:
        """Those that can still come back. What none of them refers to can be freed."""
        return [entry.state for entry in (*self.past, *self.future) if entry.subject is subject]
