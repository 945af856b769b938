"""Shows a run's output and its live chart, at most once a frame."""

from base64 import b64encode

from tabtrain.page import dom
from tabtrain.page.slot import Slot, grid_element
from tabtrain.protocol.panels import Chart
from tabtrain.routes.console.messages import Frame, Gap, Output, Text
from tabtrain.routes.console.page.transcript import Transcript

_NEAR_THE_END = 40  # pixels, within which the log follows new output


def _element(output: Output) -> dom.Element:
    if isinstance(output, Text):
        return dom.element("pre", output.text, class_=output.style)
    if isinstance(output, Frame):
        parts = [grid_element(output.grid), dom.element("figcaption", output.caption)]
        return dom.element("figure", parts)
    url = f"data:image/png;base64,{b64encode(output.png).decode()}"
    # With the size from its header, it takes its room before it is decoded.
    width, height = (int.from_bytes(output.png[at : at + 4]) for at in (16, 20))
    picture = dom.element("img", src=url, alt=output.description, width=width, height=height)
    save = dom.element("a", "Save the picture", class_="button", href=url, download="figure.png")
    return dom.element("figure", [picture, save])


class Log:
    def __init__(self, root: dom.Element) -> None:
        self.node = root.querySelector("[role=log]")
        self._slot = Slot(root.querySelector("[data-panel=loss]"))
        self._transcript = Transcript()
        self._cut = dom.element("p", "Earlier output is not shown.", class_="cut")
        self._shown: list[dom.Element] = []
        self._chart: Chart | None = None
        self._draw_soon = dom.once_a_frame(self.draw)

    def clear(self) -> None:
        self._transcript.clear()
        self._chart = None
        self.draw()

    def reveal(self) -> None:
        """On a phone, the output is below the editor and may be out of sight."""
        if self.node.getBoundingClientRect().top > dom.window.innerHeight - _NEAR_THE_END:
            dom.scroll_to(self.node)

    def add(self, report: Output | Gap | Chart) -> None:
        if isinstance(report, Chart):
            self._chart = report
        elif isinstance(report, Gap):
            self._transcript.clear(cut=True)
        else:
            self._transcript.add(report)
        self._draw_soon()

    def draw(self) -> None:
        log = self.node
        following = log.scrollHeight - log.scrollTop - log.clientHeight < _NEAR_THE_END
        if self._chart is not self._slot.panel:
            self._slot.show(self._chart)
        nodes = [self._cut] if self._transcript.cut else []
        for block in self._transcript.blocks:
            block.node = block.node or _element(block.output)
            nodes.append(block.node)
        # Nodes that stay are left in place, and so keep their focus and selection.
        wanted, present = set(map(id, nodes)), set(map(id, self._shown))
        for node in self._shown:
            if id(node) not in wanted:
                node.remove()
        after = None
        for node in reversed(nodes):
            if id(node) not in present:
                log.insertBefore(node, after)
            after = node
        self._shown = nodes
        if following:
            log.scrollTop = log.scrollHeight
