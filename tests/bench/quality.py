"""The default model's test error and CPU time over those of CatBoost's defaults.

    python -m tests.bench.quality [--only tuning held-out text] [--tables FOLDER] [--seeds 3]

Both get the same training and test rows, and one thread. The error is RMSE or log loss, averaged
over the seeds. A table in FOLDER predicts its last column. For free text the rival is
scikit-learn's default TF-IDF with logistic or ridge regression. It needs the `bench` extra.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import tabtrain as tt
from tabtrain.tables.opening import open_table
from tabtrain.tables.preview import infer_task
from tabtrain.tables.reading import ReadOptions
from tests.bench.public_tables import HELD_OUT, TEXTS, TUNING, FileCase

GROUPS = {"tuning": TUNING, "held-out": HELD_OUT, "text": TEXTS}
CACHE = Path(pooch.os_cache("tabtrain")) / "catboost.json"


def folder_cases(folder):
    for path in sorted(Path(folder).iterdir()):
        table = open_table(path, ReadOptions())
        frame = pd.DataFrame(
            {
                each.name: np.array([*each.levels, None])[each.values]
                if each.levels
                else each.values
                for each in table.columns
            }
        )
        yield FileCase(str(path), table.names[-1], infer_task(table.columns[-1]), frame)


def split(case, seed):
    frame = case.load()
    if case.task == "classification":
        frame[case.target] = "class " + frame[case.target].astype(str)
    frame = frame.iloc[np.random.default_rng(seed).permutation(len(frame))]
    rows = min(len(frame) * 3 // 4, case.most_rows)
    return frame[:rows], frame[rows : rows + 5000]


def error_of(predicted, classes, actual):
    if classes is None:
        return float(np.sqrt(np.mean(np.square(predicted - actual.to_numpy()))))
    given = (predicted * (actual.to_numpy()[:, None] == np.array(classes, object))).sum(axis=1)
    return float(-np.log(np.maximum(given, 1e-15)).mean())


def run_tabtrain(case, training, test, seed):
    """The test error, and the CPU seconds that training took."""
    start = time.process_time()
    model = tt.train(training, case.target, task=case.task, split_as="random", seed=seed, workers=1)
    seconds = time.process_time() - start
    if case.task == "regression":
        return error_of(model.predict(test), None, test[case.target]), seconds
    return error_of(model.probabilities(test), model.classes, test[case.target]), seconds


def run_catboost(case, training, test, seed):
    import catboost

    inputs = training.columns.drop(case.target)
    words = [name for name in inputs if not pd.api.types.is_numeric_dtype(training[name])]

    def features(frame):
        return frame[inputs].assign(**{n: frame[n].astype(object).map(str) for n in words})

    regression = case.task == "regression"
    make = catboost.CatBoostRegressor if regression else catboost.CatBoostClassifier
    model = make(random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False)
    start = time.process_time()
    model.fit(features(training), training[case.target], cat_features=words)
    seconds = time.process_time() - start
    if regression:
        return error_of(model.predict(features(test)), None, test[case.target]), seconds
    return error_of(model.predict_proba(features(test)), model.classes_, test[case.target]), seconds


def run_tfidf(case, training, test, seed):
    regression = case.task == "regression"
    model = make_pipeline(TfidfVectorizer(), Ridge() if regression else LogisticRegression())
    start = time.process_time()
    model.fit(training[case.text], training[case.target])
    seconds = time.process_time() - start
    if regression:
        return error_of(model.predict(test[case.text]), None, test[case.target]), seconds
    return error_of(
        model.predict_proba(test[case.text]), model.classes_, test[case.target]
    ), seconds


def cached_catboost(case, training, test, seed, cache):
    known = json.loads(cache.read_text()) if cache.exists() else {}
    key = f"{case.name}, {case.target}, {len(training)} rows, seed {seed}"
    if key not in known:
        known[key] = run_catboost(case, training, test, seed)
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(known, indent=1))
    return known[key]


def compare(title, cases, seeds, cache):
    print(f"\n{title:<28}{'rows':>7}{'ours':>11}{'rival':>11}{'ratio':>7}{'our s':>7}{'its s':>7}")
    ratios, times = [], []
    for case in cases:
        runs = []
        for seed in range(seeds):
            rows = split(case, seed)
            if case.text:
                theirs = run_tfidf(case, *rows, seed)
            else:
                theirs = cached_catboost(case, *rows, seed, cache)
            runs.append([*run_tabtrain(case, *rows, seed), *theirs])
        ours, our_time, theirs, their_time = np.mean(runs, axis=0)
        ratios.append(ours / theirs)
        times.append((our_time, their_time))
        errors = f"{ours:>11.5g}{theirs:>11.5g}{ratios[-1]:>7.3f}"
        seconds = f"{our_time:>7.1f}{their_time:>7.1f}"
        print(f"{case.name[-28:]:<28}{len(rows[0]):>7,}{errors}{seconds}", flush=True)
    our_time, their_time = np.sum(times, axis=0)
    print(
        f"median {statistics.median(ratios):.3f}, geometric mean "
        f"{statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}; CPU time "
        f"{our_time / their_time:.2f} of the rival's in all, and a median of "
        f"{statistics.median(ours / theirs for ours, theirs in times):.2f}"
    )


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="*", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--tables", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps CatBoost's results")
    arguments = parser.parse_args(argv)
    groups = {name: GROUPS[name] for name in arguments.only}
    groups |= {folder: folder_cases(folder) for folder in arguments.tables}
    with threadpool_limits(1):
        for title, cases in groups.items():
            compare(title, cases, arguments.seeds, arguments.cache)


def quality(visit, options):
    main([f"--tables={folder}" for folder in options.tables])


if __name__ == "__main__":
    main()
