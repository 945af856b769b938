"""Checks that the parts of a loaded model fit together, so that using it cannot fail."""

import numpy as np

from tabtrain.core.activations import ACTIVATIONS
from tabtrain.core.arrays import Array
from tabtrain.modelfile.records import require
from tabtrain.stats.targets import Regression, Target
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.tradeoff import Tradeoff
from tabtrain.tables.inspection.coefficients import is_linear
from tabtrain.tables.limits import MAX_COLUMNS
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.features import CALENDAR_LEVELS, Features
from tabtrain.tables.predicting.inputs import Input, cell_rows
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.predictor import Intervals, Member
from tabtrain.tables.predicting.text import Vocabulary

_LAST_DAY = 2_932_897  # the year 10000
_FIRST_DAY = -719_162  # the year 1
_MOST_FEATURES = 100_000


def check_model(model: Model) -> None:
    predictor = model.predictor
    inputs, target, intervals = predictor.inputs, predictor.target, predictor.intervals
    require(0 < len(inputs) == len({each.name for each in inputs}) <= MAX_COLUMNS, "inputs")
    for each in inputs:
        _check_input(each)
        if each.vocabulary:
            _check_vocabulary(each, each.vocabulary, target.width)
    if isinstance(target, Regression):
        require(target.scale > 0 and target.offset >= 0, "target")
    else:
        require(2 <= len(target.classes) <= 1000, "classes")
        require(len(target.numbers) in (0, len(target.classes)), "target")
        require(target.threshold is None or len(target.classes) == 2, "the threshold")
    require(0 < len(predictor.members) <= 16, "parts")
    for member in predictor.members:
        _check_member(member, inputs, target.width)
    if intervals:
        _check_intervals(intervals, inputs)
    if prior := predictor.prior:
        sizes = (len(model.classes), 0) if model.classes else (1, 2)
        require((len(prior.guess), len(prior.ends)) == sizes, "the prior")
        require(not model.classes or min(prior.guess) > 0, "the prior")
        require(sorted(prior.ends) == list(prior.ends), "the prior")
    if model.scores:
        _check_scores(model.scores, target)
    require(model.split.kind == "random" or model.split.columns, "the split")
    _check_findings(model)
    _check_profiles(model)
    for guess in model.guesses.values():
        _check_floats(guess, (len(model.classes),) if model.classes else (), "the guesses")
    needed = {"commonest"} if model.classes else {"mean"}
    require(not model.guesses or needed <= model.guesses.keys(), "the guesses")
    require(model.positive in (0, 1), "the positive class")
    for tradeoff in filter(None, (model.tradeoff, model.test_tradeoff, model.linear_tradeoff)):
        require(len(target.classes) == 2 and tradeoff.positive == model.positive, "a tradeoff")
        _check_tradeoff(tradeoff)


def _check_member(member: Member, inputs: tuple[Input, ...], outputs: int) -> None:
    _check_features(member.features, inputs)
    require(0 < len(member.learners) <= 64, "learners")
    for learner in member.learners:
        if isinstance(learner, DenseStack):
            _check_stack(learner, member.features.width, outputs)
        else:
            _check_trees(learner, member.features.width, outputs)


def _check_intervals(intervals: Intervals, inputs: tuple[Input, ...]) -> None:
    _check_floats(intervals.edges, (intervals.edges.size,), "margins")
    _check_floats(intervals.widths, (intervals.edges.size + 1,), "margins")
    require((intervals.widths >= 0).all() and intervals.growth >= 0, "margins")
    if calibration := intervals.calibration:
        slopes = calibration.slopes
        require(len(slopes) == 2 and 0 <= slopes[0] <= 1 <= slopes[1], "margins")
    if intervals.log_scale:
        _check_member(intervals.log_scale, inputs, 1)
    if extrapolation := intervals.extrapolation:
        _check_features(extrapolation.features, inputs)
        for values in (extrapolation.slopes, extrapolation.random_walk):
            _check_floats(values, (extrapolation.features.width,), "margins")
            require((values >= 0).all(), "margins")


