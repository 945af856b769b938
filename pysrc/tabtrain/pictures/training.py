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
from tabtrain.pictures.head import MOST_DEMANDED, Head, fit_head
from tabtrain.pictures.model import PictureModel, PictureScores
from tabtrain.pictures.scenes import find_scenes
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.out_of_fold import out_of_fold
from tabtrain.tables.evaluation.splits import Splitter
from tabtrain.tables.evaluation.uncertainty import share_interval, wilson_interval
from tabtrain.tables.predicting.tasks import Classification

_FOLDS, _FOLDS_OF_MANY, _MANY = 10, 4, 1_000
_SHARPNESSES = np.geomspace(1, 25, 40)
_STRANGEST_SHARE = 0.02  # of the held-out pictures, which may be called unfamiliar
# A picture looks mislabelled if another class is this likely, and its own at most this.
_SURE, _DOUBTED = 0.8, 0.1


@dataclass(frozen=True)
class Mistake:
    picture: int
    predicted: int
    chance: float
    looks_mislabelled: bool


@dataclass(frozen=True, eq=False)
class Taught:
    model: PictureModel
    mistakes: Sequence[Mistake]
    """The worst first."""


def _sharpness(scores: Array, labels: Array, scenes: Array) -> float:
    """By likelihood, with each scene as one vote and one vote against being always right."""
    votes = 1 / np.bincount(scenes)[scenes]
    doubt = 1 / (votes.sum() + 2)
    wanted = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    wanted[np.arange(len(labels)), labels] = 1 - doubt
    losses = [
        -(wanted * np.log(softmax.forward(scores * each) + 1e-30)).sum(axis=1) @ votes
        for each in _SHARPNESSES
    ]
    return float(_SHARPNESSES[np.argmin(losses)])


def _scores(labels: Array, predicted: Array, scenes: Array, classes: int) -> PictureScores:
    right, count = (predicted == labels).astype(float), len(np.unique(scenes))
    # Scenes that are all right vary by nothing, but there may be only a few of them.
    ends = *share_interval(right, scenes), *wilson_interval(float(right.mean()), count)
    confusion = np.bincount(labels * classes + predicted, minlength=classes**2)
    rows = confusion.reshape(classes, classes).tolist()
    return PictureScores(count, (max(min(ends), 0.0), min(max(ends), 1.0)), tuple(map(tuple, rows)))


def _mistakes(rows: Array, labels: Array, predicted: Array, chances: Array) -> list[Mistake]:
    own, best = (chances[np.arange(len(rows)), each] for each in (labels, predicted))
    return [
        Mistake(
            int(rows[at]),
            int(predicted[at]),
            float(best[at]),
            bool(best[at] > _SURE and own[at] < _DOUBTED),
        )
        for at in np.argsort(own, kind="stable")
        if predicted[at] != labels[at]
    ]


def _check_classes(names: Sequence[str]) -> None:
    if not 2 <= len(names) <= MOST_CLASSES:
        raise TabtrainError(
            f"A model needs 2 to {MOST_CLASSES} classes with pictures, and there are {len(names)}."
        )


@staged
def teach(
    features: Array, labels: Array, recordings: Array, names: Sequence[str], seed: int = 0
) -> Steps[Taught]:
    """`labels` are positions in `names`, each of which has a picture."""
    _check_classes(names)
    target, classes = Classification("class", tuple(names)), len(names)
    scenes = yield from find_scenes(features, labels, recordings)
    head: Head = yield from stage("Learning", 0.25, fit_head(features, labels, classes))
    counts = tuple(np.bincount(labels).tolist())
    # A class of one scene cannot be held out, or nothing would be left to learn it from.
    is_judged = np.array([np.ptp(scenes[labels == label]) > 0 for label in range(classes)])
    unjudged = tuple(name for name, judged in zip(names, is_judged, strict=True) if not judged)
    if is_judged.sum() < 2:
        return Taught(PictureModel(SHA256, target, head, counts, None, unjudged), ())

    rows = np.flatnonzero(is_judged[labels])
    splitter = Splitter(len(rows), labels[rows], scenes[rows])
    folds = splitter.folds(_FOLDS if len(rows) < _MANY else _FOLDS_OF_MANY, Random(seed, "folds"))

    def predict(_: Array, held: Array) -> Steps[Array]:
        kept, tested = np.setdiff1d(np.arange(len(labels)), rows[held]), features[rows[held]]
        trial = yield from fit_head(features[kept], labels[kept], classes)
        return np.column_stack([trial.scores(tested), trial.likeness(tested)])

    found = yield from stage("Testing", 0.75, out_of_fold(predict, folds, len(rows)))
    scores, likeness = found[:, :-1], found[:, -1]

    labels, scenes = labels[rows], scenes[rows]
    strangest = float(np.sort(likeness)[int(_STRANGEST_SHARE * len(rows))])
    least_likeness = min(strangest - 0.01, MOST_DEMANDED)
    head = replace(
        head, sharpness=_sharpness(scores, labels, scenes), least_likeness=least_likeness
    )
    chances = softmax.forward(scores * head.sharpness)
    predicted = target.decide(chances)
    judged = _scores(labels, predicted, scenes, classes)
    model = PictureModel(SHA256, target, head, counts, judged, unjudged)
    return Taught(model, _mistakes(rows, labels, predicted, chances))
