"""The choice of holidays: every country, the browser's own as an offer, and then its regions."""

from contextlib import suppress
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.routes.forecast.messages import ForecastCard
from tabtrain.routes.forecast.page.countries import COUNTRIES
from tabtrain.studio.page.widget import StudioWidget


class HolidayChoice(StudioWidget):
    SHOWS = "card"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        intl, option = dom.window.Intl, dom.window.Option.new
        names = intl.DisplayNames.new("en", dom.js_value({"type": "region"}))
        self._own = ""
        language = dom.window.navigator.language.partition("@")[0]  # as in "en-US@posix"
        with suppress(dom.JsException):  # Linux may give "C", which is no tag
            self._own = intl.Locale.new(language).maximize().region
        self._countries = view.root.querySelector("[data-setting=holidays] select")
        self._regions = view.root.querySelector(".region select")
        self._offer = view.root.querySelector("[data-action=holidays]")
        self._listed = ""  # the country whose regions are listed
        if self._own in COUNTRIES:
            self._offer.textContent = f"Add holidays: {names.of(self._own)}"
            own = option(names.of(self._own), self._own)
            self._countries.append(dom.element("optgroup", [own], label="Your browser's country"))
        others = sorted((names.of(code), code) for code in COUNTRIES if code != self._own)
        options = [option(name, code) for name, code in others]
        self._countries.append(dom.element("optgroup", options, label="Countries"))

    @action("holidays")
    def _accept(self) -> None:
        self.view.change({"holidays": self._own})
        self._countries.focus()

    def on_change(self, event: Any) -> None:
        if event.target == self._regions:
            self.view.change({"holidays": self._regions.value})

    def show_panel(self, card: ForecastCard | None) -> None:
        country = self.view.values["holidays"].partition("-")[0]
        if card and card.regions and country != self._listed:
            self._listed, option = country, dom.window.Option.new
            regions = sorted((name, code) for code, name in card.regions.items())
            self._regions.replaceChildren(*(option(*e) for e in [("None", country), *regions]))
        self.settings_changed()

    def settings_changed(self) -> None:
        code, card = self.view.values["holidays"], self.panel("card")
        self._countries.value = country = code.partition("-")[0]
        self._regions.value = code
        self._regions.parentElement.hidden = not country or country != self._listed
        is_of_use = card and card.feels_holidays and self._own in COUNTRIES
        self._offer.hidden = bool(code) or not is_of_use
