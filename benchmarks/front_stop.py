"""Fit the chance that a modelled front is right, and check it on held-out families of spaces.

    python benchmarks/front_stop.py SPACES FRONTS --cache FOLDER [--traces 263] [--write]

It adds terms to the curve that factor_stop.py fits, so run it again after that. Every figure for a
family comes from terms that were fitted without it, and without a tenth of the other families.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from calibration import DELTAS, Kinds, Run, held_out, read_arguments, report_bins, ship
from front_traces import FEWEST, LOOSER, MOST_PULLS, STRIDE, is_measured, traces
from scipy.special import expit
from spaces import read_spaces

from argbest.learners.factors import stopping_rule

RIDGE = 1.0  # Towards the curve for one outcome.
REAL = 3  # What a trace counts for in the fit, if its space is one of FRONTS.
SHRINK = 0.6  # Over levels alone, of the log odds in favour: lone arms upset the highest chances.

KINDS: Kinds = {
    "lists, exact": lambda task: "ranges" not in task.kind and not task.noise,
    "lists, noise": lambda task: "ranges" not in task.kind and task.noise > 0,
    "ranges, exact": lambda task: "ranges" in task.kind and not task.noise,
    "ranges, noise": lambda task: "ranges" in task.kind and task.noise > 0,
    "with a target": lambda task: task.kind.split()[-1] in ("target", "mixture"),
    "with limits": lambda task: task.kind.split()[-1] in ("limit", "band"),
    "all outcomes measured": is_measured,
    "of which, the six": lambda task: task.kind == "measured",
    "the six without mariadb": lambda task: task.kind == "measured" and task.name != "mariadb",
    "all": lambda task: True,
}


def risks_of(run: Run, curve: dict) -> np.ndarray:
    odds, shrink = run.terms @ curve["weights"], 1 if "ranges" in run.task.kind else SHRINK
    return run.stated(expit(np.maximum(odds, shrink * odds)))


def end_of(run: Run, curves: dict[str, dict], delta: float) -> tuple[int, bool, bool]:
    """Return the trials at the verdict or else at the end, if it is right, and if it stopped.

    A trace that ended early, with almost no arm in doubt, counts as a verdict at its end.
    """
    level = stopping_rule.calibration()["margins"][DELTAS.index(delta)] * delta
    crossed = run.crossing(risks_of(run, curves[run.task.family]), level, FEWEST)
    if crossed is None:
        return run.pulls[-1], run.right[-1], run.pulls[-1] + STRIDE <= MOST_PULLS
    return run.pulls[crossed], run.right[crossed], True


def fit(runs: list[Run], looser: list[Run]) -> dict:
    """Fit the log odds of a wrong answer."""
    terms = np.vstack([run.terms for run in runs + looser])
    worth = {"measured": REAL}
    lines = [(~run.right, run.weights * worth.get(run.task.kind, 1)) for run in runs + looser]
    wrong, weights = np.hstack(lines)
    found = usual = np.eye(terms.shape[1])[1]
    for _ in range(30):  # Newton's method, damped.
        risks = expit(terms @ found)
        curvature = (terms.T * weights * risks * (1 - risks)) @ terms + RIDGE * np.eye(len(usual))
        pull = (weights * (wrong - risks)) @ terms - RIDGE * (found - usual)
        found = found + np.linalg.solve(curvature, pull) / 2
    return {"weights": found.tolist(), "shrink": SHRINK}


def report(runs: list[Run], curves: dict[str, dict]) -> list[list[float]]:
    """Print the held-out figures. Return each delta, with the usual and a high count of trials."""
    report_bins(KINDS, runs, [risks_of(run, curves[run.task.family]) for run in runs])
    print(f"Runs; then at each of {DELTAS}, the verdicts right, and the trials of all runs:")
    for name, belongs in KINDS.items():
        own, cells, usual = [run for run in runs if belongs(run.task)], [], []
        for delta in DELTAS:
            pulls, right, stopped = np.transpose([end_of(run, curves, delta) for run in own])
            usual.append(
                [delta, round(np.exp(np.log(pulls).mean())), round(np.quantile(pulls, 0.9))]
            )
            cells.append(f"{right @ stopped} of {stopped.sum()}; {usual[-1][1]}")
        print(f"| {name} | {len(own)} | {' | '.join(cells)} |")
    return usual


def main() -> None:
    given = read_arguments(__doc__, ["spaces", "fronts"], traces=263)
    found = traces(read_spaces(given.spaces), given.fronts, given.traces, given.cache)
    runs, looser = (
        [Run.of(task, trace[by], stopping_rule.front_terms) for task, trace in found.items()]
        for by in (1, LOOSER)
    )
    curves = held_out(fit, runs, looser)
    whole = fit(runs, looser) | {"pulls": report(runs, curves)}
    for delta in DELTAS:
        _, right, stopped = np.transpose([end_of(run, curves, delta) for run in looser])
        print(f"At {LOOSER} x eps and delta {delta}: {right @ stopped} of {stopped.sum()} right")
    if given.write:
        ship("front_rule", whole)


if __name__ == "__main__":
    main()
