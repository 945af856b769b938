"""A table model's preprocessing in ONNX. Cells and features are float64, with rows first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.tables.parsing.normalising import NO_WORDS, YES_WORDS, missing_keys
from tabtrain.tables.parsing.scalars import declared_values
from tabtrain.tables.predicting.features import Calendar, Features, Logarithm
from tabtrain.tables.predicting.inputs import Input

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value

_DAYS_IN_400_YEARS = 146_097
_DAYS_FROM_MARCH_OF_YEAR_0 = 719_468  # to 1970


def input_names(inputs: Sequence[Input], outputs: Sequence[str]) -> dict[str, str]:
    """By column. One that is named as an output gets "_input" after its name."""
    taken, names = {*outputs, *(each.name for each in inputs)}, {}
    for each in inputs:
        name = each.name
        while each.name in outputs and name in taken:
            name += "_input"
        names[each.name] = name
    return names


def read_cells(inputs: Sequence[Input], columns: Sequence[Value]) -> Value:
    graph = columns[0].graph
    second_axis, cells = graph.integers([1]), []
    for each, column in zip(inputs, columns, strict=True):
        read = _levels(each, column) if each.has_levels else _measures(each, column)
        cells.append(graph.op("Unsqueeze", read, second_axis))
    joined = graph.op("Concat", *cells, axis=1)
    is_infinite = graph.op("Equal", graph.op("Abs", joined), math.inf, dtype=bool)
    return graph.where(is_infinite, math.nan, joined)


def _measures(each: Input, values: Value) -> Value:
    graph = values.graph
    if each.format.percent:
        values = values / 100
    for missing in sorted(declared_values(each.format)):
        values = graph.where(graph.op("Equal", values, missing, dtype=bool), math.nan, values)
    return values


def _levels(each: Input, texts: Value) -> Value:
    """ONNX cannot fold case or trim, so the likely spellings are listed with their cells."""
    words = {*each.levels, *each.format.missing, *missing_keys(each.format)}
    if each.format.yes_no:
        words |= YES_WORDS | NO_WORDS
    if each.format.padded:
        words |= {word[at:] for word in words if word.isdigit() for at in range(len(word))}
    cased = {case(word) for word in words for case in (str, str.lower, str.upper, str.title)}
    cased |= {word.capitalize() for word in words} | {"NaN"}
    spellings = sorted({*cased, *(f"{word} " for word in cased), *(f" {word}" for word in cased)})
    return texts.graph.op(
        "LabelEncoder",
        texts,
        keys_strings=spellings,
        values_floats=each.read(spellings)[0].tolist(),
        default_float=math.nan,
        dtype=np.float32,
    ).cast(np.float64)


def features_of(features: Features, cells: Value) -> Value:
    graph, ramps, one_hot = cells.graph, features.ramps, features.one_hot
    derived = [_calendar(each, cells) for each in features.calendar]
    derived += [_logarithm(each, cells) for each in features.logs]
    if derived:
        cells = graph.op("Concat", cells, *derived, axis=1)
    columns = []
    if len(ramps.source):
        some = cells.take(ramps.source, axis=1)
        scaled = (some - ramps.center) / ramps.scale
        kept = graph.op("Min", graph.op("Max", scaled, ramps.low), ramps.high)
        columns.append(graph.where(is_nan(some), ramps.fill, kept))
    if len(one_hot.source):
        some = cells.take(one_hot.source, axis=1)
        matches = graph.op("Equal", some, one_hot.level, dtype=bool).cast(np.float64)
        columns.append(graph.where(is_nan(some), one_hot.fill, matches))
    for encoding in features.target_encodings:
        some = cells.take(encoding.source, axis=1)
        levels = graph.where(is_nan(some), encoding.values.shape[1] - 1, some).cast(np.int64)
        columns.append(graph.constant(encoding.values.T).take(levels).cast(np.float64))
    return graph.op("Concat", *columns, axis=1)


def is_nan(values: Value) -> Value:
    return values.graph.op("IsNaN", values, dtype=bool)


def _logarithm(part: Logarithm, cells: Value) -> Value:
    graph, some = cells.graph, cells.take([part.source], axis=1)
    logs = graph.op("Log", graph.op("Max", some + part.offset, part.floor))
    return graph.where(is_nan(some), math.nan, logs)  # runtimes differ on the Max of a NaN


def _calendar(part: Calendar, cells: Value) -> Value:
    days = cells.take([part.source], axis=1)
    whole = days // 1
    if part.unit == "weekday":
        return (whole + 3) % 7
    if part.unit == "hour":
        return ((days - whole) * 24 + 1e-6) // 1 % 24
    # Howard Hinnant's civil_from_days, whose years start in March so that a leap day comes last.
    day = (whole + _DAYS_FROM_MARCH_OF_YEAR_0) % _DAYS_IN_400_YEARS
    year = (day - day // 1460 + day // 36_524 - day // (_DAYS_IN_400_YEARS - 1)) // 365
    day_of_year = day - (year * 365 + year // 4 - year // 100)
    return ((day_of_year * 5 + 2) // 153 + 2) % 12
