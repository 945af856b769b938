"""Not losing a model. The page holds its file, which outlives the engine."""

from dataclasses import dataclass
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.messages import Delivery, Snapshot
from tabtrain.routes.table.messages import MODEL_SUFFIX, ModelCard
from tabtrain.routes.table.page.base import TableWidget, chosen_file, file_stem, new_file


@dataclass
class Held:
    card: ModelCard
    in_file: bool
    key: int | None = None  # under which the browser keeps it

    @property
    def saved(self) -> bool:
        return self.in_file or self.key is not None

    @property
    def name(self) -> str:
        return file_stem(self.card.target)


class ModelWidget(TableWidget):
    PART = "model"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.current: Held | None = None
        self._previous: Held | None = None  # the last unsaved one that was replaced
        self._card: ModelCard | None = None
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _before_leaving(self, event: Any) -> None:
        if self.current and not self.current.saved:
            event.preventDefault()

    def received(self, event: Snapshot | Delivery) -> None:
        if isinstance(event, Delivery):
            self.bench.deliver(event)
        elif (card := self.panel("model")) != self._card:
            self._card = card
            if card:
                known = (self.current, self._previous)
                same = (each for each in known if each and each.card.data == card.data)
                self._hold(next(same, Held(card, card.from_file)))

    def _hold(self, held: Held | None) -> None:
        if held is self._previous:
            self._previous = None
        if self.current and self.current is not held and not self.current.saved:
            self._previous = self.current
        if held is not self.current:
            for widget in self.view.widgets:
                widget.dispatch("model_replaced", held)
        self.current = held
        self.refresh()

    def refresh(self) -> None:
        page, held = self.view.root, self.current
        self.find("[data-action=undo]").hidden = not self._previous
        if held:
            places = ["in a file"] * held.in_file + ["in this browser"] * (held.key is not None)
            unsaved = "Not saved yet: it is lost when this tab closes."
            state = f"Saved {' and '.join(places)}." if places else unsaved
            dom.set_text(page.querySelector(".saved-state"), state)
            page.querySelector("[value=tfjs]").hidden = not held.card.fits_tfjs
            page.querySelector(".tfjs-hint").hidden = held.card.fits_tfjs

    def may_replace(self) -> bool:
        if not self.current or self.current.saved:
            return True
        name = self.current.card.target[:60]
        return bool(dom.window.confirm(f"Your model of {name} is not saved. Replace it?"))

    def open(self, file: dom.Element) -> None:
        if self.may_replace():
            self.start(self.read(file))

    async def read(self, file: dom.Element) -> None:
        async with self.sent("model", file, {}):
            self.view.restart(self.bench)  # or a run under way would replace it in turn

    def _reopen(self, held: Held) -> None:
        self.start(self.read(new_file(held.card.data, held.name + MODEL_SUFFIX)))

    def engine_started(self) -> None:
        if self.current:
            self._reopen(self.current)

    def on_change(self, event: Any) -> None:
        if event.target.id == "model-file" and (file := chosen_file(event.target)):
            self.open(file)

    def do_undo(self, button: dom.Element) -> None:
        if self._previous:
            self._reopen(self._previous)
            self.view.root.querySelector("[data-action=train]").focus()

    def do_reset(self, button: dom.Element) -> None:
        self.start(self._forget())

    async def _forget(self) -> None:
        await self.bench.request("forget", {})
        if self.current:
            self._hold(None)


WIDGET = ModelWidget
