"""The console's buttons and keys, and the parts that they drive."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, take_handoff
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.routes.console.page.cells import CellList
from tabtrain.routes.console.page.drafts import Opened
from tabtrain.routes.console.page.notebook import one_cell
from tabtrain.routes.console.page.pane import NotebookPane
from tabtrain.routes.console.page.runs import Runs


class Console(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._root = root = view.root.querySelector(".console")
        self._pane = NotebookPane(root, self._replaced)
        self._cells = CellList(root, view.history, self._pane.store.current, self._pane.edited)
        self._runs = Runs(root, self._cells)
        self._folder = self._runs.folder
        dom.spawn(self._cells.load())

    def settings_changed(self) -> None:
        if handoff := take_handoff(CodeHandoff):
            self._pane.open(Opened(one_cell(handoff.code), "private"))
            for name, content in handoff.files.items():
                self._folder.give(name, dom.js_value(content))
        else:
            self._pane.follow(dom.window.location.hash)
        self._runs.publish()

    def _replaced(self) -> None:
        self._cells.show(self._pane.store.current)
        self._runs.notebook_replaced()

    @action("run-cell")
    def run_cell(self, button: dom.Element) -> None:
        self._cells.select(self._cells.cell_at(button) or self._cells.selected)
        self._run_selected()

    def _run_selected(self) -> None:
        self._runs.run([self._cells.selected])
        if view := self._cells.views.get(self._cells.selected):
            view.render()
            if view.log:
                view.log.reveal()

    @action("run")
    def run(self) -> None:
        def run_and_advance() -> None:
            self._run_selected()
            self._cells.advance()

        self._pane.when_open(run_and_advance)

    @action("run-all")
    def run_all(self) -> None:
        self._pane.when_open(self._runs.run_all)

    @action("stop", "restart")
    def restart(self, button: dom.Element) -> None:
        if self._runs.is_running or button.dataset.action == "restart":
            self._runs.restart()

    @action("add-cell")
    def add_cell(self, button: dom.Element) -> None:
        self._cells.add(button.value)

    @action("move-cell")
    def move_cell(self, button: dom.Element) -> None:
        self._cells.move(int(button.value))

    @action("delete-cell")
    def delete_cell(self) -> None:
        self._cells.delete()

    @action("edit-cell")
    def edit_cell(self) -> None:
        if (view := self._cells.views[self._cells.selected]).is_editing_text:
            view.render()
        else:
            view.edit()

    @action("new")
    def new_notebook(self) -> None:
        self._pane.open_new()
        self._cells.edit()

    @action("back")
    def back_to_draft(self) -> None:
        self._pane.go_back()
        self._pane.menu.focus()  # the button has gone

    @action("original")
    def open_original(self) -> None:
        self._pane.open_original(self._pane.store.current.notebook.name)
        self._pane.menu.focus()

    @action("delete-draft")
    def delete_draft(self) -> None:
        self._pane.delete_draft()

    @action("save")
    def download_notebook(self) -> None:
        for view in self._cells.views.values():
            if view.log:
                view.log.picture_chart()
        notebook = self._pane.store.current.notebook
        dom.save_file(f"{notebook.name or 'notebook'}.ipynb", notebook.to_file())

    @action("share")
    def share(self) -> None:
        dom.spawn(self._pane.share())

    @action("choose")
    def choose_files(self, button: dom.Element) -> None:
        self._root.querySelector(f"input[name={button.value}]").click()

    @action("download")
    def download(self, button: dom.Element) -> None:
        self._folder.download(button.value)

    @action("more")
    def list_more_files(self) -> None:
        self._folder.show_more()

    def on_change(self, event: Any) -> None:
        if event.target == self._pane.menu:
            self._pane.choose()
        elif event.target.matches("input[type=file]"):
            files = list(event.target.files)
            self._take(files, files if event.target.name == "notebook" else [])
            event.target.value = ""

    def on_drop(self, event: Any) -> None:
        files = list(event.dataTransfer.files)
        self._take(files, [file for file in files if file.name.lower().endswith(".ipynb")])

    def _take(self, files: list[dom.Element], notebooks: list[dom.Element]) -> None:
        dom.spawn(self._pane.open_files(notebooks))
        dom.spawn(self._folder.add([file for file in files if file not in notebooks]))

    def on_pointerdown(self, event: Any) -> None:
        if event.target.matches(".editor"):
            self._runs.kernel.start()  # it is ready by the time the typing is done

    def on_click(self, event: Any) -> None:
        if event.detail == 2 and event.target.closest(".cell .text"):
            self._cells.edit()

    def on_keydown(self, event: Any) -> None:
        if not event.target.matches(".cell, .editor"):
            return
        if event.key == "Enter" and (event.ctrlKey or event.metaKey or event.shiftKey):
            event.preventDefault()
            self._run_selected()
            if event.shiftKey:
                self._cells.type_on()
        elif event.target.matches(".cell"):
            self._cells.command(event)
        elif event.key == "Escape":
            self._cells.views[self._cells.selected].render()
            self._cells.step(0)


WIDGETS = (Console,)
