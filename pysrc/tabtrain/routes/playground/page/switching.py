"""Changing the data set without losing what the visitor has set or painted."""

from contextlib import suppress

from tabtrain.errors import TabtrainError
from tabtrain.page.storage import Stored
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.settings import Values

_PAIR = {"optimizer", "rate"}  # a rate that suits one optimizer ruins another


def _stored(data: str) -> Stored:
    return Stored("sessionStorage", f"painting-{data}")


class DataSwitch(Widget):
    """A data set brings its own painting, and suggests every setting that the visitor left alone.

    What a link in the text has set is not the visitor's choice.
    """

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._points = view.route.setting("points")
        self._paintings: Values = {}  # by data set
        self._chosen: Values = {}  # remembered, since one may equal the next set's suggestion
        self._from_text: Values = {}
        self._shown: Values = {}

    def amend(self, changes: Values, from_link: bool) -> Values:
        if from_link:
            self._from_text |= changes
        else:
            self._from_text = {k: v for k, v in self._from_text.items() if k not in changes}
        if "data" not in changes:
            return changes
        painting = {"points": self._painting(changes["data"])}
        if from_link:
            self._chosen = {}
            return painting | changes
        values, suggested = self.view.values, self.view.route.defaults(changes)
        from_text = {name for name, value in self._from_text.items() if values[name] == value}
        self._chosen, self._from_text = self._own_choices(from_text), {}
        return {name: suggested[name] for name in from_text} | self._chosen | painting | changes

    def _own_choices(self, from_text: set[str]) -> Values:
        values = self.view.values
        suggested = self.view.route.defaults(values)
        names = {
            name
            for name, value in values.items()
            if name not in from_text
            and (value != suggested[name] or value == self._chosen.get(name))
        }
        if names & _PAIR:
            names |= _PAIR
        return {name: values[name] for name in names - {"data", "points"}}

    def settings_changed(self) -> None:
        before, self._shown = self._shown, self.view.values
        data, points = self._shown["data"], self._shown["points"]
        has_switched = bool(before) and before["data"] != data  # by an address, too
        if has_switched and (left := self._paintings.get(before["data"])) is not None:
            with suppress(OSError):  # it then lasts until a reload
                _stored(before["data"]).write(self._points.spell(left))
        # A link that opens a set with no points does not wipe an earlier painting.
        if points or (before.get("points") and not has_switched):
            self._paintings[data] = points

    def _painting(self, data: str) -> object:
        if data not in self._paintings:
            with suppress(OSError, TabtrainError):
                self._paintings[data] = self._points.parse(_stored(data).read())
        return self._paintings.get(data, ())
