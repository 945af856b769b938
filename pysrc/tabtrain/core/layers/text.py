"""Text as token numbers, or as a bag of words, by Keras's rules.

For the weights of tf-idf, see Spärck Jones (1972), "A statistical interpretation of term
specificity and its application in retrieval".
"""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from tabtrain.core.arrays import Array, choose, require_count, to_floats
from tabtrain.core.layers.base import Layer, LayerOptions
from tabtrain.core.memory import require_memory, require_row
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

_PADDING, _UNKNOWN = "", "[UNK]"
# Only ASCII's capitals, punctuation and spaces count, so that Keras's vocabularies fit.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_STRIP = str.maketrans("", "", string.punctuation)
_STANDARDIZERS: dict[str, dict[int, int | None]] = {
    "lower_and_strip_punctuation": {**_LOWER, **_STRIP},
    "lower": {**_LOWER},
    "strip_punctuation": _STRIP,
}
_WORD = re.compile(r"\S+", re.ASCII)
_MODES = {name: name for name in ("int", "multi_hot", "count", "tf_idf")}
_MODES |= {"binary": "multi_hot", "tf-idf": "tf_idf"}
_MOST_NGRAM = 32  # tokens, since the cost grows with its square


def _named(options: Iterable[str], name: str | None, what: str) -> str:
    if callable(name):
        raise TabtrainError(
            f"TextVectorization takes no function as {what}=, since a model file holds no code. "
            "Apply it to the texts beforehand."
        )
    return choose({each: each for each in options}, name, what)


