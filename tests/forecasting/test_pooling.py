"""Several series get a total, and lend their season to a short one."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt

MONTHS = pd.date_range("2018-01-01", periods=72, freq="MS")
SEASON = 1 + 0.4 * np.sin(np.arange(72) * np.pi / 6)


def shops(*histories):
    frames = (
        pd.DataFrame({"shop": f"s{at}", "month": MONTHS[-len(values) :], "y": values})
        for at, values in enumerate(histories)
    )
    return tt.forecast(pd.concat(frames), "y", horizon=12)


@pytest.mark.parametrize(("own_noises", "share"), [(9, 1 / 3), (1, 1)])
def test_the_total_s_band_narrows_as_far_as_the_errors_cancel(own_noises, share):
    noise = np.random.default_rng(0).normal(0, 5, (own_noises, 72))
    forecast = shops(*(np.arange(100, 109)[:, None] + noise))
    parts, total = forecast.series, forecast.total
    assert total.prediction == pytest.approx(sum(each.prediction for each in parts))
    summed = sum(each.high - each.low for each in parts)
    assert np.mean((total.high - total.low) / summed) == pytest.approx(share, rel=0.3)


@pytest.mark.parametrize("is_alike", [True, False])
def test_a_short_series_borrows_a_season_only_if_it_gains(is_alike):
    noise = np.random.default_rng(0).normal(1, 0.02, (4, 72))
    expected = 50 * (SEASON if is_alike else np.ones(72))
    *long, short = shops(*(200 * SEASON * noise[:3]), (expected * noise[3])[-10:]).series
    assert [each.borrowed for each in (*long, short)] == [False, False, False, is_alike]
    assert short.prediction == pytest.approx(expected[:12], rel=0.08)


@pytest.mark.parametrize("is_alike", [True, False])
def test_a_new_shop_that_rose_with_the_season_falls_with_it(is_alike):
    noise, season = np.random.default_rng(0).normal(1, 0.01, (4, 72)), np.roll(SEASON, -4)
    expected = 500 * (season if is_alike else np.ones(72))
    forecast = shops(*(200 * season * noise[:3]), (expected * noise[3])[-6:])
    new = forecast.series[-1]
    assert (new.score, new.borrowed) == (None, is_alike)
    assert new.prediction == pytest.approx(expected[:12], rel=0.08)
    assert forecast.total.score.relative_error < 0.03  # its opening is no error of the total's
