"""Marking the fields of the prediction form that the network does not take."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget


class UnusedFields(Widget):
    def settings_changed(self) -> None:
        inputs, form = self.view.values["inputs"], self.view.bench.forms["predict"]
        fields = dom.find_all(form, "[name]")
        for field in fields:
            field.disabled = field.name not in inputs
        self.view.root.querySelector(".unused").hidden = len(inputs) == len(fields)
