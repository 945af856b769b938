"""Normalises cells' text: NA values, booleans, and the key that a category's spellings share."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from tabtrain.tables.parsing.formats import ColumnFormat

# fmt: off
MISSING_WORDS = frozenset({
    "", "na", "n/a", "n.a", "n/d", "nan", "-nan", "nat", "<na>", "null", "(null)", "\\n",
    "?", "#n/a", "#n/a n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
    "#spill!", "#calc!", "#error!", "#getting_data", "err:502", "#nv", "#wert!", "#bezug!",
    "#zahl!", "#n/d", "#n/b", "#valeur!", "#nombre!", "#nom?", "#¡valor!", "#¡div/0!", "#valor!",
    "#valore!",
})
# Missing among numbers or dates, but fair names for a category: a discount of "None".
NO_VALUE_WORDS = frozenset({"none", "nil", "-", "--", "---", "–", "—", ".", "..", "..."})
# Reported as stray words among numbers, but never a reason to doubt that they are numbers.
UNKNOWN_WORDS = frozenset({
    "missing", "unknown", "error", "not available", "no data", "tbd", "inf", "-inf", "infinity",
    "-infinity", ":",
})
NO_CONTENT_WORDS = MISSING_WORDS | NO_VALUE_WORDS | UNKNOWN_WORDS
YES_WORDS = frozenset({
    "yes", "y", "true", "t", "1", "ja", "wahr", "oui", "vrai", "sí", "si", "sì", "verdadero",
    "sim", "verdadeiro", "vero", "waar",
})
NO_WORDS = frozenset({
    "no", "n", "false", "f", "0", "nein", "falsch", "non", "faux", "falso", "não", "nee", "onwaar",
})
# fmt: on
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")
DEFUSED = re.compile(r"'\s*[-+=@＝＋－＠]")  # how a CSV file keeps text from being a formula
WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")


def _normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    # Normalising takes quadratic time over a run of accents, and no category is this long.
    return unicodedata.normalize(form, text) if len(text) <= 500 else text


def trim_cell(text: str) -> str:
    """Without padding, invisible marks or a guarding apostrophe, and with accents composed."""
    if not text.isascii():
        text = _normalized("NFC", INVISIBLE.sub("", text))
    text = text.strip()
    return text[1:].lstrip() if DEFUSED.match(text) else text


def word_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a full stop, and for 1 and 1.0."""
    if not text.isascii() or "'" in text:
        text = _normalized("NFKC", trim_cell(text))
    key = " ".join(text.casefold().split())
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    whole = key.endswith("0") and WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def name_key(name: str) -> str:
    """Equal for spellings of one column's name, such as bill_length and Bill Length."""
    return word_key(name.replace("_", " "))


@lru_cache(maxsize=64)
def missing_keys(form: ColumnFormat) -> frozenset[str]:
    usual = MISSING_WORDS | NO_VALUE_WORDS if form.kind in ("number", "date") else MISSING_WORDS
    return usual.difference(form.kept).union(map(word_key, form.missing))


def is_missing_text(text: str, form: ColumnFormat) -> bool:
    return word_key(text) in missing_keys(form)


def category_key(text: str, form: ColumnFormat) -> str | None:
    """What identifies the cell's category, or None if it is missing."""
    key = word_key(text)
    if key in missing_keys(form) and not (form.kept and trim_cell(text) in form.kept):
        return None
    if key in form.cased:
        return " ".join(trim_cell(text).split())
    if form.padded and key.isdigit():
        return key.lstrip("0") or "0"
    if form.yes_no:
        return "yes" if key in YES_WORDS else "no" if key in NO_WORDS else key
    return key
