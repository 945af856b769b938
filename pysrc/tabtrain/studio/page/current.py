"""The route's current model. The page holds its file, which outlives the engine."""

from dataclasses import dataclass
from typing import Any

from tabtrain.page import dom
from tabtrain.page.signal import Signal
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.studio.messages import MODEL_SUFFIX, Dependencies, ForgetModel, ModelCard, OpenModel
from tabtrain.studio.page.files import file_stem, new_file
from tabtrain.studio.page.section import FileSection, Section

_MOST_EARLIER = 12  # models in the history, where each may take megabytes


@dataclass(eq=False)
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
    PART = SHOWS = "model"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.current: ModelCopy | None = None
        self.replaced = Signal[ModelCopy | None]()
        self.opened = Signal[None]()  # by the user, from a file or the browser's storage
        self.saved = Signal[None]()  # where it is saved may have changed
        self._is_restoring = False  # the engine has yet to catch up with the page
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _before_leaving(self, event: Any) -> None:
        if self.current and not self.current.saved:
            event.preventDefault()

    def show_panel(self, card: ModelCard | None) -> None:
        if card and not self._is_restoring:
            known = (self.current, *self.view.history.states(self))
            same = (each for each in known if each and each.card.data == card.data)
            copy = next(same, ModelCopy(card, card.from_file))
            copy.card = card  # the same file may now have other dependencies
            self._replace(copy)

    def _replace(self, copy: ModelCopy | None) -> None:
        if copy is self.current:
            return
        if self.current:
            history = self.view.history
            label = "Replaced the model" if copy else "Reset the model"
            history.record(label, self, quiet=bool(copy and not copy.in_file))
            for entry in [each for each in history.past if each.subject is self][:-_MOST_EARLIER]:
                history.past.remove(entry)
        self._hold(copy)

    def _hold(self, copy: ModelCopy | None) -> None:
        self.current = copy
        self.replaced.emit(copy)
        self.refresh()

    def capture(self) -> ModelCopy | None:
        return self.current

    def restore(self, copy: ModelCopy | None) -> None:
        self._hold(copy)
        self.start(self._send(copy))
        self._is_restoring = True

    async def _send(self, copy: ModelCopy | None, by_user: bool = False) -> None:
        if copy:
            file = new_file(copy.card.data, copy.name + MODEL_SUFFIX)
            await self.read(file, by_user, copy.card.dependencies)
        else:
            await self.bench.request(ForgetModel())

    def ended(self) -> None:
        self._is_restoring = False

    def engine_started(self) -> None:
        if self.current:
            self.restore(self.current)

    def _previous(self) -> ModelCopy | None:
        """The latest model that was replaced without having been saved."""
        earlier = reversed(self.view.history.states(self))
        return next((e for e in earlier if e and e is not self.current and not e.saved), None)

    def refresh(self) -> None:
        for button in dom.find_all(self.view.root, "[data-action=previous_model]"):
            button.hidden = not self._previous()
        if copy := self.current:
            places = {"in a file": copy.in_file, "in this browser": copy.key is not None}
            state = "Not saved yet: it is lost when this tab closes."
            if copy.saved:
                state = f"Saved {' and '.join(name for name in places if places[name])}."
            dom.set_text(self.view.root.querySelector(".saved-state"), state)
        self.saved.emit(None)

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

    async def read(
        self, file: dom.Element, by_user: bool = True, dependencies: Dependencies | None = None
    ) -> None:
        self._is_restoring &= not by_user
        async with self.transfer(file):
            await self.bench.request(OpenModel(dependencies or {}))
            self.view.restart(self.bench)  # or a run under way would replace it in turn
        if by_user:
            self.opened.emit(None)

    @action("download")
    def _download(self) -> None:
        if copy := self.current:
            dom.save_file(copy.name + MODEL_SUFFIX, copy.card.data)
            copy.in_file = True
            self.refresh()

    @action("previous_model")
    def _bring_back(self) -> None:
        if copy := self._previous():
            self.start(self._send(copy, by_user=True))

    @action("reset")
    def _reset(self) -> None:
        self._replace(None)
        self.start(self._send(None))


class ModelSection(Section):
    """A section about the current model. Its notices go when that model does."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.model = view.widget(CurrentModel)
        self.model.replaced.connect(self.model_replaced)

    def model_replaced(self, copy: ModelCopy | None) -> None:
        if not self.busy:
            self.say()
