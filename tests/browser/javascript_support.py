"""Runs an exported module in Chromium or in Node, and holds its answers to Python's."""

import json
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np

PREDICT_EACH = """(module, rows) => rows.map((row) => {
  try { return module.predict(row); } catch (error) { return { error: error.message }; }
})"""


def in_chromium(page, source, function, argument):
    """What `function` gives for the module and the argument. Values travel as JSON."""
    run = f"""async ([source, argument]) => {{
      const url = URL.createObjectURL(new Blob([source], {{ type: "text/javascript" }}));
      return JSON.stringify(({function})(await import(url), JSON.parse(argument)));
    }}"""
    return json.loads(page.evaluate(run, [source, json.dumps(argument)]))


def in_node(source, function, argument):
    run = f"""import * as module from "./model.mjs"; import {{ readFileSync }} from "node:fs";
    console.log(JSON.stringify(({function})(module, JSON.parse(readFileSync(0, "utf8")))));"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mjs").write_text(source, encoding="ascii")
        command = ["node", "--input-type=module", "--eval", run]
        given = json.dumps(argument).encode()
        return json.loads(subprocess.check_output(command, input=given, cwd=folder))


def plain_rows(columns):
    """As JSON can hold them."""

    def plain(value):
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and math.isnan(value) else value

    rows = zip(*(columns[name] for name in columns), strict=True)
    return [dict(zip(columns, map(plain, row), strict=True)) for row in rows]


def largest_difference(model, rows, answers):
    """Relative for numbers above 1, and otherwise absolute. Classes and flags must be equal."""
    found = model.predictions(rows)
    assert [each["flags"] for each in answers] == list(map(found.notes, range(len(rows))))
    expected = {"prediction": found.values, "low": found.low, "high": found.high}
    if model.classes:
        labels = model.predictor.answers(found).tolist()
        assert [(type(e["prediction"]), e["prediction"]) for e in answers] == [
            (type(label), label) for label in labels
        ]
        assert {(each["low"], each["high"]) for each in answers} == {(None, None)}
        answers = [each["probabilities"] for each in answers]
        expected = dict(zip(model.classes, found.probabilities.T, strict=True))
    differences = []
    for key, values in expected.items():
        given = [each[key] for each in answers]
        if values is None:
            assert set(given) == {None}
        else:
            differences.append(np.abs(given - values) / np.maximum(np.abs(values), 1))
    return float(np.max(differences))
