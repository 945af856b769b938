"""A decoder-only transformer (Vaswani and others 2017) that predicts the next character."""

from collections.abc import Iterator

import numpy as np

import tabtrain as tt
from tabtrain.core.arrays import Array


class Block(tt.Layer):
    """Each place gathers from the places before it, and then a small network works on each."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.first_norm, self.second_norm = tt.LayerNormalization(), tt.LayerNormalization()
        self.attention = tt.MultiHeadAttention(heads, width // heads)
        self.widen, self.narrow = tt.Dense(2 * width, "relu"), tt.Dense(width)

    def call(self, x: tt.Tensor) -> tt.Tensor:
        normed = self.first_norm(x)
        x = x + self.attention(normed, normed, use_causal_mask=True)
        outputs: tt.Tensor = x + self.narrow(self.widen(self.second_norm(x)))
        return outputs


class Transformer(tt.keras.Model):
    def __init__(
        self, letters: int, context: int, width: int, heads: int, blocks: int, seed: int
    ) -> None:
        super().__init__(seed=seed)
        self.context = context  # how many characters it sees
        self.letters, self.places = tt.Embedding(letters, width), tt.Embedding(context, width)
        self.blocks = [Block(width, heads) for _ in range(blocks)]
        self.norm, self.choose = tt.LayerNormalization(), tt.Dense(letters, "softmax")

    def embed(self, ids: tt.Tensor | Array) -> tt.Tensor:
        x: tt.Tensor = self.letters(ids) + self.places(np.arange(ids.shape[1])[None])
        return x

    def call(self, inputs: tt.Tensor, training: object = None, mask: object = None) -> tt.Tensor:
        x = self.embed(inputs)
        for block in self.blocks:
            x = block(x)
        probabilities: tt.Tensor = self.choose(self.norm(x))
        return probabilities


def encode(text: str) -> tuple[str, Array]:
    """The characters that the text uses, and the text as their numbers."""
    letters = "".join(sorted(set(text)))
    number = {letter: at for at, letter in enumerate(letters)}
    return letters, np.array([number[letter] for letter in text])


def examples(ids: Array, context: int, count: int) -> tuple[Array, Array]:
    """Evenly spaced stretches of the text, and the same stretches one character later."""
    starts = np.linspace(0, len(ids) - context - 1, count).astype(int)
    stretches = ids[starts[:, None] + np.arange(context + 1)]
    return stretches[:, :-1], stretches[:, 1:]


def chances(model: Transformer, ids: list[int], temperature: float) -> Array:
    """Of each letter coming next. A low temperature favours the likeliest."""
    probabilities = model(np.array([ids[-model.context :]])).numpy()[0, -1].astype(float)
    weights: Array = (probabilities / probabilities.max()) ** (1 / temperature)
    weights /= weights.sum()
    return weights


def write(model: Transformer, ids: list[int], temperature: float, length: int) -> Iterator[int]:
    """Draws a letter, adds it to the text, and asks again."""
    for draw in tt.Random(0).uniform(length):
        ids = [*ids, int(chances(model, ids, temperature).cumsum()[:-1].searchsorted(draw))]
        yield ids[-1]
