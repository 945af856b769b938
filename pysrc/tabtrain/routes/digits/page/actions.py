"""The buttons that teach the network a digit, and those that download it."""

import asyncio
from contextlib import suppress

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.widget import Widget, action
from tabtrain.routes.digits.messages import DownloadNetwork, TeachDigit


class Actions(Widget):
    @action("teach")
    def teach(self, button: dom.Element) -> None:
        self.view.bench.ask(TeachDigit(int(button.value)))

    @action("download")
    def download(self, button: dom.Element) -> None:
        self._downloading = asyncio.ensure_future(self._download(button.value))

    async def _download(self, to: str) -> None:
        with suppress(TabtrainError):  # the bench shows it, beside the buttons
            file = await self.view.bench.request(DownloadNetwork(to))
            dom.save_file(file.name, file.content)
