"""Downloads the pretrained network when it is first needed, and shows how far that has come."""

import asyncio

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.resources import BACKBONE_PACK


class Backbone(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.is_here = False
        self._turn = asyncio.Lock()
        self._notice = view.root.querySelector(".fetching")

    async def ensure(self) -> None:
        async with self._turn:
            if self.is_here:
                return
            url = getattr(dom.window.tabtrain.urls, BACKBONE_PACK, None)
            if url is None:
                raise TabtrainError("This site was built without the picture network.")
            self._notice.hidden = False
            try:
                self.is_here = await self._download(url)
            except dom.JsException:
                self.is_here = False
            finally:
                self._notice.hidden = True
            if not self.is_here:
                raise TabtrainError(
                    "The picture network could not be downloaded. Reconnect and try again."
                )
            self.view.restart(self.view.bench)  # the engine now finds it in the browser's cache

    async def _download(self, url: str) -> bool:
        bar, response = self._notice.querySelector("progress"), await dom.window.fetch(url)
        if response.ok:
            bar.value, reader = 0, response.body.getReader()
            while not (piece := await reader.read()).done:
                bar.value += piece.value.length
        return bool(response.ok)


WIDGET = Backbone
