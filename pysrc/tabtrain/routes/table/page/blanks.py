"""The loaded sheet back, with the target's empty cells filled."""

from tabtrain.page import dom
from tabtrain.routes.table.messages import FillBlanks
from tabtrain.routes.table.page.offers import save_table
from tabtrain.studio.page.section import Section
from tabtrain.studio.sheet.page.decisions import options_of


class Blanks(Section):
    PART = "fill"

    def do_change(self, button: dom.Element) -> None:
        """Here a change is a switch, which counts when the sheet is next downloaded."""
        if self.root.contains(button):
            button.ariaPressed = str(button.ariaPressed != "true").lower()

    def do_fill(self, button: dom.Element) -> None:
        chosen = dom.find_all(self.root, "[data-action=change][aria-pressed=true]")
        request = FillBlanks([options_of(each)["missing"] for each in chosen])
        self.start(self._fill(self.panel("sheet").name, request), "Filling…")

    async def _fill(self, name: str, request: FillBlanks) -> None:
        async with self.transfer():
            news = await save_table(self, await self.bench.request(request), name, "filled")
        self.say(news)

    def model_replaced(self, copy: object) -> None:
        self.say()


WIDGET = Blanks
