"""The table of runs. Bringing one back also restores the table and the settings that made it."""

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.routes.table.messages import BringBack, Choices, RunLine, RunTable
from tabtrain.routes.table.page.choices import TableChoices
from tabtrain.studio.page.current import ModelSection
from tabtrain.studio.page.section import task
from tabtrain.studio.sheet.page.choices import Checkpoint


def _line_element(line: RunLine) -> dom.Element:
    name = f"run-{line.number}"
    use = dom.element("span", "In use")
    if not line.is_current:
        use = dom.element("button", "Bring back", data_action="bring_back", aria_describedby=name)
        use.value = line.number
    cells = [
        dom.element("th", str(line.number), scope="row"),
        dom.element("td", line.description, id=name),
        *(dom.element("td", text) for text in line.cells),
        dom.element("td", [use]),
    ]
    return dom.element("tr", cells, class_="marked" if line.is_current else "")


class RunList(ModelSection):
    PART = SHOWS = "runs"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._choices = view.widget(TableChoices)
        self._checkpoints: dict[int, Checkpoint[Choices]] = {}  # by number

    def show_panel(self, table: RunTable | None) -> None:
        lines = table.lines if table else ()
        # A change of settings ends a run, so a new one was made with the present settings.
        now = self._choices.capture()
        self._checkpoints = {line.number: self._checkpoints.get(line.number, now) for line in lines}
        if table:
            self.find(".scored-on").textContent = table.sentence
            headings = ("Run", "Settings", *table.headings, "Model")
            self.find("thead tr").replaceChildren(
                *(dom.element("th", name, scope="col") for name in headings)
            )
            self.find("tbody").replaceChildren(*map(_line_element, lines))

    @task("bring_back")
    async def _bring_back(self, button: dom.Element) -> None:
        number = int(button.value)
        self._choices.return_to(self._checkpoints[number], f"Brought back run {number}'s settings")
        await self.bench.request(BringBack(number))
        self.say(f"Run {number} is in use again, with its settings.")
        self.find(".news").focus()
