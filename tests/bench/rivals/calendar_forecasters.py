"""Reads some histories of one series as JSON, and prints Prophet's and MSTL's forecasts of them.

It runs in an environment of its own, because statsforecast needs an older pandas.
"""

import json
import logging
import sys
import warnings

import pandas as pd

STEPS = {"daily": "D", "weekly": "7D", "hourly": "h"}
SEASONS = {"daily": (7, 365), "weekly": (52,), "hourly": (24, 168)}


def _holidays(country, times, every):
    """In weekly data a holiday is moved to its week's date, where alone Prophet would see it."""
    import holidays

    years = range(times[0].year, times[-1].year + 1)
    found = holidays.country_holidays(*country.split("-"), years=years)
    frame = pd.DataFrame({"ds": pd.to_datetime(list(found)), "holiday": list(found.values())})
    if every == "weekly":
        weeks = ((frame.ds - times[0]).dt.days + 3) // 7
        frame["ds"] = times[0] + pd.to_timedelta(7 * weeks, "D")
    return frame


def prophet(past, future, country, every):
    from prophet import Prophet

    days = _holidays(country, past.index.append(future), every)
    model = Prophet(holidays=days, uncertainty_samples=0)
    model.fit(pd.DataFrame({"ds": past.index, "y": past.to_numpy()}), seed=0)
    return [model.predict(pd.DataFrame({"ds": future})).yhat.tolist()]


def mstl(past, future, every):
    from statsforecast.models import MSTL

    seasons = [each for each in SEASONS[every] if len(past) > 2 * each]
    found = MSTL(seasons).forecast(past.interpolate().to_numpy(), len(future), level=[90])
    return [found[name].tolist() for name in ("mean", "lo-90", "hi-90")]


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    asked, results = json.load(sys.stdin), []
    every, horizon = asked["every"], asked["horizon"]
    for first, values in asked["histories"]:
        times = pd.date_range(first, periods=len(values) + horizon, freq=STEPS[every])
        past, future = pd.Series(values, times[:-horizon], float), times[-horizon:]
        by_prophet = prophet(past, future, asked["country"], every)
        results.append({"Prophet": by_prophet, "MSTL": mstl(past, future, every)})
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
