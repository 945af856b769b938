"""Not losing a model. The page holds its file, which outlives the engine."""

from dataclasses import dataclass
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.messages import Snapshot
from tabtrain.studio.messages import MODEL_SUFFIX, ForgetModel, ModelCard, OpenModel
from tabtrain.studio.page.files import file_stem, new_file
from tabtrain.studio.page.section import FileSection


@dataclass
class ModelCopy:
    """The page's copy of a model, and where else it is saved."""

    card: ModelCard
    in_file: bool
    key: int | None = None  # under which the browser keeps it

    @property
    def saved(self) -> bool:
        return self.in_file or self.key is not None

    @property
    def name(self) -> str:
        return file_stem(self.card.target)


class CurrentModel(FileSection):
    """It calls these on each widget that has them, with the copy: model_replaced when it changes,
    model_opened when the user opened it, and model_saved when where it is saved may have changed.
    """

    PART = "model"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.current: ModelCopy | None = None
        self._previous: ModelCopy | None = None  # the last unsaved one that was replaced
        self._card: ModelCard | None = None
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _before_leaving(self, event: Any) -> None:
        if self.current and not self.current.saved:
            event.preventDefault()

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        if (card := self.panel("model")) != self._card:
            self._card = card
            if card:
                known = (self.current, self._previous)
                same = (each for each in known if each and each.card.data == card.data)
                self._hold(next(same, ModelCopy(card, card.from_file)))

    def _hold(self, copy: ModelCopy | None) -> None:
        if copy is self._previous:
            self._previous = None
        if self.current and self.current is not copy and not self.current.saved:
            self._previous = self.current
        if copy is not self.current:
            self._announce("model_replaced", copy)
        self.current = copy
        self.refresh()

    def _announce(self, hook: str, copy: ModelCopy | None) -> None:
        for widget in self.view.widgets:
            widget.dispatch(hook, copy)

    def refresh(self) -> None:
        for button in dom.find_all(self.view.root, "[data-action=undo]"):
            button.hidden = not self._previous
        if copy := self.current:
            places = {"in a file": copy.in_file, "in this browser": copy.key is not None}
            state = "Not saved yet: it is lost when this tab closes."
            if copy.saved:
                state = f"Saved {' and '.join(name for name in places if places[name])}."
            dom.set_text(self.view.root.querySelector(".saved-state"), state)
            self._announce("model_saved", copy)

    def may_replace(self) -> bool:
        if not self.current or self.current.saved:
            return True
        name = self.current.card.target[:60]
        return bool(dom.window.confirm(f"Your model of {name} is not saved. Replace it?"))

    def claims(self, file: dom.Element) -> bool:
        return bool(file.name.lower().endswith(MODEL_SUFFIX))

    def take(self, file: dom.Element) -> None:
        if self.may_replace():
            self.start(self.read(file))

    async def read(self, file: dom.Element, by_user: bool = True) -> None:
        async with self.transfer(file):
            await self.bench.request(OpenModel())
            self.view.restart(self.bench)  # or a run under way would replace it in turn
        if by_user:
            self._announce("model_opened", self.current)

    def _reopen(self, copy: ModelCopy, by_user: bool = True) -> None:
        self.start(self.read(new_file(copy.card.data, copy.name + MODEL_SUFFIX), by_user))

    def engine_started(self) -> None:
        if self.current:
            self._reopen(self.current, by_user=False)

    def do_download(self, button: dom.Element) -> None:
        if copy := self.current:
            dom.save_file(copy.name + MODEL_SUFFIX, copy.card.data)
            copy.in_file = True
            self.refresh()

    def do_undo(self, button: dom.Element) -> None:
        if self._previous:
            self._reopen(self._previous)

    def do_reset(self, button: dom.Element) -> None:
        self.start(self._forget())

    async def _forget(self) -> None:
        await self.bench.request(ForgetModel())
        if self.current:
            self._hold(None)


WIDGET = CurrentModel
