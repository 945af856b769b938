"""A file that is dropped anywhere on the page goes to the section that it is meant for."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.studio.page.section import FileSection
from tabtrain.studio.page.tabs import reveal


class Drops(Widget):
    """Outside every data-drop, files go to the route's first FileSection."""

    _lit: dom.Element | None = None

    def _sections(self) -> list[FileSection]:
        return [widget for widget in self.view.widgets if isinstance(widget, FileSection)]

    def _under(self, event: Any) -> FileSection:
        part, sections = dom.attribute(event.target, "data-drop"), self._sections()
        return next((each for each in sections if part == each.PART), sections[0])

    def _light(self, zone: dom.Element | None) -> None:
        if self._lit:
            self._lit.classList.remove("over")
        if zone:
            zone.classList.add("over")
        self._lit = zone

    def on_dragover(self, event: Any) -> None:
        if event.defaultPrevented:  # it carries files
            self._light(self._under(event).root)

    def on_dragleave(self, event: Any) -> None:
        self._light(None)

    def on_drop(self, event: Any) -> None:
        self._light(None)
        if files := list(event.dataTransfer.files):
            claiming = (each for each in self._sections() if each.claims(files[0]))
            section = next(claiming, self._under(event))
            reveal(section.root)
            section.take_all(files)
            section.root.scrollIntoView(dom.js_value({"block": "nearest"}))


WIDGET = Drops
