"""The console: it runs what the editor holds, and shows what comes back."""

import time
from typing import Any

from tabtrain.page import dom, notices
from tabtrain.page.handoff import CodeHandoff, take_handoff
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.routes.console.messages import Finished, Loading, Report, Text
from tabtrain.routes.console.page.drafts import PRIVATE
from tabtrain.routes.console.page.folder import Folder
from tabtrain.routes.console.page.kernel import Kernel
from tabtrain.routes.console.page.log import Log
from tabtrain.routes.console.page.pane import EditorPane

_LOST = "Variables are gone. Your code and files are kept."
# A console that is left alone gives its memory back. Variables that took long to make get longer.
_IDLE_SECONDS, _IDLE_PER_SECOND_OF_WORK = 60, 20
_IDLE_CHECK = 5  # seconds between checks


class Console(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._root = root = view.root.querySelector(".console")
        self._status = root.querySelector(".status")
        self._buttons = dom.by_attribute(root, "data-action")
        self._caption = root.querySelector(".output-caption")
        self._state = "idle"
        self._code_run: str | None = None  # which made the output
        self._folder = Folder(root.querySelector(".folder"), self._file_added)
        self._kernel = Kernel(self._folder, self._receive, self._started, self._died)
        self._used_at = time.monotonic()
        dom.window.setInterval(dom.callback(self._close_if_idle), _IDLE_CHECK * 1000)
        self._log = Log(root)
        self._pane = EditorPane(root, self.run, self._code_changed)
        dom.spawn(self._pane.load())

    def settings_changed(self) -> None:
        if handoff := take_handoff(CodeHandoff):
            self._pane.open(PRIVATE, handoff.code)
            for name, content in handoff.files.items():
                self._folder.give(name, dom.js_value(content))
        else:
            self._pane.follow(dom.window.location.hash)
        self._enter(self._state, self._status.textContent)

    def _enter(self, state: str, status: str) -> None:
        self._state, running = state, state == "running"
        self._log.draw()
        self._folder.draw()
        (notices.show_progress if running else notices.show_state)(self._status, status)
        self._label_output()
        self._log.node.ariaBusy = str(running).lower()
        dom.set_disabled(self._buttons["run"], running)
        dom.set_disabled(self._buttons["stop"], not self._can_stop)
        if self._root.isConnected:
            dom.html.dataset.run = state

    @property
    def _is_stale(self) -> bool:
        return self._code_run not in (None, self._pane.store.code)

    @property
    def _can_stop(self) -> bool:
        """A run that has ended may have left variables, or tasks that go on."""
        return self._state == "running" or bool(self._kernel.durations)

    def _code_changed(self, is_replaced: bool) -> None:
        if is_replaced and self._state != "running":
            self._code_run = None
            self._log.clear()
            self._enter("idle", "")
        else:
            self._label_output()

    def _label_output(self) -> None:
        dom.set_text(self._caption, "Output of earlier code" if self._is_stale else "Output")

    @action("run")
    def run(self) -> None:
        if self._state != "running":
            self._log.clear()
            self._code_run = self._pane.store.code
            self._kernel.run(self._code_run)
            self._enter("running", "Running…" if self._kernel.ready else "Starting Python…")
            self._log.reveal()

    @action("stop")
    def stop(self) -> None:
        if self._can_stop:
            self._kernel.stop()
            self._enter("idle", f"Stopped. {_LOST}")
            self._kernel.start()

    @action("back")
    def back_to_draft(self) -> None:
        self._pane.go_back()
        self._pane.menu.focus()  # the button has gone

    @action("add")
    def choose_files(self) -> None:
        self._root.querySelector("input[type=file]").click()

    @action("download")
    def download(self, button: dom.Element) -> None:
        self._folder.download(button.value)

    @action("more")
    def list_more_files(self) -> None:
        self._folder.show_more()

    def on_change(self, event: Any) -> None:
        if event.target == self._pane.menu:
            self._pane.choose()
        elif event.target.matches("input[type=file]"):
            dom.spawn(self._folder.add(list(event.target.files)))
            event.target.value = ""

    def on_drop(self, event: Any) -> None:
        dom.spawn(self._folder.add(list(event.dataTransfer.files)))

    def on_pointerdown(self, event: Any) -> None:
        if event.target.matches(".editor"):
            self._kernel.start()  # it is ready by the time the typing is done

    def _file_added(self, name: str, content: Any) -> None:
        self._kernel.give(name, content)
        self._kernel.start()

    def _close_if_idle(self) -> None:
        now = time.monotonic()
        patience = _IDLE_SECONDS + _IDLE_PER_SECOND_OF_WORK * sum(self._kernel.durations)
        if self._root.isConnected or self._state == "running":
            self._used_at = now
        elif self._kernel.alive and now - self._used_at > patience:
            had_variables = self._can_stop
            self._kernel.stop()
            if had_variables:
                self._enter("idle", f"Python was closed while you were away. {_LOST}")

    def _started(self) -> None:
        if self._state == "running":
            dom.set_text(self._status, "Running…")

    def _died(self, reason: str) -> None:
        message = (
            f"Python stopped: {reason.rstrip('.')}. It may have run out of memory, recursed too "
            "deeply or lost its connection while loading. Press Run to start it again.\n"
        )
        self._log.add(Text(message, "error"))
        self._enter("idle", f"Python stopped. {_LOST}")

    def _receive(self, report: Report) -> None:
        match report:
            case Finished(failed):
                ending = "ended with an error." if failed else "finished."
                is_stale = self._is_stale
                self._enter("done", f"Earlier code {ending}" if is_stale else ending.capitalize())
            case Loading(what):
                dom.set_text(self._status, f"Running… Loading {what} takes a few seconds.")
            case _:
                self._log.add(report)


WIDGETS = (Console,)
