"""Keeping the fire lesson's fields true to its settings."""

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.fire.route import BEST


class PresetName(Widget):
    """The Setup list names a preset only while the settings are that preset's."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._list = view.root.querySelector("[data-setting=preset] select")
        self._presets = [option.value for option in self._list.options]
        self._list.append(dom.element("option", "Your own", value="", hidden="", disabled=""))

    def _is_in_force(self, preset: str) -> bool:
        values = self.view.route.defaults({"preset": preset})
        return all(self.view.values[name] == values[name] for name in BEST)

    def settings_changed(self) -> None:
        self._list.value = next(filter(self._is_in_force, self._presets), "")


class UnusedFields(Widget):
    """Marks the fields of the prediction form that the network does not take."""

    def settings_changed(self) -> None:
        inputs, form = self.view.values["inputs"], self.view.bench.forms["predict"]
        fields = dom.find_all(form, "[name]")
        for field in fields:
            field.disabled = field.name not in inputs
        self.view.root.querySelector(".unused").hidden = len(inputs) == len(fields)


WIDGETS = (PresetName, UnusedFields, LessonLinks)
