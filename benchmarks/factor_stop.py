"""Fit the chance that a search's answer is good, and check it on held-out families of spaces.

    python benchmarks/factor_stop.py FOLDER --cache FOLDER [--traces 1104] [--write]

Every figure printed for a family comes from a curve and levels that were fitted without it,
and without a tenth of the other families.
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from spaces import read_spaces
from traces import MOST_PULLS, QUESTIONS, SIZES, Round, Task, Trace, traces

from argbest.learners.factors import stopping_rule

DELTAS = (0.05, 0.1, 0.2, 0.3)
MARGINS = np.arange(1, 21) / 20
BINS = (0, 0.5, 0.7, 0.85, 0.95, 1)
AIM = 0.75  # Of delta: the error over all kinds, which leaves room for spaces unlike these.
SLACK = 0.01  # By which one kind may err more than delta, since each has few runs.
CAUTION = 0.3  # Added to the log odds of the questions that have few runs.
EVENNESS = 15  # What a bin's error in any one kind of search counts for, beside the likelihood.
FOLDS = 10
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
    evidence: tuple[stopping_rule.Evidence | None, ...]
    features: np.ndarray
    likeliest: np.ndarray
    fixed: np.ndarray
    """0 where no arm is in doubt, 1 where it is too early to say, and otherwise NaN."""

    @classmethod
    def of(cls, task: Task, rounds: list[Round]) -> "Run":
        pulls, right, found = zip(*rounds, strict=True)
        fixed = [1 if each is None else np.nan if each.rivals else 0 for each in found]
        blank = [0] * len(stopping_rule.Evidence(1, 1).features())
        features = [each.features() if each and each.rivals else blank for each in found]
        likeliest = [each.likeliest if each else 1 for each in found]
        rest = map(np.array, (features, likeliest, fixed))
        return cls(task, np.array(pulls), np.array(right), found, *rest)

    @property
    def weights(self) -> np.ndarray:
        """Each doubling of the trials counts alike, whatever the batch."""
        return np.isnan(self.fixed) * np.minimum(np.diff(self.pulls, prepend=0) / self.pulls, 0.5)

    def risks(self, curve: dict) -> np.ndarray:
        odds = self.features @ curve["weights"]
        level, slope = curve["offsets"].get(self.task.kind, (0, 0))
        odds += np.maximum(level + slope * odds, 0)
        most = np.exp(self.features[:, 1]) if self.task.kind == "above" else 1
        risks = np.maximum(np.minimum(expit(odds), most), self.likeliest)
        return np.where(np.isnan(self.fixed), risks, self.fixed)

    def stop(self, risks: np.ndarray, level: float) -> int | None:
        """Return the round of the verdict. A trace that ended as settled is judged at its end."""
        crossed = np.flatnonzero((risks <= level) & ((self.pulls >= FEWEST) | (risks == 0)))
        settled = len(risks) - 1 if self.pulls[-1] < MOST_PULLS else None
        return crossed[0] if len(crossed) else settled


def logistic(runs: list[Run], known: np.ndarray | None = None) -> np.ndarray:
    """Fit the weights of the log odds of a wrong answer, or a line to add to `known` ones.

    The weights also pay for the error of each bin in each plain kind, as in multicalibration.
    """
    terms = np.vstack([run.features for run in runs])
    wrong, weights = np.hstack([(~run.right, run.weights) for run in runs])
    kinds = [[belongs(run.task) for run in runs] for belongs in PLAIN.values()]
    kinds = np.repeat(kinds, [len(run.pulls) for run in runs], axis=1)
    base = 0 if known is None else terms @ known
    terms = terms if known is None else np.column_stack([terms[:, 0], base])
    found, ridge = np.zeros(terms.shape[1]), 0.3 if known is None else 3
    for turn in range(10):  # Newton's method, with a ridge.
        risks = expit(base + terms @ found)
        slopes, misses = terms * (weights * risks * (1 - risks))[:, None], weights * (wrong - risks)
        curvature, pull = (
            slopes.T @ terms + ridge * np.eye(len(found)),
            misses @ terms - ridge * found,
        )
        if known is None and turn >= 4:
            bins = np.digitize(1 - risks, BINS[1:-1]) == np.arange(len(BINS) - 1)[:, None]
            cells = (kinds[:, None] & bins).reshape(-1, len(risks)).astype(float)
            moves, worth = cells @ slopes, EVENNESS / (cells @ weights + 1)
            curvature += (moves.T * worth) @ moves
            pull = (pull + (moves.T * worth) @ (cells @ misses)) / 2  # Damped, as the bins move.
        step = np.linalg.solve(curvature, pull)
        found += step if known is None else step / max(2 * np.abs(step).max(), 1)
    return found


def verdicts(runs: list[Run], risks: list[np.ndarray], levels: list[float]) -> np.ndarray:
    """Return each run's pulls at its stop, whether it is right, and whether it has a verdict.

    A search with none is judged at its end.
    """
    found = []
    for run, stop in zip(runs, map(Run.stop, runs, risks, levels), strict=True):
        at = -1 if stop is None else stop
        found.append((run.pulls[at], run.right[at], stop is not None))
    return np.array(found, dtype=float)


def fit(runs: list[Run], others: list[Run]) -> dict:
    """Fit the curve, the largest margins at which the plain kinds keep each delta, and the pace.

    The `others` are plain runs, judged at another eps than they searched for.
    """
    plain = [run for run in runs if run.task.kind not in QUESTIONS]
    weights = logistic(plain + others)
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
        _, right, stopped = verdicts(plain, risks, [margin * delta] * len(plain)).T == 1
        each = all(right[group & stopped].mean() >= 1 - delta - SLACK for group in groups)
        return each and right[stopped].mean() >= 1 - AIM * delta

    largest = [next((m for m in MARGINS[::-1] if holds(m, delta)), MARGINS[0]) for delta in DELTAS]
    margins = np.minimum.accumulate(largest[::-1])[::-1]
    terms, more, room = forecasts(plain, risks, margins)

    def misfit(pace: np.ndarray) -> float:  # Powell's median regression for censored data.
        return np.abs(np.minimum(terms @ pace, room) - more).mean()

    pace = minimize(misfit, np.linalg.lstsq(terms, more)[0], options={"gtol": 1e-3}).x
    return curve | {"deltas": DELTAS, "margins": margins.tolist(), "pace": pace.tolist()}


def forecasts(runs: list[Run], risks: list[np.ndarray], margins: list[float]) -> tuple:
    """Return the pace's terms at some rounds, and the logs of the further and the traced trials."""
    terms, trials = [], []
    for run, risk in zip(runs, risks, strict=True):
        for level in np.multiply(margins, DELTAS)[:3]:
            stop = run.stop(risk, level)
            end = len(risk) - 1 if stop is None else stop
            for at in set(np.searchsorted(run.pulls, [16, 24, 32, 48, 64, 96]).tolist()):
                if at < end and level < risk[at] < 1:
                    told = run.pulls[at]
                    terms.append(stopping_rule.pace_terms(run.evidence[at], risk[at] / level, told))
                    trials.append(np.subtract([min(run.pulls[end], MOST_PULLS), MOST_PULLS], told))
    return np.reshape(terms, (-1, 5)), *np.log(np.reshape(trials, (-1, 2))).T


