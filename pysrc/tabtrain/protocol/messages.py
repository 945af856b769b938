"""Commands from the page and snapshots from the engine.

Each bench of each route has a channel. Its commands carry rising serial numbers, and a snapshot
carries the last one obeyed, so that the page can drop what is stale.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from tabtrain.protocol.panels import Panel

RunState = Literal["idle", "running", "paused", "done", "diverged"]
SteerAction = Literal["play", "pause", "step"]
# The names of the <output> elements that experiments fill.
Readout = Literal[
    "epoch", "loss", "val-loss", "test-loss", "test-error", "accuracy", "auc", "prediction",
    "equation", "slope", "intercept", "x", "y", "device", "speed",
]  # fmt: skip
Readouts = dict[Readout, float | str]
A = TypeVar("A")


class Setup:
    """Everything that decides an experiment's result, as plain data.

    One in a folder's messages.py is run by the EXPERIMENT in its engine/experiment.py.
    """

    def assets(self) -> list[str]:
        """The site's files that the engine must load first, such as "data/iris.csv"."""
        return []

    def continues(self, earlier: Any) -> bool:
        """Whether a run of the earlier setup may go on under this one, and not start over."""
        return False


class Request(Generic[A]):
    """Something for an experiment to do besides training, and A, the type of its answer.

    A newer request on the same topic replaces an older one. Problems and progress go by topic.
    """

    topic: str
    gives_way = False
    """Later requests and training may go on meanwhile. For slow work that takes what it needs in
    its first step, and whose result they do not depend on."""


@dataclass
class Open:
    """Put a run on the bench. If the engine holds it already, it goes on under this setup."""

    channel: str
    serial: int
    setup: Setup
    panels: Sequence[str]  # the names of those that the bench shows
    run: int  # its name: the serial number of the Open that began it
    keep_earlier: bool = False  # hold on to the bench's other runs, for Undo


@dataclass
class Steer:
    channel: str
    serial: int
    action: SteerAction
    full_speed: bool = False


@dataclass
class Ask:
    channel: str
    serial: int
    request: Request[Any]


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
    busy: bool = True  # with loading, preparing or a request, as opposed to training
    readouts: Readouts = field(default_factory=dict)
    panels: dict[str, Panel | None] = field(default_factory=dict)  # only those that changed
    problems: dict[str, str] = field(default_factory=dict)  # by topic; "" is the run itself
    fractions: dict[str, float] = field(default_factory=dict)  # of each slow request, by topic
    unanswered: list[str] = field(default_factory=list)  # topics of requests still under way
    answers: dict[str, Any] = field(default_factory=dict)  # since the last snapshot, by topic


Command = Open | Steer | Ask | Seen
