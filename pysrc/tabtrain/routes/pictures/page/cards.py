"""A card for each class, and the tools for the example that is chosen."""

from bisect import insort
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import Example, PictureClass
from tabtrain.routes.pictures.page.viewer import Mode, Viewer
from tabtrain.words import clipped, counted

_FIRST_SHOWN, _MORE_SHOWN = 8, 48  # thumbnails
_REDRAW_SECONDS = 0.2


def thumbnail_button(example: Example) -> dom.Element:
    image = dom.element("img", alt=clipped(example.name), width=56, height=56, draggable="false")
    url = image.src = dom.window.URL.createObjectURL(example.thumbnail)
    dom.after(10, lambda: dom.window.URL.revokeObjectURL(url))
    return dom.element(
        "button", [image], data_action="example", value=example.number, class_="thumbnail"
    )


class _Card:
    def __init__(self, template: dom.Element) -> None:
        self.node = dom.document.importNode(template.content.firstElementChild, True)
        self.name = self.node.querySelector("input[type=text]")
        self.most = _FIRST_SHOWN
        self._buttons: dict[Example, dom.Element] = {}
        self._shown_name = ""

    def show(self, owner: PictureClass) -> None:
        """It leaves alone what is the same, since that may be typed in or pressed just now."""
        if owner.name != self._shown_name:
            self._shown_name = self.name.value = owner.name
            self.node.setAttribute("aria-label", owner.name)
        dom.set_text(self.node.querySelector(".count"), counted(len(owner.examples), "picture"))
        self.node.querySelector("[data-action=more]").hidden = len(owner.examples) <= self.most
        if (newest := owner.examples[: -self.most - 1 : -1]) != list(self._buttons):
            self._buttons = {e: self._buttons.get(e) or thumbnail_button(e) for e in newest}
            self.node.querySelector(".thumbnails").replaceChildren(*self._buttons.values())


class Cards(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._classes = view.widget(Classes)
        self._project = self._classes.project
        self._list = view.root.querySelector(".class-cards")
        self._tools = view.root.querySelector(".example-tools")
        self._cards: dict[PictureClass, _Card] = {}
        self._chosen = 0  # an example's number
        self._is_draw_due = False
        self._classes.changed.connect(self._draw_throttled)
        view.widget(Viewer).entered.connect(self._drop_choice)
        self._draw()

    def class_at(self, node: dom.Element) -> PictureClass | None:
        return next((each for each, card in self._cards.items() if card.node.contains(node)), None)

    def _draw_throttled(self, _: None) -> None:
        if not self._classes.busy:
            self._draw()
        elif not self._is_draw_due:  # pictures arrive faster than anyone can look at them
            self._is_draw_due = True
            dom.after(_REDRAW_SECONDS, self._draw)

    def _draw(self) -> None:
        self._is_draw_due, classes = False, self._project.classes
        if list(self._cards) != classes:
            template = self.view.root.querySelector("template")
            self._cards = {each: self._cards.get(each) or _Card(template) for each in classes}
            self._list.replaceChildren(*(card.node for card in self._cards.values()))
        for each, card in self._cards.items():
            card.show(each)
        self._show_tools()

    def _show_tools(self) -> None:
        found = self._project.find(self._chosen) if self._chosen else None
        self._tools.hidden = not found
        if found:
            (owner, example), classes = found, self._project.classes
            select = self._tools.querySelector("select")
            select.replaceChildren(*(dom.element("option", each.name) for each in classes))
            select.selectedIndex = classes.index(owner)
            self._tools.querySelector("[data-action=remove_recording]").hidden = (
                example.recording < 0
            )

    def _drop_choice(self, mode: Mode) -> None:
        self._chosen = 0
        self._show_tools()

    @action("example")
    def choose(self, button: dom.Element) -> None:
        if found := self._project.find(int(button.value)):
            self.view.widget(Viewer).show_file(found[1].thumbnail, found[1].name, "example")
            self._chosen = found[1].number
            self._show_tools()
            self._tools.querySelector("select").focus()

    @action("remove", "remove_recording")
    def remove_examples(self, button: dom.Element) -> None:
        if found := self._project.find(self._chosen):
            (owner, chosen), is_one = found, button.dataset.action == "remove"
            self._classes.record("Removed a picture" if is_one else "Removed a recording", False)
            owner.examples = [
                each
                for each in owner.examples
                if (each is not chosen if is_one else each.recording != chosen.recording)
            ]
            self._removed()

    @action("remove_class")
    def remove_class(self, button: dom.Element) -> None:
        if (owner := self.class_at(button)) and owner in self._project.classes:
            self._classes.record(f"Removed the class “{clipped(owner.name, 30)}”", quiet=False)
            self._project.classes.remove(owner)
            self._removed()

    def _removed(self) -> None:
        self._classes.edited()
        self._draw()
        self._classes.find("[data-history=undo]").focus()  # the button that had it is gone

    @action("add_class")
    def add_class(self) -> None:
        before = self._classes.capture()
        try:
            added = self._project.add_class()
        except TabtrainError as error:
            self._classes.say(problem=str(error))
            return
        self.view.history.record("Added a class", self._classes, before=before, quiet=True)
        self._classes.edited()
        self._draw()
        self._cards[added].name.focus()
        self._cards[added].name.select()

    @action("more")
    def show_more(self, button: dom.Element) -> None:
        if owner := self.class_at(button):
            self._cards[owner].most += _MORE_SHOWN
            self._draw()

    def on_change(self, event: Any) -> None:
        field = event.target
        if field.type == "text" and (owner := self.class_at(field)):
            if (name := " ".join(field.value.split())) not in ("", owner.name):
                self._classes.record("Renamed a class")
                owner.name = self._project.unused_name(name)
                self._classes.edited()
            field.value = owner.name
        elif self._tools.contains(field) and (found := self._project.find(self._chosen)):
            self._classes.record("Moved a picture")
            found[0].examples.remove(found[1])
            # In order, so that moving it back gives the very labelling that a model was trained on.
            examples = self._project.classes[field.selectedIndex].examples
            insort(examples, found[1], key=lambda each: each.number)
            self._classes.edited()
