"""Tabs, which may nest. A tab's aria-controls is the id of its panel."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.widget import Widget, action

_MOVES = {"ArrowLeft": -1, "ArrowRight": 1}


def _select(panel: dom.Element) -> None:
    group = panel.parentElement
    for tab in dom.find_all(group, ":scope > [role=tablist] > [role=tab]"):
        name = tab.getAttribute("aria-controls")
        chosen = name == panel.id
        tab.ariaSelected, tab.tabIndex = str(chosen).lower(), 0 if chosen else -1
        group.querySelector(f"#{name}").hidden = not chosen


def reveal(node: dom.Element) -> None:
    """Choose the tab of each panel that holds the node."""
    while panel := node.closest("[role=tabpanel]"):
        _select(panel)
        node = panel.parentElement


class Tabs(Widget):
    """Any element with data-action="tab" and data-tab=NAME opens the tab of that name."""

    def _panel(self, name: str) -> dom.Element:
        return self.view.root.querySelector(f"#tab-{name}")

    def _tab(self, name: str) -> dom.Element:
        return self.view.root.querySelector(f"[role=tab][data-tab={name}]")

    def show(self, name: str) -> None:
        focused = dom.document.activeElement
        reveal(self._panel(name))
        if self.view.root.contains(focused) and not focused.offsetParent:
            self._tab(name).focus()  # or the keyboard would start again from the top

    def is_shown(self, name: str) -> bool:
        return not self._panel(name).closest("[hidden]")

    def describe(self, name: str, text: str, warning: bool = False) -> None:
        """Set the small line under a step's name."""
        line = self._tab(name).querySelector("small")
        dom.set_text(line, text)
        line.classList.toggle("warning", warning)

    def offer(self, name: str, offered: bool) -> None:
        """Show or hide a tab. If it goes while selected, the first takes its place."""
        tab = self._tab(name)
        tab.hidden = not offered
        if not offered and tab.ariaSelected == "true":
            first = tab.parentElement.firstElementChild
            _select(self._panel(first.dataset.tab))

    @action("tab")
    def _tab_pressed(self, button: dom.Element) -> None:
        self.show(button.dataset.tab)

    def on_keydown(self, event: Any) -> None:
        tab = event.target
        if tab.getAttribute("role") == "tab" and event.key in (*_MOVES, "Home", "End"):
            tabs = dom.find_all(tab.parentElement, "[role=tab]:not([hidden])")
            moved = (tabs.index(tab) + _MOVES.get(event.key, 0)) % len(tabs)
            wanted = tabs[{"Home": 0, "End": -1}.get(event.key, moved)]
            event.preventDefault()
            self.show(wanted.dataset.tab)
            wanted.focus()
