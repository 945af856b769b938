"""Downloads each pretrained network when it is first needed, and shows how far that has come."""

import asyncio

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.resources import BACKBONE_PACKS, QUICK_BACKBONE
from tabtrain.routes.pictures.messages import PictureCard
from tabtrain.studio.page.current import CurrentModel


class BackboneDownload(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._downloaded = set[str]()
        self._lock = asyncio.Lock()

    @property
    def in_use(self) -> str:
        """The model's network or, while there is no model, the one that names 1,000 things."""
        copy = self.view.widget(CurrentModel).current
        return copy.card.backbone if copy and isinstance(copy.card, PictureCard) else QUICK_BACKBONE

    async def ensure(self, name: str = "") -> None:
        """Into the browser's cache, where workers find it. With no name, the one in use."""
        name = name or self.in_use
        if name in self._downloaded:  # the live view goes on while the other one comes
            return
        async with self._lock:
            if name not in self._downloaded:
                await self._fetch(name)
                self._downloaded.add(name)

    async def _fetch(self, name: str) -> None:
        url = getattr(dom.window.tabtrain.urls, BACKBONE_PACKS[name], None)
        if url is None:
            raise TabtrainError(f"This site was built without the picture network {name}.")
        notice = self.view.root.querySelector(f".fetching[data-backbone={name}]")
        notice.hidden = False
        try:
            is_done = await _download(url, notice.querySelector("progress"))
        except dom.JsException:
            is_done = False
        finally:
            notice.hidden = True
        if not is_done:
            raise TabtrainError(
                "The picture network could not be downloaded. Reconnect and try again."
            )


async def _download(url: str, bar: dom.Element) -> bool:
    # The service worker verifies the whole file before it gives a byte, so the bar starts with
    # no value, and only shows that something is happening.
    bar.removeAttribute("value")
    response = await dom.window.fetch(url)
    if response.ok:
        reader = response.body.getReader()
        while not (piece := await reader.read()).done:
            bar.value += piece.value.length
    return bool(response.ok)
