"""A file that is chosen, or dropped anywhere on the page, goes to the section it is meant for."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.studio.page.section import FileSection
from tabtrain.studio.page.tabs import reveal


class Drops(Widget):
    """A file goes to the tab that it is dropped on, or else to the one that is shown.

    A tab's panel names its section in data-drop. The default is the route's first FileSection.
    """

    def _sections(self) -> list[FileSection]:
        return [widget for widget in self.view.widgets if isinstance(widget, FileSection)]

    def _named(self, part: str | None) -> FileSection:
        sections = self._sections()
        return next((each for each in sections if part == each.PART), sections[0])

    def _under(self, event: Any) -> FileSection:
        panels = dom.find_all(self.view.root, "[data-drop]")
        named = [e for e in panels if e.id == dom.attribute(event.target, "aria-controls")]
        is_on_a_step = event.target.closest(".steps > [aria-selected=false]")
        panels = named or [each for each in panels if each.offsetParent and not is_on_a_step]
        return self._named(panels[-1].dataset.drop if panels else None)

    def zone_under(self, event: Any) -> dom.Element | None:
        """The element to highlight during a drag."""
        return self._under(event).root

    def take(self, target: dom.Element, files: list[dom.Element]) -> None:
        self._named(dom.attribute(target, "data-part")).take_all(files)

    def on_change(self, event: Any) -> None:
        if (picker := event.target).type == "file":
            files, picker.value = list(picker.files), ""  # so that the same file counts again
            self.take(picker, files)

    def on_dragover(self, event: Any) -> None:
        self.on_dragleave(event)
        if event.defaultPrevented and (zone := self.zone_under(event)):  # it carries files
            zone.classList.add("over")

    def on_dragleave(self, event: Any) -> None:
        if zone := self.view.root.querySelector(".over"):
            zone.classList.remove("over")

    def on_drop(self, event: Any) -> None:
        self.on_dragleave(event)
        if files := list(event.dataTransfer.files):
            claiming = (each for each in self._sections() if each.claims(files[0]))
            section = next(claiming, self._under(event))
            reveal(section.root)
            section.take_all(files)
            dom.scroll_to(section.root)
