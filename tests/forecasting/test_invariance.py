"""Names, units and order change neither the rows that are used, the spacing nor the question."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt
from tabtrain.assumptions import AmbiguousError
from tests.forecasting.support import DAYS, MONTHS, ledger, noisy

NAMES = ["date", "year", "month", "hour", "time", "Woche", "id", "total", "t", "x1", "żółć"]


@cache
def tables():
    random, days = np.random.default_rng(0), pd.DataFrame({"day": DAYS[:120], "y": noisy(120)})
    weeks = pd.date_range("2019-01-07", periods=130, freq="7D").isocalendar().astype(int)
    hours = pd.date_range("2024-01-01", periods=240, freq="h")
    months = pd.DataFrame({"a": MONTHS.year, "b": MONTHS.month, "y": noisy(48)})
    shops = pd.concat(
        [
            ledger("2023-01-01", "2023-08-09", 3, shop="old"),
            ledger("2023-03-20", "2023-08-09", 3, shop="new"),
            ledger("2023-01-01", "2023-05-09", 3, shop="gone"),
            ledger("2024-07-07", "2024-07-07", 3, shop="old")[:1],
        ]
    )
    monthly = {"by": "shop", "every": "month"}
    return [
        (days.assign(flag=random.integers(0, 2, 120)), {}),
        (days.assign(wage=random.integers(15, 25, 120)), {}),
        (days.assign(wage=random.integers(15, 25, 120)), {"target": "y"}),
        (days[random.random(120) < 0.4], {}),
        (pd.concat([days, days[50:70]]), {}),
        (days.assign(day=pd.date_range("2024", periods=120, freq="15min")), {}),
        (days.assign(born=random.permutation(DAYS)[:120]), {}),
        (days.assign(day=range(120), other=noisy(120, seed=1)), {"target": "y"}),
        (pd.concat([months.assign(shop=each) for each in ("old", "new", "gone")]), {}),
        (weeks[["year", "week"]].assign(y=noisy(130)).reset_index(drop=True), {}),
        (pd.DataFrame({"a": hours.normalize(), "b": hours.hour, "y": noisy(240)}), {}),
        (shops, monthly),
        (shops, monthly | {"combine": "sum"}),
    ]


def outcome(table, options, names, unit=1):
    """In the original names and unit."""
    original = {new: old for old, new in names.items()}
    options = {key: names.get(value, value) for key, value in options.items()}
    try:
        forecast = tt.forecast(table, horizon=1, **options)
    except AmbiguousError as error:
        return {e.option: {original.get(c, c) for c in e.choices} for e in error.ambiguities}
    histories = {
        original.get(each.name, each.name): (
            each.history.start,
            (each.history.values / unit).round(6),
        )
        for each in forecast.series
    }
    return forecast.collection.frequency, histories, [each.topic for each in forecast.assumptions]


@pytest.mark.parametrize("which", range(13))
@settings(max_examples=5)
@given(st.permutations(NAMES), st.sampled_from([0.5, 2.0**-10, 2.0**10]), st.integers(0, 99))
def test_names_units_and_order_do_not_matter(which, words, unit, seed):
    table, options = tables()[which]
    names = dict(zip([*table.columns, "old", "new", "gone"], words, strict=False))
    other = table.assign(y=table.y * unit).sample(frac=1, random_state=seed)
    other = other.sample(frac=1, axis=1, random_state=seed).replace(names).rename(columns=names)
    np.testing.assert_equal(outcome(other, options, names, unit), outcome(table, options, {}))
