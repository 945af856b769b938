"""Paints scenes on a canvas, in the stylesheet's colours and at the screen's own density."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from tabtrain.page import dom
from tabtrain.page.charts.geometry import FONT_SIZE, Path, Picture, Scene, Text

_DARK = dom.window.matchMedia("(prefers-color-scheme: dark)")
_DASHES = {True: dom.js_value([5, 5]), False: dom.js_value([])}
_SCRATCH = dom.element("canvas").getContext("2d")


@cache
def _token(name: str, dark: bool) -> str:
    """A CSS custom property. `dark` only keeps the two themes apart in the cache."""
    return str(dom.window.getComputedStyle(dom.html).getPropertyValue(f"--{name}")).strip()


@lru_cache(maxsize=32)
def _channel_tables(colours: Sequence[str]) -> list[bytes]:
    """For red, green, blue and alpha, a table from a raster's cell to that channel."""
    share = 256 // len(colours)
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in colours), strict=True)
    tables = [b"".join(bytes([level]) * share for level in channel) for channel in channels]
    tables.append(bytes(255 * level // (share - 1) for level in range(share)) * len(colours))
    return [table.ljust(256, b"\0") for table in tables]


@lru_cache(maxsize=64)
def _parsed(outline: str) -> dom.Element:
    return dom.window.Path2D.new(outline)


class Painter:
    def __init__(self, canvas: dom.Element, redraw: Callable[[], None]) -> None:
        self.size = (0.0, 0.0)  # in CSS pixels, and nothing while the canvas is not shown
        self._canvas, self._context = canvas, canvas.getContext("2d")
        self._dark = False

        def resized(entries: dom.Element, observer: dom.Element) -> None:
            box = entries[0].contentRect
            self.size = box.width, box.height
            redraw()

        dom.window.ResizeObserver.new(dom.callback(resized)).observe(canvas)
        _DARK.addEventListener("change", dom.callback(lambda event: redraw()))

    def paint(self, scene: Scene | None) -> None:
        if not all(self.size):
            return
        canvas, context, density = self._canvas, self._context, dom.window.devicePixelRatio
        width, height = (round(side * density) for side in self.size)
        if (canvas.width, canvas.height) != (width, height):
            canvas.width, canvas.height = width, height
        context.setTransform(density, 0, 0, density, 0, 0)
        context.clearRect(0, 0, width / density, height / density)
        if scene is None:
            return
        self._dark = _DARK.matches
        context.lineJoin = "round"
        for path in (*scene.grid, *scene.keys):
            self._path(path)
        context.save()
        context.beginPath()
        context.rect(*scene.plot)
        context.clip()
        for mark in scene.marks:
            if isinstance(mark, Path):
                self._path(mark)
            else:
                self._picture(mark)
        context.restore()
        self._texts(scene.texts)

    def _colour(self, name: str) -> str:
        return _token(name, self._dark)

    def _path(self, path: Path) -> None:
        context, outline = self._context, _parsed(path.outline)
        context.globalAlpha = path.opacity
        if path.width:
            context.strokeStyle, context.lineWidth = self._colour(path.colour), path.width
            context.setLineDash(_DASHES[path.dashed])
            context.lineCap = "butt" if path.dashed else "round"  # round dashes are slow to draw
            context.stroke(outline)
        else:
            context.fillStyle = self._colour(path.colour)
            context.fill(outline)

    def _picture(self, picture: Picture) -> None:
        raster = picture.raster
        pixels = bytearray(4 * len(raster.cells))
        for channel, table in enumerate(_channel_tables(tuple(map(self._colour, raster.colours)))):
            pixels[channel::4] = raster.cells.translate(table)
        size = raster.columns, len(raster.cells) // raster.columns
        scratch = _SCRATCH.canvas
        if (scratch.width, scratch.height) != size:
            scratch.width, scratch.height = size
        image = _SCRATCH.createImageData(*size)
        image.data.assign(pixels)
        _SCRATCH.putImageData(image, 0, 0)
        self._context.globalAlpha, self._context.imageSmoothingEnabled = (
            raster.opacity,
            raster.smooth,
        )
        self._context.drawImage(scratch, *picture.box)

    def _texts(self, texts: Sequence[Text]) -> None:
        context = self._context
        context.font, context.textBaseline = f"{FONT_SIZE}px {self._colour('font')}", "middle"
        context.globalAlpha, context.lineWidth, context.strokeStyle = 1, 4, self._colour("surface")
        context.setLineDash(_DASHES[False])
        fill_text, style = context.fillText, None
        for text in texts:
            if style != (style := (text.colour, text.align)):
                context.fillStyle, context.textAlign = self._colour(text.colour), text.align
            if text.halo:
                context.strokeText(text.text, text.x, text.y)
            fill_text(text.text, text.x, text.y)
