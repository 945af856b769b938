"""Files that are chosen, dropped or pasted go to a class, the viewer, the sorter or the model."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.picture_limits import MOST_PICTURES, check_count
from tabtrain.routes.pictures.page.cards import Cards
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.intake import Files
from tabtrain.routes.pictures.page.sorting import Sorter
from tabtrain.routes.pictures.page.viewer import Viewer
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.drops import Drops
from tabtrain.studio.page.tabs import Tabs

_ZONES = ".class-card, [data-part=sort], [data-part=viewer], [data-part=classes]"


def _by_path(files: Sequence[dom.Element]) -> Files:
    check_count(len(files))
    found: Files = {}
    for file in files:
        path = file.webkitRelativePath or file.name
        found[f"{len(found)} {path}" if path in found else path] = file
    return found


def _promised(call: Callable[[object, object], object]) -> Awaitable[dom.Element]:
    promise: Awaitable[dom.Element] = dom.window.Promise.new(lambda yes, no: call(yes, no))
    return promise


async def _files_under(entries: Sequence[dom.Element]) -> Files:
    """Those of a drop, through its folders."""
    waiting = list(entries)
    found: Files = {}
    try:
        while waiting and len(found) <= MOST_PICTURES:
            entry = waiting.pop()
            if entry.isFile:
                found[entry.fullPath.lstrip("/")] = await _promised(entry.file)
                continue
            reader = entry.createReader()
            while len(more := await _promised(reader.readEntries)):
                waiting += more
    except dom.JsException:
        raise TabtrainError("The folder cannot be read. Choose it again.") from None
    return found


class PictureDrops(Drops):
    def _deliver(self, files: Files, target: dom.Element) -> None:
        widget, (path, file) = self.view.widget, next(iter(files.items()))
        is_one = len(files) == 1 and "/" not in path and not path.lower().endswith(".zip")
        part, has_model = dom.attribute(target, "data-part"), widget(CurrentModel).current
        has_no_classes = self.view.bench.root.hasAttribute("data-shared")
        sorts = has_model and (part == Viewer.PART or has_no_classes)
        if part == CurrentModel.PART or (is_one and widget(CurrentModel).claims(file)):
            widget(CurrentModel).take_all([*files.values()])
        elif part == Sorter.PART or (sorts and not is_one):
            widget(Tabs).show("sort")
            widget(Sorter).take(files)
        elif (owner := widget(Cards).class_at(target)) or not is_one:
            widget(Classes).take(files, owner)
        else:
            widget(Viewer).show_file(file, path)

    async def _receive(
        self, target: dom.Element, files: Sequence[dom.Element], entries: Sequence[dom.Element]
    ) -> None:
        try:
            found = await _files_under(entries) if entries else _by_path(files)
            if not found:
                raise TabtrainError("That folder is empty.")
        except TabtrainError as error:
            is_sorting = dom.attribute(target, "data-part") == Sorter.PART
            self.view.widget(Sorter if is_sorting else Classes).say(problem=str(error))
        else:
            self._deliver(found, target)

    def take(
        self, target: dom.Element, files: Sequence[dom.Element], entries: Sequence[dom.Element] = ()
    ) -> None:
        if files:
            dom.spawn(self._receive(target, files, entries))

    def zone_under(self, event: Any) -> dom.Element | None:
        return event.target.closest(_ZONES)

    def on_paste(self, event: Any) -> None:
        self.take(dom.document.activeElement, list(event.clipboardData.files))

    def on_drop(self, event: Any) -> None:
        self.on_dragleave(event)
        entries = [item.webkitGetAsEntry() for item in event.dataTransfer.items]
        has_folder = any(entry and entry.isDirectory for entry in entries)
        walked = [*filter(None, entries)] if has_folder else ()
        self.take(event.target, list(event.dataTransfer.files), walked)
