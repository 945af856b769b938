"""The pool's workers in the browser: the engine's end of each, and what each runs.

The page starts them, since it holds the compiled Pyodide and its policy must bind them.
"""

import gc
import math
from collections import deque
from collections.abc import Callable
from typing import Any

import js
from pyodide.ffi import create_once_callable, create_proxy, to_js

from tabtrain.parallel.pool import Host, Link
from tabtrain.parallel.server import Server
from tabtrain.protocol.port import post_bytes

_USUAL_GIGABYTES = 4  # where the browser does not say
_SHARE_OF_MEMORY = 0.25  # other tabs need some too


class _WebWorker:
    def __init__(self, on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._inbox: deque[bytes | None] = deque()
        # A message on the second channel ends the worker or, from the page, says that it ended.
        work, life = js.MessageChannel.new(), js.MessageChannel.new()
        self._work, self._life = work.port1, life.port1
        self._work.onmessage = self._life.onmessage = self._listener = create_proxy(self._arrived)
        theirs = to_js([work.port2, life.port2])
        js.postMessage(to_js({"poolPorts": theirs}), theirs)

    def _arrived(self, event: Any) -> None:
        self._inbox.append(event.data.to_bytes() if event.data else None)
        self._on_news()

    def send(self, message: bytes) -> None:
        post_bytes(self._work, message)

    def receive(self) -> bytes | None:
        if self._inbox and self._inbox[0] is None:
            raise EOFError
        return self._inbox.popleft() if self._inbox else None

    def close(self) -> None:
        self._life.postMessage(0)
        self._work.onmessage = self._life.onmessage = None
        self._listener.destroy()


class WebWorkers(Host):
    """Their messages arrive only between the engine's slices, so a map cannot block for them."""

    def __init__(self, on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._waiters: set[object] = set()  # in this slice

    def cores(self) -> int:
        from tabtrain_host import pageQuery

        asked = js.URLSearchParams.new(pageQuery).get("workers") or ""
        if asked.isdecimal():
            return max(int(asked), 1)
        is_phone = "Mobi" in js.navigator.userAgent  # its memory and battery are better spared
        return 1 if is_phone else int(getattr(js.navigator, "hardwareConcurrency", 1))

    def spare_bytes(self) -> float:
        return 1e9 * _SHARE_OF_MEMORY * getattr(js.navigator, "deviceMemory", _USUAL_GIGABYTES)

    def start(self) -> Link:
        return _WebWorker(self._on_news)

    def begin_slice(self) -> None:
        self._waiters.clear()

    def count_waiters(self) -> int:
        return len(self._waiters)

    def wait(self, waiter: object) -> bool:
        """One that waits twice in a slice is being run to its end, as by `finish`."""
        is_new = waiter not in self._waiters
        self._waiters.add(waiter)
        return is_new

    def call_later(self, seconds: float, function: Callable[[], None]) -> None:
        js.setTimeout(create_once_callable(function), math.ceil(seconds * 1000))


def main(port: Any, fetch_asset: object) -> None:
    """In one of the pool's workers."""
    server = Server(lambda message: post_bytes(port, message))

    def arrived(event: Any) -> None:
        try:
            server.handle(event.data.to_bytes())
        except Exception as error:
            js.postMessage(to_js({"failed": repr(error)}))

    port.onmessage = create_proxy(arrived)
    gc.freeze()
    gc.enable()
