"""The picture that is being looked at, with the likeliest classes and a heatmap of the evidence."""

import math
from typing import Literal

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.signal import Signal
from tabtrain.page.view import View
from tabtrain.routes.pictures.messages import Classify, Prediction
from tabtrain.routes.pictures.page.backbone import BackboneDownload
from tabtrain.routes.pictures.page.squares import Square, decode, pixels_of
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.section import Section
from tabtrain.words import clipped

Mode = Literal["", "camera", "sketch", "photo", "example"]
_DARKEST = 0.6  # the shade over a place with no evidence


class Viewer(Section):
    PART = "viewer"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.mode: Mode = ""
        self.entered = Signal[Mode]()
        self.name = ""
        self.square: Square | None = None
        self._is_due = False  # the square has changed since the engine was last asked
        self._predictions = 0
        self._photo, self._shade = (self.find(f"canvas.{name}") for name in ("photo", "evidence"))
        self._rows = [list(row.children) for row in dom.find_all(self.root, ".guesses li")]
        view.widget(CurrentModel).replaced.connect(self._model_replaced)

    def enter(self, mode: Mode) -> None:
        self.cancel()
        self.say()
        self.mode = self.bench.root.dataset.mode = mode
        self.square, self._is_due = None, False
        self.root.toggleAttribute("data-guessed", False)
        for button in dom.find_all(self.root, "[aria-pressed]"):
            button.setAttribute("aria-pressed", str(button.dataset.action == mode).lower())
        self.entered.emit(mode)

    def show_file(self, blob: dom.Element, name: str, mode: Mode = "photo") -> None:
        self.enter(mode)
        self.start(self._decode(blob, name))

    async def _decode(self, blob: dom.Element, name: str) -> None:
        try:
            square = await decode(blob, name)
        except TabtrainError as error:
            self.bench.root.dataset.mode = self.mode = ""
            raise TabtrainError(f"{clipped(name)} cannot be shown: {error}.") from None
        self.square, self.name, self._is_due = square, name, True
        self._photo.getContext("2d").drawImage(square, 0, 0)
        self._photo.setAttribute("aria-label", clipped(name))
        await self._classify()

    def look_at(self, square: Square, name: str) -> None:
        """While the engine is busy with one square, only the newest waits."""
        self.square, self.name, self._is_due = square, name, True
        if not self.busy:
            self.start(self._classify())

    async def _classify(self) -> None:
        await self.view.widget(BackboneDownload).ensure()
        while self._is_due and self.square is not None:
            self._is_due = False
            self._show(await self.bench.request(Classify(pixels_of(self.square))))

    def _show(self, prediction: Prediction) -> None:
        for rank, (label, bar, percent) in enumerate(self._rows):
            label.parentElement.hidden = rank >= len(prediction.names)
            if rank < len(prediction.names):
                dom.set_text(label, prediction.names[rank])
                bar.value = probability = prediction.probabilities[rank]
                percent.textContent = f"{probability:.0%}"
        dom.set_text(self.find(".unfamiliar"), prediction.remark)
        side, shade = math.isqrt(len(prediction.heatmap)), bytearray(4 * len(prediction.heatmap))
        shade[3::4] = (round(_DARKEST * (255 - each)) for each in prediction.heatmap)
        picture = dom.window.ImageData.new(side, side)
        picture.data.assign(shade)
        self._shade.width = self._shade.height = side
        self._shade.getContext("2d").putImageData(picture, 0, 0)
        self._predictions += 1
        self.root.setAttribute("data-guessed", self._predictions)

    def _model_replaced(self, copy: object) -> None:
        if self.square is not None:
            self.look_at(self.square, self.name)

    def engine_started(self) -> None:
        self.cancel()
