"""Finding and changing tags in XML, while every other byte stays."""

import html
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from tabtrain.tables.writing.sheet import MOST_ROWS

PREFIX = rb"(?:[\w.-]++:)?"
_ATTRIBUTES = rb"""(?:\s(?:[^>"']++|"[^"]*+"|'[^']*+')*+|/)?>"""
_CORNER = re.compile(r"\$?([A-Z]*)\$?([0-9]*)")
# What XML cannot hold, and what a spreadsheet would take for its own spelling of such a character.
_UNSPELLABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def opening(name: str) -> re.Pattern[bytes]:
    """An element's first tag. Its one group is the namespace's prefix, with the colon."""
    return re.compile(rb"<(%b)(?:%b)%b" % (PREFIX, name.encode(), _ATTRIBUTES))


def tags(xml: bytes, name: str) -> list[bytes]:
    return [match[0] for match in opening(name).finditer(xml)]


def change_tags(xml: bytes, name: str, change: Callable[[bytes], bytes]) -> bytes:
    return opening(name).sub(lambda match: change(match[0]), xml)


def _find(tag: bytes, name: str) -> re.Match[bytes] | None:
    return re.search(rb"""\s%b%b\s*=\s*("[^"]*"|'[^']*')""" % (PREFIX, name.encode()), tag)


def attribute(tag: bytes, name: str) -> str:
    """Empty if it is absent."""
    found = _find(tag, name)
    return html.unescape(found[1][1:-1].decode(errors="replace")) if found else ""


def with_attribute(tag: bytes, name: str, value: object) -> bytes:
    end = len(tag) - 1 - tag.endswith(b"/>")
    start, end = found.span() if (found := _find(tag, name)) else (end, end)
    return tag[:start] + in_ascii(f' {name}="{escaped(str(value))}"') + tag[end:]


def escaped(text: str) -> str:
    return html.escape(_UNSPELLABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text))


def in_ascii(xml: str) -> bytes:
    """Which suits whatever encoding the part declares."""
    return xml.encode("ascii", "xmlcharrefreplace")


@cache
def column_letters(column: int) -> str:
    """A for 0."""
    return (column_letters(column // 26 - 1) if column > 25 else "") + chr(ord("A") + column % 26)


def column_of(letters: str) -> int:
    return (column_of(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


class Area(NamedTuple):
    """A rectangle of cells. Rows count from 1, and columns from 0."""

    rows: range
    columns: range

    @staticmethod
    def of(reference: str) -> "Area":
        """From A1, $A$1:$D$9 or A:D."""
        corners = [_CORNER.findall(each)[0] for each in reference.upper().split(":")]
        (left, top), (right, bottom) = corners[0], corners[-1]
        return Area(
            range(int(top or 1), int(bottom or MOST_ROWS) + 1),
            range(column_of(left or "A"), column_of(right or "XFD") + 1),
        )

    def meets(self, other: "Area") -> bool:
        return all(overlap(*pair) for pair in zip(self, other, strict=True))

    def reaching(self, stop: int) -> "Area":
        return self._replace(columns=range(self.columns.start, max(self.columns.stop, stop)))

    def reference(self, fixed: str = "") -> str:
        corners = ((self.columns[end], self.rows[end]) for end in (0, -1))
        return ":".join(f"{fixed}{column_letters(at)}{fixed}{row}" for at, row in corners)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
