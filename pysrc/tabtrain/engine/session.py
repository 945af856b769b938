"""One channel's experiment: its state, its pace and its snapshots.

Its run and its requests are coroutines on one thread. They are scheduled by least attained service:
of those that may go on, the one that has had the least time is next. So short work is soon over,
and new work begins in the order in which it came.
"""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from tabtrain.engine.experiment import Experiment, is_far_worse, require_no_worse, tracked
from tabtrain.errors import DivergedError, TabtrainError
from tabtrain.protocol.handlers import serve
from tabtrain.protocol.messages import Ask, Open, Request, RunState, Setup, Snapshot, Steer
from tabtrain.protocol.panels import Panel

Timer = Callable[[], float]
_RUN = ""  # the key of a problem with the run itself, where others have their request's topic
_WARNING = "course"  # the key of a warning about a run that is still under way
_CATCH_UP = 0.1  # seconds of missed steps that a watched run makes up for
_PROGRESS_INTERVAL = 0.2  # seconds between snapshots in which only a progress bar moves
_LONGEST_SLEEP = 0.25  # seconds that work which waits for the pool goes without a look
_WATCHED_DRAWING_SHARE = 0.5  # of the time, at most, while the run's pace leaves some to spare
_MAY_BE_DIVERGING = (
    "The loss is far higher than it began, so the run may be diverging. "
    "If it does not come back, lower the learning rate."
)


def experiment_class(setup: Setup) -> type[Experiment[Any]]:
    folder = type(setup).__module__.removesuffix(".messages")
    found: type[Experiment[Any]] = import_module(f"{folder}.engine.experiment").EXPERIMENT
    return found


def explain(error: Exception, experiment: Experiment[Any] | None) -> str:
    if isinstance(error, TabtrainError):
        return experiment.spell(error) if experiment else str(error)
    if isinstance(error, MemoryError):
        return "The browser ran out of memory. Use a smaller model or fewer rows."
    import traceback

    traceback.print_exception(error)
    return f"Tabtrain hit a fault of its own ({error!r}). Press Reset, or change a setting."


@dataclass(eq=False)
class _Task:
    """Preparing the experiment, answering a request, or training."""

    steps: Iterator[object]
    gives_way: bool = False
    spent: float = 0.0  # seconds that it has had
    sleeps_until: float = -math.inf


