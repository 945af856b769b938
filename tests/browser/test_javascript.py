"""The exported module gives what Python gives, in Chromium and in Node."""

import ast
import csv
import random
import shutil
import zipfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.exports.javascript import to_javascript
from tabtrain.exports.javascript.literals import literal
from tabtrain.tables.parsing.formats import EDITION, ColumnFormat
from tabtrain.tables.predicting.inputs import FLAG_WORDS, Input
from tabtrain.tables.predicting.text import tokens_of
from tests.browser.javascript_support import (
    PREDICT_EACH,
    in_chromium,
    in_node,
    largest_difference,
    plain_rows,
)
from tests.tables.test_onnx import with_every_margin

TESTS = Path(__file__).parents[1]
RELEASED = sorted(TESTS.glob("modelfile/fixtures/version-1/*.tabtrain"))
VERSION_2 = zipfile.Path(TESTS / "modelfile/fixtures/version-2.zip")


@pytest.fixture(scope="module")
def chromium(browser):
    page = browser.new_page()
    yield partial(in_chromium, page)
    page.close()


@pytest.fixture(params=["chromium", "node"])
def run(request):
    if request.param == "node" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    return in_node if request.param == "node" else request.getfixturevalue("chromium")


def assert_same(run, model, rows):
    assert largest_difference(model, rows, run(to_javascript(model), PREDICT_EACH, rows)) < 1e-8


def orders(rows, seed=0):
    """Every kind of column, as people type it."""
    draw = np.random.default_rng(seed)
    cost, share, day = (
        draw.lognormal(7, 1, rows),
        draw.uniform(0, 90, rows),
        draw.integers(0, 700, rows),
    )
    mood, town = draw.integers(0, 3, rows), draw.integers(0, 45, rows)
    days = (np.datetime64("2022-01-01") + day).tolist()
    spend = (
        np.log(cost) + share / 30 + 2 * mood + (day % 7 == 0) + town % 3 + draw.normal(size=rows)
    )
    words = np.array(["Straße was AWFUL", "it is fine, I guess", "great 😀 好"])[mood]
    return {
        "cost": [None if at % 13 == 0 else f"€{each:,.2f}" for at, each in enumerate(cost)],
        "share": [f"{each:.1f}%" for each in share],
        "day": [f"{each:%d/%m/%Y}" for each in days],
        "wait": [f"{each % 5}:{each % 60:02}:00" for each in day],
        "town": [f"town {each}" for each in town],
        "size": draw.choice(["small", "medium", "large"], rows).tolist(),
        "paid": draw.choice(["yes", "no", ""], rows).tolist(),
        "note": [f"{each} for the order number {at * 997}" for at, each in enumerate(words)],
        "spend": spend.round(2).tolist(),
        "grade": np.array(["low", "mid", "top"])[np.digitize(spend, [10.5, 12.5])].tolist(),
        "big": (spend > 12).tolist(),
    }


@cache
def trained(target, kind="auto"):
    table = orders(200)
    return tt.train(table, target, model=kind, inputs=[*table][:8], split_as="random", folds=2)


def new_orders():
    rows = plain_rows(orders(60, seed=1))
    odd = {
        "cost": [1e9, -3, "1.234,50 €", "$5", "(€20)", "n/a", "soon", 0],
        "share": [0.25, "25 %", "12,5%", "<1%"],
        "day": ["2031-02-28T13:30:00+02:00", "3 March 2022", 44700, "31/02/2022", "03/04/22"],
        "wait": ["90 min", 600, "12:30"],
        "town": ["TOWN  7 ", "nowhere", 7, ""],
        "paid": [True, "N", 1, "perhaps"],
        "note": ["", "ʘʘʘ", "STRASSE " * 2000, 12345],
    }
    rows += [rows[1] | {name: value} for name, values in odd.items() for value in values]
    blank = dict.fromkeys(rows[0])
    loose = {name.upper() + " ": value for name, value in rows[2].items()}
    return [*rows, blank, blank | {"town": "nowhere", "note": "ʘ"}, loose]


@pytest.mark.parametrize("target", ["spend", "grade", "big"])
def test_the_default_model_on_every_kind_of_column(run, target):
    model = trained(target)
    assert {each.format.kind for each in model.inputs} == {"number", "date", "category", "text"}
    assert_same(run, model, new_orders())


def test_trees_a_threshold_and_every_part_of_a_range(run):
    assert_same(run, trained("grade", "trees"), new_orders())
    assert_same(run, trained("big").with_threshold(0.05), new_orders())
    assert_same(run, with_every_margin(trained("spend")), new_orders())


def test_a_model_that_is_too_small_for_ranges(chromium):
    model = tt.train({"x": [1, 2, 3, 4], "y": [2, 4, 6, 9]}, "y")
    assert_same(chromium, model, [{"x": 2.5}, {"x": None}])


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_released_models_with_every_activation(chromium, path):
    lines = path.with_name("rows.csv").read_text(encoding="utf-8").splitlines()
    assert_same(chromium, tt.load(path), list(csv.DictReader(lines, delimiter=";")))


