"""The library's notes, names and numbers, as the page shows them."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tabtrain.errors import spell
from tabtrain.numbers import show_number
from tabtrain.words import clipped

# Where the page has a control for an option.
_PLACES = {
    "keep": "tick it under “Train”",
    "drop": "untick it under “Train”",
    "kinds": "set its kind under “Train”",
    "model": "the “Model” setting",
    "task": "the “Task” setting",
    "split_by": "the “Split by” setting",
    "split_as": "the “Hold out” setting",
    "test_fraction": "the share of rows to test on",
    "sheet": "the “Sheet” setting",
    "encoding": "the “Encoding” setting",
    "separator": "the “Separator” setting",
    "header": "the “Header” setting",
    "header_row": "the “Header row” setting",
    "last_row": "the “Last row” setting",
    "decimal": "the “Decimal mark” setting",
    "date_order": "the “Date order” setting",
    "missing": "the “Missing values” setting",
    "not_missing": "the “Not missing” setting",
}
_NUMBERING = re.compile(r"\W*[^\W\d]{0,3}\d[\w.]{0,5}\W+")  # as in "Q12a. "
_WORD_END = re.compile(r".*[\W_]", re.DOTALL)


def for_page(message: str | Exception, own_places: Mapping[str, str] | None = None) -> str:
    places = {**_PLACES, **(own_places or {})}
    return spell(message, lambda option: places.get(option.name, ""))


def _shared_opening(one: str, other: str, longest_word: int) -> int:
    """Its length, less any word that it ends within. Some scripts have no gaps between words."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    length = next(differing, min(len(one), len(other)))
    words = _WORD_END.match(one[:length])
    return words.end() if words and length - words.end() <= longest_word else length


def short_names(names: Sequence[str], most: int) -> dict[str, str]:
    """A label for each name. A long one loses the opening words that it shares with another."""
    numbering = {name: found[0] if (found := _NUMBERING.match(name)) else "" for name in names}
    rests = {name: name[len(numbering[name]) :] for name in names}
    shared = dict.fromkeys(names, 0)
    for pair in pairwise(sorted(shared, key=rests.__getitem__)):
        length = _shared_opening(rests[pair[0]], rests[pair[1]], most // 2)
        for name in pair:
            shared[name] = max(shared[name], length)
    labels = {}
    for name, length in shared.items():
        rest = rests[name][length:]
        is_cut = len(name) > most and length > most / 3 and rest
        labels[name] = clipped(f"{numbering[name]}…{rest}" if is_cut else name, most)
    return labels


def figure(value: float) -> str:
    """Six digits at most. A year is not grouped, as an amount is."""
    if abs(value) >= 1e9 or 0 < abs(value) < 1e-4:
        return show_number(value)
    text = f"{value:,.0f}" if abs(value) >= 1e4 else f"{value + 0.0:.6g}"
    return text.replace("-", "−")