def _check_floats(values: Array, shape: tuple[int, ...], what: str) -> None:
    require(values.dtype.kind == "f" and values.shape == shape, what)


def _check_positions(values: Array, dimensions: int, count: int, what: str) -> None:
    require(values.dtype.kind == "i" and values.ndim == dimensions, what)
    require(((values >= 0) & (values < count)).all(), what)


def _check_input(each: Input) -> None:
    require(bool(each.levels) == each.has_levels and each.has_levels >= each.ordered, "levels")
    if each.is_category:
        require(0 <= each.typical < len(each.levels), "an input's typical level")
    else:
        require(each.low <= each.typical <= each.high, "an input's range")
    if each.ordered:
        require((each.low, each.high) == (1, len(each.levels)), "an input's range")
    if each.format.kind == "date":
        require(each.low >= _FIRST_DAY and each.high < _LAST_DAY, "an input's range")


def _check_vocabulary(each: Input, vocabulary: Vocabulary, scores: int) -> None:
    require(not each.is_measure and all(vocabulary.terms), "a vocabulary")
    _check_floats(vocabulary.idf, (len(vocabulary.terms),), "a vocabulary")
    _check_floats(vocabulary.weights, (len(vocabulary.terms), scores), "a vocabulary")
    require((vocabulary.idf > 0).all(), "a vocabulary")


def _check_features(features: Features, inputs: tuple[Input, ...]) -> None:
    levels = [len(each.levels) * each.is_category for each in inputs]
    levels += [0] * sum(len(rows) - 1 for rows in cell_rows(inputs))
    require(len(set(features.calendar)) == len(features.calendar), "calendar")
    for part in features.calendar:
        require(0 <= part.source < len(inputs), "calendar")
        require(inputs[part.source].format.kind == "date", "calendar")
        levels.append(CALENDAR_LEVELS[part.unit])
    require(len(features.logs) <= len(inputs), "logs")
    for log in features.logs:
        require(0 <= log.source < len(inputs) and log.floor > 0, "logs")
        levels.append(0)
    ramps, one_hot = features.ramps, features.one_hot
    _check_positions(ramps.source, 1, len(levels), "ramps")
    for values in (ramps.center, ramps.scale, ramps.low, ramps.high, ramps.fill):
        _check_floats(values, ramps.source.shape, "ramps")
    require((ramps.scale > 0).all() and (ramps.low <= ramps.high).all(), "ramps")
    _check_positions(one_hot.source, 1, len(levels), "indicators")
    for values in (one_hot.level, one_hot.fill):
        _check_floats(values, one_hot.source.shape, "indicators")
    counts = np.take(levels, one_hot.source)
    require(((one_hot.level >= 0) & (one_hot.level < counts)).all(), "indicators")
    for encoding in features.target_encodings:
        require(0 <= encoding.source < len(levels) and levels[encoding.source], "lookups")
        _check_floats(
            encoding.values, (len(encoding.values), levels[encoding.source] + 1), "lookups"
        )
    require(0 < features.width <= _MOST_FEATURES, "features")


def _check_stack(stack: DenseStack, width: int, outputs: int) -> None:
    for layer in stack.layers:
        units = layer.bias.size
        _check_floats(layer.kernel, (width, units), "kernel")
        _check_floats(layer.bias, (units,), "bias")
        require(units and layer.activation in ACTIVATIONS, "a layer")
        width = units
    require(stack.layers and width == outputs, "layers")
    require(stack.layers[-1].activation == "linear", "the last layer")


def _check_trees(trees: ObliviousTrees, width: int, outputs: int) -> None:
    _check_positions(trees.feature, 2, width, "trees")
    depth, count = trees.feature.shape
    require(1 <= depth <= 8 and count, "trees")
    _check_floats(trees.threshold, (depth, count), "threshold")
    _check_floats(trees.leaves, (count, 2**depth, outputs), "leaves")


