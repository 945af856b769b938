"""The list of models that are kept in the browser."""

from contextlib import suppress

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.routes.table.page.base import TableWidget, new_file
from tabtrain.routes.table.page.model import Held, ModelWidget
from tabtrain.studio.page import shelf


def _item(label: shelf.Label) -> dom.Element:
    when = dom.window.Date.new(label.time).toLocaleString()
    name = f"kept-{label.key}"
    about = [
        dom.element("strong", f"{label.target} ({label.kind}), {when}", id=name),
        dom.element("span", label.headline),
    ]
    buttons = [
        dom.element("button", text, data_action=action, value=label.key, aria_describedby=name)
        for text, action in (("Open", "reopen"), ("Delete", "delete"))
    ]
    return dom.element("li", [dom.element("p", about), *buttons])


class ShelfWidget(TableWidget):
    PART = "shelf"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.start(self._list_if_allowed())

    async def _list_if_allowed(self) -> None:
        with suppress(TabtrainError):  # it is said when someone tries to keep a model
            await self._list()

    async def _list(self) -> list[shelf.Label]:
        labels = await shelf.labels()
        self.find("ul").replaceChildren(*map(_item, labels))
        model = self.sibling(ModelWidget)
        if model.current and model.current.key not in [label.key for label in labels]:
            model.current.key = None
        model.refresh()
        return labels

    def model_replaced(self, held: object) -> None:
        self.say()

    def do_keep(self, button: dom.Element) -> None:
        if not self.busy and (held := self.sibling(ModelWidget).current):
            self.start(self._keep(held))

    async def _keep(self, held: Held) -> None:
        await self._list()  # another tab may have deleted it
        if held.key is None:
            card = held.card
            held.key = await shelf.keep(card.target, card.kind, card.headline, card.data)
            await self._list()
        self.say("Kept in this browser. Clearing the site's data deletes it.")

    def do_reopen(self, button: dom.Element) -> None:
        if not self.busy and self.sibling(ModelWidget).may_replace():
            self.start(self._reopen(int(button.value)))

    async def _reopen(self, key: int) -> None:
        model, data = self.sibling(ModelWidget), await shelf.fetch(key)
        before = model.current
        async with self.sent("model", new_file(data, "the kept model"), {}):
            self.view.restart(self.bench)
        if held := model.current:
            held.key, held.in_file = key, held is before and held.in_file
            model.refresh()
        self.view.root.querySelector(".results h2").focus()

    def do_delete(self, button: dom.Element) -> None:
        name = button.parentElement.querySelector("strong").textContent
        if not self.busy and dom.window.confirm(f"Delete the model of {name}?"):
            self.start(self._delete(int(button.value)))

    async def _delete(self, key: int) -> None:
        await shelf.delete(key)
        await self._list()
        self.say("Deleted.")
        self.find(".news").focus()


WIDGET = ShelfWidget
