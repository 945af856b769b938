"""The loaded sheet back, with the target's empty cells filled."""

from tabtrain.page import dom
from tabtrain.routes.table.messages import FillBlanks
from tabtrain.routes.table.page.offers import save_table
from tabtrain.studio.page.section import Section


class Blanks(Section):
    PART = "fill"

    def do_fill(self, button: dom.Element) -> None:
        self.start(self._fill(self.panel("sheet").name), "Filling…")

    async def _fill(self, name: str) -> None:
        async with self.transfer():
            news = await save_table(self, await self.bench.request(FillBlanks()), name, "filled")
        self.say(news)

    def model_replaced(self, copy: object) -> None:
        self.say()


WIDGET = Blanks
