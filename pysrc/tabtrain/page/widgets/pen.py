"""What every canvas that one draws on shares: following a pointer, and a cursor for the keys."""

from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.panels import Dots

Point = tuple[float, ...]

ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}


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

    @property
    def enabled(self) -> bool:
        return True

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
            self.view.bench.say(f"Cursor at x = {x:.2f}, y = {y:.2f}. Enter {self.enter_does}.")
        elif event.key in ("Enter", " "):
            self.cursor = self.cursor or self._middle
            self.enter(self.cursor)
        else:
            return False
        self.slot.redraw()
        return True

    def do_undo(self, button: Any) -> None:
        raise NotImplementedError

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

    def on_pointerdown(self, event: Any) -> None:
        if event.target == self.canvas and event.isPrimary and self.enabled and not event.button:
            self.cursor, self.pressed = None, True
            self.press(event)
            if event.isTrusted:
                self.canvas.setPointerCapture(event.pointerId)

    def on_pointermove(self, event: Any) -> None:
        if self.pressed and event.isPrimary:
            self.drag(event)

    def on_pointerup(self, event: Any) -> None:
        if self.pressed and event.isPrimary:
            self.pressed = False
            self.release(event)

    on_pointercancel = on_pointerup

    def on_keydown(self, event: Any) -> None:
        command, target = event.ctrlKey or event.metaKey, event.target
        if not self.enabled or target.matches("input[type=text], textarea"):
            return
        if command and event.key.lower() == "z":
            self.do_undo(None)
            event.preventDefault()
        elif target == self.canvas and not (command or event.altKey) and self.key(event):
            event.preventDefault()
