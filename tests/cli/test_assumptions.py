"""Assumptions and questions reach the commands, their JSON and Python, with options that work."""

import json
import pickle
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tabtrain as tt

LABEL = "Whole chain"
ODD_NAME = "-it's $ZIP"
LINEAR = ("--target", "sales", "--model", "linear")


@pytest.fixture
def shops(run):
    """It has a total, a sentinel, codes with leading zeros and an identifier."""
    draw = random.Random(0)
    cells = [(draw.randint(1, 9), draw.randint(1000, 9000)) for _ in range(90)]
    lines = [
        f"S{n:03},0{n % 3}12,{-999 if n % 30 == 7 else draw.randint(20, 60)},{staff},{sales}"
        for n, (staff, sales) in enumerate(cells)
    ]
    total = ",".join(map(str, map(sum, zip(*cells, strict=True))))
    header = f"shop,{ODD_NAME},age,staff,sales"
    Path("shops.csv").write_text("\n".join([header, *lines, f"{LABEL},,,{total}"]))
    return "shops.csv"


def assumed(printed):
    return {each["decision"]: each for each in json.loads(printed.out)["assumptions"]}


def test_each_printed_flag_reverses_its_assumption(run, shops):
    train = ("train", shops, *LINEAR, "--out", "m", "--json")
    printed = run(*train)
    found = assumed(printed)
    assert len(found) == 4
    assert assumed(run("inspect", shops, "--json")).keys() == {*[*found][:3]}
    for decision, each in found.items():
        assert printed.err.count(each["note"]) == 1
        flags = each["alternatives"][0]["flags"]
        assert flags in each["note"]
        assert decision not in assumed(run(*train, *shlex.split(flags)))


def test_a_clean_table_has_none(run):
    assert assumed(run("inspect", "sums.csv", "--json")) == {}


def test_predicting_names_only_flags_that_it_takes(run, shops):
    run("train", shops, *LINEAR, "--out", "m")
    run("export", "m", "--to", "python", "--out", "script.py")
    found = assumed(run("evaluate", "m", shops, "--json"))
    assert "total" in [each["topic"] for each in found.values()]
    assert "--keep shop" not in run("predict", "m", shops).err
    for each in found.values():
        run("evaluate", "m", shops, *shlex.split(each["alternatives"][0]["flags"]))
    flags = ("--keep-rows", "92", "--kind", "shop=text")
    script = subprocess.run(
        [sys.executable, "script.py", shops, *flags], capture_output=True, text=True, check=True
    )
    assert script.stdout == run("predict", "m", shops, *flags).out


def test_a_question_names_its_flags_and_writes_nothing(run):
    lines = [f"{n % 12 + 1}/{n % 7 + 1}/2024,{n * 7 % 30}" for n in range(30)]
    Path("days.csv").write_text("\n".join(["day,sales", *lines]))
    train = ("train", "days.csv", *LINEAR, "--out", "m", "--json")
    printed = run(*train, status=1)
    assert (printed.out, Path("m").exists()) == ("", False)
    assert "(--date-order dmy)" in printed.err
    run(*train, "--date-order", "dmy")


def test_nothing_is_asked_about_a_column_that_the_model_does_not_use(run):
    run("train", "sums.csv", "--target", "total", "--model", "linear", "--out", "m")
    Path("new.csv").write_text("day,id,a,b\n3/4/2024,3,3,2\n5/6/2024,4,4,2\n")
    assert "--date-order" not in run("predict", "m", "new.csv").err


def test_each_of_a_models_assumptions_is_reversed_by_its_keywords(shops):
    model = tt.train(shops, "sales", model="linear")
    assert len(model.assumptions) == 4
    assert set(model.assumptions) <= set(model.notes)
    for each in model.assumptions:
        again = tt.train(shops, "sales", model="linear", **each.alternatives[0].keywords)
        assert each not in again.assumptions
    assert tt.fill(shops, "sales", model="linear").model.assumptions == model.assumptions


def test_a_model_file_keeps_no_assumption_that_quotes_a_row(shops):
    model = pickle.loads(pickle.dumps(tt.train(shops, "sales", model="linear")))
    assert any(LABEL in each.decision for each in model.assumptions)
    model.save("m")
    assert LABEL.encode() not in Path("m").read_bytes()
    (kept,) = tt.load("m").assumptions
    assert (kept.topic, kept.alternatives[0].keywords) == ("left out", {"keep": "shop"})
