"""A table with a model's predictions beside its rows."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import Classification, Target
from tabtrain.tables.predicting.inputs import FLAG_WORDS
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_column
from tabtrain.tables.writing.sheet import Labels, Sheet, Values
from tabtrain.tables.writing.spelling import spell_predictions
from tabtrain.words import quoted

PREDICTIONS = with_column("a file of predictions", "prediction")


def target_values(target: Target, values: Array) -> Values:
    """Numbers or positions among the classes, spelled as the target's column was."""
    if isinstance(target, Classification):
        stored = target.answers(np.arange(len(target.classes))).tolist()
        return Labels(values, target.classes, stored)
    if target.time_format:
        return lambda rows: spell_predictions(target, values[rows])
    return values


def predictions_sheet(
    target: Target,
    table: Table,
    found: Predictions,
    *,
    ranges: bool = True,
    flags: bool = True,
    more: Mapping[str, Values] | None = None,
) -> Sheet:
    added = {"prediction": target_values(target, found.values)}
    if found.probabilities is not None:
        names = (f"probability_{label}" for label in target.classes)
        added.update(zip(names, found.probabilities.T, strict=True))
    elif ranges and found.low is not None and found.high is not None:
        added["prediction_low"] = target_values(target, found.low)
        added["prediction_high"] = target_values(target, found.high)
    if flags:
        added["prediction_flags"] = partial(_flag_labels, found)
    return Sheet(PREDICTIONS, table, added | dict(more or {}))


def flag_texts(found: Predictions, rows: Array) -> list[str]:
    codes, texts, _ = _flag_labels(found, rows)
    return [texts[at] if at >= 0 else "" for at in codes.tolist()]


def _flag_labels(found: Predictions, rows: Array) -> Labels:
    """Rows share a few patterns of flags, and each is put in words once."""
    codes = np.full(len(rows), -1)
    if not len(rows):
        return Labels(codes, [])
    first = rows.min()  # rows lie close together, and a slice is far quicker to search
    marks = np.asarray(found.flags[:, first : rows.max() + 1].any(axis=0))
    flagged = np.flatnonzero(marks[rows - first])
    flags = np.ascontiguousarray(found.flags.T[rows[flagged]])
    patterns = flags.view(f"V{len(found.flags)}").ravel()
    _, examples, codes[flagged] = np.unique(patterns, return_index=True, return_inverse=True)
    return Labels(codes, ["; ".join(found.notes(row)) for row in rows[flagged[examples]].tolist()])


def flag_summary(found: Predictions, table: Table) -> list[str]:
    """One sentence for each column and kind of doubt, with rows numbered as in the file."""

    def where(marks: Array) -> str:
        count, first = int(marks.sum()), int(table.row_numbers[marks.argmax()])
        return f"{count:,} rows, from row {first:,}" if count > 1 else f"row {first:,}"

    sentences = []
    if found.is_blank is not None and found.is_blank.any():
        sentences.append(
            f"No input is known in {where(found.is_blank)}: the answer is a typical one."
        )
    for name, flags in zip(found.names, found.flags, strict=True):
        for flag, count in enumerate(np.bincount(flags).tolist()):
            if flag and count:
                sentences.append(f"{quoted(name)} {FLAG_WORDS[flag]} in {where(flags == flag)}.")
    return sentences
