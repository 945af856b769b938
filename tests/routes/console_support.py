"""The console's runner, outside a browser."""

import sys

from tabtrain.core.callbacks import watchers
from tabtrain.protocol.wire import decode, encode
from tabtrain.routes.console.engine.outbox import Outbox
from tabtrain.routes.console.engine.runner import Runner
from tabtrain.routes.console.messages import (
    Finished,
    Gap,
    Text,
)
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.transcript import Transcript


class Session:
    """A runner whose reports cross the wire, with a clock that only the test moves."""

    def __init__(self, folder):
        self.reports, self.timers, self.now = [], [], 0.0
        self.number = 1  # past the first run, which would forget `session`
        outbox = Outbox(self._receive, lambda _, act: self.timers.append(act), lambda: self.now)
        self.runner = Runner(outbox, folder, lambda: None)
        self.runner.module.session = self

    def _receive(self, report):
        self.reports.append(decode(encode(report)))

    def of(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]

    @property
    def text(self):
        shown = Transcript()
        for report in self.of(Text | Gap):
            shown.add(report)
        return "".join(block.output.text for block in shown.blocks)

    @property
    def outcome(self):
        return self.reports[-1].outcome

    def run(self, code):
        self.reports.clear()
        self.number += 1
        streams = sys.stdin, sys.stdout, sys.stderr, sys.displayhook
        try:
            # Stepped directly, since Playwright may have an event loop running in this thread.
            list(self.runner.run(code, self.number).__await__())
        finally:
            sys.stdin, sys.stdout, sys.stderr, sys.displayhook = streams
            watchers.clear()
        assert all(map(is_well_formed, self.reports))
        assert isinstance(self.reports[-1], Finished)
        return self.text
