"""Totals are proved by their sums, and by nothing else."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabtrain.assumptions import AmbiguousError
from tabtrain.tables.reading import ReadOptions, read_text


def amounts(count, columns=2, seed=0):
    rng = random.Random(f"{seed} {count}")
    return np.array([[rng.randint(100, 9999) / 100 for _ in range(columns)] for _ in range(count)])


def data(numbers):
    return [(False, row) for row in numbers]


def total(*groups):
    return [(True, np.vstack(groups).sum(0))]


def text_of(rows, label="Razem", unit=1):
    header = ",".join(["item", *(f"v{at}x" for at in range(len(rows[0][1])))])
    lines = [
        ",".join([label if is_total else "kale", *(f"{value * unit:.12g}" for value in values)])
        for is_total, values in rows
    ]
    return "\n".join([header, *lines])


def assert_read(rows, **spelling):
    wanted = [number for number, (is_total, _) in enumerate(rows, 2) if not is_total]
    assert read_text(text_of(rows, **spelling)).row_numbers.tolist() == wanted


def arrangements(a, b, c, d):
    groups, whole = (a, b, c, d), total(a, b, c, d)
    below = [data(each) + total(each) for each in groups]
    every = data(np.vstack(groups))
    return {
        "none": every,
        "last": every + whole,
        "first": whole + every,
        "sorted into the middle": every[:3] + whole + every[3:],
        "subtotals": [row for each in below for row in each] + whole,
        "pivot": [row for each in groups for row in total(each) + data(each)] + whole,
        "nested": [*below[0], *below[1], *total(a, b), *below[2], *below[3], *total(c, d), *whole],
        "statistics": every
        + [(True, each(np.vstack(groups), 0).round(2)) for each in (np.min, np.mean, np.std)],
    }


ARRANGEMENTS = arrangements(*(amounts(count) for count in (4, 1, 6, 3)))


@pytest.mark.parametrize("name", ARRANGEMENTS)
@pytest.mark.parametrize("label", ["Razem", "kale", "合计", ""])
def test_totals_are_found_wherever_they_stand_and_whatever_they_are_called(name, label):
    assert_read(ARRANGEMENTS[name], label=label)


@pytest.mark.parametrize("sizes", [(5, 7, 900, 600), (1200, 700, 900, 600)])
@pytest.mark.parametrize("name", ["none", "last", "subtotals", "pivot", "statistics"])
def test_totals_in_a_long_table(name, sizes):
    assert_read(arrangements(*(amounts(count) for count in sizes))[name])


@pytest.mark.parametrize(
    "text",
    [
        "item,cost\nRent,1240\nFood,455\nCar,310\nAll,2005",
        "item,share\nRent,47.2\nFood,31.4\nCar,21.5\nAll,100",
        "item,n,rate\nRent,124,0.52\nFood,45,0.31\nCar,31,0.9\nAll,200,0.53",
        "year,cost\n2020,1240\n2021,455\n2022,310\nAll,2005",
        "item,cost,so far\nRent,1240,1240\nFood,455,1695\nCar,310,2005\nAll,2005,",
        "item\tcost\nRent\t1.240\nFood\t2.455\nCar\t3.310\nAll\t7.005",
    ],
)
def test_a_short_table_loses_its_total(text):
    table = read_text(text, ReadOptions(allow_ambiguous=True))
    assert table.skipped == ((5, "a total"),)


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3],
        [1000, 2000, 3000],
        [1, 1, 2, 3, 1, 0, 8],
        [137, 245, 382, 627, 1009, 1636, 2645],
        [137, 137, 274, 548, 1096, 2192],
        [10, 25, 35] * 40,
        [912345.67, 3, 912345.67],
        np.cumsum(amounts(30, 1)),
        np.log([2, 3, 6, 1, 2, 2, 4, 3, 3, 9] * 5),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_coincidences_prove_nothing(values, order):
    assert_read(data([[value, value * 2.5] for value in values[::order]]))


@pytest.mark.parametrize("last", ["Total,6,", "Total,999,"])
def test_a_label_turns_weak_evidence_into_a_question(last):
    text = f"item,n,note\nRent,1,a\nFood,3,b\nCar,2,a\n{last}"
    with pytest.raises(AmbiguousError) as raised:
        read_text(text)
    answers = raised.value.ambiguities[0].answers
    assert [read_text(text, ReadOptions(**each.options)).rows for each in answers] == [3, 4]
    assert read_text(text.replace("Total", "Fuel")).rows == 4


def test_a_label_alone_drops_nothing():
    kinds = ["Repair", "Total loss", "Subtotal loss", "Grand total loss"]
    lines = [f"{kinds[n % 4]},{(n * 37 % 101 + 9) * (1 + n % 4 * 20)}," for n in range(24)]
    table = read_text("\n".join(["outcome,payout,notes", *lines]))
    assert (table.rows, table.assumptions) == (24, ())


def test_a_total_stays_proved_when_the_user_skips_one_of_its_rows():
    table = read_text(text_of(ARRANGEMENTS["last"]), ReadOptions(skip_rows=3))
    assert table.skipped == ((3, "your choice"), (16, "a total"))


NAMES = ["Total", "Subtotal", "Average", "Source", "Printed", "Summe", "kale", "Notes", "count"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 10**6),
    name=st.sampled_from([*ARRANGEMENTS]),
    unit=st.sampled_from([1, 1000, 0.001, 2.54, 1 / 2.20462]),
)
def test_names_units_and_order_do_not_change_the_rows_read(seed, name, unit):
    rng = random.Random(seed)
    groups = [amounts(count, 3, seed) for count in (4, 5, 6, 3)]
    groups = [each[rng.sample(range(len(each)), len(each))] for each in rng.sample(groups, 4)]
    rows, order = arrangements(*groups)[name], rng.sample(range(4), 4)
    kinds = rng.sample(NAMES, 3)
    cells = [[rng.choice(kinds), *(f"{v * unit:.12g}" for v in values)] for _, values in rows]
    lines = [",".join(row[at] for at in order) for row in [rng.sample(NAMES, 4), *cells]]
    table = read_text("\n".join(lines), ReadOptions(allow_ambiguous=True))
    assert table.row_numbers.tolist() == [n for n, row in enumerate(rows, 2) if not row[0]]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10**6), count=st.integers(8, 40), blanks=st.sampled_from([0, 0.2]))
def test_a_clean_table_loses_no_row_in_any_order(seed, count, blanks):
    rng = random.Random(seed)
    kinds, order = rng.sample(NAMES, 3), rng.sample(range(4), 4)
    rows = [
        [f"{rng.choice(NAMES)} {'abcdefgh'[n % 8]}{'xyzuv'[n // 8]}", rng.choice(kinds)]
        + ["" if rng.random() < blanks else str(rng.randint(0, top)) for top in (9, 5000)]
        for n in range(count)
    ]
    lines = [",".join(row[at] for at in order) for row in [["name", "kind", "n", "sum"], *rows]]
    assert read_text("\n".join(lines), ReadOptions(allow_ambiguous=True)).rows == count


MARKS = "name,mark\n" + "".join(f"p{n},{50 + n * 37 % 47}\n" for n in range(14))


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Mittel,72.29", 14), ("\nMittel,72.3", 14), ("Mittel,72", 15), ("\nZed,61", 15)],
)
def test_an_average_is_proved_by_its_decimals_and_its_place(last, rows):
    assert read_text(MARKS + last).rows == rows


def test_an_average_that_may_be_chance_is_a_question():
    with pytest.raises(AmbiguousError, match="row 16"):
        read_text(MARKS + "Average,72")


def test_other_statistics_need_to_stand_apart():
    numbers = amounts(9)
    body, largest = text_of(data(numbers)), "kale,{},{}".format(*numbers.max(0))
    assert [read_text(body + gap + largest).rows for gap in ("\n\n", "\n")] == [9, 10]
    assert read_text(body + "\nkale,0,0\n\nkale,0,0").rows == 11


@pytest.mark.parametrize(
    "values", [[165.48, 233.46, 34.21, 432.7], [979, 625, 158, 3098, 225, 251, 41, 74, 374, 369]]
)
def test_a_near_miss_in_one_column_proves_nothing(values):
    assert_read(data([[value] for value in values]))


def test_a_stale_total_among_numbered_rows_is_a_question():
    lines = [f"{n},{one},{other}" for n, (one, other) in enumerate(amounts(20))]
    with pytest.raises(AmbiguousError, match="row 22"):
        read_text("\n".join(["run,volt,amp", *lines, "Total,700.5,650"]))


def test_a_tax_between_totals_is_a_question():
    lines = [f"kale,{n % 4 + 1},{price}" for n, (price,) in enumerate(amounts(8, 1))]
    net = amounts(8, 1).sum()
    ending = [f"Net,,{net:.2f}", "Tax,,31.07", f"Due,,{net + 31.07:.2f}"]
    with pytest.raises(AmbiguousError, match="row 11 "):
        read_text("\n".join(["item,count,amount", *lines, *ending]))
