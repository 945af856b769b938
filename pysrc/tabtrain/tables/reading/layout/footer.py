"""Finds the rows below the data: totals, sources and other remarks."""

import re

import numpy as np

from tabtrain.tables.reading.layout.header import Survey, is_blank
from tabtrain.tables.reading.values.words import UNKNOWN_WORDS, word_key
from tabtrain.tables.table import Table

_FOOTER_ROWS = 30
_TOTAL = re.compile(
    r"(?:(?:grand|sub)[- ]?)?(?:totals?|totale|totaal|total général|sum|summe|suma|somme"
    r"|gesamt(?:summe|ergebnis)?|insgesamt|итого|合計|合计)(?: ?[:(].*)?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(?:average|avg|mean|median|count|min|max|total .*):?", re.IGNORECASE)
_CLOSING_RULE = re.compile(r"```|[-=+]{4}")
_REMARK = re.compile(
    r"[#*†] |\*+\w|©|[(\[]?[0-9,.]+ (?:rows?|records?)\b|end of "
    r"|(?:sources?|notes?|quelle|fuente|data source|last updated?)\s*:"
    r"|(?:generated|exported|printed|created|copyright|downloaded)\b",
    re.IGNORECASE,
)


def _is_footer(survey: Survey, row: int, below_gap: bool) -> bool:
    column = next((at for at in survey.examined if survey.text(row, at)), None)
    if column is None:  # a stray cell far to the right
        return below_gap and bool(survey.filled[row] == 1)
    label, filled = survey.text(row, column), int(survey.filled[row])
    if filled == 1 and _CLOSING_RULE.match(label):
        return True
    if survey.measured(label) or is_blank(label) or survey.recurs(row, column):
        return False
    words, values = survey.words_and_values(row)
    sparse, misplaced = filled < survey.usual, column in survey.typed
    if _TOTAL.fullmatch(label):
        return bool(values) or sparse
    if _STATISTIC.fullmatch(label) and values:
        return misplaced or below_gap
    if _REMARK.match(label) and (sparse or misplaced or words):
        return not values or below_gap or misplaced or not label.isalpha()
    if values or survey.usual == 1 or word_key(label) in UNKNOWN_WORDS:
        return False
    above = survey.head_texts[column][:row][-20:]
    more_words = len(label.split()) - max(len(text.split()) for text in above)
    if below_gap:
        return bool(words) or (filled <= survey.usual / 2 and (more_words > 0 or ":" in label))
    sentence = survey.raw.widths[row] == 1 or label.endswith(".") or ":" in label or more_words > 5
    return filled == 1 and (misplaced or (more_words > 2 and bool(sentence)))


def end_of_data(survey: Survey, first: int) -> int:
    """One past the last data row."""
    end = len(survey.filled)
    earliest = max(first + 1, end - _FOOTER_ROWS)
    gap = next((row for row in range(earliest, end) if survey.follows_gap(row)), end)
    while end > earliest and _is_footer(survey, end - 1, below_gap=gap < end):
        end -= 1
    return end


def ends_with_sums(table: Table) -> bool:
    """Whether the last row has no label and only sums of the columns above it."""
    sums = gaps = 0
    for column in table.columns if table.rows > 3 else ():
        last, above = column.values[-1], column.values[:-1]
        if last < 0 if column.kind in ("category", "text") else np.isnan(last):
            gaps += 1
            continue
        with np.errstate(all="ignore"):
            adds_up = column.kind == "number" and abs(np.nansum(above) - last) <= 1e-9 * abs(last)
        if not adds_up:
            return False
        sums += bool(np.count_nonzero(np.nan_to_num(above)) > 2 and last not in above)
    return sums >= (1 if gaps else 3)
