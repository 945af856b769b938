"""The choice of which of two classes is looked for. TableChoices takes it from there."""

from tabtrain.page import dom
from tabtrain.routes.table.messages import TwoClasses
from tabtrain.routes.table.page.choices import TableChoices
from tabtrain.studio.page.widget import StudioWidget
from tabtrain.words import clipped


class PositiveClass(StudioWidget):
    SHOWS = "classes"

    def show_panel(self, panel: TwoClasses | None) -> None:
        choices = self.view.widget(TableChoices)
        select = choices.selects["positive"]
        select.length = 1
        for label in panel.labels if panel else ():
            select.append(dom.window.Option.new(clipped(label, 40), label))
        select.value = panel.chosen if panel else ""
