"""Sends output at a pace that the page can follow, from code that may never yield."""

import inspect
import io
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter
from types import FrameType
from typing import Any

from tabtrain.protocol.panels import Chart
from tabtrain.protocol.token_bucket import TokenBucket
from tabtrain.routes.console.messages import MOST_CHARACTERS, Gap, Report, Text, tail

_BURST, _PER_SECOND = 100, 50  # messages
_COST_OF_DRAWING = 5  # a table or a chart, in messages
_LONGEST_DELAY = 0.1  # seconds for which output may be held back

Later = Callable[[float, Callable[[], None]], object]


class Outbox:
    """Output goes at once until it becomes a flood, and then in batches.

    No timer fires while code runs. So, for as long as something is held back, a trace function
    watches the clock: the last line of a flood shows even if an endless loop follows it.
    """

    def __init__(
        self,
        send: Callable[[Report], None],
        later: Later,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        self._send, self._later, self._timer = send, later, timer
        self._allowance = TokenBucket(_BURST, _PER_SECOND, timer)
        self._texts: list[tuple[Any, str]] = []
        self._size = 0
        self._chart: Callable[[], Chart | None] | None = None
        self._due: float | None = None
        self._other_tracer: Any = None
        self._timer_set = False

    def write(self, text: str, style: str = "printed") -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if text:
            self._texts.append((style, text[-MOST_CHARACTERS - 1 :]))
            self._size += len(text)
            if self._size > 16 * MOST_CHARACTERS:
                self._shorten()
            # In a flood the trace function reads the clock, but a loop inside C has no lines.
            if self._due is None or len(self._texts) % 256 < 2:
                self._send_or_hold(1)
        return len(text)

    def draw(self, chart: Callable[[], Chart | None]) -> None:
        """Replace the live chart. One that is replaced before it is sent is never made."""
        self._chart = chart
        self._send_or_hold(_COST_OF_DRAWING)

    def show(self, report: Report) -> None:
        """Send a table or a picture. These cannot be batched, so a flood of them has to wait."""
        self.post(report)
        if not self._allowance.take(_COST_OF_DRAWING):
            time.sleep(_COST_OF_DRAWING / _PER_SECOND)
            self._allowance.take(_COST_OF_DRAWING)

    def post(self, report: Report) -> None:
        self.flush()
        self._send(report)

    def flush(self) -> None:
        if self._due is not None:
            self._due = None
            sys.settrace(self._other_tracer)
        self._shorten()
        texts, chart = self._texts, self._chart
        self._texts, self._size, self._chart = [], 0, None
        for style, text in texts:
            self._send(Text(text, style) if style else Gap())
        if chart and (made := chart()):
            self._send(made)

    def _shorten(self) -> None:
        """Join neighbours of one style, and drop what the page would have no room for."""
        joined = [
            (style, "".join(map(itemgetter(1), group)))
            for style, group in groupby(self._texts, itemgetter(0))
        ]
        room = len(tail("".join(text for _, text in joined)))
        self._size, kept = room, list[tuple[Any, str]]()
        for style, text in reversed(joined):
            if len(text) > room or len(kept) == _BURST:
                if room > 0:
                    kept.append((style, text[-room:]))
                kept.append(("", ""))
                break
            kept.append((style, text))
            room -= len(text)
        self._texts = kept[::-1]

    def _send_or_hold(self, cost: int) -> None:
        if self._due is not None:
            if self._timer() >= self._due:
                self.flush()
        elif self._allowance.take(cost):
            self.flush()
        else:
            self._hold()

    def _hold(self) -> None:
        if not self._timer_set:  # for code that awaits, and so runs no lines
            self._timer_set = True
            self._later(_LONGEST_DELAY, self._timer_fired)
        self._due, self._other_tracer = self._timer() + _LONGEST_DELAY, sys.gettrace()
        frame: FrameType | None = inspect.currentframe()
        while frame:
            if frame.f_globals is not globals():
                frame.f_trace = self._trace
            frame = frame.f_back
        sys.settrace(self._trace)

    def _timer_fired(self) -> None:
        self._timer_set = False
        self.flush()

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if self._due is None or frame.f_globals is globals():
            return None
        if self._timer() >= self._due:
            self.flush()
        return self._trace


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, outbox: Outbox, style: str) -> None:
        vars(self)["write"] = partial(outbox.write, style=style)  # one call fewer for each piece

    def writable(self) -> bool:
        return True
