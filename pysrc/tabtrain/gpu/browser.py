"""The GPU of a browser. WebGPU answers only through promises, which a plain `fit` cannot await.

So another worker owns the device (site/gpu.mjs) and is sent each call. For an answer, this worker
makes a blocking request that the service worker holds until the answer is there (site/sw.js).
"""

import json
import weakref
from collections.abc import Iterable, Sequence
from itertools import count as numbers
from typing import Any

import js
from pyodide.ffi import JsException, to_js
from tabtrain_host import gpuLink

from tabtrain.gpu.device import MOST_BUFFER_BYTES, DeviceError
from tabtrain.gpu.nodes import Array

_MOST_SILENCES = 20  # requests in a row, of a second each, in which the owner gives no sign of life
_MOST_MISSES = 3  # requests in a row that no service worker takes. One may be cut off by a restart.
_FAILURES = {
    "absent": "this browser offers no GPU",
    "lost": "the GPU was lost",
    "memory": "the GPU has too little memory",
    "other": "the GPU failed ({detail:.300})",
}
_numbers = numbers(1)  # of devices, handles and tickets


class _Owner:
    """The worker that owns the devices. The page starts it at the first message."""

    def __init__(self) -> None:
        self._is_wanted = self._is_started = self._is_gone = False

    def tell(self, call: Sequence[object], values: Array | None = None, ticket: int = 0) -> None:
        message, moved = to_js([ticket, *call]), js.Array.new()
        if values is not None:
            copy = js.Uint8Array.new(values.nbytes)
            copy.assign(values.reshape(-1).view("u1"))
            message.push(copy)
            moved.push(copy.buffer)
        gpuLink.port.postMessage(message, moved)

    def start(self) -> None:
        if not self._is_wanted:
            gpuLink.port.postMessage("start")
            self._is_wanted = True
        if not self._is_started:
            self._wait(0)  # until then the page has the port, and would get our calls
            self._is_started = True

    def ask(self, call: Sequence[object]) -> bytes:
        self.tell(call, ticket=(ticket := next(_numbers)))
        return self._wait(ticket)

    def _wait(self, ticket: int) -> bytes:
        silences = misses = 0
        while not self._is_gone:
            state, body = _request(ticket)
            if state == "answered":
                return body
            if state == "failed":
                failure = json.loads(body)
                detail = " ".join(failure["detail"].split())
                raise DeviceError(_FAILURES[failure["kind"]].format(detail=detail))
            silences = silences + 1 if state == "silent" else 0
            misses = 0 if state else misses + 1
            if misses == _MOST_MISSES:
                raise DeviceError(
                    "the GPU needs the site's service worker, which is not running in this tab"
                )
            self._is_gone = silences == _MOST_SILENCES
        raise DeviceError("the GPU does not answer until the page is reloaded")


def _request(ticket: int) -> tuple[str, bytes]:
    """The service worker's word for how it went, or "" without one, and the answer."""
    request: Any = js.XMLHttpRequest.new()
    request.open("GET", f"{gpuLink.url}&ticket={ticket}", False)
    request.responseType = "arraybuffer"
    try:
        request.send()
    except JsException:
        return "", b""
    return request.getResponseHeader("Tabtrain-GPU") or "", request.response.to_bytes()


_OWNER = _Owner()


class BrowserDevice:
    """Any failure ends it and frees all that it held, so every later read raises too."""

    def __init__(self) -> None:
        if not js.isSecureContext:
            raise DeviceError("browsers offer their GPU only to a site that is served over HTTPS")
        if not getattr(js.navigator, "gpu", None):
            raise DeviceError(_FAILURES["absent"])
        _OWNER.start()
        self._number, self._failure = next(_numbers), ""
        self._tell("open")
        self._close = weakref.finalize(self, _OWNER.tell, [self._number, "fail", "closed"])
        name, is_software = json.loads(self._ask("describe"))
        self.name: str = name
        self.is_software: bool = is_software

    def _tell(self, *call: object, values: Array | None = None) -> None:
        if not self._failure:
            _OWNER.tell([self._number, *call], values)

    def _ask(self, *call: object) -> bytes:
        if not self._failure:
            try:
                return _OWNER.ask([self._number, *call])
            except DeviceError as error:
                self._failure = str(error)
                self._close()
        raise DeviceError(self._failure)

    def allocate(self, size: int) -> int:
        self._tell("allocate", handle := next(_numbers), int(size))
        return handle

    def write(self, buffer: int, offset: int, values: Array) -> None:
        self._tell("write", buffer, int(offset), values=values)

    def load(self, buffers: Sequence[int], kernels: Sequence[str], launches: Array) -> int:
        self._tell("load", handle := next(_numbers), list(buffers), list(kernels), values=launches)
        return handle

    def run(self, program: int, first: int, count: int) -> None:
        self._tell("run", program, int(first), int(count))

    def read(self, spans: Sequence[tuple[int, int, int]]) -> bytes:
        if len(spans) > 1 and sum(size for *_, size in spans) > MOST_BUFFER_BYTES:
            return b"".join(self.read([span]) for span in spans)  # a read goes through one buffer
        return self._ask("read", [list(map(int, span)) for span in spans])

    def free(self, handles: Iterable[int]) -> None:
        self._tell("free", list(handles))
