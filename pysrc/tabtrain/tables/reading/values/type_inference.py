"""Infers from all of a column's cells whether it holds numbers, durations, dates or codes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.assumptions import Assumption
from tabtrain.steps import Steps, staged
from tabtrain.tables.cells import Cells
from tabtrain.tables.parsing import durations
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.parsing.normalising import trim_cell, word_key
from tabtrain.tables.parsing.numerals import FOOTNOTE
from tabtrain.tables.reading.values import date_inference
from tabtrain.tables.reading.values.floats import EXACT_DIGITS
from tabtrain.tables.reading.values.notes import column_note
from tabtrain.tables.reading.values.parser import (
    SHORT_SCALE,
    TYPO_ODDS,
    Parsed,
    Parser,
    Readings,
    Shape,
    by_mark,
)
from tabtrain.words import quoted

# A lone 3M or 2B may be a name or a flat.
_SURELY_SCALED = re.compile(r"(?:[0-9][kK]|(?:[.,]|[$£€] ?)[0-9]+(?:M|B|[mb]n)|[$£€][0-9.,]+m)\b")
_FEW = 3  # slips in a short column, or words that stand in for a value
_VALUES_PER_STRAY = 9  # so that strays are at most a tenth of the cells
_STAND_INS_PER_VALUE = 4  # a word such as "Pending" may outnumber the values so far
_FOOTNOTES_PER_VALUE = 3  # and so may numbers with a footnote
_PERCENT_RATIOS = 10, 3000  # around 100: the cells without a sign, over those with one
_MINUTES_RATIO = 8  # about the root of 60: read as hours, minutes come out 60 times too long
_AS_TYPED = "the cells stay as typed"
_CELLS_EXAMINED = 2000  # a short list of versions shows by then
_IN_CENTS = re.compile(r"\.(?:0[0-9]|[3-9]0)")
# Not 17o or l65, whose letters are mistyped digits, and not 70kg or 25y.
_LETTERED = re.compile(r"\d+[-/]?(?:[A-NP-Z]{1,2}|[a-f])\d*|(?![OoIl])[A-Za-z]{1,3}-?\d+[A-Za-z]?")


def _has_few_strays(column: Parsed) -> bool:
    """Whether the cells that cannot be read are slips, or words that stand in for a value."""
    stray_counts, good = column.stray_counts, column.count
    if not (strays := stray_counts.total()) or not good:
        return good > 0
    steps = column.distinct()
    slips = max(2 * good / TYPO_ODDS, min(good // _VALUES_PER_STRAY, _FEW), min(good // 3, 1))
    many = len(steps) > (2 if column.form.kind == "date" or column.form.clock else SHORT_SCALE)
    if not many and len(steps) <= good / 2:  # in a list such as 4, 6 and 8, a word is one more
        is_list = not (steps % 1).any() and np.ptp(steps) >= len(steps)
        return strays == len(stray_counts) <= (good / TYPO_ODDS if is_list else slips)
    worded = sum(count for word, count in stray_counts.items() if not re.search("[0-9]", word))
    stand_ins = many and len({*map(word_key, stray_counts)}) <= min(_FEW, strays / 2)  # "Pending"
    most = _STAND_INS_PER_VALUE * good if stand_ins else good / _VALUES_PER_STRAY
    return strays - worded <= slips and strays <= max(slips, most)


def _time_format(cells: Cells, found: list[tuple[Shape, durations.DurationSyntax]]) -> str:
    """How the column spells its durations, or "" if they may as well be something else."""
    syntaxes = [syntax for _, syntax in found]
    decimals = max((len(syntax.fields.get("fraction", ())) for syntax in syntaxes), default=0)
    mark = "," if any(re.search("[0-9],[0-9]", shape.example) for shape, _ in found) else "."
    fraction = mark + "0" * min(decimals, 3) if decimals else ""
    if not any(syntax.colons for syntax in syntaxes):
        compound = any(len(syntax.fields.keys() - {"fraction"}) > 1 for syntax in syntaxes)
        units = {unit for syntax in syntaxes for unit in syntax.fields}
        in_minutes = len(units) > 1 and any("min" in shape.example for shape, _ in found)
        return durations.IN_WORDS + fraction if compound or in_minutes else ""
    hours = "hh" if any(re.match("0[0-9]:", shape.example) for shape, _ in found) else "h"
    seconds = f":ss{fraction}" if any("s" in syntax.fields for syntax in syntaxes) else ""
    if any(syntax.half for syntax in syntaxes):
        return f"{hours}:mm{seconds} AM"
    sizes: dict[bool, list[float]] = {True: [], False: []}
    for shape, syntax in found[:50]:
        for text in cells.take(shape.rows[:200]).texts():
            sizes[syntax.is_short].append(np.nan_to_num(durations.parse_duration(text, "h:mm")))
    if not sizes[True]:
        return f"{hours}:mm{seconds}"
    if seconds:  # 59:30 beside 1:02:10 is in minutes, but 09:30 beside 10:15:20 is in hours
        in_hours = np.median(sizes[True]) < _MINUTES_RATIO * np.median(sizes[False])
        return f"{hours}:mm[{seconds}]" if in_hours else f"[h:]m{seconds}"
    in_minutes = decimals > 0 or max(sizes[True]) > 24 * 3600
    return f"{'m' * len(hours)}:ss{fraction}" if in_minutes else f"{hours}:mm"


def _as_durations(parser: Parser, form: ColumnFormat) -> Steps[Parsed | None]:
    found, stored = (yield from parser.find(durations.duration_syntax)), parser.cells.numbers
    form = replace(form, kind="number", clock=form.clock or _time_format(parser.cells, found))
    if not form.clock:
        return None
    read = partial(durations.duration_from_digits, time_format=form.clock)
    (values,) = yield from parser.from_digits(found, read)
    if stored is not None and not parser.hints.in_workbook:
        np.copyto(values, stored, where=np.isfinite(stored))
    column = yield from parser.with_strays(form, Readings({".": values, ",": values}))
    said = f"times are written as {form.clock}, and count in seconds"
    return replace(column, notes=[column_note(parser.name, said)])


def _lacks_percent_signs(column: Parsed) -> bool:
    """Whether the cells without a sign are like 15 beside 20%, rather than like 0.15."""
    signed = [shape.rows for shape, numeral in column.numerals if numeral.percent]
    if not signed:
        return False
    sizes, rows = np.abs(column.readings.under(None)), np.concatenate(signed)
    with_sign, without = (each[each > 0] for each in (sizes[rows], np.delete(sizes, rows)))
    ratio = np.median(without) / np.median(with_sign) if len(with_sign) and len(without) else 1
    return bool(_PERCENT_RATIOS[0] < ratio < _PERCENT_RATIOS[1])


def _has_footnotes(column: Parsed, shapes: list[Shape]) -> bool:
    """Letters after some numbers, unless they may be steps of a short scale, as in 2 and 2*."""
    marked = sum(len(shape.rows) for shape in shapes if FOOTNOTE.search(shape.example.strip()))
    fractions = any(re.search("[.,][0-9]", shape.example) for shape in shapes)
    few = 0 < marked <= _FOOTNOTES_PER_VALUE * column.count
    return few and (fractions or len(column.distinct()) > SHORT_SCALE)


def _clashing_version(cells: Cells) -> str | None:
    """2.10 beside 2.9, or beside 2.1 and 2.11, counts on, where 2.50 beside 2.5 does not."""
    texts = [*filter(None, map(str.strip, cells.take(slice(_CELLS_EXAMINED)).texts()))]
    if len(seen := {*texts}) > len(texts) / 2 or any(map(_IN_CENTS.search, seen)):
        return None
    tenths = sorted(text[:-2] for text in seen if text.endswith(".10"))
    return next((f"{m}10" for m in tenths if f"{m}9" in seen or {f"{m}1", f"{m}11"} <= seen), None)


def _why_codes(column: Parsed, cells: Cells) -> str | None:
    """What shows that the cells are identifiers, such as postcodes, versions or grades."""
    texts = [trim_cell(shape.example) for shape, _ in column.numerals]
    numerals, stored = [numeral for _, numeral in column.numerals], cells.numbers
    strays = column.stray_counts
    if stored is None and all(n.bound for n in numerals) and len(column.distinct()) <= SHORT_SCALE:
        return f"they are bands, such as {quoted(texts[0])}"
    if stored is not None and (not (texts or strays) or (stored > np.floor(stored)).any()):
        return None
    padded = {t: n for t, n in zip(texts, numerals, strict=True) if re.match("0[0-9]", t)}
    zeros = f"some have leading zeros, as in {quoted(next(iter(padded)))}" if padded else None
    # A padded amount has a fixed number of decimals, where 01, 01.1 and 01.11 are a hierarchy.
    if len({len(numeral.fraction) for numeral in padded.values()}) > 1:
        return zeros
    if any(numeral.fraction for numeral in numerals):
        version = all(len(n.fraction) in (1, 2) for n in numerals) and _clashing_version(cells)
        return f"they count on after the point, as in {quoted(version)}" if version else None
    is_slip = strays.total() == 1 and column.count > max(TYPO_ODDS, 2 * len(column.distinct()))
    wells = texts if stored is None and all(re.fullmatch("[0-9]+E[0-9]+", t) for t in texts) else []
    if lettered := wells or [*filter(_LETTERED.fullmatch, () if is_slip else strays)]:
        return f"some have letters, as in {quoted(min(lettered))}"
    grade = next((text for text in texts if re.fullmatch("[0-9]{1,2}[-+]", text)), None)
    if grade and np.nanmax(np.abs(column.readings.under(None))) <= SHORT_SCALE:
        return f"they are the steps of a short scale, as in {quoted(grade)}"
    if not all(numeral.bare for numeral in numerals):
        return None
    if zeros:
        return zeros
    long = sum(len(shape.rows) for shape, n in column.numerals if len(n.whole) > EXACT_DIGITS)
    return "they have more digits than a number keeps" if long > column.count / 2 else None


def _notes(name: str, column: Parsed) -> Iterator[str]:
    say = partial(column_note, name)
    if column.form.footnotes:
        yield say("marks after numbers are ignored", "they look like footnotes", "footnotes")
    if column.form.percent:
        yield say("12 is 12% too", "such cells are the size of those with a sign", "percent")
    if any(numeral.percent for _, numeral in column.numerals):
        yield say("percentages are read as fractions: 12% is 0.12")
    if any(numeral.power > 0 for _, numeral in column.numerals):
        yield say("1.2k is read as 1200", "such letters shorten numbers", "shortened")
    if bounded := [shape.example.strip() for shape, numeral in column.numerals if numeral.bound]:
        read = f"cells like {quoted(bounded[0])} are numbers at or just beyond their bound"
        yield say(read, "that keeps their order and their rows", "censored")
    if column.form.unit:
        yield say(f"the unit is {quoted(column.form.unit)}")


def _as_numbers(parser: Parser, form: ColumnFormat, known: bool) -> Steps[Parsed | str | None]:
    """For a column that no model remembers."""
    cells, shapes, dated = parser.cells, parser.shapes, replace(form, kind="date")
    as_typed = partial(column_note, parser.name, _AS_TYPED, other="number")
    millions = any(_SURELY_SCALED.search(shape.example[:100]) for shape in shapes)
    form = replace(form, kind="number", unit=parser.unit(), millions=millions)
    found = yield from parser.find(partial(by_mark, form=form))
    if not (found or known or cells.numbers is not None):
        return None  # spare listing every cell as a stray
    column = yield from parser.numbers(form)
    is_open = not known and _has_few_strays(column)
    doubt = date_inference.numbers_as_dates(parser, column, dated) if is_open else None
    if isinstance(doubt, Assumption):
        dates = yield from date_inference.as_dates(parser, dated, known=True)
        return dates and replace(dates, notes=[doubt])
    may_be_codes = not known and 3 * column.count > len(column.stray_rows)
    if may_be_codes and (why := _why_codes(column, cells)):
        return as_typed(why, "codes")
    if len(column.stray_rows) and _has_footnotes(column, shapes):
        column = yield from parser.numbers(replace(form, footnotes=True))
    if _lacks_percent_signs(column):
        column = yield from parser.numbers(replace(column.form, percent=True))
    currencies = sorted({numeral.currency for _, numeral in column.numerals} - {""})
    if not (known or _has_few_strays(column)):
        why = f"some, such as {quoted(column.stray_example or '')}, are not numbers"
        return as_typed(why, "strays") if column.count > len(column.stray_rows) else None
    if not known and len(currencies) > 1:
        return as_typed(f"they mix {' and '.join(currencies[:3])}", "currency")
    column.form = replace(column.form, currency=currencies[0] if len(currencies) == 1 else "")
    column.notes = [*_notes(parser.name, column), *filter(None, [doubt])]
    return replace(column, numerals=[])  # their rows take as much memory as the values


@staged
def infer_type(parser: Parser, form: ColumnFormat, known: bool) -> Steps[Parsed | str | None]:
    """The values, or why the cells stay as typed. The kind is `known` from a user or a model."""
    parser = yield from parser.with_shapes()
    if form.kind == "date":
        return (yield from date_inference.as_dates(parser, form, known))
    if parser.remembered and not form.clock:
        return replace((yield from parser.numbers(form)), numerals=[])
    times = yield from _as_durations(parser, form)
    if times and (parser.remembered or _has_few_strays(times)):
        return times
    numbers = yield from _as_numbers(parser, form, known)
    if isinstance(numbers, Parsed):
        return numbers
    dates = yield from date_inference.as_dates(parser, replace(form, kind="date"))
    if dates and dates.count and (why := date_inference.why_not_dates(parser.shapes, dates)):
        return column_note(parser.name, _AS_TYPED, why, "dates", "date")
    return dates if dates and _has_few_strays(dates) else numbers
