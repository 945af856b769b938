"""The route's widgets, in the order in which they get events."""

from tabtrain.routes.forecast.page.choices import ForecastChoices
from tabtrain.routes.forecast.page.coming import ComingPeriods
from tabtrain.routes.forecast.page.downloads import Downloads
from tabtrain.routes.forecast.page.holidays import HolidayChoice
from tabtrain.routes.forecast.page.series import SeriesList
from tabtrain.studio.sheet.page.widgets import SHEET_WIDGETS

WIDGETS = (*SHEET_WIDGETS, ForecastChoices, HolidayChoice, SeriesList, ComingPeriods, Downloads)
