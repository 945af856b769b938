"""Telling the user something, beside its cause, so that they see it.

A notice goes into an element of the template. If that is out of sight, or if the notice is replaced
before it could be read, it also floats at the foot of the window as a toast.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tabtrain.page import dom

_GLANCE = 1.0  # seconds to notice that something has appeared
_LETTERS_A_SECOND = 20  # about 240 words a minute
_MOST_TOASTS = 4  # more would cover a phone's screen


@dataclass(eq=False)
class _Notice:
    node: dom.Element
    text: str
    must_be_read: bool
    since: float = field(default_factory=time.monotonic)
    toast: dom.Element = None

    @property
    def reading_time(self) -> float:
        return _GLANCE + len(self.text) / _LETTERS_A_SECOND

    @property
    def had_time(self) -> bool:
        return time.monotonic() - self.since > self.reading_time


_latest: dict[int, _Notice] = {}  # by the element's js_id, until the user's next press or key
_toasts: list[_Notice] = []


def post(node: dom.Element, text: str) -> None:
    """News of something that happened. Whatever replaces it, even "", it gets to be read."""
    _put(node, text, must_be_read=True)


def show_state(node: dom.Element, text: str) -> None:
    """Something that is true now, such as a refused value. It goes as soon as it is replaced."""
    _put(node, text, must_be_read=False)


def show_progress(node: dom.Element, text: str) -> None:
    """A passing word, such as "Reading…", which nobody needs to see."""
    _retire(node)
    dom.set_text(node, text)


def point_to(nodes: Sequence[dom.Element], text: str) -> None:
    """Say something about a control, only if none of its copies is in sight."""
    if nodes:
        _retire(nodes[0])
        _watch(_Notice(nodes[0], text, must_be_read=False), nodes)


def _put(node: dom.Element, text: str, must_be_read: bool) -> None:
    if node.textContent != text:
        show_progress(node, text)
        _watch(_Notice(node, text, must_be_read), [node])


def _watch(notice: _Notice, places: Sequence[dom.Element]) -> None:
    def check() -> None:
        if _latest.get(notice.node.js_id) is notice and not any(map(dom.is_in_sight, places)):
            _float(notice)

    if notice.text:
        _latest[notice.node.js_id] = notice
        dom.on_next_frame(check)  # by when its cause may have scrolled to it, or opened its tab


def _retire(node: dom.Element) -> None:
    for notice in [each for each in _toasts if each.node == node and not each.must_be_read]:
        _dismiss(notice)
    replaced = _latest.pop(node.js_id, None)
    if replaced and replaced.must_be_read and not replaced.had_time:
        _float(replaced)


def _float(notice: _Notice) -> None:
    if notice.toast or not notice.node.isConnected:
        return
    kind = "toast problem" if notice.node.matches(".problem") else "toast"
    notice.toast = dom.element("p", class_=kind, data_text=notice.text)
    notice.since = time.monotonic()
    dom.document.getElementById("toasts").append(notice.toast)
    _toasts.append(notice)
    if not notice.must_be_read:  # its original stays, so it need not wait for the user
        dom.after(2 * notice.reading_time, lambda: _dismiss(notice))
    if len(_toasts) > _MOST_TOASTS:  # the oldest goes, but a problem only if there is nothing else
        _dismiss(min(_toasts, key=lambda each: bool(each.toast.matches(".problem"))))


def _dismiss(notice: _Notice) -> None:
    if notice in _toasts:
        _toasts.remove(notice)
        notice.toast.remove()


def user_acted(event: Any) -> None:
    """Someone who clicks or types has seen the page. A click on a toast leads to its place."""
    _latest.clear()
    for notice in _toasts[:]:
        if notice.toast == event.target:
            dom.scroll_to(notice.node, "center")
        if notice.toast == event.target or notice.had_time:
            _dismiss(notice)


def dismiss_all() -> None:
    for notice in _toasts[:]:
        _dismiss(notice)
