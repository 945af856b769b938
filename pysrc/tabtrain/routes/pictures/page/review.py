"""The examples that the model got wrong without having seen them."""

from tabtrain.page import dom
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.pictures.messages import Review
from tabtrain.routes.pictures.page.cards import thumbnail_button
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.studio.page.widget import StudioWidget


class Mistakes(StudioWidget):
    SHOWS = "review"

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        self.bench.root.toggleAttribute("data-outdated", bool(self.panel("stale")))

    def show_panel(self, review: Review | None) -> None:
        mistakes, project = review.mistakes if review else (), self.view.widget(Classes).project
        for selector, mislabelled in ((".mislabelled", True), (".mistaken", False)):
            items = [
                dom.element("li", [thumbnail_button(found[1]), dom.element("span", each.remark)])
                for each in mistakes
                if each.looks_mislabelled == mislabelled and (found := project.find(each.picture))
            ]
            part = self.view.root.querySelector(selector)
            part.hidden = not items
            part.querySelector("ul").replaceChildren(*items)
