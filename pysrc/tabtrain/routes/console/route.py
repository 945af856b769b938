"""Python in the page."""

from tabtrain.page.route import Route

ROUTE = Route(
    name="console",
    group="build",
    position=0,
    title="Python console",
    manual="console.html",
    teaser="Write your own code with the library that runs this site.",
)
