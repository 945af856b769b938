"""Which code the editor holds, and what of it is stored."""

import contextlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol
from urllib.parse import unquote

from tabtrain.errors import TabtrainError
from tabtrain.page.address import query_of
from tabtrain.routes.console.page.examples import EXAMPLES
from tabtrain.words import clipped

LONGEST_LINK = 200_000  # characters of code
DRAFT, LINK, PRIVATE = "draft", "link", "private"


def linked_code(address: str) -> str | None:
    """The code in #/console?code=..., if there is any."""
    spelled = query_of(address).get("code", "")
    # One character takes up to twelve to spell.
    if len(spelled) > 12 * LONGEST_LINK or len(code := unquote(spelled)) > LONGEST_LINK:
        raise TabtrainError(
            f"The code in this link is over {LONGEST_LINK:,} characters long, so it was not "
            "opened. Ask its sender for a file."
        )
    return code or None


class StoredText(Protocol):
    """A place in storage. Both methods raise OSError if they are refused."""

    def read(self) -> str: ...
    def write(self, text: str) -> None: ...


def _strings(stored: StoredText) -> list[str]:
    try:
        found = json.loads(stored.read())
    except (OSError, ValueError):
        return []
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []


class DraftStore:
    """Editing a link's code or an example starts a new draft, so no draft is ever written over.

    Private code is never stored, edited or not. `shown` holds what a reload is to show.
    """

    def __init__(self, drafts: StoredText, shown: StoredText) -> None:
        self._stored, self._shown = drafts, shown
        self.drafts = _strings(drafts)  # the last edited comes first
        self.saved, self.edited = True, False
        self.private: str | None = None
        self.previous: str | None = None  # the draft that other code has taken the place of
        first = next(iter(EXAMPLES))
        match _strings(shown):
            case [origin, code] if origin == DRAFT:
                self.origin, self.code = DRAFT, code
            case [example] if example in EXAMPLES:
                self.origin, self.code = example, EXAMPLES[example]
            case _ if self.drafts:
                self.origin, self.code = DRAFT, self.drafts[0]
            case _:
                self.origin, self.code = first, EXAMPLES[first]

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
        self._note_shown()

    def _note_shown(self) -> None:
        """A link's code is in the address already."""
        if self.is_draft or self.origin in EXAMPLES:
            shown = [DRAFT, self.code] if self.is_draft else [self.origin]
            with contextlib.suppress(OSError):
                self._shown.write(json.dumps(shown))

    def go_back(self) -> None:
        if self.previous is not None:
            self.open(DRAFT, self.previous)
            self.edit(self.code)  # so that a new tab shows it too

    def edit(self, code: str) -> None:
        replaced = self.code if self.is_draft else None
        self.code, self.edited = code, True
        if self.origin == PRIVATE:
            self.private = code
            return
        # Read again, to keep what another tab has stored since.
        others = _strings(self._stored) if self.saved else self.drafts
        if replaced is not None and replaced in others:
            others.remove(replaced)  # only one: typing may pass through another draft's text
        self.drafts = [code, *others] if code.strip() else others
        self._note_shown()
        try:
            self._stored.write(json.dumps(self.drafts))
        except OSError:
            self.saved = False
        else:
            self.saved = True


@lru_cache(maxsize=1000)
def _lines(code: str) -> list[str]:
    """Its different lines, with the imports last."""
    lines = dict.fromkeys(filter(None, map(str.strip, code[:20_000].splitlines())))
    return sorted(lines, key=lambda line: line.startswith(("import ", "from ")))


def titles(drafts: Sequence[str]) -> list[str]:
    """For each draft, the line that it shares with the fewest others, since most are copies."""
    sharing = Counter(line for code in (*drafts, *EXAMPLES.values()) for line in _lines(code))
    used, found = Counter[str](), []
    for code in reversed(drafts):  # so that the older of two keeps its title
        title = clipped(min(_lines(code), key=sharing.__getitem__, default=""), 32)
        used[title] += 1
        found.append(title if used[title] == 1 else f"{title} ({used[title]})")
    return found[::-1]
