"""The console's files. The page keeps them, so that they outlive the worker."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from tabtrain.page import dom, notices

_ROWS_AT_A_TIME = 100


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{-(-count // 1000)} kB"


def _row(name: str, size: int) -> dom.Element:
    button = dom.element(
        "button", "Download", data_action="download", value=name, aria_label=f"Download {name}"
    )
    return dom.element("li", [dom.element("code", name), dom.element("span", _size(size)), button])


class Folder:
    def __init__(self, root: dom.Element, added: Callable[[str, Any], None]) -> None:
        # JavaScript's byte arrays, because memory that Python has taken is never given back.
        self.files: dict[str, Any] = {}
        self._list, self._problem = root.querySelector("ul"), root.querySelector(".problem")
        self._more = root.querySelector("[data-action=more]")
        self._added, self._largest = added, int(root.dataset.largest)
        self._rows: dict[str, dom.Element] = {}
        self._most_rows = _ROWS_AT_A_TIME
        self._draw_soon = dom.once_a_frame(self.draw)
        self._only_here: set[str] = set()  # files that code wrote, and nobody has downloaded
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _before_leaving(self, event: Any) -> None:
        if self._only_here & self.files.keys():
            event.preventDefault()

    def keep(self, name: str, content: Any | None) -> None:
        if content is None:
            self.files.pop(name, None)
        else:
            self.files[name] = content
            self._only_here.add(name)
        self._draw_soon()

    def draw(self) -> None:
        names = sorted(self.files)[: self._most_rows]
        for name in self._rows.keys() & names:
            dom.set_text(self._rows[name].children[1], _size(self.files[name].byteLength))
        if names != list(self._rows):
            self._rows = {
                name: self._rows.get(name) or _row(name, self.files[name].byteLength)
                for name in names
            }
            self._list.replaceChildren(*self._rows.values())
        self._more.hidden = len(names) == len(self.files)
        self._more.textContent = f"Show more ({len(names):,} of {len(self.files):,} are listed)"

    def show_more(self) -> None:
        self._most_rows *= 2
        self.draw()

    def give(self, name: str, content: Any) -> None:
        self.keep(name, content)
        self._only_here.remove(name)
        self._added(name, content)

    async def add(self, files: list[dom.Element]) -> None:
        problems = []
        for file in files:
            if file.size > self._largest:
                problems.append(
                    f"{file.name} is over {self._largest // 2**20} MB. Add a smaller file."
                )
                continue
            try:
                content = dom.window.Uint8Array.new(await file.arrayBuffer())
            except dom.JsException:
                problems.append(f"{file.name} could not be read. Choose a file, not a folder.")
            else:
                self.give(file.name, content)
        notices.post(self._problem, " ".join(problems))

    def download(self, name: str) -> None:
        if name in self.files:
            dom.save_file(PurePosixPath(name).name, self.files[name])
            self._only_here.discard(name)
