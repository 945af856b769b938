"""The route's widgets, in the order in which they get events."""

from tabtrain.page.widgets.points import PointEditor
from tabtrain.page.widgets.reseed import Reseeder
from tabtrain.routes.home.page.early_points import EarlyPoints

WIDGETS = (PointEditor, Reseeder, EarlyPoints)
