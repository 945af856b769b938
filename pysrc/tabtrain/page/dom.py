"""The page's few ways of touching the document. Text always goes in as text, never as HTML."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Literal

from pyodide.ffi import JsException, create_once_callable, create_proxy, to_js
from pyscript import document, js_import, window

__all__ = ["JsException", "document", "js_import", "window"]

Element = Any
html: Element = document.documentElement
_REDUCED_MOTION = window.matchMedia("(prefers-reduced-motion: reduce)")
_tasks: set[asyncio.Future[None]] = set()


def js_value(value: object) -> Any:
    """Python lists, dicts and bytes as JavaScript arrays, objects and byte arrays."""
    return to_js(value)


def callback(function: Callable[..., object]) -> Any:
    """A function that JavaScript may keep. It lives until its destroy() is called."""
    return create_proxy(function)


def spawn(work: Coroutine[Any, Any, None]) -> None:
    """Start it and go on. asyncio itself holds a task only weakly."""
    _tasks.add(task := asyncio.ensure_future(work))
    task.add_done_callback(_tasks.discard)


def on_next_frame(function: Callable[[], object]) -> None:
    window.requestAnimationFrame(create_once_callable(lambda time: function()))


def once_a_frame(function: Callable[[], object]) -> Callable[[], None]:
    """However often the result is called, the function runs once, on the next frame."""
    is_due = False

    def run() -> None:
        nonlocal is_due
        is_due = False
        function()

    def ask() -> None:
        nonlocal is_due
        if not is_due:
            is_due = True
            on_next_frame(run)

    return ask


def prefers_stillness() -> bool:
    return bool(_REDUCED_MOTION.matches)


def after(seconds: float, function: Callable[[], object]) -> None:
    window.setTimeout(create_once_callable(function), seconds * 1000)


def find_all(root: Element, selector: str) -> list[Element]:
    return list(root.querySelectorAll(selector))


def by_attribute(root: Element, attribute: str) -> dict[str, Element]:
    return {each.getAttribute(attribute): each for each in find_all(root, f"[{attribute}]")}


def attribute(target: Element, name: str) -> str | None:
    """The attribute's value on the target, or on its nearest ancestor that has it."""
    holder = target.closest(f"[{name}]")
    return holder.getAttribute(name) if holder else None


def element(tag: str, content: str | Iterable[Element] = (), **attributes: object) -> Element:
    """A new element. In attributes' names, _ stands for -, and a trailing one is dropped."""
    node = document.createElement(tag)
    for name, value in attributes.items():
        node.setAttribute(name.rstrip("_").replace("_", "-"), str(value))
    if isinstance(content, str):
        node.textContent = content
    else:
        node.append(*content)
    return node


def set_text(node: Element, text: str) -> None:
    """Equal text is left alone, or a live region would announce it again."""
    if node.textContent != text:
        node.textContent = text


def set_disabled(button: Element, is_disabled: bool) -> None:
    """Not by `disabled`, which would drop the keyboard's focus. Clicks still arrive."""
    button.setAttribute("aria-disabled", str(is_disabled).lower())


def scroll_to(node: Element, block: Literal["center", "nearest"] = "nearest") -> None:
    node.scrollIntoView(js_value({"block": block}))


def takes_text(node: Element) -> bool:
    """Whether keys and pastes there are typing, and so not the page's to act on."""
    fields = "input[type=text], input[type=search], textarea, [contenteditable], .editor"
    return bool(node.matches(fields))


def is_in_sight(node: Element) -> bool:
    """Whether its first line is on the screen, with nothing over it."""
    box = node.getBoundingClientRect()
    top = document.elementFromPoint(box.left + box.width / 2, box.top + min(box.height / 2, 12))
    return bool(top and node.contains(top))


def save_file(name: str, data: bytes | Any) -> None:
    """The data may also be a JavaScript byte array."""
    blob = window.Blob.new(js_value([data]), js_value({"type": "application/octet-stream"}))
    url = window.URL.createObjectURL(blob)
    element("a", href=url, download=name).click()
    after(60, lambda: window.URL.revokeObjectURL(url))
