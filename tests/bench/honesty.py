"""What the default model claims about new rows, beside what then happens on them."""

from collections import Counter

import numpy as np

import tabtrain as tt
from tabtrain.tables.evaluation.auc import auc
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
HIGHEST = {
    "fires": hard.fires,
    "mostly zeros": hard.mostly_zeros,
    "long tail": hard.long_tail,
    "noise that grows with the target": hard.fan,
    "uneven noise": hard.uneven_noise,
}
# The network is that of the lesson on fires.
NETWORK = tt.Network(
    layers=(20, 10),
    activation="relu",
    initializer="lecun_normal",
    optimizer="sgd",
    learning_rate=0.01,
    epochs=100,
    batch_size=32,
    clip_inputs=False,
)
MODELS = {"auto": "auto", "trees": "trees", "linear": "linear", "network": NETWORK}
VERDICTS = {
    "noise": (hard.noise, (30, 50, 200)),
    "coin flips": (hard.coin_flips, (30, 50, 200)),
    "a real signal in 50 rows": (hard.line, (50,)),
}
COSTS = {
    "100 rows": (hard.classes, (100,), (5, 1)),
    "300 to 1,200 rows": (hard.classes, USUAL, (5, 1)),
    "rare cases": (hard.rare_cases, LARGE, (50, 1)),
}


def trained(draw, shapes, first_seed, count, **options):
    for number in range(count):
        random = np.random.default_rng([first_seed, number])
        table, new = draw(random, shapes[number % len(shapes)])
        yield tt.train(table, "y", seed=first_seed + number, **options), new


def claimed_and_real(model, new):
    """The headline's error, the same on the new rows, and how many of those were in range."""
    scores, actual = model.scores, new.y.to_numpy()
    if scores.headline_metric == "auc":
        area = auc(model.probabilities(new)[:, 1], actual == model.classes[1])
        return 1 - scores.model.auc, 1 - area, np.nan
    if model.classes:
        return 1 - scores.model.accuracy, (model.predict(new) != actual).mean(), np.nan
    low, high = model.ranges(new).T
    covered = (low <= actual) & (actual <= high)
    covered = covered[new.group == "wild"] if "group" in new else covered
    return scores.model.mae, np.abs(model.predict(new) - actual).mean(), covered.mean()


def coverages(model, new):
    """The shares in range of all the new rows, and of the tenth with the highest predictions."""
    found, actual = model.predictions(new), new.y.to_numpy()
    covered = (found.low <= actual) & (actual <= found.high)
    return covered.mean(), covered[np.argsort(-found.values)[: len(new) // 10]].mean()


def within_the_claim(runs, real):
    """After a split by time, how often the real error is where the headline says it may be."""
    drifts = [(model.scores.drift, error) for (model, _), error in zip(runs, real, strict=True)]
    inside = [e.interval[0] <= error <= e.interval[1] for e, error in drifts if e and e.interval]
    return f"{sum(inside)} of {len(inside)}" if inside else ""


def highest_row(name, seed, count):
    cells = []
    for model in MODELS.values():
        runs = trained(HIGHEST[name], USUAL, seed, count, model=model, split_as="random")
        overall, highest = np.mean([coverages(*each) for each in runs], axis=0)
        cells.append(f"{highest:.0%} ({overall:.0%})")
    return [name, *cells]


def kind_row(name, seed, count):
    runs = list(trained(*KINDS[name], seed, count))
    claimed, real, covered = np.array([claimed_and_real(*each) for each in runs]).T
    splits = Counter(model.split.kind for model, _ in runs)
    return [
        name,
        ", ".join(f"{count} {kind}" for kind, count in splits.most_common()),
        *(f"{each:.3g}" for each in (claimed.mean(), real.mean())),
        f"{claimed.mean() / real.mean():.2f}",
        within_the_claim(runs, real),
        "" if np.isnan(covered).all() else f"{np.nanmean(covered):.0%}",
    ]


def verdict_row(name, seed, count):
    better = [model.scores.beats_a_guess for model, _ in trained(*VERDICTS[name], seed, count)]
    return [name, count, f"{np.mean(better):.0%}"]


def costs_row(name, seed, count):
    draw, sizes, costs = COSTS[name]
    each_row = []
    for model, new in trained(draw, sizes, seed, count, costs=costs):
        flagged, hits = model.tradeoff.at(model.threshold)
        suited = costs[0] * (model.tradeoff.cases - hits) + costs[1] * (flagged - hits)
        own, real = model.policies, model.evaluate(new).policies
        each_row.append(
            [own.cost("model") / own.rows, suited / own.rows, real.cost("model") / real.rows]
        )
    claimed, suited, real = np.mean(each_row, axis=0)
    return [name, count, f"{claimed / real:.2f}", f"{suited / real:.2f}"]


def honesty(visit, options):
    count = 2 * options.repeats
    print_table(
        f"Claimed against real error on new rows, over {count} tables of each kind",
        ["kind", "splits", "claimed", "real", "ratio", "within the claim", "in the 90% range"],
        [kind_row(name, options.seed, count) for name in KINDS],
    )
    print_table(
        "In the 90% range, among the highest tenth of predictions (and among all)",
        ["kind", *MODELS],
        [highest_row(name, options.seed, count) for name in HIGHEST],
    )
    print_table(
        "How often the model is called better than a guess",
        ["kind", "tables", "called better"],
        [verdict_row(name, options.seed, 10 * count) for name in VERDICTS],
    )
    print_table(
        "Claimed over real cost of a row's mistakes, at a threshold chosen by costs",
        ["kind", "tables", "claimed", "if rows chose their own threshold"],
        [costs_row(name, options.seed, 10 * count) for name in COSTS],
    )
