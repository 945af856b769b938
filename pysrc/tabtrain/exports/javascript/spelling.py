"""The patterns and words by which Python reads a value, for values.js and text.js."""

from collections.abc import Sequence
from functools import partial

from tabtrain.exports.javascript.literals import record, regular_expression
from tabtrain.tables.parsing import dates, durations, normalising, numerals, scalars
from tabtrain.tables.parsing.formats import DECIMAL_MARKS, ColumnFormat
from tabtrain.tables.predicting import text

_whole = partial(regular_expression, around="^(?:{})$")
_start = partial(regular_expression, around="^(?:{})")
_every = partial(regular_expression, flags="g")


def _folds() -> dict[str, str]:
    """Where `str.casefold` goes further than lower case. None is beyond the basic plane."""
    return {c: c.casefold() for c in map(chr, range(2**16)) if c.casefold() != c == c.lower()}


def spelling(forms: Sequence[ColumnFormat]) -> str:
    editions = sorted({form.edition for form in forms if form.kind == "date"})
    return record(
        padding=_every(r"^\s+|(?<!\s)\s+$"),
        spaces=_every(r"\s+"),
        folds=_folds(),
        invisible=_every(normalising.INVISIBLE),
        defused=_start(normalising.DEFUSED),
        wholeNumber=_whole(normalising.WHOLE_NUMBER),
        yes=normalising.YES_WORDS,
        no=normalising.NO_WORDS,
        longestNumeral=numerals.LONGEST_NUMERAL,
        footnote=regular_expression(numerals.FOOTNOTE),
        plainMarks={chr(odd): chr(plain) for odd, plain in numerals.PLAIN_MARKS.items()},
        bound=_whole(numerals.BOUND),
        numerals={mark: _whole(numerals.numeral_pattern(mark)) for mark in DECIMAL_MARKS},
        zeroDash=_whole(numerals.ZERO_DASH),
        scale=_start(numerals.SCALE),
        powers=numerals.POWERS,
        signs=_whole(numerals.SIGNS),
        currencies=numerals.CURRENCY_SIGNS,
        plainDecimal=_whole(scalars.PLAIN_DECIMAL),
        labelled=_start(scalars.LABELLED),
        withColons=_whole(durations.WITH_COLONS),
        withLetters=_whole(durations.WITH_LETTERS),
        longestDate=dates.LONGEST_DATE,
        spreadsheet1970=dates.SPREADSHEET_1970,
        months=dates.MONTHS if editions else {},
        dates={each: list(map(_whole, dates.date_patterns(each))) for each in editions},
        word=_every(text.WORD),
        longNumber=_every(text.LONG_NUMBER),
        mostCharacters=text.MOST_CHARACTERS,
        ngramLengths=text.NGRAM_LENGTHS,
        tokensRemembered=text.TOKENS_REMEMBERED,
    )
