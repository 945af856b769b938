import datetime

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tests.forecasting.support import DAYS, noisy

COMING = [f"2023-04-{day}" for day in range(11, 15)]


def shop(name="A", seed=0):
    """A promotion adds 50, and each 0.1 of the price takes 10 away. The price is now 0.5."""
    random = np.random.default_rng(seed)
    promo = random.random(100) < 0.2
    price = np.append(random.choice([0.3, 0.4, 0.6], 80), [0.5] * 20)
    sales = noisy(100, 200, 1, seed) + 50 * promo - 100 * price
    words = np.where(promo, "on", "off")
    cells = {"shop": name, "day": DAYS[:100], "promo": words, "price": price, "area": 50.5 + seed}
    return pd.DataFrame(cells | {"sales": sales})


SHOPS = pd.concat([shop(), shop("B", 1)])


def forecast(table=SHOPS, **options):
    return tt.forecast(table, "sales", horizon=4, **options)


def predictions(*rows, table=SHOPS):
    return np.array([each.prediction for each in forecast(table, future=rows).series])


def test_a_column_without_future_values_is_named_unless_it_never_changes():
    (note,) = (each for each in forecast().notes if "not used" in each)
    assert note.startswith("'promo' and 'price' are not used, because the coming periods have no")
    assert "'price' is not used" in repr(forecast(future=[{"promo": "on"}]))
    assert "not used" not in repr(forecast(future=[{"promo": None, "price": None}]))


def test_a_value_is_for_its_series_and_period_and_the_rest_are_as_lately():
    rows = [
        {"shop": "B", "price": 0.3},
        {"day": COMING[1], "promo": "on"},
        {"shop": "B", "day": datetime.datetime(2023, 4, 14), "price": None},
    ]
    expected = [[150, 200, 150, 150], [170, 220, 170, 150]]
    assert predictions(*rows) == pytest.approx(np.array(expected), abs=3)


def test_it_is_the_same_as_future_rows_and_overrules_them():
    rows = pd.DataFrame({"shop": "A", "day": pd.to_datetime(COMING), "promo": "off", "price": 0.4})
    table = pd.concat([shop(), rows])
    given = predictions({"promo": "off", "price": 0.4}, table=shop())
    assert predictions(table=table) == pytest.approx(given)
    moved = predictions({"day": COMING[2], "promo": "on"}, table=table) - given
    assert moved[0] == pytest.approx([0, 0, 50, 0], abs=3)


def test_future_rows_that_cannot_be_used_are_named_too():
    rows = pd.DataFrame({"shop": "A", "day": pd.to_datetime(COMING), "area": 70.5})
    assert "'area' is not used, because a known" in repr(forecast(pd.concat([shop(), rows])))


def test_a_period_outside_the_forecast_is_named():
    said = repr(forecast(future=[{"day": "2023-05-01", "promo": "on"}]))
    assert "'2023-05-01' lie outside the forecast" in said


@pytest.mark.parametrize(
    ("future", "said"),
    [
        ([{"promo": "maybe"}], "one of 'off', 'on'"),
        ([{"price": "cheap"}], "must be a number"),
        ([{"price": float("inf")}], "must be a number"),
        ([{"prize": 1}], "Choose from 'promo', 'price'"),
        ([{"sales": 1}], "no column that can be known"),
        ([{"shop": "C", "price": 1}], "No series"),
        ({"price": 1}, "a list of rows"),
    ],
)
def test_a_wrong_value_is_refused(future, said):
    with pytest.raises(tt.TabtrainError, match=said):
        forecast(future=future)
