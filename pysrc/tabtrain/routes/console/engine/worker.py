"""The console's edge in the browser: its message port, its downloads and its folder."""

import asyncio
import gc
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyodide_js
import tabtrain_host

from tabtrain import resources
from tabtrain.protocol.port import Port
from tabtrain.routes.console.engine.lazy_downloads import LazyDownloads
from tabtrain.routes.console.engine.outbox import Outbox
from tabtrain.routes.console.engine.runner import Runner
from tabtrain.routes.console.messages import Loading, Run

_FOLDER = Path("/console")


class _Worker:
    def __init__(self, port: Any, send_files: Callable[[], None]) -> None:
        self._outbox = Outbox(Port(port, self._receive).send, asyncio.get_event_loop().call_later)
        self._runner = Runner(self._outbox, _FOLDER, send_files)
        self._run: asyncio.Future[None] | None = None
        sys.modules["__main__"] = self._runner.module  # where pickle and dataclasses look
        downloads = LazyDownloads(
            list(tabtrain_host.assetNames),
            sys.modules["sitecustomize"].download,
            lambda what: self._outbox.post(Loading(what)),
        )
        sys.meta_path.append(downloads)
        resources.ROOT = downloads.root()
        resources.DATA = resources.ROOT / "data"
        sleep = time.sleep

        def flush_and_sleep(seconds: float) -> None:
            self._outbox.flush()
            sleep(seconds)

        time.sleep = flush_and_sleep  # type: ignore[assignment]

    def _receive(self, order: Run) -> None:
        self._run = asyncio.ensure_future(self._runner.run(order.code, order.number))


async def main(port: Any, fetch_asset: object) -> None:
    _FOLDER.mkdir()
    os.chdir(_FOLDER)
    sys.path.append(str(_FOLDER))
    os.environ["MPLBACKEND"] = "module://tabtrain.routes.console.engine.backend"
    script = await tabtrain_host.importScript("console.mjs")
    _Worker(port, script.mirror(pyodide_js.FS, str(_FOLDER), port))
    gc.freeze()
    gc.enable()
