"""What flagging rows by a model finds and costs, beside simpler policies on the same rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import show_figures
from tabtrain.stats.intervals import Z_90
from tabtrain.tables.evaluation.tradeoff import Tradeoff, tradeoff_of
from tabtrain.words import counted

POLICY_NAMES = {
    "model": "Follow this model",
    "linear": "Follow a simpler, linear model",
    "random": "Pick as many at random",
    "none": "Flag no row",
    "all": "Flag every row",
}


@dataclass(frozen=True)
class Outcome:
    flagged: int
    found: int
    missed: int
    false_alarms: int
    cost: float | None


@dataclass(frozen=True)
class Policies:
    rows: int
    cases: int
    costs: Sequence[float] | None
    """Of a missed case and of a false alarm."""
    outcomes: Mapping[str, Outcome]
    """By the keys of POLICY_NAMES."""

    def cost(self, name: str) -> float:
        return self.outcomes[name].cost or 0.0

    @property
    def best_blanket(self) -> str:
        """The cheaper of the two policies that need no model."""
        return min("none", "all", key=self.cost)

    @property
    def saving(self) -> float:
        return self.cost(self.best_blanket) - self.cost("model")

    def clearly_saves(self, widening: float) -> bool:
        """By a one-sided paired test at 95%, of each row's cost under the two policies.

        Clusters widen its margin by that factor.
        """
        own, blanket = self.outcomes["model"], self.outcomes[self.best_blanket]
        differing = abs(own.missed - blanket.missed), abs(own.false_alarms - blanket.false_alarms)
        squares = sum(n * cost**2 for n, cost in zip(differing, self.costs or (), strict=True))
        # The dearer mistake may by luck be absent, so the variance under no saving counts too.
        under_null = sum(differing) * math.prod(self.costs or ())
        variance = max(squares - self.saving**2 / self.rows, under_null)
        return self.saving > Z_90 * widening * math.sqrt(variance)

    def table(self) -> list[list[str]]:
        """Headings, and a line for each policy."""
        lines = [[f"On {counted(self.rows, 'row')}", "Flagged", "Found", "Missed", "False alarms"]]
        lines[0] += ["Cost"] if self.costs else []
        for name, each in self.outcomes.items():
            counts = each.flagged, each.found, each.missed, each.false_alarms
            cost = [] if each.cost is None else [show_figures(each.cost)]
            lines.append([POLICY_NAMES[name], *(f"{count:,}" for count in counts), *cost])
        return lines


def _policies(
    rows: int, cases: int, costs: Sequence[float] | None, counts: Mapping[str, tuple[int, int]]
) -> Policies:
    outcomes = {}
    for name, (flagged, found) in counts.items():
        missed, false_alarms = cases - found, flagged - found
        cost = costs[0] * missed + costs[1] * false_alarms if costs else None
        outcomes[name] = Outcome(flagged, found, missed, false_alarms, cost)
    return Policies(rows, cases, costs, outcomes)


def policies_at_costs(
    tested: Tradeoff, counts: tuple[int, int], linear: Tradeoff | None, costs: Sequence[float]
) -> Policies:
    """counts are the model's flagged rows and hits. The linear model gets its own threshold."""
    rivals = {"linear": linear.leave_one_out(*costs)} if linear else {}
    blankets = {"none": (0, 0), "all": (tested.rows, tested.cases)}
    return _policies(tested.rows, tested.cases, costs, {"model": counts, **rivals, **blankets})


def policies_at_top(tested: Tradeoff, top: int, linear: Tradeoff | None, rows: int) -> Policies:
    """Each flags its `top` likeliest in a table of `rows`, to which the test is scaled."""
    scale = rows / tested.rows
    rankings = {"model": tested} | ({"linear": linear} if linear else {})
    found = {name: scale * each.cases_in_top(top / scale) for name, each in rankings.items()}
    found["random"] = top * tested.cases / tested.rows
    counts = {name: (top, round(each)) for name, each in found.items()}
    return _policies(rows, round(scale * tested.cases), None, counts)


def tried_on(
    probs: Array, actual: Array, positive: int, costs: Sequence[float] | None, share: float
) -> tuple[Outcome, Array]:
    """What probabilities achieve at costs, or else in a share of the rows; and each row's loss."""
    tested = tradeoff_of(probs, actual, positive)
    if costs:
        threshold = tested.for_costs(*costs)
        policies = policies_at_costs(tested, tested.leave_one_out(*costs), None, costs)
    else:
        threshold = tested.for_budget(share)
        policies = policies_at_top(tested, round(share * tested.rows), None, tested.rows)
    is_flagged, (miss, false_alarm) = probs[:, positive] >= threshold, costs or (1, 0)
    losses = np.where(actual == positive, miss * ~is_flagged, false_alarm * is_flagged)
    return policies.outcomes["model"], losses.astype(np.float64)
