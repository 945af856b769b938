"""The route's widgets, in the order in which they get events."""

from tabtrain.routes.fire.page.unused import UnusedFields

WIDGETS = (UnusedFields,)
