"""Choosing the target, the inputs and the split."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.handoff import hand_over
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Setup
from tabtrain.routes.table.messages import Choices, ColumnPage, TableSetup
from tabtrain.routes.table.page.columns import ColumnCards
from tabtrain.studio.labels import short_names
from tabtrain.studio.page.pager import Pager
from tabtrain.studio.sheet.messages import mostly_the_same
from tabtrain.studio.sheet.page.choices import Checkpoint, SheetChoices
from tabtrain.studio.sheet.page.decisions import options_of

_OPTIONS_AT_ONCE = 200  # more would make the page miss a frame


class TableChoices(SheetChoices[Choices]):
    def __init__(self, view: View) -> None:
        super().__init__(view, Choices())
        self._no_target = self.selects["target"].firstElementChild

    def complete(self, setup: Setup) -> Setup:
        assert isinstance(setup, TableSetup)
        return replace(setup, choices=self.choices)

    def carry_over(self, before: Checkpoint[Choices]) -> None:
        """The choices stay for a corrected reading, or for a new version of the same table."""
        kept = self.choices if mostly_the_same(self.names, before.names) else Choices()
        page: ColumnPage | None = self.panel("columns")
        self.choices = kept.within(self.names, page.suggested if page else "")

    def list_names(self) -> None:
        self.selects["target"].replaceChildren(*([] if self.names else [self._no_target]))
        self.selects["split_by"].length = 1
        # As a task of that section, so that a newer table cancels it.
        self.view.widget(ColumnCards).start(self._add_options(self.names))
        self.view.widget(Pager).ask(find="", show="", page=0)

    def show(self) -> None:
        for name, select in self.selects.items():
            select.value = getattr(self.choices, name)
        split_by, lacking = self.selects["split_by"], self.choices.lacks_split_column
        split_by.ariaInvalid = str(lacking).lower()
        split_by.options.item(0).text = "Choose a column" if lacking else "Automatic"

    async def _add_options(self, names: Sequence[str]) -> None:
        option, labels = dom.window.Option.new, short_names(names, 60)
        for start in range(0, len(names), _OPTIONS_AT_ONCE):
            for choice in ("target", "split_by"):
                some = names[start : start + _OPTIONS_AT_ONCE]
                self.selects[choice].append(*(option(labels[name], name) for name in some))
            self.show()
            await asyncio.sleep(0.02)

    def on_change(self, event: Any) -> None:
        field = event.target
        if name := dom.attribute(field, "data-choice"):
            self.choose(self.choices.changed(name, field.value))
        elif field.type == "checkbox" and (column := dom.attribute(field, "data-column")):
            self.choose(self.choices.using(column, field.checked))

    @action("forecast")
    def _forecast(self) -> None:
        if self.sheet:
            hand_over("forecast", self.sheet._replace(sample="", target=self.choices.target))

    @action("change")
    def _change(self, button: dom.Element) -> None:
        choices = self.choices
        for name, value in options_of(button).items():
            if name in ("keep", "drop"):
                choices = choices.using(value, wanted=name == "keep")
            elif name in self.selects:
                choices = choices.changed(name, value)
        if choices != self.choices:
            self.choose(choices.within(self.names, self.choices.target))

    @action("leave_out_leaks")
    def _leave_out_leaks(self) -> None:
        choices, facts = self.choices, self.panel("facts")
        for name in facts.leaks if facts else ():
            choices = choices.using(name, False)
        self.choose(choices.within(self.names, choices.target))
        self.view.root.querySelector("[data-action=train]").focus()
