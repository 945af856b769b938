"""The console: it runs what the editor holds, and shows what comes back."""

import asyncio
import time
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, take_handoff
from tabtrain.page.widget import Widget, action
from tabtrain.routes.console.messages import Finished, Loading, Report, Text
from tabtrain.routes.console.page.drafts import PRIVATE
from tabtrain.routes.console.page.folder import Folder
from tabtrain.routes.console.page.kernel import Kernel
from tabtrain.routes.console.page.log import Log
from tabtrain.routes.console.page.pane import EditorPane

if TYPE_CHECKING:
    from tabtrain.page.view import View

_LOST = "Variables are gone. Your code and files are kept."
# A console that is left alone gives its memory back. Variables that took long to make get longer.
_IDLE_SECONDS, _IDLE_PER_SECOND_OF_WORK = 60, 20
_IDLE_CHECK = 5  # seconds between checks


class Console(Widget):
    def __init__(self, view: "View") -> None:
        super().__init__(view)
        self._root = root = view.root.querySelector(".console")
        self._status = root.querySelector(".status")
        self._buttons = dom.by_attribute(root, "data-action")
        self._state = "idle"
        self._tasks: set[asyncio.Future[None]] = set()
        self._folder = Folder(root.querySelector(".folder"), self._file_added)
        self._kernel = Kernel(self._folder, self._receive, self._started, self._died)
        self._used_at = time.monotonic()
        dom.window.setInterval(dom.callback(self._close_if_idle), _IDLE_CHECK * 1000)
        self._log = Log(root)
        self._pane = EditorPane(root, self.do_run, self._code_replaced)
        self._spawn(self._pane.load())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._tasks.discard)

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
        dom.set_text(self._status, status)
        # Not `disabled`, which would throw the keyboard's focus away.
        self._buttons["run"].ariaDisabled = self._log.node.ariaBusy = str(running).lower()
        self._buttons["stop"].ariaDisabled = str(not running).lower()
        if self._root.isConnected:
            dom.html.dataset.run = state

    def _code_replaced(self) -> None:
        if self._state != "running":
            self._log.clear()
            self._enter("idle", "")

    @action("run")
    def do_run(self, button: Any = None) -> None:
        if self._state != "running":
            self._log.clear()
            self._kernel.run(self._pane.store.code)
            self._enter("running", "Running…" if self._kernel.ready else "Starting Python…")
            self._log.reveal()

    @action("stop")
    def do_stop(self, button: Any) -> None:
        if self._state == "running":
            self._kernel.stop()
            self._enter("idle", f"Stopped. {_LOST}")
            self._kernel.start()

    @action("back")
    def do_back(self, button: Any) -> None:
        self._pane.go_back()
        self._pane.menu.focus()  # the button has gone

    @action("add")
    def do_add(self, button: Any) -> None:
        self._root.querySelector("input[type=file]").click()

    @action("download")
    def do_download(self, button: Any) -> None:
        self._folder.download(button.value)

    @action("more")
    def do_more(self, button: Any) -> None:
        self._folder.show_more()

    def on_change(self, event: Any) -> None:
        if event.target == self._pane.menu:
            self._pane.choose()
        elif event.target.matches("input[type=file]"):
            self._spawn(self._folder.add(list(event.target.files)))
            event.target.value = ""

    def on_drop(self, event: Any) -> None:
        self._spawn(self._folder.add(list(event.dataTransfer.files)))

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
            if self._kernel.durations:
                self._enter("idle", f"Python was closed while you were away. {_LOST}")
            self._kernel.stop()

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
                self._enter("done", "Ended with an error." if failed else "Finished.")
            case Loading(what):
                dom.set_text(self._status, f"Running… Loading {what} takes a few seconds.")
            case _:
                self._log.add(report)
