"""The buttons that step through the graph."""

from tabtrain.page import dom
from tabtrain.page.widget import Widget, action
from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.backprop.messages import BACKWARD, FORWARD, latest_step


class Stepper(Widget):
    """The steps are settings, so that a link opens at the same one."""

    @property
    def _steps(self) -> tuple[int, int]:
        backward = self.view.values["backward"]
        return len(FORWARD) if backward else self.view.values["forward"], backward

    def _go(self, forward: int, backward: int, label: str) -> None:
        steps = {"forward": min(forward, len(FORWARD)), "backward": min(backward, len(BACKWARD))}
        self.view.change(steps, label=label)

    @action("forward")
    def forward(self) -> None:
        forward, backward = self._steps
        self._go(forward + 1, backward, "Stepped forward")

    @action("backward")
    def backward(self) -> None:
        self._go(len(FORWARD), self._steps[1] + 1, "Stepped backward")

    @action("finish")
    def finish(self) -> None:
        self._go(len(FORWARD), len(BACKWARD), "Took every step")

    @action("rewind")
    def rewind(self) -> None:
        self._go(0, 0, "Went back to the start")

    def settings_changed(self) -> None:
        root, (forward, backward) = self.view.root, self._steps
        for name, node in dom.by_attribute(root, "data-node").items():
            node.classList.toggle("latest", name == latest_step(forward, backward))
        buttons = dom.by_attribute(root, "data-action")
        is_next = {"forward": forward < len(FORWARD)}
        is_next["backward"] = not is_next["forward"] and backward < len(BACKWARD)
        for name, is_primary in is_next.items():
            buttons[name].classList.toggle("primary", is_primary)
        dom.set_disabled(buttons["forward"], forward == len(FORWARD))
        for name in ("backward", "finish"):
            dom.set_disabled(buttons[name], backward == len(BACKWARD))


WIDGETS = (Stepper, LessonLinks)
