"""Shapley values (SHAP, Lundberg and Lee 2017): each column's share of one row's prediction.

A column's value is its mean marginal contribution, over the orders in which a background row's
cells can be replaced by this row's. With few columns every coalition is tried. With more, a fixed
sample of orders is, each with its reverse (antithetic sampling). Either way they add up exactly.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.parallel import parallel_map
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.inspection.coalitions import Coalitions
from tabtrain.tables.predicting.batches import compute_predicted
from tabtrain.tables.predicting.inputs import cell_rows
from tabtrain.tables.predicting.predictor import Predictor

OTHER_COLUMNS = "other columns"
_MOST_COLUMNS = 100
_MOST_COALITIONS = 1024  # for each row, unless one order for each background row needs more
_ROWS_AT_ONCE = 256  # several for each of a tree's leaves, and still blocks for several workers
_OUTPUTS_AT_ONCE = 1 << 20
_SHARE_OF_COST = 0.25  # what a coalition takes, beside a row that is predicted on its own


class Why(dict[str, Any]):
    """Each column's contribution. With `base`, they add up to `prediction`.

    For classes that is the probability of `label`, the predicted class. For several rows, each of
    these is an array.
    """

    def __init__(self, parts: Mapping[str, Any], base: Any, prediction: Any, label: Any) -> None:
        super().__init__(parts)
        self.base, self.prediction, self.label = base, prediction, label

    def row(self, at: int) -> "Why":
        """One row's, largest first."""
        names = sorted(self, key=lambda name: -abs(self[name][at]))
        parts = {name: float(self[name][at]) for name in names}
        label = None if self.label is None else self.label[at : at + 1].tolist()[0]
        return Why(parts, float(self.base[at]), float(self.prediction[at]), label)

    def columns(self) -> dict[str, Array]:
        """Under the names that they have beside a table's rows."""
        named = {"why_base": self.base}
        for name, values in self.items():
            while f"why_{name}" in named:
                name += "_input"
            named[f"why_{name}"] = values
        return named

    def __repr__(self) -> str:
        return f"Why(base={self.base!r}, {super().__repr__()}, prediction={self.prediction!r})"


class _Design(NamedTuple):
    """`own` and `donors` as in Coalitions, and how much each one counts for each player."""

    own: Array
    donors: Array
    weights: Array


def _every_subset(players: int, backgrounds: int) -> _Design:
    own = (np.arange(2**players) >> np.arange(players)[:, None]) % 2 == 1
    # The share of orders in which a player comes just after a given set of this many others.
    shares = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    weights = np.where(own, 1, -1) * shares[(own.sum(axis=0) - own).clip(max=players - 1)]
    donors = np.repeat(np.arange(backgrounds), 2**players)
    return _Design(np.tile(own, backgrounds), donors, np.tile(weights, backgrounds) / backgrounds)


