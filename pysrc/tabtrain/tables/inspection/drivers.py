"""The few columns that a model leans on most, and which way each points."""

from collections.abc import Sequence

import numpy as np

from tabtrain.tables.inspection.partial_dependence import PartialDependence
from tabtrain.tables.inspection.permutation_importance import Importance
from tabtrain.words import clipped

_MOST_DRIVERS = 3
# Shares of the leader's importance: what a driver needs, and what it needs if its interval holds 0.
_LEAST_SHARE, _LEAST_UNSURE_SHARE = 0.01, 0.25
_ONE_WAY = 0.7  # the share of a curve's whole swing that lies between its ends


def main_drivers(importances: Sequence[Importance]) -> list[str]:
    """Columns that may be noise are not named to make up the number."""
    lead = importances[0].increase if importances else 0
    return [
        each.name
        for each in importances[:_MOST_DRIVERS]
        if each.increase > max(lead, 0) * (_LEAST_SHARE if each.low > 0 else _LEAST_UNSURE_SHARE)
    ]


def raising_values(curve: PartialDependence, name: str, positive: int) -> str:
    """Such as "higher age": what raises a number, or the positive class's probability."""
    means = curve.predictions[:, positive] if curve.predictions.ndim > 1 else curve.predictions
    if not (swing := np.ptp(means)):
        return name
    if curve.kind == "category":
        label = curve.labels[int(means.argmax())]
        return f"{name} = {clipped(label, 30)}" if label else f"empty {name}"
    if abs(rise := means[-1] - means[0]) < _ONE_WAY * swing:
        return f"{name} (not in one direction)"
    words = ("earlier", "later") if curve.kind == "date" else ("lower", "higher")
    return f"{words[int(rise > 0)]} {name}"
