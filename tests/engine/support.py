"""Drives the engine natively, as the page would, on a clock of its own."""

import contextlib
import io
import math

from tabtrain.engine.engine import Engine
from tabtrain.page.address import read_address
from tabtrain.page.route import find_route
from tabtrain.protocol.messages import Ask, Open, Seen, Steer
from tabtrain.protocol.wire import decode, encode


def route_of(address):
    return find_route(address[2:].partition("?")[0] or "home")


def setup_for(address, bench="main"):
    lesson = route_of(address)
    values, problems = read_address(lesson, address)
    assert not problems
    return lesson.setups[bench](values)


def printed_by(code):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    return output.getvalue()


class Driver:
    def __init__(self, address=None, views=(), bench="main"):
        self.now, self.serial, self.views = 0.0, 0, views
        self.events, self.panels = [], {}
        self.engine = Engine(self._receive, lambda names, loaded: loaded(None), self._timer)
        if address:
            self.route = route_of(address)
            self.open(setup_for(address, bench))

    def _timer(self):
        self.now += 0.0001
        return self.now

    def _receive(self, snapshot):
        self.last = decode(encode(snapshot))
        self.events.append(self.last)
        self.panels |= self.last.panels

    def send(self, kind, *arguments):
        self.serial += 1
        self.engine.handle(decode(encode(kind("test", self.serial, *arguments))))

    def work(self, seconds=math.inf, watching=True):
        """Let time pass, until the engine has nothing to do."""
        end = self.now + seconds
        while self.now < end:
            self.engine.work()
            if watching:
                self.engine.handle(Seen("test"))
            if (delay := self.engine.work()) == math.inf and not self._owes_a_frame(watching):
                break
            self.now += delay if delay < math.inf else 0
        return self

    def _owes_a_frame(self, watching):
        if watching:
            self.engine.handle(Seen("test"))
        return self.engine._sessions["test"].due() < math.inf

    def open(self, setup, fresh=True, run=0, keep_earlier=False):
        self.run = run or (self.serial + 1 if fresh else self.run)
        self.send(Open, setup, self.views, self.run, keep_earlier)
        return self.work()

    def control(self, action, full_speed=True):
        self.send(Steer, action, full_speed)
        return self

    def train(self):
        """At full speed, drawing only the end."""
        return self.control("play").work(watching=False).work()

    def ask(self, form, fields):
        self.send(Ask, self.route.forms[form](fields))
        return self.work()

    def request(self, request):
        """Its answer, or None if it has none or met a problem."""
        self.send(Ask, request)
        since = len(self.events)
        answers = (each.answers.get(request.topic) for each in self.work().events[since:])
        return next((answer for answer in answers if answer is not None), None)

    @property
    def readouts(self):
        return self.last.readouts
