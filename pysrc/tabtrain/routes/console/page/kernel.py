"""The page's end of the console's worker."""

import time
from collections.abc import Callable
from typing import Any

from tabtrain.page import dom
from tabtrain.protocol.port import Port
from tabtrain.routes.console.messages import Finished, Report, Run
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.folder import Folder

_LONGEST_PATH = 4096


class Kernel:
    """It starts when first needed, with the folder's files, and reports each change to them."""

    def __init__(
        self,
        folder: Folder,
        receive: Callable[[Report], None],
        started: Callable[[], None],
        died: Callable[[str], None],
    ) -> None:
        self.ready = False
        self.durations: list[float] = []  # of this worker's runs, in seconds
        self._began_at = 0.0
        self._folder, self._receive, self._started, self._died = folder, receive, started, died
        self._worker: Any = None
        self._on_status, self._on_file = map(dom.callback, (self._status, self._file_changed))

    @property
    def alive(self) -> bool:
        return self._worker is not None

    def start(self) -> None:
        if self.alive:
            return
        boot = dom.window.tabtrain
        self._worker = boot.startWorker("tabtrain.routes.console.engine.worker", self._on_status)
        self._worker.port.addEventListener("message", self._on_file)
        self._port = Port(self._worker.port, self._reported, accepts=is_well_formed)
        for name, content in self._folder.files.items():
            self.give(name, content)

    def stop(self) -> None:
        if self.alive:
            self._worker.port.removeEventListener("message", self._on_file)
            self._port.close()
            self._worker.stop()
        self._worker, self.ready, self.durations = None, False, []

    def give(self, name: str, content: Any) -> None:
        """Files travel beside the Port's messages, to and from site/routes/console.mjs."""
        if self.alive:
            self._worker.port.postMessage(dom.js_value({"name": name, "content": content}))

    def run(self, code: str, number: int) -> None:
        self.start()
        self._began_at = time.monotonic()
        self._port.send(Run(code, number))

    def _reported(self, report: Report) -> None:
        if isinstance(report, Finished):
            self.durations.append(time.monotonic() - self._began_at)
        self._receive(report)

    def _file_changed(self, event: Any) -> None:
        name, content = getattr(event.data, "name", None), getattr(event.data, "content", None)
        is_name = isinstance(name, str) and len(name) <= _LONGEST_PATH
        is_content = content is None or dom.window.ArrayBuffer.isView(content)
        if is_name and is_content:  # users' code can send anything
            self._folder.keep(str(name), content)

    def _status(self, status: Any) -> None:
        if reason := getattr(status, "failed", None):
            self.stop()
            self._died(str(reason).strip().rpartition("\n")[2][:200])
        elif getattr(status, "ready", None):
            self.ready, self._began_at = True, time.monotonic()
            self._started()
