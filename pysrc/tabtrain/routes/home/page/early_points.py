"""The points that boot.js added while Python was loading, which Undo takes back like any others."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget


class EarlyPoints(Widget):
    def settings_changed(self) -> None:
        view, boot = self.view, dom.window.tabtrain
        for count in range(boot.earlyPoints, 0, -1):
            values = view.values | {"points": view.values["points"][:-count]}
            before = view.capture()._replace(values=values)
            view.history.record("Added a point", view, before=before, quiet=True)
        boot.earlyPoints = 0
