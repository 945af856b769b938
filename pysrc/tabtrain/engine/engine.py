"""Shares one thread among the channels, in slices short enough for Pause to feel instant."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from tabtrain.engine.session import Session, Timer
from tabtrain.protocol.messages import Ask, Command, Event, Open, Steer

SLICE = 0.008  # seconds

# Loads assets, then calls back with the error if there was one. It may call back at once.
LoadAssets = Callable[[Sequence[str], Callable[[Exception | None], None]], None]


class Engine:
    def __init__(
        self,
        send: Callable[[Event], None],
        load: LoadAssets,
        timer: Timer = time.perf_counter,
        count_waiters: Callable[[], int] = lambda: 0,
    ) -> None:
        """count_waiters rises when a step finds that it can only wait for the pool's workers."""
        self._count_waiters = count_waiters
        self._send, self._load, self._timer = send, load, timer
        self._sessions: dict[str, Session] = {}
        self._kept: dict[str, list[Session]] = {}  # earlier runs, by channel
        self._memories: dict[str, dict[str, Any]] = {}

    def handle(self, command: Command) -> None:
        session = self._sessions.get(command.channel)
        if isinstance(command, Open):
            if command.fresh or session is None or not session.revise(command):
                self._open(command)
        elif session is None:
            return
        elif isinstance(command, Steer):
            session.steer(command, self._timer())
        elif isinstance(command, Ask):
            session.ask(command)
        else:
            session.awaiting_frame = False

    def wake_waiters(self) -> None:
        """One of the pool's workers has news."""
        for session in self._sessions.values():
            session.wake_waiters()

    def _open(self, command: Open) -> None:
        channel = command.channel
        runs = self._kept.get(channel, [])
        if channel in self._sessions:
            runs.append(self._sessions[channel])
        self._kept[channel] = [session for session in runs if session.run in command.keep]
        recalled = next((session for session in runs if session.run == command.recall), None)
        for session in runs:
            if session is not recalled and session.run not in command.keep:
                session.close()
        if recalled and recalled.resume(command):
            self._sessions[channel] = recalled
            return
        memory = self._memories.setdefault(command.channel, {})
        session = Session(command, memory, self._send, self._count_waiters)
        if not command.fresh and runs:  # it could not be revised, but the page knows no new run
            session.run = runs[-1].run
        self._sessions[channel] = session

        def loaded(error: Exception | None) -> None:
            session.loading = False
            if error:
                session.fail(error)

        self._load(command.setup.assets(), loaded)
        if session.loading:
            session.announce_loading()

    def work(self) -> float:
        """Work for one slice. Returns the seconds until there is more to do, or infinity."""
        now = self._timer()
        busy = [session for session in self._sessions.values() if session.due() <= now]
        for session in busy:
            session.advance(self._timer, self._timer() + SLICE / len(busy))
        due = min((session.due() for session in self._sessions.values()), default=math.inf)
        return max(due - self._timer(), 0)
