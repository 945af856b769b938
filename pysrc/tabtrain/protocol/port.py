"""Messages over a browser MessagePort. Their bytes are transferred, not copied."""

from collections.abc import Callable
from typing import Any

from pyodide.ffi import create_proxy, to_js

from tabtrain.protocol.wire import decode, encode


def post_bytes(port: Any, content: bytes) -> None:
    data = to_js(content)
    port.postMessage(data, to_js([data.buffer]))


class Port:
    """With `accepts`, the other end is not trusted: whatever is malformed or refused is dropped."""

    def __init__(
        self,
        port: Any,
        receive: Callable[[Any], None],
        accepts: Callable[[object], bool] | None = None,
    ) -> None:
        self._port, self._receive, self._accepts = port, receive, accepts
        port.onmessage = self._listener = create_proxy(self._arrived)

    def _arrived(self, event: Any) -> None:
        try:
            message = decode(event.data.to_bytes())
        except Exception:  # users' code can send anything
            if self._accepts:
                return
            raise
        if self._accepts is None or self._accepts(message):
            self._receive(message)

    def send(self, message: object) -> None:
        post_bytes(self._port, encode(message))

    def close(self) -> None:
        self._port.onmessage = None
        self._listener.destroy()
