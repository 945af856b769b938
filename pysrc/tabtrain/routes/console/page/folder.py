"""The list of files in the console's folder."""

from pathlib import PurePosixPath

from tabtrain.page import dom
from tabtrain.routes.console.messages import Download, File
from tabtrain.routes.console.page.kernel import Kernel


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{-(-count // 1000)} kB"


class Folder:
    def __init__(self, root: dom.Element, kernel: Kernel) -> None:
        self._list, self._problem = root.querySelector("ul"), root.querySelector(".problem")
        self._kernel, self._largest = kernel, int(root.dataset.largest)
        self._sizes: dict[str, int] = {}
        self._asked: set[str] = set()

    def show(self, sizes: dict[str, int]) -> None:
        if sizes == self._sizes:
            return
        self._sizes = sizes
        rows = []
        for index, (name, size) in enumerate(sizes.items()):
            label = dom.element("code", name, id=f"console-file-{index}")
            button = dom.element(
                "button", "Download", data_action="download", value=name, aria_describedby=label.id
            )
            rows.append(dom.element("li", [label, dom.element("span", _size(size)), button]))
        self._list.replaceChildren(*rows)

    def forget(self) -> None:
        """The worker has gone, and with it the files that code wrote."""
        self._asked.clear()
        self.show({name: len(content) for name, content in self._kernel.files.items()})

    def give(self, name: str, content: bytes) -> None:
        self._kernel.give(name, content)
        self.show(self._sizes | {name: len(content)})

    async def add(self, files: list[dom.Element]) -> None:
        problems = []
        for file in files:
            if file.size > self._largest:
                problems.append(
                    f"{file.name} is over {self._largest // 2**20} MB. Add a smaller file."
                )
                continue
            try:
                content = (await file.arrayBuffer()).to_bytes()
            except dom.JsException:
                problems.append(f"{file.name} could not be read. Choose a file, not a folder.")
            else:
                self.give(file.name, content)
        self._problem.textContent = " ".join(problems)

    def ask_for(self, name: str) -> None:
        self._kernel.send(Download(name))
        self._asked.add(name)

    def receive(self, file: File) -> None:
        if file.name in self._asked:  # code cannot start a download by itself
            self._asked.remove(file.name)
            dom.save_file(PurePosixPath(file.name).name, file.content)
