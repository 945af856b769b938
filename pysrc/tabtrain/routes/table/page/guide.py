"""Where the work stands: the line under each step's name, and which step to show next."""

from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.table.messages import ColumnPage, ModelFacts
from tabtrain.studio.page.current import CurrentModel, ModelCopy
from tabtrain.studio.page.tabs import Tabs, reveal
from tabtrain.studio.page.widget import StudioWidget
from tabtrain.studio.sheet.messages import SheetCard
from tabtrain.studio.sheet.page.source import Source

# The views that only some models have, and the panel that tells.
_SHOWN_WITH = {
    "decide": "threshold",
    "formula": "coefficients",
    "odd": "surprising",
    "runs": "runs",
    "blanks": "blanks",
}


class Guide(StudioWidget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._state = "idle"
        self._tabs, self._model = view.widget(Tabs), view.widget(CurrentModel)
        self._model.replaced.connect(self._explain_row)
        self._model.opened.connect(self._model_opened)
        self._model.saved.connect(self._refresh)
        view.widget(Source).settled.connect(self._sheet_settled)

    def settings_changed(self) -> None:
        """A setting that is in use is not left folded away."""
        values = self.view.values
        if values["model"] == "network" or values["seed"] or values["log"]:
            self.view.root.querySelector(".advanced").open = True

    def received(self, snapshot: Snapshot) -> None:
        state, self._state = self._state, snapshot.state
        if snapshot.state == "done" and state != "done":
            self._show_result()
        self._refresh()

    def _show_result(self) -> None:
        is_watched = self.view.values["model"] == "network"  # its loss is drawn under Train
        if self._tabs.is_shown("data") or (self._tabs.is_shown("train") and not is_watched):
            self._tabs.show("score")

    def _explain_row(self, copy: ModelCopy | None) -> None:
        """The engine says why only when it is asked."""
        self.bench.ask_form(self.bench.forms["predict"])

    def _model_opened(self, _: None) -> None:
        if not self.bench.root.hasAttribute("data-shared"):
            self._tabs.show("score")

    def _sheet_settled(self, card: SheetCard | None) -> None:
        if card and card.questions:
            self._tabs.show("data")

    def _refresh(self, _: None = None) -> None:
        tabs, copy = self._tabs, self._model.current
        sheet: SheetCard | None = self.panel("sheet")
        columns: ColumnPage | None = self.panel("columns")
        facts: ModelFacts | None = self.panel("facts")
        if sheet and sheet.questions:
            tabs.describe("data", "Has a question", warning=True)
        else:
            tabs.describe("data", sheet.name if sheet else "Start here")
        tabs.describe("train", columns.used if columns else "")
        for name, panel in _SHOWN_WITH.items():
            tabs.offer(name, bool(self.panel(panel)))
        outdated = bool(facts and facts.outdated)
        self.bench.root.toggleAttribute("data-outdated", outdated)
        lines = {
            "understand": facts.score if facts else "",
            "predict": copy.card.target if copy else "",
            "keep": ("Saved" if copy.saved else "Not saved") if copy else "",
        }
        for name, line in lines.items():
            leaking = name == "understand" and bool(facts and facts.leaks)
            tabs.describe(name, "Out of date" if outdated else line, outdated or leaking)

    @action("train")
    def _train_pressed(self) -> None:
        if invalid := self.view.root.querySelector("[aria-invalid=true]"):
            reveal(invalid)
            if fold := invalid.closest("details"):
                fold.open = True
            invalid.focus()
        elif self.view.values["model"] == "network" and self.panel("sheet"):
            self._tabs.show("train")  # where its loss can be watched
