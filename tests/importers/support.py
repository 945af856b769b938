"""Files that Keras and TensorFlow.js saved, with what those predicted. See make_*_files.py."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).with_name("fixtures")


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


KERAS, TFJS = (unzipped((FIXTURES / f"{name}.zip").read_bytes()) for name in ("keras", "tfjs"))


def tfjs_files(name):
    return {Path(path).name: data for path, data in TFJS.items() if path.startswith(f"{name}/")}


def keras_files(name):
    return unzipped(KERAS[f"{name}.keras"])


def written(files, folder):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def edited(files, edit):
    """The files, after a function has changed their JSON in place."""
    name = "model.json" if "model.json" in files else "config.json"
    document = json.loads(files[name])
    edit(document)
    return files | {name: json.dumps(document).encode()}


def layers_of(document):
    return document.get("modelTopology", document)["config"]["layers"]


def example(archive, name):
    """Inputs and outputs, each an array, a list or a dict, as the model has them."""
    arrays, sides = np.load(io.BytesIO(archive[f"{name}.npz"])), []
    for side in ("input ", "output "):
        group = {key[len(side) :]: arrays[key] for key in arrays if key.startswith(side)}
        values = list(group.values())
        sides.append(values[0] if len(values) == 1 else values if "0" in group else group)
    return sides


def assert_close(found, expected):
    if isinstance(expected, dict | list):
        assert len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_close(found[key], expected[key])
    else:
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4, strict=True)


def assert_as_at_home(model, archive, name):
    inputs, outputs = example(archive, name)
    assert_close(model.predict(inputs), outputs)
