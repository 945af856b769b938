"""Values choose the split, the task and the columns. A name can only add a candidate."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt
from tabtrain.assumptions import assumptions_in
from tests.bench import hard_tables as hard
from tests.tables.test_honesty import plan_of

ROWS = 480
ROW = np.arange(ROWS)


def labels(codes):
    return [f"k{each}" for each in codes]


def dates(days):
    return (np.datetime64("2020-01-01") + days).astype(str)


def tables(seed, strength=1.0):
    """Each with the kind and columns of its split."""
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, ROWS)).round(3)

    def table(effect, **columns):
        y = (2 * x + noise + strength * effect).round(3)
        return pd.DataFrame({"x": x, "z": z, **columns, "y": y})

    def own(codes):
        return random.normal(0, 2.5, codes.max() + 1)[codes]

    def draw(count):
        return random.integers(0, count, ROWS)

    person, city, age, day, born = ROW // 6, draw(15), 20 + draw(60), draw(900), draw(7000)
    visit, month = random.integers(0, 600, 80)[person] + draw(300), ROW % 12
    stays = np.repeat(np.arange(32), np.tile([6, 12, 18, 24], 8))
    decoys = {f"d{at}": draw(40 + 5 * at) for at in range(12)}
    by_person, by_time, at_random = ("group", "e"), ("time", "t"), ("random",)
    return {
        "a text code": (table(own(person), e=labels(person)), by_person),
        "a number after many others": (table(own(person), **decoys, e=person + 1), by_person),
        "equal large groups": (table(own(ROW // 24), e=labels(ROW // 24)), by_person),
        "visits close together": (
            table(own(person), e=person, t=dates(9 * person + ROW % 6)),
            by_person,
        ),
        "a row number beside people": (table(own(person), e=labels(person), n=ROW), by_person),
        "a city": (table(own(city), c=labels(city)), at_random),
        "a month": (table(own(month) + month, c=month + 1, m=labels(month)), at_random),
        "an age": (table(9 * np.sin(age / 4) + 5 * (age > 50), c=age), at_random),
        "a duration": (table(np.sort(born) / 700, c=np.sort(born)), at_random),
        "a rating": (table(city, c=city + 1), at_random),
        "years, newest first": (table(ROW / 60, t=2024 - ROW // 20), by_time),
        "years of two digits": (table(ROW / 60, t=70 + ROW // 40), by_time),
        "a Unix time": (table(day / 100, t=1_600_000_000 + 86_399 * day), by_time),
        "a day's number": (table(random.normal(0, 0.7, ROWS).cumsum(), t=ROW + 1), by_time),
        "a wave": (table(ROW // 48, t=ROW // 48 + 1), by_time),
        "a birth and a visit": (
            table(born / 300 + day / 150, b=dates(born - 15_000), t=dates(day)),
            by_time,
        ),
        "people and drift": (
            table(own(person) + visit / 60, e=labels(person), t=dates(visit)),
            ("time", "t", "e"),
        ),
        "a short panel": (
            table(own(ROW // 8) + ROW % 8, e=ROW // 8, t=2010 + ROW % 8),
            ("time", "t", "e"),
        ),
        "shops through many weeks": (
            table(own(ROW // 30) + ROW % 30 / 4, e=labels(ROW // 30), t=dates(ROW % 30 * 7)),
            by_time,
        ),
        "people with many rows each": (table(own(stays), e=labels(stays)), by_person),
    }


TABLES = tables(0)


def split_of(table, **options):
    split = plan_of(table, **options).split
    return split.kind, *split.columns


@pytest.mark.parametrize("name", TABLES)
def test_the_split_follows_from_values(name):
    for seed in range(3):
        table, split = tables(seed)[name]
        assert split_of(table) == split


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from([*TABLES]), st.integers(0, 99), st.sampled_from([0.2, 0.3, 0.4, 1]))
def test_names_units_and_order_change_no_split_even_on_the_border(name, seed, strength):
    table, random = tables(seed, strength)[name][0], np.random.default_rng(seed)
    other = table.assign(x=table.x * 1.8 + 32, z=table.z / 2.54, y=table.y * 1000.5)
    for column in ("e", "c", "m"):
        if column in other and other[column].dtype != int:
            levels = other[column].unique()
            other[column] = other[column].map(
                dict(zip(levels, random.permutation(levels), strict=True))
            )
    other = other.iloc[random.permutation(ROWS), random.permutation(table.shape[1])]
    hints = ["index", "year", "birth date", "name", "time", "class", "row"]
    words = random.permutation([*hints, *labels(range(20))]).tolist()
    names = dict(zip(table.columns.drop("y"), words, strict=False))
    kind, *columns = split_of(table)
    assert split_of(other.rename(columns=names)) == (kind, *map(names.get, columns))


def test_entities_without_a_code_are_found_in_a_large_shuffled_table():
    table = hard.hidden_patients(np.random.default_rng(0), 12_000)[0]
    assert split_of(table) == ("group", "age", "height", "weight")


def test_with_entities_and_drift_the_claim_is_for_new_entities_at_later_times():
    table = TABLES["people and drift"][0]
    model = tt.load(tt.train(table, "y").to_bytes())
    assert (model.split.columns, model.split.groups) == (("t", "e"), ("e",))
    assert "later than any it had seen, of groups it never saw" in model.headline
    assert model.scores.model.mae == pytest.approx(np.sqrt(2 / np.pi * (2.5**2 + 1)), rel=0.25)
    found = tt.cross_validate(table, "y", folds=4, repeats=2, model="linear")
    assert (found.split, len(found.actual)) == (model.split, model.scores.rows)


@pytest.mark.parametrize("options", [{"model": tt.Network(epochs=2)}, {"test_fraction": 0.3}])
def test_a_panel_s_test_rows_are_later_and_of_other_entities(options):
    table = TABLES["a short panel"][0]
    fitted, held = (table.iloc[each] for each in plan_of(table, **options).hold_out())
    assert fitted.t.max() < held.t.min()
    assert not {*fitted.e} & {*held.e}
    assert tt.train(table, "y", **options).scores.rows == len(held)


def assumed(table, topic, **options):
    (found,) = (e for e in assumptions_in(plan_of(table, **options).notes) if e.topic == topic)
    return found


def test_each_assumption_is_reversed_by_its_options():
    table = TABLES["people and drift"][0]
    changes = assumed(table, "split").alternatives
    splits = [split_of(table, **each.options) for each in changes]
    assert splits == [("random",), ("time", "t"), ("group", "e")]
    kept = plan_of(table, **assumed(table, "left out").alternatives[0].options)
    assert (kept.split.groups, kept.columns[2].name) == (("e",), "e")
    for y, task in ((table.y > 9) * 1, "classification"), (table.y // 3, "regression"):
        counted = table.assign(y=y)
        change = assumed(counted, "task").alternatives[0]
        assert (
            plan_of(counted).target.task == task != plan_of(counted, **change.options).target.task
        )


def test_a_plain_table_meets_no_assumption():
    assert plan_of(TABLES["a city"][0]).notes == ()


def test_a_chosen_column_of_numbers_is_a_time_if_the_target_moves_along_it():
    for name, column, kind in (("a wave", "t", "time"), ("a short panel", "e", "group")):
        table = TABLES[name][0]
        assert split_of(table, split_by=column) == (kind, column)
        change = assumed(table, "split", split_by=column).alternatives[0]
        assert split_of(table, split_by=column, **change.options)[0] != kind


def test_a_count_of_the_rows_is_used_only_if_the_target_moves_along_it():
    table = TABLES["a day's number"][0]
    assert used(table) == used(table, split_as="random") == ["x", "z", "t"]
    assert split_of(table[["t", "y"]]) == ("time", "t")
    curve = table[["t"]].assign(y=table.z + (ROW / 100) ** 2)
    for plain in (curve, table.assign(y=table.x + ROW / 100)):
        assert (split_of(plain), used(plain)[-1]) == (("random",), "t")
    plain = TABLES["a city"][0]
    for numbered in (plain, plain.sort_values("y"), plain.assign(y=plain.y > 0).sort_values("y")):
        assert used(numbered.assign(n=ROW)) == ["x", "z", "c"]
        assert split_of(numbered.assign(n=ROW)) == ("random",)


def used(table, **options):
    return [each.name for each in plan_of(table, **options).columns]


def grouped(codes, effect=2.5, **columns):
    random = np.random.default_rng(1)
    x, noise = random.normal(size=(2, len(codes))).round(3)
    y = 2 * x + noise + random.normal(0, effect, codes.max() + 1)[codes]
    return pd.DataFrame({"x": x, **columns, "y": y.round(3)})


@pytest.mark.parametrize("name", ["patient", "Subject No.", "CustomerID", "plot_id"])
def test_a_name_adds_large_groups_as_a_candidate_and_values_decide(name):
    codes = ROW // 60
    assert split_of(grouped(codes, **{name: labels(codes)})) == ("group", name)
    assert split_of(grouped(codes, 0, **{name: labels(codes)})) == ("random",)
    assert split_of(grouped(codes, acid=labels(codes))) == ("random",)


@pytest.mark.parametrize(("count", "rows", "skew"), [(100, 2000, 0), (400, 8000, 0.6)])
def test_products_that_new_rows_will_share_stay_an_input(count, rows, skew):
    shares = np.arange(1.0, count + 1) ** -skew
    codes = np.random.default_rng(0).choice(count, rows, p=shares / shares.sum())
    table = grouped(codes, c=labels(codes))
    assert (split_of(table), used(table)) == (("random",), ["x", "c"])


def test_few_people_are_found_by_their_numbers():
    codes = np.arange(40) // 4
    assert split_of(grouped(codes, 4, e=codes + 1)) == ("group", "e")


def test_one_option_puts_back_a_category_that_was_taken_for_an_entity():
    table = TABLES["a text code"][0]
    assert "e" not in used(table)
    assert "e" in used(table, **assumed(table, "split").alternatives[0].options)


def test_many_shops_through_a_year_and_the_weeks_of_the_year_are_no_entities():
    shop, week = np.divmod(np.arange(60 * 52), 52)
    assert "c" in used(grouped(shop, c=labels(shop), t=dates(7 * week)))
    week = np.arange(52 * 6)
    assert "c" in used(grouped(week % 52, c=week % 52 + 1, t=dates(7 * week)))


def test_all_that_names_an_entity_is_left_out_but_not_what_measures_it():
    home = ROW // 4
    income = np.random.default_rng(0).choice(90_000, 120, replace=False)[home]
    table = grouped(home, income=income, e=labels(home), address=labels(home + 500))
    table["y"] += income / 10_000
    assert used(table) == used(table.drop(columns=["e", "address"])) == ["x", "income"]


def test_long_numbers_that_never_repeat_are_used_only_if_they_help():
    table = TABLES["a city"][0]
    numbers = 100_000 + np.random.default_rng(0).choice(900_000, ROWS, replace=False)
    for idle in (numbers, np.sort(numbers), numbers * 7919 + 2 * 10**9):
        assert "n" not in used(table.assign(n=idle))
    assert "n" in used(table.assign(n=numbers, y=table.y + numbers / 600_000))
    assert "n" in used(table.assign(n=numbers // 10))


def test_a_count_with_a_slight_or_crooked_effect_stays_an_input():
    table = TABLES["a city"][0]
    line = ROW / ROWS - 0.5
    for effect in (line, 5 * line**2, 2 * line * table.x):
        assert "n" in used(table.assign(n=ROW, y=table.y + effect))


def test_the_row_numbers_of_a_file_sorted_by_a_category_are_no_time():
    table = grouped(ROW % 8, c=labels(ROW % 8))
    classes = table.assign(c=labels(ROW % 2), y=table.y > table.y.median())
    for ordered in (table.sort_values("c"), classes.sort_values(["c", "y"])):
        numbered = ordered.assign(n=ROW + 1)
        assert (split_of(numbered), used(numbered)) == (("random",), ["x", "c"])


def test_people_who_are_numbered_class_by_class_are_still_people():
    person = ROW // 6
    table = grouped(person, e=person + 1).assign(y=np.where(person < 50, "well", "ill"))
    assert (split_of(table), used(table)) == (("group", "e"), ["x"])


def test_a_moderate_likeness_within_people_counts_for_classes_too():
    table = grouped(ROW // 6, 1.6, e=labels(ROW // 6))
    assert split_of(table.assign(y=table.y > 0)) == ("group", "e")
