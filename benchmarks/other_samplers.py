"""Fit the weights of argbest/optuna/other_samplers.py, and test them on held-out families.

    python benchmarks/other_samplers.py --cache FOLDER

Optuna's TPE searches made-up surfaces and tunes the models of tuning_cases.py, and in one run of
six its random sampler does. Each run is judged at eight lengths, and at three sizes of eps.
"""

import argparse
import json
import logging
import warnings
from pathlib import Path

import numpy as np
import optuna
import surfaces
from sklearn.linear_model import LogisticRegression
from tuning_cases import MODELS

from argbest.learners.factors import stopping_rule
from argbest.optuna.model import StudyModel
from argbest.optuna.other_samplers import terms
from argbest.optuna.stopping import against_best, too_early

MARKS, SIZES, FOLDS = (10, 14, 20, 28, 40, 56, 80, 120), (1 / 3, 1, 3), 5
RUNS = dict.fromkeys(MODELS, 6) | dict.fromkeys(surfaces.SHAPES, 12)
THRESHOLDS = {0.05: 0.0375, 0.1: 0.08, 0.2: 0.18}  # By delta, as the stopping rule has them.


def case(name: str, seed: int):
    """Return a loss, the least that is known of it, eps, and the noise's sd."""
    if name in MODELS:
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(1000))
        study.optimize(MODELS[name], 400)
        values = [trial.value for trial in study.trials]
        return MODELS[name], min(values), (np.median(values) - min(values)) / 10, 0
    surface = surfaces.made_up(name, seed)

    def loss(trial) -> float:
        point = [
            trial.suggest_float(factor, 0, 1)
            if isinstance(levels, str)
            else levels.index(trial.suggest_categorical(factor, levels))
            for factor, levels in surface.factors.items()
        ]
        return -float(surface.heights(np.array([point]))[0])

    return loss, -surface.best, surface.eps, surface.eps * (0, 0, 0.5, 0, 1)[seed % 5]


def trace(name: str, seed: int) -> dict:
    """Return, for each judgement, the size of eps, the best trial's true loss and the terms."""
    loss, least, eps, sd = case(name, seed)
    rng, truths, lines = np.random.default_rng(seed), [], []

    def objective(trial) -> float:
        truths.append(loss(trial))
        return truths[-1] + sd * rng.normal()

    kind = optuna.samplers.RandomSampler if seed % 6 == 3 else optuna.samplers.TPESampler
    study, model = optuna.create_study(sampler=kind(seed=seed)), StudyModel(0, noise="gaussian")
    study.optimize(objective, MARKS[-1])
    for trials in (study.trials[:mark] for mark in MARKS):
        if too_early(space := model.space(trials), trials):
            continue
        learner = model.learner(study, trials, space, eps)
        best, view = against_best(learner, space, trials)
        for size in () if learner.diagnostics() else SIZES:
            own = size * learner.eps
            if found := stopping_rule.evidence(learner.problem, view, learner.trials, own):
                risk = stopping_rule.risk(found, learner.problem)
                known = terms(risk, found.rivals, view.tally.means / own)
                lines.append([size, truths[best.number], *known])
    return {"least": min(least, *truths), "eps": eps, "lines": lines}


def gathered(cache: Path) -> np.ndarray:
    """Return a line for each judgement: its family, search, kind, size, error, and terms."""
    families, lines = sorted({name.partition(" on ")[0] for name in RUNS}), []
    for at, (name, count) in enumerate(RUNS.items()):
        runs = []
        for seed in range(count):
            if not (path := cache / f"{name}-{seed}.json").exists():
                path.write_text(json.dumps(trace(name, seed)))
            runs.append(json.loads(path.read_text()))
        family, is_model = families.index(name.partition(" on ")[0]), name in MODELS
        for seed, run in enumerate(runs):
            least = min(each["least"] for each in runs) if is_model else run["least"]
            for size, truth, *known in run["lines"]:
                search = (100 * at + seed) * len(SIZES) + SIZES.index(size)
                is_wrong = truth - least > size * run["eps"]
                lines.append([family, search, is_model, size, is_wrong, *known])
    return np.array(lines)


def fitted(lines: np.ndarray) -> LogisticRegression:
    """The models count as much as the surfaces."""
    is_model = lines[:, 2] == 1
    weights = np.where(is_model, (~is_model).sum() / is_model.sum(), 1)
    return LogisticRegression(C=1 / 3).fit(lines[:, 6:], lines[:, 4], weights)


def main(cache: Path) -> None:
    lines = gathered(cache)
    family, search, is_model, size, is_wrong = lines[:, :5].T
    whole, risks = fitted(lines), np.zeros(len(lines))
    print("weights:", np.round([*whole.intercept_, *whole.coef_[0]], 3).tolist())
    for held in (family % FOLDS == fold for fold in range(FOLDS)):
        risks[held] = fitted(lines[~held]).predict_proba(lines[held, 6:])[:, 1]
    bins = np.digitize(risks, [0.03, 0.1, 0.2, 0.4, 0.7])
    for own in (bins == at for at in np.unique(bins)):
        print(f"a risk of {risks[own].mean():.0%} came true in {is_wrong[own].mean():.0%}")
    groups = {"all": size > 0, "models": is_model == 1, "surfaces": is_model == 0}
    groups |= {f"eps times {each:.2g}": size == each for each in SIZES}
    for delta, threshold in THRESHOLDS.items():
        for title, own in groups.items():
            sure = np.flatnonzero(own & (risks <= threshold))
            stops = sure[np.unique(search[sure], return_index=True)[1]]
            counts = f"{len(stops)} of {len(set(search[own]))} stop"
            print(f"delta {delta}, {title}: {counts}, {1 - is_wrong[stops].mean():.0%} good")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where runs are kept")
    folder = parser.parse_args().cache
    folder.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(logging.ERROR)
    main(folder)
