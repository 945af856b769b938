"""The table of runs. Bringing one back also restores the settings that made it."""

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.messages import Snapshot
from tabtrain.protocol.settings import Values
from tabtrain.routes.table.messages import BringBack, Choices, RunLine, RunTable
from tabtrain.routes.table.page.columns import ColumnsWidget
from tabtrain.studio.page.section import Section


def _line_element(line: RunLine) -> dom.Element:
    name = f"run-{line.number}"
    action = dom.element("span", "In use")
    if not line.is_current:
        action = dom.element(
            "button",
            "Bring back",
            data_action="bring_back",
            value=line.number,
            aria_describedby=name,
        )
    cells = [
        dom.element("th", str(line.number), scope="row"),
        dom.element("td", line.description, id=name),
        *(dom.element("td", text) for text in line.cells),
        dom.element("td", [action]),
    ]
    return dom.element("tr", cells, class_="marked" if line.is_current else "")


class RunList(Section):
    PART = "runs"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._shown: RunTable | None = None
        self._settings: dict[int, tuple[Values, Choices]] = {}  # by number

    def received(self, snapshot: Snapshot) -> None:
        table: RunTable | None = self.panel("runs")
        if table == self._shown:
            return
        self._shown, lines = table, table.lines if table else ()
        # A change of settings ends a run, so a new one was made with the present settings.
        now = dict(self.view.values), self.view.widget(ColumnsWidget).choices
        self._settings = {line.number: self._settings.get(line.number, now) for line in lines}
        if table:
            self.find(".scored-on").textContent = table.sentence
            headings = ("Run", "Settings", *table.headings, "Model")
            self.find("thead tr").replaceChildren(
                *(dom.element("th", name, scope="col") for name in headings)
            )
            self.find("tbody").replaceChildren(*map(_line_element, lines))

    def do_bring_back(self, button: dom.Element) -> None:
        self.start(self._bring_back(int(button.value)))

    async def _bring_back(self, number: int) -> None:
        values, choices = self._settings[number]
        self.view.change({name: value for name, value in values.items() if name != "sample"})
        self.view.widget(ColumnsWidget).choose(choices)
        await self.bench.request(BringBack(number))
        self.say(f"Run {number} is in use again, with its settings.")
        self.find(".news").focus()

    def model_replaced(self, copy: object) -> None:
        self.say()


WIDGET = RunList
