"""Training texts as a sparse matrix of terms, none of which is rare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.predicting.text import find_terms, is_word, known_terms, terms_of, tokens_of

# A term is kept only if it stands in this many different texts. docs/privacy.md promises it.
LEAST_TEXTS = 5
# A word has a dozen pieces, and pairs repeat their words, so both count for less.
_PIECE_STRENGTH = 0.4
_PAIR_STRENGTH = 0.6
_CHARACTERS_AT_ONCE = 10_000
_TOKENS_AT_ONCE = 500
_VALUES_AT_ONCE = 1 << 19


class Ones:
    """A sparse matrix whose entries are all 1."""

    def __init__(self, rows: Array, columns: Array, height: int) -> None:
        order = np.argsort(rows, kind="stable")
        self._columns, counts = columns[order], np.bincount(rows, minlength=height)
        self._height, self._filled = height, np.flatnonzero(counts)
        self._starts = np.append(0, np.cumsum(counts[self._filled]))

    def times(self, dense: Array) -> Steps[Array]:
        product = np.zeros((self._height, dense.shape[1]), np.float32)
        marks = np.arange(0, len(self._columns), _VALUES_AT_ONCE // dense.shape[1])
        cuts = np.unique([*np.searchsorted(self._starts, marks), len(self._filled)])
        for first, end in pairwise(cuts.tolist()):
            starts = self._starts[first : end + 1]
            values = dense.take(self._columns[starts[0] : starts[-1]], axis=0)
            product[self._filled[first:end]] = np.add.reduceat(values, starts[:-1] - starts[0])
            yield 0.0
        return product


@dataclass(frozen=True, eq=False)
class Bags:
    """Texts by terms, as the product of texts by tokens and tokens by terms, which is far smaller.

    Entries are the terms' strengths, and each text is scaled as `Vocabulary` scales it.
    """

    terms: tuple[str, ...]
    strengths: Array
    entries: int
    forward: tuple[Ones, Ones]
    backward: tuple[Ones, Ones]
    scales: Array

    def times(self, weights: Array) -> Steps[Array]:
        values = (weights * self.strengths[:, None]).astype(np.float32)
        for matrix in self.forward:
            values = yield from matrix.times(values)
        return np.asarray(values * self.scales)

    def transposed_times(self, by_text: Array) -> Steps[Array]:
        values = (by_text * self.scales).astype(np.float32)
        for matrix in self.backward:
            values = yield from matrix.times(values)
        return np.asarray(values * self.strengths[:, None])


def runs_of_texts(texts: Sequence[str]) -> list[slice]:
    """Runs that each take a few milliseconds to cut into tokens."""
    ends = np.cumsum([min(len(each), _CHARACTERS_AT_ONCE) + 10 for each in texts])
    cuts = np.flatnonzero(np.diff(ends // _CHARACTERS_AT_ONCE)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist(), len(texts)])]


def _tokenise(texts: Sequence[str]) -> Steps[tuple[list[str], Array, Array]]:
    """The different tokens, and pairs of a text's number and one of its tokens'."""
    numbers: dict[str, int] = {}
    sizes, entries = [], []
    for run in runs_of_texts(texts):
        held = [
            [numbers.setdefault(e, len(numbers)) for e in tokens_of(text)] for text in texts[run]
        ]
        sizes += [len(each) for each in held]
        entries.append(np.array([number for each in held for number in each], np.int32))
        yield run.start / len(texts)
    return (
        list(numbers),
        np.repeat(np.arange(len(texts), dtype=np.int32), sizes),
        np.concatenate(entries),
    )


def _count_terms(tokens: list[str], owners: Array, entries: Array) -> Steps[dict[str, int]]:
    """About how many texts each term stands in, for those that surely stand in enough."""
    counts = np.bincount(entries).tolist()
    ends = np.cumsum(counts).tolist()
    holders = owners[np.argsort(entries, kind="stable")]
    totals: dict[str, int] = {}
    texts: dict[str, set[int]] = {}  # two tokens of one text may share a piece
    for at, (token, count, end) in enumerate(zip(tokens, counts, ends, strict=True)):
        if count >= LEAST_TEXTS or " " not in token:
            some = holders[end - min(count, LEAST_TEXTS) : end].tolist()
            for term in terms_of(token):
                totals[term] = totals.get(term, 0) + count
                if len(seen := texts.setdefault(term, set())) < LEAST_TEXTS:
                    seen.update(some)
        if at % _TOKENS_AT_ONCE == 0:
            yield at / len(tokens)
    return {term: total for term, total in totals.items() if len(texts[term]) >= LEAST_TEXTS}


def _strength(term: str) -> float:
    return 1.0 if is_word(term) else _PAIR_STRENGTH if " " in term[1:] else _PIECE_STRENGTH


def bag_texts(texts: Sequence[str], most_terms: int) -> Steps[Bags]:
    """The texts must all differ. The commonest terms are kept."""
    tokens, owners, entries = yield from _tokenise(texts)
    counts = yield from _count_terms(tokens, owners, entries)
    terms = tuple(sorted(sorted(counts, key=counts.__getitem__, reverse=True)[:most_terms]))
    holding = np.minimum([counts[each] for each in terms], len(texts))
    rarity = 1 + np.log((1 + len(texts)) / (1 + holding))
    strengths = (rarity * [_strength(each) for each in terms]).astype(np.float32)
    look_up, found = partial(known_terms, {term: at for at, term in enumerate(terms)}), []
    for start in range(0, len(tokens), _TOKENS_AT_ONCE):
        numbers, places = find_terms(tokens[start : start + _TOKENS_AT_ONCE], look_up)
        found.append(np.array([numbers + start, places]))
        yield 0.7 + 0.2 * start / len(tokens)
    numbers, places = np.concatenate(found, axis=1)
    # Tokens with no term left are dropped, and the others numbered afresh.
    useful = np.bincount(numbers, minlength=len(tokens)) > 0
    afresh, kept, count = np.cumsum(useful) - 1, useful[entries], int(useful.sum())
    owners, entries, numbers = owners[kept], afresh[entries[kept]], afresh[numbers]
    forward = Ones(numbers, places, count), Ones(owners, entries, len(texts))
    yield 0.95
    backward = Ones(entries, owners, count), Ones(places, numbers, len(terms))
    squares = np.square(strengths)[:, None]
    for matrix in forward:
        squares = yield from matrix.times(squares)
    scales = 1 / np.sqrt(np.maximum(squares, 1))
    return Bags(terms, strengths, len(entries) + len(places), forward, backward, scales)
