"""From pictures' features to a model, scored on scenes that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import MOST_CLASSES
from tabtrain.pictures.backbone import SHA256
from tabtrain.pictures.head import MAX_SIMILARITY_THRESHOLD, Head, fit_head
from tabtrain.pictures.model import PictureModel, PictureScores
from tabtrain.pictures.scenes import find_scenes
from tabtrain.stats.intervals import proportion_interval, wilson_interval
from tabtrain.stats.metrics import confusion_matrix
from tabtrain.stats.splits import Splitter, out_of_fold
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps, stage, staged

_FOLDS, _FOLDS_OF_MANY, _MANY = 10, 4, 1_000  # folds, and fewer from so many pictures on
_LOGIT_SCALES = np.geomspace(1, 25, 40)
_FALSE_ALARM_RATE = 0.02  # of the held-out pictures, which may be called unfamiliar
_SIMILARITY_MARGIN = 0.01  # below the least similar of the others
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


@staged
def train_head(
    features: Array, labels: Array, recordings: Array, names: Sequence[str], seed: int = 0
) -> Steps[TrainedHead]:
    """`labels` are positions in `names`, each of which has a picture."""
    if not 2 <= len(names) <= MOST_CLASSES:
        raise TabtrainError(
            f"A model needs 2 to {MOST_CLASSES} classes with pictures, and there are {len(names)}."
        )
    target, classes = Classification("class", tuple(names)), len(names)
    scenes = yield from find_scenes(features, labels, recordings)
    head: Head = yield from stage("Learning", 0.25, fit_head(features, labels, classes))
    counts = tuple(np.bincount(labels).tolist())
    # A class of one scene cannot be held out, or nothing would be left to learn it from.
    is_judged = np.array([np.ptp(scenes[labels == label]) > 0 for label in range(classes)])
    unjudged = tuple(name for name, judged in zip(names, is_judged, strict=True) if not judged)
    if is_judged.sum() < 2:
        return TrainedHead(PictureModel(SHA256, target, head, counts, None, unjudged), ())

    rows = np.flatnonzero(is_judged[labels])
    splitter = Splitter(len(rows), labels[rows], scenes[rows])
    folds = splitter.folds(_FOLDS if len(rows) < _MANY else _FOLDS_OF_MANY, Random(seed, "folds"))

    def predict(_: Array, held: Array) -> Steps[Array]:
        kept, tested = np.setdiff1d(np.arange(len(labels)), rows[held]), features[rows[held]]
        fold_head = yield from fit_head(features[kept], labels[kept], classes)
        return np.column_stack([fold_head.scores(tested), fold_head.similarity(tested)])

    found = yield from stage("Testing", 0.75, out_of_fold(predict, folds, len(rows)))
    scores, similarity = found[:, :-1], found[:, -1]

    labels, scenes = labels[rows], scenes[rows]
    lowest = float(np.sort(similarity)[int(_FALSE_ALARM_RATE * len(rows))])
    threshold = min(lowest - _SIMILARITY_MARGIN, MAX_SIMILARITY_THRESHOLD)
    logit_scale = _fit_logit_scale(scores, labels, scenes)
    head = replace(head, logit_scale=logit_scale, similarity_threshold=threshold)
    probs = softmax.forward(scores * head.logit_scale)
    predicted = target.decide(probs)
    judged = _scores(labels, predicted, scenes, classes)
    model = PictureModel(SHA256, target, head, counts, judged, unjudged)
    return TrainedHead(model, _mistakes(rows, labels, predicted, probs))
