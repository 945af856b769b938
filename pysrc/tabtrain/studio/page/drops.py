"""A file that is dropped anywhere on the page goes to the section that it is meant for."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.studio.page.section import FileSection
from tabtrain.studio.page.tabs import reveal


class Drops(Widget):
    """A file goes to the tab that it is dropped on, or else to the one that is shown.

    A tab's panel names its section in data-drop. The default is the route's first FileSection.
    """

    _highlighted: dom.Element | None = None

    def _sections(self) -> list[FileSection]:
        return [widget for widget in self.view.widgets if isinstance(widget, FileSection)]

    def _under(self, event: Any) -> FileSection:
        panels = dom.find_all(self.view.root, "[data-drop]")
        named = [e for e in panels if e.id == dom.attribute(event.target, "aria-controls")]
        is_on_a_step = event.target.closest(".steps > [aria-selected=false]")
        panels = named or [each for each in panels if each.offsetParent and not is_on_a_step]
        part, sections = panels[-1].dataset.drop if panels else "", self._sections()
        return next((each for each in sections if part == each.PART), sections[0])

    def _highlight(self, zone: dom.Element | None) -> None:
        if self._highlighted:
            self._highlighted.classList.remove("over")
        if zone:
            zone.classList.add("over")
        self._highlighted = zone

    def on_dragover(self, event: Any) -> None:
        if event.defaultPrevented:  # it carries files
            self._highlight(self._under(event).root)

    def on_dragleave(self, event: Any) -> None:
        self._highlight(None)

    def on_drop(self, event: Any) -> None:
        self._highlight(None)
        if files := list(event.dataTransfer.files):
            claiming = (each for each in self._sections() if each.claims(files[0]))
            section = next(claiming, self._under(event))
            reveal(section.root)
            section.take_all(files)
            section.root.scrollIntoView(dom.js_value({"block": "nearest"}))
