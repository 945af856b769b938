"""A route on the page: its settings, their controls, its benches and its widgets."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.address import read_address, write_address
from tabtrain.page.address_bar import replace_address
from tabtrain.page.bench import Bench
from tabtrain.page.controls import Control
from tabtrain.page.route import Route
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Command, Event, Snapshot
from tabtrain.protocol.panels import Panel
from tabtrain.protocol.settings import Values

W = TypeVar("W", bound=Widget)


def _navigation_link(route: str) -> dom.Element:
    """It holds the route's latest address."""
    return dom.document.querySelector(f"nav [data-to={route}]")


class View:
    def __init__(self, route: Route, root: dom.Element, send: Callable[[Command], None]) -> None:
        self.route, self.root = route, root
        self.values: Values = {}
        self.unlinked: set[str] = set()  # settings whose values the address leaves out
        self.benches = {
            name: Bench(f"{route.name}/{name}", node, send, self._decorate, route.forms)
            for name, node in dom.by_attribute(root, "data-bench").items()
        }
        self._latest = next(iter(self.benches.values()), None)  # whose state is the route's
        self._controls = {
            name: Control(route.setting(name), node)
            for name, node in dom.by_attribute(root, "data-setting").items()
        }
        self._conditional = [
            (node, node.dataset.when) for node in dom.find_all(root, "[data-when]")
        ]
        self._link_problems = root.querySelector(".link-problems")
        self.widgets: list[Widget] = []
        for name in route.widgets:  # one at a time, so that each can find those before it
            self.widgets.append(import_module(name, f"tabtrain.routes.{route.name}").WIDGET(self))

    @property
    def bench(self) -> Bench:
        return self.benches["main"]

    def widget(self, kind: type[W]) -> W:
        return next(widget for widget in self.widgets if isinstance(widget, kind))

    def _decorate(self, name: str, panel: Panel | None) -> Panel | None:
        for widget in self.widgets:
            panel = widget.decorate(name, panel)
        return panel

    def follow(self, address: str, keep: tuple[dom.Element, ...] = ()) -> None:
        """Take the settings from an address, and from any fields that were edited before now."""
        values, problems = read_address(self.route, address)
        self.unlinked = {n for n in self.unlinked if values[n] == self.route.setting(n).default}
        values |= {name: self.values[name] for name in self.unlinked}
        self._link_problems.textContent = " ".join(problems)
        edited = {dom.attribute(field, "data-setting") or "": field for field in keep}
        for name in edited.keys() & self._controls.keys():
            values = self.route.changed(values, self._read(name, edited[name]))
        self._apply(values, skip=self._invalid().keys() & edited.keys(), from_link=True)
        self._write_address(in_bar=bool(edited))
        for bench in self.benches.values():
            bench.ask_for_more()
        # A way to another route leads to its settings, and so to its run, as they were left.
        for link in dom.find_all(self.root, "a[data-to]"):
            link.href = _navigation_link(link.dataset.to).href

    def changed(self, changes: Values, from_link: bool = False) -> Values:
        """The settings as some changes would leave them."""
        for widget in self.widgets:
            changes = widget.amend(changes, from_link)
        return self.route.changed(self.values, changes)

    def adopt(self, values: Values) -> None:
        """Take all the settings at once, as from a link."""
        self._apply(values, skip=set(), from_link=True)
        self._write_address()

    def change(self, changes: Values, final: bool = True) -> None:
        """Change some settings. The address follows only final changes, not a drag under way."""
        self._apply(self.changed(changes), skip=self._invalid().keys() - changes.keys())
        if final:
            self._write_address()

    def correct(self, changes: Values) -> None:
        """A change that the user did not make, so what was wrong with their link stays in view."""
        problems = self._link_problems.textContent
        self.change(changes)
        self._link_problems.textContent = problems

    def _write_address(self, in_bar: bool = True) -> None:
        defaults = {name: self.route.setting(name).default for name in self.unlinked}
        address = write_address(self.route, self.values | defaults)
        _navigation_link(self.route.name).href = address
        if in_bar and self.root.isConnected:
            # What was wrong with the old address no longer matters.
            self._link_problems.textContent = ""
            dom.document.getElementById("unknown-route").hidden = True
            replace_address(address)

    def _invalid(self) -> dict[str, Control]:
        return {name: control for name, control in self._controls.items() if control.problem}

    def _apply(self, values: Values, skip: set[str], from_link: bool = False) -> None:
        before, self.values = self.values, values
        for name, control in self._controls.items():
            if name not in skip and (control.problem or not before or values[name] != before[name]):
                control.show(values[name])
        for node, condition in self._conditional:
            name, _, options = condition.partition("=")
            node.hidden = self.route.setting(name).spell(values[name]) not in options.split("|")
        for name, bench in self.benches.items():
            setup = self.route.setups[name](values)
            if setup != bench.setup:
                # A link gives the run that it spells, even where an edit would carry on.
                goes_on = bench.setup and not from_link and setup.continues(bench.setup)
                bench.open(setup, fresh=not goes_on)
                if self.route.always_training:
                    self._play(bench)
            elif bench.state == "running" and values.get("pace") != before.get("pace"):
                self._play(bench)
        for widget in self.widgets:
            widget.settings_changed()
        for name, control in self._invalid().items():
            if control.root.closest("[hidden]"):  # where nobody could put it right
                control.show(values[name])
        self._publish_state()

    def _read(self, name: str, field: dom.Element) -> Values:
        try:
            return {name: self._controls[name].read(field)}
        except TabtrainError as error:
            self._controls[name].complain(str(error))
            return {}

    def _play(self, bench: Bench) -> None:
        full_speed = self.values.get("pace") == "max" or dom.prefers_stillness()
        bench.steer("play", full_speed)

    def _publish_state(self) -> None:
        if self._latest and self.root.isConnected:
            dom.html.dataset.run = self._latest.state

    def restart(self, bench: Bench) -> None:
        """Set the bench up afresh, with the present settings."""
        assert bench.setup
        bench.open(bench.setup)
        if self.route.always_training:
            self._play(bench)
        self._publish_state()

    def train(self, bench: Bench, one_step: bool = False) -> None:
        """Start or carry on, unless one of this bench's own controls holds a refused value."""
        for control in self._invalid().values():
            if self._bench_of(control.root) is bench:
                control.focus()
                return
        if bench.needs_restart:
            self.restart(bench)
        if one_step:
            bench.steer("step")
        else:
            self._play(bench)
        self._latest = bench
        self._publish_state()

    def receive(self, event: Event) -> None:
        bench = self.benches[event.channel.partition("/")[2]]
        if not isinstance(event, Snapshot):
            bench.take_reply(event)
            return
        bench.show(event)
        for widget in self.widgets:
            widget.received(event)
        self._publish_state()

    def engine_changed(self, status: str, restarted: bool) -> None:
        for bench in self.benches.values():
            if restarted:
                self.restart(bench)
            if dom.html.dataset.engine == "failed":
                bench.enter("idle")
            if dom.html.dataset.engine != "ready":
                bench.say(status)
        for widget in self.widgets if restarted else ():
            widget.engine_started()
        self._publish_state()

    def handle(self, event: Any) -> None:
        kind, target = event.type, event.target
        if kind == "click" and (button := target.closest("[data-action]")):
            self._act(button.dataset.action, button, repeat=event.detail > 1)
        elif kind in ("change", "input", "submit"):
            self._edit(kind, target)
        for widget in self.widgets:
            widget.dispatch(f"on_{kind}", event)

    def _bench_of(self, target: dom.Element) -> Bench | None:
        return self.benches.get(dom.attribute(target, "data-bench") or "main")

    def _edit(self, kind: str, target: dom.Element) -> None:
        if name := dom.attribute(target, "data-setting"):
            # Half-typed text is not a setting yet, but a slider in motion is.
            if (kind == "change" or target.type == "range") and (
                changes := self._read(name, target)
            ):
                self.change(changes, final=kind == "change")
        elif (form := target.closest("[data-ask]")) and (bench := self._bench_of(form)):
            bench.ask_form(form)

    def _act(self, action: str, button: dom.Element, repeat: bool) -> None:
        # The second half of a double click would undo the first, as Train turns into Pause.
        if (bench := self._bench_of(button)) and not (repeat and action == "train"):
            self._operate(bench, action)
        for widget in self.widgets:
            widget.dispatch(f"do_{action}", button)

    def _operate(self, bench: Bench, action: str) -> None:
        if action == "reset":
            self.restart(bench)
        elif action == "train" and bench.state == "running":
            bench.steer("pause")
        elif action in ("train", "step"):
            self.train(bench, one_step=action == "step")
        else:
            return
        self._latest = bench
        self._publish_state()
