"""The list of models that are kept in the browser."""

from contextlib import suppress

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.studio.page import model_store
from tabtrain.studio.page.current import ModelCopy, ModelSection
from tabtrain.studio.page.database import is_persistent
from tabtrain.studio.page.files import new_file
from tabtrain.words import counted

_KEPT = "Kept in this browser. Clearing the site's data deletes it."
_MAY_BE_EVICTED = (
    "The browser may also delete it by itself, as Safari does after a week without a visit, so "
    "download a model that matters."
)


def _item(label: model_store.KeptModel) -> dom.Element:
    when = dom.window.Date.new(label.time).toLocaleString()
    name = f"kept-{label.key}"
    about = [
        dom.element("strong", f"{label.target} ({label.kind}), {when}", id=name),
        dom.element("span", label.headline),
    ]
    buttons = [
        dom.element("button", text, data_action=verb, value=label.key, aria_describedby=name)
        for text, verb in (("Open", "reopen"), ("Delete", "delete"))
    ]
    return dom.element("li", [dom.element("p", about), *buttons])


class KeptModels(ModelSection):
    PART = "kept"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.start(self._list_if_allowed())

    async def _list_if_allowed(self) -> None:
        with suppress(TabtrainError):  # it is said when someone tries to keep a model
            await self._list()

    async def _list(self) -> None:
        labels = await model_store.labels(self.view.route.name)
        self.find("ul").replaceChildren(*map(_item, labels))
        for hint in dom.find_all(self.view.root, ".kept-hint"):
            hint.hidden = not labels
            hint.querySelector("button").textContent = f"{counted(len(labels), 'model')} of yours"
        if (copy := self.model.current) and copy.key not in [label.key for label in labels]:
            copy.key = None
        self.model.refresh()

    @action("keep")
    def _keep_pressed(self) -> None:
        if not self.busy and (copy := self.model.current):
            self.start(self._keep(copy))

    async def _keep(self, copy: ModelCopy) -> None:
        await self._list()  # another tab may have deleted it
        if copy.key is None:
            copy.key = await model_store.keep(self.view.route.name, copy.card)
            await self._list()
        self.say(_KEPT if await is_persistent() else f"{_KEPT} {_MAY_BE_EVICTED}")

    @action("reopen")
    def _reopen_pressed(self, button: dom.Element) -> None:
        if not self.busy and self.model.may_replace():
            self.start(self._reopen(int(button.value)))

    async def _reopen(self, key: int) -> None:
        data, before = await model_store.fetch(key), self.model.current
        await self.model.read(new_file(data, "the kept model"))
        if copy := self.model.current:
            copy.key, copy.in_file = key, copy is before and copy.in_file
            self.model.refresh()

    @action("delete")
    def _delete_pressed(self, button: dom.Element) -> None:
        name = button.parentElement.querySelector("strong").textContent
        if not self.busy and dom.window.confirm(f"Delete the model of {name}?"):
            self.start(self._delete(int(button.value)))

    async def _delete(self, key: int) -> None:
        await model_store.delete(key)
        await self._list()
        self.say("Deleted.")
        self.find(".news").focus()
