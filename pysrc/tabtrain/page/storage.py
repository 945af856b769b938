"""Places in the browser's storage."""

from dataclasses import dataclass

from tabtrain.page import dom


@dataclass(frozen=True)
class Stored:
    """One text. Both methods raise OSError if storage is denied, absent or full."""

    storage: str
    name: str

    @property
    def _key(self) -> str:
        """Other sites may share this origin, so the key holds this one's path."""
        return f"tabtrain:{dom.window.location.pathname.rpartition('/')[0]}/:{self.name}"

    def read(self) -> str:
        try:
            return getattr(dom.window, self.storage).getItem(self._key) or ""
        except (dom.JsException, AttributeError) as error:
            raise OSError(str(error)) from None

    def write(self, text: str) -> None:
        try:
            getattr(dom.window, self.storage).setItem(self._key, text)
        except (dom.JsException, AttributeError) as error:
            raise OSError(str(error)) from None
