"""Which code the editor holds, and what of it is stored."""

import json
from collections.abc import Callable
from urllib.parse import unquote

from tabtrain.errors import TabtrainError
from tabtrain.routes.console.page.examples import EXAMPLES

LONGEST_LINK = 200_000  # characters of code
MOST_DRAFTS = 20
DRAFT, LINK, PRIVATE = "draft", "link", "private"


def linked_code(address: str) -> str | None:
    """The code in #/console?code=..., if there is any."""
    pairs = (pair.partition("=") for pair in address.partition("?")[2].split("&"))
    spelled = next((text for name, _, text in pairs if name == "code"), "")
    # One character takes up to twelve to spell.
    if len(spelled) > 12 * LONGEST_LINK or len(code := unquote(spelled)) > LONGEST_LINK:
        raise TabtrainError(
            f"The code in this link is over {LONGEST_LINK:,} characters long, so it was not "
            "opened. Ask its sender for a file."
        )
    return code or None


class DraftStore:
    """Editing a link's code or an example starts a new draft, so no draft is ever written over.

    Private code is never stored, edited or not. `read` and `write` raise OSError if refused.
    """

    def __init__(self, read: Callable[[], str], write: Callable[[str], None]) -> None:
        self._read, self._write = read, write
        self.drafts = self._stored()  # the last edited comes first
        self.saved = True
        self.private: str | None = None
        self.previous: str | None = None  # the draft that other code has taken the place of
        first = next(iter(EXAMPLES))
        self.origin, self.code = (
            (DRAFT, self.drafts[0]) if self.drafts else (first, EXAMPLES[first])
        )
        self.edited = False

    def _stored(self) -> list[str]:
        try:
            found = json.loads(self._read())
        except (OSError, ValueError):
            return []
        return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []

    @property
    def is_draft(self) -> bool:
        return self.origin == DRAFT or (self.edited and self.origin != PRIVATE)

    def open(self, origin: str, code: str) -> None:
        """Show other code. The origin is DRAFT, LINK, PRIVATE or an example's name."""
        if origin == DRAFT:
            self.previous = None
        elif self.is_draft and self.code.strip():
            self.previous = self.code
        if origin == PRIVATE:
            self.private = code
        self.origin, self.code, self.edited = origin, code, False

    def go_back(self) -> None:
        if self.previous is not None:
            self.open(DRAFT, self.previous)
            self.edit(self.code)  # so that it is the one that a reload shows

    def edit(self, code: str) -> None:
        replaced = self.code if self.is_draft else None
        self.code, self.edited = code, True
        if self.origin == PRIVATE:
            self.private = code
            return
        # Read again, to keep what another tab has stored since.
        others = self._stored() if self.saved else self.drafts
        if replaced is not None and replaced in others:
            others.remove(replaced)  # only one: typing may pass through another draft's text
        self.drafts = ([code, *others] if code.strip() else others)[:MOST_DRAFTS]
        try:
            self._write(json.dumps(self.drafts))
        except OSError:
            self.saved = False
        else:
            self.saved = True


def title(code: str) -> str:
    """A line by which to tell a draft from the others."""
    lines = [line.strip() for line in code[:2000].splitlines() if line.strip()] or [""]
    line = next((line for line in lines if not line.startswith(("import ", "from "))), lines[0])
    return line if len(line) <= 32 else f"{line[:31]}…"
