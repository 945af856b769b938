"""The value function of Shapley values: a model's output for each coalition of columns.

A coalition keeps a row's own cells, and takes the others from a background row. Every feature comes
from one input, so a tree's leaf or a network's first layer is put together from those of the two
rows, and the mixed rows are never built.
"""

import sys
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import LARGEST_OUTPUT
from tabtrain.steps import Steps
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.predictor import Predictor

_VALUES_AT_ONCE = 1 << 16  # stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Coalitions:
    background: Array  # (cells, background rows)
    players: Array
    """For each row of cells, its player. A player's cells are swapped together."""
    own: Array
    """Of shape (players, coalitions): marks the players that hold the row's own cells."""
    donors: Array
    """For each coalition, the background row that gives the others."""
    precision: type[np.floating]
    """The least that learners compute in."""

    def outputs(self, predictor: Predictor, cells: Array) -> Steps[Array]:
        """In shape (rows, coalitions, outputs). No row's depend on the rows beside it."""
        total = np.zeros((cells.shape[1], len(self.donors), predictor.target.width))
        if sys.platform == "emscripten":  # whose kernels beat any shortcut that numpy can take
            unsettled = np.ones(total.shape[:2], bool)
        else:
            yield from self._add_learners(predictor, cells, total)
            unsettled = ~np.isfinite(total).all(axis=2) | self._blank(predictor, cells)
            total.clip(-LARGEST_OUTPUT, LARGEST_OUTPUT, out=total)
        places = np.argwhere(unsettled)
        for block in predictor.blocks(len(places)) if len(places) else ():
            rows, some = places[block].T
            others = self.background[:, self.donors[some]]
            mixed = np.where(self.own[:, some][self.players], cells[:, rows], others)
            total[rows, some] = predictor.outputs(mixed)
            yield 1.0
        return total

    def _blank(self, predictor: Predictor, cells: Array) -> Array:
        """Marks the coalitions of which nothing is known, for which the prior may answer."""
        voids = np.array([each.void for each in predictor.inputs])[:, None]
        known, others = (
            ~np.isnan(each[: len(voids)]) & (each[: len(voids)] != voids)
            for each in (cells, self.background)
        )
        own = self.own[self.players[: len(voids)]]
        blank = np.zeros((cells.shape[1], len(self.donors)), bool)
        some = ~(others[:, self.donors] & ~own).any(axis=0)
        blank[:, some] = ~(known.T @ own[:, some])
        return blank

    def _add_learners(self, predictor: Predictor, cells: Array, total: Array) -> Steps[None]:
        count, done = sum(len(member.learners) for member in predictor.members), 0
        for member in predictor.members:
            players = self.players[member.features.origins(len(cells))]
            features = member.features.apply(cells), member.features.apply(self.background)
            for each in member.learners:
                with np.errstate(all="ignore"):
                    if isinstance(each, ObliviousTrees):
                        found = self._of_trees(each, players, *features)
                    else:
                        found = self._of_stack(each, players, *features)
                    total += found * np.float64(member.weight / len(member.learners))
                done += 1
                yield done / count

    def _of_trees(
        self, trees: ObliviousTrees, players: Array, features: Array, others: Array
    ) -> Array:
        """A coalition's leaf has the row's bits for splits on its own players, and the donor's
        for the rest. So rows that share a leaf share that tree's outputs for all the coalitions."""
        count, size, width = trees.leaves.shape
        rows, coalitions = features.shape[1], len(self.donors)
        leaves = trees.leaves.astype(np.result_type(self.precision, trees.leaves))
        reached = trees.reached(features.astype(np.float32))
        donated = trees.reached(others.astype(np.float32))
        total = np.zeros((rows, coalitions, width), leaves.dtype)
        step = max(_VALUES_AT_ONCE // (min(rows, size) * coalitions), 1)
        every_leaf = np.arange(size, dtype=np.uint8)
        for start in range(0, count, step):
            some = slice(start, start + step)
            mask = np.zeros((len(leaves[some]), coalitions), np.uint8)
            for feature in trees.feature[:, some]:
                mask += mask
                mask += self.own[players[feature]].view(np.uint8)
            mixed = (every_leaf if rows > size else reached[some])[..., None] & mask[:, None]
            mixed |= (donated[some].take(self.donors, axis=1) & ~mask)[:, None]
            for values, places, leaf in zip(leaves[some], mixed, reached[some], strict=True):
                found = values.take(places, axis=0)
                total += found.take(leaf, axis=0) if rows > size else found
        return total

    def _of_stack(self, stack: DenseStack, players: Array, features: Array, others: Array) -> Array:
        """The first layer is a sum of a term for each player. Each row has products of its own."""
        kind = np.result_type(self.precision, stack.layers[0].kernel)
        first, own = stack.layers[0], self.own.T.astype(kind)
        kernels = [layer.kernel.astype(kind) for layer in stack.layers]
        donated = np.where(self.own[players], 0, others[:, self.donors]).T @ first.kernel
        biases = [(donated + first.bias).astype(kind)]
        biases += [np.tile(layer.bias.astype(kind), (len(own), 1)) for layer in stack.layers[1:]]
        belongs = (players == np.arange(len(self.own))[:, None]).astype(kind)
        rows = features.T.astype(kind)
        total = np.empty((len(rows), *biases[-1].shape), kind)
        zeros = np.zeros(max(each.size for each in biases), kind)
        step = max(_VALUES_AT_ONCE // max(belongs.size, zeros.size), 1)
        for start in range(0, len(rows), step):
            values = belongs * rows[start : start + step, None]
            for layer, kernel, bias in zip(stack.layers, kernels, biases, strict=True):
                values = own @ (values @ kernel) if layer is first else values @ kernel
                values += bias
                if layer.activation == "relu":  # five times sooner than against a single zero
                    np.maximum(values, zeros[: bias.size].reshape(bias.shape), out=values)
                else:
                    values = layer.activate(values)
            total[start : start + step] = values
        return total
