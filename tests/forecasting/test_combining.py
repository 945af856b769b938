"""Readings keep their spacing, and sum or mean is asked for where it matters."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.forecasting.series.recognising import looks_like_series
from tabtrain.tables.reading import table_from_columns
from tests.forecasting.support import DAYS, change, history, ledger, noisy, questions, times


@pytest.mark.parametrize(
    ("step", "every", "following"),
    [
        ("10s", "10 seconds", "2024-01-01 01:23:20"),
        ("min", "minute", "2024-01-01 08:20"),
        ("15min", "15 minutes", "2024-01-06 05:00"),
        ("90min", "90 minutes", "2024-02-01 06:00"),
        ("6h", "6 hours", "2024-05-05 00:00"),
    ],
)
@pytest.mark.parametrize("jitter", [0, 1])
def test_readings_keep_their_own_spacing(step, every, following, jitter):
    late = np.random.default_rng(0).choice([-jitter, 0, 0, 0, jitter], 500)
    moments = pd.date_range("2024-01-01", periods=500, freq=step) + pd.to_timedelta(late, "s")
    forecast = tt.forecast({"a": moments, "y": noisy(500)})
    assert f"every {every}," in forecast.description
    assert (times(forecast)[0], [*history(forecast)]) == (following, [*noisy(500)])
    assert not forecast.notes


@pytest.mark.parametrize("share", [0.15, 0.4, 0.7])
@pytest.mark.parametrize("with_hours", [False, True])
def test_a_diary_keeps_its_days_and_its_gaps_are_no_zeros(share, with_hours):
    random = np.random.default_rng(0)
    days = DAYS[random.random(365) < share]
    days += pd.to_timedelta(with_hours * random.integers(360, 1320, len(days)), "min")
    for values in (noisy(len(days), 80, 1), random.integers(1, 6, len(days))):
        forecast = tt.forecast({"a": days, "y": values})
        assert "every day," in forecast.description
        assert forecast.series[0].prediction.mean() == pytest.approx(values.mean(), rel=0.2)
    summed = tt.forecast({"a": days, "y": values}, **change(forecast, "gaps"))
    assert history(summed).mean() == pytest.approx(share * values.mean(), rel=0.25)


def test_counts_that_list_no_zero_are_assumed_if_most_are_one_and_else_asked_about():
    rare, common = (np.random.default_rng(0).poisson(rate, 365) for rate in (0.5, 1.7))
    table = {"a": DAYS[rare > 0], "y": rare[rare > 0]}
    forecast = tt.forecast(table)
    assert history(forecast).mean() == pytest.approx(0.5, abs=0.1)
    assert np.nanmin(history(tt.forecast(table, **change(forecast, "gaps")))) == 1
    assert "combine" in questions({"a": DAYS[common > 0], "y": common[common > 0]})


def test_the_question_shows_both_figures_of_the_latest_whole_period():
    days = pd.date_range("2023-01-01", "2024-01-09")
    table = {"a": days, "y": np.where(days.month == 12, 20, 7)}
    total, mean = questions(table, every="month")["combine"].answers
    assert (total.label, mean.label) == (
        "their sum: 620 (2023-12-01)",
        "their mean: 20 (2023-12-01)",
    )
    answered = (tt.forecast(table, every="month", **each.options) for each in (total, mean))
    assert [history(each)[-1] for each in answered] == [620, 20]


@pytest.mark.parametrize("a_day", [0.3, 1, 2, 10])
def test_tickets_of_one_price_are_asked_about_and_are_no_repeats(a_day):
    table = ledger("2023-01-01", "2023-12-31", a_day).assign(
        y=lambda e: 10 + 2 * (e.day.dt.month > 6)
    )
    assert questions(table)["combine"].choices == ("sum", "mean")
    kept = tt.forecast(table, combine="sum", keep="first", keep_last=True)
    assert history(kept).sum() == table.y.sum()
    assert looks_like_series(table_from_columns(table), "y")


def test_a_few_shared_days_hardly_matter_and_are_averaged():
    table = {"a": DAYS.append(DAYS[[50, 200]]), "y": noisy(367)}
    forecast = tt.forecast(table)
    assert history(forecast).max() < 110
    assert history(tt.forecast(table, **change(forecast, "combine"))).max() > 190


def test_a_month_without_readings_is_a_gap_but_one_without_sales_is_zero():
    readings, sales = pd.DataFrame({"day": DAYS, "y": noisy(365)}), ledger(*DAYS[[0, -1]], 3)
    without_may = (each[each.day.dt.month != 5] for each in (readings, sales))
    mays = [history(tt.forecast(each, every="month", combine="sum"))[4] for each in without_may]
    assert mays == pytest.approx([np.nan, 0], nan_ok=True)


def test_monthly_exports_that_share_one_day_count_it_once():
    table = pd.DataFrame({"day": DAYS, "y": noisy(365)})
    twice = pd.concat([table, table[table.day.dt.day == 1]])
    assert history(tt.forecast(twice, every="month", combine="sum")).sum() == pytest.approx(
        table.y.sum()
    )


@pytest.mark.parametrize("kind", ["totals", "shops", "sales"])
def test_exports_that_overlap_count_once(kind):
    totals = pd.DataFrame({"day": DAYS, "y": noisy(365)})
    shops = pd.concat([totals.assign(shop="a"), totals.assign(shop="b", y=noisy(365, 50))])
    table = {"totals": totals, "shops": shops, "sales": ledger(*DAYS[[0, -1]], 6)}[kind]
    twice = pd.concat([table[table.day < "2023-12-01"], table[table.day >= "2023-09-01"]])
    options = {"every": "month", "combine": "sum"}
    forecast, expected = tt.forecast(twice, **options), tt.forecast(table, **options)
    assert forecast.columns() == expected.columns()
    kept = tt.forecast(twice, **options, **change(forecast, "repeats"))
    assert history(kept)[9] >= 2 * history(expected)[9] - 1e-6
