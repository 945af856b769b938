"""The default model's test error over the best of scikit-learn's three, on the same split.

    python tests/bench/quality.py [--tables FOLDER] [--seeds 3] [--cache FILE]

The error is RMSE or log loss, averaged over the seeds. A table in FOLDER predicts its last column,
unless KNOWN says otherwise.
"""

import argparse
import json
import statistics
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble, linear_model, neural_network
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.evaluation.scores import measure
from tabtrain.tables.opening import open_table
from tabtrain.tables.reading import ReadOptions

KNOWN = {
    "penguins": {"target": "species"},
    "titanic": {"target": "Survived"},
    "mpg": {"target": "mpg"},
    "housing": {"target": "median_house_value"},
    "bike_day": {"target": "cnt", "drop": ["casual", "registered"]},
    "wisc_bc_data": {"target": "diagnosis"},
}
REGRESSORS = {
    "linear": lambda seed: linear_model.LinearRegression(),
    "MLP": lambda seed: neural_network.MLPRegressor(random_state=seed),
    "boosting": lambda seed: ensemble.HistGradientBoostingRegressor(random_state=seed),
}
CLASSIFIERS = {
    "linear": lambda seed: linear_model.LogisticRegression(),
    "MLP": lambda seed: neural_network.MLPClassifier(random_state=seed),
    "boosting": lambda seed: ensemble.HistGradientBoostingClassifier(random_state=seed),
}


def folder_cases(folder):
    for path in sorted(Path(folder).iterdir()):
        table = open_table(path, ReadOptions())
        yield path.stem, table, KNOWN.get(path.stem, {"target": table.names[-1]})


def bundled_cases():
    numbers = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "friedman1": datasets.make_friedman1(2000, noise=1, random_state=0),
        "friedman2": datasets.make_friedman2(500, noise=100, random_state=0),
        "sparse line": datasets.make_regression(1000, 40, noise=30, random_state=0),
    }
    classes = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "moons": datasets.make_moons(1000, noise=0.25, random_state=0),
        "clusters": datasets.make_classification(5000, 20, n_informative=8, random_state=0),
    }
    for task, sets in (("regression", numbers), ("classification", classes)):
        for name, (inputs, target) in sets.items():
            frame = pd.DataFrame(inputs).add_prefix("x").assign(y=target)
            yield name, open_table(frame, ReadOptions()), {"target": "y", "task": task}


def rival_errors(job):
    """scikit-learn's defaults on the job's own inputs and split, scaled and one-hot."""
    plan, test = job.plan, np.isin(job.plan.rows, job.held_out.rows)
    cells = np.column_stack([column.values[plan.rows] for column in plan.columns])
    is_category = np.array([bool(column.levels) for column in plan.columns])
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ~is_category),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), is_category),
    )
    fitted, held = encoder.fit_transform(cells[~test]), encoder.transform(cells[test])
    actual, classes = plan.actual[~test], len(plan.target.classes)
    errors = {}
    for name, make in (CLASSIFIERS if classes else REGRESSORS).items():
        rival = make(job.recipe.seed)
        with warnings.catch_warnings(action="ignore"):
            if classes:
                predicted = rival.fit(fitted, actual).predict_proba(held)
            else:
                # The MLP does far better on a scaled target, and the others do not mind.
                rival.fit(fitted, (actual - actual.mean()) / actual.std())
                predicted = rival.predict(held) * actual.std() + actual.mean()
        errors[name] = error_of(measure(plan.target, predicted, plan.actual[test]))
    return errors


def error_of(metrics):
    return metrics.rmse if metrics.log_loss is None else metrics.log_loss


def compare(name, table, options, seeds, known):
    ours, theirs = [], []
    for seed in range(seeds):
        job = tt.Job(table, tt.Recipe(seed=seed, **options))
        ours.append(error_of(finish(job.run()).scores.model))
        if (key := f"{name}/{seed}") not in known:
            known[key] = rival_errors(job)
        theirs.append(known[key])
    means = {rival: statistics.mean(each[rival] for each in theirs) for rival in theirs[0]}
    best = min(means, key=means.get)
    return statistics.mean(ours), best, means[best]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tables", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps scikit-learn's results")
    arguments = parser.parse_args(argv)
    cache = arguments.cache
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    groups = {folder: folder_cases(folder) for folder in arguments.tables}
    ratios = {}
    for title, cases in (groups | {"scikit-learn's own sets": bundled_cases()}).items():
        print(f"\n{title}\n{'table':<20}{'rows':>8}{'ours':>12}{'best':>12}  {'by':<10}ratio")
        found = {}
        for name, table, options in cases:
            ours, rival, theirs = compare(name, table, options, arguments.seeds, known)
            found[name] = ours / theirs
            figures = f"{table.rows:>8,}{ours:>12.5g}{theirs:>12.5g}  {rival:<10}{found[name]:.3f}"
            print(f"{name:<20}{figures}", flush=True)
            if cache:
                cache.write_text(json.dumps(known))
        mean = statistics.geometric_mean(found.values())
        print(f"geometric mean {mean:.3f}, worst {max(found.values()):.3f}")
        ratios[title] = found
    return ratios


def quality(visit, options):
    main([f"--tables={folder}" for folder in options.tables])


if __name__ == "__main__":
    main()
