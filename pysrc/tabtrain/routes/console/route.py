"""Python in the page."""

from tabtrain.page.route import Route

ROUTE = Route(
    name="console",
    position=8,
    label="Console",
    title="Python in the page",
    teaser="Write your own code with the library that runs these lessons.",
    widgets=(".page.widget",),
)
