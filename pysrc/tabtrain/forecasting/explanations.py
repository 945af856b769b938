"""What a history showed, in words: its outliers, and the effects of days and of known columns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.forecasting.findings import Effect, Findings, Kind, Outlier
from tabtrain.forecasting.series.observations import MOST_NAMED
from tabtrain.forecasting.series.resampling import Collection
from tabtrain.numbers import show_figures
from tabtrain.words import quoted, some_of

_MOST_EFFECTS = 5  # in a sentence
_ROUNDING = 1e-6  # of a value; a narrower band has no width


def rounded(value: float, figures: int = 2) -> str:
    """An estimate has no more figures than it deserves: 11,371 is 11,000."""
    return show_figures(float(f"{value:.{figures}g}"), max(figures, 3))


def figures_for(value: float, width: float) -> int:
    """Enough to tell the ends of its band apart, even around a large value."""
    ratio = abs(value) / width if width > _ROUNDING * abs(value) else 1
    return max(len(f"{ratio:.0f}") + 1, 3)


def per_cent(share: float) -> str:
    return f"{rounded(100 * share)}%"


def show_change(size: float, relative: bool) -> str:
    if relative:  # whole per cents, unless that reads as nothing or as everything
        size = round(size, 3 if abs(size) < 0.01 or -1 < size < -0.99 else 2) + 0.0
    text = f"{rounded(100 * size, 3)}%" if relative else rounded(size)
    return f"+{text}" if size > 0 else text


def show_interval(low: float, high: float, relative: bool) -> str:
    return f"{show_change(low, relative)} to {show_change(high, relative)}"


def is_borne_out(effect: Effect) -> bool:
    return effect.low > 0 or effect.high < 0


def effects_of(findings: Findings, *kinds: Kind) -> list[Effect]:
    return [each for each in findings.effects if each.kind in kinds]


def effect_sentences(findings: Findings, whose: str) -> list[str]:
    """`whose` names the series, as in " for 'North'", if there are several."""
    sentences, relative = [], findings.relative
    for subject, effects in (
        ("days", effects_of(findings, "holiday", "date")),
        ("known columns", effects_of(findings, "column")),
    ):
        clear = [
            f"{quoted(e.name) if e.kind == 'column' else e.name} {show_change(e.size, relative)} "
            f"({show_interval(e.low, e.high, relative)})"
            for e in filter(is_borne_out, effects)
        ]
        if clear:
            some = some_of(clear, _MOST_EFFECTS)
            sentences.append(f"These {subject} make a difference{whose}: {some}.")
        elif effects:
            subject = subject.replace("days", "holidays")
            sentences.append(f"The history shows no clear effect of the {subject}{whose}.")
    return sentences


class Spell(NamedTuple):
    """Outliers in neighbouring periods, with their means."""

    when: str
    periods: int
    value: float
    expected: float
    recurs: bool

    @property
    def words(self) -> str:
        value = f"{'around ' * (self.periods > 1)}{show_figures(self.value)}"
        return f"{self.when} ({value}, where about {rounded(self.expected)} was expected)"

    @property
    def surprise(self) -> float:
        return self.periods * abs(self.value - self.expected)


def spells_of(outliers: Sequence[Outlier], collection: Collection) -> list[Spell]:
    if not outliers:
        return []
    rows = np.array(outliers)
    runs = np.split(rows, np.flatnonzero(np.diff(rows[:, 0]) > 1) + 1)
    ends = (collection.spell(np.unique(run[[0, -1], 0]).astype(int)) for run in runs)
    return [
        Spell(" to ".join(when), len(run), run[:, 1].mean(), run[:, 2].mean(), 1 in run[:, 3])
        for when, run in zip(ends, runs, strict=True)
    ]


def outlier_notes(named: Iterable[tuple[str, Spell]]) -> list[Assumption]:
    """Of each series' name and spells. The largest of each kind are named."""
    ranked, notes = sorted(named, key=lambda pair: -pair[1].surprise), []
    for recurs in sorted({spell.recurs for _, spell in ranked}):
        own = [(name, spell) for name, spell in ranked if spell.recurs == recurs]
        words = [f"{f'{quoted(name)} at ' * bool(name)}{spell.words}" for name, spell in own]
        is_one = len(own) == own[0][1].periods == 1
        values, them = ("a freak value", "it") if is_one else ("freak values", "them")
        topic, why = "outliers", f"the rest of the history gives no reason to expect {them} again"
        if recurs:
            topic, values = "spikes", "spikes or dips that keep coming back"
            why = "it cannot tell when the next is due. Its error counts them"
        decision = f"The forecast leaves out {values}: {some_of(words, MOST_NAMED)}"
        keep = Alternative(f"learn from {them}", {"keep": "outliers"})
        notes.append(Assumption(topic, decision, why, keep))
    return notes
