"""Free text as scores: tokenising, and a linear model of TF-IDF features.

A text is a set of tokens: its words and word bigrams. A word's terms are itself and its character
n-grams, as in fastText (Bojanowski and others 2017).
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Annotated

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.modelfile.keys import StoredAs

# Each of these is a word by itself: punctuation, symbols and emoji, and the characters of Chinese
# and Japanese, which are written without spaces. \w would not do for the rest, because it cuts
# the words of Indic scripts at every vowel sign.
_ALONE = (
    r"!-/:-@\[-`{-~\xa1-\xa9\xab-\xb4\xb6-\xb9\xbb-\xbf\u060c\u061b\u061f\u0964\u0965"
    r"\u2010-\u2bff\u3001-\u9fff\U0001f000-\U0003ffff"
)
WORD = re.compile(rf"[^\s{_ALONE}]+|[{_ALONE}]")
# Of a telephone or account number only the length is kept.
LONG_NUMBER = re.compile(r"\d{5,}")
NGRAM_LENGTHS = (3, 4)
MOST_CHARACTERS = 10_000  # of one text, which take a few milliseconds to tokenise
TOKENS_REMEMBERED = 50_000


def words_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text[:MOST_CHARACTERS]).casefold()
    return WORD.findall(LONG_NUMBER.sub(lambda digits: "0" * len(digits[0]), text))


def tokens_of(text: str) -> Iterable[str]:
    """Each once: its words, its bigrams, and a mark for its length."""
    words = words_of(text)
    bigrams = map(" ".join, zip(words, words[1:], strict=False))  # noqa: RUF007
    return dict.fromkeys([*words, *bigrams, f" {round(2 * math.log2(len(words) + 1))}"])


def number_tokens(texts: Sequence[str], numbers: dict[str, int]) -> tuple[Array, Array]:
    """Pairs of a text's position and one of its tokens' numbers. New tokens join `numbers`."""
    held = [[numbers.setdefault(e, len(numbers)) for e in tokens_of(text)] for text in texts]
    owners = np.repeat(np.arange(len(held), dtype=np.int32), [len(each) for each in held])
    return owners, np.array([number for each in held for number in each], np.int32)


def terms_of(token: str) -> Iterable[str]:
    """A word stands for itself and its n-grams: "<cat>", "<ca", "cat", "at>", "<cat" and "cat>"."""
    if " " in token:
        return (token,)
    word = f"<{token}>"
    ngrams = (word[at : at + size] for size in NGRAM_LENGTHS for at in range(len(word) - size + 1))
    return dict.fromkeys([word, *ngrams])


def is_word(term: str) -> bool:
    return term[0] == "<" and term[-1] == ">" and " " not in term


def known_terms(positions: Mapping[str, int], token: str) -> list[int]:
    return [positions[term] for term in terms_of(token) if term in positions]


def find_terms(tokens: Iterable[str], look_up: Callable[[str], list[int]]) -> tuple[Array, Array]:
    """Pairs of a token's number and the position of one of its known terms."""
    known = list(map(look_up, tokens))
    numbers = np.repeat(np.arange(len(known)), [len(each) for each in known])
    return numbers, np.array([at for each in known for at in each], np.intp)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A text's scores are the sum of its terms' weights, over the L2 norm of their IDFs."""

    terms: tuple[str, ...]
    idf: Annotated[Array, StoredAs("strengths")]
    """Inverse document frequencies, scaled down for n-grams and bigrams."""
    weights: Array  # (terms, scores)

    @cached_property
    def _look_up(self) -> Callable[[str], list[int]]:
        positions = {term: at for at, term in enumerate(self.terms)}
        return lru_cache(TOKENS_REMEMBERED)(partial(known_terms, positions))

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[tuple[str, ...], Array, Array]]:
        """Pickled without the cache, which cannot be."""
        return Vocabulary, (self.terms, self.idf, self.weights)

    def sums(self, tokens: Sequence[str]) -> Array:
        """For each token, its terms' squared IDFs and then their weights, summed."""
        numbers, found = find_terms(tokens, self._look_up)
        values = np.column_stack([np.square(self.idf[found]), self.weights[found]])
        return np.array([np.bincount(numbers, each, len(tokens)) for each in values.T], float)

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """In shape (scores, texts). Also marks the texts in which some word or n-gram is known."""
        if not self.terms or not texts:
            return np.zeros((self.weights.shape[1], len(texts))), np.zeros(len(texts), bool)
        numbers: dict[str, int] = {}
        owners, entries = number_tokens(texts, numbers)
        by_token = self.sums(list(numbers))
        sums = np.array([np.bincount(owners, each[entries], len(texts)) for each in by_token])
        is_known = (by_token[0] > 0) & np.array([" " not in each for each in numbers], bool)
        known = np.bincount(owners, is_known[entries], len(texts)) > 0
        return sums[1:] / np.sqrt(np.maximum(sums[0], 1)), known


def runs_of_texts(texts: Sequence[str]) -> list[slice]:
    """Runs that each take a few milliseconds to cut into tokens."""
    ends = np.cumsum([min(len(each), MOST_CHARACTERS) + 10 for each in texts])
    cuts = np.flatnonzero(np.diff(ends // MOST_CHARACTERS)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist(), len(texts)])]
