"""The split for a table: the user's, or the hardest that the table's own rows call for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Split, SplitKind
from tabtrain.tables.evaluation.splitting.entities import find_traits, may_name_entities
from tabtrain.tables.evaluation.splitting.probe import HARDER, Probe
from tabtrain.tables.evaluation.splitting.repeats import Sets, ranks
from tabtrain.tables.evaluation.splitting.times import find_times, years_of
from tabtrain.tables.preview import infer_split, is_code
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import Column

_MOST_PROBED = 6
_FEW_SERIES = 12
_COUNTER_DRIFT = 1.25  # a row number drifts a little in any file that is sorted by something
_LONG_SERIES = 20  # periods; a shorter count may be each entity's own, such as its visits


@dataclass(frozen=True)
class Choice:
    time: tuple[Column, ...] = ()
    group: tuple[Column, ...] = ()
    drift: float = 1.0
    """The factor by which later times raise the probe's error, if they were found to."""
    novelty: float = 1.0
    """The same for new groups."""

    @property
    def split(self) -> Split:
        kind: SplitKind = "time" if self.time else "group" if self.group else "random"
        names = tuple(each.name for each in (*self.time, *self.group))
        return Split(kind, names, found=self.drift * self.novelty > 1)


def split_by(column: Column, kind: SplitKind | None, probe: Probe) -> Choice:
    """The split that the user asked for."""
    name, keys = shorten(column.name), ranks([column], probe.rows)
    if kind == "time" and column.levels:
        opening = f"A split by time needs dates or numbers, but {name} holds text."
        raise TabtrainError(f"{opening} Split by group instead", Option("split_as", "group"), ".")
    if not keys.any():
        raise TabtrainError(f"Cannot split by {name}: all rows have one value. Choose another.")
    if kind is None:
        kind = "time" if not column.levels and probe.is_gradual(keys) else infer_split(column)
    return Choice(time=(column,)) if kind == "time" else Choice(group=(column,))


def _belong_to_time(groups: Array, time: Column, probe: Probe) -> bool:
    """Whether the groups are only periods, or a few things that are followed through all times.

    The table's own history then says that new rows will be of those things too.
    """
    times = ranks([time], probe.rows)
    count, length = groups.max() + 1, times.max() + 1
    cells = len(np.unique(groups * length + times))
    are_periods = cells < 1.1 * length < len(times) / 1.5
    are_few = count <= _FEW_SERIES and years_of(time) is not None
    is_grid = cells >= 0.8 * count * length and (are_few or length >= max(count, _LONG_SERIES))
    varies = (probe.actual != probe.actual[Sets.of(groups).firsts][groups]).mean() > 0.1
    return bool(are_periods or (is_grid and varies))


def _find_group(columns: Sequence[Column], times: Sequence[Column], probe: Probe) -> Steps[Choice]:
    repeating, rows = [], np.sort(probe.rows)  # which is quicker to read in
    for column in columns:
        is_calendar = column.kind == "date" or (column in times and years_of(column) is not None)
        if not is_calendar and [*probe.inputs] != [column] and may_name_entities(column, rows):
            repeating.append(column)
        yield 0.0
    likeliest = (yield from probe.likeliest(repeating))[:_MOST_PROBED] if repeating else []
    traits = yield from find_traits(probe.inputs, probe.rows)
    best, hardest = Choice(), 1.0
    for group in filter(None, [*((each,) for each in likeliest), traits]):
        keys, identifier = ranks(group, probe.rows), None if group is traits else group[0]
        if not any(_belong_to_time(keys, time, probe) for time in times if time is not identifier):
            factor = yield from within(probe.whole_groups(keys, identifier, len(repeating)), 1, 1)
            # Of columns that tell the same entities apart, a code names them best.
            merit = factor * (HARDER if identifier and is_code(identifier) else 1)
            if factor > 1 and merit > hardest:
                best, hardest = Choice(group=group, novelty=factor), merit
    return best


def with_drift(choice: Choice, times: Sequence[Column], probe: Probe) -> Steps[Choice]:
    for column in reversed(times):  # of two that count alike, the first is the row's number
        keys, least = ranks([column], probe.rows), choice.drift
        if years_of(column) is None:  # a counter has to show that it counts time
            is_own = choice.group and (column in choice.group or keys.max() + 1 < _LONG_SERIES)
            are_labels = keys.max() < len(keys) / 2 and not probe.is_gradual(keys)
            least = max(least, _COUNTER_DRIFT)
            if is_own or are_labels or probe.is_ranking(keys):
                continue
        groups = ranks(choice.group, probe.rows) if choice.group else np.arange(len(keys))
        if (drift := (yield from probe.latest_rows(keys, column, groups))) > least:
            choice = Choice((column,), choice.group, drift, choice.novelty)
    return choice


def find_split(columns: Sequence[Column], probe: Probe) -> Steps[Choice]:
    """columns are all but the target: one that is no input can still name an entity or a time."""
    times = yield from find_times(columns)
    choice = yield from within(_find_group(columns, times, probe), 0, 0.8)
    both = yield from within(with_drift(choice, times, probe), 0.8, 1)
    is_counter = both.time and years_of(both.time[0]) is None
    return choice if is_counter and (yield from probe.is_curve(both.time[0])) else both
