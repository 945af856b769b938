"""A worker's side: it answers the pool's messages, one at a time."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from tabtrain.parallel.packing import pack, unpack

_SECONDS_BETWEEN_REPORTS = 0.1


class Server:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._function: Any = None

    def handle(self, message: bytes) -> None:
        """If a message cannot be rebuilt, this raises, and the worker must end."""
        kind, *details = unpack(message)
        if kind == "import":
            for name in details[0]:
                with suppress(ImportError):
                    import_module(name)
            self._send(pack(("imported",)))
        elif kind == "function":
            self._function, float_errors = details
            np.seterr(**float_errors)
        else:
            try:
                answer = pack(("finished", *self._run(*details)))
            except Exception:  # the caller does it again, and so gets the error with its traceback
                answer = pack(("failed",))
            self._send(answer)

    def _run(self, item: object) -> tuple[object, list[object]]:
        reported = time.monotonic()
        with warnings.catch_warnings(record=True, action="default") as caught:
            steps = self._function(item)
            while True:
                try:
                    fraction = next(steps)
                except StopIteration as stop:
                    return stop.value, [(w.message, w.filename, w.lineno) for w in caught]
                if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    reported = time.monotonic()
                    self._send(pack(("advanced", float(fraction))))
