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
    """A data set brings its own painting, and suggests only the settings that were left alone."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._points = view.route.setting("points")
        self._paintings: Values = {}  # by data set
        self._chosen: Values = {}  # remembered, since one may equal the next set's suggestion

    def amend(self, changes: Values, from_link: bool) -> Values:
        if "data" not in changes:
            return changes
        self._keep_painting()
        self._chosen = {} if from_link else self._own_choices()
        return self._chosen | {"points": self._painting(changes["data"])} | changes

    def _own_choices(self) -> Values:
        values = self.view.values
        suggested = self.view.route.defaults(values)
        names = {
            name
            for name, value in values.items()
            if value != suggested[name] or value == self._chosen.get(name)
        }
        if names & _PAIR:
            names |= _PAIR
        return {name: values[name] for name in names - {"data", "points"}}

    def _keep_painting(self) -> None:
        data, points = self.view.values["data"], self.view.values["points"]
        # A link that opened this set with no points does not wipe an earlier painting.
        if points or data in self._paintings:
            self._paintings[data] = points
            with suppress(OSError):  # it then lasts until a reload
                _stored(data).write(self._points.spell(points))

    def _painting(self, data: str) -> object:
        if data not in self._paintings:
            with suppress(OSError, TabtrainError):
                self._paintings[data] = self._points.parse(_stored(data).read())
        return self._paintings.get(data, ())
