import errno
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt
from tabtrain.modelfile.envelope import checksum
from tabtrain.stats.splits import Split
from tests.fuzz.model_file import FIXTURES, damage_bytes, damage_structure, exercise

# Never regenerate these files: they prove that what users saved still opens.
FOLDER = Path(__file__).parents[1] / "modelfile" / "fixtures"
EXPECTED = json.loads((FOLDER / "version-1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_version_1_files_open_whole(name):
    model, expected = tt.load(FOLDER / name), EXPECTED["models"][name]
    found = model.predictions(EXPECTED["rows"])
    numbers = (
        found.class_probabilities()
        if model.classes
        else np.column_stack([found.values, found.ranges()])
    )
    assert numbers == pytest.approx(np.array(expected["numbers"]), rel=1e-6)
    assert (model.kind, model.scores.rows) == (expected["kind"], expected["test_rows"])


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(
    st.lists(st.floats(allow_infinity=False) | st.none(), min_size=12, max_size=12),
    st.lists(st.text(max_size=6), min_size=3, max_size=3),
    st.sampled_from(["linear", tt.Network((3,), "tanh", epochs=1, dropout=0.1)]),
    st.sampled_from([[0.5, 2, -7], ["a", "b", "c"], [0, 1, 1]]),
)
def test_any_model_reads_back_the_same(numbers, words, kind, targets):
    table = {"n": numbers, "w": words * 4, "k": range(12), "y": targets * 4}
    model = tt.train(table, "y", model=kind, allow_ambiguous=True)
    loaded = tt.load(model.to_bytes())
    assert (loaded.recipe, loaded.scores, loaded.inputs) == (
        model.recipe,
        model.scores,
        model.inputs,
    )
    assert loaded.predict(table).tolist() == model.predict(table).tolist()


@pytest.mark.parametrize("path", FIXTURES[::4], ids=lambda path: path.stem)
def test_damage_is_refused_or_harmless(path):
    data, source = path.read_bytes(), random.Random(0)
    assert {exercise(damage_structure(data, source)) for _ in range(40)} == {True, False}
    for _ in range(30):
        if exercise(damaged := damage_bytes(data, source)):
            assert tt.load(damaged).to_bytes() == tt.load(data).to_bytes()


def test_refusals_name_their_cause(trained):
    data = trained("linear").to_bytes()
    for damaged, cause in (
        (data.replace(b'"version":2', b'"version":3'), "version 3, newer"),
        (data.replace(b'"kind":"table"', b'"kind":"os"'), "the kind is wrong"),
        (data.replace(b'"seed":0', b'"seed":1'), "checksum"),
        (data[:500], "cut short"),
        (b"a,b\n1,2\n", "not a Tabtrain model"),
        (b"", "not a Tabtrain model"),
        (b"[]," * 2_000_000, "too large"),
    ):
        with pytest.raises(tt.TabtrainError, match=cause):
            tt.load(damaged)


@pytest.mark.parametrize("kind", ["group", "time"])
def test_a_split_must_name_its_column(trained, kind):
    named = replace(trained("linear"), split=Split(kind, ("shop",)))
    document = json.loads(named.to_bytes())
    assert "shop" in tt.load(json.dumps(document).encode()).sentences.split
    document["model"]["split"]["columns"] = []
    document["checksum"] = checksum(document["model"])
    with pytest.raises(tt.TabtrainError, match="the split is wrong"):
        tt.load(json.dumps(document).encode())


def test_a_file_that_would_not_open_is_not_written(trained):
    with pytest.raises(tt.TabtrainError, match="not finite"):
        replace(trained("linear"), term_margins=np.array([np.inf])).to_bytes()


def test_a_reformatted_file_opens(trained):
    data = trained("linear").to_bytes()
    text = json.dumps(json.loads(data), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert tt.load(text.encode("utf-8-sig")).coefficients == tt.load(data).coefficients


def test_left_out_columns_leave_no_values_in_the_file(shop):
    table = shop(60) | {"name": [f"SECRET {n}" for n in range(60)]}
    assert b"SECRET" not in tt.train(table, "price", model="linear").to_bytes()


def test_a_full_disk_leaves_the_old_file(trained, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    trained("linear").save(path := tmp_path / "model")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tt.TabtrainError, match="No space left"):
        trained("network").save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert tt.load(path).kind == "linear"
