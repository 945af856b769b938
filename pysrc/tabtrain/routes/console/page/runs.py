"""Runs cells in turn, and puts what comes back under the one that ran."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tabtrain.page import dom, notices
from tabtrain.routes.console.messages import Finished, Loading, Report, Text
from tabtrain.routes.console.page.cells import CellList
from tabtrain.routes.console.page.folder import Folder
from tabtrain.routes.console.page.kernel import Kernel
from tabtrain.routes.console.page.notebook import Cell
from tabtrain.words import counted

_LOST = "Variables are gone. Your code and files are kept."
# A console that is left alone gives its memory back. Variables that took long to make get longer.
_IDLE_SECONDS, _IDLE_PER_SECOND_OF_WORK = 60, 20
_IDLE_CHECK = 5  # seconds between checks


class Runs:
    def __init__(self, root: dom.Element, cells: CellList) -> None:
        self._root, self._cells = root, cells
        self._status, self._stop = map(root.querySelector, (".status", "[data-action=stop]"))
        self.folder = Folder(root.querySelector(".folder"), self._file_added)
        self.kernel = Kernel(self.folder, self._receive, self._started, self._died)
        self._state = "idle"
        self._latest = Cell()  # it also gets the output of any task that goes on
        self._waiting: list[Cell] = []
        self._number = 0  # of runs since the variables were last cleared
        self._outcomes = Counter[str]()  # since Python was last idle
        self._used_at = time.monotonic()
        dom.window.setInterval(dom.callback(self._close_if_idle), _IDLE_CHECK * 1000)

    @property
    def is_running(self) -> bool:
        return self._state == "running"

    def publish(self) -> None:
        self._enter(self._state, self._status.textContent)

    def _enter(self, state: str, status: str) -> None:
        self._state = state
        self._draw_latest()
        self.folder.draw()
        (notices.show_progress if self.is_running else notices.show_state)(self._status, status)
        dom.set_disabled(self._stop, not self.is_running)
        if self._root.isConnected:
            dom.html.dataset.run = state

    def _draw_latest(self) -> None:
        if (view := self._cells.views.get(self._latest)) and view.log:
            view.log.draw()
            view.describe()

    def _mark(self, cells: Sequence[Cell], state: str) -> None:
        for cell in cells:
            cell.state = state
            self._cells.refresh(cell)

    def _drop_waiting(self) -> None:
        self._mark(self._waiting, "")
        self._waiting = []

    def notebook_replaced(self) -> None:
        self._drop_waiting()
        if not self.is_running:
            self._enter("idle", "")

    def run(self, cells: Sequence[Cell]) -> None:
        new = [c for c in cells if c.kind == "code" and c.state not in ("waiting", "running")]
        self._mark(new, "waiting")
        self._waiting += new
        if new and not self.is_running:
            self._outcomes.clear()
            self._next()

    def run_all(self) -> None:
        """With no variables, so that a check cannot pass on what other code left behind."""
        if self.is_running:
            notices.show_progress(self._status, "Still running. Wait, or press Stop first.")
        else:
            self._number = 0
            self.run(self._cells.cells)

    def _next(self) -> None:
        self._number += 1
        self._latest = self._waiting.pop(0)
        self._latest.begin(self._number)
        self.kernel.run(self._latest.source, self._number)
        self._enter("running", "Running…" if self.kernel.ready else "Starting Python…")

    def _finished(self, outcome: str) -> None:
        cell, outcomes = self._latest, self._outcomes
        cell.state = outcome
        outcomes[outcome] += 1
        self._draw_latest()
        self._mark(list(set(self._waiting) - set(self._cells.cells)), "")  # deleted since
        self._waiting = [each for each in self._waiting if each.state]
        if self._waiting and outcome != "failed":
            self._next()
            return
        ending = "ended with an error." if outcome == "failed" else "finished."
        if cell not in self._cells.cells or cell.source != cell.ran:
            status = f"Earlier code {ending}"
        elif self._waiting:
            status = f"Cell {self._cells.cells.index(cell) + 1} {ending} The rest did not run."
            if view := self._cells.views.get(cell):
                self._cells.select(cell)
                dom.scroll_to(view.node)
        else:
            status = ending.capitalize()
        if unmet := outcomes["unmet"]:
            status += (
                f" {counted(unmet, 'check')} {'has' if unmet == 1 else 'have'} not passed yet."
            )
        elif outcomes["passed"] > 1 and outcome != "failed":
            status += f" All {outcomes['passed']} checks have passed."
        self._drop_waiting()
        self._enter("done", status)

    def _closed(self, status: str) -> None:
        self._drop_waiting()
        if self.is_running:
            self._latest.state = ""
        self._number = 0
        self._enter("idle", f"{status} {_LOST}")

    def restart(self) -> None:
        self.kernel.stop()
        self._closed("Stopped." if self.is_running else "Python was restarted.")
        self.kernel.start()

    def _file_added(self, name: str, content: Any) -> None:
        self.kernel.give(name, content)
        self.kernel.start()

    def _close_if_idle(self) -> None:
        now = time.monotonic()
        patience = _IDLE_SECONDS + _IDLE_PER_SECOND_OF_WORK * sum(self.kernel.durations)
        if self._root.isConnected or self.is_running:
            self._used_at = now
        elif self.kernel.alive and now - self._used_at > patience:
            had_variables = bool(self.kernel.durations)
            self.kernel.stop()
            if had_variables:
                self._closed("Python was closed while you were away.")

    def _started(self) -> None:
        if self.is_running:
            dom.set_text(self._status, "Running…")

    def _died(self, reason: str) -> None:
        message = (
            f"Python stopped: {reason.rstrip('.')}. It may have run out of memory, recursed too "
            "deeply or lost its connection while loading. Press Run to start it again.\n"
        )
        self._latest.transcript.add(Text(message, "error"))
        self._closed("Python stopped.")

    def _receive(self, report: Report) -> None:
        match report:
            case Finished(outcome):
                if self.is_running:
                    self._finished(outcome)
            case Loading(what):
                dom.set_text(self._status, f"Running… Loading {what} takes a few seconds.")
            case _:
                self._latest.transcript.add(report)
                if (view := self._cells.views.get(self._latest)) and view.log:
                    view.log.draw_soon()
