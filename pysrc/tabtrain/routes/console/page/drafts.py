"""Which notebooks a tab has opened, and what of them is stored."""

import contextlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import Literal, Protocol

from tabtrain.page.history import Entry
from tabtrain.routes.console.page.notebook import Notebook, from_json, one_cell
from tabtrain.words import clipped

Origin = Literal["draft", "new", "link", "file", "published", "private", "deleted"]
MOST_OPENED = 50  # whose outputs a tab holds on to: enough for what a class hands in
_MARK = "#tabtrain-notebook\n"
TOUR = """\
import tabtrain as tt

# A scalar is a tensor with no dimensions.
# Tensors hold float32, which has no exact 3.14.
pi = tt.tensor(3.14)
print(pi, "as", pi.dtype, "is really", float(pi))

a, b = tt.tensor(2), tt.tensor(3)
print("2 + 3 =", a + b)
print("2 * 3 =", a * b)

# @ multiplies matrices. The last value is shown.
row = tt.tensor([[3, 3]])
column = tt.tensor([[2], [2]])
row @ column"""


def as_draft(notebook: Notebook) -> str:
    """A draft is a text: one cell's code, or else marked JSON. Outputs may show the user's data."""
    code = notebook.plain_code
    if code is not None and not code.startswith(_MARK):
        return code
    return _MARK + json.dumps([notebook.name, notebook.is_published, notebook.to_json(False)])


def from_draft(draft: str) -> Notebook:
    if draft.startswith(_MARK):
        with contextlib.suppress(ValueError, TypeError):
            name, is_published, found = json.loads(draft.removeprefix(_MARK))
            notebook = from_json(found)
            notebook.name, notebook.is_published = str(name), bool(is_published)
            return notebook
    return one_cell(draft)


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


@dataclass(eq=False)
class Opened:
    notebook: Notebook
    origin: Origin
    draft: str | None = None  # its text among the drafts, once it is one
    address: str = ""  # of the link that it came from
    history: tuple[list[Entry], list[Entry]] = field(default_factory=lambda: ([], []))
    arrival: int = field(default_factory=count().__next__)

    @property
    def is_unedited_link(self) -> bool:
        return self.origin == "link" and self.draft is None


class DraftStore:
    """Editing anything but a draft starts a new one, so no draft is ever written over.

    Private code is never stored, edited or not. `shown` holds what a reload is to show.
    """

    def __init__(self, drafts: StoredText, shown: StoredText) -> None:
        self._stored, self._shown = drafts, shown
        self.drafts = _strings(drafts)  # the last edited comes first
        self.unsaved: list[str] = []  # those of them that storage refused
        self.opened: list[Opened] = []  # the one on show comes first
        self.previous: Opened | None = None  # the draft that something else has taken the place of
        match _strings(shown):
            case ["draft", draft]:
                self.opened = [self.find(draft)]
            case ["new" | "file" as origin, text]:
                self.opened = [Opened(from_draft(text), "new" if origin == "new" else "file")]
            case _ if self.drafts:
                self.opened = [self.find(self.drafts[0])]
            case _:
                self.opened = [Opened(one_cell(TOUR), "new")]

    @property
    def current(self) -> Opened:
        return self.opened[0]

    def find(self, draft: str) -> Opened:
        """With its outputs, if this tab has had it open."""
        known = next((each for each in self.opened if each.draft == draft), None)
        return known or Opened(from_draft(draft), "draft", draft)

    def edits_of(self, name: str) -> Opened | None:
        """The latest draft that began as this published notebook."""
        self.drafts = [*self.unsaved, *_strings(self._stored)]
        start = _MARK + json.dumps([name, True])[:-1]
        return next((self.find(draft) for draft in self.drafts if draft.startswith(start)), None)

    def open(self, opened: Opened) -> None:
        if opened.draft is not None:
            self.previous = None
        elif self.current.draft is not None:
            self.previous = self.current
        others = [each for each in self.opened if each is not opened]
        private = [each for each in others[MOST_OPENED:] if each.origin == "private"]
        self.opened = [opened, *others[:MOST_OPENED], *private]
        self._note_shown()

    def _note_shown(self) -> None:
        """A link's notebook, or a published one, is in the address already."""
        current = self.current
        with contextlib.suppress(OSError):
            if current.draft is not None:
                self._shown.write(json.dumps(["draft", current.draft]))
            elif current.origin in ("new", "file"):
                self._shown.write(json.dumps([current.origin, as_draft(current.notebook)]))
            elif current.origin == "deleted":
                self._shown.write("")

    def edited(self) -> None:
        current = self.current
        if current.origin != "private":
            is_empty = not any(cell.source.strip() for cell in current.notebook.cells)
            if is_empty:
                current.origin = "new"
            self._replace(None if is_empty else as_draft(current.notebook))

    def delete(self) -> None:
        """The notebook stays on show, and an edit stores it again."""
        self.current.origin = "deleted"
        self._replace(None)

    def _replace(self, draft: str | None) -> None:
        current = self.current
        stored = _strings(self._stored)  # again, to keep what another tab has stored since
        holder = self.unsaved if current.draft in self.unsaved else stored
        if current.draft is not None and current.draft in holder:
            holder.remove(current.draft)  # only one: typing may pass through another draft's text
        new = [] if draft is None else [draft]
        self.drafts = [*new, *self.unsaved, *stored]
        current.draft = draft
        self._note_shown()
        try:
            self._stored.write(json.dumps([*new, *stored]))
        except OSError:
            self.unsaved[:0] = new


@lru_cache(maxsize=200)
def _lines(draft: str) -> list[str]:
    """Its title, or else its different lines, with the imports last."""
    notebook = from_draft(draft)
    if notebook.title:
        return [notebook.title]
    code = "\n".join(cell.source for cell in notebook.cells)[:20_000]
    lines = dict.fromkeys(filter(None, map(str.strip, code.splitlines())))
    return sorted(lines, key=lambda line: line.startswith(("import ", "from ")))


def titles(drafts: Sequence[str]) -> list[str]:
    """For each draft, the line that it shares with the fewest others, since most are copies."""
    sharing = Counter(line for draft in (*drafts, TOUR) for line in _lines(draft))
    used, found = Counter[str](), []
    for draft in reversed(drafts):  # so that the older of two keeps its title
        title = clipped(min(_lines(draft), key=sharing.__getitem__, default=""), 32)
        used[title] += 1
        found.append(title if used[title] == 1 else f"{title} ({used[title]})")
    return found[::-1]
