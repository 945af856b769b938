"""What the default model claims about new rows, beside what then happens on them."""

from collections import Counter

import numpy as np

import tabtrain as tt
from tabtrain.tables.evaluation.ranking import auc
from tests.bench import hard_tables as hard
from tests.bench.report import print_table

SMALL, USUAL, LARGE = (40, 60, 100), (300, 600, 1200), (1500, 3000, 8000)
KINDS = {
    "independent numbers": (hard.numbers, (*USUAL, 8000)),
    "independent classes": (hard.classes, USUAL),
    "small table": (hard.numbers, SMALL),
    "identical rows": (hard.duplicates, USUAL),
    "patients without an id": (hard.hidden_patients, USUAL),
    "customers with an id": (hard.customers, USUAL),
    "designed replicates": (hard.replicates, USUAL),
    "harmless date": (hard.harmless_date, USUAL),
    "trend": (hard.trend, USUAL),
    "changing effect": (hard.changing_effect, USUAL),
    "random walk": (hard.random_walk, USUAL),
    "rare cases (1 − AUC)": (hard.rare_cases, LARGE),
    "mostly zeros": (hard.mostly_zeros, USUAL),
    "long tail": (hard.long_tail, USUAL),
    "sentinels": (hard.sentinels, USUAL),
    "uneven noise (coverage in the noisy group)": (hard.uneven_noise, USUAL),
    "beyond the data (no claim)": (hard.beyond, USUAL),
}
VERDICTS = {
    "noise": (hard.noise, (30, 50, 200)),
    "coin flips": (hard.coin_flips, (30, 50, 200)),
    "a real signal in 50 rows": (hard.line, (50,)),
}


def trained(draw, shapes, first_seed, count):
    for number in range(count):
        random = np.random.default_rng([first_seed, number])
        table, new = draw(random, shapes[number % len(shapes)])
        yield tt.train(table, "y", seed=first_seed + number), new


def claimed_and_real(model, new):
    """The headline's error, the same on the new rows, and how many of those were in range."""
    scores, actual = model.scores, new.y.to_numpy()
    if scores.is_lopsided:
        area = auc(model.probabilities(new)[:, 1], actual == model.classes[1])
        return 1 - scores.model.auc, 1 - area, np.nan
    if model.classes:
        return 1 - scores.model.accuracy, (model.predict(new) != actual).mean(), np.nan
    low, high = model.ranges(new).T
    covered = (low <= actual) & (actual <= high)
    covered = covered[new.group == "wild"] if "group" in new else covered
    return scores.model.mae, np.abs(model.predict(new) - actual).mean(), covered.mean()


def kind_row(name, seed, count):
    runs = list(trained(*KINDS[name], seed, count))
    claimed, real, covered = np.array([claimed_and_real(*each) for each in runs]).T
    splits = Counter(model.split.kind for model, _ in runs)
    return [
        name,
        ", ".join(f"{count} {kind}" for kind, count in splits.most_common()),
        *(f"{each:.3g}" for each in (claimed.mean(), real.mean())),
        f"{claimed.mean() / real.mean():.2f}",
        "" if np.isnan(covered).all() else f"{np.nanmean(covered):.0%}",
    ]


def verdict_row(name, seed, count):
    better = [model.scores.beats_a_guess for model, _ in trained(*VERDICTS[name], seed, count)]
    return [name, count, f"{np.mean(better):.0%}"]


def honesty(visit, options):
    count = 2 * options.repeats
    print_table(
        f"Claimed against real error on new rows, over {count} tables of each kind",
        ["kind", "splits", "claimed", "real", "ratio", "in the 90% range"],
        [kind_row(name, options.seed, count) for name in KINDS],
    )
    print_table(
        "How often the model is called better than a guess",
        ["kind", "tables", "called better"],
        [verdict_row(name, options.seed, 10 * count) for name in VERDICTS],
    )
