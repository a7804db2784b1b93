"""Set the thresholds of the `modelled` stopping rule, and check them on held-out spaces.

    python benchmarks/factor_stop.py FOLDER [--runs 16] [--kinds best,noisy] [--write]

Each search runs on past its stop, and notes its statistic and whether it is right. A threshold
aims at three quarters of delta, which leaves room for spaces unlike these. A delta is supported if
the error stays within it when each family of spaces is judged by a threshold set on the others.
"""

import argparse
import json
import os
from multiprocessing import Pool
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from spaces import Space, read_spaces

import argbest as ab
from argbest.engine.worlds import make_world
from argbest.learners.factors import stopping_rule
from argbest.learners.factors.surrogate import Surrogate

KINDS = ("best", "noisy", "top", "control", "above", "limit", "cost")
DELTAS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5)
THRESHOLDS = np.geomspace(1e-4, 10, 241)
AIM = 0.75
MOST_PULLS = 320


def problem_of(space: Space, kind: str, run: int) -> ab.Problem:
    """Pose one kind of question. Its details vary with the run."""
    problem, rng = space.problem(), np.random.default_rng(run)
    values = problem.table.means[0]
    ranked = np.argsort(values if space.minimize else -values, kind="stable")
    if kind == "noisy":
        return problem.replace(noise=f"gaussian:{space.eps / (1 + run % 2)}")
    if kind == "top":
        return problem.replace(top=(3, 10)[run % 2])
    if kind == "control":  # From the very best, where nothing beats it, to a merely good one.
        return problem.replace(control=problem.arms[ranked[(0, 5, 20, 60)[run % 4]]])
    if kind == "above":
        return problem.replace(above=values[ranked[(5, 25)[run % 2]]])
    if kind == "limit":  # The outcome is the same space with each factor's levels relabelled.
        factors = problem.factors
        moved = np.column_stack(
            [
                rng.permutation(len(f.levels))[own.astype(int)]
                for f, own in zip(factors.factors, factors.points.T, strict=True)
            ]
        )
        apart = [np.count_nonzero(factors.points != point, axis=1) for point in moved]
        other = values[[(row + rng.random(len(row))).argmin() for row in apart]]
        sign, level = ("<=", 0.3) if space.minimize else (">=", 0.7)
        source = factors.having(outcomes={"other": other[None]})
        return problem.replace(source=source, limit=f"other{sign}{np.quantile(other, level)}")
    if kind == "cost":  # Each level has a price, and in half the runs the better arms cost more.
        pairs = zip(problem.factors.factors, problem.factors.points.T, strict=True)
        costs = sum(rng.lognormal(size=len(f.levels))[own.astype(int)] for f, own in pairs)
        costs[ranked] *= np.geomspace(4 ** (run % 2), 1, len(costs))
        return problem.replace(cost=dict(zip(problem.arms, costs, strict=True)))
    return problem


def trace(task: tuple[Space, str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each threshold, the pulls at the stop and whether the answer was right."""
    space, kind, run = task
    problem = problem_of(space, kind, run)
    learner, rng = (
        Surrogate(problem._blind(), -1.0),
        np.random.default_rng([run, len(problem.arms)]),
    )
    world, judge, _ = make_world(problem, learner, problem.scale, None)
    learner.begin(rng)
    statistics, right = [], []
    while len(statistics) < MOST_PULLS and min(statistics, default=1) > THRESHOLDS[0]:
        arm, count = learner.select(rng)
        if not count:
            break
        learner.reserve(arm, 1)
        learner.observe(arm, world.draw(rng, 0, arm, 1, 0), 1)
        statistics.append(learner.stopping_statistic())
        right.append(judge.is_right(0, learner.leader(), learner))
    ends = np.searchsorted(-np.minimum.accumulate(statistics), -THRESHOLDS).clip(
        max=len(statistics) - 1
    )
    return ends + 1, np.array(right)[ends]


def loosest(good: np.ndarray, delta: float) -> int:
    """Return the last threshold up to which the spaces' mean error is within the aim, or -1."""
    return int(np.argmin(np.append(1 - good.mean(axis=0) <= AIM * delta, False))) - 1


def levels(spaces: list[Space], pulls: np.ndarray, good: np.ndarray) -> list[dict[str, float]]:
    """Print each delta's held-out figures, and return the supported ones."""
    families, every = np.array([s.family for s in spaces]), np.arange(len(spaces))
    headline, found = np.array([s.headline for s in spaces]), []
    for delta in DELTAS:
        own = [max(loosest(good[families != family], delta), 0) for family in families]
        shares, logs, whole = good[every, own], np.log(pulls[every, own]), loosest(good, delta)
        supported = whole >= 0 and shares.mean() >= 1 - delta
        line = f"  delta {delta}: {'' if supported else 'UNSUPPORTED '}{shares.mean():.1%} good"
        for name, part in (("headline", headline), ("others", ~headline)):
            if part.any():
                line += f"; {name} {np.exp(logs[part].mean()):.0f} pulls, "
                line += f"{shares[part].mean():.1%} good, worst {shares[part].min():.0%}"
        print(line, flush=True)
        level = {"delta": delta, "threshold": THRESHOLDS[whole], "good": shares.mean()}
        level |= {"pulls": np.exp(logs.mean()), "q90": np.exp(np.quantile(logs, 0.9))}
        found = [*found, {k: float(f"{v:.3g}") for k, v in level.items()}] if supported else []
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=16)
    parser.add_argument("--kinds", default=",".join(KINDS))
    parser.add_argument("--write", action="store_true", help="replace the shipped thresholds")
    given = parser.parse_args()
    spaces, shipped = read_spaces(given.folder), Path(stopping_rule.__file__).with_suffix(".json")
    facts = stopping_rule.calibration() | {"spaces": len(spaces)}
    facts["most_arms"] = max(len(space.problem().arms) for space in spaces)
    with Pool() as pool:
        for kind in given.kinds.split(","):
            tasks = [(space, kind, run) for space in spaces for run in range(given.runs)]
            found = np.array(pool.map(trace, tasks, 4), dtype=float)
            pulls, good = found.reshape(len(spaces), given.runs, 2, -1).mean(axis=1).swapaxes(0, 1)
            print(kind)
            facts["levels"][kind] = levels(spaces, pulls, good)
            if given.write:
                shipped.write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
