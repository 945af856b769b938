"""Lets the browser run a rule as one SIMD kernel, which gives the same bits as its numpy code.

There a numpy call costs a few microseconds, which is more than a small layer's arithmetic.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

if sys.platform == "emscripten":
    import tabtrain_simd as simd  # tabtrain.builder.simd generates it
else:
    simd: Any = None

Rule = TypeVar("Rule", bound=Callable[..., Any])


def overflowing(rule: Rule) -> Rule:
    """Lets it overflow without a warning. WebAssembly has no flag for one, so needs no errstate."""
    return rule if simd else np.errstate(over="ignore")(rule)


def with_kernel(rule: Rule) -> Rule:
    """The kernel of the rule's name goes first, and gives None for arguments that it cannot take.

    It takes only real arrays of float32, so the rule still serves every other kind of array.
    """
    kernel = simd and getattr(simd, rule.__name__)
    return simd.first_result((kernel, rule)) if kernel else rule
