"""tabtrain.train, for a table or for pictures."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, overload

from tabtrain.errors import Option, TabtrainError
from tabtrain.files import PathLike
from tabtrain.parallel import limit_workers
from tabtrain.steps import finish

if TYPE_CHECKING:
    from tabtrain.pictures.model import PictureModel
    from tabtrain.tables.model import Model


@overload
def train(table: object, target: str, **options: Any) -> Model: ...
@overload
def train(
    table: PathLike, *, seed: int = 0, backbone: str = ..., workers: int | None = None
) -> PictureModel: ...
def train(
    table: object, target: str | None = None, *, workers: int | None = None, **options: Any
) -> Model | PictureModel:
    """Learn to predict one column of a path, DataFrame, dict of columns or Table from the others.

    The options are the fields of `Recipe`, such as model, drop and seed, and of `ReadOptions`.
    Given a folder or zip file with a subfolder per class, and no target, it learns those pictures,
    with the pretrained network that `backbone` names: "dinov2", or the quicker "mobilenetv4".
    `workers` is the most processes to use, this one among them. It never changes the result.

    >>> import tabtrain as tt
    >>> model = tt.train({"x": [1, 2, 3, 4, 5, 6], "y": [5, 7, 9, 11, 13, 15]}, "y", model="linear")
    >>> round(model.predict({"x": 10}), 6)
    23.0
    """
    if target is not None:
        from tabtrain.tables.job import Job
        from tabtrain.tables.opening import open_with
        from tabtrain.tables.recipe import Recipe

        opened, recipe = open_with(table, Recipe, target, options)
        with limit_workers(workers):
            return finish(Job(opened, recipe).run()).read_from(opened)
    from tabtrain.pictures.folder_training import train_steps

    if not isinstance(table, str | os.PathLike):
        raise TabtrainError("Name the column to predict", Option("target"), ".")
    if unknown := options.keys() - {"seed", "backbone"}:
        raise TabtrainError(f"Without a target it learns pictures, which take no {min(unknown)!r}.")
    with limit_workers(workers):
        return finish(train_steps(table, **options))
