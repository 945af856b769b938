"""Feeds damaged model files to the loader: python -m tests.fuzz.model_file --seconds 600

Any bytes must give a TabtrainError, or a model that can be used in every way.
"""

import argparse
import base64
import contextlib
import json
import random
import resource
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import tabtrain as tt
from tabtrain import keras
from tabtrain.core.nests import map_nest
from tabtrain.modelfile.envelope import checksum
from tabtrain.modelfile.export_formats import EXPORTS
from tabtrain.pictures.model import PictureModel
from tests.core.networks import NETWORKS, example
from tests.pictures.support import write_folder

FIXTURES = sorted((Path(__file__).parents[1] / "modelfile" / "fixtures").rglob("*.tabtrain"))
ODD_NUMBERS = [0, 1, -1, 2, 7, 0.5, 1e308, -1e308, 5e-324, 2**31, 2**63, 10**400]
ODD_VALUES = [*ODD_NUMBERS, None, True, "", "date", "int32", "softmax", "\ud800", [], {}, [[]], [0]]


def _slots(node):
    """Every (container, key) in a JSON value."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


def _change_array(record, source):
    values = np.frombuffer(base64.b64decode(record["data"]), record["dtype"]).copy()
    if len(values):
        with np.errstate(all="ignore"):
            odd = np.array(float(source.choice([*ODD_NUMBERS[:-1], np.nan]))).astype(values.dtype)
        values[source.choice([source.randrange(len(values)), slice(None)])] = odd
    record["data"] = base64.b64encode(values.tobytes()).decode()


def damage_structure(data, source):
    """Changes values and then mends the checksum, to reach the checks behind it."""
    document = json.loads(data)
    slots = list(_slots(document["model"]))
    for _ in range(source.choice([1, 1, 2, 4])):
        (node, key), (other, other_key) = source.choice(slots), source.choice(slots)
        # An earlier change may have removed or broken what this one picks.
        with contextlib.suppress(LookupError, TypeError, ValueError):
            action = source.randrange(8)
            if key == "data" and action < 6:
                _change_array(node, source)
            elif action == 0:
                del node[key]
            elif action == 1:
                node[key] = json.loads(json.dumps(other[other_key]))
            elif action == 2:
                node[key] = source.choice([node[key] * 2, node[key][::-1], node[key][1:]])
            else:
                values = ODD_NUMBERS if type(node[key]) in (int, float) else ODD_VALUES
                node[key] = json.loads(json.dumps(source.choice(values)))
    document["checksum"] = checksum(document["model"])
    return json.dumps(document).encode()


def damage_bytes(data, source):
    start = source.randrange(len(data))
    end = start + source.choice([0, 1, 1, 10, len(data)])
    filler = source.choice([b"", source.randbytes(1), b"[" * 5000, b"9" * 5000, b"NaN", b"1e999"])
    return data[:start] + filler + data[end:]


def exercise(data, exports=False):
    """Whether the bytes load. Raises if they load as something unusable."""
    try:
        model = tt.load(data)
    except tt.TabtrainError as error:
        if "\n" in str(error):
            raise
        return False
    assert tt.load(model.to_bytes()).to_bytes() == model.to_bytes()
    if isinstance(model, keras.Model):
        _use_network(model)
    elif isinstance(model, PictureModel):
        _use_picture_model(model)
    else:
        _use_table_model(model)
    for export in EXPORTS.values() if exports else [EXPORTS["tfjs"]]:
        with contextlib.suppress(tt.TabtrainError):
            written = export.download(model)
            if export.name == "python":
                compile(written, "exported", "exec")
    return True


def _use_network(model):
    def zeros(tensor):
        return np.zeros((2, *(size or 3 for size in tensor.shape[1:])))

    rows = map_nest(zeros, model.latest_graph().inputs)
    with contextlib.suppress(tt.TabtrainError), np.errstate(all="ignore"):
        model.fit(rows, map_nest(np.zeros_like, model.predict(rows)), epochs=1, verbose=0)


def _use_picture_model(model):
    count = len(model.head.center)
    found = model.sorting(["one"], np.full((1, count), count**-0.5, np.float32))
    assert np.isfinite(found.probabilities).all()
    assert found.predictions[0] in model.classes
    assert repr(model).encode()


def _use_table_model(model):
    rows = [
        {each.name: (each.levels or [value])[0] for each in model.inputs}
        for value in (None, 1.5, -1e308, "2020-01-07")
    ]
    found = model.predictor.predict_rows([*rows, dict.fromkeys(rows[0], "unheard of")])
    for values in (found.values, found.probabilities, found.low, found.high):
        assert values is None or np.isfinite(values).all()
    assert len(model.predictor.answers(found)) == 5
    assert repr(model).encode()
    json.dumps([model.importance, model.words], allow_nan=False)
    with contextlib.suppress(tt.TabtrainError):
        json.dumps([model.intercept, model.coefficients], allow_nan=False)
        json.dumps(model.coefficient_intervals)
    with contextlib.suppress(tt.TabtrainError):
        assert np.isfinite(model.why(rows[1]).base)
    with contextlib.suppress(tt.TabtrainError):
        assert model.with_threshold(budget=0.2).with_threshold(costs=(5, 1)).headline
    with contextlib.suppress(tt.TabtrainError):
        columns = {name: [row[name] for row in rows[:2]] * 20 for name in rows[0]}
        assert repr(model.evaluate(columns | {model.target: (model.classes or (1, 2))[:2] * 20}))


def _smaller(model):
    """One learner in each part, so that damage seldom lands among mere weights."""
    parts = [replace(part, learners=part.learners[:1]) for part in model.predictor.members]
    return replace(model, predictor=replace(model.predictor, members=tuple(parts)))


def _graph():
    """With two inputs, two outputs, a mask, a shared layer, an inner model and arithmetic."""
    words, numbers, shared = tt.Input((None,)), tt.Input((2,)), tt.Dense(2, "tanh")
    read = tt.LSTM(2)(tt.Embedding(3, 2, mask_zero=True)(words), initial_state=[numbers, numbers])
    joined = tt.Concatenate()([shared(read), tt.Sequential([shared])(numbers)[:, :1] * 2])
    model = keras.Model([words, numbers], {"one": tt.Dense(1, "sigmoid")(joined), "all": joined})
    model.compile("adam", {"one": "cross_entropy", "all": "mse"}, [1, 0.5], {"one": ["auc"]})
    return model


def current_files():
    """Models that use what the fixtures' version could not hold."""
    draw, rows = np.random.default_rng(0), 150
    mass, day = draw.lognormal(0, 2, rows), np.arange(rows).astype("datetime64[D]")
    cost = mass**0.7 * draw.lognormal(0, 0.3, rows)
    table = {
        "mass": mass,
        "day": list(map(str, day)),
        "took": [f"{row % 9}:{row % 60:02}:00" for row in range(rows)],
        "shop": [f"0{row % 12}" for row in range(rows)],
        "remark": [f"a {'dear' if e > 1 else 'cheap'} lot, number {n}" for n, e in enumerate(cost)],
    }
    models = [
        tt.train(table | {"y": cost}, "y", drop=["remark"]),
        tt.train(table | {"y": cost > 4}, "y", split_by="shop", budget=0.3),
        tt.train(table | {"y": np.digitize(cost, [0.5, 2])}, "y", task="classification"),
        tt.train(table | {"y": 2 * mass}, "y", model="linear", split_by="day"),
        tt.train(table | {"y": cost > 4}, "y", model="linear", drop=["remark"]),
    ]
    layers = [tt.Input((6, 6, 1)), tt.Conv2D(2, 3), tt.BatchNormalization(), tt.MaxPooling2D()]
    network = tt.Sequential([*layers, tt.Flatten(), tt.Dropout(0.1), tt.Dense(2)])
    network.compile(tt.Adam(tt.CosineDecay(0.01, 10)), "mse")
    network.fit(draw.normal(size=(8, 6, 6, 1)), np.zeros((8, 2)), epochs=1, verbose=0)
    with tempfile.TemporaryDirectory() as folder:
        pictures = tt.train(write_folder(Path(folder), range(6)), backbone="mobilenetv4")
    return [each.to_bytes() for each in (*map(_smaller, models), network, _graph(), pictures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--first-case", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error")
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    originals = [path.read_bytes() for path in FIXTURES] + current_files() * 8
    originals += [example(name, 1)[0].to_bytes() for name in NETWORKS]  # every kind of layer
    end, case, loaded, slowest = time.monotonic() + arguments.seconds, arguments.first_case, 0, 0
    while time.monotonic() < end:
        source, began = random.Random(case), time.process_time()
        damage = damage_bytes if case % 5 == 0 else damage_structure
        try:
            loaded += exercise(damage(source.choice(originals), source), exports=case % 20 == 1)
            slowest = max(slowest, time.process_time() - began)
            assert slowest < 2
        except Exception as error:
            error.add_note(f"Repeat with --first-case {case}")
            raise
        case += 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{case - arguments.first_case:,} cases, {loaded:,} loaded, the rest refused")
    print(f"slowest {slowest:.2f} s, peak memory {peak} MB")


if __name__ == "__main__":
    main()