def thresholds(curves: list[dict]) -> np.ndarray:
    """Return the risks at which to stop, with a line for each delta."""
    return np.multiply([curve["margins"] for curve in curves], DELTAS).T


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


def report_verdicts(runs: list[Run], risks: list[np.ndarray], curves: list[dict]) -> dict:
    """Print the held-out verdicts of each kind, and return what each kind supports."""
    ends = np.array([verdicts(runs, risks, levels) for levels in thresholds(curves)])
    plain = np.array([run.task.kind not in QUESTIONS for run in runs])
    groups = {name: plain & [f(r.task) for r in runs] for name, f in (PLAIN | DETAILS).items()}
    groups |= {kind: np.array([run.task.kind == kind for run in runs]) for kind in QUESTIONS}
    groups["the other questions"] = ~plain
    pulls, deltas, tallies, kinds = ends[..., 0], np.array(DELTAS), {}, {}
    for name, group in groups.items():
        right, has_verdict = ends[:, group, 1] == 1, ends[:, group, 2] == 1
        wrong, stopped = (has_verdict & ~right).sum(1), has_verdict.sum(1)
        usual, high = np.exp(np.log(pulls[:, group]).mean(1)), np.quantile(pulls[:, group], 0.9, 1)
        parts = zip(1 - wrong / stopped, stopped, right.mean(1), usual, strict=True)
        cells = ["{:.1%} of {}; {:.1%}; {:.0f}".format(*part) for part in parts]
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


