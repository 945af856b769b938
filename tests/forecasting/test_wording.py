"""What travels with the numbers: the headline, the baseline, the cautions and the notes."""

import re

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.forecasting.explanations import rounded, show_change
from tests.forecasting.support import DAYS, MONTHS, change, noisy


@pytest.mark.parametrize("level", [50_000, -50_000, 0])
def test_the_error_is_in_per_cent_unless_the_values_have_both_signs(level):
    forecast = tt.forecast({"day": DAYS, "y": noisy(365, level, 2_500)})
    amount, share = re.search(r"off by (\d,\d00)(?:, or about (.*?)%)?", forecast.headline).groups()
    assert float(amount.replace(",", "")) == pytest.approx(0.8 * 2_500, rel=0.2)
    assert (share and float(share)) == (pytest.approx(4, rel=0.2) if level else None)


def test_numbers_have_sensible_figures():
    assert [*map(rounded, (11_371, 0.04567, -2.04, 0))] == ["11,000", "0.046", "−2", "0"]
    sizes = (0.254, -0.996, -0.0001, 0.004, 2.5)
    assert [show_change(e, True) for e in sizes] == ["+25%", "−99.6%", "0%", "+0.4%", "+250%"]
    said = repr(tt.forecast({"day": DAYS, "y": noisy(365, 1_000_000, 20)}))
    assert re.search(r"between 999,9\d\d and 1,000,0\d\d\.", said)


def test_the_rows_carry_the_baseline_and_a_caution_only_where_one_is_due():
    season = np.tile(noisy(12, 100, 20), 4)
    repeated = tt.forecast({"month": MONTHS, "y": season}).columns()
    assert repeated["baseline"] == season[-12:].tolist()
    assert {*repeated["baseline_method"]} == {"same as last year"}
    assert "no better than “same as last year”" in repeated["caution"][0]
    growing = {"month": MONTHS, "y": season + 3 * np.arange(48)}
    assert {*tt.forecast(growing).columns()["caution"]} == {""}
    assert "Checked only" in tt.forecast(growing, horizon=60).columns()["caution"][0]
    short = tt.forecast({"month": MONTHS[:3], "y": [4, 6, 5]})
    assert (short.columns()["baseline"], short.cautions(short.series[0])) == (
        [5, 5],
        ["Too little history to check: a rough guess."],
    )
    with pytest.raises(tt.TabtrainError, match="no total"):
        short.columns(total=True)


def test_a_freak_value_is_named_and_can_be_kept():
    table = {"day": DAYS, "y": noisy(365)}
    assert not tt.forecast(table).notes
    table["y"][-10] = 12_345
    forecast = tt.forecast(table)
    assert "2023-12-22 (12,345, where about 100 was expected)" in repr(forecast)
    assert "2023-12-22" in forecast.columns()["caution"][0]
    kept = tt.forecast(table, **change(forecast, "outliers"))
    assert not kept.notes
    assert kept.series[0].high.mean() > 2 * forecast.series[0].high.mean()
