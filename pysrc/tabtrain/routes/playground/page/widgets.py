"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.page.widgets.reseed import Reseeder
from tabtrain.routes.playground.page.layers import LayerEditor
from tabtrain.routes.playground.page.paint import Picture
from tabtrain.routes.playground.page.switching import DataSwitch

WIDGETS = (Picture, LayerEditor, DataSwitch, LessonLinks, Reseeder)
