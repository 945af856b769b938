"""The split for a table: the user's, or the hardest that the table's own rows call for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.stats.splits import Split, SplitKind
from tabtrain.steps import Steps
from tabtrain.tables.sampling import is_code, sample_values
from tabtrain.tables.splitting.duplicates import Partition, ranks
from tabtrain.tables.splitting.entities import find_quasi_identifiers, is_named, may_name_entities
from tabtrain.tables.splitting.probe import Probe
from tabtrain.tables.splitting.times import counts_periods, find_times, years_of
from tabtrain.tables.table import Column
from tabtrain.words import quoted

_MOST_PROBED = 6
_CODE_MERIT = 1.25  # enough to outweigh the noise in a factor
_FEW_SERIES = 12
_COUNTER_DRIFT = 1.25  # a row number drifts a little in any file that is sorted by something
_SEASONS = (31, 52, 53, 365, 366)  # days and weeks that come round again
_YEAR_OF_WEEKS = 50
_LONG_SERIES = 20  # periods; a shorter count may be each entity's own, such as its visits
_FULL_GRID = 0.8  # of all pairs of a group and a time, from which the table is a panel


@dataclass(frozen=True)
class Choice:
    time: tuple[Column, ...] = ()
    group: tuple[Column, ...] = ()
    drift: float = 1.0
    """The factor by which later times raise the probe's error, if they were found to."""
    group_gain: float = 1.0
    """The same for new groups."""

    @property
    def split(self) -> Split:
        kind: SplitKind = "time" if self.time else "group" if self.group else "random"
        names = tuple(each.name for each in (*self.time, *self.group))
        return Split(kind, names, found=self.drift * self.group_gain > 1)


def split_by(column: Column, kind: SplitKind | None, probe: Probe) -> Choice:
    """The split that the user asked for."""
    name, keys = quoted(column.name), ranks([column], probe.rows)
    if kind == "time" and column.levels:
        opening = f"A split by time needs dates or numbers, but {name} holds text."
        raise TabtrainError(f"{opening} Split by group instead", Option("split_as", "group"), ".")
    if not keys.any():
        raise TabtrainError(f"Cannot split by {name}: all rows have one value. Choose another.")
    if kind is None:
        kind = "time" if not column.levels and probe.is_gradual(keys) else infer_split(column)
    return Choice(time=(column,)) if kind == "time" else Choice(group=(column,))


def _belong_to_time(groups: Array, time: Column, probe: Probe) -> bool:
    """Whether the groups are only periods or seasons, or things followed through all times.

    The table's own history then says that new rows will be of those things too.
    """
    times = ranks([time], probe.rows)
    count, length = groups.max() + 1, times.max() + 1
    pairs = len(Partition.of(groups * length + times).sizes)
    are_periods = pairs < 1.1 * length and (1.65 * length < len(times) or count in _SEASONS)
    are_few = count <= _FEW_SERIES and years_of(time) is not None
    is_long = length >= np.clip(count, _LONG_SERIES, _YEAR_OF_WEEKS)
    is_grid = pairs >= _FULL_GRID * count * length and (are_few or is_long)
    return bool(are_periods or (is_grid and probe.varies_within(groups)))


def _find_group(columns: Sequence[Column], times: Sequence[Column], probe: Probe) -> Steps[Choice]:
    repeating, rows = [], np.sort(probe.rows)  # which is quicker to read in
    for column in columns:
        is_calendar = column.kind == "date" or (column in times and years_of(column) is not None)
        if not is_calendar and [*probe.inputs] != [column] and may_name_entities(column, rows):
            repeating.append(column)
        yield 0.0
    # People are often numbered class by class, so that their numbers pass for a measurement.
    numbered = [e for e in repeating if is_named(e) or (probe.has_classes and counts_periods(e))]
    labels = [each for each in numbered if not probe.varies_within(ranks([each], probe.rows))]
    probe = replace(probe, labels=labels)
    likeliest = (yield from probe.likeliest(repeating))[:_MOST_PROBED] if repeating else []
    attributes = yield from find_quasi_identifiers(probe.inputs, probe.rows)
    best, hardest = Choice(), 1.0
    for group in filter(None, [*((each,) for each in likeliest), attributes]):
        keys, identifier = ranks(group, probe.rows), None if group is attributes else group[0]
        merit = factor = yield from probe.group_gain(keys, identifier, len(repeating))
        periods = (_belong_to_time(keys, time, probe) for time in times if time is not identifier)
        if factor == 1 or any(periods):
            continue
        if identifier:  # a code names entities best, and a lone measurement worst
            is_label = identifier.levels or identifier in labels or counts_periods(identifier)
            is_label = is_label or (is_code(identifier) and not probe.is_gradual(keys))
            merit = factor * _CODE_MERIT if is_label else min(factor, _CODE_MERIT)
            # A model can hardly learn by heart the groups of a measurement, or of no input.
            is_hidden = not is_label or (probe.has_classes and identifier not in probe.inputs)
            if is_hidden and factor <= _CODE_MERIT:
                continue
        if merit > hardest:
            best, hardest = Choice(group=group, group_gain=factor), merit
    return best


def find_split(columns: Sequence[Column], probe: Probe) -> Steps[Choice]:
    """columns are all but the target: one that is no input can still name an entity or a time."""
    times = yield from find_times(columns)
    choice = yield from _find_group(columns, times, probe)
    some = probe.at_most()
    groups = ranks(choice.group, some.rows) if choice.group else np.arange(len(some.rows))
    for column in reversed(times):  # of two that count alike, the first is the row's number
        keys, least = ranks([column], some.rows), choice.drift
        if years_of(column) is None:  # a counter has to show that it counts time
            is_own = choice.group and (column in choice.group or keys.max() + 1 < _LONG_SERIES)
            are_labels = keys.max() < len(keys) / 2 and not some.is_gradual(keys)
            least = max(least, _COUNTER_DRIFT)
            if is_own or are_labels or not (yield from some.counts_time(keys, column, groups)):
                continue
        if (drift := (yield from some.drift_gain(keys, column, groups))) > least:
            choice = Choice((column,), choice.group, drift, choice.group_gain)
    return choice


def infer_split(column: Column) -> SplitKind:
    present, distinct = sample_values(column)
    is_time = years_of(column) is not None or (not column.levels and distinct > len(present) / 2)
    return "time" if is_time else "group"
