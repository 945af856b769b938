"""One experiment on the page: its buttons, readouts and panels, and its channel to the engine."""

from asyncio import Future
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.numbers import show_number
from tabtrain.page import dom, notices
from tabtrain.page.route import Route
from tabtrain.page.slot import Slot
from tabtrain.protocol.messages import (
    A,
    Ask,
    Command,
    Open,
    Readout,
    Readouts,
    Request,
    RunState,
    Seen,
    Setup,
    Snapshot,
    Steer,
    SteerAction,
)
from tabtrain.protocol.panels import Form, Panel

_TOGGLE_LABELS = {"running": "Pause", "paused": "Resume"}


def _readout_text(value: float | str | None, style: str) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    return f"{value:.1%}" if style == "percent" else show_number(value, int(style or 4))


@dataclass
class _Pending:
    request: Request[Any]
    serial: int
    future: Future[Any]


class Bench:
    def __init__(
        self,
        route: Route,
        name: str,
        root: dom.Element,
        send: Callable[[Command], None],
        decorate: Callable[[str, Panel | None], Panel | None],
        state_changed: Callable[[], None],
    ) -> None:
        self.channel, self.root = f"{route.name}/{name}", root
        self.state: RunState = "idle"
        self.setup: Setup | None = None
        self.run = 0  # names the present run: the serial number of the command that opened it
        self.problems: dict[str, str] = {}
        self.slots = {
            name: Slot(node, partial(decorate, name))
            for name, node in dom.by_attribute(root, "data-panel").items()
        }
        self.forms = dom.by_attribute(root, "data-ask")
        # Adds to a setup what must stay out of the settings, and so out of the address.
        self.complete: Callable[[Setup], Setup] = lambda setup: setup
        self._route, self._send, self._state_changed = route, send, state_changed
        self._pending: dict[str, _Pending] = {}
        self._holding = False
        self._deferred: tuple[SteerAction, bool] | None = None
        # Serial numbers: of the last command, the last change of run, and the last change of state.
        self._serial = self._opened = self._steered = 0
        self._outputs = {node.name: node for node in dom.find_all(root, "output[name]")}
        self._readouts: Readouts = {}
        self._problem_nodes = dom.by_attribute(root, "data-problem")
        self._status = root.querySelector(".status")
        self._progress = root.querySelector("progress")
        self._toggle = root.querySelector("[data-action=train]")
        self._train_label = self._toggle.textContent if self._toggle else ""

    def _next_serial(self) -> int:
        self._serial += 1
        self.root.toggleAttribute("data-waiting", True)
        return self._serial

    @property
    def has_trained(self) -> bool:
        return self.state != "idle"

    def open(self, setup: Setup, run: int = 0) -> None:
        """Begin a new run or, given one, carry it on under this setup."""
        self.setup, self._steered = setup, self._next_serial()
        replaced, self.run = self.run, run or self._serial
        setup, panels = self.complete(setup), list(self.slots)
        self._send(Open(self.channel, self._serial, setup, panels, self.run, self._route.is_lesson))
        if self.run != replaced:
            self._opened, self.problems, self._deferred = self._serial, {}, None
            self.enter("idle")
            for pending in self._pending.values():
                self.ask(pending.request)
                pending.serial = self._serial
        for form in self.forms.values():
            self.ask_form(form)

    def steer(self, action: SteerAction, full_speed: bool = False) -> None:
        if self._holding:
            self._deferred = action, full_speed
        else:
            self._steered = self._next_serial()
            self._send(Steer(self.channel, self._serial, action, full_speed))
        self.enter("running" if action == "play" else "paused")

    def hold(self) -> None:
        """Defer a press of Train until `release`, since its data is still on the way."""
        self._holding = True

    def release(self) -> tuple[SteerAction, bool] | None:
        """Returns the arguments of the `steer` that was deferred, if any."""
        held, self._deferred, self._holding = self._deferred, None, False
        return held

    def ask(self, request: Request[Any]) -> None:
        self._send(Ask(self.channel, self._next_serial(), request))

    async def request(self, request: Request[A]) -> A:
        """Ask, and wait until the answer and its panels have come. A problem is a TabtrainError.

        A new setup does not lose the request: it is asked again, so it must bear repeating.
        """
        self.ask(request)
        if older := self._pending.get(request.topic):
            older.future.cancel()
        pending = self._pending[request.topic] = _Pending(request, self._serial, Future())
        try:
            answer: A = await pending.future
            return answer
        finally:
            if self._pending.get(request.topic) is pending:
                del self._pending[request.topic]

    def abandon_requests(self) -> None:
        for pending in self._pending.values():
            pending.future.cancel()
        self._pending.clear()

    def _settle_requests(self, snapshot: Snapshot) -> None:
        for topic, pending in self._pending.items():
            is_awaited = pending.serial > snapshot.serial or topic in snapshot.unanswered
            if is_awaited or pending.future.done():
                continue
            if problem := self.problems.get(topic):
                pending.future.set_exception(TabtrainError(problem))
            else:
                pending.future.set_result(snapshot.answers.get(topic))

    def ask_form(self, form: dom.Element) -> None:
        fields = dom.find_all(form, "input[name], select[name], textarea[name]")
        self.ask(self._route.forms[form.dataset.ask]({each.name: each.value for each in fields}))

    @property
    def needs_restart(self) -> bool:
        return self.state in ("done", "diverged") or "" in self.problems

    def enter(self, state: RunState) -> None:
        self.state = self.root.dataset.state = state
        if self._toggle:
            dom.set_text(self._toggle, _TOGGLE_LABELS.get(state, self._train_label))
        self._state_changed()

    def show(self, snapshot: Snapshot) -> None:
        if snapshot.serial < self._opened:
            return
        for name, panel in snapshot.panels.items():
            slot = self.slots[name]
            is_new_form = isinstance(panel, Form) and panel != slot.panel
            slot.show(panel)
            if is_new_form:
                self.ask_form(slot.root.closest("[data-ask]"))
        self.show_readouts({**dict.fromkeys(self._readouts), **snapshot.readouts})
        self._readouts = snapshot.readouts
        self.problems = snapshot.problems
        for topic, node in self._problem_nodes.items():
            notices.show_state(node, self.problems.get(topic, ""))
        # Only the end of a run that someone asked for is worth a toast.
        is_news = snapshot.state == "done" != self.state and not self._route.always_training
        show_status = notices.show_state if is_news else notices.show_progress
        if (status := "" if "" in self.problems else snapshot.status) != self._status.textContent:
            show_status(self._status, status)
        if self._progress:
            self._progress.value = snapshot.progress
        if snapshot.serial >= self._steered and not self._deferred:
            self.enter(snapshot.state)
        self._settle_requests(snapshot)
        self.root.toggleAttribute("data-waiting", snapshot.busy or snapshot.serial < self._serial)
        if self.state == "running" and dom.prefers_stillness():
            dom.after(1, self.ask_for_more)  # a picture a second, in place of an animation
        else:
            dom.on_next_frame(self.ask_for_more)

    def show_readouts(self, readouts: Mapping[Readout, float | str | None]) -> None:
        for name, value in readouts.items():
            if (output := self._outputs.get(name)) and (
                value is None or value != self._readouts.get(name)
            ):
                output.textContent = _readout_text(value, output.getAttribute("data-format") or "")
                if value is None:
                    output.removeAttribute("data-value")
                else:
                    output.setAttribute("data-value", str(value))

    def say(self, status: str) -> None:
        notices.show_progress(self._status, status)

    def ask_for_more(self) -> None:
        if self.root.isConnected:  # a route that is away trains on without drawing
            self._send(Seen(self.channel))
