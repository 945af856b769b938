"""A model from a folder or zip file that has a subfolder for each class."""

from dataclasses import replace

import numpy as np

from tabtrain import picture_limits as limits
from tabtrain.errors import Option, TabtrainError
from tabtrain.files import PathLike
from tabtrain.pictures.backbone import find_backbone
from tabtrain.pictures.folders import Pictures, read_features
from tabtrain.pictures.layout import placements_of
from tabtrain.pictures.model import PictureModel
from tabtrain.pictures.training import train_head
from tabtrain.resources import DEFAULT_BACKBONE
from tabtrain.steps import Steps, stage, staged


@staged
def train_steps(
    source: PathLike, seed: int = 0, backbone: str = DEFAULT_BACKBONE
) -> Steps[PictureModel]:
    kind = find_backbone(backbone)
    with Pictures(source) as pictures:
        placements = placements_of(pictures.paths, pictures.class_names)
        if len({each.label for each in placements.values()} - {""}) < 2:
            raise TabtrainError(
                "For a table, name the column to predict",
                Option("target"),
                ". For pictures, give a folder with a subfolder for each of two or more classes.",
            )
        paths = [path for path, each in placements.items() if each.label]
        paths, features, notes = yield from stage(
            "Looking at the pictures", 0.9, read_features(backbone, pictures, paths)
        )
    notes += {each.note for each in placements.values()} - {""}
    unlabelled = (path for path, each in placements.items() if not each.label)
    notes += [limits.skipped(path, "it is in no class's folder") for path in unlabelled]
    names, labels = np.unique([placements[path].label for path in paths], return_inverse=True)
    # The empty name sorts first, and so becomes -1: in no recording.
    folders = ["", *(placements[path].recording for path in paths)]
    recordings = np.unique_inverse(folders).inverse_indices[1:] - 1
    trained = yield from stage(
        "Learning", 0.1, train_head(kind, features, labels, recordings, names.tolist(), seed)
    )
    notes += [
        f"{paths[each.picture]} looks mislabelled: "
        f"it is {each.probability:.0%} like {names[each.predicted]}."
        for each in trained.mistakes
        if each.looks_mislabelled
    ]
    return replace(trained.model, notes=tuple(notes))
