"""Shows a cell's output and its live chart, at most once a frame."""

from base64 import b64decode, b64encode

from tabtrain.page import dom
from tabtrain.page.slot import Slot, grid_element
from tabtrain.routes.console.messages import Frame, Output, Picture, Text
from tabtrain.routes.console.page.transcript import Transcript

_NEAR_THE_END = 40  # pixels, within which the log follows new output


def _element(output: Output) -> dom.Element:
    if isinstance(output, Text):
        return dom.element("pre", output.text, class_=output.style)
    if isinstance(output, Frame):
        parts = [grid_element(output.grid), dom.element("figcaption", output.caption)]
        return dom.element("figure", parts)
    url = f"data:image/png;base64,{b64encode(output.png).decode()}"
    picture = dom.element("img", src=url, alt=output.description)
    if output.png[1:4] == b"PNG":  # with the size from its header, it takes its room at once
        for side, at in (("width", 16), ("height", 20)):
            picture.setAttribute(side, int.from_bytes(output.png[at : at + 4]))
    save = dom.element("a", "Save the picture", class_="button", href=url, download="figure.png")
    return dom.element("figure", [picture, save])


class Log:
    def __init__(self, cell: dom.Element, transcript: Transcript) -> None:
        self.node, self._figure = map(cell.querySelector, ("[role=log]", ".chart"))
        self._slot: Slot | None = None  # most cells never have a chart
        self._transcript = transcript
        self._cut = dom.element("p", "Earlier output is not shown.", class_="cut")
        self._shown: list[dom.Element] = []
        self.draw_soon = dom.once_a_frame(self.draw)

    def reveal(self) -> None:
        """The output is below the editor, and may be out of sight."""
        top = self.node.getBoundingClientRect().top
        if not 2 * _NEAR_THE_END < top < dom.window.innerHeight - 2 * _NEAR_THE_END:
            dom.scroll_to(self.node, "center")

    def picture_chart(self) -> None:
        """On the page's own background, so that its colours can be read in any viewer."""
        self.draw()
        if chart := self._transcript.chart:
            canvas = self._figure.querySelector("canvas")
            pen = dom.element("canvas", width=canvas.width, height=canvas.height).getContext("2d")
            pen.fillStyle = dom.window.getComputedStyle(dom.html).getPropertyValue("--surface")
            pen.fillRect(0, 0, canvas.width, canvas.height)
            pen.drawImage(canvas, 0, 0)
            png = b64decode(pen.canvas.toDataURL().partition(",")[2])
            self._transcript.chart_picture = Picture(png, chart.summary)

    def draw(self) -> None:
        log = self.node
        following = log.scrollHeight - log.scrollTop - log.clientHeight < _NEAR_THE_END
        if self._slot or self._transcript.chart:
            self._slot = self._slot or Slot(self._figure)
            if self._transcript.chart is not self._slot.panel:
                self._slot.show(self._transcript.chart)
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
        log.tabIndex = 0 if nodes else -1
        if following:
            log.scrollTop = log.scrollHeight
