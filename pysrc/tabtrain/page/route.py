"""What a route declares. The build reads it too, without a browser.

Its prose and the places of its panels are in site/routes/NAME.html, and its widgets are listed in
its page/widgets.py.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

from tabtrain.protocol.messages import Request, Setup
from tabtrain.protocol.settings import Setting, Values

Group = Literal["lessons", "data", "build"]
GROUPS: Mapping[Group, str] = {"lessons": "Learn", "data": "Your data", "build": "Build"}


@dataclass
class Route:
    name: str
    position: int  # within its group
    title: str  # also in the menu
    manual: str  # the address of its page in the manual
    teaser: str = ""  # on the home page
    group: Group = "lessons"  # of the menu and the home page
    settings: Sequence[Setting] = ()
    # For each bench in the template, its setup as a function of the settings.
    setups: Mapping[str, Callable[[Values], Setup]] = field(default_factory=dict)
    # For each form with data-ask in the template, the request that its fields spell.
    forms: Mapping[str, Callable[[dict[str, str]], Request[Any]]] = field(default_factory=dict)
    # Choices that change other settings' defaults: {setting: {option: {other setting: value}}}.
    presets: Mapping[str, Mapping[str, Values]] = field(default_factory=dict)
    tools: Sequence[str] = ()  # settings that change no result, and that Undo leaves alone
    always_training: bool = False  # it has no Train button, and follows every change
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the template

    @property
    def is_lesson(self) -> bool:
        return self.group == "lessons"

    def setting(self, name: str) -> Setting:
        return next(setting for setting in self.settings if setting.name == name)

    def defaults(self, chosen: Values) -> Values:
        """Each setting's default, under the presets that are chosen."""
        values = {setting.name: setting.default for setting in self.settings}
        for name, presets in self.presets.items():
            values |= presets.get(chosen.get(name, values[name]), {})
        return values

    def changed(self, values: Values, changes: Values) -> Values:
        """The values after some changes. Choosing a preset sets everything that presets touch."""
        values = values | changes
        defaults = self.defaults(values)
        for name in changes.keys() & self.presets.keys():
            values |= {
                key: defaults[key] for preset in self.presets[name].values() for key in preset
            }
        return values | changes


def find_route(name: str) -> Route:
    route: Route = import_module(f"tabtrain.routes.{name}.route").ROUTE
    return route
