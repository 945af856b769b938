"""A table with its predictions, as CSV that is safe to open in a spreadsheet."""

import codecs
from collections.abc import Iterator

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import FLAG_WORDS
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.spelling import as_text, as_texts, csv_lines, spell_numbers
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import Table

_CELLS_AT_ONCE = 16_384


def csv_chunks(
    model: Model, table: Table, found: Predictions, ranges: bool, flags: bool
) -> Iterator[tuple[float, str]]:
    """The file in pieces, each with the fraction done."""
    numbers: dict[str, Array] = {}
    if found.probabilities is not None:
        names = (f"probability_{label}" for label in model.classes)
        numbers = dict(zip(names, found.probabilities.T, strict=True))
    elif ranges and found.low is not None and found.high is not None:
        numbers = {"prediction_low": found.low, "prediction_high": found.high}
    added = ["prediction", *numbers, *["prediction_flags"] * flags]
    header: list[str] = []
    for name in table.names:  # a file that was predicted before keeps those columns too
        while name in added or (name in table.names and name != table.names[len(header)]):
            name += "_input"
        header.append(name)
    yield 0.0, csv_lines([[as_text(name) for name in (*header, *added)]])
    labels = [as_text(label) for label in model.classes]
    size = max(_CELLS_AT_ONCE // (len(header) + len(added)), 1)
    for start in range(0, table.rows, size):
        rows = np.arange(start, min(start + size, table.rows))
        columns = list(map(as_texts, table.spell(rows)))
        values = found.values[rows]
        columns.append([labels[at] for at in values.tolist()] if labels else spell_numbers(values))
        columns += [spell_numbers(each[rows]) for each in numbers.values()]
        if flags:
            flagged = zip(rows.tolist(), found.flags[:, rows].max(axis=0).tolist(), strict=True)
            notes = ("; ".join(found.notes(row)) if doubt else "" for row, doubt in flagged)
            columns.append(as_texts(list(notes)))
        yield start / table.rows, csv_lines(zip(*columns, strict=True))


def predictions_csv(
    model: Model, table: Table, ranges: bool = True, flags: bool = True
) -> Steps[tuple[bytes, Predictions]]:
    """Every row in order, in UTF-8. Read the table with `model.read_options()`."""
    found = yield from within(model.predict_steps(table), 0, 0.4)
    pieces = []
    for fraction, text in csv_chunks(model, table, found, ranges, flags):
        pieces.append(text.encode(errors="replace"))
        yield 0.4 + 0.6 * fraction
    # Without this mark, Excel garbles all but ASCII.
    mark = b"" if all(map(bytes.isascii, pieces)) else codecs.BOM_UTF8
    return b"".join([mark, *pieces]), found


def flag_summary(found: Predictions) -> list[str]:
    """One sentence for each column and kind of doubt."""
    sentences = []
    for name, flags in zip(found.names, found.flags, strict=True):
        for flag, count in enumerate(np.bincount(flags).tolist()):
            if flag and count:
                first = int((flags == flag).argmax()) + 1
                where = f"{count:,} rows, from row {first:,}" if count > 1 else f"row {first:,}"
                sentences.append(f"{shorten(name)} {FLAG_WORDS[flag]} in {where}.")
    return sentences
