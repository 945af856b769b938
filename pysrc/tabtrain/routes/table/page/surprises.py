"""Looking for surprising values among all the rows, where the test met only some."""

from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.table.messages import CheckEveryRow
from tabtrain.studio.page.section import Section, task


class SurprisingRows(Section):
    PART = "surprises"

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        facts = self.panel("facts")
        useful = facts and facts.can_check_more_rows and not facts.outdated and self.panel("sheet")
        self.find("[data-action=check_rows]").hidden = not useful
        if self.busy and (not facts or facts.outdated):
            self.cancel()
            self.say()

    @task("check_rows", "Training five more models, each without a fifth of the rows…")
    async def _check(self) -> None:
        await self.bench.request(CheckEveryRow())
        self.say()
        self.find(".news").focus()  # the button has gone
