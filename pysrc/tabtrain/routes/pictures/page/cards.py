"""A card for each class, and the tools for the example that is chosen."""

from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import Example, PictureClass, Project
from tabtrain.routes.pictures.page.stage import Stage
from tabtrain.words import clipped, counted

_FIRST_SHOWN, _MORE_SHOWN = 8, 48


def thumbnail_button(example: Example) -> dom.Element:
    image = dom.element("img", alt=clipped(example.name), width=56, height=56, draggable="false")
    url = image.src = dom.window.URL.createObjectURL(example.thumbnail)
    dom.after(10, lambda: dom.window.URL.revokeObjectURL(url))
    return dom.element(
        "button", [image], data_action="example", value=example.number, class_="thumbnail"
    )


class _Card:
    def __init__(self, template: dom.Element, number: int) -> None:
        self.node = dom.document.importNode(template.content.firstElementChild, True)
        self.node.dataset.classNumber = number
        self.most = _FIRST_SHOWN
        self._buttons: dict[Example, dom.Element] = {}
        self._shown: tuple[str, int, list[Example]] | None = None

    def show(self, owner: PictureClass) -> None:
        state = owner.name, len(owner.examples), owner.examples[: -self.most - 1 : -1]
        if state == self._shown:
            return
        if self._shown is None or owner.name != self._shown[0]:
            self.node.querySelector("input[type=text]").value = owner.name
            self.node.ariaLabel = owner.name
        self._shown, newest = state, state[2]
        self.node.querySelector(".count").textContent = counted(len(owner.examples), "picture")
        self._buttons = {each: self._buttons.get(each) or thumbnail_button(each) for each in newest}
        self.node.querySelector(".thumbnails").replaceChildren(*self._buttons.values())
        self.node.querySelector("[data-action=more]").hidden = len(owner.examples) <= self.most


class Cards(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._classes = view.widget(Classes)
        self._project = self._classes.project
        self._list, self._tools = (
            view.root.querySelector(e) for e in (".class-cards", ".example-tools")
        )
        self._cards: dict[int, _Card] = {}
        self._chosen = 0  # an example's number
        self._drawing_soon = False
        self._draw()

    def class_at(self, node: dom.Element) -> PictureClass | None:
        return self._project.class_numbered(int(dom.attribute(node, "data-class-number") or 0))

    def project_changed(self, project: Project) -> None:
        if not self._classes.busy:
            self._draw()
        elif not self._drawing_soon:  # pictures arrive faster than anyone can look at them
            self._drawing_soon = True
            dom.after(0.2, self._draw)

    def _draw(self) -> None:
        self._drawing_soon, classes = False, self._project.classes
        if list(self._cards) != [each.number for each in classes]:
            template = self.view.root.querySelector("template")
            self._cards = {
                each.number: self._cards.get(each.number) or _Card(template, each.number)
                for each in classes
            }
            self._list.replaceChildren(*(card.node for card in self._cards.values()))
        for each in classes:
            self._cards[each.number].show(each)
        self.view.root.querySelector("[data-action=restore]").hidden = not self._project.removed
        self._show_tools()

    def _show_tools(self) -> None:
        found = self._project.find(self._chosen) if self._chosen else None
        self._tools.hidden = not found
        if found:
            select, option = self._tools.querySelector("select"), dom.window.Option.new
            select.replaceChildren(
                *(option(clipped(e.name, 30), e.number) for e in self._project.classes)
            )
            select.value = found[0].number
            self._tools.querySelector("[data-action=remove_recording]").hidden = (
                found[1].recording < 0
            )

    def stage_changed(self, mode: str) -> None:
        self._chosen = 0
        self._show_tools()

    def do_example(self, button: dom.Element) -> None:
        if found := self._project.find(int(button.value)):
            self.view.widget(Stage).show_file(found[1].thumbnail, found[1].name, "example")
            self._chosen = found[1].number
            self._show_tools()
            self._tools.querySelector("select").focus()

    def do_remove(self, button: dom.Element) -> None:
        if found := self._project.find(self._chosen):
            self._remove(found[0], [found[1]])

    def do_remove_recording(self, button: dom.Element) -> None:
        if found := self._project.find(self._chosen):
            owner, chosen = found
            self._remove(owner, [e for e in owner.examples if e.recording == chosen.recording])

    def do_delete_class(self, button: dom.Element) -> None:
        if owner := self.class_at(button):
            self._project.classes.remove(owner)
            self._remove(owner, owner.examples)

    def _remove(self, owner: PictureClass, examples: list[Example]) -> None:
        self._classes.remove([(owner, examples)])
        self._draw()
        self.view.root.querySelector("[data-action=restore]").focus()

    def do_restore(self, button: dom.Element) -> None:
        self._project.undo()
        self._classes.edited()
        self.view.root.querySelector("[data-action=add_class]").focus()

    def do_add_class(self, button: dom.Element) -> None:
        try:
            added = self._project.add_class()
        except TabtrainError as error:
            self._classes.say(problem=str(error))
            return
        self._classes.edited()
        self._draw()
        name = self._cards[added.number].node.querySelector("input[type=text]")
        name.focus()
        name.select()

    def do_more(self, button: dom.Element) -> None:
        if owner := self.class_at(button):
            self._cards[owner.number].most += _MORE_SHOWN
            self._draw()

    def on_change(self, event: Any) -> None:
        field = event.target
        if field.type == "text" and (owner := self.class_at(field)):
            self._project.rename(owner, field.value)
            field.value = owner.name
            self._classes.edited()
        elif self._tools.contains(field) and (found := self._project.find(self._chosen)):
            found[0].examples.remove(found[1])
            self._project.classes[field.selectedIndex].examples.append(found[1])
            self._classes.edited()


WIDGET = Cards
