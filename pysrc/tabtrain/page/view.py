"""A route on the page: its settings, their controls, its benches and its widgets."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from tabtrain.page import dom
from tabtrain.page.address import read_address, write_address
from tabtrain.page.address_bar import replace_address
from tabtrain.page.bench import Bench
from tabtrain.page.controls import Controls
from tabtrain.page.history import History
from tabtrain.page.route import Route
from tabtrain.page.widget import Widget
from tabtrain.protocol.handlers import serve, served_by
from tabtrain.protocol.messages import Command, Setup, Snapshot
from tabtrain.protocol.panels import Panel
from tabtrain.protocol.settings import Values

W = TypeVar("W", bound=Widget)
BENCH_ACTIONS = ("reset", "train", "step")


class Checkpoint(NamedTuple):
    """A lesson's state, as its history keeps it."""

    values: Values
    runs: dict[Bench, int]


def _navigation_link(route: str) -> dom.Element:
    """It holds the route's latest address."""
    return dom.document.querySelector(f"nav [data-to={route}]")


class View:
    """A lesson's settings and runs are in its history. Other routes record their own changes."""

    def __init__(
        self,
        route: Route,
        root: dom.Element,
        widgets: Sequence[type[Widget]],
        send: Callable[[Command], None],
    ) -> None:
        self.route, self.root = route, root
        self.values: Values = {}
        self.unlinked: set[str] = set()  # settings whose values the address leaves out
        self.history = History()
        self.bookmark: Checkpoint | None = None  # a link to its settings brings its runs back too
        self._is_mid_drag = self._has_offered_undo = False
        self.benches = {
            name: Bench(route, name, node, send, self._decorate, self._publish_state)
            for name, node in dom.by_attribute(root, "data-bench").items()
        }
        self._latest = next(iter(self.benches.values()), None)  # whose state is the route's
        self._controls = Controls(route, root)
        self._link_problems = root.querySelector(".link-problems")
        self._widgets: dict[type[Widget], Widget | None] = dict.fromkeys(widgets)
        self.widgets: list[Widget] = []  # none gets an event until all are made
        self.widgets = [self.widget(kind) for kind in widgets]

    @property
    def bench(self) -> Bench:
        return self.benches["main"]

    def widget(self, kind: type[W]) -> W:
        """It is made on first use, so that any widget can connect to another as it starts."""
        listed = next(each for each in self._widgets if issubclass(each, kind))
        widget = self._widgets[listed] = self._widgets[listed] or listed(self)
        return cast(W, widget)

    def _decorate(self, name: str, panel: Panel | None) -> Panel | None:
        for widget in self.widgets:
            panel = widget.decorate(name, panel)
        return panel

    def follow(self, address: str, edited: tuple[dom.Element, ...] = ()) -> None:
        """Take the settings from an address, and from any fields that were edited before now."""
        values, problems = read_address(self.route, address)
        self.unlinked = {n for n in self.unlinked if values[n] == self.route.setting(n).default}
        values |= {name: self.values[name] for name in self.unlinked}
        self._link_problems.textContent = " ".join(problems)
        for field in edited:
            values = self.route.changed(values, self._controls.read(field))
        as_typed = self._controls.refused() if edited else ()
        self._apply_link(values, "Opened a link", as_typed)
        self._write_address(in_bar=bool(edited))
        self._publish_state()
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

    def adopt(self, values: Values, label: str) -> None:
        """Take all the settings at once, as from a link. The caller shows the way back."""
        self._apply_link(values, label, quiet=True)
        self._write_address()

    def _apply_link(
        self, values: Values, label: str, as_typed: Collection[str] = (), quiet: bool = False
    ) -> None:
        """A link gives the run that it spells, even where an edit would carry on."""
        runs = dict.fromkeys(self._new_setups(values), 0)
        if self.bookmark and self.bookmark.values == values != self.values:
            runs, quiet = self.bookmark.runs, True
        if runs and self.values and self.route.is_lesson:
            self.history.record(label, self, quiet=quiet)
        self._apply(values, runs, as_typed)

    def change(self, changes: Values, final: bool = True, label: str = "") -> None:
        """Change some settings. A drag is one change, which reaches the address once `final`."""
        values = self.changed(changes)
        if changes and not self._is_mid_drag and (setups := self._new_setups(values)):
            self._is_mid_drag = True
            self._record(
                label or f"Changed “{self.route.setting(next(iter(changes))).label}”",
                ends_a_run=any(
                    bench.has_trained and not setup.continues(bench.setup)
                    for bench, setup in setups.items()
                ),
            )
        self._is_mid_drag &= not final
        self._apply(values, {}, as_typed=self._controls.refused().keys() - changes.keys())
        if final:
            self._write_address()

    def _new_setups(self, values: Values) -> dict[Bench, Setup]:
        """Those that these settings would change."""
        setups = {bench: self.route.setups[name](values) for name, bench in self.benches.items()}
        return {bench: setup for bench, setup in setups.items() if setup != bench.setup}

    def _record(self, label: str, ends_a_run: bool) -> None:
        """Ending runs is what one does in a lesson, so Undo is pointed out only for the first."""
        if self.route.is_lesson:
            self.history.record(label, self, quiet=self._has_offered_undo or not ends_a_run)
            self._has_offered_undo |= ends_a_run

    def capture(self) -> Checkpoint:
        return Checkpoint(self.values, {bench: bench.run for bench in self.benches.values()})

    def restore(self, checkpoint: Checkpoint) -> None:
        self._is_mid_drag = False
        tools = {name: self.values[name] for name in self.route.tools}
        self._apply(checkpoint.values | tools, checkpoint.runs)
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

    def _apply(
        self, values: Values, runs: dict[Bench, int], as_typed: Collection[str] = ()
    ) -> None:
        """`runs` gives some benches a run, or 0 for a new one. Controls `as_typed` are kept."""
        before, self.values = self.values, values
        self._controls.show(values, before, as_typed)
        for name, bench in self.benches.items():
            setup = self.route.setups[name](values)
            if not bench.setup or runs.get(bench, bench.run) != bench.run:
                self._open(bench, setup, runs.get(bench, 0))
            elif setup != bench.setup:
                self._open(bench, setup, bench.run if setup.continues(bench.setup) else 0)
            elif bench.state == "running" and values.get("pace") != before.get("pace"):
                self._play(bench)
        for widget in self.widgets:
            widget.settings_changed()
        self._controls.revert_hidden(values)

    def _open(self, bench: Bench, setup: Setup, run: int = 0) -> None:
        bench.open(setup, run)
        if self.route.always_training:
            self._play(bench)

    def _play(self, bench: Bench) -> None:
        full_speed = self.values.get("pace") == "max" or dom.prefers_stillness()
        bench.steer("play", full_speed)

    def _publish_state(self) -> None:
        if self._latest and self.root.isConnected:
            dom.html.dataset.run = self._latest.state

    def restart(self, bench: Bench) -> None:
        """Set the bench up afresh, with the present settings."""
        assert bench.setup
        if bench.has_trained:
            self._record("Started the run again", ends_a_run=True)
        self._open(bench, bench.setup)

    def train(self, bench: Bench, one_step: bool = False) -> None:
        """Start or carry on, unless one of this bench's own controls holds a refused value."""
        for control in self._controls.refused().values():
            if self._bench_of(control.root) is bench:
                control.focus()
                return
        self._latest = bench
        if bench.needs_restart:
            self.restart(bench)
        if one_step:
            bench.steer("step")
        else:
            self._play(bench)

    def receive(self, snapshot: Snapshot) -> None:
        self.benches[snapshot.channel.partition("/")[2]].show(snapshot)
        for widget in self.widgets:
            widget.received(snapshot)

    def engine_changed(self, status: str, restarted: bool) -> None:
        for bench in self.benches.values():
            if restarted and bench.setup:
                self._open(bench, bench.setup)
            if dom.html.dataset.engine == "failed":
                bench.enter("idle")
            if dom.html.dataset.engine != "ready":
                bench.say(status)
        for widget in self.widgets if restarted else ():
            widget.engine_started()

    def handle(self, event: Any) -> None:
        kind, target = event.type, event.target
        if kind in ("pointerdown", "keydown"):  # a slider that ends where it began is never final
            self._is_mid_drag = False
        if kind == "click" and (button := target.closest("[data-action]")):
            self._act(button.dataset.action, button, repeat=event.detail > 1)
        elif kind in ("change", "input", "submit"):
            self._edit(kind, target)
        for widget in self.widgets:
            getattr(widget, f"on_{kind}")(event)

    def _bench_of(self, target: dom.Element) -> Bench | None:
        return self.benches.get(dom.attribute(target, "data-bench") or "main")

    def _edit(self, kind: str, target: dom.Element) -> None:
        if target.closest("[data-setting]"):
            # Half-typed text is not a setting yet, but a slider in motion is.
            is_meant = kind == "change" or target.type == "range"
            if is_meant and (changes := self._controls.read(target)):
                self.change(changes, final=kind == "change")
        elif (form := target.closest("[data-ask]")) and (bench := self._bench_of(form)):
            bench.ask_form(form)

    def _act(self, action: str, button: dom.Element, repeat: bool) -> None:
        # The second half of a double click would undo the first, as Train turns into Pause.
        bench = self._bench_of(button)
        if bench and action in BENCH_ACTIONS and not (repeat and action == "train"):
            self._operate(bench, action)
        handlers = [widget for widget in self.widgets if action in served_by(type(widget))]
        if not handlers and action not in BENCH_ACTIONS:
            raise LookupError(f"No widget of #/{self.route.name} has the action {action!r}.")
        for widget in handlers:
            serve(widget, action, button)

    def _operate(self, bench: Bench, action: str) -> None:
        self._latest = bench
        if action == "reset":
            self.restart(bench)
        elif action == "train" and bench.state == "running":
            bench.steer("pause")
        else:
            self.train(bench, one_step=action == "step")
