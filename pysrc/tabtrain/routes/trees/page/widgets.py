"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.brush import Brush
from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.page.widgets.reseed import Reseeder

WIDGETS = (Brush, LessonLinks, Reseeder)
