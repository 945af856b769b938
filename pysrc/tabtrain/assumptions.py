"""What Tabtrain decided about a user's data, and what it has to ask.

1. Proof acts: a row is dropped, a value blanked or a column reinterpreted only on evidence in the
   data, and an `Assumption` records it.
2. A `Question` is asked if the data leave it open and its answers give different results.
3. Otherwise the data stay as they were typed.
4. A name is a hint. It may add a candidate or order the answers, and never changes data alone.

Both records are notes, so whatever shows notes shows them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from tabtrain.errors import Note, Option, TabtrainError, spell


@dataclass(frozen=True)
class Alternative:
    """Another way to take the data. The page makes a button of it."""

    label: str
    """What it does, or its effect on the result. It begins in lower case, as in "keep it"."""
    options: Mapping[str, str | int | float | bool | None]
    """By their Python names. A value adds to an option that is a list, and a column's kind is
    spelled "COLUMN=KIND". None leaves the value to the user."""

    @property
    def keywords(self) -> dict[str, Any]:
        """The options, as `train`, `fill` and `forecast` take them."""
        return {name: Option(name, value).argument for name, value in self.options.items()}


def _offered(alternatives: Sequence[Alternative]) -> list[str | Option]:
    parts: list[str | Option] = []
    for each in alternatives:
        parts += [", or " if parts else "", each.label]
        parts += [Option(*pair) for pair in each.options.items()]
    return [*parts, "."]


class Assumption(Note):
    """One decision, its evidence, and the options that reverse it.

    >>> keep = Alternative("keep it", {"keep_rows": "7"})
    >>> print(Assumption("total", "Row 7 is skipped", "it sums rows 4 to 6", keep))
    Row 7 is skipped, because it sums rows 4 to 6. To change that, keep it (keep_rows='7').
    """

    topic: str
    """A word or two that programs can rely on, such as "total" or "sentinel"."""
    decision: str
    evidence: str
    alternatives: tuple[Alternative, ...]

    def __new__(
        cls, topic: str, decision: str, evidence: str, change: Alternative, *others: Alternative
    ) -> Self:
        offered = _offered((change, *others))
        self = super().__new__(cls, f"{decision}, because {evidence}. To change that, ", *offered)
        self.topic, self.decision, self.evidence = topic, decision, evidence
        self.alternatives = (change, *others)
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.topic, self.decision, self.evidence, *self.alternatives

    @property
    def sentence(self) -> str:
        return f"{self.decision}, because {self.evidence}."

    def as_json(self, spell_option: Callable[[Option], str]) -> dict[str, Any]:
        return {
            "topic": self.topic,
            "decision": self.decision,
            "evidence": self.evidence,
            "alternatives": [
                {
                    "label": each.label,
                    "options": dict(each.options),
                    "flags": " ".join(spell_option(Option(*p)) for p in each.options.items()),
                }
                for each in self.alternatives
            ],
            "note": spell(self, spell_option),
        }


class Question(Note):
    """Something that the data leave open. Each answer's label shows its effect."""

    text: str
    answers: tuple[Alternative, ...]
    column: str | None
    """The only column that it concerns, if the others can be used without an answer."""

    def __new__(cls, text: str, answers: Iterable[Alternative], column: str | None = None) -> Self:
        answers = tuple(answers)
        self = super().__new__(cls, f"{text} Choose ", *_offered(answers))
        self.text, self.answers, self.column = text, answers, column
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.text, self.answers, self.column

    @property
    def option(self) -> str:
        """The one that the first answer sets."""
        return next(iter(self.answers[0].options))

    @property
    def flag(self) -> str:
        return Option(self.option).as_flag()

    @property
    def choices(self) -> tuple[object, ...]:
        """The values that the answers give to that option."""
        return tuple(e.options[self.option] for e in self.answers if self.option in e.options)


class AmbiguousError(TabtrainError):
    """The data leave questions open that only the user can settle."""

    def __init__(self, ambiguities: Sequence[Question]) -> None:
        self.ambiguities = tuple(ambiguities)
        super().__init__(*[part for each in distinct(ambiguities) for part in (" ", each)][1:])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.ambiguities,)


def distinct(questions: Sequence[Question]) -> list[Question]:
    """The first of those that the same answers settle."""
    firsts: dict[tuple[object, ...], Question] = {}
    for each in questions:
        firsts.setdefault((each.option, *each.choices), each)
    return list(firsts.values())


def without_questions(notes: Iterable[str]) -> list[str]:
    """One about a column that a model does not use needs no answer."""
    return [each for each in notes if not isinstance(each, Question)]


def assumptions_in(notes: Iterable[str]) -> tuple[Assumption, ...]:
    return tuple(each for each in notes if isinstance(each, Assumption))
