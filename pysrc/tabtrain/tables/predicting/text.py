"""Free text as scores: a text is a set of tokens, and each token a few terms with weights."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from tabtrain.core.arrays import Array

# Each of these is a word by itself: punctuation, symbols and emoji, and the characters of Chinese
# and Japanese, which are written without spaces. \w would not do for the rest, because it cuts
# the words of Indic scripts at every vowel sign.
_ALONE = (
    r"!-/:-@\[-`{-~\xa1-\xa9\xab-\xb4\xb6-\xb9\xbb-\xbf\u060c\u061b\u061f\u0964\u0965"
    r"\u2010-\u2bff\u3001-\u9fff\U0001f000-\U0003ffff"
)
_WORD = re.compile(rf"[^\s{_ALONE}]+|[{_ALONE}]")
# Of a telephone or account number only the length is kept.
_LONG_NUMBER = re.compile(r"\d{5,}")
_PIECE_LENGTHS = (3, 4)
_MOST_CHARACTERS = 10_000
_TOKENS_REMEMBERED = 50_000


def words_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).casefold()
    return _WORD.findall(_LONG_NUMBER.sub(lambda digits: "0" * len(digits[0]), text))


def tokens_of(text: str) -> Iterable[str]:
    """Each once: its words, its pairs of neighbouring words, and a mark for its length."""
    words = words_of(text)
    pairs = map(" ".join, zip(words, words[1:], strict=False))  # noqa: RUF007
    return dict.fromkeys([*words, *pairs, f" {round(2 * math.log2(len(words) + 1))}"])


def terms_of(token: str) -> Iterable[str]:
    """A word stands for itself and its pieces: "<cat>", "<ca", "cat", "at>", "<cat" and "cat>"."""
    if " " in token:
        return (token,)
    word = f"<{token}>"
    pieces = (word[at : at + size] for size in _PIECE_LENGTHS for at in range(len(word) - size + 1))
    return dict.fromkeys([word, *pieces])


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
    """A text's scores are the sum of its terms' weights, over the norm of their strengths."""

    terms: tuple[str, ...]
    strengths: Array
    """Higher for rarer terms."""
    weights: Array  # (terms, scores)

    @cached_property
    def _look_up(self) -> Callable[[str], list[int]]:
        positions = {term: at for at, term in enumerate(self.terms)}
        return lru_cache(_TOKENS_REMEMBERED)(partial(known_terms, positions))

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[tuple[str, ...], Array, Array]]:
        """Pickled without the cache, which cannot be."""
        return Vocabulary, (self.terms, self.strengths, self.weights)

    def sums(self, tokens: Sequence[str]) -> Array:
        """For each token, its terms' squared strengths and then their weights, summed."""
        numbers, found = find_terms(tokens, self._look_up)
        values = np.column_stack([np.square(self.strengths[found]), self.weights[found]])
        return np.array([np.bincount(numbers, each, len(tokens)) for each in values.T], float)

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """In shape (scores, texts). Also marks the texts in which some word or piece is known."""
        if not self.terms or not texts:
            return np.zeros((self.weights.shape[1], len(texts))), np.zeros(len(texts), bool)
        numbers: dict[str, int] = {}
        held = [[numbers.setdefault(e, len(numbers)) for e in tokens_of(text)] for text in texts]
        owners = np.repeat(np.arange(len(held)), [len(each) for each in held])
        entries = np.array([number for each in held for number in each], np.intp)
        by_token = self.sums(list(numbers))
        sums = np.array([np.bincount(owners, each[entries], len(held)) for each in by_token])
        is_known = (by_token[0] > 0) & np.array([" " not in each for each in numbers], bool)
        known = np.bincount(owners, is_known[entries], len(held)) > 0
        return sums[1:] / np.sqrt(np.maximum(sums[0], 1)), known
