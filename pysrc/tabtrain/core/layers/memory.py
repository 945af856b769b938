"""Refusing what cannot fit, since a browser closes a tab that asks for too much."""

import math
import os
import sys
from contextvars import ContextVar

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
# Loading sets it, so that a small file cannot ask for a huge network.
most_weights: ContextVar[float] = ContextVar("most weights", default=math.inf)


def require_memory(needed: int, what: str, remedy: str) -> None:
    if needed > MOST_BYTES:
        raise TabtrainError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there is "
            f"{MOST_BYTES / 1e9:,.1f} GB. {remedy}"
        )


def require_weights(count: int, itemsize: int, layer: str) -> None:
    if count > most_weights.get():
        raise TabtrainError(f"{layer} has more weights than were saved.")
    require_memory(
        count * COPIES_OF_A_WEIGHT * itemsize,
        f"With {layer}, training the network's {count:,} weights",
        "Use fewer units, or pool before flattening.",
    )
