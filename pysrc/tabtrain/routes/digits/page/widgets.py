"""The buttons that teach the network a digit or download it, and which of its layers show."""

from contextlib import suppress

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.widget import Widget, action
from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.routes.digits.messages import DownloadNetwork, TeachDigit
from tabtrain.routes.digits.page.pad import DigitPad


class NetworkTools(Widget):
    def settings_changed(self) -> None:
        """The style sheet hides the panels of a second convolution that is not there."""
        self.view.bench.root.dataset.convolutions = len(self.view.values["filters"])

    @action("teach")
    def teach(self, button: dom.Element) -> None:
        self.view.bench.ask(TeachDigit(int(button.value)))

    @action("download")
    def download(self, button: dom.Element) -> None:
        dom.spawn(self._download(button.value))

    async def _download(self, to: str) -> None:
        with suppress(TabtrainError):  # the bench shows it, beside the buttons
            file = await self.view.bench.request(DownloadNetwork(to))
            self.view.root.querySelector(".keep pre").textContent = file.usage
            dom.save_file(file.name, file.content)


WIDGETS = (DigitPad, NetworkTools, LessonLinks)
