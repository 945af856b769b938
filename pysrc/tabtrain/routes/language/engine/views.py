"""What the model makes of a prompt: the next letter's chances, and where it looks."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import floats
from tabtrain.protocol.panels import Axis, Bars, Chart, Grid, Label, Mark
from tabtrain.routes.language.engine.transformer import Transformer
from tabtrain.words import printable

_LIKELIEST = 8


def visible(letter: str) -> str:
    return {" ": "␣", "\n": "↵", "\t": "⇥"}.get(letter) or printable(letter)


def chances_chart(chances: Array, letters: str) -> Chart:
    best = np.argsort(-chances, kind="stable")[:_LIKELIEST]
    names, heights = [visible(letters[each]) for each in best], 100 * chances[best]
    at = np.arange(len(best))
    left, bottom, right = floats(at - 0.35), floats(0 * at), floats(at + 0.35)
    marks: list[Mark] = [Bars(left, bottom, right, floats(heights))]
    top = 1.2 * float(heights[0])
    marks += [Label(x, y + top / 14, f"{y:.0f}%", "ink") for x, y in enumerate(heights.tolist())]
    said = ", ".join(f"{name} {height:.0f}%" for name, height in zip(names, heights, strict=True))
    across = Axis("next character", -0.6, len(best) - 0.4, names=names)
    return Chart(across, Axis("chance, %", 0, top), marks, f"The likeliest next: {said}.")


def attention_of_last(model: Transformer, ids: list[int]) -> Array:
    """How the last place shares its attention, in shape (blocks, heads, places)."""
    x, shares = model.embed(np.array([ids])), []
    for block in model.blocks:
        normed = block.first_norm(x)
        options = {"use_causal_mask": True, "return_attention_scores": True}
        shares.append(block.attention(normed, normed, **options)[1].numpy()[0, :, -1])
        x = block(x)
    return np.array(shares)


def attention_grid(shares: Array, seen: str) -> Grid:
    """The text once for each head of the first and last blocks, shaded by that head's shares."""
    cells = [visible(each) for each in seen]
    rows, shades = [], []
    for block in sorted({0, len(shares) - 1}):
        for head, share in enumerate(shares[block]):
            rows.append([f"{block + 1}.{head + 1}", *cells])
            shades.append((2 * share * (share > 0.02)).tolist())
    return Grid(["Block and head", *cells], rows, shades=shades)


def attention_in_words(shares: Array, seen: str) -> str:
    mean = shares.mean(axis=(0, 1))
    back = len(seen) - 1 - int(mean.argmax())
    place = f"{back} before the last" if back else "the last character itself"
    return (
        f"Over all heads, it looks most at “{visible(seen[-1 - back])}”, {place}: {mean.max():.0%}."
    )
