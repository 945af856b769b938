"""One experiment on the page: its buttons, readouts and panels, and its channel to the engine."""

from asyncio import Future
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.slot import Slot
from tabtrain.protocol.messages import (
    Ask,
    Command,
    Control,
    Delivery,
    Open,
    Readouts,
    RunState,
    Seen,
    Snapshot,
)
from tabtrain.protocol.numbers import show_number
from tabtrain.protocol.panels import Form, Panel
from tabtrain.protocol.recipe import Recipe

Action = Literal["play", "pause", "step"]
_TOGGLE_LABELS = {"running": "Pause", "paused": "Resume"}


def _readout_text(value: float | str | None, style: str) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    return f"{value:.1%}" if style == "percent" else show_number(value, int(style or 4))


@dataclass
class _Request:
    values: dict[str, str]
    data: bytes
    serial: int
    answer: Future[bytes]
    delivered: bytes = b""


class Bench:
    def __init__(
        self,
        channel: str,
        root: dom.Element,
        send: Callable[[Command], None],
        decorate: Callable[[str, Panel | None], Panel | None],
    ) -> None:
        self.channel, self.root = channel, root
        self.state: RunState = "idle"
        self.recipe: Recipe | None = None
        self.problems: dict[str, str] = {}
        self.slots = {
            name: Slot(node, partial(decorate, name))
            for name, node in dom.by_attribute(root, "data-panel").items()
        }
        self.forms = dom.by_attribute(root, "data-ask")
        # Adds to a recipe what must stay out of the settings, and so out of the address.
        self.complete: Callable[[Recipe], Recipe] = lambda recipe: recipe
        self._send = send
        self._requests: dict[str, _Request] = {}
        self._holding = False
        self._held: tuple[Action, bool] | None = None
        self._serial = self._opened = self._controlled = 0
        self._outputs = {node.name: node for node in dom.find_all(root, "output[name]")}
        self._readouts: Readouts = {}
        self._notes = dom.by_attribute(root, "data-problem")
        self._status = root.querySelector(".status")
        self._progress = root.querySelector("progress")
        self._toggle = root.querySelector("[data-action=train]")
        self._train_label = self._toggle.textContent if self._toggle else ""

    def _next_serial(self) -> int:
        self._serial += 1
        self.root.toggleAttribute("data-waiting", True)
        return self._serial

    def open(self, recipe: Recipe, fresh: bool = True) -> None:
        self.recipe, self._controlled = recipe, self._next_serial()
        self._send(Open(self.channel, self._serial, self.complete(recipe), list(self.slots), fresh))
        if fresh:
            self._opened, self.problems, self._held = self._serial, {}, None
            self.enter("idle")
            for question, request in self._requests.items():
                self.ask(question, request.values, request.data)
                request.serial = self._serial
        for form in self.forms.values():
            self.ask_form(form)

    def control(self, action: Action, full_speed: bool = False) -> None:
        if self._holding:
            self._held = action, full_speed
        else:
            self._controlled = self._next_serial()
            self._send(Control(self.channel, self._serial, action, full_speed))
        self.enter("running" if action == "play" else "paused")

    def hold(self) -> None:
        """Keep a press of Train back until `release`, since its data is still on the way."""
        self._holding = True

    def release(self) -> tuple[Action, bool] | None:
        """Returns the arguments of the `control` that was kept back, if any."""
        held, self._held, self._holding = self._held, None, False
        return held

    def ask(self, question: str, values: dict[str, str] | None = None, data: bytes = b"") -> None:
        self._send(Ask(self.channel, self._next_serial(), question, values or {}, data))

    async def request(self, question: str, values: dict[str, str], data: bytes = b"") -> bytes:
        """Ask, and wait for the file that answers, if any. A problem is a TabtrainError.

        A new recipe does not lose the question: it is asked again, so it must bear repeating.
        """
        self.ask(question, values, data)
        if older := self._requests.get(question):
            older.answer.cancel()
        request = self._requests[question] = _Request(values, data, self._serial, Future())
        try:
            return await request.answer
        finally:
            if self._requests.get(question) is request:
                del self._requests[question]

    def deliver(self, delivery: Delivery) -> None:
        if request := self._requests.get(delivery.question):
            request.delivered = delivery.data

    def abandon_requests(self) -> None:
        for request in self._requests.values():
            request.answer.cancel()
        self._requests.clear()

    def _answer_requests(self, serial: int) -> None:
        for question, request in self._requests.items():
            if request.serial > serial or request.answer.done():
                continue
            if question in self.problems:
                request.answer.set_exception(TabtrainError(self.problems[question]))
            else:
                request.answer.set_result(request.delivered)

    def ask_form(self, form: dom.Element) -> None:
        fields = dom.find_all(form, "input[name], select[name]")
        self.ask(form.dataset.ask, {field.name: field.value for field in fields})

    @property
    def needs_restart(self) -> bool:
        return self.state in ("done", "diverged") or "" in self.problems

    def enter(self, state: RunState) -> None:
        self.state = self.root.dataset.state = state
        if self._toggle:
            dom.set_text(self._toggle, _TOGGLE_LABELS.get(state, self._train_label))

    def show(self, snapshot: Snapshot) -> None:
        if snapshot.serial < self._opened:
            return
        for name, panel in snapshot.panels.items():
            slot = self.slots[name]
            is_new_form = isinstance(panel, Form) and panel != slot.panel
            slot.show(panel)
            if is_new_form:
                self.ask_form(slot.root.closest("[data-ask]"))
        self.show_readouts(dict.fromkeys(self._readouts) | snapshot.readouts)
        self._readouts = snapshot.readouts
        self.problems = snapshot.problems
        for question, note in self._notes.items():
            dom.set_text(note, self.problems.get(question, ""))
        dom.set_text(self._status, "" if "" in self.problems else snapshot.status)
        if self._progress:
            self._progress.value = snapshot.progress
        if snapshot.serial >= self._controlled and not self._held:
            self.enter(snapshot.state)
        if not snapshot.busy:
            self._answer_requests(snapshot.serial)
        self.root.toggleAttribute("data-waiting", snapshot.busy or snapshot.serial < self._serial)
        if self.state == "running" and dom.prefers_stillness():
            dom.after(1, self.ask_for_more)  # a picture a second, in place of an animation
        else:
            dom.on_next_frame(self.ask_for_more)

    def show_readouts(self, readouts: dict[str, float | str | None]) -> None:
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
        dom.set_text(self._status, status)

    def ask_for_more(self) -> None:
        if self.root.isConnected:  # a route that is away trains on without drawing
            self._send(Seen(self.channel))
