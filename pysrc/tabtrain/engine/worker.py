"""The engine's edge in the browser: its message port and its timers."""

import asyncio
import gc
import math
from collections.abc import Callable, Sequence
from typing import Any

import js
from pyodide.ffi import create_proxy

from tabtrain import parallel
from tabtrain.engine import assets
from tabtrain.engine.engine import Engine
from tabtrain.engine.web_workers import WebWorkers
from tabtrain.protocol.messages import Command
from tabtrain.protocol.port import Port


class _Worker:
    def __init__(self, port: Any, fetch_asset: assets.FetchAsset) -> None:
        self._fetch_asset = fetch_asset
        self._pool = WebWorkers(self._pool_has_news)
        parallel.use_host(self._pool)
        send = Port(port, self._receive).send
        self._engine = Engine(send, self._load, count_waiters=self._pool.count_waiters)
        self._downloads: set[asyncio.Future[None]] = set()
        self._work_proxy = create_proxy(self._work)
        self._timer = 0
        # A message to oneself lets commands in between slices. Unlike a timer, it is not slowed
        # in a background tab.
        self._to_self = js.MessageChannel.new()
        self._to_self.port1.onmessage = self._work_proxy
        self._woken = False

    def _receive(self, command: Command) -> None:
        self._engine.handle(command)
        self._wake()

    def _pool_has_news(self) -> None:
        self._engine.wake_waiters()
        self._wake()

    def _wake(self) -> None:
        if not self._woken:
            self._woken = True
            js.clearTimeout(self._timer)
            self._to_self.port2.postMessage(0)

    def _work(self, event: object = None) -> None:
        self._woken = False
        self._pool.begin_slice()
        delay = self._engine.work()
        if delay == 0:
            self._wake()
        elif delay < math.inf:
            self._timer = js.setTimeout(self._work_proxy, math.ceil(delay * 1000))

    def _load(self, names: Sequence[str], loaded: Callable[[Exception | None], None]) -> None:
        async def download() -> None:
            try:
                await assets.load(names, self._fetch_asset)
            except Exception as error:
                loaded(error)
            else:
                loaded(None)
            self._wake()

        if all(map(assets.is_loaded, names)):
            loaded(None)
        else:
            self._downloads.add(task := asyncio.ensure_future(download()))
            task.add_done_callback(self._downloads.discard)


def main(port: Any, fetch_asset: assets.FetchAsset) -> None:
    _Worker(port, fetch_asset)
    gc.freeze()
    gc.enable()
