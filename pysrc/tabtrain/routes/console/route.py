"""Python in the page."""

from tabtrain.page.route import Route

ROUTE = Route(
    name="console",
    group="data",
    position=9,
    label="Console",
    title="Python in the page",
    teaser="Write your own code with the library that runs this site.",
)
