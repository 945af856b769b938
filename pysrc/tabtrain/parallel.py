"""Maps a pure function over items, on as many cores as repay it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tabtrain.steps import Steps, within

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Steps[Result]], items: Sequence[Item], nanoseconds: float
) -> Steps[list[Result]]:
    """The results, in order. They are the same for any number of workers.

    The function, the items and the results must pickle. Bind what the items share with
    functools.partial, so that it is sent to each worker once. Put long items first. nanoseconds is
    about what all the items take on one core in the browser.
    """
    results = []
    for at, item in enumerate(items):
        results.append((yield from within(function(item), at / len(items), (at + 1) / len(items))))
    return results
