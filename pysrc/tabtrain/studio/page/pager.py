"""A searchable list that the engine sends a page at a time."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.studio.messages import Page
from tabtrain.studio.page.widget import StudioWidget


class Pager(StudioWidget):
    """Its form holds the macro `pager`, and has the name of the panel that it asks for."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.form = view.root.querySelector(".turner").closest("form")
        self.SHOWS = self.form.dataset.ask

    def ask(self, **fields: object) -> None:
        for name, value in fields.items():
            self.form.querySelector(f"[name={name}]").value = str(value)
        self.bench.ask_form(self.form)

    def show_panel(self, page: Page | None) -> None:
        if page:
            dom.set_text(self.form.querySelector(".caption"), page.caption)

    def on_input(self, event: Any) -> None:
        if self.form.contains(event.target):
            self.ask(page=0)

    @action("turn")
    def _turn(self, button: dom.Element) -> None:
        if page := self.panel(self.SHOWS):
            self.ask(page=(page.page + int(button.value)) % page.pages)
