"""The console's edge in the browser: its message port, its downloads and its folder."""

import asyncio
import gc
import os
import sys
import time
from pathlib import Path
from typing import Any

import js
from pyodide.ffi import JsException

from tabtrain import resources
from tabtrain.protocol.port import Port
from tabtrain.routes.console.engine.outbox import Outbox
from tabtrain.routes.console.engine.runner import Runner
from tabtrain.routes.console.engine.supplies import Supplies
from tabtrain.routes.console.messages import Addresses, Download, File, Loading, Order, Run

_FOLDER = Path("/console")


def _download(url: str) -> bytes:
    """Blocking, which a worker may be, so that an import statement can wait for it."""
    request = js.XMLHttpRequest.new()
    try:
        request.open("GET", url, False)
        request.responseType = "arraybuffer"
        request.send()
    except JsException as error:
        raise OSError(str(error)) from None
    if request.status != 200:
        raise OSError(f"status {request.status}")
    content: bytes = request.response.to_bytes()
    return content


class _Worker:
    def __init__(self, port: Any) -> None:
        self._outbox = Outbox(Port(port, self._receive).send, asyncio.get_event_loop().call_later)
        self._runner = Runner(self._outbox, _FOLDER)
        self._run: asyncio.Future[None] | None = None
        sys.modules["__main__"] = self._runner.module  # where pickle and dataclasses look
        sleep = time.sleep

        def flush_and_sleep(seconds: float) -> None:
            self._outbox.flush()
            sleep(seconds)

        time.sleep = flush_and_sleep  # type: ignore[assignment]

    def _receive(self, order: Order) -> None:
        match order:
            case Addresses(urls):
                supplies = Supplies(
                    urls,
                    lambda name: _download(urls[name]),
                    lambda what: self._outbox.post(Loading(what)),
                )
                sys.meta_path.append(supplies)
                resources.ROOT = supplies.root()
                resources.DATA = resources.ROOT / "data"
            case Run(code):
                self._run = asyncio.ensure_future(self._runner.run(code))
            case File():
                self._runner.put(order)
            case Download(name):
                self._runner.download(name)


def main(port: Any, fetch_asset: object) -> None:
    _FOLDER.mkdir()
    os.chdir(_FOLDER)
    sys.path.append(str(_FOLDER))
    os.environ["MPLBACKEND"] = "module://tabtrain.routes.console.engine.backend"
    _Worker(port)
    gc.freeze()
    gc.enable()
