"""The hooks through which a widget joins a route. A route lists its own in page/widgets.py."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tabtrain.protocol.handlers import serves
from tabtrain.protocol.messages import Snapshot
from tabtrain.protocol.panels import Panel
from tabtrain.protocol.settings import Values

if TYPE_CHECKING:
    from tabtrain.page.view import View

Handler = TypeVar("Handler", bound=Callable[[Any], None] | Callable[[Any, Any], None])


def action(*names: str) -> Callable[[Handler], Handler]:
    """The method runs when an element with such a data-action is clicked, and may take it."""
    return lambda method: serves(method, names)


class Widget:
    def __init__(self, view: View) -> None:
        self.view = view

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in vars(cls):
            if name.startswith("on_") and name not in vars(Widget):
                raise TypeError(f"{cls.__name__}.{name} is for no event that the page listens to.")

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

    # The DOM events that the page listens to. They come while the widget's route is shown.
    def on_click(self, event: Any) -> None: ...
    def on_change(self, event: Any) -> None: ...
    def on_input(self, event: Any) -> None: ...
    def on_submit(self, event: Any) -> None: ...
    def on_keydown(self, event: Any) -> None: ...
    def on_contextmenu(self, event: Any) -> None: ...
    def on_pointerdown(self, event: Any) -> None: ...
    def on_pointermove(self, event: Any) -> None: ...
    def on_pointerup(self, event: Any) -> None: ...
    def on_pointercancel(self, event: Any) -> None: ...
    def on_dragover(self, event: Any) -> None: ...
    def on_dragleave(self, event: Any) -> None: ...
    def on_drop(self, event: Any) -> None: ...
    def on_paste(self, event: Any) -> None: ...


EVENT_TYPES = [name.removeprefix("on_") for name in vars(Widget) if name.startswith("on_")]