def report_pace(runs: list[Run], risks: list[np.ndarray], curves: list[dict]) -> None:
    """Print how the further trials compare with the forecasts that the traces can check."""
    ratios = []
    for run, risk, curve in zip(runs, risks, curves, strict=True):
        if run.task.kind not in QUESTIONS:
            terms, more, room = forecasts([run], [risk], curve["margins"])
            said = terms @ curve["pace"]
            ratios += np.exp(more - said)[said + np.log(2) < room].tolist()
    close = np.mean(np.abs(np.log2(ratios)) <= 1)
    print(f"{len(ratios)} forecasts of the further trials, {close:.0%} within a factor of 2.")
    print("Quartiles of the truth over the forecast:", np.quantile(ratios, [0.25, 0.5, 0.75]))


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


def calibrate(found: dict[Task, Trace]) -> dict:
    """Print the held-out figures, and return what is fitted to all the traces."""
    runs = [Run.of(task, trace[1]) for task, trace in found.items()]
    tighter, looser = (
        [
            Run.of(t._replace(size=t.size * by), trace[by])
            for t, trace in found.items()
            if by in trace
        ]
        for by in SIZES[::2]
    )
    others = looser + [run for run in tighter if run.task.size >= SIZES[0]]
    families, without = sorted({task.family for task in found}), {}
    for fold in range(FOLDS):
        out = families[fold::FOLDS]
        kept = ([run for run in own if run.task.family not in out] for own in (runs, others))
        without |= dict.fromkeys(out, fit(*kept))
    curves = [without[run.task.family] for run in runs]
    risks, whole = list(map(Run.risks, runs, curves)), fit(runs, others)
    print(f"{len(runs)} runs in {len(without)} families. Stated chance / share good, in {BINS}:")
    report_bins(runs, risks)
    print(f"Runs; then at each of {DELTAS}, the share right of the verdicts, of all runs, pulls:")
    whole["kinds"] = report_verdicts(runs, risks, curves)
    print("The same for three times the eps that was searched for, as `within` might claim:")
    own = [without[run.task.family] for run in looser]
    for delta, levels in zip(DELTAS, thresholds(own), strict=True):
        right = verdicts(looser, list(map(Run.risks, looser, own)), levels)[:, 1]
        print(f"delta {delta}: {right.mean():.1%} right")
    report_pace(runs, risks, curves)
    report_leaders(runs)
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where traces are kept")
    parser.add_argument("--traces", type=int, default=1104)
    parser.add_argument("--write", action="store_true", help="replace the shipped calibration")
    given = parser.parse_args()
    spaces = read_spaces(given.folder)
    facts = calibrate(traces(spaces, given.traces, given.cache))
    facts |= {"most_arms": max(len(space.problem().arms) for space in spaces), "most_factors": 11}
    if given.write:
        short = json.loads(json.dumps(facts), parse_float=lambda text: round(float(text), 4))
        shipped = Path(stopping_rule.__file__).with_suffix(".json")
        shipped.write_text(json.dumps(short, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
