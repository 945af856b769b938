"""One map under way. The caller works through the items, and between its steps hands some out."""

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

_SECONDS_BETWEEN_LOOKS = 0.001  # at the workers, so that very short steps do not pay for each
# A worker hears from the caller only between steps, so it holds short items for about this long.
_NANOSECONDS_IN_HAND = 4e8
_MOST_IN_HAND = 8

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
        self._unclaimed = list(range(len(items)))  # a heap
        self._under_way: dict[int, float] = {}  # the fraction done of each
        self._results: dict[int, Any] = {}
        self._warned: dict[int, list[Any]] = {}
        self._end = len(items)  # or the first item that failed
        self._error: Exception | None = None
        self._fraction = self._next_look = 0.0
        self._limit = limit
        self._helpers = min(pool.allowed(limit), len(items) - 1)
        self._is_shared = self._helpers > 0
        self._packed: bytes | None = None
        self._token = object()

    def steps(self) -> Steps[list[Any]]:
        try:
            while True:
                if (at := self._claim()) is None and self._is_shared:
                    self._pool.collect()
                    at = self._claim()
                if at is not None:
                    yield from self._do(at)
                elif self._is_over():
                    break
                elif self._pool.host.wait(self._token):
                    yield self._progress()
                else:
                    self._dismiss_workers()
        finally:
            self._dismiss_workers()
        for at in sorted(self._warned):
            for warning, file, line in self._warned[at] if at < self._end else ():
                warnings.warn_explicit(warning, None, file, line, registry=_shown_warnings)
        if self._error:
            raise self._error
        return [self._results[at] for at in range(self._end)]

    def _claim(self) -> int | None:
        with self._pool.lock:
            if not self._unclaimed or self._unclaimed[0] >= self._end:
                return None
            at = heapq.heappop(self._unclaimed)
            self._under_way[at] = 0.0
            return at

    def _is_over(self) -> bool:
        with self._pool.lock:
            return all(at >= self._end for at in (*self._under_way, *self._unclaimed))

    def _do(self, at: int) -> Steps[None]:
        steps = None
        while True:
            self._look()
            token = _enclosing.set((*_enclosing.get(), self))
            try:
                steps = steps or self._function(self._items[at])
                self.advanced(at, next(steps))
            except StopIteration as stop:
                self.finished(at, stop.value, [])
                break
            except Exception as error:  # it is raised unless an earlier item fails too
                self._end, self._error = at, error
                return
            finally:
                _enclosing.reset(token)
            yield self._progress()
        yield self._progress()

    def _progress(self) -> float:
        with self._pool.lock:
            done = len(self._results) + sum(self._under_way.values())
        self._fraction = max(self._fraction, done / len(self._items))
        return self._fraction

    def _look(self) -> None:
        if self._is_shared and (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            with self._pool.lock:
                self._pool.collect()
                for each in (*_enclosing.get(), self):  # the outer map's items are the longer
                    each._hand_out()

    def _hand_out(self) -> None:
        if self._helpers <= 0 or not self._unclaimed or self._error:
            return
        left = self._item_nanoseconds * (len(self._unclaimed) + 1)
        modules = [_module_of(self._function)]
        try:
            if self._packed is None and self._pool.enlist(min(self._helpers, 1), left, modules):
                self._packed = pack(("function", self._function, np.geterr()))
                sent = len(self._packed) + len(pack(self._items[0]))
                self._helpers = min(self._helpers, self._pool.allowed(self._limit, sent))
            for worker in self._pool.enlist(self._helpers, left, modules):
                while self._has_room(worker) and (at := self._claim()) is not None:
                    self._give(worker, at)
        except Exception:  # something does not pickle, such as a user's own function
            self._dismiss_workers()

    def _has_room(self, worker: Worker) -> bool:
        if worker.importing or worker not in self._pool.workers:
            return False
        if not worker.tasks:
            return True
        share = len(self._unclaimed) // (self._helpers + 1)
        in_hand = min(_NANOSECONDS_IN_HAND // self._item_nanoseconds + 1, _MOST_IN_HAND, share)
        return worker.function is self._token and len(worker.tasks) < in_hand

    def _give(self, worker: Worker, at: int) -> None:
        assert self._packed is not None
        worker.tasks.append((self, at))
        if worker.function is not self._token:
            worker.function = self._token
            self._pool.send(worker, self._packed)
        if worker.tasks:  # or it has just been lost
            self._pool.send(worker, pack(("item", self._items[at])))

    def _dismiss_workers(self) -> None:
        """Ending a worker is the one way to interrupt it."""
        with self._pool.lock:
            self._helpers = 0
            for worker in list(self._pool.workers):
                if worker.function is self._token and worker.tasks:
                    self._pool.end(worker)
                elif worker.function is self._token:  # it lets go of the data and any open file
                    worker.function = None
                    self._pool.send(worker, pack(("function", None, {})))

    def advanced(self, at: int, fraction: float) -> None:
        self._under_way[at] = min(fraction, 1.0)

    def finished(self, at: int, result: Any, warned: list[Any]) -> None:
        with self._pool.lock:
            self._results[at], self._warned[at] = result, warned
            del self._under_way[at]

    def take_back(self, at: int, failed: bool) -> None:
        if self._under_way.pop(at, None) is not None:
            heapq.heappush(self._unclaimed, at)
        if failed:
            self._helpers = 0
