"""The picture that is being looked at, with the network's guesses and its evidence."""

import math

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.routes.pictures.messages import Guess, Look
from tabtrain.routes.pictures.page.backbone import Backbone
from tabtrain.routes.pictures.page.squares import Square, decode, pixels_of
from tabtrain.studio.page.section import Section
from tabtrain.words import clipped

_DARKEST = 0.6  # the shade over a place with no evidence


class Stage(Section):
    """Its mode is "", "camera", "sketch", "photo" or "example".

    It calls stage_changed(mode) on each widget that has that method.
    """

    PART = "stage"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.mode, self.name = "", ""
        self.square: Square | None = None
        self._is_due = False  # the square has changed since the engine was last asked
        self._looks = 0
        self._photo, self._shade = (self.find(f"canvas.{name}") for name in ("photo", "evidence"))
        self._rows = [list(row.children) for row in dom.find_all(self.root, ".guesses li")]
        self._shown_names: list[str] = []

    def enter(self, mode: str) -> None:
        self.cancel()
        self.say()
        self.mode = self.bench.root.dataset.mode = mode
        self.square, self._is_due = None, False
        self.root.toggleAttribute("data-guessed", False)
        for widget in self.view.widgets:
            widget.dispatch("stage_changed", mode)

    def show_file(self, blob: dom.Element, name: str, mode: str = "photo") -> None:
        self.enter(mode)
        self.start(self._decode(blob, name))

    async def _decode(self, blob: dom.Element, name: str) -> None:
        try:
            square = await decode(blob, name)
        except TabtrainError as error:
            self.bench.root.dataset.mode = self.mode = ""
            raise TabtrainError(f"{clipped(name)} cannot be shown: {error}.") from None
        self._paint(square, name)
        await self._look()

    def _paint(self, square: Square, name: str) -> None:
        self.square, self.name, self._is_due = square, name, True
        self._photo.getContext("2d").drawImage(square, 0, 0)
        self._photo.ariaLabel = clipped(name)

    def show_square(self, square: Square, name: str) -> None:
        self.enter("photo")
        self._paint(square, name)
        self.look_at(square, name)

    def look_at(self, square: Square, name: str) -> None:
        """While the engine is busy with one square, only the newest waits."""
        self.square, self.name, self._is_due = square, name, True
        if not self.busy:
            self.start(self._look())

    async def _look(self) -> None:
        await self.view.widget(Backbone).ensure()
        while self._is_due and self.square is not None:
            self._is_due = False
            self._show(await self.bench.request(Look(pixels_of(self.square))))

    def _show(self, guess: Guess) -> None:
        names = [clipped(name, 40) for name in guess.names]
        for place, (label, bar, share) in enumerate(self._rows):
            if names != self._shown_names:
                label.parentElement.hidden = place >= len(names)
                label.textContent = names[place] if place < len(names) else ""
            if place < len(names):
                bar.value, share.textContent = guess.chances[place], f"{guess.chances[place]:.0%}"
        self._shown_names = names
        dom.set_text(self.find(".unfamiliar"), guess.remark)
        side, shade = math.isqrt(len(guess.evidence)), bytearray(4 * len(guess.evidence))
        shade[3::4] = (round(_DARKEST * (255 - each)) for each in guess.evidence)
        picture = dom.window.ImageData.new(side, side)
        picture.data.assign(shade)
        self._shade.width = self._shade.height = side
        self._shade.getContext("2d").putImageData(picture, 0, 0)
        self._looks += 1
        self.root.setAttribute("data-guessed", self._looks)

    def model_replaced(self, copy: object) -> None:
        if self.square is not None:
            self.look_at(self.square, self.name)

    def engine_started(self) -> None:
        self.cancel()


WIDGET = Stage
