"""From pictures' features to a model, scored on scenes that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import MOST_CLASSES
from tabtrain.pictures.embedding import Backbone
from tabtrain.pictures.head import NO_SCORE_THRESHOLD, USUAL_SIMILARITY_THRESHOLD, Head, fit_head
from tabtrain.pictures.model import PictureModel, PictureScores
from tabtrain.pictures.scenes import find_scenes
from tabtrain.stats.intervals import proportion_interval, wilson_interval
from tabtrain.stats.metrics import confusion_matrix
from tabtrain.stats.splits import Splitter, out_of_fold
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps, stage, staged

_FOLDS, _FOLDS_OF_MANY, _MANY = 10, 4, 1_000  # folds, and fewer from so many pictures on
_LOGIT_SCALES = np.geomspace(1, 25, 40)
# The head sees the layout if that puts right more held-out scenes than it puts wrong, by so many
# standard errors. Where it tells nothing, it costs a few points.
_LEAST_GAIN = 1.25
_FALSE_ALARM_RATE = 0.03  # of the held-out pictures, which may be called unfamiliar
_SIMILARITY_MARGIN = 0.01  # below the least similar of the others, and of the training pictures
_SCORE_SHARE = 0.75  # of the lowest score of those, below which a picture is unfamiliar
# A picture looks mislabelled if another class is this likely, and its own at most this.
_SURE, _DOUBTED = 0.8, 0.1


@dataclass(frozen=True)
class Mistake:
    picture: int
    predicted: int
    probability: float
    looks_mislabelled: bool


@dataclass(frozen=True, eq=False)
class TrainedHead:
    model: PictureModel
    mistakes: Sequence[Mistake]
    """The worst first."""


def _fit_logit_scale(scores: Array, labels: Array, scenes: Array) -> float:
    """Temperature scaling. Each scene has one vote, and label smoothing adds one against."""
    votes = 1 / np.bincount(scenes)[scenes]
    smoothing = 1 / (votes.sum() + 2)
    smoothed = np.full(scores.shape, smoothing / (scores.shape[1] - 1))
    smoothed[np.arange(len(labels)), labels] = 1 - smoothing
    losses = [
        -(smoothed * np.log(softmax.forward(scores * each) + 1e-30)).sum(axis=1) @ votes
        for each in _LOGIT_SCALES
    ]
    return float(_LOGIT_SCALES[np.argmin(losses)])


def _scores(labels: Array, predicted: Array, scenes: Array, classes: int) -> PictureScores:
    right, count = (predicted == labels).astype(float), len(np.unique(scenes))
    # Scenes that are all right vary by nothing, but there may be only a few of them.
    ends = *proportion_interval(right, scenes), *wilson_interval(float(right.mean()), count)
    rows = confusion_matrix(labels, predicted, classes).tolist()
    return PictureScores(count, (max(min(ends), 0.0), min(max(ends), 1.0)), tuple(map(tuple, rows)))


def _mistakes(rows: Array, labels: Array, predicted: Array, probs: Array) -> list[Mistake]:
    own, best = (probs[np.arange(len(rows)), each] for each in (labels, predicted))
    mislabelled = (best > _SURE) & (own < _DOUBTED)
    return [
        Mistake(int(rows[at]), int(predicted[at]), float(best[at]), bool(mislabelled[at]))
        for at in np.argsort(own, kind="stable")
        if predicted[at] != labels[at]
    ]


def _layout_helps(gains: Array, scenes: Array) -> bool:
    """A sign test. A picture's gain is 1 if only the layout got it right, or -1 for the reverse."""
    by_scene = np.bincount(scenes, gains) / np.bincount(scenes).clip(1)
    return bool(by_scene.sum() > _LEAST_GAIN * np.linalg.norm(by_scene))


def _nearly_lowest(values: Array) -> float:
    return float(np.sort(values)[int(_FALSE_ALARM_RATE * len(values))])


def _held_out_threshold(similarity: Array) -> float:
    """No stricter than usual, or a nudge of the camera would make everything unfamiliar."""
    return min(_nearly_lowest(similarity) - _SIMILARITY_MARGIN, USUAL_SIMILARITY_THRESHOLD)


