"""Keeping a route's controls and the values of its settings in step."""

from collections.abc import Collection
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom, notices
from tabtrain.page.route import Route
from tabtrain.protocol.settings import LogNumber, Setting, Values


class Control:
    def __init__(self, setting: Setting, root: dom.Element) -> None:
        self.setting = setting
        self.root = root
        self.problem = ""
        self._fields = dom.find_all(root, "input, select, textarea")
        self._note = root.querySelector(".problem")

    def read(self, edited: dom.Element) -> Any:
        """The value that the user gave. Raises TabtrainError if it is not allowed."""
        setting = self.setting
        if isinstance(setting, LogNumber) and edited.type == "range":
            return setting.at(float(edited.value))
        if setting.control == "checkbox":
            return bool(edited.checked)
        if setting.control == "checkboxes":
            return setting.parse(",".join(box.value for box in self._fields if box.checked))
        return setting.parse(edited.value)

    def show(self, value: Any) -> None:
        setting = self.setting
        for field in self._fields:
            if isinstance(setting, LogNumber) and field.type == "range":
                field.value = setting.position(value)
                field.setAttribute("aria-valuetext", setting.spell(value))
            elif field.type == "checkbox":
                field.checked = value if setting.control == "checkbox" else field.value in value
            elif field.type == "radio":
                field.checked = field.value == value
            else:
                field.value = setting.spell(value)
        self.complain("")

    def complain(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            notices.show_state(self._note, problem)
            self._fields[0].setAttribute("aria-invalid", str(bool(problem)).lower())

    def focus(self) -> None:
        if folded := self._fields[0].closest("details"):
            folded.open = True
        self._fields[0].focus()


class Controls:
    """Each element with data-setting, and each with data-when="NAME=A|B", which shows only then."""

    def __init__(self, route: Route, root: dom.Element) -> None:
        self._route = route
        self._controls = {
            name: Control(route.setting(name), node)
            for name, node in dom.by_attribute(root, "data-setting").items()
        }
        self._conditional = [(e, e.dataset.when) for e in dom.find_all(root, "[data-when]")]

    def read(self, field: dom.Element) -> Values:
        """The change that an edited field asks for. A refused one stays in it, with its problem."""
        if name := dom.attribute(field, "data-setting"):
            try:
                return {name: self._controls[name].read(field)}
            except TabtrainError as error:
                self._controls[name].complain(str(error))
        return {}

    def refused(self) -> dict[str, Control]:
        return {name: control for name, control in self._controls.items() if control.problem}

    def show(self, values: Values, before: Values, as_typed: Collection[str]) -> None:
        for name, control in self._controls.items():
            is_behind = control.problem or not before or values[name] != before[name]
            if is_behind and name not in as_typed:
                control.show(values[name])
        for node, condition in self._conditional:
            name, _, options = condition.partition("=")
            node.hidden = self._route.setting(name).spell(values[name]) not in options.split("|")

    def revert_hidden(self, values: Values) -> None:
        """A refused value may not stay where nobody could put it right."""
        for name, control in self.refused().items():
            if control.root.closest("[hidden]"):
                control.show(values[name])
