"""The time and the target are told by their values, or asked for."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.forecasting.series.recognising import looks_like_series
from tabtrain.tables.reading import table_from_columns
from tests.forecasting.support import DAYS, MONTHS, change, history, ledger, noisy, questions, times

WEEKS = pd.date_range("2019-01-07", "2022-03-07", freq="7D").isocalendar().astype(int)
HOURS = pd.date_range("2023-12-01", "2024-02-03 23:00", freq="h")
FEW = HOURS[:240]
OPEN = HOURS[(HOURS.hour >= 9) & (HOURS.hour < 18)]
TENS = pd.date_range("2023-03-28", periods=7 * 144, freq="10min")
QUARTERS = MONTHS[::3]
FISCAL = pd.date_range("2020-07-01", periods=42, freq="MS")


def counted(years, parts, short=0):
    at = np.arange(years * parts - short)
    return 2020 + at // parts, at % parts + 1


@pytest.mark.parametrize(
    ("columns", "every", "following"),
    [
        ((MONTHS.year, MONTHS.month), "month", "2024-01-01"),
        (
            (MONTHS.month, [f"Q{each}" for each in MONTHS.quarter], MONTHS.year),
            "month",
            "2024-01-01",
        ),
        ((MONTHS.year, MONTHS.strftime("M%m")), "month", "2024-01-01"),
        ((MONTHS.year, MONTHS.strftime("%m")), "month", "2024-01-01"),
        ((MONTHS.year[:9], MONTHS.month[:9]), "month", "2020-10-01"),
        ((MONTHS.year, MONTHS), "month", "2024-01-01"),
        ((MONTHS + pd.offsets.MonthEnd(), MONTHS), "month", "2024-01-01"),
        ((QUARTERS.year, QUARTERS.quarter), "quarter", "2024-01-01"),
        ((QUARTERS.year, [f"Q{each}" for each in QUARTERS.quarter]), "quarter", "2024-01-01"),
        ((WEEKS.year, WEEKS.week), "week", "2022-03-14"),
        ((WEEKS.year, [f"KW {each}" for each in WEEKS.week]), "week", "2022-03-14"),
        ((WEEKS.year * 100 + WEEKS.week,), "week", "2022-03-14"),
        (([f"{year}-W{week:02}" for year, week, _ in WEEKS.values],), "week", "2022-03-14"),
        (counted(4, 13, short=3), "28 days", "2023-10-09"),
        ((DAYS.year, DAYS.day_of_year), "day", "2024-01-01"),
        ((DAYS.day, DAYS.month, DAYS.year), "day", "2024-01-01"),
        ((DAYS.year, DAYS.strftime("%d %b")), "day", "2024-01-01"),
        ((HOURS.year, HOURS.month, HOURS.day, HOURS.hour), "hour", "2024-02-04 00:00"),
        ((FEW.year, FEW.month, FEW.day, FEW.hour), "hour", "2023-12-11 00:00"),
        (
            (TENS.year, TENS.month, TENS.day, TENS.hour, TENS.minute),
            "10 minutes",
            "2023-04-04 00:00",
        ),
        ((TENS.minute, TENS.normalize(), TENS.hour), "10 minutes", "2023-04-04 00:00"),
        ((DAYS.year[:120], DAYS.month[:120], DAYS.day[:120]), "day", "2023-05-01"),
        (
            (QUARTERS.year, [f"Trimestre {each}" for each in QUARTERS.quarter]),
            "quarter",
            "2024-01-01",
        ),
        ((QUARTERS.year, ["1st", "2nd", "3rd", "4th"] * 4), "quarter", "2024-01-01"),
        ((HOURS.normalize(), HOURS.hour + 1), "hour", "2024-02-04 01:00"),
        ((OPEN.normalize(), OPEN.hour), "hour", "2024-02-04 09:00"),
        (([f"FY{year}" for year in range(2010, 2022)],), "year", "2022"),
        (([f"FY{year}" for year in range(10, 22)],), "year", "2022"),
        (([f"{year}-{year + 1}" for year in range(1990, 1999)],), "year", "1999/00"),
        ((np.arange(1900, 2030, 10),), "120 months", "2030"),
    ],
)
def test_columns_of_any_name_make_up_the_time(columns, every, following):
    values = noisy(len(columns[0]))
    table = {name: np.asarray(each) for name, each in zip("abcde", columns, strict=False)}
    forecast = tt.forecast(table | {"y": values}, horizon=1)
    assert f"every {every}," in forecast.description
    assert times(forecast) == [following]
    assert history(forecast).tolist() == values.tolist()


def test_a_week_53_that_iso_lacks_is_a_week_of_its_own():
    years, weeks = np.repeat([2013, 2014, 2015], [52, 53, 52]), np.r_[1:53, 1:54, 1:53]
    assert history(tt.forecast({"a": years, "b": weeks, "y": noisy(157)})).tolist() == [*noisy(157)]


def test_a_number_that_does_not_cycle_is_no_part_of_the_time():
    wages = np.random.default_rng(0).integers(15, 25, len(DAYS))
    forecast = tt.forecast({"date": DAYS, "wage per hour": wages, "y": noisy(365)}, "y")
    assert "every day, by 'date'," in forecast.description
    sales = ledger("2023-01-01", "2023-06-30", 30)
    sales["hour"] = np.random.default_rng(0).integers(15, 25, len(sales))
    assert "every day, by 'day'," in tt.forecast(sales, "y", combine="sum").description


@pytest.mark.parametrize("shops", [[*range(1, 11)], [f"Shop {at}" for at in range(1, 13)]])
def test_numbered_shops_are_series(shops):
    for when in (np.arange(2005, 2020), DAYS[:15], MONTHS[:15]):
        table = {"a": when.repeat(len(shops)), "month": shops * 15, "y": noisy(15 * len(shops))}
        assert len(tt.forecast(table).series) == len(shops)


@pytest.mark.parametrize(("shops", "first"), [(4, 1), (12, 1), (13, 1), (7, 5)])
def test_numbered_shops_of_different_sizes_beside_years_are_asked_about(shops, first):
    years, numbers = counted(8, shops)
    sizes = np.random.default_rng(1).uniform(0.4, 2, shops)[numbers - 1]
    table = {"a": years - 8, "b": numbers + first - 1, "y": noisy(len(years)) * sizes}
    answers = questions(table)["time"].answers
    assert [len(tt.forecast(table, **each.options).series) for each in answers] == [1, shops]
    # Time may stop partway through a year, but has no holes, as shops that open late leave.
    assert "time" in questions(pd.DataFrame(table).drop([0, shops]))
    assert first > 1 or len(tt.forecast(pd.DataFrame(table)[:-2]).series) == 1


@pytest.mark.parametrize("shops", [4, 12])
def test_the_values_tell_a_season_from_numbered_shops(shops):
    season = 1 + 0.5 * np.sin(MONTHS.month * np.pi / 6)
    table = pd.concat(
        pd.DataFrame(
            {"a": MONTHS.year, "b": shop, "c": MONTHS.month, "y": noisy(48) * season * shop}
        )
        for shop in range(1, shops + 1)
    )
    forecast = tt.forecast(table, horizon=1)
    assert (forecast.collection.by, times(forecast)) == (("b",), ["2024-01-01"] * shops)


def test_a_quantity_of_one_to_four_is_no_rival_of_the_month():
    sales = ledger("2021-01-01", "2023-12-31", 3)
    quantities = np.random.default_rng(0).integers(1, 5, len(sales))
    table = pd.DataFrame({"a": sales.day.dt.year, "b": quantities, "y": sales.y})
    assert "time" in questions(table, "y", combine="sum")
    forecast = tt.forecast(table.assign(c=sales.day.dt.month), "y", combine="sum")
    assert forecast.collection.time == ("a", "c")


def test_twelve_numbers_a_year_can_be_made_series_and_two_such_columns_are_asked_about():
    years, months = counted(5, 12)
    table = pd.DataFrame({"a": years, "b": months, "y": noisy(60)})
    assert len(tt.forecast(table, **change(tt.forecast(table), "time")).series) == 12
    shops = pd.concat([table.assign(c=shop) for shop in range(1, 5)])
    assert {*questions(shops, "y")["time"].choices} == {"b", "c"}
    assert [len(tt.forecast(shops, "y", time=each).series) for each in "bc"] == [4, 12]
    named = shops.assign(b=MONTHS[shops.b - 1].month_name())
    assert len(tt.forecast(named, "y").series) == 4


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize(
    "years",
    [
        FISCAL.year + (FISCAL.month > 6),
        [f"FY{each}" for each in FISCAL.year + (FISCAL.month > 6)],
        [f"{each - 1}/{each % 100}" for each in FISCAL.year + (FISCAL.month > 6)],
    ],
)
@pytest.mark.parametrize("months", [FISCAL.month, FISCAL.strftime("%b")])
def test_months_follow_on_through_a_fiscal_year(years, months, order):
    table = pd.DataFrame({"a": years, "b": months, "y": noisy(42)})[order]
    forecast = tt.forecast(table)
    assert (times(forecast)[0], [*history(forecast)]) == ("2024-01-01", [*noisy(42)])
    assert times(tt.forecast(table, first_year=2021))[0] == "2025-01-01"
    calendar = tt.forecast(table, **change(forecast, "fiscal year", 1))
    assert history(calendar)[0] == noisy(42)[6]


def test_a_fiscal_year_whose_months_are_sorted_is_asked_about():
    years = [f"{each - 1}/{each % 100}" for each in FISCAL.year + (FISCAL.month > 6)]
    table = pd.DataFrame({"a": years, "b": FISCAL.strftime("%b"), "y": noisy(42)}).sort_values("b")
    assert 7 in questions(table)["first_month"].choices
    assert [*history(tt.forecast(table, first_month=7))] == [*noisy(42)]


@pytest.mark.parametrize("parts", [["Q1", "Q2", "Q3", "Q4"], [*range(1, 13)]])
def test_the_quarters_and_periods_of_two_year_labels_begin_when_the_user_says(parts):
    years = np.repeat([f"{year}/{year - 1999}" for year in range(2015, 2020)], len(parts))
    table = {"a": years, "b": parts * 5, "y": noisy(len(years))}
    forecast = tt.forecast(table, **questions(table)["first_month"].answers[0].options)
    assert (times(forecast)[0], [*history(forecast)]) == ("2020-04-01", [*table["y"]])


def test_numbered_shops_beside_two_year_labels_are_not_asked_for_a_first_month():
    years = np.repeat([f"{year}/{year - 1999}" for year in range(2010, 2020)], 4)
    table = {"a": years, "b": [1, 2, 3, 4] * 10, "y": noisy(40) * np.tile([1, 3, 0.5, 2], 10)}
    assert [*questions(table)] == ["time"]


def test_names_like_jan_20_are_months_or_days_as_they_follow_on():
    for labels, following in (
        (MONTHS.strftime("%b-%y"), "01-01"),
        (DAYS[:48].strftime("%b-%d"), "02-18"),
    ):
        forecast = tt.forecast({"shop": ["a"]} | dict(zip(labels, noisy(48)[:, None], strict=True)))
        assert (times(forecast)[0][5:], [*history(forecast)]) == (following, [*noisy(48)])


def test_years_and_their_parts_run_across_or_down():
    values, names = noisy(48), pd.date_range("2020-04-01", periods=12, freq="MS").strftime("%b")
    grid = pd.DataFrame(values.reshape(4, 12), pd.Index(range(2020, 2024), name="a"), names)
    for table in (grid.reset_index(), grid.T.rename(columns=str).reset_index()):
        forecast = tt.forecast(table)
        assert (times(forecast)[0], [*history(forecast)]) == ("2024-04-01", [*values])
    quarters = pd.DataFrame(values.reshape(12, 4), columns=["Q1", "Q2", "Q3", "Q4"])
    assert times(tt.forecast(quarters.assign(a=range(2010, 2022))))[:2] == [
        "2022-01-01",
        "2022-04-01",
    ]


@pytest.mark.parametrize("spelling", ["%b-%d", "%d %B", "%d.%m."])
@pytest.mark.parametrize("first", ["2023-01-01", "2024-01-01", "2022-11-15"])
def test_days_with_no_year_follow_on(first, spelling):
    days = pd.date_range(first, periods=91)
    table = pd.DataFrame({"a": days[:-1].strftime(spelling), "y": noisy(90)})
    forecast = tt.forecast(table.sample(frac=1, random_state=0))
    assert (times(forecast)[0][5:], [*history(forecast)]) == (f"{days[-1]:%m-%d}", [*noisy(90)])
    assert times(tt.forecast(table, **change(forecast, "year")))[0] > times(forecast)[0]
    assert times(tt.forecast(table, first_year=days[0].year))[0] == f"{days[-1]:%Y-%m-%d}"


def test_of_mixed_periods_the_finest_are_used():
    labels = [*map(str, range(2020, 2024)), *QUARTERS.to_period("Q").strftime("%Y Q%q")]
    table = {"a": [*labels, *MONTHS.strftime("%Y %b")], "y": noisy(68)}
    forecast = tt.forecast(table)
    assert [*history(forecast)] == [*noisy(68)[20:]]
    for which, rows in enumerate([slice(4, 20), slice(4)]):
        other = tt.forecast(table, **change(forecast, "mixed periods", which))
        assert [*history(other)] == [*noisy(68)[rows]]


@pytest.mark.parametrize("first", ["2024-03-20", "2024-10-15"])
@pytest.mark.parametrize("step", ["h", "15min"])
def test_the_local_hour_holds_when_the_clocks_change(first, step):
    moments = pd.date_range(first, f"{first[:5]}{int(first[5:7]) + 1:02}-03", freq=step, tz="CET")
    values = noisy(len(moments)) + 400 * (moments.hour == 8)
    forecast = tt.forecast({"a": [each.isoformat() for each in moments], "y": values})
    busy = [" 08:" in time for time in times(forecast)]
    assert forecast.series[0].prediction == pytest.approx(100 + 400 * np.array(busy), abs=10)


def test_two_dates_and_two_amounts_are_asked_about_at_once():
    sales = ledger("2023-01-01", "2023-06-30", 5)
    born = pd.Timestamp("1960") + pd.to_timedelta(noisy(len(sales), 7000, 3000).round(), "D")
    table = sales.assign(born=born, cost=sales.y / 3)[["born", "day", "cost", "y"]]
    asked = questions(table)
    assert (asked["time"].choices, asked["target"].choices) == (("day", "born"), ("y", "cost"))
    assert times(tt.forecast(table, "y", time="day", combine="sum"))[0] == "2023-07-01"
    assert looks_like_series(table_from_columns(table), "y")


def test_a_date_that_follows_from_another_is_no_question():
    table = {"due": DAYS + pd.Timedelta(days=30), "sent": DAYS, "y": noisy(365)}
    forecast = tt.forecast(table)
    due = tt.forecast(table, **change(forecast, "time column"))
    assert (times(forecast)[0], times(due)[0]) == ("2024-01-01", "2024-01-31")


def test_a_table_with_no_time_asks_what_counts_the_periods():
    table = {"No": range(1, 61), "First time buyers": noisy(60, 900, 90).round(), "y": noisy(60)}
    assert questions(table, "y")["time"].choices == ("No",)
    like_years = table | {"First time buyers": range(2060, 2120)}
    assert "No" in questions(like_years, "y")["time"].choices
    assert times(tt.forecast(table, "y", time="No"))[0] == "61"
    assert not looks_like_series(table_from_columns(table), "y")


def test_a_column_that_cannot_serve_is_answered_with_those_that_can():
    table = {"date": MONTHS, "note": ["a", "b"] * 24, "y": noisy(48)}
    assert questions(table, "note")["target"].choices == ("y",)
    assert questions(table, "y", time="note")["time"].choices == ("date",)


def test_a_dates_own_weekday_week_and_quarter_are_no_amounts_but_rare_counts_are():
    parts = {"a": DAYS.day_of_week, "b": DAYS.isocalendar().week.values, "c": DAYS.quarter}
    table = pd.DataFrame({"date": DAYS, "y": noisy(365)} | parts)
    assert tt.forecast(table).collection.target == "y"
    counts = np.random.default_rng(0).poisson(0.2, 365)
    assert questions(table.assign(n=counts))["target"].choices == ("n", "y")


def test_flags_and_row_numbers_are_no_rivals_of_an_amount_and_future_rows_settle_it():
    table = {"date": MONTHS, "y": noisy(48), "flag": [0, 1] * 24, "row": range(48)}
    assert tt.forecast(table).collection.target == "y"
    table |= {"y": np.where(np.arange(48) < 45, noisy(48), np.nan), "price": noisy(48, seed=1)}
    forecast = tt.forecast(table)
    assert forecast.collection.target == "y"
    assert tt.forecast(table, **change(forecast, "target")).collection.target == "price"