def _with_score_threshold(head: Head, own_scores: Array, features: Array) -> Head:
    """From held-out pictures' scores for their own class.

    Where the classes overlap, some of those are near 0, so a close call is not called unfamiliar.
    """
    lowest = min(_nearly_lowest(own_scores), float(head.scores(features).max(axis=1).min()))
    threshold = _SCORE_SHARE * lowest if lowest > 0 else NO_SCORE_THRESHOLD
    return replace(head, score_threshold=threshold)


def _with_threshold(head: Head, wanted: float, features: Array) -> Head:
    """No training picture falls below it."""
    lowest = float(head.similarity(features).min()) - _SIMILARITY_MARGIN
    return replace(head, similarity_threshold=max(min(wanted, lowest), -1.0))


@staged
def train_head(
    backbone: type[Backbone],
    features: Array,
    labels: Array,
    recordings: Array,
    names: Sequence[str],
    seed: int = 0,
) -> Steps[TrainedHead]:
    """`labels` are positions in `names`, each of which has a picture."""
    if not 2 <= len(names) <= MOST_CLASSES:
        raise TabtrainError(
            f"A model needs 2 to {MOST_CLASSES} classes with pictures, and there are {len(names)}."
        )
    target, classes, content = Classification("class", tuple(names)), len(names), backbone.CONTENT
    scenes = yield from find_scenes(backbone.appearance(features), labels, recordings)
    counts = tuple(np.bincount(labels).tolist())
    # A class of one scene cannot be held out, or nothing would be left to learn it from.
    is_judged = np.array([np.ptp(scenes[labels == label]) > 0 for label in range(classes)])
    unjudged = tuple(name for name, judged in zip(names, is_judged, strict=True) if not judged)

    def fit(kept: Array | slice, sees_layout: bool) -> Steps[Head]:
        seen = features[kept, : None if sees_layout else content]
        return fit_head(seen, labels[kept], classes, content)

    if is_judged.sum() < 2:
        head = yield from stage("Learning", 1, fit(slice(None), sees_layout=False))
        head = _with_threshold(head, USUAL_SIMILARITY_THRESHOLD, features)
        return TrainedHead(PictureModel(backbone.SHA256, target, head, counts, None, unjudged), ())

    rows = np.flatnonzero(is_judged[labels])
    splitter = Splitter(len(rows), labels[rows], scenes[rows])
    folds = splitter.folds(_FOLDS if len(rows) < _MANY else _FOLDS_OF_MANY, Random(seed, "folds"))

    def predict(sees_layout: bool, _: Array, held: Array) -> Steps[Array]:
        kept, tested = np.setdiff1d(np.arange(len(labels)), rows[held]), features[rows[held]]
        fold_head = yield from fit(kept, sees_layout)
        return np.column_stack([fold_head.scores(tested), fold_head.similarity(tested)])

    plain = yield from stage("Testing", 0.3, out_of_fold(partial(predict, False), folds, len(rows)))
    placed = yield from stage("Testing", 0.5, out_of_fold(partial(predict, True), folds, len(rows)))
    actual, scenes = labels[rows], scenes[rows]
    is_right = [each[:, :-1].argmax(axis=1) == actual for each in (plain, placed)]
    gains = is_right[1].astype(float) - is_right[0]
    # The better of two scores would flatter, so each fold is scored by the other folds' choice.
    scores = plain[:, :-1].copy()
    for others, held in folds:
        if _layout_helps(gains[others], scenes[others]):
            scores[held] = placed[held, :-1]

    head = yield from stage("Learning", 0.2, fit(slice(None), _layout_helps(gains, scenes)))
    head = _with_threshold(head, _held_out_threshold(plain[:, -1]), features)
    own_scores = (placed if head.sees_layout else plain)[np.arange(len(rows)), actual]
    head = _with_score_threshold(head, own_scores, features)
    head = replace(head, logit_scale=_fit_logit_scale(scores, actual, scenes))
    probs = softmax.forward(scores * head.logit_scale)
    predicted = target.decide(probs)
    judged = _scores(actual, predicted, scenes, classes)
    model = PictureModel(backbone.SHA256, target, head, counts, judged, unjudged)
    return TrainedHead(model, _mistakes(rows, actual, predicted, probs))