class TextVectorization(Layer):
    """Cuts each text into tokens, and looks them up in a vocabulary that `adapt` learns.

    >>> import tabtrain as tt
    >>> layer = tt.TextVectorization(output_sequence_length=4)
    >>> layer.adapt(["The cat sat.", "The end"])
    >>> layer.get_vocabulary()
    ['', '[UNK]', 'the', 'sat', 'end', 'cat']
    >>> layer(["the dog sat"])
    tensor([[2., 1., 3., 0.]])
    """

    takes_text = True

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: str | None = "lower_and_strip_punctuation",
        split: str = "whitespace",
        ngrams: int | Sequence[int] | None = None,
        output_mode: str = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Iterable[str] | None = None,
        idf_weights: object = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        self.output_mode = choose(_MODES, output_mode, "output_mode")
        self._special = [_PADDING, _UNKNOWN] if self.output_mode == "int" else [_UNKNOWN]
        self.max_tokens = None if max_tokens is None else require_count(max_tokens, "max_tokens", 2)
        self.standardize = standardize and _named(_STANDARDIZERS, standardize, "standardize")
        self.split = _named(("whitespace", "character"), split, "split")
        if ngrams is not None and not isinstance(ngrams, Sequence):
            ngrams = range(1, min(require_count(ngrams, "ngrams"), _MOST_NGRAM + 1) + 1)
        self.ngrams = tuple(require_count(size, "ngrams") for size in ngrams or (1,))
        if max(*self.ngrams, len(self.ngrams)) > _MOST_NGRAM:
            raise TabtrainError(f"{self.label} expects ngrams of at most {_MOST_NGRAM} tokens.")
        self.output_sequence_length = output_sequence_length
        if output_sequence_length is not None:
            self.output_sequence_length = require_count(
                output_sequence_length, "output_sequence_length"
            )
            if self.output_mode != "int":
                raise TabtrainError(
                    f'{self.label} has an output_sequence_length only with output_mode="int", but '
                    f"got {output_mode!r}."
                )
        if pad_to_max_tokens and max_tokens is None:
            raise TabtrainError(f"{self.label} needs max_tokens for pad_to_max_tokens.")
        self.pad_to_max_tokens = bool(pad_to_max_tokens)
        self._takes_any_vocabulary = self.output_mode == "int" or self.pad_to_max_tokens
        self.vocabulary: list[str] | None = None
        self.idf_weights: Array | None = None
        if vocabulary is not None:
            self.set_vocabulary(vocabulary, idf_weights)
        elif idf_weights is not None:
            raise TabtrainError(f"{self.label} takes idf_weights only with a vocabulary.")

    def _texts(self, given: object) -> list[str]:
        texts = np.asarray(given.data if isinstance(given, Tensor) else given, object)
        if texts.shape[1:] not in ((), (1,)):
            raise TabtrainError(f"{self.label} expects one text a row: got shape {texts.shape}.")
        for row, text in enumerate(texts.flat):
            if not isinstance(text, str):
                raise TabtrainError(
                    f"{self.label} expects text, but row {row} holds {text!r}. Fill missing values "
                    'with "", and pass texts as a list, an array or a column.'
                )
        return list(texts.flat)

    def _tokens(self, text: str) -> list[str]:
        if self.standardize:
            text = text.translate(_STANDARDIZERS[self.standardize])
        units = _WORD.findall(text) if self.split == "whitespace" else list(text)
        if self.ngrams == (1,):
            return units
        starts = ((size, start) for size in self.ngrams for start in range(len(units) - size + 1))
        return [" ".join(units[start : start + size]) for size, start in starts]

    def adapt(self, data: object) -> None:
        """Learn the vocabulary, the commonest token first. Give it the training texts only."""
        counts, holders = Counter[str](), Counter[str]()
        texts = self._texts(data)
        for tokens in map(self._tokens, texts):
            counts.update(tokens)
            if self.output_mode == "tf_idf":
                holders.update(set(tokens))
        found = sorted(counts.keys() - {_PADDING, _UNKNOWN}, reverse=True)
        found.sort(key=counts.__getitem__, reverse=True)
        if not found:
            raise TabtrainError(f"{self.label} found no token in {len(texts):,} texts.")
        found = found[: self.max_tokens and self.max_tokens - len(self._special)]
        weights = None
        if self.output_mode == "tf_idf":
            weights = np.log(1 + len(texts) / (1 + np.array([holders[each] for each in found])))
        self.set_vocabulary(found, weights)

    def set_vocabulary(self, vocabulary: Iterable[str], idf_weights: object = None) -> None:
        """The tokens in order, with or without the special ones that get_vocabulary puts first."""
        if isinstance(vocabulary, str):
            raise TabtrainError(
                f"{self.label} expects a list of tokens, not a path. Read the file's lines first."
            )
        given = [str(each) for each in self._texts(list(vocabulary))]
        missing = [] if given[: len(self._special)] == self._special else self._special
        tokens = missing + given
        numbers = {token: number for number, token in enumerate(tokens)}
        if len(numbers) < len(tokens):
            ((repeated, _),) = Counter(tokens).most_common(1)
            raise TabtrainError(f"{self.label} expects each token once, but {repeated!r} repeats.")
        if self.max_tokens and len(tokens) > self.max_tokens:
            raise TabtrainError(
                f"{self.label} has max_tokens={self.max_tokens:,}, but got {len(tokens):,} with "
                "the special ones."
            )
        if (
            self.first_node
            and not self._takes_any_vocabulary
            and len(tokens) != self.vocabulary_size()
        ):
            raise TabtrainError(
                f"{self.label} is in a model that expects {self.vocabulary_size():,} tokens, but "
                f"got {len(tokens):,}. Make a new layer, or use pad_to_max_tokens=True."
            )
        weights = None
        if self.output_mode == "tf_idf" or idf_weights is not None:
            weights = to_floats(idf_weights, np.float32, "idf_weights")
            is_sound = weights.shape == (len(given),) and np.isfinite(weights).all()
            if self.output_mode != "tf_idf" or not given or not is_sound:
                raise TabtrainError(
                    f"{self.label} expects a weight in idf_weights for each token with output_mode="
                    '"tf_idf", and none in other modes.'
                )
            weights = np.concatenate(([weights.mean()], weights)) if missing else weights.copy()
        self.vocabulary, self.idf_weights, self._numbers = tokens, weights, numbers

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[str]:
        tokens = self.vocabulary or self._special
        return tokens[0 if include_special_tokens else len(self._special) :]

    def vocabulary_size(self) -> int:
        return len(self.vocabulary or self._special)

    def infer_outputs(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        outputs = super().infer_outputs(inputs, keywords)
        if self.output_mode == "int" and not self.output_sequence_length:
            outputs.shape = None, None  # a batch is as wide as its longest text
        return outputs

    def call(self, inputs: Tensor) -> Tensor:
        texts = self._texts(inputs)
        if self.vocabulary is None and (any(texts) or not self._takes_any_vocabulary):
            raise TabtrainError(f"{self.label} has no vocabulary yet. Call its adapt(texts) first.")
        numbers, unknown = self._numbers if self.vocabulary else {}, len(self._special) - 1
        rows = [[numbers.get(token, unknown) for token in self._tokens(text)] for text in texts]
        if self.output_mode == "int":
            width = self.output_sequence_length or max([1, *map(len, rows)])
        else:
            width = (self.pad_to_max_tokens and self.max_tokens) or self.vocabulary_size()
        require_row(width, 4, f"A text as {width:,} numbers")
        require_memory(
            16 * len(rows) * width,
            f"{len(rows):,} texts as {width:,} numbers each",
            "Lower max_tokens or output_sequence_length, or pass fewer texts at a time.",
        )
        outputs = np.zeros((len(rows), width), np.float32)
        for output, row in zip(outputs, rows, strict=True):
            if self.output_mode == "int":
                output[: len(row)] = row[:width]
            elif self.output_mode == "multi_hot":
                output[row] = 1
            else:
                np.add.at(output, row, 1)
        if self.idf_weights is not None:
            outputs[:, : len(self.idf_weights)] *= self.idf_weights
        return Tensor(outputs[0] if inputs.ndim == 0 else outputs)
