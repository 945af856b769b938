"""A model of pictures in the file."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.modelfile.envelope import MissingPartError
from tabtrain.modelfile.records import Tags, require
from tabtrain.picture_limits import MOST_CLASSES
from tabtrain.pictures.backbone import BY_SHA256
from tabtrain.pictures.head import MOST_NUISANCES
from tabtrain.pictures.model import PictureModel

ROOT = PictureModel
TAGS: Tags = {}
UPGRADES: dict[int, Any] = {}
_LARGEST = 1e6


def store(model: PictureModel) -> PictureModel:
    return replace(model, notes=())


def restore(model: PictureModel) -> PictureModel:
    if model.backbone not in BY_SHA256:
        raise MissingPartError(
            "This model was taught on another pretrained network than this Tabtrain has. "
            "Train it again from its pictures."
        )
    head, target, classes = model.head, model.target, len(model.classes)
    require(2 <= len(set(model.classes)) == classes <= MOST_CLASSES, "the classes")
    require(target == replace(target, numbers=(), threshold=None), "the classes")
    require(len(model.counts) == classes, "the counts")
    arrays = [head.center, head.kernel, head.prototypes]
    shapes = [each.shape for each in arrays]
    content, layout = BY_SHA256[model.backbone].CONTENT, BY_SHA256[model.backbone].LAYOUT
    fitting = [[(n,), (n, classes), (content, classes)] for n in (content, content + layout)]
    require(shapes in fitting, "the head")
    if (nuisances := head.nuisances) is not None:
        require(nuisances.ndim == 2 and len(nuisances) == content, "the head")
        require(0 < nuisances.shape[1] <= MOST_NUISANCES, "the head")
        arrays.append(nuisances)
    require(all(e.dtype == np.float32 and np.abs(e).max() < _LARGEST for e in arrays), "the head")
    require(0 < head.logit_scale < _LARGEST and abs(head.similarity_threshold) <= 1, "the head")
    require(abs(head.score_threshold) < _LARGEST, "the head")
    if scores := model.scores:
        require([len(row) for row in scores.confusion] == [classes] * classes, "the scores")
        counts = [count for row in scores.confusion for count in row]
        require(min(counts) >= 0 and 0 < sum(counts) < _LARGEST, "the scores")
        require(len(scores.interval) == 2, "the scores")
    return model
