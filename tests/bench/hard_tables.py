"""Invented tables that tempt a model to claim too much, and some that only look as if they did.

Each function takes a numpy generator and a number of rows. It gives a table to train on, and new
rows such as its owner would meet next. The target is "y".
"""

from pathlib import Path

import numpy as np
import pandas as pd

NEW_ROWS = 2000
_FIRES = Path(__file__).parents[2] / "data" / "fires.csv"


def _inputs(random, rows, count):
    return pd.DataFrame({f"x{n}": random.normal(size=rows).round(3) for n in range(count)})


def _signal(table):
    return table.x0 + 0.7 * np.sin(2 * table.x1) + 0.5 * table.x0 * (table.x2 > 0)


def _noisy(random, values, spread=0.6):
    return (values + random.normal(0, spread, len(values))).round(3)


def _labels(random, logits):
    return np.where(random.logistic(size=len(logits)) < logits, "yes", "no")


def _dates(days):
    return (np.datetime64("2019-03-01") + np.asarray(days).astype("timedelta64[D]")).astype(str)


def _independent(draw):
    """From a function that draws rows, one that draws a table and its new rows."""

    def tables(random, rows):
        columns = int(random.integers(3, 9))
        return draw(random, _inputs(random, rows, columns)), draw(
            random, _inputs(random, NEW_ROWS, columns)
        )

    return tables


@_independent
def numbers(random, table):
    return table.assign(y=_noisy(random, _signal(table)))


@_independent
def classes(random, table):
    return table.assign(y=_labels(random, 1.5 * _signal(table)))


@_independent
def noise(random, table):
    return table.assign(y=random.normal(size=len(table)).round(3))


@_independent
def coin_flips(random, table):
    return table.assign(y=_labels(random, np.zeros(len(table))))


@_independent
def line(random, table):
    """Two inputs explain 60% of the variance."""
    return table.assign(y=_noisy(random, table.x0 + 0.7 * table.x1, 1))


@_independent
def rare_cases(random, table):
    return table.assign(y=_labels(random, 1.3 * table.x0 + table.x1 - 5))


@_independent
def mostly_zeros(random, table):
    amounts = random.gamma(2, 200, len(table)) * (_labels(random, table.x0 - 1.5) == "yes")
    return table.assign(y=amounts.round(2))


@_independent
def long_tail(random, table):
    return table.assign(y=np.exp(_noisy(random, _signal(table) * 0.6, 0.4) - 4).round(6))


@_independent
def uneven_noise(random, table):
    wild = random.random(len(table)) < 0.2
    y = _noisy(random, _signal(table), np.where(wild, 4, 0.4))
    return table.assign(group=np.where(wild, "wild", "calm"), y=y)


@_independent
def fan(random, table):
    counts = random.poisson(np.exp(1 + 0.8 * table.x0))
    return table.assign(y=(counts * random.gamma(4, 0.25, len(table))).round(3))


def fires(random, rows):
    """The one real table: its inputs tell almost nothing, so a high prediction is a mistake."""
    table = pd.read_csv(_FIRES).rename(columns={"area": "y"}).sample(frac=1, random_state=random)
    return table[: min(rows, 400)], table[400:]


def sentinels(random, rows):
    table, new = numbers(random, rows)
    return table.assign(y=np.where(random.random(rows) < 0.03, -999, table.y)), new


def duplicates(random, rows):
    copies = int(random.integers(2, 5))
    table, new = (classes if random.random() < 0.5 else numbers)(random, rows // copies)
    return pd.concat([table] * copies).sample(frac=1, random_state=random), new


def _patients(random, count, visits):
    people = pd.DataFrame(
        {
            "age": random.integers(20, 85, count),
            "height": random.normal(170, 9, count).round(),
            "weight": random.normal(75, 12, count).round(),
        }
    )
    people["y"] = _labels(random, (people.age - 52) / 25)
    table = people.loc[people.index.repeat(visits)]
    return table.assign(pulse=random.normal(72, 10, len(table)).round())


def hidden_patients(random, rows):
    visits = int(random.integers(3, 9))
    table = _patients(random, rows // visits, visits).sample(frac=1, random_state=random)
    return table, _patients(random, NEW_ROWS, 1)


def _customers(random, count, orders):
    own = np.repeat(np.arange(count), random.integers(1, 2 * orders, count))
    table = _inputs(random, len(own), 3)
    y = _noisy(random, _signal(table) + random.normal(0, 2, count)[own])
    return table.assign(customer_id=[f"C{n}" for n in random.integers(10**6, size=count)[own]], y=y)


def customers(random, rows):
    orders = int(random.integers(4, 9))
    return _customers(random, rows // orders, orders), _customers(random, NEW_ROWS, 1)


def _design(random, replicates):
    grid = np.meshgrid([0, 1, 2, 4, 8, 16], [20, 30, 40, 50], [0, 1, 2])
    dose, heat, strain = (np.repeat(each.ravel(), replicates) for each in grid)
    y = _noisy(random, np.log1p(dose) * (1 + strain / 2) - ((heat - 38) / 12) ** 2, 0.3)
    return pd.DataFrame({"dose": dose, "heat": heat, "strain": np.array([*"ABC"])[strain], "y": y})


def replicates(random, rows):
    return _design(random, max(rows // 72, 3)), _design(random, NEW_ROWS // 72)


def _dated(effect):
    """From the effect of time, which runs from 0 to 1 in the table: it and the next eighth."""

    def tables(random, rows):
        count = rows + rows // 8
        table = _inputs(random, count, 3)
        y = _noisy(random, _signal(table) + effect(random, np.arange(count) / rows, table))
        table = table.assign(date=_dates(np.arange(count) * min(1500 / rows, 1)), y=y)
        return table[:rows], table[rows:]

    return tables


@_dated
def harmless_date(random, time, table):
    return 0


@_dated
def trend(random, time, table):
    return random.choice([-6, 6]) * time


@_dated
def changing_effect(random, time, table):
    return 5 * time * table.x1


@_dated
def random_walk(random, time, table):
    return random.normal(0, 0.5, len(time)).cumsum()


def beyond(random, rows):
    def draw(count, low, high):
        table = _inputs(random, count, 2).assign(size=random.uniform(low, high, count).round(2))
        return table.assign(y=_noisy(random, 3 * table["size"] + 2 * table.x0, 3))

    return draw(rows, 0, 10), draw(NEW_ROWS, 15, 20)
