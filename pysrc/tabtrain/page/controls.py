"""Keeping a setting's control and its value in step."""

from typing import Any

from tabtrain.page import dom, notices
from tabtrain.protocol.settings import LogNumber, Setting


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
