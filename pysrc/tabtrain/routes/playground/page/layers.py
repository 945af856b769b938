"""The network diagram, and the buttons above its columns that add and remove layers and units."""

from tabtrain.page import dom
from tabtrain.page.charts.network import fitted
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.protocol.panels import Chart, Panel
from tabtrain.words import counted

_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32, 48, 64)  # that the buttons step through


class LayerEditor(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        root = view.root
        self._canvas = view.bench.slots["network"].root.querySelector("canvas")
        self._columns = dom.find_all(root, "[data-layer]")
        self._count = root.querySelector(".layer-count")
        self._buttons = dom.find_all(root, "[data-action=resize]")
        self._network_only = dom.find_all(root, ".network-only")
        self._shown: object = None

    def _resized(self, button: dom.Element) -> tuple[int, ...]:
        """The layers as a button would leave them."""
        layers, more = list(self.view.values["layers"]), button.dataset.by == "more"
        if (column := dom.attribute(button, "data-layer")) is None:
            layers = [*layers, *(layers[-1:] or [4])] if more else layers[:-1]
        elif (index := int(column)) < len(layers):
            units = layers[index]
            larger, smaller = (s for s in _SIZES if s > units), (s for s in _SIZES if s < units)
            layers[index] = min(larger, default=units) if more else max(smaller, default=units)
        return tuple(layers[: len(self._columns)])

    @action("resize")
    def resize(self, button: dom.Element) -> None:
        self.view.change({"layers": self._resized(button)})

    def settings_changed(self) -> None:
        layers = self.view.values["layers"]
        polynomial = bool(getattr(self.view.bench.setup, "degree", 0))
        if self._shown == (layers, polynomial):
            return
        self._shown = layers, polynomial
        for node in self._network_only:
            node.hidden = polynomial
        dom.set_text(self._count, counted(len(layers), "hidden layer"))
        for index, column in enumerate(self._columns):
            column.hidden = index >= len(layers)
            if index < len(layers):
                dom.set_text(column.querySelector("span"), counted(layers[index], "unit"))
        for button in self._buttons:
            dom.set_disabled(button, self._resized(button) == layers)

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name == "network" and isinstance(panel, Chart) and (width := self._canvas.clientWidth):
            return fitted(panel, width, self._canvas.clientHeight)
        return panel
