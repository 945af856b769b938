"""Each series begins and ends where its rows do, whatever one odd row says."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tests.forecasting.support import DAYS, MONTHS, change, history, ledger, noisy, times

MONTHLY = {"every": "month", "combine": "sum"}


@pytest.mark.parametrize("years", [-10, -2, 1, 18])
@pytest.mark.parametrize("kind", ["sales", "days", "months"])
def test_a_mistyped_year_costs_one_row_which_is_named(kind, years, tmp_path):
    days = {"days": DAYS, "months": MONTHS[-24:]}.get(kind)
    table = ledger(*DAYS[[0, -1]], 5) if days is None else pd.DataFrame({"day": days, "y": 9.5})
    row = len(table) * 7 // 8
    expected = tt.forecast(table.drop(row), **MONTHLY)
    table.loc[row, "day"] += pd.DateOffset(years=years)
    table.to_csv(tmp_path / "t.csv", index=False)
    forecast = tt.forecast(tmp_path / "t.csv", **MONTHLY)
    if (kind, years) == ("months", -2):  # three months before the first may well be meant
        assert len(history(forecast)) == 27
        return
    assert forecast.columns() == expected.columns()
    assert f"leaves out row {row + 2:d}," in forecast.assumptions[0].sentence
    ends = {"keep": ["first", change(forecast, "strays")["keep"]], "keep_last": True}
    assert len(history(tt.forecast(table, **MONTHLY, **ends))) > len(history(expected)) + 6


@pytest.mark.parametrize("months", [MONTHS.month[:24], MONTHS.month_name()[:24]])
def test_a_mistyped_year_beside_its_month_costs_one_row(months):
    years = np.where(np.arange(24) == 17, 2012, MONTHS.year[:24])
    forecast = tt.forecast({"a": years, "b": months, "y": noisy(24)})
    assert (times(forecast)[0], np.isfinite(history(forecast)).sum()) == ("2022-01-01", 23)


def test_rows_after_a_break_and_a_lone_early_year_stay():
    days = DAYS[:200].append(DAYS[-5:])
    assert times(tt.forecast({"a": days, "y": noisy(205)}))[0] == "2024-01-01"
    assert len(history(tt.forecast({"a": [1990, *range(2000, 2020)], "y": noisy(21)}))) == 30


def test_a_last_month_is_unfinished_only_if_its_rows_stop_early():
    year = ledger(*DAYS[[0, -1]], 10)
    unfinished = pd.concat([year, ledger("2024-01-01", "2024-01-20", 10)])
    forecast = tt.forecast(unfinished, **MONTHLY)
    kept = tt.forecast(unfinished, **MONTHLY, **change(forecast, "last period"))
    assert (times(forecast)[0], times(kept)[0]) == ("2024-01-01", "2024-02-01")
    few = pd.DataFrame(
        {"day": pd.to_datetime([f"2024-01-{day}" for day in (3, 9, 18, 25)]), "y": 20}
    )
    assert history(tt.forecast(pd.concat([year, few]), **MONTHLY))[-1] == 80


def test_half_a_third_year_is_no_collapse():
    with pytest.raises(tt.TabtrainError, match="values for 2 years"):
        tt.forecast({"a": MONTHS[:30], "y": noisy(30)}, every="year", combine="sum")


@pytest.mark.parametrize("as_totals", [False, True])
def test_shops_open_and_close_on_their_own_dates(as_totals):
    table = pd.concat(
        [
            ledger("2022-01-01", "2023-12-31", 20, shop="old"),
            ledger("2023-06-27", "2023-12-31", 20, shop="new"),
            ledger("2022-01-01", "2023-06-12", 20, shop="gone"),
        ]
    )
    if as_totals:
        table = table.groupby(["shop", "day"], sort=False, as_index=False).sum()
    forecast = tt.forecast(table, by="shop", **MONTHLY)
    assert [each.name for each in forecast.series] == ["old", "new"]
    for each in forecast.series:
        assert each.prediction.mean() == pytest.approx(20 * 20 * 30.4, rel=0.1)
    assert forecast.refusals == [
        "No forecast for 'gone'. It seems to have closed: its rows stop at 2023-06-12."
    ]
    with_first = tt.forecast(table, by="shop", **MONTHLY, **change(forecast, "first period"))
    assert [len(e.series[1].history.values) for e in (forecast, with_first)] == [6, 7]
    assert len(tt.forecast(table, by="shop", **MONTHLY, **change(forecast, "closed")).series) == 3


def test_slow_and_seasonal_sellers_go_on():
    slow = [ledger("2021-01-01", "2023-12-31", 0.03, seed, item=f"i{seed}") for seed in range(30)]
    summers = [ledger(f"{year}-05-01", f"{year}-08-31", 3, item="ice") for year in (2022, 2023)]
    table = pd.concat([ledger("2021-01-01", "2023-12-31", 5, item="milk"), *slow, *summers])
    forecast = tt.forecast(table, by="item", horizon=1, **MONTHLY)
    assert times(forecast) == ["2024-01-01"] * 32


def test_monthly_rows_that_stop_have_closed_but_empty_cells_are_only_unknown():
    table = pd.DataFrame({"a": MONTHS.repeat(2), "shop": ["x", "z"] * 48, "y": noisy(96)})
    table.loc[(table.shop == "z") & (table.a >= "2023-07-01"), "y"] = np.nan
    assert [len(tt.forecast(each).series) for each in (table, table.dropna())] == [2, 1]


def test_the_notes_hold_the_tables_assumptions_once(tmp_path):
    rows = [f"{month:%Y-%m-%d},{at}" for at, month in enumerate(MONTHS)]
    (tmp_path / "t.csv").write_text("\n".join(["a,y", *rows, "2042-01-01,2", "Total,1130"]))
    forecast = tt.forecast(tmp_path / "t.csv")
    assert [*forecast.assumptions[:-1]] == [*forecast.table.assumptions]
    assert forecast.assumptions[-1].topic == "strays"
    assert all(str(forecast).count(each) == 1 for each in forecast.assumptions)
