"""Telling free text from categories and identifiers, and finding the words that matter in it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.features.tfidf import LEAST_TEXTS
from tabtrain.tables.predicting.text import Vocabulary, is_word, words_of
from tabtrain.tables.table import Column

# Text that repeats more than this, such as a postcode, works as a category.
MOST_CATEGORY_SHARE = 0.2
_LEADING = 12  # words shown for each label
_SAMPLED_TEXTS = 300
_SAMPLED_CHARACTERS = 300
_LONGEST_LABEL = 8  # words
_LONGEST_WORD = 15  # anything longer, in a script beyond Latin, is a phrase without spaces


def _sample(column: Column) -> list[str]:
    texts = column.levels[:: len(column.levels) // _SAMPLED_TEXTS + 1]
    return [each[:_SAMPLED_CHARACTERS] for each in texts]


def _is_phrase(text: str) -> bool:
    if " " in text or text.isascii():
        return " " in text
    letters = [each for each in words_of(text) if not each.isascii()]
    return len(letters) > 3 or max(map(len, letters), default=0) > _LONGEST_WORD


def is_free_text(column: Column) -> bool:
    """Phrases that hardly repeat."""
    if column.kind != "text":
        return False
    if len(column.levels) <= MOST_CATEGORY_SHARE * np.count_nonzero(~column.is_missing):
        return False
    texts = _sample(column)
    return sum(map(_is_phrase, texts)) > len(texts) / 2


def is_label(column: Column) -> bool:
    """Free text so short that it may only name its row."""
    texts = _sample(column) if is_free_text(column) else []
    words = sum(len(each.split()) if " " in each else len(each) / 2 for each in texts)
    return words < _LONGEST_LABEL * len(texts)


def shares_words(column: Column) -> bool:
    """Whether enough texts have a word, or the start of one, in common for any to be learned."""
    starts = [
        {word[:3] for word in words_of(each) if word[0].isalpha()} for each in _sample(column)
    ]
    counts = Counter(start for each in starts for start in each)
    telling = {start for start, count in counts.items() if LEAST_TEXTS <= count < len(starts)}
    return sum(not each.isdisjoint(telling) for each in starts) > len(starts) / 4


def leading_words(vocabulary: Vocabulary, labels: Sequence[str]) -> dict[str, list[str]]:
    """The words that point most to each label. A lone score runs from the first to the second.

    A word counts with its n-grams, and for more if it is common.
    """
    places = [at for at, term in enumerate(vocabulary.terms) if is_word(term)]
    words = [vocabulary.terms[at][1:-1] for at in places]
    # An IDF is about 1 - ln(share of the texts), so this is the fourth root of the share.
    effects = vocabulary.sums(words)[1:] * np.exp((1 - vocabulary.idf[places]) / 4)

    def first(values: Array) -> list[str]:
        return [words[at] for at in np.argsort(-values, kind="stable")[:_LEADING] if values[at] > 0]

    towards = [-effects[0], effects[0]] if len(effects) == 1 else list(effects)
    return {label: first(each) for label, each in zip(labels, towards, strict=True)}
