"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.points import PointEditor
from tabtrain.page.widgets.reseed import Reseeder

WIDGETS = (PointEditor, Reseeder)
