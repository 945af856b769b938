"""A plain local web server. The site needs nothing from a host but its files."""

import contextlib
import socket
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError

_DEFAULT_PORT = 8000


class Handler(SimpleHTTPRequestHandler):
    # Windows takes these from its registry, where they can be wrong.
    extensions_map = {  # noqa: RUF012
        ".css": "text/css",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a visitor left in mid-download
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256  # a whole class opens the page at once
    # On Windows this option lets a second server take a port that is in use.
    allow_reuse_address = sys.platform != "win32"


class _CachingHandler(Handler):
    def send_response(self, code: int, message: str | None = None) -> None:
        super().send_response(code, message)
        # Over plain HTTP there is no service worker, so this is what spares the classroom's Wi-Fi.
        is_immutable = code in (200, 304) and self.path.startswith("/assets/")
        policy = "max-age=31536000, immutable" if is_immutable else "no-cache"
        self.send_header("Cache-Control", policy)


def _listen(folder: Path, host: str, port: int | None) -> Server:
    handler = partial(_CachingHandler, directory=str(folder.resolve()))
    if port is None:
        with contextlib.suppress(OSError):
            return Server((host, _DEFAULT_PORT), handler)
    try:
        return Server((host, port or 0), handler)
    except (OSError, OverflowError) as error:
        raise TabtrainError(
            f"Could not listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None


def serve(folder: Path, host: str, port: int | None) -> None:
    with _listen(folder, host, port) as server, contextlib.suppress(KeyboardInterrupt):
        everywhere, port = host == "0.0.0.0", server.server_port
        print(f"Serving http://{'127.0.0.1' if everywhere else host}:{port}/", flush=True)
        if everywhere:
            print(f"Other machines: http://{socket.gethostname()}:{port}/", flush=True)
        server.serve_forever()
