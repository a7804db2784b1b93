"""Fit the chance that a search's answer is good, and check it on held-out families of spaces.

    python benchmarks/factor_stop.py FOLDER --cache FOLDER [--runs 2] [--write]

Every figure printed for a family comes from a curve and levels that were fitted without it.
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.special import expit
from spaces import read_spaces
from traces import MOST_PULLS, QUESTIONS, SIZES, Round, Task, traces

from argbest.learners.factors import stopping_rule

DELTAS = (0.05, 0.1, 0.2, 0.3)
MARGINS = np.arange(1, 21) / 20
BINS = (0, 0.5, 0.7, 0.85, 0.95, 1)
AIM = 0.75  # Of delta: the error over all kinds, which leaves room for spaces unlike these.
CAUTION = 0.3  # Added to the log odds of the questions that have few runs.
FEWEST = 10  # Trials before any stop.

PLAIN: dict[str, Callable[[Task], bool]] = {
    "a third of eps": lambda task: task.size == SIZES[0],
    "eps": lambda task: task.size == SIZES[1],
    "three times eps": lambda task: task.size == SIZES[2],
    "exact": lambda task: not task.noise,
    "noise": lambda task: task.noise > 0,
    "ranges": lambda task: task.kind == "ranges",
}
DETAILS: dict[str, Callable[[Task], bool]] = {
    "noise not stated": lambda task: task.noise > 0 and not task.stated,
    "ranges with noise": lambda task: task.kind == "ranges" and task.noise > 0,
    "small": lambda task: task.kind == "small",
    "batches": lambda task: task.batch > 1,
    "the 52, exact, eps": lambda task: (task.kind, task.size, task.noise) == ("listed", 1, 0),
    "all": lambda task: True,
}


class Run(NamedTuple):
    """One trace, with a line for each round."""

    task: Task
    pulls: np.ndarray
    right: np.ndarray
    features: np.ndarray
    likeliest: np.ndarray
    fixed: np.ndarray
    """0 where no arm is in doubt, 1 where it is too early to say, and otherwise NaN."""

    @classmethod
    def of(cls, task: Task, rounds: list[Round]) -> "Run":
        pulls, right, found, _ = zip(*rounds, strict=True)
        fixed = [1 if each is None else np.nan if each.rivals else 0 for each in found]
        blank = [0] * len(stopping_rule.Evidence(1, 1).features())
        features = [each.features() if each and each.rivals else blank for each in found]
        likeliest = [each.likeliest if each else 1 for each in found]
        return cls(task, *map(np.array, (pulls, right, features, likeliest, fixed)))

    @property
    def weights(self) -> np.ndarray:
        """Each doubling of the trials counts alike, whatever the batch."""
        return np.isnan(self.fixed) * np.minimum(np.diff(self.pulls, prepend=0) / self.pulls, 0.5)

    def risks(self, curve: dict) -> np.ndarray:
        odds = self.features @ curve["weights"]
        level, slope = curve["offsets"].get(self.task.kind, (0, 0))
        odds += np.maximum(level + slope * odds, 0)
        return np.where(np.isnan(self.fixed), np.maximum(expit(odds), self.likeliest), self.fixed)

    def stop(self, risks: np.ndarray, level: float) -> int | None:
        """Return the round of the verdict. A trace that ended as settled is judged at its end."""
        crossed = np.flatnonzero((risks <= level) & ((self.pulls >= FEWEST) | (risks == 0)))
        settled = len(risks) - 1 if self.pulls[-1] < MOST_PULLS else None
        return crossed[0] if len(crossed) else settled


def logistic(runs: list[Run], known: np.ndarray | None = None) -> np.ndarray:
    """Fit the weights of the log odds of a wrong answer, or a line to add to `known` ones."""
    terms = np.vstack([run.features for run in runs])
    wrong, weights = np.hstack([(~run.right, run.weights) for run in runs])
    base = 0 if known is None else terms @ known
    terms = terms if known is None else np.column_stack([terms[:, 0], base])
    found = np.zeros(terms.shape[1])
    for _ in range(10):  # Newton's method, with a slight ridge.
        risks = expit(base + terms @ found)
        curvature = (terms.T * (weights * risks * (1 - risks))) @ terms + 0.3 * np.eye(len(found))
        found += np.linalg.solve(curvature, terms.T @ (weights * (wrong - risks)) - 0.3 * found)
    return found


def verdicts(runs: list[Run], risks: list[np.ndarray], levels: list[float]) -> np.ndarray:
    """Return each run's pulls at its stop, and whether it is right. Both are NaN with no stop."""
    stops = map(Run.stop, runs, risks, levels)
    pairs = zip(runs, stops, strict=True)
    return np.array([[np.nan] * 2 if at is None else (r.pulls[at], r.right[at]) for r, at in pairs])


