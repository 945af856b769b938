"""The home page's widgets."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.page.widgets.points import PointEditor
from tabtrain.page.widgets.reseed import Reseeder


class EarlyPoints(Widget):
    """Lets Undo take back the points that boot.js added while Python was loading."""

    def settings_changed(self) -> None:
        view, boot = self.view, dom.window.tabtrain
        for count in range(boot.earlyPoints, 0, -1):
            values = view.values | {"points": view.values["points"][:-count]}
            before = view.capture()._replace(values=values)
            view.history.record("Added a point", view, before=before, quiet=True)
        boot.earlyPoints = 0


class Invitation(Widget):
    """Until there is a point, the canvas asks for one, and the readouts stay out of sight."""

    def settings_changed(self) -> None:
        root, has_points = self.view.bench.root, bool(self.view.values["points"])
        root.toggleAttribute("data-points", has_points)
        for button in dom.find_all(root, "[data-action=remove], [data-action=clear]"):
            dom.set_disabled(button, not has_points)


WIDGETS = (PointEditor, Reseeder, EarlyPoints, Invitation)
