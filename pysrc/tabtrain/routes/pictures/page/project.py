"""The user's classes and their examples. An example keeps only a small copy of its picture."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import MOST_CLASSES
from tabtrain.routes.pictures.messages import Labelling

numbers = count(1)  # of classes, examples and recordings


@dataclass(frozen=True, eq=False)
class Example:
    number: int
    name: str
    thumbnail: Any  # a Blob
    recording: int = -1


@dataclass
class PictureClass:
    name: str
    examples: list[Example] = field(default_factory=list)
    number: int = field(default_factory=numbers.__next__)


class Project:
    def __init__(self) -> None:
        self.classes = [PictureClass("Class 1"), PictureClass("Class 2")]
        self.removed: list[tuple[PictureClass, list[Example]]] = []  # what Undo brings back

    def examples(self) -> list[Example]:
        return [example for each in self.classes for example in each.examples]

    def class_numbered(self, number: int) -> PictureClass | None:
        return next((each for each in self.classes if each.number == number), None)

    def find(self, number: int) -> tuple[PictureClass, Example] | None:
        pairs = ((each, example) for each in self.classes for example in each.examples)
        return next((pair for pair in pairs if pair[1].number == number), None)

    def _named(self, name: str) -> PictureClass | None:
        return next((each for each in self.classes if each.name == name), None)

    def _unused(self, name: str) -> str:
        candidates = (name if at == 1 else f"{name} ({at})" for at in count(1))
        return next(each for each in candidates if not self._named(each))

    def add_class(self, name: str = "") -> PictureClass:
        if len(self.classes) >= MOST_CLASSES:
            raise TabtrainError(f"There can be at most {MOST_CLASSES} classes.")
        self.classes.append(PictureClass(self._unused(name or f"Class {len(self.classes) + 1}")))
        return self.classes[-1]

    def class_for(self, name: str) -> PictureClass:
        """For a folder of that name. It takes the place of classes that were never touched."""
        if found := self._named(name):
            return found
        self.classes = [
            e for e in self.classes if e.examples or e.name not in ("Class 1", "Class 2")
        ]
        return self.add_class(name)

    def rename(self, chosen: PictureClass, name: str) -> None:
        name = " ".join(name.split())
        if name and name != chosen.name:
            chosen.name = self._unused(name)

    def remove(self, parts: list[tuple[PictureClass, list[Example]]]) -> list[Example]:
        """Returns the examples that can no longer be brought back."""
        lost, self.removed = [each for _, examples in self.removed for each in examples], parts
        for owner, examples in parts:
            gone = set(examples)
            owner.examples = [each for each in owner.examples if each not in gone]
        return lost

    def undo(self) -> None:
        for owner, examples in self.removed:
            if not self.class_numbered(owner.number):
                owner.name = self._unused(owner.name)
                self.classes.append(owner)
            owner.examples = sorted([*owner.examples, *examples], key=lambda each: each.number)
        self.classes.sort(key=lambda each: each.number)
        self.removed = []

    def labelling(self) -> Labelling:
        filled = [each for each in self.classes if each.examples]
        return Labelling(
            [each.name for each in filled],
            [example.number for example in self.examples()],
            [label for label, each in enumerate(filled) for _ in each.examples],
            [example.recording for example in self.examples()],
        )
