"""Decides from all of a column's cells whether it holds numbers, durations or dates."""

import re
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.errors import Note, Option
from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Clues, Floats
from tabtrain.tables.reading.formats import ColumnFormat, Kind, shorten
from tabtrain.tables.reading.values import calendars, durations, measures
from tabtrain.tables.reading.values.codes import why_codes
from tabtrain.tables.reading.values.measures import Measured, NumeralShape, Shape
from tabtrain.tables.reading.values.numerals import FOOTNOTE

# A lone 3M or 2B may be a name or a flat.
_SURELY_SCALED = re.compile(r"(?:[0-9][kK]|(?:[.,]|[$£€] ?)[0-9]+(?:M|B|[mb]n)|[$£€][0-9.,]+m)\b")


@dataclass
class NotMeasured:
    codes: bool = False
    """Whether its cells are digits that name something, such as postcodes."""
    remark: str | None = None


def _distinct(column: Measured) -> int:
    values = column.readings.under(None)
    present = values[~np.isnan(values)]
    return len(np.unique(present[:: len(present) // 10_000 + 1]))


def _has_few_strays(column: Measured) -> bool:
    strays, words, good = column.objections.total(), len(column.objections), column.count
    if not strays or not good:
        return good > 0
    distinct = _distinct(column)
    if (column.form.kind == "date" or column.form.clock) and words <= 3 and distinct > 2:
        return strays <= 4 * good  # such as "Pending" or "DNF"
    if distinct <= 12 and strays > 2 * words and strays > good / 50:
        return False  # as in 1, 2, 3, "4+": a short scale with a word for one of its steps
    if words <= 3 and distinct > 20:
        return strays <= 2 * good
    return strays <= max(good / 9, min(good // 3, 1), min(good // 4, 3))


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


def _as_durations(
    cells: Cells, shapes: list[Shape], form: ColumnFormat, clues: Clues
) -> Steps[Measured | None]:
    found = yield from measures.find_layouts(shapes, durations.duration_layout)
    form = replace(form, kind="number", clock=form.clock or _clock(cells, found))
    if not form.clock:
        return None
    readings = yield from measures.read_durations(cells, found, form.clock)
    if cells.numbers is not None and not clues.in_workbook:
        values = readings.under(None)
        np.copyto(values, cells.numbers, where=np.isfinite(cells.numbers))
    column = yield from measures.with_strays(cells, form, readings)
    column.remarks.append(f"holds times as {form.clock}, which count in seconds")
    return column


def _lacks_percent_signs(found: list[NumeralShape], values: Floats) -> bool:
    """Whether the cells without a sign are like 15 beside 20%, rather than like 0.15."""
    signed = np.zeros(len(values), bool)
    for shape, by_mark in found:
        signed[shape.rows] = next(iter(by_mark.values())).percent
    sizes = np.abs(values)
    with_sign, without = sizes[signed & (sizes > 0)], sizes[~signed & (sizes > 0)]
    if not (len(with_sign) and len(without)):
        return False
    return bool(10 < np.median(without) / np.median(with_sign) < 3000)


def _has_footnotes(column: Measured, shapes: list[Shape]) -> bool:
    """Letters after some numbers, unless they may be steps of a short scale, as in 2, 2a and 2b."""
    marked = sum(len(shape.rows) for shape in shapes if FOOTNOTE.search(shape.example.strip()))
    if not 0 < marked <= 3 * column.count:
        return False
    return any(re.search("[.,][0-9]", shape.example) for shape in shapes) or _distinct(column) > 12


def _as_numbers(
    cells: Cells, shapes: list[Shape], form: ColumnFormat, known: Kind | None, remembered: bool
) -> Steps[tuple[Measured, list[NumeralShape]]]:
    def read(form: ColumnFormat) -> Steps[tuple[Measured, list[NumeralShape]]]:
        found = yield from within(measures.find_numerals(shapes, form), 0, 0.1)
        readings = yield from within(measures.read_numbers(cells, found, form), 0.1, 0.9)
        if not (found or known or cells.numbers is not None):  # spare listing every cell as a stray
            return Measured(form, readings), found
        return (yield from within(measures.with_strays(cells, form, readings), 0.9, 1)), found

    if not remembered:
        millions = any(_SURELY_SCALED.search(shape.example[:100]) for shape in shapes)
        form = replace(form, kind="number", unit=measures.find_unit(shapes), millions=millions)
    column, found = yield from read(form)
    if not remembered and len(column.stray_rows) and _has_footnotes(column, shapes):
        column, found = yield from within(read(replace(form, footnotes=True)), 1, 1)
        column.remarks.append("has footnote marks after some numbers, which are ignored")
    numerals = [numeral for _, by_mark in found for numeral in by_mark.values()]
    if any(numeral.percent for numeral in numerals):
        if not remembered and _lacks_percent_signs(found, column.readings.under(None)):
            column, found = yield from within(read(replace(column.form, percent=True)), 1, 1)
            column.remarks.append("lacks the percent sign on some cells, so 12 is 12% too")
        column.remarks.append("has percentages, read as fractions: 12% is 0.12")
    if any(numeral.power > 0 for numeral in numerals):
        column.remarks.append("has shortened numbers, read in full: 1.2k is 1200")
    if form.unit:
        column.remarks.append(f"is in {shorten(form.unit)}")
    return column, found


def measure(
    name: str, cells: Cells, form: ColumnFormat, known: Kind | None, remembered: bool, clues: Clues
) -> Steps[Measured | NotMeasured]:
    """`known` is "number" or "date" if a user or a model has already said so."""
    cells = yield from within(cells.with_words(), 0, 0.15)
    shapes = yield from within(measures.find_shapes(cells), 0.15, 0.4)
    if not (shapes or known or cells.numbers is not None):
        return NotMeasured()
    as_date = replace(form, kind="date")

    def known_dates(start: float) -> Steps[Measured]:
        dates = yield from within(
            calendars.as_dates(name, cells, shapes, as_date, remembered), start, 1
        )
        return (
            yield from within(
                calendars.with_numbers_as_dates(cells, shapes, dates, as_date, clues), 1, 1
            )
        )

    if known == "date":
        return (yield from known_dates(0.4))
    if form.clock or not remembered:
        times = yield from within(_as_durations(cells, shapes, form, clues), 0.4, 0.4)
        if times and (remembered or _has_few_strays(times)):
            return times
    column, found = yield from within(_as_numbers(cells, shapes, form, known, remembered), 0.4, 0.8)
    currencies = sorted({n.currency for _, by_mark in found for n in by_mark.values()} - {""})
    if len(currencies) == 1 and not remembered:
        column.form = replace(column.form, currency=currencies[0])
    if known:
        return column
    if _has_few_strays(column):
        if len(currencies) > 1:
            mixed = " and ".join(currencies[:3])
            return NotMeasured(remark=f"mixes {mixed}, so it is not a number")
        if calendars.numbers_are_dates(name, column.readings.by_choice["."], as_date):
            return (yield from known_dates(0.8))
        if why := why_codes(name, found, cells, [text.upper() for text in column.objections]):
            remark = f"{why}, so it holds codes, unless you set its kind"
            return NotMeasured(True, Note(remark, Option("kinds")))
        return column
    dates = yield from within(calendars.as_dates(name, cells, shapes, as_date, remembered), 0.8, 1)
    if dates and dates.count and (why := calendars.why_not_dates(cells, shapes, dates)):
        return NotMeasured(remark=f"stays as typed, because {why}")
    if dates and _has_few_strays(dates):
        return dates
    if column.stray_example and len(column.stray_rows) < len(cells) / 2:
        stray = shorten(column.stray_example)
        return NotMeasured(
            remark=f"has numbers, but too many cells like {stray} to be a number column"
        )
    return NotMeasured()
