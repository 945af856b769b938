"""The route's widgets, in the order in which they get events."""

from tabtrain.routes.console.page.widget import Console

WIDGETS = (Console,)
