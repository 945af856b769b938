"""A link gives the run that it spells, even where an edit of the same settings would carry on."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.protocol.recipes import Recipe


class LinkFollower(Widget):
    _recipe: Recipe | None = None

    def settings_changed(self) -> None:
        earlier, self._recipe = self._recipe, self.view.bench.recipe
        changed = earlier is not None and earlier is not self._recipe
        if changed and getattr(dom.window.event, "type", "") == "hashchange":
            self.view.restart(self.view.bench)


WIDGET = LinkFollower
