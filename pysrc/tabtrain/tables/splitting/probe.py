"""A quick model that shows whether a random split would leak between related rows.

A small ridge regression is cross-validated by group or by time. If its residuals are correlated
within groups, or autocorrelated in time, then a model that had trained on a row's relatives would
seem better than it is. Nothing here depends on names, units or the order of rows and columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from operator import itemgetter

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.core.randomness import Random
from tabtrain.stats.clipping import robust_z_scores
from tabtrain.stats.moments import mean_and_std
from tabtrain.stats.ridge import solve_ridge
from tabtrain.stats.splits import Fold, Splitter
from tabtrain.steps import Steps
from tabtrain.tables.features.free_text import is_free_text
from tabtrain.tables.predicting.text import words_of
from tabtrain.tables.splitting.duplicates import Partition, ranks
from tabtrain.tables.splitting.times import is_consecutive
from tabtrain.tables.table import Column

_ROWS = 3000  # which a fit takes milliseconds for
_SCREENED_ROWS = 10_000  # enough that some rows of a huge table still meet another of their group
_MOST_ORDERED = 100_000  # rows; beyond this, any sample gives the same verdict
_GROUPS = 100  # a sample of whole groups keeps at least this many
_FOLDS = 5
_MOST_FEATURES = 90
_PENALTIES = (0.1, 10, 1000)
_LOCAL_PENALTY = 30
_NEIGHBOURS = (3, 12, 48)  # on each side
# To be clearly harder, a split must raise the error by this factor, with this many standard errors
# of evidence. Each pair of rows counts twice in that evidence, so it is about 99% sure.
_LEAST_GAIN = 1.1
_Z_THRESHOLD = 3.5
_Z_TO_KEEP = 2.5  # to keep a column takes less, since that costs little
_NOISIER = 1.2  # the latest errors over the usual, from which noise counts as drift
_MOST_RUNS = 12  # a file may be sorted by a category first
_LEAST_TEXT_GAIN = 1.02  # words need only help a little
_EXACT = 0.03  # errors below this are the probe's own, in a table that a formula fits
_MOST_LEVELS = 12  # one-hot; beside a time, a category with more is target-encoded
_MOST_CLASSES = 5  # the commonest, which stand for the target
_KNOTS = (-0.8, 0, 0.8)  # of a number's linear spline, in standard deviations
_LEAST_SPLINE_ROWS = 60
_CROSSED_COLUMNS = 5  # the strongest, whose pairs get an interaction term
_LEAST_VARYING = 0.1  # of the rows must differ from their group's first for a target to vary


def is_gradual(values: Array) -> bool:
    """By von Neumann's ratio: unrelated values step twice as far as they vary."""
    steps, centred = np.diff(values), values - values.mean()
    return bool(steps @ steps < (2 - 4 / len(values) ** 0.5) * (centred @ centred))


def canonical_order(columns: Sequence[Column], rows: Array) -> Steps[Array]:
    """Positions in rows, in an order that their values alone decide."""
    if len(rows) > _MOST_ORDERED:
        return Random(0, "probe").permutation(len(rows))
    scores = np.ones(len(rows))
    for column in (each for each in columns if not each.levels):
        if len(present := column.values[~column.is_missing]):
            center, scale = mean_and_std(present)
            scores += np.fmax(column.values[rows] / scale - center / scale, -9)
        yield 0.0
    marks = np.sin(scores.astype(np.float32))
    for column in (each for each in columns if each.levels):  # a level is known by its rows
        codes = column.values[rows] + 1
        scores += np.sin(np.bincount(codes, marks))[codes]
        yield 0.0
    return np.argsort(scores.astype(np.float32), kind="stable")


def _factorize(keys: Array) -> Array:
    """The keys, numbered in the order in which they first appear."""
    sets = Partition.of(keys)
    return np.argsort(np.argsort(sets.firsts))[sets.of_rows]


def _one_hot(codes: Array, most: int) -> Array:
    """A row of 0s and 1s for each of the commonest codes."""
    codes = _factorize(codes)
    return np.asarray(codes == np.argsort(-np.bincount(codes), kind="stable")[:most, None], float)


