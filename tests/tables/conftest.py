import numpy as np
import pytest

import tabtrain as tt


def _shop(rows, seed=0):
    """A table with every kind of column, gaps, and a target that is not linear."""
    random = np.random.default_rng(seed)
    size, colour = random.uniform(0, 10, rows), random.choice(["red", "blue", "teal", "tan"], rows)
    day = random.integers(0, 60, rows)
    price = 5 * np.sin(size) + size + 4 * (colour == "red") + random.normal(0, 0.3, rows)
    return {
        "size": [None if row % 17 == 3 else value for row, value in enumerate(size.round(2))],
        "colour": colour.tolist(),
        "day": [str(np.datetime64("2020-01-01") + each) for each in day],
        "price": price.round(2).tolist(),
        "grade": np.array(["low", "mid", "top"])[np.digitize(price, [4, 9])].tolist(),
    }


@pytest.fixture(scope="session")
def shop():
    return _shop


@pytest.fixture(scope="session")
def trained():
    """Gives the model of a kind and target, trained once on the shop table."""
    models = {}

    def get(kind, target="price"):
        if (kind, target) not in models:
            inputs = ["size", "colour", "day"]
            models[kind, target] = tt.train(_shop(120), target, model=kind, inputs=inputs)
        return models[kind, target]

    return get
