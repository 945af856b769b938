"""Lists of questions and of what was assumed, with a button for each change.

A button has data-action="change". Each widget takes from it the options that it has controls for,
unless it stands within data-own-changes, which is for a section that keeps them to itself.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tabtrain.page import dom
from tabtrain.page.widget import Widget, action
from tabtrain.protocol.messages import Snapshot
from tabtrain.studio.page.tabs import reveal
from tabtrain.studio.sheet.messages import Change, Decision, Decisions

T = TypeVar("T")
_MOST_LISTED = 200


def _button(change: Change) -> dom.Element:
    options = json.dumps(change.options)
    value = next(iter(change.options.values()))
    return dom.element(
        "button", change.label, value=value, data_action="change", data_options=options
    )


def _question(question: Decision) -> dom.Element:
    legend = dom.element("legend", question.text)
    return dom.element("fieldset", [legend, *map(_button, question.changes)])


def list_items(
    items: Sequence[T], most: int, content: Callable[[T], str | list[dom.Element]]
) -> list[dom.Element]:
    more = [f"And {len(items) - most:,} more."] if len(items) > most else []
    return [dom.element("li", each) for each in (*map(content, items[:most]), *more)]


def _assumption(assumption: Decision) -> list[dom.Element]:
    return [dom.element("p", assumption.text), dom.element("div", map(_button, assumption.changes))]


def show_decisions(root: dom.Element, decisions: Decisions) -> None:
    """The root holds the markup of the macro `decisions`."""
    root.querySelector(".questions").replaceChildren(*map(_question, decisions.questions))
    items = list_items(decisions.assumptions, _MOST_LISTED, _assumption)
    root.querySelector(".assumed ul").replaceChildren(*items)
    root.querySelector(".assumed").hidden = not items


def options_of(button: dom.Element) -> dict[str, Any]:
    """Those that have a value. For any other, `DecisionLists` leads to its control."""
    options = json.loads(button.dataset.options)
    return {name: value for name, value in options.items() if value is not None}


class DecisionLists(Widget):
    """Fills the panels that have the class "decisions"."""

    def received(self, snapshot: Snapshot) -> None:
        for name, slot in self.view.bench.slots.items():
            if name in snapshot.panels and slot.root.classList.contains("decisions"):
                panel = slot.panel
                show_decisions(slot.root, panel if isinstance(panel, Decisions) else Decisions())

    @action("change")
    def _change_pressed(self, button: dom.Element) -> None:
        if button.closest("[data-panel=decisions]"):  # below a result, which is now out of date
            self.view.root.querySelector("[data-action=train]").focus()
        scope = button.closest("[data-own-changes]") or self.view.root
        for name in json.loads(button.dataset.options).keys() - options_of(button).keys():
            wanted = f"[name={name}], [data-choice={name}], [data-setting={name}] [id]"
            if control := scope.querySelector(wanted):
                reveal(control)
                if fold := control.closest("details"):
                    fold.open = True
                control.focus()
