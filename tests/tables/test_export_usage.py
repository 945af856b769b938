"""The lines that `tabtrain export` prints run as they stand. tests/browser/ has JavaScript's."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.exports.examples import shown_inputs
from tabtrain.tables.form_values import typical_value

ODD_NAMES = ["prediction", "__proto__", 'say "{x}"\\', "größe</script>"]


def odd_model(columns=0, target="y"):
    """With names that need quoting, a date, a percentage, and some more columns."""
    draw, rows = np.random.default_rng(0), range(60)
    table = {name: [ODD_NAMES[(row + 1) % 3] for row in rows] for name in ODD_NAMES[3:]}
    table |= {name: draw.normal(size=60).round(2) for name in ODD_NAMES[:3]}
    table |= {"day": [f"2020-03-{1 + row % 28:02}" for row in rows]}
    table |= {"share": [f"{row % 9}%" for row in rows]}
    table |= {f"x{at}": draw.normal(size=60).round(2) for at in range(columns)}
    y = table["prediction"] + np.arange(60) % 9 + np.arange(60) % 28 / 9 + draw.normal(size=60)
    targets = {
        "y": y,
        "two": np.where(y > 5, "hi", "lo"),
        "three": np.array([*"abc"])[y.astype(int) % 3],
    }
    table[target] = targets[target]
    return tt.train(table, target, model="linear", keep=[*table][:-1], split_as="random", folds=2)


def example_row(model):
    shown = {each.name: typical_value(each) for each in shown_inputs(model)[0]}
    return dict.fromkeys(each.name for each in model.inputs) | shown


def printed_lines(capsys, model, to, out):
    model.save(source := Path(out).with_name("model.tabtrain"))
    assert main(["export", str(source), "--to", to, "--out", str(out)]) == 0
    return capsys.readouterr().err.partition("\n\n")[2]


@pytest.fixture
def output_of(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(model, to, out):
        exec(printed_lines(capsys, model, to, out), {})
        sys.modules.pop(Path(out).stem, None)
        return capsys.readouterr().out

    return run


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d+\.\d*(?:e[-+]\d+)?", text)]


@pytest.mark.parametrize("columns", [0, 20])
@pytest.mark.parametrize("out", ["odd_predictor.py", "my model.py"])
def test_python(output_of, columns, out):
    model = odd_model(columns)
    found = numbers_in(output_of(model, "python", out))
    assert found == pytest.approx([model.predict(example_row(model))])


@pytest.mark.parametrize("columns", [0, 20])
def test_onnx_of_a_table(output_of, columns):
    row = example_row(model := odd_model(columns))
    found = numbers_in(output_of(model, "onnx", "my model.onnx"))
    assert found == pytest.approx([model.predict(row), *model.ranges([row])[0]], rel=1e-6)


def test_onnx_of_a_network(output_of):
    model = tt.Sequential(
        [tt.Input((None, 3)), tt.GlobalAveragePooling1D(), tt.Dense(2, "sigmoid")]
    )
    assert numbers_in(output_of(model, "onnx", "net.onnx")) == [0.5, 0.5]


def test_only_a_web_page_takes_a_title(tmp_path, capsys):
    odd_model().save(source := tmp_path / "m.tabtrain")
    for to, status in (("html", 0), ("js", 1)):
        flags = ["--to", to, "--title", "Rent", "--out", str(tmp_path / to)]
        assert main(["export", str(source), *flags]) == status
    assert b"<title>Rent</title>" in (tmp_path / "html").read_bytes()
    assert "has no title" in capsys.readouterr().err
    assert not (tmp_path / "js").exists()


@pytest.mark.parametrize("to", ["html", "js"])
def test_an_export_replaces_only_its_own_kind(tmp_path, to):
    model, own, other = odd_model(), tmp_path / "own", tmp_path / "other"
    for _ in range(2):
        model.export(to, own)
    other.write_text(text := '<!doctype html>\n<html lang="en">' if to == "html" else "// Mine")
    with pytest.raises(tt.TabtrainError, match="force"):
        model.export(to, other)
    assert other.read_text() == text
