"""The user's classes and their examples. An example keeps only a small copy of its picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import MOST_CLASSES
from tabtrain.routes.pictures.messages import Labelling

numbers = count(1)  # of examples and recordings
_STARTING_NAMES = ("Class 1", "Class 2")


@dataclass(frozen=True, eq=False)
class Example:
    number: int
    name: str
    thumbnail: Any  # a Blob
    checksums: set[tuple[int, int]]  # of that and of its file, by which a second copy is known
    recording: int = -1


@dataclass(eq=False)
class PictureClass:
    name: str
    examples: list[Example] = field(default_factory=list)


class Project:
    def __init__(self) -> None:
        self.classes = [PictureClass(name) for name in _STARTING_NAMES]
        self.identity = object()  # edits leave it alone, so a kept project follows only those

    def start_anew(self, classes: Sequence[PictureClass] = ()) -> None:
        self.classes, self.identity = [*classes], object()

    def examples(self) -> list[Example]:
        return [example for each in self.classes for example in each.examples]

    def find(self, number: int) -> tuple[PictureClass, Example] | None:
        pairs = ((each, example) for each in self.classes for example in each.examples)
        return next((pair for pair in pairs if pair[1].number == number), None)

    def _named(self, name: str) -> PictureClass | None:
        return next((each for each in self.classes if each.name == name), None)

    def unused_name(self, name: str) -> str:
        candidates = (name if at == 1 else f"{name} ({at})" for at in count(1))
        return next(each for each in candidates if not self._named(each))

    def add_class(self, name: str = "") -> PictureClass:
        if len(self.classes) >= MOST_CLASSES:
            raise TabtrainError(f"There can be at most {MOST_CLASSES} classes.")
        name = self.unused_name(name or f"Class {len(self.classes) + 1}")
        self.classes.append(PictureClass(name))
        return self.classes[-1]

    def open_classes(self, names: Sequence[str]) -> list[PictureClass]:
        """Those that are missing are added, in place of starting classes that were never used."""
        if not all(map(self._named, names)):
            self.classes = [e for e in self.classes if e.examples or e.name not in _STARTING_NAMES]
        return [self._named(name) or self.add_class(name) for name in names]

    def labelling(self) -> Labelling:
        filled = [each for each in self.classes if each.examples]
        return Labelling(
            [each.name for each in filled],
            [example.number for example in self.examples()],
            [label for label, each in enumerate(filled) for _ in each.examples],
            [example.recording for example in self.examples()],
        )
