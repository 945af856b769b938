"""The hooks through which a widget joins a route."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tabtrain.protocol.messages import Snapshot
from tabtrain.protocol.panels import Panel
from tabtrain.protocol.settings import Values

if TYPE_CHECKING:
    from tabtrain.page.view import View


class Widget:
    """Besides these hooks, a widget may have:

    on_TYPE(event) for each event type in main.EVENTS, called while its route is shown;
    do_NAME(button), called when an element with data-action="NAME" is clicked.
    """

    def __init__(self, view: View) -> None:
        self.view = view

    def amend(self, changes: Values, from_link: bool) -> Values:
        """The changes of settings to make, given those that a control or a link asked for."""
        return changes

    def settings_changed(self) -> None:
        """Called when the route opens, and after every change."""

    def engine_started(self) -> None:
        """Called after a restart of the engine, which has forgotten everything."""

    def received(self, snapshot: Snapshot) -> None:
        """Called with each snapshot of the route's benches, once it is shown."""

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        """Change a panel just before it is drawn."""
        return panel

    def dispatch(self, hook: str, argument: Any) -> None:
        if handler := getattr(self, hook, None):
            handler(argument)
