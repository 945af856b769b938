"""What is not opened, and what is said about it."""

import json
import os
import random
import struct
import time
import warnings
import zipfile

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.modelfile.envelope import MAX_BYTES
from tests.importers.support import (
    KERAS,
    TFJS,
    assert_as_at_home,
    edited,
    keras_files,
    layers_of,
    tfjs_files,
    written,
    zipped,
)


def refused(source, words, **options):
    source = zipped(source) if isinstance(source, dict) else source
    start = time.process_time()
    with pytest.raises(tt.TabtrainError, match=words) as caught:
        tt.load(source, **options)
    assert time.process_time() - start < 5
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 600


def with_layer(files, at, **changes):
    """Keys that a layer's entry has are changed there, and the others in its config."""

    def edit(document):
        entry = layers_of(document)[at]
        for key, value in changes.items():
            (entry if key in entry else entry["config"])[key] = value

    return edited(files, edit)


def with_manifest(**changes):
    def edit(document):
        group = document["weightsManifest"][0]
        for key, value in changes.items():
            (group if key == "paths" else group["weights"][0])[key] = value

    return edited(tfjs_files("dense"), edit)


def test_code_is_refused_by_name():
    refused(KERAS["with_lambda.keras"], "Lambda 'double' is code")
    refused(KERAS["with_lambda.keras"], "is code", custom_objects={"Lambda": tt.Dense})
    refused(KERAS["own_layer.keras"], "Gate 'gate'.*custom_objects=")
    refused(KERAS["own_model.keras"], "Tower 'tower'.*custom_objects=")
    refused(KERAS["own_layer.keras"], "does not make", custom_objects={"Gate": tt.Flatten})


def test_a_name_in_a_file_is_never_imported_or_called(tmp_path):
    dense, marker = keras_files("dense"), tmp_path / "made"
    refused(with_layer(dense, 2, module="my_layers"), "Dense 'hidden'.*custom_objects")
    refused(
        with_layer(dense, 2, module="os", class_name="mkdir", config={"path": str(marker)}), "mkdir"
    )
    function = {"module": "os", "class_name": "function", "config": "mkdir"}
    refused(with_layer(dense, 2, activation=function), "'mkdir'")
    refused(with_layer(dense, 2, class_name="Input"), "Input 'hidden'")
    refused(with_layer(keras_files("operations"), 2, class_name="Tile"), "operation 'tile'")
    assert not marker.exists()


@pytest.mark.parametrize(
    ("at", "changes", "words"),
    [
        (0, {"class_name": "Conv3D"}, "the layer Conv3D 'conv2d"),
        (0, {"data_format": "channels_first"}, "data_format.*channels_first"),
        (0, {"groups": 2}, "groups"),
        (0, {"kernel_constraint": {"class_name": "MaxNorm"}}, "kernel_constraint='MaxNorm'"),
        (0, {"new_option": 0.5}, "new_option=0.5"),
        (0, {"activation": "sparsemax"}, "Conv2D 'conv2d.*sparsemax"),
        (3, {"interpolation": "bilinear"}, "interpolation='bilinear'"),
        (0, {"name": "a\x1b[2J"}, "has the name"),
        (0, {"class_name": "\x1b[2J" + "x" * 10**5}, "lacks"),
        (0, {"filters": 4}, "needs weights of shapes"),
        (0, {"filters": 10**9}, "more weights than were saved"),
        (0, {"batch_input_shape": [None, 10**6, 10**6, 2]}, "memory|more than"),
        (5, {"pool_size": [2, 10**8]}, "at most 262,144 places"),
        (3, {"size": [10**5, 10**5]}, "memory|more than"),
    ],
)
def test_a_layer_that_cannot_be_honoured(at, changes, words):
    refused(with_layer(tfjs_files("convolutions"), at, **changes), words)


def test_a_stateful_layer_is_refused():
    refused(with_layer(tfjs_files("recurrent"), 1, stateful=True), "LSTM.*stateful")


def test_other_formats_name_their_remedy(tmp_path):
    refused(KERAS["legacy.h5"], r"legacy format.*model\.keras")
    refused({"keras_model.h5": KERAS["legacy.h5"], "labels.txt": b"0 cat"}, r"legacy.*model\.keras")
    refused(written({"saved_model.pb": b""}, tmp_path / "old"), r"legacy.*model\.keras")
    graph = {"format": "graph-model", "modelTopology": {"node": []}, "weightsManifest": []}
    refused({"model.json": json.dumps(graph)}, "graph model.*tfjs_layers_model")
    refused(tfjs_files("dense")["model.json"], "Give the path of its model.json")
    refused({"notes.txt": b""}, "not a Tabtrain model file")
    refused(written({}, tmp_path / "empty"), "holds no model.json")


