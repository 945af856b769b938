"""A place in the page that shows one panel."""

import time
from collections.abc import Callable
from urllib.parse import quote

from tabtrain.page import dom, notices
from tabtrain.page.charts.geometry import Scene, lay_out
from tabtrain.page.charts.painter import Painter
from tabtrain.protocol.panels import Chart, Code, Field, Form, Grid, Panel, Prose

Decorate = Callable[[Panel | None], Panel | None]
_FRAME_BUDGET = 0.015  # seconds


def _own(root: dom.Element, selector: str) -> dom.Element:
    """Not one that belongs to a panel inside this one."""
    return root.querySelector(f"{selector}:not(:scope [data-panel] *)")


class Slot:
    """An element with data-panel. It holds a canvas for charts, or a .content for the rest."""

    _spent = 0.0  # by all slots in this frame, on charts that were resized or revealed

    def __init__(self, root: dom.Element, decorate: Decorate = lambda panel: panel) -> None:
        self.root = root
        self.panel: Panel | None = None
        self._decorate = decorate
        self._scene: Scene | None = None
        self._content = _own(root, ".content")
        self._is_result = root.hasAttribute("data-result")
        self._canvas = _own(root, ".frame canvas")
        self._painter = Painter(self._canvas, self._redraw_in_turn) if self._canvas else None
        self._empty_label = self._canvas.getAttribute("aria-label") if self._canvas else ""

    def show(self, panel: Panel | None) -> None:
        # Drawing an equal panel again would lose what was typed, selected or scrolled in it.
        same, self.panel = panel == self.panel and panel is not None, panel
        if not same or self._painter:
            self.redraw()

    def redraw(self) -> None:
        panel = self._decorate(self.panel)
        self.root.toggleAttribute("data-filled", panel is not None)
        if self._painter:
            self._paint(self._painter, panel if isinstance(panel, Chart) else None)
        elif isinstance(panel, Grid):
            self._content.replaceChildren(grid_element(panel))
        elif isinstance(panel, Form):
            self._content.replaceChildren(*map(field_element, panel.fields))
        elif isinstance(panel, Prose | Code) or (panel is None and self._content):
            show = notices.show_state if self._is_result else dom.set_text
            show(self._content, panel.text if panel else "")
            if isinstance(panel, Code):
                self.root.querySelector("a").href = f"#/console?code={quote(panel.text, safe='')}"

    def _redraw_in_turn(self) -> None:
        """Many charts can come into view at once, so those past a budget wait a frame."""
        if Slot._spent > _FRAME_BUDGET:
            dom.on_next_frame(self._redraw_in_turn)
            return
        if not Slot._spent:
            dom.on_next_frame(lambda: setattr(Slot, "_spent", 0.0))
        start = time.perf_counter()
        self.redraw()
        Slot._spent += time.perf_counter() - start

    def _paint(self, painter: Painter, chart: Chart | None) -> None:
        self._canvas.setAttribute("aria-label", chart.summary if chart else self._empty_label)
        self._scene = lay_out(chart, *painter.size) if chart and all(painter.size) else None
        painter.paint(self._scene)

    def locate(self, event: dom.Element) -> tuple[float, float] | None:
        """A pointer's position in the chart's own units, unless it is outside the axes."""
        scene, box = self._scene, self._canvas.getBoundingClientRect()
        x, y = event.clientX - box.left, event.clientY - box.top
        if scene and scene.x.start <= x <= scene.x.end and scene.y.end <= y <= scene.y.start:
            return scene.x.value(x), scene.y.value(y)
        return None


def field_element(field: Field) -> dom.Element:
    if field.options:
        option = dom.window.Option.new
        entry = dom.element("select", [option(label, value) for value, label in field.options])
    elif field.wide:
        entry = dom.element("textarea", rows=3)
    else:
        entry = dom.element("input", type="text", spellcheck="false", title=field.hint)
    entry.name, entry.value, entry.autocomplete = field.name, field.value, "off"
    return dom.element("label", [dom.element("span", field.label), entry], class_="control")


def grid_element(grid: Grid) -> dom.Element:
    table = dom.element("table")
    table.createTHead().insertRow().append(
        *(dom.element("th", name, scope="col") for name in grid.columns)
    )
    body = table.createTBody()
    for index, (heading, *cells) in enumerate(grid.rows):
        row = body.insertRow()
        if index == grid.marked:
            row.className = "marked"
        row.append(dom.element("th", heading, scope="row"))
        for column, text in enumerate(cells):
            cell = row.insertCell()
            cell.textContent = text
            if shade := grid.shade(index, column):
                cell.style.setProperty("--shade", shade)
    return table
