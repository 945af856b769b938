"""?model=NAME: a model from the site's models/ folder, with only the means to use it."""

from typing import cast
from urllib.parse import quote

from tabtrain.errors import TabtrainError
from tabtrain.page.view import View
from tabtrain.protocol.panels import Panel
from tabtrain.studio.messages import MODEL_SUFFIX
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.files import fetch_file
from tabtrain.studio.page.section import Section
from tabtrain.studio.page.tabs import Tabs
from tabtrain.studio.settings import ModelChoice
from tabtrain.words import clipped


class SharedModel(Section):
    """Its element is the macro `shared`."""

    PART = "shared"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._name = ""
        self._setting = cast(ModelChoice, view.route.setting("model"))
        self._heading = view.root.querySelector("h1")

    def settings_changed(self) -> None:
        asked = self.view.values["model"]
        name = "" if asked in self._setting.options else asked
        self.bench.root.toggleAttribute("data-shared", bool(name))  # boot.js may have guessed
        if name == self._name:
            return
        self._name = name
        for tab in self.root.dataset.hides.split():
            self.view.widget(Tabs).offer(tab, not name)
        self._heading.textContent = self.view.route.title
        self.find(".shared-score").textContent = ""
        self.bench.slots["headline"].redraw()
        if name:
            self.start(self._open(name), "Opening the model…")
        else:
            self.cancel()

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        """The score stands at the top. Its hidden panel would repeat it in a toast."""
        return None if self._name and name == "headline" else panel

    async def _open(self, name: str) -> None:
        file_name = name.removesuffix(MODEL_SUFFIX) + MODEL_SUFFIX
        model = self.view.widget(CurrentModel)
        try:
            file = await fetch_file(f"models/{quote(file_name, safe='')}", file_name)
            if file is None:
                raise TabtrainError(
                    f"This site has no model named “{clipped(name, 40)}”. Check the link with "
                    "whoever sent it."
                )
            await model.read(file, by_user=False)
        except TabtrainError as error:
            self.say(problem=str(error))
            self.view.change({"model": self._setting.default})
            return
        assert model.current
        self.say()
        target = clipped(model.current.card.target, 80)
        self._heading.textContent = f"{self.root.dataset.verb} {target}"
        self.find(".shared-score").textContent = model.current.card.summary
        self.view.widget(Tabs).show(self.root.dataset.opens)

    def engine_started(self) -> None:
        if self.busy:
            self.start(self._open(self._name))
