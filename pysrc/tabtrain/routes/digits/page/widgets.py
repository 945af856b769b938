"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.digits.page.actions import Actions
from tabtrain.routes.digits.page.pad import DigitPad

WIDGETS = (DigitPad, Actions, LessonLinks)
