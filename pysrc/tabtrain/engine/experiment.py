"""What the engine needs from an experiment."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

from tabtrain.core.training import Training
from tabtrain.errors import DivergedError, TabtrainError
from tabtrain.numbers import show_number
from tabtrain.protocol.handlers import serves
from tabtrain.protocol.messages import Readouts, Request, RunState, Setup
from tabtrain.protocol.panels import Panel
from tabtrain.steps import Steps

T = TypeVar("T")
S = TypeVar("S", bound=Setup)
_FAR_WORSE = 4  # times a squared error is twice the error, which noise never explains
_USUAL_RATE = 0.01  # Keras's default for SGD
Maker = TypeVar("Maker", bound=Callable[[Any], Panel | None] | Callable[[Any, str], Panel | None])


def panel(*names: str) -> Callable[[Maker], Maker]:
    """The method fills the elements with such a data-panel, and may take the name.

    It returns None while there is nothing to show.
    """
    return lambda method: serves(method, names)


class Experiment(Generic[S]):
    """A setup being carried out. No method may take longer than a few milliseconds at a time."""

    drawing_share = 0.1  # of the worker's time, at most, in a full-speed run

    def __init__(self, setup: S, memory: dict[str, Any]) -> None:
        self.setup = setup
        self.memory = memory  # outlives this experiment, for the next on the same bench
        self._fraction = 0.0

    def prepare(self) -> Iterable[object]:
        """Slow work that comes before training, in slices."""
        return ()

    def revise(self, setup: S) -> None:
        """Take a setup that `continues` the present one. steps() is then called anew."""
        raise NotImplementedError

    def steps(self) -> Iterator[bool]:
        """Train, yielding often: True when a step worth watching is complete."""
        raise NotImplementedError

    def put_aside(self) -> None:
        """Another run takes the page. Free what can be had again, should this one come back."""

    def steps_per_second(self) -> float:
        """The pace at which one can watch."""
        return 30.0

    def status(self, state: RunState) -> str:
        """A sentence, which screen readers announce. It must not change with every step."""
        return ""

    def first_and_latest_loss(self) -> tuple[float, float] | None:
        """By these, the engine tells the visitor of a run that is far worse than it began."""
        return None

    def is_live(self) -> bool:
        """Whether more than a progress bar moves while it runs."""
        return True

    def progress(self) -> float:
        return self._fraction

    def with_progress(self, work: Steps[T]) -> Generator[bool, None, T]:
        """The work as steps of a run, which fill the progress bar."""
        result = yield from tracked(work, partial(setattr, self, "_fraction"))
        self._fraction = 1.0
        return result

    def readouts(self) -> Readouts:
        return {}

    def answer(self, request: Request[Any]) -> object:
        """The request's answer or, to work in slices, Steps that return it."""
        raise NotImplementedError(f"{type(self).__name__} cannot answer {request}")

    def spell(self, error: TabtrainError) -> str:
        """An error, in the words of the page's own controls."""
        return str(error)


def state_in_words(state: RunState) -> str:
    return {"idle": "Ready", "running": "Training", "paused": "Paused"}.get(state, "Finished")


def lower_rate_advice(rate: float) -> str:
    """A tenth of a wild rate may diverge too."""
    return f"Lower the learning rate, to {min(rate / 10, _USUAL_RATE):.2g} for example"


def is_far_worse(first: float, latest: float) -> bool:
    """Of two losses. One that is not a number is far worse."""
    return not latest <= _FAR_WORSE * first + 1e-12


def require_no_worse(losses: tuple[float, float] | None) -> None:
    """Given a finished run's first and last loss."""
    if losses and is_far_worse(*losses):
        first, last = (show_number(loss, 3) for loss in losses)
        raise DivergedError(
            f"The run diverged: it ended far worse than it began, as its loss rose from {first} "
            f"to {last}. Lower the learning rate."
        )


def by_epoch(training: Training) -> Iterator[bool]:
    """A training run as steps, one to an epoch."""
    epoch = training.epoch
    for _ in training:
        if not training.done:
            yield training.epoch != epoch
        epoch = training.epoch


def tracked(steps: Steps[T], note: Callable[[float], None]) -> Generator[bool, None, T]:
    """Sliced work as an experiment's steps, none worth watching. `note` gets the fraction done."""
    while True:
        try:
            note(next(steps))
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield False
