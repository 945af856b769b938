"""tabtrain.load, for every kind of model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tabtrain.files import PathLike
from tabtrain.modelfile.envelope import from_bytes, kind_of, read_model_file

if TYPE_CHECKING:
    from tabtrain.core.sequential import Sequential
    from tabtrain.pictures.model import PictureModel
    from tabtrain.tables.model import Model


def load(
    source: PathLike | bytes, custom_objects: Mapping[str, Any] | Iterable[Any] = ()
) -> Model | PictureModel | Sequential:
    """Read a model from a path, or from a file's bytes.

    A file holds no code, so list the classes of a network's own layers in custom_objects.
    """
    data = source if isinstance(source, bytes) else read_model_file(source)
    if not isinstance(custom_objects, Mapping):
        custom_objects = {each.__name__: each for each in list[Any](custom_objects)}
    options = (
        {"custom_objects": custom_objects} if custom_objects and kind_of(data) == "network" else {}
    )
    model: Model | PictureModel | Sequential = from_bytes(data, **options)
    return model
