"""Refusing what cannot fit, since a browser closes a tab that asks for too much."""

import os
import sys

from tabtrain.errors import TabtrainError

_BROWSER_BYTES = 1_500_000_000
# Training holds each weight, two gradients, two running averages, a spare copy and temporaries.
COPIES_OF_A_WEIGHT = 8


def _most_bytes() -> float:
    if sys.platform == "emscripten":
        return _BROWSER_BYTES
    if sys.platform == "win32":  # it refuses an allocation at once, and Python raises MemoryError
        return float("inf")
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


MOST_BYTES = _most_bytes()


def require_memory(needed: int, what: str, remedy: str) -> None:
    if needed > MOST_BYTES:
        raise TabtrainError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there is "
            f"{MOST_BYTES / 1e9:,.1f} GB. {remedy}"
        )
