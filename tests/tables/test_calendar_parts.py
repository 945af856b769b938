import numpy as np
import pandas as pd

from tabtrain.tables.predicting.features import Calendar


def test_calendar_parts_hold_across_centuries():
    days = np.arange(-200_000, 200_000, 7.3)
    dates = pd.Series((days * 86_400).round().astype("datetime64[s]")).dt
    cells = np.append((days * 86_400).round() / 86_400, np.nan)[None]
    parts = {"weekday": dates.day_of_week, "month": dates.month - 1, "hour": dates.hour}
    for unit, expected in parts.items():
        assert np.array_equal(Calendar(0, unit).derive(cells), [*expected, np.nan], equal_nan=True)