def fit(runs: list[Run]) -> dict:
    """Fit the curve, and the largest margin at which every plain kind errs within delta."""
    plain = [run for run in runs if run.task.kind not in QUESTIONS]
    weights = logistic(plain)
    offsets = {
        kind: logistic([run for run in runs if run.task.kind == kind], weights).tolist()
        for kind in QUESTIONS
    }
    for kind in set(QUESTIONS) - {"cost"}:
        offsets[kind][0] += CAUTION
    curve = {"weights": weights.tolist(), "offsets": offsets}
    risks = [run.risks(curve) for run in plain]
    groups = np.array([[belongs(run.task) for run in plain] for belongs in PLAIN.values()])

    def holds(margin: float, delta: float) -> bool:
        right = verdicts(plain, risks, [margin * delta] * len(plain))[:, 1]
        each = all(np.nanmean(right[group]) >= 1 - delta for group in groups)
        return each and np.nanmean(right) >= 1 - AIM * delta

    fitting = (m for m in MARGINS[::-1] if all(holds(m, delta) for delta in DELTAS))
    return curve | {"margin": next(fitting, MARGINS[0])}


def report_bins(runs: list[Run], risks: list[np.ndarray]) -> None:
    for name, belongs in ({"all": DETAILS["all"]} | PLAIN).items():
        own = [
            (1 - risk, run.right, run.weights)
            for run, risk in zip(runs, risks, strict=True)
            if belongs(run.task) and run.task.kind not in QUESTIONS
        ]
        stated, right, weights = np.hstack(own)
        places = np.digitize(stated, BINS[1:-1])
        sums = [np.bincount(places, weights * each) for each in (stated, right, 1)]
        cells = [f"{a / n:.0%} / {b / n:.0%}" for a, b, n in zip(*sums, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |")


def report_verdicts(runs: list[Run], risks: list[np.ndarray], margins: list[float]) -> dict:
    """Print the held-out verdicts of each kind, and return what each kind supports."""
    ends = np.array([verdicts(runs, risks, np.multiply(margins, delta)) for delta in DELTAS])
    plain = np.array([run.task.kind not in QUESTIONS for run in runs])
    groups = {name: plain & [f(r.task) for r in runs] for name, f in (PLAIN | DETAILS).items()}
    groups |= {kind: np.array([run.task.kind == kind for run in runs]) for kind in QUESTIONS}
    groups["the other questions"] = ~plain
    pulls = np.where(np.isnan(ends[..., 0]), [run.pulls[-1] for run in runs], ends[..., 0])
    deltas, tallies, kinds = np.array(DELTAS), {}, {}
    for name, group in groups.items():
        wrong, stopped = (ends[:, group, 1] == 0).sum(1), (ends[:, group, 1] >= 0).sum(1)
        usual, high = np.exp(np.log(pulls[:, group]).mean(1)), np.quantile(pulls[:, group], 0.9, 1)
        cells = [f"{n - w}/{n}, {u:.0f}" for w, n, u in zip(wrong, stopped, usual, strict=True)]
        print(f"| {name} | {group.sum()} | {' | '.join(cells)} |")
        tallies[name] = wrong, stopped
        kinds[name] = {"pulls": np.column_stack([deltas, usual.round(), high.round()]).tolist()}

    def holds(name: str) -> np.ndarray:
        """Mark the deltas that were kept, among enough verdicts for a failure to have shown."""
        wrong, stopped = tallies[name]
        return (wrong <= deltas * stopped) & (deltas * stopped >= 2)

    supported = {name: holds(name) for name in ("exact", "noise", "ranges")}
    for kind in QUESTIONS:  # Each has few runs, so they are also judged together.
        wrong, stopped = tallies[kind]
        supported[kind] = holds("the other questions") & (wrong <= np.ceil(deltas * stopped))
    least = {name: np.logical_and.accumulate(own[::-1])[::-1] for name, own in supported.items()}
    return {n: {"least_delta": deltas[own].min(initial=1)} | kinds[n] for n, own in least.items()}


def pace(runs: list[Run], risks: list[np.ndarray], level: float) -> float:
    """Return the median power of risk over level by which the trials grew until the stop."""
    powers = []
    for run, risk in zip(runs, risks, strict=True):
        stop = run.stop(risk, level)
        for at in np.searchsorted(run.pulls, [16, 24, 32, 48, 64]):
            if at < (len(risk) if stop is None else stop) and level < risk[at] < 1:
                growth = np.inf if stop is None else run.pulls[stop] / run.pulls[at]
                powers.append(np.log(growth) / np.log(risk[at] / level))
    return float(np.median(powers))


def report_leaders(runs: list[Run]) -> None:
    for name in ("listed", "ranges"):
        for size in SIZES:
            own = [r for r in runs if (r.task.kind, r.task.size) == (name, size)]
            own = [r for r in own if name == "ranges" or (not r.task.noise and r.task.batch == 1)]
            places = [
                np.searchsorted(r.pulls, [24, 48, 96]).clip(max=len(r.pulls) - 1) for r in own
            ]
            good = np.mean([r.right[at] for r, at in zip(own, places, strict=True)], axis=0)
            print(
                f"{name}, {size:.2g} eps, {len(own)} runs: good after 24, 48, 96: {good.round(2)}"
            )


def calibrate(found: dict[Task, list[Round]]) -> dict:
    """Print the held-out figures, and return what is fitted to all the traces."""
    runs = [Run.of(task, rounds) for task, rounds in found.items()]
    looser = [
        Run.of(task, [Round(each.pulls, *each.looser, None) for each in rounds])
        for task, rounds in found.items()
        if task.kind not in QUESTIONS
    ]
    without = {
        family: fit([run for run in runs if run.task.family != family])
        for family in {task.family for task in found}
    }
    curves = [without[run.task.family] for run in runs]
    risks, whole = list(map(Run.risks, runs, curves)), fit(runs)
    print(f"{len(runs)} runs in {len(without)} families. Stated chance / share good, in {BINS}:")
    report_bins(runs, risks)
    print(f"Runs; then at each of {DELTAS}, the share right of the verdicts, and the pulls:")
    whole["kinds"] = report_verdicts(runs, risks, [curve["margin"] for curve in curves])
    print("The same for three times the eps that was searched for, as `within` might claim:")
    own = [without[run.task.family] for run in looser]
    for delta in DELTAS:
        levels = [curve["margin"] * delta for curve in own]
        right = verdicts(looser, list(map(Run.risks, looser, own)), levels)[:, 1]
        print(f"delta {delta}: {np.nanmean(right):.1%} right")
    report_leaders(runs)
    return whole | {"pace": pace(runs, risks, whole["margin"] * 0.1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where traces are kept")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--write", action="store_true", help="replace the shipped calibration")
    given = parser.parse_args()
    spaces = read_spaces(given.folder)
    facts = calibrate(traces(spaces, range(given.runs), given.cache))
    facts |= {"most_arms": max(len(space.problem().arms) for space in spaces), "most_factors": 11}
    if given.write:
        short = json.loads(json.dumps(facts), parse_float=lambda text: round(float(text), 4))
        shipped = Path(stopping_rule.__file__).with_suffix(".json")
        shipped.write_text(json.dumps(short, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
