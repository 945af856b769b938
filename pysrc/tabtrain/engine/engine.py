"""Shares one thread among the channels, in slices short enough for Pause to feel instant."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from tabtrain.engine.session import Session, Timer
from tabtrain.protocol.messages import Ask, Command, Open, Snapshot, Steer

SLICE = 0.008  # seconds
MOST_KEPT_RUNS = 10  # of a bench. Each holds a network, and its optimizer's state.

# Loads assets, then calls back with the error if there was one. It may call back at once.
LoadAssets = Callable[[Sequence[str], Callable[[Exception | None], None]], None]


class Engine:
    def __init__(
        self,
        send: Callable[[Snapshot], None],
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
            self._open(command, session)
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

    def _open(self, command: Open, present: Session | None) -> None:
        channel = command.channel
        runs = [*self._kept.get(channel, ()), *filter(None, [present])]
        resumed = next((s for s in runs if s.run == command.run and s.resume(command)), None)
        trained = [s for s in runs if s.run != command.run and s.has_trained]
        self._kept[channel] = trained[-MOST_KEPT_RUNS:] if command.keep_earlier else []
        for session in runs:
            if session in self._kept[channel]:
                session.put_aside()
            elif session is not resumed:
                session.close()
        self._sessions[channel] = resumed or self._begin(command)

    def _begin(self, command: Open) -> Session:
        memory = self._memories.setdefault(command.channel, {})
        session = Session(command, memory, self._send, self._count_waiters)

        def loaded(error: Exception | None) -> None:
            session.loading = False
            if error:
                session.fail(error)

        self._load(command.setup.assets(), loaded)
        if session.loading:
            session.announce_loading()
        return session

    def work(self) -> float:
        """Work for one slice. Returns the seconds until there is more to do, or infinity."""
        now = self._timer()
        busy = [session for session in self._sessions.values() if session.due() <= now]
        for session in busy:
            session.advance(self._timer, self._timer() + SLICE / len(busy))
        due = min((session.due() for session in self._sessions.values()), default=math.inf)
        return max(due - self._timer(), 0)
