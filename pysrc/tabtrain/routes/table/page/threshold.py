"""Setting the threshold of two classes: by a slider, a budget, or the cost of each mistake."""

from typing import Any

from tabtrain.numbers import spell_number, without_thousands
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.settings import Number
from tabtrain.routes.table.messages import SetThreshold, ThresholdPanel, TryThreshold
from tabtrain.studio.page.current import ModelSection

_BUDGET = Number("budget", "The budget", 10.0, 0.01, 99.99)
_COUNT = Number("count", "The number of rows", 100, 1, 100_000_000)
_COSTS = (
    Number("miss", "A miss's cost", 1.0, 1e-6, 1e12),
    Number("alarm", "A false alarm's cost", 1.0, 1e-6, 1e12),
)


class Threshold(ModelSection):
    PART, SHOWS = "decide", "threshold"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._slider = self.find("[type=range]")
        self._fields = dom.by_attribute(self.root, "data-field")

    def show_panel(self, panel: ThresholdPanel | None) -> None:
        if panel:
            self._slider.value = panel.value
            self.find(".case").textContent = panel.case
            self._show_value(panel.value)
            self._show_rule(panel)

    def _show_rule(self, panel: ThresholdPanel) -> None:
        """The fields of a model that was opened or brought back show its own budget or costs."""
        values = dict(zip(("miss", "alarm"), panel.costs or (), strict=False))
        if budget := panel.budget:
            values |= {"budget": round(100 * budget, 10)} if budget < 1 else {"count": budget}
        for name, value in values.items():
            self._fields[name].value = spell_number(value)

    def _show_value(self, threshold: float) -> None:
        self.find(".value").textContent = f"{threshold:.1%}"
        self._slider.ariaValueText = f"{threshold:.1%}"

    def on_input(self, event: Any) -> None:
        if event.target == self._slider:
            self._show_value(threshold := float(self._slider.value))
            self.bench.ask(TryThreshold(threshold))

    def on_change(self, event: Any) -> None:
        if event.target == self._slider:
            self.on_submit(event)

    def on_submit(self, event: Any) -> None:
        if self.root.contains(event.target):
            self.start(self._set(event.target))

    def _rule(self, control: dom.Element) -> SetThreshold:
        if control == self._slider:
            return SetThreshold(threshold=float(control.value))
        if control.contains(self._fields["budget"]):
            return SetThreshold(budget=self._read(_BUDGET) / 100)
        if control.contains(self._fields["count"]):
            return SetThreshold(budget=self._read(_COUNT))
        return SetThreshold(costs=[self._read(cost) for cost in _COSTS])

    def _read(self, setting: Number) -> float:
        text = self._fields[setting.name].value
        return float(setting.parse(without_thousands(text) if setting in _COSTS else text) or 0)

    async def _set(self, control: dom.Element) -> None:
        await self.bench.request(self._rule(control))
        self.say("The model now has this threshold, in every prediction, download and export.")
