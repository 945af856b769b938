"""Python in the page."""

from tabtrain.page.lesson import Lesson

LESSON = Lesson(
    route="console",
    position=8,
    label="Console",
    title="Python in the page",
    teaser="Write your own code with the library that runs these lessons.",
    widgets=("console",),
)
