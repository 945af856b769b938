import io
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.exports.python import runtime_sources, to_python
from tabtrain.modelfile.export_formats import EXPORTS

ONLY_NUMPY = """
import json, sys
sys.modules.update(dict.fromkeys(["tabtrain", "pandas", "bs4", "scipy"]))
import exported
print(json.dumps([getattr(exported, name)(json.load(open("rows.json"))) for name in sys.argv[1:]]))
"""
AWKWARD = ['"""\nraise SystemExit(3)\n"""', "back\\slash'{0}", "</script>é\u202e漢"]


def run_script(model, folder, rows, *functions):
    (folder / "exported.py").write_text(to_python(model), encoding="utf-8")
    (folder / "rows.json").write_text(json.dumps(rows))
    command = [sys.executable, "-W", "error", "-c", ONLY_NUMPY, *functions]
    return json.loads(subprocess.check_output(command, cwd=folder))


def test_the_script_predicts_numbers_from_raw_values(trained, shop, tmp_path):
    model, rows = trained("auto"), shop(20, seed=2)
    rows["size"][0], rows["colour"][1], rows["day"][2] = "$1.50", "green", "3 Feb 2020"
    values, ranges, flags = run_script(model, tmp_path, rows, "predict", "ranges", "flags")
    assert values == pytest.approx(model.predict(rows), rel=1e-11)
    assert ranges == pytest.approx(model.ranges(rows), rel=1e-11)
    assert flags[1] == ["colour has a value not learned in training"]
    (tmp_path / "one.csv").write_text("day,colour,size\n2020-01-05,red,2\n")
    printed = subprocess.check_output([sys.executable, "exported.py", "one.csv"], cwd=tmp_path)
    expected = model.predict(tmp_path / "one.csv")[0]
    assert printed.split() == [b"day,colour,size,prediction", b"2020-01-05,red,2,%.12g" % expected]


def test_names_stay_text_in_the_script(tmp_path):
    table = {AWKWARD[0]: AWKWARD * 10, AWKWARD[1]: AWKWARD[::-1] * 10}
    model = tt.train(table, AWKWARD[1], model="network")
    labels, chances = run_script(model, tmp_path, table, "predict", "probabilities")
    assert labels == model.predict(table).tolist()
    assert chances[0] == pytest.approx(model.probabilities({AWKWARD[0]: AWKWARD[0]}))


def test_each_module_keeps_its_own_names_in_the_script(trained, monkeypatch):
    """A private name that two modules share once changed a probability."""
    model, row = trained("linear", "grade"), {"size": 4, "colour": "red", "day": "2020-01-07"}
    clash = "\nLARGEST_OUTPUT = 0.1\nnp = None\n"
    sources = dict(runtime_sources())
    sources["tabtrain.exports.script"] += clash
    monkeypatch.setattr("tabtrain.exports.python.runtime_sources", lambda: sources)
    script = {"__name__": "clashing"}
    exec(to_python(model), script)
    assert script["probabilities"](row) == model.probabilities(row)
    assert type(script["MODEL"].predictor) is not type(model.predictor)


def test_the_runtime_imports_only_numpy_and_no_training_code():
    sources = runtime_sources()
    imported = {
        name.partition(".")[0]
        for text in sources.values()
        for name in re.findall(r"^ *(?:from (?=\S+ import)|import )([\w.]+)", text, re.MULTILINE)
    }
    detectors = {"bs4", "chardet"}  # of encodings, which the script has named instead
    assert imported - sys.stdlib_module_names - detectors == {"numpy", "tabtrain", "tabtrain_simd"}
    assert not [name for name in sources if re.search(r"tensor|fitting|evaluation", name)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PK\3\4\xff\0", b"damaged"), (b"day,size\n2020-01-01,2\n", b"'colour'"), (b"", b"empty")],
)
def test_the_script_says_which_files_it_cannot_read(trained, tmp_path, content, cause):
    trained("linear").export("python", tmp_path / "exported.py")
    (tmp_path / "rows").write_bytes(content)
    done = subprocess.run(
        [sys.executable, "exported.py", "rows"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert cause in done.stderr


def test_the_tfjs_metadata_and_weights_reproduce_the_model(trained, tmp_path):
    model = trained("network")
    model.export("tfjs", tmp_path / "new" / "folder")
    files = {path.name: path.read_bytes() for path in (tmp_path / "new" / "folder").iterdir()}
    document = json.loads(files["model.json"])
    metadata = document["userDefinedMetadata"]["tabtrain"]
    row = {"size": 4.0, "colour": "tan", "day": 18_268}  # a Tuesday
    values = []
    for each in metadata["features"]:
        cell = 1 if "calendar" in each else row[each["column"]]
        if "level" in each:
            values.append(cell == each["level"])
        else:
            values.append(
                np.clip((cell - each["center"]) / each["scale"], each["low"], each["high"])
            )
    weights = io.BytesIO(files["weights.bin"])
    for layer in document["modelTopology"]["config"]["layers"]:
        units = layer["config"]["units"]
        kernel = np.frombuffer(weights.read(4 * len(values) * units), "<f4").reshape(-1, units)
        values = values @ kernel + np.frombuffer(weights.read(4 * units), "<f4")
        values = np.maximum(values, 0) if layer["config"]["activation"] == "relu" else values
    predicted = values[0] * metadata["target"]["scale"] + metadata["target"]["center"]
    assert predicted == pytest.approx(model.predict(row | {"day": "2020-01-07"}))
    archive = zipfile.ZipFile(io.BytesIO(EXPORTS["tfjs"].download(model)))
    assert {name: archive.read(name) for name in archive.namelist()} == files


def test_a_blend_is_refused_for_tfjs(trained):
    with pytest.raises(tt.TabtrainError, match="model='network'"):
        EXPORTS["tfjs"].download(trained("auto"))
