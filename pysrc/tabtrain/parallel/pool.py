"""The running workers: when they start, what they are doing, and when they end."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from threading import RLock
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from tabtrain.parallel.packing import pack, unpack

if TYPE_CHECKING:
    from tabtrain.parallel.scheduler import Map

IDLE_SECONDS = 30.0  # long enough to span the pause between reading a table and pressing Train
START_NANOSECONDS = 1e9  # of work for each new worker, which is about what its start takes
_BACKOFF_SECONDS = 60.0  # without new workers, since what ended one would end the next
_WORKER_BYTES = 200e6  # Python, numpy and working room
_COPIES = 8  # of what it is sent, that a worker holds as messages, matrices and temporaries


class Link(Protocol):
    """The way to one worker, which runs a `Server`. OSError or EOFError says that it is gone."""

    def send(self, message: bytes) -> None: ...
    def receive(self) -> bytes | None: ...
    def close(self) -> None: ...


class Host:
    """Where workers come from. This one has none."""

    def cores(self) -> int:
        return 1

    def spare_bytes(self) -> float:
        """The memory that all the workers together may take."""
        return 0

    def start(self) -> Link:
        raise OSError("There are no workers here.")

    def wait(self, waiter: object) -> bool:
        """Rest the core until there may be news. False if none can reach this waiter."""
        return False

    def call_later(self, seconds: float, function: Callable[[], None]) -> None:
        raise NotImplementedError

    def one_thread(self) -> AbstractContextManager[None]:
        """Inside, BLAS rounds as it does in a worker."""
        return nullcontext()


class Worker:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.modules: set[str] = set()
        self.importing = 0  # requests that it has not answered
        self.function: object = None  # the token of the map whose function it holds
        self.tasks: deque[tuple[Map, int]] = deque()  # with each item's index
        self.last_needed = time.monotonic()


class Pool:
    current: ClassVar["Pool | None"] = None

    def __init__(self, host: Host) -> None:
        self.host = host
        self.workers: list[Worker] = []
        self.lock = RLock()  # maps in several threads share the pool
        self._no_start_before = -math.inf
        self._is_reaper_due = False

    def allowed(self, limit: int | None, sent_bytes: int = 0) -> int:
        """How many workers may help the caller."""
        if limit == 1:
            return 0
        fitting = self.host.spare_bytes() // (_WORKER_BYTES + _COPIES * sent_bytes)
        return min((limit or self.host.cores()) - 1, int(fitting))

    def acquire(self, limit: int, nanoseconds: float, modules: Iterable[str]) -> list[Worker]:
        """Those that are running, and as many more as the work repays."""
        with self.lock:
            wanted = min(limit, nanoseconds // START_NANOSECONDS)
            while len(self.workers) < wanted and time.monotonic() >= self._no_start_before:
                self._start()
            for worker in self.workers[:limit]:
                worker.last_needed = time.monotonic()
                if missing := [name for name in modules if name not in worker.modules]:
                    worker.modules.update(missing)
                    worker.importing += 1
                    self.send(worker, pack(("import", missing)))
            return self.workers[:limit]

    def _start(self) -> None:
        try:
            self.workers.append(Worker(self.host.start()))
        except OSError:
            self._no_start_before = time.monotonic() + _BACKOFF_SECONDS
        else:
            self._schedule_reaper()

    def send(self, worker: Worker, message: bytes) -> None:
        try:
            worker.link.send(message)
        except OSError:
            self._on_crash(worker)
        except BaseException:  # after Ctrl-C, half a message may be on its way
            self.end(worker)
            raise

    def collect(self) -> None:
        """Pass on what the workers have said."""
        with self.lock:
            for worker in list(self.workers):
                try:
                    while (message := worker.link.receive()) is not None:
                        self._hear(worker, *unpack(message))
                except Exception:  # it is gone, or its answer cannot be rebuilt here
                    self._on_crash(worker)
                except BaseException:
                    self.end(worker)
                    raise

    def _hear(self, worker: Worker, kind: str, *details: Any) -> None:
        worker.last_needed = time.monotonic()
        if kind == "imported":
            worker.importing -= 1
            return
        owner, index = worker.tasks[0]
        if kind == "advanced":
            owner.advanced(index, *details)
            return
        if kind == "finished":
            owner.finished(index, *details)
        else:
            owner.requeue(index, failed=True)
        worker.tasks.popleft()

    def _on_crash(self, worker: Worker) -> None:
        self._no_start_before = time.monotonic() + _BACKOFF_SECONDS
        self.end(worker)

    def end(self, worker: Worker) -> None:
        with self.lock:
            if worker in self.workers:
                self.workers.remove(worker)
                worker.link.close()
            while worker.tasks:
                owner, index = worker.tasks.pop()
                owner.requeue(index, failed=False)

    def _schedule_reaper(self) -> None:
        if self.workers and not self._is_reaper_due:
            self._is_reaper_due = True
            self.host.call_later(IDLE_SECONDS / 4, self._reap_idle)

    def _reap_idle(self) -> None:
        with self.lock:
            self.collect()
            for worker in list(self.workers):
                if not worker.tasks and time.monotonic() - worker.last_needed > IDLE_SECONDS:
                    self.end(worker)
            self._is_reaper_due = False
            self._schedule_reaper()


def use_host(host: Host) -> Pool:
    """Say where workers come from."""
    Pool.current = Pool(host)
    return Pool.current
