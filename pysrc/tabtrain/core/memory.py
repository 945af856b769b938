"""Refusing what cannot fit, since a browser closes a tab that asks for too much."""

import math
import os
import sys
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass

from tabtrain.core.tape import context_value
from tabtrain.errors import TabtrainError

_BROWSER_BYTES = 1_500_000_000  # leaves room for Python and the data in a 32-bit address space
# Training holds each weight, two gradients, two running averages, a spare copy and temporaries.
COPIES_OF_A_WEIGHT = 8


def _most_bytes() -> float:
    if sys.platform == "emscripten":
        return _BROWSER_BYTES
    if sys.platform == "win32":  # it refuses an allocation at once, and Python raises MemoryError
        return math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


MOST_BYTES = _most_bytes()


@dataclass
class Allowance:
    """What building a network from a file may still cost, so that a small file cannot ask much."""

    weights: int
    nodes: int = 20_000  # steps of building, in which an inner model counts whenever it is called
    values: int = 1 << 29  # in the rows that are passed through layers to find their shapes


allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
_MOST_VALUES_IN_A_ROW = 1 << 26  # of a file's network


def loading(weights: int) -> AbstractContextManager[None]:
    """For building the network of a file that holds this many weights."""
    # A layer may make a weight that it then keeps as a constant, hence the margin.
    return context_value(allowance, Allowance(2 * weights + 10_000))


def require_memory(needed: int, what: str, remedy: str) -> None:
    if needed > MOST_BYTES:
        raise TabtrainError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there is "
            f"{MOST_BYTES / 1e9:,.1f} GB. {remedy}"
        )


def require_nodes(count: int) -> None:
    if left := allowance.get():
        left.nodes -= count
        if left.nodes < 0:
            raise TabtrainError("The network has more nodes than a file's network may have.")


def require_row(values: int, itemsize: int, what: str) -> None:
    require_memory(values * itemsize * 4, what, "Use smaller inputs.")
    if left := allowance.get():
        left.values -= values
        if left.values < 0 or values > _MOST_VALUES_IN_A_ROW:
            raise TabtrainError(f"{what} is more than a file's network may hold.")


def require_weights(added: int, count: int, itemsize: int, layer: str) -> None:
    if left := allowance.get():
        left.weights -= added
        if left.weights < 0:
            raise TabtrainError(f"{layer} has more weights than were saved.")
    require_memory(
        count * COPIES_OF_A_WEIGHT * itemsize,
        f"With {layer}, training the network's {count:,} weights",
        "Use fewer units, or pool before flattening.",
    )
