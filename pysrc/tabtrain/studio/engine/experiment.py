"""What every studio's experiment does: files in and out, a status, and a report."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tabtrain.engine.experiment import Experiment, S
from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Request, RunState
from tabtrain.studio.engine.transfers import Transfers
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import MakeReport, Report, Transfer


class StudioExperiment(Experiment[S]):
    """A subclass's `answer` passes the requests that it does not know on to `super()`."""

    # By the topics that take files, a function that refuses a size that is too large.
    SIZE_CHECKS: ClassVar[Mapping[str, Callable[[int], None]]] = {}
    # By option, where the page has its control. They add to those of studio/engine/words.py.
    CONTROLS: ClassVar[Mapping[str, str]] = {}

    def __init__(self, setup: S, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.transfers: Transfers = memory.setdefault("transfers", Transfers(self.SIZE_CHECKS))

    def is_live(self) -> bool:
        return False

    def status(self, state: RunState) -> str:
        if state == "running":
            return f"{self.activity()}…"
        return "Paused." if state == "paused" else self.next_step(state)

    def activity(self) -> str:
        """What a run is doing."""
        return "Training"

    def next_step(self, state: RunState) -> str:
        """The status while no run is under way."""
        raise NotImplementedError

    def report(self) -> Report:
        raise NotImplementedError

    def spell(self, error: TabtrainError) -> str:
        return for_page(error, self.CONTROLS)

    def answer(self, request: Request[Any]) -> object:
        if isinstance(request, Transfer):
            return self.transfers.answer(request)
        return self.report() if isinstance(request, MakeReport) else super().answer(request)
