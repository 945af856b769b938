"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.digits.page.network_tools import NetworkTools
from tabtrain.routes.digits.page.pad import DigitPad

WIDGETS = (DigitPad, NetworkTools, LessonLinks)
