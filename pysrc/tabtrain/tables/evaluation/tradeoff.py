"""Decision thresholds for two classes: precision, recall, calibration and cost on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.stats.intervals import wilson_interval
from tabtrain.stats.targets import Classification
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.recipe import Recipe

_EVEN_STEPS = 200
_RANKS = 200  # evenly spaced, and as many again that crowd at the top
_LEAST_BIN = 20
_TIE = 1e-9  # of the two costs: a difference that is only rounding


def _net_costs(
    flagged: Array | int, hits: Array | int, expected: Array, miss: float, false_alarm: float
) -> Array:
    """Of flagging some rows, less that of flagging none.

    Noise in a few rows would decide a threshold, so what the model expected counts for half.
    """
    cases = (hits + expected.astype(np.float64)) / 2
    return np.asarray(false_alarm * (flagged - cases) - miss * cases)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A row is flagged if its probability of the positive class is the threshold or more."""

    positive: int
    """That class's position."""
    thresholds: Array
    """From the highest down to 0."""
    flagged: Array
    hits: Array
    """How many of the flagged rows are cases: rows of the positive class."""
    expected: Array
    """How many the model expected to be."""

    @property
    def rows(self) -> int:
        return int(self.flagged[-1])

    @property
    def cases(self) -> int:
        return int(self.hits[-1])

    @property
    def precision(self) -> Array:
        """1 where nothing is flagged."""
        return np.where(self.flagged > 0, self.hits / np.maximum(self.flagged, 1), 1.0)

    @property
    def recall(self) -> Array:
        return np.asarray(self.hits / max(self.cases, 1))

    def at(self, threshold: float) -> tuple[int, int]:
        """The flagged rows and the hits. Between two thresholds, those of the higher."""
        place = max(int(np.count_nonzero(self.thresholds >= threshold - 1e-9)) - 1, 0)
        return int(self.flagged[place]), int(self.hits[place])

    def cases_in_top(self, rows: float) -> float:
        """How many cases that many of the likeliest rows hold."""
        return float(np.interp(rows, [0, *self.flagged], [0, *self.hits]))

    def calibration(self, bins: int = 10) -> tuple[Array, Array, Array]:
        """For bins of rows by rising probability: what the model said, what was seen, the rows.

        Half the bins' edges share out the rows and half the expected cases, so that rare cases do
        not all fall in the last.
        """
        counts = np.array([self.flagged, self.hits, self.expected], np.float64)
        shares = (counts[0] / self.rows + counts[2] / max(counts[2, -1], 1e-9)) / 2
        kept = [np.zeros(3)]
        for place in np.searchsorted(shares, np.arange(1, bins) / bins).tolist():
            edge = counts[:, min(place, len(shares) - 1)]
            if min(edge[0] - kept[-1][0], self.rows - edge[0]) >= _LEAST_BIN:
                kept.append(edge)
        rows, hits, expected = np.diff([*kept, counts[:, -1]], axis=0)[::-1].T
        return expected / rows, hits / rows, rows.astype(np.intp)

    def for_budget(self, share: float) -> float:
        """The threshold that flags as many rows as it can, up to this share of them."""
        most = self.flagged[self.flagged <= share * self.rows + 1e-9].max(initial=self.flagged[0])
        return self._usable(self.thresholds[self.flagged == most][0])

    def for_costs(self, miss: float, false_alarm: float) -> float:
        """The threshold at which the two mistakes cost least."""
        costs = _net_costs(self.flagged, self.hits, self.expected, miss, false_alarm)
        best = self.thresholds[costs <= costs.min() + _TIE * (miss + false_alarm)]
        return self._usable(best[np.abs(best - false_alarm / (miss + false_alarm)).argmin()])

    def leave_one_out(self, miss: float, false_alarm: float) -> tuple[int, int]:
        """The flagged rows and the hits, if each row meets the threshold that the others choose.

        The counts at `for_costs` would flatter it, since it was chosen to suit those very rows.
        """
        costs = _net_costs(self.flagged, self.hits, self.expected, miss, false_alarm)
        # A row counts only at its own threshold and the lower ones, and at all of them alike.
        flagging = np.minimum.accumulate(costs[::-1])[::-1]
        sparing = np.minimum.accumulate(np.r_[np.inf, costs[:-1]])
        rows, hits, expected = np.diff([self.flagged, self.hits, self.expected], prepend=0)
        probs = expected / np.maximum(rows, 1)
        # Where the others leave it open, `for_costs` goes as near as it can to the costs' ratio.
        leaning = np.where(probs >= false_alarm / (miss + false_alarm), _TIE, -_TIE)
        sparing += leaning * (miss + false_alarm)
        false_alarms, found = (
            int(counts[flagging - _net_costs(1, is_case, probs, miss, false_alarm) < sparing].sum())
            for is_case, counts in enumerate((rows - hits, hits))
        )
        return found + false_alarms, found

    @staticmethod
    def _usable(threshold: float) -> float:
        return float(min(max(threshold, 1e-9), 1 - 1e-9))


