"""The examples that the model got wrong without having seen them."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.pictures.messages import Review
from tabtrain.routes.pictures.page.cards import thumbnail_button
from tabtrain.routes.pictures.page.classes import Classes


class Mistakes(Widget):
    _shown: object = None

    def received(self, snapshot: Snapshot) -> None:
        bench = self.view.bench
        if "stale" in snapshot.panels:
            bench.root.toggleAttribute("data-outdated", snapshot.panels["stale"] is not None)
        review = bench.slots["review"].panel
        if review is self._shown:
            return
        self._shown, project = review, self.view.widget(Classes).project
        mistakes = review.mistakes if isinstance(review, Review) else ()
        for selector, mislabelled in ((".mislabelled", True), (".mistaken", False)):
            items = [
                dom.element("li", [thumbnail_button(found[1]), dom.element("span", each.remark)])
                for each in mistakes
                if each.looks_mislabelled == mislabelled and (found := project.find(each.picture))
            ]
            part = self.view.root.querySelector(selector)
            part.hidden = not items
            part.querySelector("ul").replaceChildren(*items)
