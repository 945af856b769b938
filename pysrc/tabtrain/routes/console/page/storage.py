"""The drafts' place in localStorage."""

from tabtrain.page import dom


def _key() -> str:
    """Other sites may share this origin, so the key holds this one's path."""
    return f"tabtrain:{dom.window.location.pathname.rpartition('/')[0]}/:console-drafts"


def read() -> str:
    try:
        return dom.window.localStorage.getItem(_key()) or ""
    except (dom.JsException, AttributeError) as error:  # denied, or absent
        raise OSError(str(error)) from None


def write(text: str) -> None:
    try:
        dom.window.localStorage.setItem(_key(), text)
    except (dom.JsException, AttributeError) as error:
        raise OSError(str(error)) from None
