"""The plain verdict: how short it is, what it claims, and whether that comes true."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.tables.evaluation.policies import policies_at_costs
from tabtrain.tables.evaluation.tradeoff import candidate_thresholds, count_tradeoff

FIXTURES = Path(__file__).parents[1] / "modelfile" / "fixtures"
VERSION_2 = zipfile.Path(FIXTURES / "version-2.zip") / "table"
TERMS = r"(?i)interval|log loss|auc|rmse|baseline|threshold|precision|recall|accuracy|held.out"
COSTS = 1000, 200


def loans(rows, seed, signal=1.5):
    random = np.random.default_rng(seed)
    debt, income, noise = random.normal(size=(3, rows)).round(3)
    risk = signal * (debt - 0.6 * income) - 1.3 + random.logistic(size=rows)
    status = np.where(risk > 0, "bad", "good")
    return pd.DataFrame({"debt": debt, "income": income, "noise": noise, "status": status})


def linear(table, target="status", **options):
    return tt.train(table, target, model="linear", **options)


def assert_plain(opening):
    assert len(re.findall(r"\.(?: |$)", opening)) <= 2, opening
    assert len(re.findall(r"\d[\d,.:]*", opening)) <= 3, opening
    assert len(opening.split()) <= 45, opening
    assert not re.search(TERMS, opening), opening


@pytest.fixture(scope="module")
def model():
    return linear(loans(2000, 0))


@pytest.mark.parametrize(
    "rule", [{}, {"threshold": 0.3}, {"budget": 0.1}, {"budget": 150}, {"costs": COSTS}], ids=str
)
def test_it_is_plain_under_every_rule_and_a_file_keeps_it(model, rule):
    ruled = model.with_threshold(**rule)
    for verdict in (ruled.verdict, ruled.evaluate(loans(500, 1)).verdict):
        assert_plain(verdict.opening)
        assert (verdict.grade, bool(verdict.advice)) == ("useful", bool(rule))
    assert tt.load(ruled.to_bytes()).verdict == ruled.verdict


@pytest.mark.parametrize("target", ["price", "grade"])
def test_it_is_plain_for_numbers_and_for_many_classes(trained, target):
    verdict = trained("trees", target).verdict
    assert_plain(verdict.opening)
    assert (verdict.grade, "size" in verdict.drivers) == ("useful", True)


def test_the_drivers_have_a_direction_and_leave_out_noise(model):
    said = "What points most to status = bad: higher debt and lower income."
    assert model.verdict.drivers == said


def test_noise_is_not_called_useful():
    model = linear(loans(400, 0, signal=0))
    for rule in ({}, {"costs": COSTS}, {"budget": 40}):
        verdict = model.with_threshold(**rule).verdict
        assert (verdict.grade, verdict.drivers) == ("unproven", "")
        assert verdict.opening.startswith("Do not rely on")
        assert "saves" not in verdict.advice


def test_a_good_model_that_saves_nothing_at_these_costs_is_not_called_useful(model):
    verdict = model.with_threshold(costs=(100_000, 1)).verdict
    assert "does not clearly beat flagging every row" in verdict.opening


def test_a_saving_that_one_unlucky_miss_would_undo_is_no_proof():
    probs = np.full((300, 2), 0.5)
    tested = count_tradeoff(probs, (np.arange(300) < 60).astype(int), 1, np.zeros(1))
    for spared, is_clear in ((10, False), (200, True)):
        policies = policies_at_costs(tested, (300 - spared, 60), None, (50, 1))
        assert (policies.saving, policies.clearly_saves(1)) == (spared, is_clear)


def test_a_customers_many_rows_prove_a_saving_no_better_than_one():
    people = loans(60, 3)[["debt", "status"]].assign(who=[f"c{n}" for n in range(60)])
    table = people.loc[people.index.repeat(20)].assign(noise=loans(1200, 1).noise.to_numpy())
    model = linear(table, split_by="who", costs=(8, 1))
    assert model.scores.beats_a_guess
    assert model.policies.clearly_saves(1)
    assert model.verdict.grade == "unproven"
    assert "rows like these with a new who: it does not" in model.verdict.opening
    cheaper = model.with_threshold(costs=(2, 1)).verdict.opening
    assert "useful for new rows like these, even with a new who" in cheaper


def test_flagging_the_common_class_can_be_useful_but_not_flagging_nearly_all():
    table = loans(2000, 0, signal=4).query("status == 'good' or noise > 0.5")
    model = linear(table.drop(columns="noise"), positive="good")
    assert model.with_threshold(0.5).verdict.grade == "useful"
    assert model.with_threshold(budget=0.99).verdict.grade == "slight"


def test_a_leak_comes_before_any_saving():
    table = loans(300, 0)
    verdict = linear(table.assign(chased=table.status == "bad"), costs=COSTS).verdict
    assert_plain(verdict.opening)
    assert (verdict.grade, "chased" in verdict.leak) == ("leak", True)
    assert "saves" not in verdict.advice


def test_every_policy_pays_the_same_costs_and_new_rows_pay_what_was_claimed(model):
    ruled, new = model.with_threshold(costs=COSTS), loans(40_000, 1)
    policies, bad = ruled.policies, int((loans(2000, 0).status == "bad").sum())
    assert (policies.cost("none"), policies.cost("all")) == (1000 * bad, 200 * (2000 - bad))
    for name in ("model", "none", "all"):
        assert f"{policies.cost(name):,.0f}" in ruled.verdict.opening
    assert f"{policies.saving:,.0f}" in ruled.verdict.advice
    is_flagged, is_bad = ruled.predict(new) == "bad", new.status == "bad"
    paid = 1000 * (is_bad & ~is_flagged).sum() + 200 * (is_flagged & ~is_bad).sum()
    found = ruled.evaluate(new)
    assert found.policies.cost("model") == paid
    assert policies.cost("model") / 2000 == pytest.approx(paid / len(new), rel=0.15)
    assert "a row here, against" in found.verdict.method


@pytest.mark.parametrize("seed", range(5))
def test_no_row_helps_to_choose_the_threshold_that_judges_it(seed):
    random = np.random.default_rng(seed)
    chances = random.uniform(0.01, 0.6, 60)
    probs, actual = np.c_[1 - chances, chances], (random.uniform(size=60) < chances).astype(int)
    thresholds, flags = candidate_thresholds(chances), []
    for row in range(60):
        others = count_tradeoff(np.delete(probs, row, 0), np.delete(actual, row), 1, thresholds)
        flags.append(chances[row] >= others.for_costs(5, 1))
    flagged, hits = count_tradeoff(probs, actual, 1, thresholds).leave_one_out(5, 1)
    assert (flagged, hits) == (sum(flags), actual[flags].sum())


def test_runs_are_compared_at_the_costs():
    runs = {"all": {}, "blind": {"drop": ["debt"]}}
    comparison = tt.compare(loans(1000, 0), "status", runs, model="linear", costs=COSTS)
    assert (comparison.best, comparison.standings["blind"].verdict) == ("all", "clearly worse")
    best = comparison.standings["all"]
    assert best.outcome.cost == best.model.policies.cost("model")


def test_it_says_once_how_the_same_rows_taught_it_and_tested_it(model):
    assert "the 2,000 rows were hidden, some at a time" in model.verdict.method
    held_out = linear(loans(500, 0), test_fraction=0.2).verdict.method
    assert re.search("100 rows had to be predicted .* learn from 500, with those", held_out)
    network = tt.train(loans(500, 0), "status", model=tt.Network(epochs=3)).verdict.method
    assert re.search(r"tested on 100 rows, and learned from \d+ others", network)


def test_a_result_that_is_too_good_comes_with_a_doubt(model):
    new = loans(2000, 1)
    assert "go by its own test" not in model.evaluate(new).verdict.method
    assert "go by its own test" in model.evaluate(new[new.debt.abs() > 1.5]).verdict.method


@pytest.mark.parametrize(
    "file", [*sorted(FIXTURES.rglob("*.tabtrain")), *VERSION_2.iterdir()], ids=lambda e: e.name
)
def test_a_file_of_an_earlier_version_has_one(file):
    model = tt.load(file.read_bytes())
    assert_plain(model.verdict.opening)
    # Version 1 never went on to learn from its test rows.
    was_refitted = isinstance(file, zipfile.Path) and not model.recipe.network
    assert ("final model" in model.verdict.method) == was_refitted


def test_a_model_that_wins_only_in_logarithms_is_not_said_to_help():
    model = tt.load((VERSION_2 / "linear-log.tabtrain").read_bytes())
    assert model.scores.beats_a_guess
    assert model.scores.model.rmse > model.scores.baselines["mean"].rmse
    assert model.verdict.grade == "unproven"
