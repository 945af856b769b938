"""Maps a pure function over items, on as many cores as repay it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import TypeVar

from tabtrain.errors import Option, TabtrainError
from tabtrain.parallel.pool import START_NANOSECONDS, Host, Pool, use_host
from tabtrain.parallel.scheduler import Map
from tabtrain.steps import Steps

__all__ = [
    "START_NANOSECONDS",
    "current_pool",
    "limit_workers",
    "parallel_map",
    "use_host",
    "warm_up",
]

Item = TypeVar("Item")
Result = TypeVar("Result")

_MIN_SHARED_NANOSECONDS = 5e7  # less is over before a running worker has answered

_limit: ContextVar[int | None] = ContextVar("workers", default=None)


def parallel_map(
    function: Callable[[Item], Steps[Result]], items: Sequence[Item], nanoseconds: float
) -> Steps[list[Result]]:
    """The results, in order. They are the same for any number of workers.

    The function, the items and the results must pickle. Bind what the items share with
    functools.partial, so that it is sent to each worker once. Put long items first. nanoseconds is
    about what all the items take on one core in the browser.

    An item that fails in a worker is done again by the caller, so the first to fail raises here.
    """
    if len(items) < 2 or nanoseconds < _MIN_SHARED_NANOSECONDS:
        return (yield from Map(function, items, Pool(Host()), nanoseconds, limit=1).steps())
    pool = current_pool()
    with pool.host.one_thread():
        return (yield from Map(function, items, pool, nanoseconds, _limit.get()).steps())


def warm_up(nanoseconds: float, *modules: str, items: int = 2) -> None:
    """Start the workers that so much coming work would repay, and have them import the modules.

    items is how many can surely run at once, the caller's among them. The map starts any others.
    """
    if nanoseconds >= _MIN_SHARED_NANOSECONDS:
        pool = current_pool()
        pool.acquire(min(pool.allowed(_limit.get()), items - 1), nanoseconds, modules)


@contextmanager
def limit_workers(workers: int | None) -> Iterator[None]:
    """Inside, at most so many workers share a map, the caller among them. None changes nothing."""
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise TabtrainError(
            f"The number of workers must be a whole number from 1 up, not {workers!r}",
            Option("workers"),
            ".",
        )
    token = _limit.set(workers or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def current_pool() -> Pool:
    if Pool.current:
        return Pool.current
    if sys.platform == "emscripten":  # only the engine can wait for others, and it says so
        return use_host(Host())
    from tabtrain.parallel.processes import Processes

    return use_host(Processes())
