"""What the engine needs from an experiment."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from tabtrain.core.training import Training
from tabtrain.protocol.messages import Readouts, RunState
from tabtrain.protocol.recipe import Recipe

R = TypeVar("R", bound=Recipe)


class Experiment(Generic[R]):
    """A recipe being carried out. No method may take longer than a few milliseconds at a time.

    view_NAME() gives the panel of that name, or None while there is nothing to show.
    ask_NAME(values, data) takes a form or a file. It may be a generator, to work in slices, and
    may return (file name, bytes) for the page.
    """

    drawing_share = 0.1  # of the worker's time, at most, in a full-speed run

    def __init__(self, recipe: R, memory: dict[str, Any]) -> None:
        self.recipe = recipe
        self.memory = memory  # outlives this experiment, for the next on the same bench

    def prepare(self) -> Iterable[object]:
        """Slow work that comes before training, in slices."""
        return ()

    def revise(self, recipe: R) -> None:
        """Take a recipe that `continues` the present one. steps() is then called anew."""
        raise NotImplementedError

    def steps(self) -> Iterator[bool]:
        """Train, yielding often: True when a step worth watching is complete."""
        raise NotImplementedError

    def steps_per_second(self) -> float:
        """The pace at which one can watch."""
        return 30.0

    def status(self, state: RunState) -> str:
        """A sentence, which screen readers announce. It must not change with every step."""
        return ""

    def progress(self) -> float:
        return 0.0

    def readouts(self) -> Readouts:
        return {}


def by_epoch(training: Training) -> Iterator[bool]:
    """A training run as steps, one to an epoch."""
    epoch = training.epoch
    for _ in training:
        if not training.done:
            yield training.epoch != epoch
        epoch = training.epoch
