"""tabtrain.load, for every kind of model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabtrain.files import PathLike
from tabtrain.modelfile.envelope import FORMAT, from_bytes, kind_of, read_model_file

if TYPE_CHECKING:
    from tabtrain.core.model import Model as Network
    from tabtrain.pictures.model import PictureModel
    from tabtrain.tables.model import Model


def load(
    source: PathLike | bytes, custom_objects: Mapping[str, Any] | Iterable[Any] | None = ()
) -> Model | PictureModel | Network:
    """Read a model from a path, or from a file's bytes.

    It may be Tabtrain's, a .keras file, or a TensorFlow.js layers model: its model.json, its
    folder or a zip of that. A file holds no code, so list the classes of a network's own layers in
    custom_objects.
    """
    if not isinstance(custom_objects, Mapping):
        custom_objects = {each.__name__: each for each in list[Any](custom_objects or ())}
    path = None if isinstance(source, bytes) else Path(source)
    if path and os.path.isdir(source):  # noqa: PTH112 (it is False for "", and never raises)
        from tabtrain.importers.opening import from_directory

        return from_directory(path, custom_objects)
    data = source if isinstance(source, bytes) else read_model_file(source)
    if _is_foreign(data):
        from tabtrain.importers.opening import from_file

        return from_file(data, path, custom_objects)
    options = (
        {"custom_objects": custom_objects} if custom_objects and kind_of(data) == "network" else {}
    )
    model: Model | PictureModel | Network = from_bytes(data, **options)
    return model


def _is_foreign(data: bytes) -> bool:
    """A zip, an HDF5 file, or JSON that describes layers and is not ours."""
    if data.startswith((b"PK\x03\x04", b"\x89HDF")):
        return True
    return FORMAT.encode() not in data[:100] and b'"modelTopology"' in data
