"""Workers as processes. loky starts them, without running the user's script again."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from threadpoolctl import ThreadpoolController

from tabtrain.parallel.pool import Host, Link, use_host
from tabtrain.parallel.server import Server

_POLL_SECONDS = 0.002
_SWITCH_SECONDS = 0.0005  # for which a busy worker keeps the caller waiting to send it more
_ASSUMED_BYTES = 8e9  # of memory, where the system does not say
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS")}


def _serve(connection: Any) -> None:
    """A worker's life. It ends as soon as its parent does, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setswitchinterval(_SWITCH_SECONDS)
    use_host(Host())
    inbox = SimpleQueue[bytes]()

    def listen() -> None:
        try:
            while True:
                inbox.put(connection.recv_bytes())
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    server = Server(connection.send_bytes)
    gc.freeze()
    try:
        while True:
            server.handle(inbox.get())
    finally:
        os._exit(1)


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A process inherits this. Otherwise, while it starts, Ctrl-C makes it print a traceback."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            from loky.backend import resource_tracker as lokys_tracker

            resource_tracker.ensure_running()  # first, since starting one resets the mask
            lokys_tracker.ensure_running()
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextmanager
def _safe_path() -> Iterator[None]:
    """Otherwise a new Python imports a user's select.py or random.py from the current folder.

    It is set for this whole process, since loky's trackers take no environment of their own.
    """
    with ExitStack() as stack:
        if not os.environ.get("PYTHONSAFEPATH"):
            os.environ["PYTHONSAFEPATH"] = "1"
            stack.callback(os.environ.pop, "PYTHONSAFEPATH")
        yield


class _Process:
    def __init__(self) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        # Python ends a daemon as it exits, without waiting for its work.
        self._process = context.Process(target=_serve, args=(theirs,), env=_ONE_THREAD, daemon=True)
        with theirs, _safe_path(), _sigint_blocked():
            self._process.start()

    def send(self, message: bytes) -> None:
        self.connection.send_bytes(message)

    def receive(self) -> bytes | None:
        return self.connection.recv_bytes() if self.connection.poll() else None

    def close(self) -> None:
        self.connection.close()
        self._process.terminate()
        self._process.join()


@cache
def _cores() -> int:
    from multiprocessing import parent_process

    from loky import cpu_count

    # In another pool's worker, such as joblib's, the cores are already shared out.
    return 1 if parent_process() else int(cpu_count())


@cache
def _memory() -> float:
    sizes = [_ASSUMED_BYTES]
    if sys.platform != "win32":
        sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for limit in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # there is none
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


class Processes(Host):
    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock = threading.RLock()
        self._maps = 0
        self._limits = ExitStack()

    def cores(self) -> int:
        return _cores()

    def spare_bytes(self) -> float:
        return _memory() / 2

    def start(self) -> Link:
        from multiprocessing import current_process

        if current_process().daemon or getattr(sys, "frozen", False) or not sys.executable:
            raise OSError("This process cannot start another Python.")
        try:
            return _Process()
        except Exception as error:  # such as a closed standard output, which loky flushes
            raise OSError(error) from error

    def wait(self, waiter: object) -> bool:
        time.sleep(_POLL_SECONDS)
        return True

    def call_later(self, seconds: float, function: Callable[[], None]) -> None:
        timer = threading.Timer(seconds, function)
        timer.daemon = True
        timer.start()

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        """The limit is the whole process's, so the last map to end lifts it."""
        with self._lock:
            self._maps += 1
            if self._maps == 1:
                self._limits.enter_context(self._blas.limit(limits=1))
        try:
            yield
        finally:
            with self._lock:
                self._maps -= 1
                if not self._maps:
                    self._limits.close()


def _forget_workers() -> None:
    """A forked copy of this process must not talk to the original's workers."""
    _cores.cache_clear()
    use_host(Processes())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_workers)
