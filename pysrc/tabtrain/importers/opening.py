"""Which kind of model a path or some bytes hold."""

from pathlib import Path

from tabtrain.core.model import Model
from tabtrain.errors import TabtrainError
from tabtrain.importers import tfjs_model
from tabtrain.importers.folders import DiskFolder, ModelFolder, ZippedFolder, parse_json
from tabtrain.importers.layers import Objects

_OPEN_IN_KERAS = 'save it as a .keras file, with keras.models.load_model(path).save("model.keras")'


def from_file(data: bytes, path: Path | None, objects: Objects) -> Model:
    if data.startswith(b"PK"):
        return _from_folder(ZippedFolder(data), objects)
    if data.startswith(b"\x89HDF"):
        raise TabtrainError(
            "This is an .h5 file, which holds weights alone or a model in Keras's legacy format. "
            f"Open the model in Keras, and {_OPEN_IN_KERAS}."
        )
    if path is None:
        raise TabtrainError(
            "A TensorFlow.js model keeps its weights in other files. Give the path of its "
            "model.json, or a zip of its folder."
        )
    return tfjs_model.read(parse_json(data, path.name), DiskFolder(path.parent), objects)


def from_directory(path: Path, objects: Objects) -> Model:
    return _from_folder(DiskFolder(path), objects)


def _from_folder(folder: ModelFolder, objects: Objects) -> Model:
    names = folder.names()
    if "model.json" not in names and {"config.json", "model.weights.h5"} & {*names}:
        from tabtrain.importers import keras_file  # late, so that only it fetches the HDF5 reader

        return keras_file.read(folder, objects)
    documents = [name for name in names if name.endswith(".json") and name != "metadata.json"]
    if "model.json" in names or len(documents) == 1:
        name = "model.json" if "model.json" in names else documents[0]
        return tfjs_model.read(folder.read_json(name), folder, objects)
    if "saved_model.pb" in names or any(name.endswith(".h5") for name in names):
        raise TabtrainError(
            "This holds a model in one of Keras's legacy formats. Export it for TensorFlow.js "
            f"instead, or {_OPEN_IN_KERAS}."
        )
    raise TabtrainError(
        "This is not a Tabtrain model file, and it holds no model.json. Choose a file that "
        "Tabtrain saved, a .keras file, or the folder or zip of one TensorFlow.js model."
    )