@pytest.mark.parametrize(
    "path",
    ["../weights.bin", "a/../../weights.bin", "..\\weights.bin", "{}", "file://{}", "C:w.bin"],
)
def test_weights_outside_the_folder_are_not_read(path, tmp_path):
    outside = written(tfjs_files("dense"), tmp_path) / "weights.bin"
    files = with_manifest(paths=[path.format(outside)])
    refused(written(files, tmp_path / "model") / "model.json", "own folder")
    refused(files, "own folder")


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_may_lead_only_to_the_same_folder(tmp_path):
    files = tfjs_files("dense")
    folder = written({"model.json": files["model.json"]}, written(files, tmp_path) / "model")
    link = folder / "weights.bin"
    link.symlink_to(tmp_path / "weights.bin")
    refused(folder, "own folder")
    link.unlink()
    os.mkfifo(link)
    refused(folder, "'./weights.bin' is missing")
    link.unlink()
    link.symlink_to(written(files, folder / "parts") / "weights.bin")
    assert_as_at_home(tt.load(folder), TFJS, "dense")


@pytest.mark.parametrize("name", ["external_link", "external_storage", "unwritten", "cycle"])
def test_weights_must_lie_whole_in_the_hdf5_file(name):
    files = keras_files("dense") | {"model.weights.h5": KERAS[f"{name}.h5"]}
    refused(files, "file of weights|not stored whole")


def test_bombs_are_refused_before_they_are_unpacked():
    files = tfjs_files("dense")
    refused(files | {"weights.bin": bytes(MAX_BYTES + 1)}, "too large.*64 MB")
    refused(with_manifest(paths=["big"] * 100) | {"big": bytes(2**20)}, "too large.*64 MB")
    refused(with_manifest(paths=["none"] * 10**5) | {"none": b""}, "more than 10,000 files")
    refused(files | {"model.json": files["model.json"] + b" " * 2**23}, "too large.*8 MB")
    refused(zipped(files, zipfile.ZIP_BZIP2), "unusual way")
    packed = with_manifest(shape=[2**25], quantization={"dtype": "uint8", "min": 0, "scale": 1})
    refused(packed | {"weights.bin": bytes(2**25)}, "too large.*float32")


def test_a_zip_that_understates_a_size_is_damaged():
    data = zipped(tfjs_files("dense") | {"weights.bin": bytes(2**24)})
    refused(data.replace(struct.pack("<I", 2**24), struct.pack("<I", 100)), "garbled")


def test_too_many_layers_or_levels():
    def lengthen(document):
        layers_of(document)[1:1] = [
            {"class_name": "Activation", "config": {"activation": "relu"}}
        ] * 6000

    def deepen(document):
        for _ in range(30):
            inner = {"layers": [document["modelTopology"]]}
            document["modelTopology"] = {"class_name": "Sequential", "config": inner}

    for edit in (lengthen, deepen):
        refused(edited(tfjs_files("dense"), edit), "5,000 layers, nested 20 deep")
    refused({"model.json": b"[" * 10**5}, "malformed")


def test_damage_is_named():
    files = tfjs_files("dense")
    weights = files["weights.bin"]
    refused({"model.json": files["model.json"]}, "'./weights.bin' is missing")
    refused(files | {"weights.bin": weights[:-4]}, "end before")
    refused(files | {"weights.bin": weights + bytes(4)}, "their files hold")
    refused(files | {"weights.bin": np.float32("nan").tobytes() + weights[4:]}, "not all finite")
    refused(with_manifest(shape=[10**12, 10**12]), "end before")
    refused(with_manifest(shape=[-4, -5]), "has the shape")
    refused(with_manifest(name="hidden/bias"), "two weights have the name")
    refused(edited(files, lambda document: layers_of(document).pop()), "no layer takes")
    refused(edited(keras_files("dense"), lambda root: layers_of(root).pop()), "no layer takes")
    other = {"model.weights.h5": keras_files("operations")["model.weights.h5"]}
    refused(keras_files("dense") | other, "no weights for")
    refused(KERAS["dense.keras"][:-30], "cut short")
    loop = [[["dense_Dense10", 0, 0, {}]]]
    refused(with_layer(tfjs_files("branches"), 3, inbound_nodes=loop), "depend on its outputs")


def opens_or_is_refused(files):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            tt.load(zipped(files, zipfile.ZIP_STORED))
        except tt.TabtrainError:
            return False
    return True


def places(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(each, dict | list):
            yield from places(each)


ODD_VALUES = (None, True, -1, 0, 3, 10**12, 0.5, float("nan"), "", "x", [], [[]], [10**6] * 2, {})


@pytest.mark.parametrize(
    "files",
    [
        keras_files("dense"),
        keras_files("operations"),
        keras_files("recurrent"),
        tfjs_files("branches"),
    ],
    ids=["dense", "operations", "recurrent", "branches"],
)
def test_no_change_to_a_config_gives_any_other_error(files):
    chance = random.Random(0)

    def change(document):
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice(ODD_VALUES)

    assert {opens_or_is_refused(edited(files, change)) for _ in range(40)} == {True, False}


def test_no_change_to_the_hdf5_file_gives_any_other_error():
    chance, files, outcomes = random.Random(0), keras_files("operations"), set()
    for _ in range(60):
        data = bytearray(files["model.weights.h5"])
        for _ in range(8):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 127, 255])
        outcomes.add(opens_or_is_refused(files | {"model.weights.h5": data}))
    assert outcomes == {True, False}
