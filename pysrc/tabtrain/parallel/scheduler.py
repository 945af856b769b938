"""One map under way, with dynamic load balancing.

The caller works through the items itself, and between its steps dispatches others to the workers.
"""

import heapq
import time
import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from tabtrain.parallel.packing import pack
from tabtrain.parallel.pool import Pool, Worker
from tabtrain.steps import Steps

_POLL_SECONDS = 0.001  # between polls of the workers, so that very short steps do not pay for each
# A worker hears from the caller only between steps, so it is sent this much work ahead.
_PREFETCH_NANOSECONDS = 4e8
_MAX_PREFETCH = 8

_enclosing: ContextVar[tuple["Map", ...]] = ContextVar("maps", default=())
_shown_warnings: dict[Any, Any] = {}


def _module_of(function: object) -> str:
    return _module_of(function.func) if isinstance(function, partial) else function.__module__


class Map:
    def __init__(
        self,
        function: Callable[[Any], Steps[Any]],
        items: Sequence[Any],
        pool: Pool,
        nanoseconds: float,
        limit: int | None,
    ) -> None:
        self._function, self._items, self._pool = function, items, pool
        self._item_nanoseconds = nanoseconds / max(len(items), 1)
        self._pending = list(range(len(items)))  # a heap
        self._running: dict[int, float] = {}  # the fraction done of each
        self._results: dict[int, Any] = {}
        self._warnings: dict[int, list[Any]] = {}
        self._end = len(items)  # or the first item that failed
        self._error: Exception | None = None
        self._fraction = self._next_poll = 0.0
        self._limit = limit
        self._max_workers = min(pool.allowed(limit), len(items) - 1)
        self._is_shared = self._max_workers > 0
        self._pickled_function: bytes | None = None
        self._token = object()  # marks the workers that hold this map's function

    def steps(self) -> Steps[list[Any]]:
        try:
            while True:
                if (index := self._claim()) is None and self._is_shared:
                    self._pool.collect()
                    index = self._claim()
                if index is not None:
                    yield from self._run_here(index)
                elif self._is_done():
                    break
                elif self._pool.host.wait(self._token):
                    yield self._progress()
                else:
                    self._dismiss_workers()
        finally:
            self._dismiss_workers()
        for index in sorted(self._warnings):
            for warning, file, line in self._warnings[index] if index < self._end else ():
                warnings.warn_explicit(warning, None, file, line, registry=_shown_warnings)
        if self._error:
            raise self._error
        return [self._results[index] for index in range(self._end)]

    def _claim(self) -> int | None:
        with self._pool.lock:
            if not self._pending or self._pending[0] >= self._end:
                return None
            index = heapq.heappop(self._pending)
            self._running[index] = 0.0
            return index

    def _is_done(self) -> bool:
        with self._pool.lock:
            return all(index >= self._end for index in (*self._running, *self._pending))

    def _run_here(self, index: int) -> Steps[None]:
        steps = None
        while True:
            self._poll()
            token = _enclosing.set((*_enclosing.get(), self))
            try:
                steps = steps or self._function(self._items[index])
                self.advanced(index, next(steps))
            except StopIteration as stop:
                self.finished(index, stop.value, [])
                break
            except Exception as error:  # it is raised unless an earlier item fails too
                self._end, self._error = index, error
                return
            finally:
                _enclosing.reset(token)
            yield self._progress()
        yield self._progress()

    def _progress(self) -> float:
        with self._pool.lock:
            done = len(self._results) + sum(self._running.values())
        self._fraction = max(self._fraction, done / len(self._items))
        return self._fraction

    def _poll(self) -> None:
        if self._is_shared and (now := time.monotonic()) >= self._next_poll:
            self._next_poll = now + _POLL_SECONDS
            with self._pool.lock:
                self._pool.collect()
                for each in (*_enclosing.get(), self):  # the outer map's items are the longer
                    each._dispatch()

    def _dispatch(self) -> None:
        if self._max_workers <= 0 or not self._pending or self._error:
            return
        remaining = self._item_nanoseconds * (len(self._pending) + 1)
        modules = [_module_of(self._function)]
        try:
            if self._pickled_function is None and self._pool.acquire(
                min(self._max_workers, 1), remaining, modules
            ):
                self._pickled_function = pack(("function", self._function, np.geterr()))
                sent = len(self._pickled_function) + len(pack(self._items[0]))
                self._max_workers = min(self._max_workers, self._pool.allowed(self._limit, sent))
            for worker in self._pool.acquire(self._max_workers, remaining, modules):
                while self._has_room(worker) and (index := self._claim()) is not None:
                    self._assign(worker, index)
        except Exception:  # something does not pickle, such as a user's own function
            self._dismiss_workers()

    def _has_room(self, worker: Worker) -> bool:
        if worker.importing or worker not in self._pool.workers:
            return False
        if not worker.tasks:
            return True
        share = len(self._pending) // (self._max_workers + 1)
        prefetch = min(_PREFETCH_NANOSECONDS // self._item_nanoseconds + 1, _MAX_PREFETCH, share)
        return worker.function is self._token and len(worker.tasks) < prefetch

    def _assign(self, worker: Worker, index: int) -> None:
        assert self._pickled_function is not None
        worker.tasks.append((self, index))
        if worker.function is not self._token:
            worker.function = self._token
            self._pool.send(worker, self._pickled_function)
        if worker.tasks:  # or it has just been lost
            self._pool.send(worker, pack(("item", self._items[index])))

    def _dismiss_workers(self) -> None:
        """Ending a worker is the one way to interrupt it."""
        with self._pool.lock:
            self._max_workers = 0
            for worker in list(self._pool.workers):
                if worker.function is self._token and worker.tasks:
                    self._pool.end(worker)
                elif worker.function is self._token:  # it lets go of the data and any open file
                    worker.function = None
                    self._pool.send(worker, pack(("function", None, {})))

    def advanced(self, index: int, fraction: float) -> None:
        self._running[index] = min(fraction, 1.0)

    def finished(self, index: int, result: Any, caught: list[Any]) -> None:
        with self._pool.lock:
            self._results[index], self._warnings[index] = result, caught
            del self._running[index]

    def requeue(self, index: int, failed: bool) -> None:
        if self._running.pop(index, None) is not None:
            heapq.heappush(self._pending, index)
        if failed:
            self._max_workers = 0
