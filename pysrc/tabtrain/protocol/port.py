"""Messages over a browser MessagePort. Their bytes are transferred, not copied."""

from collections.abc import Callable
from typing import Any

from pyodide.ffi import create_proxy, to_js

from tabtrain.protocol.wire import decode, encode


class Port:
    def __init__(self, port: Any, receive: Callable[[Any], None]) -> None:
        self._port = port
        self._listener = create_proxy(lambda event: receive(decode(event.data.to_bytes())))
        port.onmessage = self._listener

    def send(self, message: object) -> None:
        data = to_js(encode(message))
        self._port.postMessage(data, to_js([data.buffer]))

    def close(self) -> None:
        self._port.onmessage = None
        self._listener.destroy()
