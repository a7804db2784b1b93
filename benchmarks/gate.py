"""The gate's figures in docs/figures/timing.md: python benchmarks/gate.py

Each gate starts at a random place in load_trace.csv, and its trials take the times that follow.
A longer command takes the sum of several. The new version's times are multiplied by a factor.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import binom

import argbest as ab
from argbest.learners import registry
from argbest.learners.protocol import RUNNING
from argbest.results import columns

WALL, CPU = np.loadtxt(Path(__file__).with_name("load_trace.csv"), delimiter=",").T
OVERLOADED = WALL[2600:]
PROBLEM = ab.Problem(["old", "new"], median=True, eps="5%", minimize=True)
TRIALS = 200


def gates(name: str, trace: np.ndarray, length: int, factor: float, runs: int) -> Counter:
    """Count the verdicts by arm. RUNNING is inconclusive."""
    prepared, rng = registry.build(f"{name},arm=new", PROBLEM), np.random.default_rng(0)
    learner, units, endings = prepared.learner, prepared.units(PROBLEM), Counter()
    for start in rng.integers(len(trace), size=runs):
        times = trace.take(start + np.arange(TRIALS * length), mode="wrap")
        learner.begin(rng)
        for time in times.reshape(-1, length).sum(axis=1).tolist():
            arm, _ = learner.select(rng)
            learner.reserve(arm, 1)
            learner.observe(arm, units.inward(time * factor**arm), 1)
            if learner.verdict() != RUNNING:
                break
        endings[learner.verdict()] += 1
    return endings


def ceiling() -> float:
    """Return how often the most powerful sign test passes, if it looks only at the end."""
    pairs, rng = TRIALS // 2, np.random.default_rng(0)
    logs = np.log(WALL).take(np.arange(len(WALL))[:, None] + np.arange(TRIALS), mode="wrap")
    ratios = (logs[:, ::2] - logs[:, 1::2]) * rng.choice([-1, 1], (len(WALL), pairs))
    wins, coin = (ratios <= np.log(1.05)).sum(axis=1), binom(pairs, 0.5)
    return np.clip((PROBLEM.delta - coin.sf(wins)) / coin.pmf(wins), 0, 1).mean()


def main(runs: int) -> None:
    cases = [("wall", WALL, 1), ("wall", WALL, 2), ("wall", WALL, 4), ("wall", WALL, 16)]
    cases += [("wall, overloaded", OVERLOADED, length) for length in (1, 4, 16)]
    lines = []
    for title, trace, length in [*cases, ("CPU", CPU, 1)]:
        before = gates("head-start", trace, length, 1, runs // 4)[1] / (runs // 4)
        same, edge, slow = (gates("pair-race", trace, length, f, runs) for f in (1, 1.0501, 1.15))
        shares = [count / runs for count in (same[1], same[0], edge[1], slow[0], slow[1])]
        lines.append((title, 10 * length, *(f"{share:.1%}" for share in (before, *shares))))
    header = [
        "same: head-start passes",
        "passes",
        "fails",
        "+5.01%: passes",
        "+15%: fails",
        "passes",
    ]
    print(columns(["time", "ms", *header], lines))
    print(f"At best, a sign test passes identical commands of 10 ms in {ceiling():.1%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    main(parser.parse_args().runs)
