import csv
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.exports.python import to_python
from tabtrain.exports.spreadsheet import predictions_csv
from tabtrain.exports.tfjs import to_tfjs, to_tfjs_zip
from tabtrain.steps import finish
from tabtrain.tables.reading import read_text, table_from_columns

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


def test_the_csv_keeps_every_row_and_runs_no_formula():
    model = tt.train({"x": range(-9, 9), "y": ["=low"] * 9 + ["-1"] * 9}, "y", model="linear")
    text = 'x,@note,prediction\n-5,=1+1,a\n+7,"-1,5",b\n,-2+3,c\n-1e1,"+cmd|\n",d\n'
    data, _ = finish(predictions_csv(model, read_text(text, model.read_options())))
    header, *rows = csv.reader(io.StringIO(data.decode()))
    assert header[:4] == ["x", "'@note", "prediction_input", "prediction"]
    assert header[4:] == ["probability_-1", "probability_=low", "prediction_flags"]
    assert [row[0] for row in rows] == ["-5", "+7", "", "-1e1"]
    assert [row[1].strip() for row in rows] == ["'=1+1", "-1,5", "'-2+3", "'+cmd|"]
    assert [row[3] for row in rows[:2]] == ["'=low", "-1"]
    assert [row[-1] for row in rows[1:3]] == ["", "x is empty"]


def test_the_tfjs_metadata_and_weights_reproduce_the_model(trained):
    model = trained("network")
    files = to_tfjs(model)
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
    assert zipfile.ZipFile(io.BytesIO(to_tfjs_zip(model))).read("model.json") == files["model.json"]


def test_a_blend_is_refused_for_tfjs(trained):
    with pytest.raises(tt.TabtrainError, match="model='network'"):
        to_tfjs(trained("auto"))


def test_a_carriage_return_starts_no_row_and_accents_are_marked():
    model = tt.train({"x": range(9), "y": range(9)}, "y")
    table = table_from_columns({"x": [2], "note": ["é\r=1+1"]})
    data, _ = finish(predictions_csv(model, table, ranges=False, flags=False))
    assert data.decode() == '\ufeffx,note,prediction\n2,"é\r=1+1",2\n'