def test_released_models_of_version_2(chromium):
    lines = (VERSION_2 / "rows.csv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(lines))
    models = [tt.load(path.read_bytes()) for path in (VERSION_2 / "table").iterdir()]
    assert len(models) == 10
    for model in models:
        assert_same(chromium, model, rows)


def test_an_empty_leaf_takes_one_character_whatever_its_sign():
    leaves = np.array([0.1, *[-0.0] * 1000], np.float32)
    assert len(literal(leaves)) < 1100


def test_what_cannot_be_read_is_refused_by_name(run):
    model = tt.train({"day": [f"2020-01-{n:02}" for n in range(1, 21)], "y": range(20)}, "y")
    for row in ({"day": "03/04/2020"}, {"date": "2020-01-01"}):
        with pytest.raises(tt.TabtrainError) as refusal:
            model.predict(row)
        assert run(to_javascript(model), PREDICT_EACH, [row]) == [{"error": str(refusal.value)}]
    function = f"(module) => ({PREDICT_EACH})(module, [[], {{ day: new Date() }}, {{ day: [] }}])"
    one, date, array = (each["error"] for each in run(to_javascript(model), function, None))
    assert "one row" in one
    assert date.startswith("In column 'day', a Date's")
    assert array.startswith("In column 'day', the value must be")


def test_names_stay_text(run):
    names = ["__proto__", '</script>"`${x}\\', "constructor", "größe\u2028<!--"]
    table = {name: [names[(row + at) % 4] for row in range(40)] for at, name in enumerate(names)}
    model = tt.train(table | {"y": table["constructor"]}, "y", model="linear", keep=names)
    assert [each.name for each in model.inputs][:3] == names[:3]
    assert_same(run, model, plain_rows(table)[:4])


@cache
def spellings():
    """Every short text in the reader's own tests, so a new spelling comes here by itself."""
    found = set()
    for path in TESTS.glob("tables/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.update(each for each in node.value.split("|") if len(each) < 40)
    draw, texts = random.Random(0), sorted(found)
    numeric = [text for text in texts if any(map(str.isdigit, text))]
    for text in draw.choices(numeric, k=1500):
        at = draw.randrange(len(text))
        texts.append(
            text[:at] + draw.choice("0129.,-+ :/%€k(\xa0٣") + text[at + draw.randrange(2) :]
        )
    words = [text for text in texts if not any(map(str.isdigit, text)) and text.isascii()]
    others = [0, -200, 1.5, 1e-7, 44_000.5, 20200131, 20200231, 202001312359, 1.6e9, True, None]
    return [*sorted({*texts} - {*words[60:]} | {"Na", "NA", "aa", "AA", "Ja", "ẞΣ."}), *others]


_number, _date = (partial(ColumnFormat, kind, edition=EDITION) for kind in ("number", "date"))
FORMATS = [
    ColumnFormat("number"),
    _number(magnitudes=(3, 4), missing=("-200", "none at all")),
    _number(decimal=",", currency="€", millions=True),
    _number(decimal=".", percent=True, footnotes=True),
    _number(unit="kg"),
    _number(clock="h:mm"),
    _number(clock="m:ss"),
    ColumnFormat("date", date_order="dmy"),
    ColumnFormat("date", date_order="ymd", edition=2),
    _date(),
    _date(date_order="mdy", first_year=1930),
    ColumnFormat("category", yes_no=True, kept=("Na",), missing=("1",)),
    ColumnFormat("category", cased=("aa",), padded=True),
]


def python_reads(each, value):
    try:
        cells, flags = each.read([value])
    except tt.TabtrainError:
        return "refused"
    return [None if np.isnan(cells[0]) else cells[0], FLAG_WORDS[flags[0]]]


@pytest.mark.parametrize("form", FORMATS, ids=map(str, range(len(FORMATS))))
def test_every_spelling_is_read_to_the_same_bits(chromium, form):
    values = spellings()
    levels = tuple(each for each in values[::2] if isinstance(each, str))
    column = Input("x", form, levels if form.kind == "category" else (), low=0, high=20_000)
    model = tt.train({"x": range(9), "y": range(9)}, "y", model="linear")
    model = replace(model, predictor=replace(model.predictor, inputs=(column,)))
    reader = """export function read(value) {
      try { const flag = readInput(INPUTS[0], value); return [CELLS.data[0], flag]; }
      catch (error) { if (/ambiguous/.test(error)) return "refused"; throw error; }
    }"""
    found = chromium(to_javascript(model) + reader, "({ read }, all) => all.map(read)", values)
    found = [[float(e[0]), e[1]] if isinstance(e[0], int) else e for e in found]  # as in JavaScript
    pairs = zip(values, found, map(partial(python_reads, column), values), strict=True)
    wrong = [(value, a, b) for value, a, b in pairs if a != b]
    assert wrong == []


def test_texts_have_the_same_tokens(chromium):
    texts = [each for each in spellings() if isinstance(each, str)] + ["😀" * 10_050]
    source = to_javascript(trained("spend")) + "export { tokensOf };"
    found = chromium(source, "({ tokensOf }, all) => all.map((each) => [...tokensOf(each)])", texts)
    assert found == [list(tokens_of(text)) for text in texts]
