"""Short labels for long names, such as a survey's questions."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from tabtrain.words import clipped

_NUMBERING = re.compile(r"\W*[^\W\d]{0,3}\d[\w.]{0,5}\W+")  # as in "Q12a. "
_WORD_END = re.compile(r".*[\W_]", re.DOTALL)
_SHORTEST_CUT = 14  # a shorter prefix, such as “Somewhat”, is worth its room if labels differ


def _common_prefix(one: str, other: str, longest_word: int) -> int:
    """Its length, back to the last whole word, unless the script has no gaps between words."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    length = next(differing, min(len(one), len(other)))
    words = _WORD_END.match(one[:length])
    return words.end() if words and length - words.end() <= longest_word else length


def short_names(names: Sequence[str], most: int) -> dict[str, str]:
    """A label for each name. A long one loses the prefix that it shares with another."""
    numbering = {name: found[0] if (found := _NUMBERING.match(name)) else "" for name in names}
    rests = {name: name[len(numbering[name]) :] for name in names}
    shared = dict.fromkeys(names, 0)
    for pair in pairwise(sorted(shared, key=rests.__getitem__)):
        length = _common_prefix(rests[pair[0]], rests[pair[1]], most // 2)
        for name in pair:
            shared[name] = max(shared[name], length)
    labels, plain = {}, Counter(clipped(name, most) for name in shared)
    for name, length in shared.items():
        rest = rests[name][length:]
        shortest = 1 if plain[clipped(name, most)] > 1 else _SHORTEST_CUT
        is_cut = len(name) > most and length >= shortest and rest
        labels[name] = clipped(f"{numbering[name]}…{rest}" if is_cut else name, most)
    return labels
