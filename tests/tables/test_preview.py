import numpy as np
import pytest

import tabtrain as tt
from tabtrain.tables.preview import histogram, infer_task, role
from tabtrain.tables.reading import read_text, table_from_columns
from tabtrain.tables.splitting.choosing import infer_split

COUNT = list(range(1, 61))
NOISE = [(n * 37) % 11 + 0.5 for n in COUNT]


def column(values, name="c"):
    return table_from_columns({name: values})[name]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("year", [1960 + n for n in COUNT], None),
        ("bytes", [10**9 + n * n for n in COUNT], None),
        ("age", [20 + n * n % 47 for n in COUNT], None),
        ("refractive index", [1 + n / 100 for n in COUNT], None),
        ("zip", [f"0213{n % 3}" for n in COUNT], None),
        ("PassengerId", COUNT, "identifier"),
        ("id", [9000 + n * 37 % 71 for n in COUNT], "identifier"),
        ("Unnamed: 0", [n - 1 for n in COUNT], "identifier"),
        ("ticket", [f"T{n}x" for n in COUNT], "identifier"),
        ("remark", [f"seen on visit {n} only" for n in COUNT], "free text"),
        ("flat", [7] * 60, "constant"),
        ("nothing", [None] * 60, "empty"),
    ],
)
def test_roles(name, values, reason):
    table = table_from_columns({name: values, "other": NOISE[::-1], "y": NOISE})
    assert role(table, table[name], tt.Recipe("y")).reason == reason
    assert role(table, table[name], tt.Recipe("y", keep=name)).use == "input"
    assert role(table, table[name], tt.Recipe("y", drop=name)).reason == "dropped"


def test_a_row_number_beside_a_date_is_left_out():
    table = read_text("n,date,y\n" + "".join(f"{n},2020-01-{n:02},{n % 7}\n" for n in range(1, 29)))
    assert [role(table, each).reason for each in table.columns] == ["identifier", None, None]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0, 1] * 10, "classification"),
        ([3, 1, 2] * 10, "classification"),
        ([True, False] * 10, "classification"),
        (list(range(10)) * 20, "classification"),
        ([3, 4, 5, 5, 5, 6, 6, 6, 7, 8] * 20, "regression"),
        ([5, 7, 9], "regression"),
        (NOISE, "regression"),
    ],
)
def test_task(values, task):
    assert infer_task(column(values)) == task


def test_numbers_are_classes_if_their_order_means_nothing_to_the_other_columns():
    random = np.random.default_rng(0)
    codes = random.choice(7, 600, p=[0.3, 0.3, 0.1, 0.1, 0.1, 0.05, 0.05])
    noise = random.normal(size=(3, 600))
    for means, task in (
        (random.normal(0, 2, (3, 7)), "classification"),
        (np.arange(21).reshape(3, 7) ** 2 / 20, "regression"),
        (np.zeros((3, 7)), "regression"),
    ):
        table = table_from_columns(
            {**dict(zip("abc", means[:, codes] + noise, strict=True)), "class": codes}
        )
        assert infer_task(table["class"], table) == task


def test_kind_of_split():
    assert infer_split(column(["2020-01-01", "2020-01-02"] * 5)) == "time"
    assert infer_split(column([2007, 2008, 2009] * 5)) == "time"
    assert infer_split(column([7, 8, 9] * 5, "year")) == "group"
    assert infer_split(column(["a", "b"] * 5)) == "group"


def test_histograms():
    assert histogram(column([1, 1, 3, None])).counts == (2, 0, 1)
    spread = histogram(column([0.0, 0.5, 4.0]), bins=2)
    assert (spread.counts, spread.edges) == ((2, 1), (0, 2, 4))
    levels = histogram(column(["a", "b", "b", "c", "c"] * 3), bins=2)
    assert (levels.labels, levels.counts) == (("b", "c"), (6, 6))
    for extreme in ([-1.7e308, 1.7e308], [1e300, 1e300], [0, 5e-324]):
        found = histogram(column(extreme))
        assert sum(found.counts) == 2
        assert np.isfinite(found.edges).all()
