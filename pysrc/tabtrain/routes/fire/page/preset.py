"""The Setup list, which names a preset only while the settings are that preset's."""

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.routes.fire.route import BEST


class PresetName(Widget):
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
