"""Downloads the pretrained network when it is first needed, and shows how far that has come."""

import asyncio

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.resources import BACKBONE_PACK


class BackboneDownload(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.is_done = False
        self._lock = asyncio.Lock()
        self._notice = view.root.querySelector(".fetching")

    async def ensure(self) -> None:
        async with self._lock:
            if self.is_done:
                return
            url = getattr(dom.window.tabtrain.urls, BACKBONE_PACK, None)
            if url is None:
                raise TabtrainError("This site was built without the picture network.")
            self._notice.hidden = False
            try:
                self.is_done = await self._download(url)
            except dom.JsException:
                self.is_done = False
            finally:
                self._notice.hidden = True
            if not self.is_done:
                raise TabtrainError(
                    "The picture network could not be downloaded. Reconnect and try again."
                )
            self.view.restart(self.view.bench)  # the engine now finds it in the browser's cache

    async def _download(self, url: str) -> bool:
        # The service worker verifies the whole file before it gives a byte, so the bar starts with
        # no value, and only shows that something is happening.
        bar = self._notice.querySelector("progress")
        bar.removeAttribute("value")
        response = await dom.window.fetch(url)
        if response.ok:
            reader = response.body.getReader()
            while not (piece := await reader.read()).done:
                bar.value += piece.value.length
        return bool(response.ok)
