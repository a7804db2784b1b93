"""Tuning scikit-learn models in Optuna: argbest's sampler and stop, beside TPE and the terminator.

    python benchmarks/tuning.py --cache FOLDER [--runs 10] [--methods argbest,TPE,terminator]

The terminator needs torch. The best value of a problem is the best of 1,000 random settings and of
all the runs, and eps is a tenth of the way from the random settings' best to their median. Each run
is kept in the cache, so the script can be stopped and started again.
"""

import argparse
import json
import logging
import os
import warnings
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import optuna
from sklearn import datasets, kernel_ridge, linear_model, metrics, neighbors, svm, tree
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from argbest.optuna import Sampler, StopWhenSure

MOST, MARKS, DELTA = 120, (20, 40), 0.1


def split(load, most=600):
    X, y = load(return_X_y=True)
    X = StandardScaler().fit_transform(X)
    return train_test_split(X[:most], y[:most], test_size=0.5, random_state=0)


DIGITS, CANCER, DIABETES = map(
    split, (datasets.load_digits, datasets.load_breast_cancer, datasets.load_diabetes)
)


def error(model, data) -> float:
    X, held, y, truth = data
    return 1 - model.fit(X, y).score(held, truth)


def support_vectors(trial):
    kernel, more = trial.suggest_categorical("kernel", ["rbf", "poly", "sigmoid"]), {}
    if kernel == "poly":
        more["degree"] = trial.suggest_int("degree", 2, 5)
    C, gamma = (trial.suggest_float(name, 1e-4, 1e2, log=True) for name in ("C", "gamma"))
    return error(svm.SVC(C=C, gamma=gamma, kernel=kernel, max_iter=2000, **more), DIGITS)


def kernel_regression(trial):
    kernel = trial.suggest_categorical("kernel", ["rbf", "laplacian"])
    alpha, gamma = (trial.suggest_float(name, 1e-4, 1e2, log=True) for name in ("alpha", "gamma"))
    return error(kernel_ridge.KernelRidge(alpha=alpha, gamma=gamma, kernel=kernel), DIABETES)


def support_vector_regression(trial):
    ends = {"C": (0.1, 1e4), "gamma": (1e-4, 10), "epsilon": (0.1, 100)}
    params = {name: trial.suggest_float(name, *own, log=True) for name, own in ends.items()}
    return error(svm.SVR(**params, max_iter=5000), DIABETES)


def neighbours(trial):
    reduced = PCA(trial.suggest_int("components", 2, 40), svd_solver="covariance_eigh")
    reduced.whiten = trial.suggest_categorical("whiten", [False, True])
    count = trial.suggest_int("neighbours", 1, 100, log=True)
    weights = trial.suggest_categorical("weights", ["uniform", "distance"])
    vote = neighbors.KNeighborsClassifier(count, weights=weights, algorithm="brute")
    return error(make_pipeline(reduced, vote), DIGITS)


def regression_tree(trial):
    model = tree.DecisionTreeRegressor(
        max_depth=trial.suggest_int("depth", 1, 12),
        min_samples_leaf=trial.suggest_int("leaf", 1, 100, log=True),
        max_features=trial.suggest_float("features", 0.1, 1),
        ccp_alpha=trial.suggest_float("pruning", 0.1, 1e3, log=True),
        random_state=0,
    )
    return error(model, DIABETES)


def gradient_descent(trial):
    penalty = trial.suggest_categorical("penalty", ["l2", "l1", "elasticnet"])
    model = linear_model.SGDClassifier(
        "log_loss",
        penalty=penalty,
        l1_ratio=trial.suggest_float("ratio", 0, 1) if penalty == "elasticnet" else 0.15,
        alpha=trial.suggest_float("alpha", 1e-6, 1, log=True),
        learning_rate=trial.suggest_categorical("schedule", ["constant", "invscaling"]),
        eta0=trial.suggest_float("rate", 1e-5, 1, log=True),
        max_iter=trial.suggest_int("epochs", 1, 30, log=True),
        random_state=0,
    )
    X, held, y, truth = CANCER
    return metrics.log_loss(truth, model.fit(X, y).predict_proba(held))


PROBLEMS = [
    support_vectors,
    kernel_regression,
    support_vector_regression,
    neighbours,
    regression_tree,
    gradient_descent,
]


def run(objective, method: str, eps: float, seed: int) -> dict:
    """Return every value, and the number of trials at the stop if there was one."""
    if method == "random":
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        study.optimize(objective, 1000)
        return {"values": [trial.value for trial in study.trials]}
    sampler = Sampler(seed=seed) if method == "argbest" else optuna.samplers.TPESampler(seed=seed)
    study, is_sure = optuna.create_study(sampler=sampler), StopWhenSure(eps, DELTA).is_sure
    if method == "terminator":
        from optuna.terminator import StaticErrorEvaluator, Terminator

        is_sure = Terminator(error_evaluator=StaticErrorEvaluator(eps)).should_terminate
    stop, stride = None, 5 if method == "terminator" else 1
    while len(study.trials) < (MOST if stop is None else max(MARKS)):
        study.optimize(objective, stride)
        stop = stop or (len(study.trials) if is_sure(study) else None)
    return {"values": [trial.value for trial in study.trials], "stop": stop}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where runs are kept")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--methods", default="argbest,TPE,terminator")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(logging.ERROR)
    given.cache.mkdir(exist_ok=True)

    def kept(objective, method, eps=0.0, seed=0):
        if not (path := given.cache / f"{objective.__name__}-{method}-{seed}.json").exists():
            path.write_text(json.dumps(run(objective, method, eps, seed)))
        return json.loads(path.read_text())

    print(f"| problem | method | good after {MARKS} | stops | good at the stop | median trials |")
    for objective in PROBLEMS:
        values = kept(objective, "random")["values"]
        eps, methods = (np.median(values) - min(values)) / 10, given.methods.split(",")
        runs = {m: [kept(objective, m, eps, seed) for seed in range(given.runs)] for m in methods}
        every = given.cache.glob(f"{objective.__name__}-*.json")
        bar = float(eps) + min(min(json.loads(path.read_text())["values"]) for path in every)
        for method, own in runs.items():
            good = [sum(min(each["values"][:mark]) <= bar for each in own) for mark in MARKS]
            stops = [each for each in own if each["stop"]]
            right = sum(min(each["values"][: each["stop"]]) <= bar for each in stops)
            trials = np.median([each["stop"] or np.inf for each in own])
            line = objective.__name__, method, good, len(stops), right, trials
            print("|", " | ".join(map(str, line)), "|", flush=True)


if __name__ == "__main__":
    main()
