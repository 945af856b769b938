"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.fire.page.preset import PresetName
from tabtrain.routes.fire.page.unused import UnusedFields

WIDGETS = (PresetName, UnusedFields, LessonLinks)
