"""TF-IDF (Spärck Jones 1972): training texts as a sparse matrix of terms, none of which is rare.

A token counts once in a text. The IDF is smoothed and rows have unit length, as in scikit-learn's
TfidfVectorizer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.predicting.text import (
    find_terms,
    is_word,
    known_terms,
    number_tokens,
    runs_of_texts,
    terms_of,
)

# A term is kept only if it stands in this many different texts. docs/privacy.md promises it.
LEAST_TEXTS = 5
# A word has a dozen character n-grams, and bigrams repeat their words, so both count for less.
_NGRAM_WEIGHT = 0.4
_BIGRAM_WEIGHT = 0.6
_TOKENS_AT_ONCE = 500
_VALUES_AT_ONCE = 1 << 19


class BinaryCsr:
    """A matrix in compressed sparse row form, whose entries are all 1."""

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
class Tfidf:
    """Texts by terms, as the product of texts by tokens and tokens by terms, which is far smaller.

    Entries are the terms' IDFs, and each text is scaled as `Vocabulary` scales it.
    """

    terms: tuple[str, ...]
    idf: Array
    entries: int
    forward: tuple[BinaryCsr, BinaryCsr]
    backward: tuple[BinaryCsr, BinaryCsr]
    scales: Array

    def times(self, weights: Array) -> Steps[Array]:
        values = (weights * self.idf[:, None]).astype(np.float32)
        for matrix in self.forward:
            values = yield from matrix.times(values)
        return np.asarray(values * self.scales)

    def transposed_times(self, by_text: Array) -> Steps[Array]:
        values = (by_text * self.scales).astype(np.float32)
        for matrix in self.backward:
            values = yield from matrix.times(values)
        return np.asarray(values * self.idf[:, None])


def _tokenise(texts: Sequence[str]) -> Steps[tuple[list[str], Array, Array]]:
    """The different tokens, and pairs of a text's number and one of its tokens'."""
    numbers: dict[str, int] = {}
    pairs = []
    for run in runs_of_texts(texts):
        owners, entries = number_tokens(texts[run], numbers)
        pairs.append(np.array([owners + run.start, entries]))
        yield run.start / len(texts)
    owners, entries = np.concatenate(pairs, axis=1)
    return list(numbers), owners, entries


def _count_terms(tokens: list[str], owners: Array, entries: Array) -> Steps[dict[str, int]]:
    """About how many texts each term stands in, for those that surely stand in enough."""
    counts = np.bincount(entries).tolist()
    ends = np.cumsum(counts).tolist()
    holders = owners[np.argsort(entries, kind="stable")]
    totals: dict[str, int] = {}
    texts: dict[str, set[int]] = {}  # two tokens of one text may share an n-gram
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


def _term_weight(term: str) -> float:
    return 1.0 if is_word(term) else _BIGRAM_WEIGHT if " " in term[1:] else _NGRAM_WEIGHT


def fit_tfidf(texts: Sequence[str], most_terms: int) -> Steps[Tfidf]:
    """The texts must all differ. The commonest terms are kept."""
    tokens, owners, entries = yield from _tokenise(texts)
    counts = yield from _count_terms(tokens, owners, entries)
    terms = tuple(sorted(sorted(counts, key=counts.__getitem__, reverse=True)[:most_terms]))
    document_frequency = np.minimum([counts[each] for each in terms], len(texts))
    smooth_idf = 1 + np.log((1 + len(texts)) / (1 + document_frequency))
    idf = (smooth_idf * [_term_weight(each) for each in terms]).astype(np.float32)
    look_up, found = partial(known_terms, {term: at for at, term in enumerate(terms)}), []
    for start in range(0, len(tokens), _TOKENS_AT_ONCE):
        numbers, places = find_terms(tokens[start : start + _TOKENS_AT_ONCE], look_up)
        found.append(np.array([numbers + start, places]))
        yield 0.7 + 0.2 * start / len(tokens)
    numbers, places = np.concatenate(found, axis=1)
    # Tokens with no term left are dropped, and the others numbered afresh.
    useful = np.bincount(numbers, minlength=len(tokens)) > 0
    renumbered, kept, count = np.cumsum(useful) - 1, useful[entries], int(useful.sum())
    owners, entries, numbers = owners[kept], renumbered[entries[kept]], renumbered[numbers]
    forward = BinaryCsr(numbers, places, count), BinaryCsr(owners, entries, len(texts))
    yield 0.95
    backward = BinaryCsr(entries, owners, count), BinaryCsr(places, numbers, len(terms))
    squares = np.square(idf)[:, None]
    for matrix in forward:
        squares = yield from matrix.times(squares)
    scales = 1 / np.sqrt(np.maximum(squares, 1))
    return Tfidf(terms, idf, len(entries) + len(places), forward, backward, scales)
