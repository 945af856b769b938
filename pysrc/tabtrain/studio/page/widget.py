"""A widget of a studio, which has one bench."""

from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Snapshot


class StudioWidget(Widget):
    SHOWS = ""  # the name of a panel, for `show_panel`
    _shown: object = None

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.bench = view.bench

    def panel(self, name: str) -> Any:
        return self.bench.slots[name].panel

    def show_panel(self, panel: Any) -> None:
        """Called when that panel has changed, or gone."""

    def received(self, snapshot: Snapshot) -> None:
        if self.SHOWS and (panel := self.panel(self.SHOWS)) != self._shown:
            self._shown = panel
            self.show_panel(panel)
