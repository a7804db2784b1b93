"""The figures of docs/figures/timing.md: python benchmarks/timing.py PART

simulated  five settings under log-normal noise
zlib       five compression settings, by their CPU time in this process
commands   five compression commands under `argbest run`, by wall time; it needs gzip and xz
sklearn    the fits that RaceSearchCV makes, and its choice beside the full grid's
"""

import argparse
import itertools
import json
import lzma
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.results import columns, figure, percent

LIBRARY = Path(json.__file__).parents[1]
TEXT = b"".join(path.read_bytes() for path in sorted(LIBRARY.glob("*.py")))[:1_000_000]


def simulated(runs: int) -> None:
    problem = ab.Problem(ab.Table([[1.2, 30, 1.3, 1, 1.5]]), median=True, eps="5%", minimize=True)
    lines = []
    for name, sd in itertools.product(("pair-race", "median-race"), (0.02, 0.05, 0.1, 0.2)):
        law = f"lognormal,sd={sd}"
        (found,) = ab.simulate(problem, learner=name, law=law, runs=50 * runs).results
        pulls = map(figure, (found.mean_pulls, found.pull_quantiles["q90"]))
        lines.append((name, percent(sd), *pulls, percent(found.error_rate)))
    print(columns(["learner", "noise", "mean runs", "90% within", "wrong"], lines))


def in_process(runs: int) -> None:
    def seconds(setting: str) -> float:
        started = time.thread_time()
        lzma.compress(TEXT) if setting == "lzma" else zlib.compress(TEXT, int(setting))
        return time.thread_time() - started

    problem = ab.Problem(["lzma", "6", "1", "3", "4"], median=True, eps="5%", minimize=True)
    verdicts = [ab.find(problem, seconds) for _ in range(runs)]
    history = [pull for verdict in verdicts for pull in verdict.history]
    medians = {arm: np.median([t for own, t in history if own == arm]) for arm in problem.arms}
    print(
        "medians:", {arm: figure(value / min(medians.values())) for arm, value in medians.items()}
    )
    print("runs:", [(verdict.arm, verdict.pulls) for verdict in verdicts])


def commands(runs: int) -> None:
    arms = ["gzip -6", "gzip -1", "xz -9e", "gzip -4", "gzip -5"]
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "text").write_bytes(TEXT)
            line = [sys.executable, "-m", "argbest", "run", "study.db", "--json", "--wall-time"]
            line += ["--learner", "median-race", "--median", "--eps", "5%"]
            line += ["--arms", ",".join(arms), "--", "{args}", "-c", "text"]
            ran = subprocess.run(line, cwd=folder, capture_output=True, check=True)
        status = json.loads(ran.stdout)
        best, second = sorted(arm["estimate"] for arm in status["arms"])[:2]
        print(f"{status['best']}: {status['told']} runs, ahead by {percent(second / best - 1)}")


def searches(runs: int) -> None:
    from sklearn.datasets import load_breast_cancer
    from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
    from sklearn.svm import SVC

    from argbest.sklearn import RaceSearchCV

    data, labels = load_breast_cancer(return_X_y=True)
    data = (data - data.mean(axis=0)) / data.std(axis=0)
    grid = {"C": [0.01, 0.1, 1, 10], "gamma": [0.001, 0.01, 0.1, 1]}
    cv = StratifiedShuffleSplit(100, test_size=0.5, random_state=0)
    full = GridSearchCV(SVC(), grid, cv=cv).fit(data, labels)
    lines = []
    for noise in (None, "gaussian"):
        for seed in range(runs):
            race = RaceSearchCV(SVC(), grid, cv=cv, noise=noise, random_state=seed).fit(
                data, labels
            )
            behind = figure(full.best_score_ - race.best_score_)
            lines.append((noise or "default", race.n_fits_, behind, race.verdict_.guarantee))
    print(columns(["noise", "fits of 1,600", "behind the best", "guarantee"], lines))


if __name__ == "__main__":
    parts = {"simulated": simulated, "zlib": in_process, "commands": commands, "sklearn": searches}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    parts[given.part](given.runs)
