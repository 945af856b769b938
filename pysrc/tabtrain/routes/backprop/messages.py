"""Backpropagation through a small graph, one operation at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

from tabtrain.protocol.messages import Setup

# Each value that is worked out, in order, with its operation and that one's inputs.
OPERATIONS = {
    "p": ("×", ("w", "x")),
    "z": ("+", ("p", "b")),
    "h": ("activation", ("z",)),
    "o": ("×", ("h", "v")),
    "e": ("−", ("o", "y")),
    "L": ("²", ("e",)),
}
WEIGHTS, EXAMPLE = ("w", "b", "v"), ("x", "y")
FORWARD = tuple(OPERATIONS)
BACKWARD = ("L", "e", "o", "v", "h", "z", "b", "p", "w")


@dataclass
class BackpropSetup(Setup):
    given: Mapping[str, float]  # the weights and the example
    activation: str
    forward: int  # steps taken
    backward: int
    nudged: str
    nudge: float


def latest_step(forward: int, backward: int) -> str:
    """The node that it filled in, if any."""
    return BACKWARD[backward - 1] if backward else FORWARD[forward - 1] if forward else ""
