"""One quick, seeded table of each kind that the honesty benchmark draws many of."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.plan import make_plan
from tabtrain.tables.reading import table_from_columns
from tests.bench import hard_tables as hard
from tests.bench.honesty import HIGHEST, MODELS, claimed_and_real, coverages, trained


def drawn(kind, rows=400, seed=0):
    return kind(np.random.default_rng(seed), rows)


def plan_of(table, **options):
    return finish(make_plan(table_from_columns(table), tt.Recipe("y", **options)))


def dated(table):
    return table.assign(date=(np.datetime64("2020-01-01") + np.arange(len(table))).astype(str))


@pytest.mark.parametrize(
    ("kind", "split", "columns"),
    [
        (hard.hidden_patients, "group", ("age", "height", "weight")),
        (hard.customers, "group", ("customer_id",)),
        (hard.trend, "time", ("date",)),
        (hard.changing_effect, "time", ("date",)),
        (hard.random_walk, "time", ("date",)),
        (hard.duplicates, "random", ()),
        (hard.replicates, "random", ()),
        (hard.harmless_date, "random", ()),
    ],
)
def test_the_split_follows_the_evidence(kind, split, columns):
    for seed, rows in enumerate((300, 700, 1500)):
        found = plan_of(drawn(kind, rows, seed)[0]).split
        assert (found.kind, found.columns) == (split, columns)


def test_what_only_looks_like_groups_or_drift_is_spared():
    random, table = np.random.default_rng(0), drawn(hard.numbers, 1200)[0]
    day, city = np.arange(1200), random.integers(0, 25, 1200)
    built = random.integers(1900, 2020, 1200)
    places = {"city": [f"c{n}" for n in city], "people": random.integers(1000, 9999, 25)[city]}
    for spared in (
        table.assign(user_id=random.integers(0, 200, 1200)),
        dated(table).assign(y=table.y + 2 * np.sin(day / 58.13) + (day % 7 > 4)),
        table.assign(**places, y=table.y + random.normal(size=25)[city]),
        table.assign(year_built=built, y=table.y + built / 10),
        dated(drawn(hard.rare_cases, 1200)[0]),
    ):
        assert plan_of(spared).split.kind == "random"


def test_a_few_shops_followed_through_time_are_split_by_time_and_keep_their_names():
    random = np.random.default_rng(0)
    shop, week = np.repeat(np.arange(8), 60), np.tile(np.arange(60), 8)
    sales = random.normal(0, 9, 8)[shop] + week / 10 + random.normal(size=480)
    dates = (np.datetime64("2020-01-06") + 7 * week).astype(str)
    plan = plan_of({"shop_id": [f"s{n}" for n in shop], "week": dates, "y": sales})
    assert (plan.split.kind, [each.name for each in plan.columns]) == ("time", ["shop_id", "week"])


def test_a_year_of_record_needs_no_order():
    table, year = drawn(hard.numbers)[0], np.random.default_rng(0).integers(2000, 2020, 400)
    assert plan_of(table.assign(YrSold=year, y=table.y + year / 4)).split.columns == ("YrSold",)


def test_an_id_that_was_dropped_still_groups_the_split():
    assert plan_of(drawn(hard.customers)[0], drop="customer_id").split.kind == "group"


def test_identical_rows_stay_together_even_in_a_random_split():
    table = pd.concat([drawn(hard.coin_flips, 100)[0]] * 3)
    plan = plan_of(table, split_as="random")
    assert "200 duplicate rows" in plan.notes[0]
    for fitted, held in (*plan.folds(), plan.hold_out()):
        assert not {*fitted % 100} & {*held % 100}


def test_copies_take_the_other_class_of_their_inputs_with_them():
    table = drawn(hard.coin_flips, 300)[0]
    flipped = table[:40].assign(y=np.where(table.y[:40] == "yes", "no", "yes"))
    keys = plan_of(pd.concat([table, table[:40], flipped]), split_as="random").splitter.keys
    assert keys[:40].tolist() == keys[300:340].tolist() == keys[340:].tolist()


def test_rows_that_are_equal_by_chance_are_not_held_out_together():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (600, 3)), columns=[*"abc"])
    plan = plan_of(table.assign(y=(table.a + table.b * table.c) % 2), task="classification")
    assert (plan.splitter.keys, plan.notes) == (None, ())


@pytest.mark.parametrize(
    "kind", [hard.duplicates, hard.hidden_patients, hard.customers, hard.trend]
)
def test_the_claim_is_what_happens_on_new_rows(kind):
    table, new = drawn(kind, 900)
    model = tt.train(table, "y")
    claimed, real, covered = claimed_and_real(model, new)
    assert claimed == pytest.approx(real, rel=0.25)
    assert model.classes or covered > 0.75
    assert model.training_rows == len(table)


def test_the_headline_says_which_split_and_gives_the_easier_figure_second():
    table = drawn(hard.random_walk)[0]
    model = tt.load(tt.train(table, "y").to_bytes())
    assert model.scores.easier.mae < model.scores.model.mae / 1.5
    assert "The latest rows by date were held out, because the table drifts" in model.headline
    assert f"period it knows, it is off by {model.scores.easier.mae:.3g}." in model.headline
    assert "split_as='random'" in model.notes[0]


@pytest.mark.parametrize("kind", [hard.random_walk, hard.customers])
def test_a_test_fraction_gives_the_easier_figure_too(kind):
    model = tt.train(drawn(kind)[0], "y", model="linear", test_fraction=0.25)
    assert model.scores.easier.mae > 0
    assert "; on more rows from " in model.headline


@pytest.mark.parametrize(
    ("table", "model"),
    [("fires", "network"), ("long tail", "network"), ("long tail", "linear")]
    + [("noise that grows with the target", each) for each in ("linear", "trees", "auto")],
)
def test_ranges_hold_among_the_highest_predictions(table, model):
    count = 1 if model in ("trees", "auto") else 4
    runs = trained(HIGHEST[table], (600,), 0, count, model=MODELS[model], split_as="random")
    shares = [coverages(tt.load(each.to_bytes()), new) for each, new in runs]
    overall, highest = np.mean(shares, axis=0)
    assert highest >= 0.8
    assert 0.85 < overall < 0.96


def test_a_sound_model_keeps_its_narrow_ranges():
    table, new = drawn(hard.line, 1000)
    low, high = tt.train(table, "y", model="linear").ranges(new).T
    assert (high - low).mean() == pytest.approx(2 * 1.645, rel=0.1)


def test_under_drift_the_claim_says_how_far_ahead_it_holds_and_has_room_for_the_real_error():
    inside, growths = [], []
    for model, new in trained(hard.random_walk, (400,), 0, 10, model="linear", split_by="date"):
        drift = tt.load(model.to_bytes()).scores.drift
        assert (drift.ahead, drift.farthest) == pytest.approx((50, 200), abs=1)
        assert f"reached {drift.ahead:.0f} days past the rows it learned from" in model.headline
        assert f"to {drift.farthest:.0f} days past them, it is off by" in model.headline
        inside.append(drift.interval[0] <= claimed_and_real(model, new)[1] <= drift.interval[1])
        growths.append(drift.further.mae / model.scores.model.mae)
    assert sum(inside) >= 7
    assert np.mean(growths) > 1.5


def test_a_plain_trend_is_claimed_to_last():
    table = drawn(hard.line, 1200)[0].assign(week=np.arange(1200) / 2)
    table["y"] += table.week / 50
    model = tt.train(table, "y", model="linear", split_by="week", split_as="time")
    drift, error = model.scores.drift, model.scores.model.mae
    assert drift.interval == pytest.approx((error, error), rel=0.25)
    assert drift.further.mae == pytest.approx(error, rel=0.15)
    assert "reached 75 in week past the rows" in model.headline
    assert tt.train(table, "y", model="linear", split_as="random").scores.drift is None


@pytest.mark.parametrize(("years", "is_said"), [(5, False), (10, True)])
def test_a_single_test_year_is_not_scored_again_as_further_ahead(years, is_said):
    table = drawn(hard.line, 200)[0].assign(year=2010 + np.arange(200) * years // 200)
    model = tt.train(table, "y", model="linear", split_by="year", test_fraction=0.2)
    assert (model.scores.rows, model.scores.drift.ahead) == (40, years / 5)
    assert ("past them" in model.headline) == is_said


def test_classes_drift_too_and_a_threshold_drops_the_figures_that_it_outdates():
    table = dated(drawn(hard.classes)[0])
    model = tt.train(table, "y", model="linear", split_by="date")
    low, high = model.scores.drift.interval
    assert 0 <= low < model.scores.model.accuracy < high <= 1
    assert f"may be right {low:.1%} to {high:.1%} of the time" in model.headline
    assert "past them, its AUC is" in model.with_threshold(0.2).headline
    assert "may be right" not in model.with_threshold(0.2).headline


def test_the_commonest_class_scores_its_share_though_folds_disagree_on_it():
    table = drawn(hard.noise, 42)[0].assign(y=["a", "b"] * 21)
    assert tt.train(table, "y", model="linear").scores.baselines["commonest"].accuracy == 0.5


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_cross_validation_decides_by_a_threshold_a_budget_or_costs(positive):
    table = drawn(hard.classes)[0]
    share = (table.y == positive).mean()

    def accuracy(**options):
        found = tt.cross_validate(table, "y", 3, model="linear", positive=positive, **options)
        return found.runs[0].accuracy

    assert accuracy(threshold=0.5) == pytest.approx(accuracy())
    assert accuracy(threshold=1e-6) == pytest.approx(share)
    assert accuracy(costs=(1000, 1)) == pytest.approx(share, abs=0.02)
    assert accuracy(budget=0.05) == pytest.approx(1 - share + 0.04, abs=0.03)


def test_the_user_can_choose_a_random_split():
    model = tt.train(drawn(hard.customers)[0], "y", model="linear", split_as="random")
    assert (model.split.kind, model.inputs[-1].name) == ("random", "customer_id")
    assert not model.sentences.split


def test_cross_validation_takes_the_same_split():
    table = drawn(hard.random_walk)[0].assign(day=np.arange(400)).drop(columns="date")
    found = tt.cross_validate(table, "y", folds=4, model="linear")
    assert (found.split.kind, found.actual.tolist()) == ("time", table.y[200:].tolist())
    assert tt.cross_validate(drawn(hard.customers)[0], "y", model="mean").split.kind == "group"


def test_a_small_table_is_judged_on_every_row_and_a_large_one_on_a_fifth():
    for rows, options, tested in ((40, {}, 40), (6000, {}, 1200), (6000, {"folds": 3}, 6000)):
        model = tt.train(drawn(hard.line, rows)[0], "y", model="linear", **options)
        assert (model.scores.rows, model.training_rows) == (tested, rows)


def test_noise_is_seldom_called_better_and_a_signal_in_fifty_rows_nearly_always():
    def called_better(kind, model):
        tables = (drawn(kind, 50, seed)[0] for seed in range(10))
        return sum(tt.train(each, "y", model=model).scores.beats_a_guess for each in tables)

    assert called_better(hard.noise, "linear") + called_better(hard.coin_flips, "linear") <= 1
    assert called_better(hard.line, "auto") >= 9


def test_rare_cases_are_judged_by_their_ranking():
    model = tt.train(drawn(hard.rare_cases, 2000)[0], "y", model="linear")
    scores = model.scores
    assert scores.model.accuracy <= scores.baselines["commonest"].accuracy + 0.002
    assert f"ranks y = yes with an AUC of {scores.model.auc:.2f}" in model.headline
    assert "times the usual share" in model.headline
    assert "not clearly" not in model.headline


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "linear"}, ("By RMSE,", "guessing the average, it is clearly better")),
        ({"model": "linear", "log_target": True}, ("log scale", "geometric mean, it is clearly")),
        ({"model": tt.Network((), loss="mae", epochs=2)}, ("absolute error", "the median, it is")),
        ({"model": "mean"}, ("not clearly better than a constant guess",)),
    ],
)
def test_the_verdict_names_its_baseline_and_the_error_that_was_minimised(options, words):
    model = tt.train(drawn(hard.mostly_zeros, 1000)[0], "y", **options)
    assert all(each in tt.load(model.to_bytes()).headline for each in words)


def test_a_small_table_s_importance_is_steady_and_shows_its_doubt():
    table = drawn(hard.line, 32)[0]
    table["y"] += table.x0
    for seed in range(5):
        first, *_, last = tt.train(table, "y", model="linear", seed=seed).importances
        assert first.name == "x0"
        assert 0 < first.low < first.increase < first.high
        assert last.low < 0


def test_the_kept_model_learns_a_class_that_only_the_latest_rows_have():
    def table(times, seed):
        x, z, u, noise = np.random.default_rng(seed).normal(size=(4, len(times)))
        old = np.where(x + np.sin(2 * z) + noise / 3 > 0, "high", "low")
        y = np.where((times > 0.89) & (u > 0.3), "new", old)
        return pd.DataFrame({"day": (times * 300).round(), "x": x, "z": z, "u": u, "y": y})

    new = table(np.ones(1000), 99)
    models = (
        tt.train(table(np.arange(800) / 800, seed), "y", split_by="day", split_as="time")
        for seed in range(3)
    )
    assert np.mean([(each.predict(new) == "new")[new.y == "new"].mean() for each in models]) > 0.87
