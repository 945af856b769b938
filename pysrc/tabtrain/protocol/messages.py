"""Commands from the page and events from the engine.

Each bench of each lesson has a channel. Its commands carry rising serial numbers, and a snapshot
carries the last one obeyed, so that the page can drop what is stale.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabtrain.protocol.panels import Panel
from tabtrain.protocol.recipe import Recipe

RunState = Literal["idle", "running", "paused", "done", "diverged"]
Readouts = dict[str, float | str]


@dataclass
class Open:
    """Set up an experiment. Unless `fresh`, the present one goes on under the new recipe."""

    channel: str
    serial: int
    recipe: Recipe
    views: Sequence[str]
    fresh: bool = True


@dataclass
class Control:
    channel: str
    serial: int
    action: Literal["play", "pause", "step"]
    full_speed: bool = False


@dataclass
class Ask:
    """Call the experiment's method ask_<question>, with a form's values or a file."""

    channel: str
    serial: int
    question: str
    values: dict[str, str]
    data: bytes = b""


@dataclass
class Seen:
    """The last snapshot is on the screen, so the next may come."""

    channel: str


@dataclass
class Snapshot:
    channel: str
    serial: int
    state: RunState
    status: str = ""
    progress: float = 0.0
    busy: bool = True  # with loading, preparing or a question, as opposed to training
    readouts: Readouts = field(default_factory=dict)
    panels: dict[str, Panel | None] = field(default_factory=dict)  # only those that changed
    problems: dict[str, str] = field(default_factory=dict)  # by question; "" is the run itself


@dataclass
class Delivery:
    """A file for the page, in answer to a question."""

    channel: str
    question: str
    name: str
    data: bytes


Command = Open | Control | Ask | Seen
Event = Snapshot | Delivery
