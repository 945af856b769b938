"""Starts the page: one listener per event type, and one view per route that has been opened."""

import gc
from importlib import import_module
from typing import Any

from tabtrain.page import dom, notices
from tabtrain.page.history_buttons import HistoryButtons
from tabtrain.page.offline import Offline
from tabtrain.page.route import find_route
from tabtrain.page.view import View
from tabtrain.page.widget import EVENT_TYPES
from tabtrain.protocol.messages import Command, Snapshot
from tabtrain.protocol.port import Port


class App:
    def __init__(self) -> None:
        self._boot = dom.window.tabtrain
        self._main = dom.document.getElementById("main")
        self._views: dict[str, View] = {}
        self._worker = self._boot.engine
        self._port = Port(self._worker.port, self._receive)
        self._offline = Offline()

        early = [event for event in self._boot.early.splice(0) if event.target.isConnected]
        edited = tuple(event.target for event in early if event.type == "change")
        self._show_route(edited)
        for event in early:
            if event.type == "click" or not dom.attribute(event.target, "data-setting"):
                self._view.handle(event)
        handle = dom.callback(self._handle)
        for kind in EVENT_TYPES:
            dom.document.addEventListener(kind, handle)
        self._boot.onRoute = dom.callback(self._show_route)
        self._boot.onEngine = dom.callback(self._engine_changed)
        self._engine_changed()

    def _show_route(self, edited: tuple[dom.Element, ...] = ()) -> None:
        route = dom.html.dataset.route  # boot.js has already put the route's elements in place
        notices.dismiss_all()
        if route not in self._views:
            own = import_module(f"tabtrain.routes.{route}.page.widgets").WIDGETS
            root = self._main.firstElementChild
            self._views[route] = View(find_route(route), root, (*own, HistoryButtons), self._send)
        self._view = self._views[route]
        self._view.follow(dom.window.location.hash, edited)

    def _handle(self, event: Any) -> None:
        # A form must not navigate, and nor must a file that is dropped beside its target.
        if event.type in ("submit", "dragover", "drop") and not _is_text_drag(event):
            event.preventDefault()
        if event.type in ("click", "keydown") and event.isTrusted:
            notices.user_acted(event)
        if hasattr(event.target, "closest"):
            self._view.handle(event)

    def _send(self, command: Command) -> None:
        self._port.send(command)

    def _receive(self, snapshot: Snapshot) -> None:
        self._views[snapshot.channel.partition("/")[0]].receive(snapshot)

    def _engine_changed(self) -> None:
        restarted = self._boot.engine != self._worker
        if restarted:
            self._port.close()
            self._worker = self._boot.engine
            self._port = Port(self._worker.port, self._receive)
        status = dom.document.getElementById("engine-status").textContent
        for view in self._views.values():
            view.engine_changed(status, restarted)
        if dom.html.dataset.engine == "ready":
            self._offline.start()


def _is_text_drag(event: Any) -> bool:
    return event.type != "submit" and "Files" not in list(event.dataTransfer.types)


def start() -> None:
    App()
    dom.html.dataset.page = "ready"
    gc.freeze()  # what start-up made lives for ever, so the collector need not walk it
    gc.enable()