class Session:
    def __init__(
        self,
        command: Open,
        memory: dict[str, Any],
        send: Callable[[Snapshot], None],
        count_waiters: Callable[[], int],
    ) -> None:
        self.channel, self.serial, self.run = command.channel, command.serial, command.run
        self._setup, self._panel_names = command.setup, command.panels
        self.loading = True  # its assets
        self.awaiting_frame = False  # back-pressure: the page has not yet drawn the last snapshot
        self._send, self._count_waiters = send, count_waiters
        self._experiment: Experiment[Any] | None = None
        self._state: RunState = "idle"
        self._problems: dict[str, str] = {}
        self._fractions: dict[str, float] = {}
        self._answers: dict[str, object] = {}
        self._tasks = {_RUN: _Task(self._create(command, memory))}  # by topic, oldest first
        self._training = _Task(self._train())
        self._single_steps = 0
        self._full_speed = False
        self._step_due = self._snapshot_due = -math.inf
        self._changed = self._urgent = False
        self._sent: dict[str, Panel | None] = {}

    def _create(self, command: Open, memory: dict[str, Any]) -> Iterator[object]:
        experiment = self._experiment = experiment_class(command.setup)(command.setup, memory)
        yield from experiment.prepare()

    def _train(self) -> Iterator[bool]:
        assert self._experiment
        yield from self._experiment.steps()
        require_no_worse(self._experiment.first_and_latest_loss())

    @property
    def has_trained(self) -> bool:
        return self._state != "idle"

    def resume(self, command: Open) -> bool:
        """Go on under the command's setup. False if it has to begin again instead."""
        if command.setup != self._setup:
            if self._experiment is None or self._tasks or _RUN in self._problems:
                return False
            try:
                self._experiment.revise(command.setup)
            except Exception as error:
                self.fail(error)
            self._training.steps = self._train()
            if self._state == "done":
                self._state = "paused"
        self.serial, self._setup, self._changed = command.serial, command.setup, True
        return True

    def put_aside(self) -> None:
        """Another run takes the page, so this one must send everything when it comes back."""
        self._sent, self._urgent = {}, True
        if self._experiment:
            self._experiment.put_aside()

    def close(self) -> None:
        """Drop the work now, which frees the pool's workers, without waiting for the collector."""
        self._tasks.clear()
        self._training.steps = iter(())
        self.put_aside()

    def wake_waiters(self) -> None:
        for task in (self._training, *self._tasks.values()):
            task.sleeps_until = -math.inf

    def steer(self, command: Steer, now: float) -> None:
        self.serial, self._changed = command.serial, True
        if self._state in ("done", "diverged") or _RUN in self._problems:
            return
        if self._state != "running":
            self._step_due = now
        self._full_speed = command.full_speed
        self._single_steps = self._single_steps + 1 if command.action == "step" else 0
        self._enter("running" if command.action == "play" else "paused")

    def ask(self, command: Ask) -> None:
        self.serial, request = command.serial, command.request
        self._tasks.pop(request.topic, None)
        self._tasks[request.topic] = _Task(self._answer(request), request.gives_way)

    def _answer(self, request: Request[Any]) -> Iterator[object]:
        if self._experiment is None:
            return
        topic = request.topic
        self._problems.pop(topic, None)
        self._fractions.pop(topic, None)
        answer = self._experiment.answer(request)
        if isinstance(answer, Generator):
            answer = yield from tracked(answer, partial(self._fractions.__setitem__, topic))
        self._answers[topic] = answer

    def _enter(self, state: RunState) -> None:
        self._urgent |= state != self._state
        self._state = state

    def fail(self, error: Exception, topic: str = _RUN) -> None:
        self._problems[topic] = explain(error, self._experiment)
        self._changed = self._urgent = True
        if topic == _RUN:
            self.loading, self._single_steps = False, 0
            self._enter("diverged" if isinstance(error, DivergedError) else "idle")
            if self._experiment is None:
                self._tasks.clear()

    def announce_loading(self) -> None:
        snapshot = Snapshot(self.channel, self.serial, self._state, "Loading the data…")
        snapshot.panels = dict.fromkeys(self._panel_names)
        self._send(snapshot)

    def _runnable(self) -> Iterator[tuple[float, _Task, str | None]]:
        """When each may next go on, and its topic. Training's is None."""
        for topic, task in self._tasks.items():
            yield task.sleeps_until, task, topic
            if not task.gives_way:
                return
        if self._single_steps or self._state == "running":
            paced = -math.inf if self._single_steps or self._full_speed else self._step_due
            yield max(paced, self._training.sleeps_until), self._training, None

    def _work_due(self) -> float:
        return min((due for due, _, _ in self._runnable()), default=math.inf)

    def _draw_due(self) -> float:
        if self._urgent:  # a change of state is sent even to a tab that draws no frames
            return -math.inf
        return self._snapshot_due if self._changed and not self.awaiting_frame else math.inf

    def due(self) -> float:
        """When there is next something to do."""
        return math.inf if self.loading else min(self._work_due(), self._draw_due())

    def advance(self, timer: Timer, deadline: float) -> None:
        now = timer()
        while now < deadline and (ready := [e for e in self._runnable() if e[0] <= now]):
            _, task, topic = min(ready, key=lambda each: each[1].spent)
            self._changed, waiters = True, self._count_waiters()
            if topic is None:
                self._step(now)
            else:
                self._advance_task(topic)
            began, now = now, timer()
            task.spent += now - began
            if self._count_waiters() > waiters:
                task.sleeps_until = now + _LONGEST_SLEEP
        if self._draw_due() <= now:
            self._send(self._snapshot())
            is_full_speed = self._full_speed and self._state == "running"
            share = (
                self._experiment.drawing_share
                if self._experiment and is_full_speed
                else _WATCHED_DRAWING_SHARE
            )
            self._snapshot_due = now + min((timer() - now) / share, 1)
            if self._shows_only_a_bar():
                self._snapshot_due = max(self._snapshot_due, now + _PROGRESS_INTERVAL)
            self._changed = self._urgent = False
            self.awaiting_frame = True

    def _shows_only_a_bar(self) -> bool:
        if self._state == "running" and self._experiment:
            return not self._experiment.is_live()
        return bool(self._tasks)

    def _advance_task(self, topic: str) -> None:
        try:
            next(self._tasks[topic].steps)
        except StopIteration:
            del self._tasks[topic]
            self._urgent = True
        except Exception as error:
            del self._tasks[topic]
            self.fail(error, topic)

    def _step(self, now: float) -> None:
        assert self._experiment
        try:
            if next(self._training.steps):
                self._single_steps = max(self._single_steps - 1, 0)
                wait = 1 / self._experiment.steps_per_second()
                self._step_due = (
                    now if self._full_speed else max(self._step_due, now - _CATCH_UP) + wait
                )
        except StopIteration:
            self._single_steps = 0
            self._enter("done")
        except Exception as error:
            self.fail(error)

    def _snapshot(self) -> Snapshot:
        experiment = self._experiment
        busy = bool(self._tasks or self._single_steps)
        snapshot = Snapshot(self.channel, self.serial, self._state, busy=busy)
        snapshot.unanswered = list(self._tasks)
        snapshot.answers, self._answers = self._answers, {}
        panels: dict[str, Panel | None] = dict.fromkeys(self._panel_names)
        try:
            if experiment:
                snapshot.status = experiment.status(self._state)
                snapshot.progress = experiment.progress()
                snapshot.readouts = experiment.readouts()
                panels = {name: serve(experiment, name, name) for name in self._panel_names}
                if self._state in ("running", "paused"):
                    losses = experiment.first_and_latest_loss()
                    if losses and is_far_worse(*losses):
                        snapshot.problems[_WARNING] = _MAY_BE_DIVERGING
        except Exception as error:
            self.fail(error)
        snapshot.state = self._state
        snapshot.problems |= self._problems
        snapshot.fractions = dict(self._fractions)
        snapshot.panels = {
            name: panel
            for name, panel in panels.items()
            if name not in self._sent or panel != self._sent[name]
        }
        self._sent = panels
        return snapshot
