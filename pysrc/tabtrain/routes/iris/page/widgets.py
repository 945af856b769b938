"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.lesson_links import LessonLinks

WIDGETS = (LessonLinks,)
