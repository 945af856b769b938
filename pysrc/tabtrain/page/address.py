"""A lesson's settings in the address bar: #/route?name=value."""

from urllib.parse import quote, unquote_plus

from tabtrain.errors import TabtrainError
from tabtrain.page.lesson import Lesson
from tabtrain.protocol.settings import Values


def read_address(lesson: Lesson, address: str) -> tuple[Values, list[str]]:
    """The settings, and a sentence on each that was refused and so kept its default."""
    pairs = (pair.partition("=") for pair in address.partition("?")[2].split("&"))
    texts = {name: text for name, _, text in pairs}
    given, problems = {}, []
    for setting in lesson.settings:
        if setting.name in texts:
            try:
                given[setting.name] = setting.parse(unquote_plus(texts[setting.name]))
            except TabtrainError as error:
                problems.append(f"In this link: {error} The default is used.")
    return lesson.defaults(given) | given, problems


def write_address(lesson: Lesson, values: Values) -> str:
    defaults = lesson.defaults(values)
    query = "&".join(
        f"{setting.name}={quote(setting.spell(values[setting.name]), safe=',;')}"
        for setting in lesson.settings
        if values[setting.name] != defaults[setting.name]
    )
    path = "" if lesson.route == "home" else lesson.route
    return f"#/{path}?{query}" if query else f"#/{path}"
