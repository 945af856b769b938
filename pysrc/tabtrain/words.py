"""Small pieces of sentences."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def some_of(items: Sequence[str], most: int) -> str:
    named = ", ".join(items[:most])
    return f"{named} and {len(items) - most:,} more" if len(items) > most else named


def printable(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def quoted(text: str) -> str:
    """A user's text, quoted and cut to fit in a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quoted_list(texts: Sequence[str]) -> str:
    """As in "'a', 'b', 'c' and 2 more"."""
    shown = [*map(quoted, texts[:3])]
    return listed([*shown, f"{len(texts) - 3:,} more"] if len(texts) > 3 else shown)
