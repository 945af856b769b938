"""Decides from all of a column's cells whether it holds numbers, durations or dates."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.assumptions import Assumption
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.reading.cells import Cells
from tabtrain.tables.reading.formats import ColumnFormat, shorten
from tabtrain.tables.reading.values import calendars, durations, measures
from tabtrain.tables.reading.values.codes import why_codes
from tabtrain.tables.reading.values.measures import SHORT_SCALE, SLIP, Measured, Shape, Source
from tabtrain.tables.reading.values.numerals import FOOTNOTE
from tabtrain.tables.reading.values.remarks import remark
from tabtrain.tables.reading.values.words import word_key

# A lone 3M or 2B may be a name or a flat.
_SURELY_SCALED = re.compile(r"(?:[0-9][kK]|(?:[.,]|[$£€] ?)[0-9]+(?:M|B|[mb]n)|[$£€][0-9.,]+m)\b")
_FEW = 3  # slips in a short column, or words that stand in for a value
_AS_TYPED = "the cells stay as typed"


def _has_few_strays(column: Measured) -> bool:
    """Whether the cells that cannot be read are slips, or words that stand in for a value."""
    objections, good = column.objections, column.count
    if not (strays := objections.total()) or not good:
        return good > 0
    steps, slips = column.distinct(), max(2 * good / SLIP, min(good // 9, _FEW), min(good // 3, 1))
    many = len(steps) > (2 if column.form.kind == "date" or column.form.clock else SHORT_SCALE)
    if not many and len(steps) <= good / 2:  # in a list such as 4, 6 and 8, a word is one more
        is_list = not (steps % 1).any() and np.ptp(steps) >= len(steps)
        return strays == len(objections) <= (good / SLIP if is_list else slips)
    worded = sum(count for word, count in objections.items() if not re.search("[0-9]", word))
    stand_ins = many and len({*map(word_key, objections)}) <= min(_FEW, strays / 2)  # "Pending"
    return strays - worded <= slips and strays <= max(slips, 4 * good if stand_ins else good / 9)


def _clock(cells: Cells, found: list[tuple[Shape, durations.DurationLayout]]) -> str:
    """How the column spells its durations, or "" if they may as well be something else."""
    layouts = [layout for _, layout in found]
    decimals = max((len(layout.fields.get("fraction", ())) for layout in layouts), default=0)
    mark = "," if any(re.search("[0-9],[0-9]", shape.example) for shape, _ in found) else "."
    fraction = mark + "0" * min(decimals, 3) if decimals else ""
    if not any(layout.colons for layout in layouts):
        compound = any(len(layout.fields.keys() - {"fraction"}) > 1 for layout in layouts)
        units = {unit for layout in layouts for unit in layout.fields}
        in_minutes = len(units) > 1 and any("min" in shape.example for shape, _ in found)
        return durations.IN_WORDS + fraction if compound or in_minutes else ""
    hours = "hh" if any(re.match("0[0-9]:", shape.example) for shape, _ in found) else "h"
    seconds = f":ss{fraction}" if any("s" in layout.fields for layout in layouts) else ""
    if any(layout.half for layout in layouts):
        return f"{hours}:mm{seconds} AM"
    sizes: dict[bool, list[float]] = {True: [], False: []}
    for shape, layout in found[:50]:
        texts = cells.take(shape.rows[:200]).texts()
        sizes[layout.is_short] += [
            np.nan_to_num(durations.parse_duration(text, "h:mm")) for text in texts
        ]
    if not sizes[True]:
        return f"{hours}:mm{seconds}"
    if seconds:  # 59:30 beside 1:02:10 is in minutes, but 09:30 beside 10:15:20 is in hours
        in_hours = np.median(sizes[True]) < 8 * np.median(sizes[False])
        return f"{hours}:mm[{seconds}]" if in_hours else f"[h:]m{seconds}"
    in_minutes = decimals > 0 or max(sizes[True]) > 24 * 3600
    return f"{'m' * len(hours)}:ss{fraction}" if in_minutes else f"{hours}:mm"


def _as_durations(source: Source, form: ColumnFormat) -> Steps[Measured | None]:
    found, stored = (yield from source.find(durations.duration_layout)), source.cells.numbers
    form = replace(form, kind="number", clock=form.clock or _clock(source.cells, found))
    if not form.clock:
        return None
    read = partial(durations.duration_from_digits, clock=form.clock)
    (values,) = yield from source.from_digits(found, read)
    if stored is not None and not source.clues.in_workbook:
        np.copyto(values, stored, where=np.isfinite(stored))
    column = yield from source.with_strays(form, measures.Readings({".": values, ",": values}))
    said = f"times are written as {form.clock}, and count in seconds"
    return replace(column, remarks=[remark(source.name, said)])


def _lacks_percent_signs(column: Measured) -> bool:
    """Whether the cells without a sign are like 15 beside 20%, rather than like 0.15."""
    signed = [shape.rows for shape, numeral in column.numerals if numeral.percent]
    if not signed:
        return False
    sizes, rows = np.abs(column.readings.under(None)), np.concatenate(signed)
    with_sign, without = (each[each > 0] for each in (sizes[rows], np.delete(sizes, rows)))
    ratio = np.median(without) / np.median(with_sign) if len(with_sign) and len(without) else 1
    return bool(10 < ratio < 3000)


def _has_footnotes(column: Measured, shapes: list[Shape]) -> bool:
    """Letters after some numbers, unless they may be steps of a short scale, as in 2 and 2*."""
    marked = sum(len(shape.rows) for shape in shapes if FOOTNOTE.search(shape.example.strip()))
    fractions = any(re.search("[.,][0-9]", shape.example) for shape in shapes)
    return 0 < marked <= 3 * column.count and (fractions or len(column.distinct()) > SHORT_SCALE)


def _remarks(name: str, column: Measured) -> Iterator[str]:
    say = partial(remark, name)
    if column.form.footnotes:
        yield say("marks after numbers are ignored", "they look like footnotes", "footnotes")
    if column.form.percent:
        yield say("12 is 12% too", "such cells are the size of those with a sign", "percent")
    if any(numeral.percent for _, numeral in column.numerals):
        yield say("percentages are read as fractions: 12% is 0.12")
    if any(numeral.power > 0 for _, numeral in column.numerals):
        yield say("1.2k is read as 1200", "such letters shorten numbers", "shortened")
    if bounded := [shape.example.strip() for shape, numeral in column.numerals if numeral.bound]:
        read = f"cells like {shorten(bounded[0])} are numbers at or just beyond their bound"
        yield say(read, "that keeps their order and their rows", "censored")
    if column.form.unit:
        yield say(f"the unit is {shorten(column.form.unit)}")


def _as_numbers(source: Source, form: ColumnFormat, known: bool) -> Steps[Measured | str | None]:
    """For a column that no model remembers."""
    cells, shapes, dated = source.cells, source.shapes, replace(form, kind="date")
    as_typed = partial(remark, source.name, _AS_TYPED, other="number")
    millions = any(_SURELY_SCALED.search(shape.example[:100]) for shape in shapes)
    form = replace(form, kind="number", unit=measures.find_unit(shapes), millions=millions)
    found = yield from source.find(partial(measures.by_mark, form=form))
    if not (found or known or cells.numbers is not None):
        return None  # spare listing every cell as a stray
    column = yield from source.numbers(form)
    is_open = not known and _has_few_strays(column)
    doubt = calendars.numbers_as_dates(source, column, dated) if is_open else None
    if isinstance(doubt, Assumption):
        dates = yield from calendars.as_dates(source, dated, known=True)
        return dates and replace(dates, remarks=[doubt])
    if (
        not known
        and 3 * column.count > len(column.stray_rows)
        and (why := why_codes(column, cells))
    ):
        return as_typed(why, "codes")
    if len(column.stray_rows) and _has_footnotes(column, shapes):
        column = yield from source.numbers(replace(form, footnotes=True))
    if _lacks_percent_signs(column):
        column = yield from source.numbers(replace(column.form, percent=True))
    currencies = sorted({numeral.currency for _, numeral in column.numerals} - {""})
    if not (known or _has_few_strays(column)):
        why = f"some, such as {shorten(column.stray_example or '')}, are not numbers"
        return as_typed(why, "strays") if column.count > len(column.stray_rows) else None
    if not known and len(currencies) > 1:
        return as_typed(f"they mix {' and '.join(currencies[:3])}", "currency")
    column.form = replace(column.form, currency=currencies[0] if len(currencies) == 1 else "")
    column.remarks = [*_remarks(source.name, column), *filter(None, [doubt])]
    return replace(column, numerals=[])  # their rows take as much memory as the values


@staged
def measure(source: Source, form: ColumnFormat, known: bool) -> Steps[Measured | str | None]:
    """The values, or why the cells stay as typed. The kind is `known` from a user or a model."""
    cells = yield from source.cells.with_words()
    shapes = yield from stage("Finding the cells' shapes", 1, measures.find_shapes(cells))
    source = replace(source, cells=cells, shapes=shapes)
    if form.kind == "date":
        return (yield from calendars.as_dates(source, form, known))
    if source.remembered and not form.clock:
        return replace((yield from source.numbers(form)), numerals=[])
    times = yield from _as_durations(source, form)
    if times and (source.remembered or _has_few_strays(times)):
        return times
    numbers = yield from _as_numbers(source, form, known)
    if isinstance(numbers, Measured):
        return numbers
    dates = yield from calendars.as_dates(source, replace(form, kind="date"))
    if dates and dates.count and (why := calendars.why_not_dates(shapes, dates)):
        return remark(source.name, _AS_TYPED, why, "dates", "date")
    return dates if dates and _has_few_strays(dates) else numbers