def _cycles(days: Array) -> Array:
    """The hour, weekday and month, each only if it comes round often enough to be learned."""
    days = np.nan_to_num(days, nan=np.nanmin(days, initial=np.inf, where=~np.isnan(days)))
    days = np.nan_to_num(days, posinf=0)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12
    parts = ((days % 1 * 24, 4), (days % 7, 28), (months, 700))
    marks = [_one_hot(part.astype(np.intp), 24) for part, span in parts if np.ptp(days) >= span]
    return np.vstack([np.empty((0, len(days))), *(each for each in marks if len(each) > 1)])


def _column_features(column: Column, rows: Array, targets: Array, time: Column | None) -> Array:
    values = column.values.take(rows)
    if column.levels:
        codes = values + 1
        counts = np.bincount(codes)
        if time is not None and _MOST_LEVELS < np.count_nonzero(counts) <= len(rows) / 8:
            return np.array([(np.bincount(codes, e) / (counts + 1))[codes] for e in targets.T])
        return _one_hot(codes, _MOST_LEVELS)
    if column is time:
        return _cycles(values) if column.kind == "date" else np.empty((0, len(rows)))
    line = robust_z_scores(values)
    hinges = [np.maximum(line - knot, 0) for knot in _KNOTS]
    return np.array([line, *hinges] if len(rows) > _LEAST_SPLINE_ROWS else [line])


