"""A route's settings in the address bar: #/route?name=value."""

from urllib.parse import quote, unquote_plus

from tabtrain.errors import TabtrainError
from tabtrain.page.route import Route
from tabtrain.protocol.settings import Values


def query_of(address: str) -> dict[str, str]:
    """Its parameters, still percent-encoded."""
    pairs = (pair.partition("=") for pair in address.partition("?")[2].split("&"))
    return {name: text for name, _, text in pairs}


def spelled_in(route: Route, address: str) -> tuple[Values, list[str]]:
    """The settings that an address names, and a sentence on each that was refused."""
    texts, given, problems = query_of(address), {}, []
    for setting in route.settings:
        if setting.name in texts:
            try:
                given[setting.name] = setting.parse(unquote_plus(texts[setting.name]))
            except TabtrainError as error:
                problems.append(f"In this link: {error} The default is used.")
    return given, problems


def read_address(route: Route, address: str) -> tuple[Values, list[str]]:
    """Every setting, and a sentence on each that was refused and so kept its default."""
    given, problems = spelled_in(route, address)
    return route.defaults(given) | given, problems


def write_address(route: Route, values: Values) -> str:
    defaults = route.defaults(values)
    query = "&".join(
        f"{setting.name}={quote(setting.spell(values[setting.name]), safe=',;')}"
        for setting in route.settings
        if values[setting.name] != defaults[setting.name]
    )
    path = "" if route.name == "home" else route.name
    return f"#/{path}?{query}" if query else f"#/{path}"