def threshold_sentence(
    threshold: float, label: str, tradeoff: Tradeoff | None, counts: tuple[int, int]
) -> str:
    """label names the positive class, as in "fraud = yes". counts are the flagged and the hits."""
    opening = f"It predicts {label} from a probability of {threshold:.3g} up"
    if tradeoff is None:
        return f"{opening}."
    (flagged, hits), rows = counts, tradeoff.rows
    if not flagged:
        return f"{opening}, which flags none of the {rows:,} held-out rows."
    return (
        f"{opening}, which flags {flagged:,} of the {rows:,} held-out rows ({flagged / rows:.1%}). "
        f"Of those {hits / flagged:.0%} are right, and they hold {hits:,} of the "
        f"{tradeoff.cases:,} cases."
    )


def choose_threshold(recipe: Recipe, tradeoff: Tradeoff | None, table_rows: int) -> float | None:
    """A budget that is a count is of a table with that many rows."""
    if recipe.budget is None and recipe.costs is None:
        return recipe.threshold
    if tradeoff is None:
        raise TabtrainError(
            "A budget or costs need held-out rows to choose from, and this model has none. "
            "Train it with a test, or give the threshold itself",
            Option("threshold"),
            ".",
        )
    if count := recipe.budget_count:
        if count >= table_rows:
            raise TabtrainError(
                f"A budget of {count:,} would flag all {table_rows:,} rows that the model knows. "
                "Give a smaller count, or a share between 0 and 1",
                Option("budget"),
                ".",
            )
        return tradeoff.for_budget(count / table_rows)
    if recipe.budget is not None:
        return tradeoff.for_budget(recipe.budget)
    return tradeoff.for_costs(*recipe.costs or ())


def candidate_thresholds(probs: Array, wanted: float | None = None) -> Array:
    """Round numbers, the wanted one, and others wherever these probabilities lie."""
    ranks = np.r_[np.linspace(0, len(probs), _RANKS + 1), np.geomspace(1, len(probs), _RANKS)]
    found = np.floor(np.sort(probs)[-ranks.round().astype(np.intp).clip(1)] * 1e6) / 1e6
    even = np.arange(_EVEN_STEPS + 1) / _EVEN_STEPS
    return np.unique([*found, *even, wanted or 0.0])[::-1]


def count_tradeoff(probs: Array, actual: Array, positive: int, thresholds: Array) -> Tradeoff:
    """probs has a column for each of the two classes."""
    order = np.argsort(-probs[:, positive], kind="stable")
    ordered = probs[order, positive]
    flagged = np.searchsorted(-ordered, -thresholds, "right")
    hits, expected = (
        np.r_[0, each.cumsum()][flagged] for each in (actual[order] == positive, ordered)
    )
    counts = flagged.astype(np.int32), hits.astype(np.int32)
    return Tradeoff(positive, thresholds, *counts, expected.astype(np.float32))


def tradeoff_of(
    probs: Array, actual: Array, positive: int, wanted: float | None = None
) -> Tradeoff:
    return count_tradeoff(probs, actual, positive, candidate_thresholds(probs[:, positive], wanted))


def thresholded(target: Classification, positive: int, threshold: float | None) -> Classification:
    """The target keeps its threshold on the second class, whichever is looked for."""
    if threshold is not None and not positive:
        threshold = 1 - threshold + 1e-15
    return replace(target, threshold=threshold)


def rescored(scores: Scores, tradeoff: Tradeoff, flagged: int, hits: int) -> Scores:
    """The scores of the same rows, when they are decided by a threshold."""
    missed = tradeoff.cases - hits
    confusion = (tradeoff.rows - flagged - missed, flagged - hits), (missed, hits)
    if not tradeoff.positive:
        confusion = confusion[1][::-1], confusion[0][::-1]
    accuracy = (confusion[0][0] + confusion[1][1]) / tradeoff.rows
    low, high = wilson_interval(accuracy, scores.rows / scores.widening**2)
    if drift := scores.drift:
        further = drift.further and replace(drift.further, accuracy=None)
        drift = replace(drift, interval=(), further=further)
    return replace(
        scores,
        drift=drift,
        model=replace(scores.model, accuracy=accuracy),
        interval=(max(low, 0.0), min(high, 1.0)),
        confusion=confusion,
        easier=scores.easier and replace(scores.easier, accuracy=None),
    )
