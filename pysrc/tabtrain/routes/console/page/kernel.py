"""The page's end of the console's worker."""

from collections.abc import Callable
from typing import Any

from tabtrain.page import dom
from tabtrain.protocol.port import Port
from tabtrain.routes.console.messages import Addresses, File, Order, Report
from tabtrain.routes.console.page.checks import is_sound


class Kernel:
    """It starts when first needed. Files that were given to it are given again after a stop."""

    def __init__(
        self,
        receive: Callable[[Report], None],
        started: Callable[[], None],
        died: Callable[[str], None],
    ) -> None:
        self.files: dict[str, bytes] = {}
        self.ready = False
        self._receive, self._started, self._died = receive, started, died
        self._worker: Any = None
        self._on_status = dom.callback(self._status)

    def start(self) -> None:
        if self._worker:
            return
        boot = dom.window.tabtrain
        self._worker = boot.startWorker("tabtrain.routes.console.engine.worker", self._on_status)
        self._port = Port(self._worker.port, self._receive, accepts=is_sound)
        self.send(Addresses(boot.urls.to_py()))
        for name, content in self.files.items():
            self.send(File(name, content))

    def stop(self) -> None:
        if self._worker:
            self._port.close()
            self._worker.stop()
        self._worker, self.ready = None, False

    def give(self, name: str, content: bytes) -> None:
        self.files[name] = content
        if self._worker:
            self.send(File(name, content))
        self.start()

    def send(self, order: Order) -> None:
        self.start()
        self._port.send(order)

    def _status(self, status: Any) -> None:
        if reason := getattr(status, "failed", None):
            self.stop()
            self._died(str(reason).strip().rpartition("\n")[2][:200])
        elif getattr(status, "ready", None):
            self.ready = True
            self._started()
