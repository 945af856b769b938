"""What commands show: results on standard output, and all else on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from tabtrain.assumptions import assumptions_in
from tabtrain.errors import Option, spell
from tabtrain.steps import Result, Steps, finish
from tabtrain.words import printable

_SECONDS_BEFORE_A_BAR = 0.5
_NEARLY_DONE = 0.999  # tqdm warns if rounding takes a sum past the total


def spelled(message: str | Exception) -> str:
    """A note or an error, with its options as flags."""
    return spell(message, Option.as_flag)


def notes_as_json(notes: Sequence[str]) -> dict[str, object]:
    assumptions = [each.as_json(Option.as_flag) for each in assumptions_in(notes)]
    return {"notes": [*map(spelled, notes)], "assumptions": assumptions}


def print_json(results: object) -> None:
    print(json.dumps(results, indent=2))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(spelled(note)), file=sys.stderr)


def print_columns(rows: list[list[str]]) -> None:
    cells = [list(map(printable, row)) for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with the fraction done.

    On a terminal, work that takes a while shows a bar, and then clears it.
    """
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(
        desc=label, total=1, bar_format=layout, delay=_SECONDS_BEFORE_A_BAR, leave=False, miniters=0
    ) as bar:
        yield lambda fraction: bar.update(max(min(fraction, _NEARLY_DONE) - bar.n, 0))


def with_progress(label: str, steps: Steps[Result]) -> Result:
    with progress_bar(label) as show:
        return finish(steps, show)


def confusion_table(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> list[list[str]]:
    rows = ([label, *map(str, row)] for label, row in zip(classes, counts, strict=True))
    return [["actual \\ predicted", *classes], *rows]


def print_report(headline: str, tables: Iterable[list[list[str]]]) -> None:
    print(printable(headline))
    for rows in tables:
        print()
        print_columns(rows)