def _check_scores(scores: Scores, target: Target) -> None:
    classes = len(target.classes)
    baselines = {"commonest", "linear"} if classes else {"zero", "mean", "median", "linear"}
    require(scores.baselines.keys() - {"geometric"} == baselines, "baselines")
    require(scores.baselines.keys() == scores.verdicts.keys(), "verdicts")
    require(scores.best_constant in scores.baselines, "the criterion")
    if ranking := scores.ranking:
        require(classes == 2 and ranking.positive in (0, 1), "the ranking")
        require(0 < ranking.share < 1 and len(ranking.interval) == 2, "the ranking")
    require(len(scores.interval) in (0, 2) and scores.rows > 0, "scores")
    if drift := scores.drift:
        require(len(drift.interval) in (0, 2) and min(drift.ahead, drift.farthest) >= 0, "drift")
    if classes:
        require(0 <= (scores.model.accuracy or 0) <= 1, "the accuracy")
        # Version 1 could put the lower end far below 0, for a test on few groups.
        require([abs(end) < 1e6 for end in scores.interval] == [True, True], "the interval")
    require([len(row) for row in scores.confusion] == [classes] * classes, "confusion")
    require(all(count >= 0 for row in scores.confusion for count in row), "confusion")
    for each in (scores.model, *scores.baselines.values()):
        needed = (each.accuracy, each.log_loss) if classes else (each.mae, each.rmse)
        require(None not in needed and getattr(each, scores.judged_by) is not None, "scores")


def _check_findings(model: Model) -> None:
    names, predictor = {each.name for each in model.inputs}, model.predictor
    require({each.name for each in model.importances} <= names, "importances")
    require(model.leak is None or {*model.leak.columns} <= names, "the leak")
    for curve in model.curves:
        points = len(curve.labels) if curve.kind == "category" else curve.values.size
        require(curve.name in names and points, "a curve")
        require(curve.values.shape == (points,) and curve.values.dtype.kind in "if", "a curve")
        shape = (points, len(model.classes)) if model.classes else (points,)
        _check_floats(curve.predictions, shape, "a curve")
        if curve.kind == "date":
            require(_FIRST_DAY <= curve.values.min() <= curve.values.max() < _LAST_DAY, "a curve")
    if model.term_margins is not None:
        require(is_linear(predictor), "the terms' margins")
        shape = (predictor.members[0].features.width + 1, predictor.target.width)
        _check_floats(model.term_margins, shape, "the terms' margins")


def _check_tradeoff(tradeoff: Tradeoff) -> None:
    shape = (tradeoff.thresholds.size,)
    _check_floats(tradeoff.thresholds, shape, "a tradeoff")
    _check_floats(tradeoff.expected, shape, "a tradeoff")
    for counts in (tradeoff.flagged, tradeoff.hits):
        require(counts.shape == shape and counts.dtype == np.int32 and counts.size, "a tradeoff")
    hits, others = tradeoff.hits, tradeoff.flagged.astype(np.int64) - tradeoff.hits
    require((np.diff([hits, others], prepend=0) >= 0).all() and tradeoff.rows, "a tradeoff")


def _check_profiles(model: Model) -> None:
    inputs = model.inputs
    require(len(model.profiles) in (0, len(inputs)), "profiles")
    for each, profile in zip(inputs, model.profiles, strict=False):
        require(len(profile.counts) == len(profile.edges) + 2 <= 100, "a profile")
        require(min(profile.counts) >= 0 and 0 < sum(profile.counts) < 2**31, "a profile")
        _check_cells(each, np.array(profile.edges), "a profile")
    if background := model.background:
        size = background.values.shape[-1]
        shape = (sum(map(len, cell_rows(inputs))), size)
        _check_floats(background.values, shape, "the background")
        require(background.is_empty.shape == shape and 0 < size <= 256, "the background")
        for each, cells in zip(inputs, background.cells, strict=False):
            _check_cells(each, cells[~np.isnan(cells)], "the background")


def _check_cells(each: Input, cells: Array, what: str) -> None:
    if each.has_levels:
        require(np.isin(cells - each.ordered, np.arange(len(each.levels))).all(), what)
    elif each.format.kind == "date":
        require(((cells >= _FIRST_DAY) & (cells < _LAST_DAY)).all(), what)
