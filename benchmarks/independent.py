"""Pulls and error rates of the learners that assume nothing.

Usage: python benchmarks/independent.py [--data FOLDER] [--effort 1] [PART ...]

The parts are classic, good, captions and paired. The last two need FOLDER,
with captions/559_summary_RandomSamping.csv and tsc/long.csv in it.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.results import columns, figure, percent
from argbest.solvers.unstructured import unstructured_lower_bound

CLASSIC = [(0.5, 0.45, 0.43, 0.4), (0.3, 0.21, 0.2, 0.19, 0.18)]
SHARE_OF_RUNS = {  # The slow ones get fewer.
    "race": 5,
    "track-and-stop": 0.025,
    "track-and-stop,threshold=kaufmann-koolen": 0.005,
    "top-two": 0.1,
    "kl-lucb": 0.025,
    "successive-elimination": 0.01,
    "track-and-stop,threshold=heuristic": 0.25,
    "top-two,threshold=heuristic": 0.5,
    "kl-lucb,threshold=heuristic": 0.1,
}


def instance(means, *, noise="bernoulli", **options):
    """Pose the means in several orders, so that no learner gains from an arm's place."""
    rows = [np.random.default_rng(turn).permutation(means) for turn in range(20)]
    return ab.Problem(ab.Table(rows), assume="nothing", noise=noise, **options)


def run(problem, runs, learner="race", **options):
    runs = max(4, round(runs))
    options |= {"runs": runs, "learner": learner, "threads": 1, "progress": False}
    return ab.simulate(problem, **options).results[0]


def pulls(result):
    return f"{figure(result.mean_pulls)} ± {figure(result.mean_pulls_se)}"


def classic(effort, _):
    problems = [instance(means, eps=0, delta=0.1) for means in CLASSIC]
    rows = []
    for learner, share in SHARE_OF_RUNS.items():
        results = [run(problem, 4000 * share * effort, learner) for problem in problems]
        cells = [cell for result in results for cell in (pulls(result), percent(result.error_rate))]
        rows.append([learner, results[0].guarantee, *cells])
    bounds = [unstructured_lower_bound(problem, 0) for problem in problems]
    floors = [cell for bound in bounds for cell in (figure(bound), "")]
    header = ["learner", "guarantee", "4 arms", "wrong", "5 arms", "wrong"]
    return header, [*rows, ["lower bound", "", *floors]]


def good(effort, _):
    """Seek a good arm among 20 random sets of six normal means."""
    table = ab.Table(np.random.default_rng(0).random((20, 6)))
    problem, rows = ab.Problem(table, assume="nothing", noise="gaussian:0.5", eps=0.1), []
    stops = ("proven", "kaufmann-koolen", "heuristic")
    for learner in ("race", "top-two", *(f"eb-tc-epsilon,threshold={stop}" for stop in stops)):
        result = run(problem, 1000 * effort, learner)
        rows.append([learner, result.guarantee, pulls(result), percent(result.error_rate)])
    return ["learner", "guarantee", "pulls", "wrong"], rows


def captions(effort, data):
    """Draw each vote from its caption's real counts."""
    path = data / "captions" / "559_summary_RandomSamping.csv"
    with open(path, encoding="utf-8", newline="") as file:
        names = ("unfunny", "somewhat_funny", "funny")
        counts = [[int(line[name]) for name in names] for line in csv.DictReader(file)]
    np.random.default_rng(0).shuffle(counts)
    votes = [(arm, vote) for arm, line in enumerate(counts) for vote in np.repeat([1, 2, 3], line)]
    lines = dict(zip(("caption", "vote"), zip(*votes, strict=True), strict=True))
    table = ab.read_table(lines, arm="caption", value="vote")
    problem = ab.Problem(table, assume="nothing", noise="bounded:1:3", eps=0.05)
    result = run(problem, 200 * effort, law="replay")
    row = [pulls(result), figure(result.pull_quantiles["max"]), percent(result.error_rate)]
    return ["votes on 138 captions", "most", "wrong"], [row]


def paired(effort, data):
    """Replay real accuracies of 8 classifiers, with data sets as blocks and without."""
    path, rows = data / "tsc" / "long.csv", []
    paired, unpaired = (
        ab.read_table(path, arm="classifier", value="accuracy", block=block)
        for block in ("dataset", None)
    )
    ways = {
        "no": (unpaired, "race"),
        "yes": (paired, "race"),
        "yes, over=blocks": (paired, "race,over=blocks"),
    }
    for noise, eps in (("bounded:0:1", 0.05), ("bounded:0:1", 0.02), ("gaussian", 0.02)):
        for way, (table, learner) in list(ways.items())[: 2 if noise == "gaussian" else 3]:
            problem = ab.Problem(table, assume="nothing", noise=noise, eps=eps)
            result = run(problem, 500 * effort, learner, law="replay")
            ends = percent(result.error_rate), percent(result.unfinished / result.runs)
            rows.append([noise, eps, way, pulls(result), *ends])
    return ["noise", "eps", "paired", "pulls", "wrong", "ran out"], rows


def main():
    every = (classic, good, captions, paired)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the runs")
    options = parser.parse_args()
    known = list(parts) if options.data else list(parts)[:-2]
    for name in options.parts or known:
        if name not in known:
            parser.error(f"choose parts from {', '.join(known)}; captions and paired need --data")
        print(columns(*parts[name](options.effort, options.data)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
