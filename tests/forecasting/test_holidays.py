import numpy as np
import pytest

import tabtrain as tt
from tabtrain.forecasting.public_holidays import public_holidays, regions_of
from tests.forecasting.support import DAYS, MONTHS, noisy


def dates(code, year):
    found = public_holidays(code, [year])
    return {name: days.astype("M8[D]").astype(str).tolist() for name, days in found.items()}


def test_a_day_in_lieu_goes_by_its_holiday_s_name():
    assert dates("US", 2022)["Christmas Day"] == ["2022-12-25", "2022-12-26"]
    assert not [name for code in ("US", "CN", "SA") for name in dates(code, 2022) if "obs" in name]


@pytest.mark.parametrize("code", ["DE-BY", "de-by", " DEU - Bayern"])
def test_a_region_adds_its_own_and_names_are_english(code, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "uk")
    assert dates(code, 2024)["Epiphany"] == ["2024-01-06"]
    assert "Epiphany" not in dates("DE", 2024)
    assert regions_of(code)["DE-BY"] == "Bayern"


@pytest.mark.parametrize(
    ("code", "said"),
    [("XX", "two letters"), ("NYSE", "two letters"), ("DE-XX", "BB, BE, BW"), (True, "a code")],
)
@pytest.mark.parametrize("times", [DAYS, MONTHS])
def test_a_wrong_code_is_refused_with_the_right_ones(code, said, times):
    with pytest.raises(tt.TabtrainError, match=said):
        tt.forecast({"date": times, "y": noisy(len(times))}, holidays=code)


def test_holidays_that_cannot_count_say_so():
    def notes(times):
        return " ".join(tt.forecast({"t": times, "y": noisy(len(times))}, holidays="US").notes)

    assert "a week or less" in notes(MONTHS)
    assert "no holiday" in notes(DAYS[70:100])
    assert not notes(DAYS[:100])


def test_they_reach_from_before_the_history_to_past_the_horizon():
    forecast = tt.forecast({"t": DAYS[::7], "y": noisy(53)}, holidays="FR", horizon=300)
    years = forecast.collection.holidays["Christmas Day"].astype("M8[D]").astype("M8[Y]")
    assert {*np.arange("2022", "2031", dtype="M8[Y]")} <= {*years}