def _features(
    inputs: Sequence[Column], rows: Array, targets: Array, time: Column | None
) -> Steps[Array]:
    """Of shape (rows, features): those of the columns that say most about the target."""
    found = []
    for column in (each for each in inputs if not is_free_text(each)):
        block = _column_features(column, rows, targets, time)
        block = block[np.ptp(block, axis=1) > 0]
        block -= block.mean(axis=1, keepdims=True)
        block /= block.std(axis=1, keepdims=True)
        if len(block):
            found.append((float(np.abs(block @ targets).max()), block))
            found.sort(key=itemgetter(0), reverse=True)
            del found[_MOST_FEATURES // 3 :]
        yield 0.0
    blocks = [block for _, block in found]
    products = [a[:1] * b[:1] for a, b in combinations(blocks[:_CROSSED_COLUMNS], 2)]
    features = np.vstack([np.ones((1, len(rows))), *blocks[:10], *products, *blocks[10:]])
    return features[: min(_MOST_FEATURES, len(rows) // 3 + 1)].T.astype(np.float32)


def _group_folds(keys: Array, rows: Array) -> list[Fold]:
    """Folds of some rows, among which their groups are dealt in turn."""
    numbers = _factorize(keys[rows]) % _FOLDS
    return [(rows[numbers != each], rows[numbers == each]) for each in range(_FOLDS)]


def _held_out_residuals(
    features: Array, targets: Array, folds: list[Fold], penalties: Sequence[float] = _PENALTIES
) -> Steps[Array]:
    """Errors on the held-out rows, under the penalty that suits them. Other rows get 0."""
    residuals = np.zeros((len(penalties), *targets.shape))
    # The constant comes first.
    diagonals = [[0.1] + [each] * (features.shape[1] - 1) for each in penalties]
    for train, held in folds:
        known = features[train]
        moments = matmul(known.T, targets[train].astype(np.float32))
        weights = solve_ridge(matmul(known.T, known), moments[None], diagonals)
        residuals[:, held] = targets[held] - features[held] @ weights
        yield 0.0
    return np.asarray(residuals[np.square(residuals).sum(axis=(1, 2)).argmin()])


def _leave_one_out_means(residuals: Array, keys: Array) -> Array:
    """For each row, about the mean residual of the others with its key."""
    sums = np.column_stack([np.bincount(keys, each) for each in residuals.T])
    return np.asarray((sums[keys] - residuals) / (np.bincount(keys)[keys, None] - 0.5))


def _window_means(residuals: Array, keys: Array, groups: Array, reach: int) -> Array:
    """For each row, about the mean residual at nearby keys, but for its own group's."""
    ordered, sizes = np.sort(keys), np.bincount(keys)
    middles = (np.cumsum(sizes) - (sizes + 1) // 2)[keys]
    low, high = (ordered[(middles + side).clip(0, len(keys) - 1)] for side in (-reach, reach))
    counted, windows = np.column_stack([residuals, np.ones(len(keys))]), []
    for shift in (0, groups * len(sizes)):
        order = np.argsort(places := keys + shift, kind="stable")
        totals = np.vstack([np.zeros(counted.shape[1]), counted[order].cumsum(axis=0)])
        start, end = np.searchsorted(places[order], [low + shift, high + shift + 1])
        windows.append(totals[end] - totals[start])
    others = windows[0] - windows[1]
    return np.asarray(others[:, :-1] / (others[:, -1:] + 1))


def _correlation_z(residuals: Array, estimates: Array) -> float:
    """Their correlation in standard errors, with no row counting for much more than another."""
    own, other = (np.tanh(e / (2 * np.abs(e).mean() + 1e-9)) for e in (residuals, estimates))
    sizes = np.vdot(own, own) * np.vdot(other, other) / len(own)
    return float(np.vdot(own, other) / (np.sqrt(sizes) + 1e-9))


def _z_threshold(tried: int) -> float:
    """Corrected for multiple testing, much as Bonferroni's would be."""
    return float(np.sqrt(_Z_THRESHOLD**2 + 3 * np.log(max(tried, 1))))


@dataclass(frozen=True, eq=False)
class Probe:
    """Gives the factor by which some knowledge lowers its errors, or 1 if it does not clearly."""

    inputs: Sequence[Column]
    rows: Array
    """In canonical order."""
    actual: Array
    """Numbers, or class numbers."""
    has_classes: bool
    labels: Sequence[Column] = ()
    """Numbers whose order tells nothing of new rows."""

    def likeliest(self, columns: Sequence[Column]) -> Steps[list[Column]]:
        """The columns whose equal values go with alike rows, with the clearest first."""
        some, found = self.at_most(_SCREENED_ROWS), {}
        residuals = yield from some._residuals()
        # Inputs may have learned the entities by heart, so the target itself is asked too.
        tested, least = (residuals, some._targets()), _z_threshold(len(columns)) - 1.5
        for column in columns:
            keys = ranks([column], some.rows)
            alike = [e for e in tested if _correlation_z(e, _leave_one_out_means(e, keys)) > least]
            scores = [_correlation_z(*self._with_group_means(each, keys, column)) for each in alike]
            found[column] = max([0, *scores])
            yield 0.0
        return sorted((e for e in columns if found[e] > least), key=lambda each: -found[each])

    def group_gain(self, keys: Array, identifier: Column | None, tried: int) -> Steps[float]:
        stride = min(len(keys) // _ROWS, len(np.unique(keys)) // _GROUPS) + 1
        chosen = np.flatnonzero(_factorize(keys) % stride == 0)
        chosen = chosen[:: len(chosen) // (2 * _ROWS) + 1]
        keys = Partition.of(keys[chosen]).of_rows
        residuals = yield from self._take(chosen, identifier)._residuals(keys)
        left, group_means = self._with_group_means(residuals, keys, identifier)
        is_measured = np.square(left).sum() < np.square(residuals).sum() / 2
        return 1.0 if is_measured else self._gain(left, group_means, _z_threshold(tried))

    def drift_gain(self, keys: Array, time: Column, groups: Array) -> Steps[float]:
        """Beyond what the rows of its own group tell of a row."""
        folds = Splitter(len(keys), keys=keys, by_time=True).folds(4, Random(0))
        if not folds:
            return 1.0
        targets, later = self._targets(), np.concatenate([held for _, held in folds])
        features = yield from _features(self.inputs, self.rows, targets, time)
        residuals = yield from _held_out_residuals(features, targets, folds)
        # Local regressions notice when the effect of an input changes.
        local = [fold for _, held in folds for fold in _group_folds(groups, held)]
        left = yield from _held_out_residuals(features, residuals, local, [_LOCAL_PENALTY])
        estimates = [(residuals - left)[later]]
        for reach in _NEIGHBOURS:
            estimates.append(_window_means(residuals[later], keys[later], groups[later], reach))
        across_time = _group_folds(groups, np.arange(len(keys)))
        usual = yield from _held_out_residuals(features, targets, across_time)
        noisier = self._rise(usual, keys >= np.sort(keys)[len(keys) * 3 // 4], groups)
        # One group's rows in one fold count as one cluster.
        share = sum(len(np.unique(groups[held])) for _, held in folds) / len(later)
        needed = _Z_THRESHOLD / share**0.5
        return max(noisier, *(self._gain(residuals[later], each, needed) for each in estimates))

    def varies_within(self, keys: Array) -> bool:
        firsts = self.actual[Partition.of(keys).firsts]
        return bool((self.actual != firsts[keys]).mean() > _LEAST_VARYING)

    def is_gradual(self, keys: Array) -> bool:
        """Whether the target's mean at one key is clearly like that at the next."""
        return is_gradual(np.bincount(keys, self._targets()[:, 0]) / np.bincount(keys))

    def counts_time(self, keys: Array, column: Column, groups: Array) -> Steps[bool]:
        """Not a row number that adds nothing, nor an input of a formula, nor a lone curve's."""

        def is_autocorrelated(residuals: Array) -> bool:
            estimates = (_window_means(residuals, keys, groups, each) for each in _NEIGHBOURS)
            return any(self._gain(residuals, each) > 1 for each in estimates)

        others = [each for each in self.inputs if each is not column]
        if column not in self.inputs:
            residuals = yield from self._residuals(time=column)
            if not is_autocorrelated(residuals):
                return False
        if self._is_ranking(keys):
            return False
        residuals = yield from replace(self, inputs=[column, *others])._residuals()
        return bool(np.abs(residuals).mean() > _EXACT and (others or is_autocorrelated(residuals)))

    def number_helps(self, column: Column) -> Steps[bool]:
        """Whether a number would help the other inputs, though it does not rank the target."""
        some = self._once_each(column)
        line, targets = robust_z_scores(column.values[some.rows])[:, None], some._targets()
        features = yield from _features(some.inputs, some.rows, targets, column)
        folds = _group_folds(*[np.arange(len(line))] * 2)
        residuals = yield from _held_out_residuals(features, targets, folds)
        if np.abs(residuals).mean() < _EXACT:
            return False
        # Its effect may bend, or depend on another input.
        products = (features * line).astype(np.float32)
        crossed = residuals - (yield from _held_out_residuals(products, residuals, folds))
        bend = np.square(line) - np.square(line).mean()
        estimates = (crossed, bend @ (bend.T @ residuals))
        # Only a row number can owe its effect on the target to the order of the file.
        tested = [residuals] if is_consecutive(np.unique(column.values)) else [residuals, targets]
        straight = max(abs(_correlation_z(each, line[:, 0])) for each in np.hstack(tested).T)
        nonlinear = max(_correlation_z(residuals, each) for each in estimates)
        helps = straight > _Z_TO_KEEP or nonlinear > _Z_THRESHOLD
        return helps and not some._is_ranking(ranks([column], some.rows))

    def _is_ranking(self, keys: Array) -> bool:
        """Whether the keys only number rows that were sorted by the target, in its uneven steps."""
        steps = np.diff(self.actual[np.argsort(keys, kind="stable")] / 2)
        breaks = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
        is_uneven = np.abs(np.diff(steps)).sum() > np.abs(steps).sum() / 2
        is_sorted = breaks <= min(len(keys) / 30, _MOST_RUNS) and keys.max() > len(keys) / 2
        return bool(is_sorted and is_uneven)

    def text_gain(self, column: Column) -> Steps[float]:
        """What a text's words tell beyond the other inputs."""
        some = self._once_each(column)
        residuals = yield from some._residuals()
        texts = [column.levels[at] if at >= 0 else "" for at in column.values[some.rows]]
        pairs = [(at, word) for at, text in enumerate(texts) for word in {"", *words_of(text)}]
        owners, words = np.array([at for at, _ in pairs]), [word[:30] for _, word in pairs]
        keys = Partition.of(np.array(words)).of_rows
        shrinkage = 1 - 2 / (np.bincount(keys)[keys, None] + 2)  # a rare word counts for less
        shared = _leave_one_out_means(residuals[owners], keys) * shrinkage
        estimates = np.column_stack([np.bincount(owners, each) for each in shared.T])
        return self._gain(residuals, estimates, least=_LEAST_TEXT_GAIN)

    def _take(self, chosen: Array, without: Column | None = None) -> "Probe":
        inputs = [each for each in self.inputs if each is not without]
        return replace(self, inputs=inputs, rows=self.rows[chosen], actual=self.actual[chosen])

    def _once_each(self, column: Column) -> "Probe":
        """A row for each of its values, since rows that share one are no further evidence."""
        some = self.at_most(_MOST_ORDERED)
        return some._take(np.sort(Partition.of(column.values[some.rows]).firsts), column).at_most()

    def at_most(self, rows: int = _ROWS) -> "Probe":
        return self._take(np.arange(0, len(self.rows), len(self.rows) // rows + 1))

    def _targets(self) -> Array:
        """The target as a few centred columns of numbers."""
        if self.has_classes:
            targets = _one_hot(self.actual, _MOST_CLASSES)
        else:
            targets = robust_z_scores(self.actual)[None]
        return np.asarray(targets.T - targets.mean(axis=1))

    def _residuals(self, groups: Array | None = None, time: Column | None = None) -> Steps[Array]:
        targets, own = self._targets(), np.arange(len(self.rows))
        features = yield from _features(self.inputs, self.rows, targets, time)
        folds = _group_folds(own if groups is None else groups, own)
        return (yield from _held_out_residuals(features, targets, folds))

    def _with_group_means(
        self, residuals: Array, keys: Array, column: Column | None
    ) -> tuple[Array, Array]:
        """Residuals, and their groups' means. Of a number, what nearby numbers do not explain."""
        if column is None or column.levels or column in self.labels:
            return residuals, _leave_one_out_means(residuals, keys)
        size = int(np.bincount(keys)[keys].mean() + 1)
        near = np.array([_window_means(residuals, keys, keys, size * e).ravel() for e in (1, 4)]).T
        near *= residuals.ravel() @ near > 0  # among few groups, the others mirror one's own
        both = np.array([residuals.ravel(), _leave_one_out_means(residuals, keys).ravel()]).T
        left = both - near @ np.linalg.lstsq(near, both, rcond=None)[0]
        return left[:, 0].reshape(residuals.shape), left[:, 1].reshape(residuals.shape)

    def _losses(self, residuals: Array) -> Array:
        losses = np.square(residuals) if self.has_classes else np.abs(residuals)
        return np.asarray(losses.sum(axis=1))

    def _gain(
        self,
        residuals: Array,
        estimates: Array,
        needed: float = _Z_THRESHOLD,
        least: float = _LEAST_GAIN,
    ) -> float:
        """By what factor the errors shrink when corrected by estimates from other rows."""
        if np.abs(residuals).mean() < _EXACT or _correlation_z(residuals, estimates) <= needed:
            return 1.0
        correction = estimates * np.vdot(residuals, estimates) / np.vdot(estimates, estimates)
        corrected = residuals - correction
        factor = float(self._losses(residuals).sum() / (self._losses(corrected).sum() + 1e-9))
        return factor if factor > least else 1.0

    def _rise(self, residuals: Array, is_latest: Array, groups: Array) -> float:
        """By what factor the latest errors exceed the usual, though all are near known rows."""
        losses = self._losses(residuals)
        latest = losses[is_latest]
        noise = max(latest.std(), losses.std()) / np.sqrt(len(np.unique(groups[is_latest])))
        if latest.mean() - losses.mean() <= 3 * noise or losses.mean() < _EXACT:
            return 1.0
        factor = float(latest.mean() / losses.mean())
        return factor if factor > _NOISIER else 1.0
