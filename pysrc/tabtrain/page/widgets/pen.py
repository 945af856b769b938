"""What every canvas that one draws on shares: following a pointer, and a cursor for the keys."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.panels import Dots

Point = tuple[float, ...]

ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}
_SLOP = 6  # pixels that a finger moves before its direction counts
_REST = 300  # milliseconds after which a finger at rest is drawing, whichever way it then moves


class Pen(Widget):
    """Turns events on a panel's canvas into press, drag, release, enter, arrow and key."""

    panel = ""  # its name
    low, high = 0.0, 1.0  # of both coordinates, at the canvas's edges
    decimals = 4
    enter_does = ""  # said whenever the cursor moves

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.slot = view.bench.slots[self.panel]
        self.canvas = self.slot.root.querySelector("canvas")
        self.cursor: Point | None = None  # the keyboard's
        self.pressed = False
        self._touch: Any = None  # the pointerdown of a finger that may yet turn out to be scrolling
        self._hint = self.slot.root.querySelector(".hint")
        self.canvas.addEventListener("touchmove", dom.callback(self._keep_from_scrolling))
        self.canvas.addEventListener("blur", dom.callback(self._drop_cursor_hint))

    @property
    def enabled(self) -> bool:
        return True

    def claims(self, touch: Any) -> bool:
        """Whether a finger that lands here draws, even if it then moves up or down."""
        return True

    def hint(self, text: str = "") -> None:
        """Say something on the canvas itself, where no news of the run replaces it."""
        dom.set_text(self._hint, text)

    def _keep_from_scrolling(self, event: Any) -> None:
        # touch-action is not enough: Chromium would still fling, and swallow the next tap.
        if self.pressed and event.cancelable:
            event.preventDefault()

    def _drop_cursor_hint(self, event: Any) -> None:
        if self.cursor:
            self.hint()

    def press(self, event: Any) -> None:
        raise NotImplementedError

    def drag(self, event: Any) -> None:
        raise NotImplementedError

    def release(self, event: Any) -> None:
        """The pointer was lifted, or the browser cancelled it."""

    def enter(self, at: Point) -> None:
        raise NotImplementedError

    def key(self, event: Any) -> bool:
        """Act on a key, and say whether it meant anything."""
        if event.key in ARROWS:
            self.cursor = x, y = self.shifted(self.cursor or self._middle, event.key, 1 / 20)
            self.hint(f"Cursor at {x:.2f}, {y:.2f}. Enter {self.enter_does}.")
        elif event.key in ("Enter", " "):
            self.cursor = self.cursor or self._middle
            self.enter(self.cursor)
        else:
            return False
        self.slot.redraw()
        return True

    @property
    def _middle(self) -> Point:
        return ((self.low + self.high) / 2,) * 2

    def _inside(self, x: float, y: float) -> Point:
        return tuple(round(min(max(float(v), self.low), self.high), self.decimals) for v in (x, y))

    def shifted(self, point: Point, arrow: str, share: float) -> Point:
        (right, up), step = ARROWS[arrow], share * (self.high - self.low)
        return self._inside(point[0] + right * step, point[1] + up * step)

    def position(self, event: Any) -> Point:
        box, span = self.canvas.getBoundingClientRect(), self.high - self.low
        return self._inside(
            self.low + span * (event.clientX - box.left) / box.width,
            self.low + span * (box.bottom - event.clientY) / box.height,
        )

    def cursor_marks(self) -> list[Dots]:
        if self.cursor is None:
            return []
        x, y = self.cursor
        return [Dots([x], [y], "accent", radius=10, symbol="diamond", hollow=True)]

    def _take_hold(self, event: Any) -> None:
        self._drop_cursor_hint(event)
        self.cursor, self.pressed = None, True
        self.press(event)

    def on_pointerdown(self, event: Any) -> None:
        if event.target == self.canvas and event.isPrimary and self.enabled and not event.button:
            if event.pointerType == "touch" and not self.claims(event):
                self._touch = event
            else:
                self._take_hold(event)
            if event.isTrusted:
                self.canvas.setPointerCapture(event.pointerId)

    def on_pointermove(self, event: Any) -> None:
        if (touch := self._touch) and event.isPrimary:
            across, down = abs(event.clientX - touch.clientX), abs(event.clientY - touch.clientY)
            if max(across, down) >= _SLOP:
                self._touch = None
                if across > down or event.timeStamp - touch.timeStamp > _REST:
                    self._take_hold(touch)
        if self.pressed and event.isPrimary:
            self.drag(event)

    def on_pointerup(self, event: Any) -> None:
        if self._touch and event.isPrimary:  # a tap
            self._take_hold(self._touch)
        self.on_pointercancel(event)

    def on_pointercancel(self, event: Any) -> None:
        if event.isPrimary:
            self._touch = None
            if self.pressed:
                self.pressed = False
                self.release(event)

    def on_keydown(self, event: Any) -> None:
        is_plain = not (event.ctrlKey or event.metaKey or event.altKey)
        if event.target == self.canvas and self.enabled and is_plain and self.key(event):
            event.preventDefault()