def _sampled_orders(players: int, backgrounds: int) -> _Design:
    random, steps = Random(0, "why"), np.arange(players + 1)
    rounds = max(_MOST_COALITIONS // (backgrounds * players * 2), 1)
    places = [random.permutation(players) for _ in range(backgrounds * rounds)]
    if backgrounds * players <= _MOST_COALITIONS:
        # With its reverse, an order is exact for whatever two columns do together.
        places += [players - 1 - each for each in places]
    own = np.hstack([each[:, None] < steps for each in places])
    weights = np.hstack([(e[:, None] + 1 == steps) * 1.0 - (e[:, None] == steps) for e in places])
    donors = np.repeat(np.arange(len(places)) % backgrounds, len(steps))
    return _Design(own, donors, weights / len(places))


def _players(predictor: Predictor, ranked: Sequence[str]) -> dict[str, list[int]]:
    """The rows of cells under each name. A very wide table's minor columns play as one."""
    names = [each.name for each in predictor.inputs]
    owned = dict(zip(names, cell_rows(predictor.inputs), strict=True))
    if len(owned) <= _MOST_COLUMNS:
        return owned
    leading = {*ranked[: _MOST_COLUMNS // 2]} - {OTHER_COLUMNS}
    others = [row for name, rows in owned.items() if name not in leading for row in rows]
    return {name: rows for name, rows in owned.items() if name in leading} | {OTHER_COLUMNS: others}


def _distinct(design: _Design, players: list[list[int]], background: Array) -> _Design:
    """Coalitions with the same cells become one: orders share their ends, and rows their levels."""
    first_alike = np.empty((len(players), background.shape[1]), np.int32)
    for alike, rows in zip(first_alike, players, strict=True):
        seen: dict[bytes, int] = {}
        alike[:] = [seen.setdefault(e.tobytes(), at) for at, e in enumerate(background[rows].T)]
    held = np.ascontiguousarray(np.where(design.own, -1, first_alike[:, design.donors]).T)
    keys = held.view(f"V{held[0].nbytes}").ravel()
    _, kept, places = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.array([np.bincount(places, each) for each in design.weights])
    return _Design(np.ascontiguousarray(design.own[:, kept]), design.donors[kept], weights)


def _contributions(
    predictor: Predictor, coalitions: Coalitions, weights: Array, block: tuple[Array, Array]
) -> Steps[Array]:
    """Of shape (rows, players), for some rows' cells and the column to explain for each."""
    cells, chosen = block
    outputs = yield from coalitions.outputs(predictor, cells)
    found = predictor.target.predicted(outputs.reshape(-1, outputs.shape[2]))
    found = found.reshape(*outputs.shape[:2], -1)[np.arange(len(chosen)), :, chosen]
    return np.asarray((found[:, None] @ weights.T)[:, 0])  # a product for each row, to round alike


@staged
def explain_rows(
    predictor: Predictor,
    background: Array,
    cells: Array,
    ranked: Sequence[str],
    towards: int | None = None,
) -> Steps[Why]:
    """ranked names the inputs that matter most. towards is a class to explain for every row."""
    players, target, rows = _players(predictor, ranked), predictor.target, cells.shape[1]
    size = background.shape[1]
    is_exact = 2 ** len(players) * size <= _MOST_COALITIONS
    design = (_every_subset if is_exact else _sampled_orders)(len(players), size)
    design = _distinct(design, list(players.values()), background)
    owners = np.empty(len(cells), np.intp)
    for player, own in enumerate(players.values()):
        owners[own] = player
    precision = np.float64 if is_exact else np.float32  # a sample errs far more than its rounding
    coalitions = Coalitions(background, owners, design.own, design.donors, precision)
    predicted = yield from compute_predicted(predictor, np.hstack([background, cells]))
    # Numbers become one column, so that both tasks pick a column for each row.
    predicted = predicted.reshape(size + rows, -1)
    chosen, label = np.zeros(rows, np.intp), None
    if isinstance(target, Classification):
        chosen = target.decide(predicted[size:]) if towards is None else chosen + towards
        label = target.answers(chosen)
    count = len(design.donors)
    step = min(max(_OUTPUTS_AT_ONCE // (count * target.width), 1), _ROWS_AT_ONCE)
    blocks = [(cells[:, at : at + step], chosen[at : at + step]) for at in range(0, rows, step)]
    explain = partial(_contributions, predictor, coalitions, design.weights)
    nanoseconds = rows * count * predictor.cost * _SHARE_OF_COST
    found = yield from stage("Explaining", 1, parallel_map(explain, blocks, nanoseconds))
    parts = np.vstack([np.empty((0, len(players))), *found]).T
    base = predicted[:size].mean(axis=0)[chosen]
    prediction = predicted[size + np.arange(rows), chosen]
    # A column that the model ignores gets exactly 0, and the others share what rounding leaves.
    parts[np.abs(parts) < 1e-12 * (np.abs(prediction) + np.abs(base))] = 0
    sizes = np.abs(parts).sum(axis=0)
    parts += np.abs(parts) / np.where(sizes, sizes, 1) * (prediction - base - parts.sum(axis=0))
    return Why(dict(zip(players, parts, strict=True)), base, prediction, label)
