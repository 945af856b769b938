"""The sample data: every CSV table in data/, the playground's points, digits, a story."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from tabtrain.drawn.examples import Split
from tabtrain.drawn.mnist import unpack
from tabtrain.drawn.toys import toy
from tabtrain.errors import TabtrainError
from tabtrain.resources import DATA, DIGITS_PACK, STORY, sample_files
from tabtrain.steps import finish

# The table reader is slow to import, and the playground and the digits do without it.
if TYPE_CHECKING:
    from tabtrain.tables.reading import ReadOptions
    from tabtrain.tables.table import Table

__all__ = ["digits", "load", "names", "story", "toy"]


def names() -> list[str]:
    return list(sample_files())


def load(name: str, options: ReadOptions | None = None) -> Table:
    """One of `names()`, as a table that `tabtrain.train` takes."""
    from tabtrain.tables.reading import read_table, read_text

    if name not in names():
        raise TabtrainError(
            f"There is no sample table {name!r}. Choose from: {', '.join(names())}."
        )
    data = sample_files()[name].read_bytes()
    # Plain ASCII, as the lessons' tables are, needs no decoder, which is slow to import.
    return read_text(data.decode(), options) if data.isascii() else read_table(data, options)


def story() -> str:
    """Lewis Carroll's Alice's Adventures in Wonderland, with a paragraph to a line."""
    return (DATA.parent / STORY).read_text(encoding="utf-8")


def packed_digits() -> bytes:
    """A worker is handed the pack by the site. A desktop makes it from the pinned download."""
    if sys.platform != "emscripten":
        from tabtrain.downloads.digits import digits_pack

        return digits_pack()
    return (DATA.parent / DIGITS_PACK).read_bytes()


def digits() -> Split:
    """The digits page's part of MNIST, as (images, digits), (test images, test digits).

    Each image is a row of 784 values from 0 to 1. A desktop downloads them on first use.
    MNIST is by Yann LeCun, Corinna Cortes and Christopher J. C. Burges, under CC BY-SA 3.0.
    """
    return finish(unpack(packed_digits()))
