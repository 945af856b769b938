"""The errors that Tabtrain raises on purpose, and the sentences that errors and notes are."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from tabtrain.words import quoted


@dataclass(frozen=True)
class Option:
    """What a user can set, by its Python name. Each interface has its own spelling for it."""

    name: str
    value: str | int | float | bool | None = None

    @property
    def argument(self) -> object:
        """The value as Python takes it."""
        if self.name == "kinds" and self.value:
            column, _, kind = str(self.value).rpartition("=")
            return {column: kind}
        return self.value

    def as_keyword(self) -> str:
        return f"{self.name}={'...' if self.value is None else repr(self.argument)}"

    def as_flag(self) -> str:
        """A value may be a table's own text, so it is quoted for a shell."""
        from shlex import quote

        name = ("kind" if self.name == "kinds" else self.name).replace("_", "-")
        if self.value is None or isinstance(self.value, bool):
            return f"--{'no-' * (self.value is False)}{name}"
        text = str(self.value)
        looks_like_flag = text.startswith("-") and not text[1:].isdecimal()
        return f"--{name}{'=' if looks_like_flag else ' '}{quote(text)}"


class Note(str):
    """A sentence that may point to options. As a str, it spells them for Python.

    An option appears in brackets after the words before it, which must make sense without it.
    Formatting or joining gives a plain str, so build a longer note by passing this one as a part.

    >>> Note("Put a column back", Option("keep"), ".")
    'Put a column back (keep=...).'
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        flat: list[str | Option] = []
        for part in parts:
            flat += part.parts if isinstance(part, Note) else [part]
        note = super().__new__(cls, _joined(flat, Option.as_keyword))
        note.parts = tuple(flat)
        return note


def _joined(parts: Iterable[str | Option], spell_option: Callable[[Option], str]) -> str:
    text = ""
    for part in parts:
        if isinstance(part, str):
            text += part
        elif spelled := spell_option(part):
            text += f" ({spelled})"
    return text


class TabtrainError(ValueError):
    """A problem that the user can fix. Its message names the cause and the remedy."""

    def __init__(self, *parts: str | Option) -> None:
        super().__init__(Note(*parts))

    @property
    def note(self) -> Note:
        return Note(*self.args)


class DivergedError(TabtrainError):
    """Training left the finite numbers. The model keeps its last finite weights."""


def spell(message: str | Exception, spell_option: Callable[[Option], str]) -> str:
    """A note or error in one interface's words. An option that is spelled as "" is left out."""
    if isinstance(message, Exception):
        message = message.note if isinstance(message, TabtrainError) else str(message)
    return _joined(Note(message).parts, spell_option)


def require_choice(what: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise TabtrainError(f"The {what} must be one of {listed}, not {quoted(str(value))}.")
