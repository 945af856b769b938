"""Functions for workers to run, and ways to be sure that they take part."""

import os
import time
import warnings
from pathlib import Path

import numpy as np

from tabtrain import parallel
from tabtrain.errors import Option, TabtrainError
from tabtrain.parallel import limit_workers, parallel_map
from tabtrain.steps import finish

LONG = 1e12  # nanoseconds, which repay any number of workers


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
        yield 0.0


def mapped(function, items, workers=2, nanoseconds=LONG):
    with limit_workers(workers):
        return finish(parallel_map(function, items, nanoseconds))


def end_workers():
    pool = parallel.current_pool()
    for worker in list(pool.workers):
        pool.end(worker)


def shared(folder, caller, function, item):
    """The caller's item lasts until a worker has begun one."""
    if os.getpid() == caller:
        yield from until(lambda: any(Path(folder).iterdir()))
    else:
        Path(folder, str(os.getpid())).touch()
    return (yield from function(caller, item))


def process_id(caller, item):
    yield 0.5
    return item, os.getpid()


def products(caller, matrix):
    yield 0.5
    return (matrix.T @ matrix).tobytes(), matrix.sum(axis=0).tobytes()


def refuse_from_one(caller, item):
    yield 0.5
    if item:
        raise TabtrainError(f"Item {item} is wrong", Option("drop"), ".")


def warn_of_one(caller, item):
    yield 0.5
    if item == 1:
        warnings.warn("Item 1 is odd.", UserWarning, stacklevel=1)


def divide(caller, item):
    yield 0.5
    return np.float64(1) / (1 - item)


def crash_a_worker(caller, item):
    yield 0.5
    if os.getpid() != caller:
        os._exit(9)
    return item


def keep_a_worker(caller, item):
    while os.getpid() != caller:
        time.sleep(0.01)
        yield 0.5


def square(item):
    yield 0.5
    return item * item


def sum_of_squares(caller, item):
    return sum((yield from parallel_map(square, range(item), LONG)))


def series_csv(count):
    values = np.random.default_rng(0).normal(100, 5, (count, 96)).cumsum(axis=1)
    rows = (
        f"shop {shop},{2010 + month // 12}-{month % 12 + 1:02}-01,{value:.1f}"
        for (shop, month), value in np.ndenumerate(values)
    )
    return "\n".join(["shop,month,sales", *rows]).encode()
