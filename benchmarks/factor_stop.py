"""Fit the chance that a search's answer is good, and check it on held-out families of spaces.

    python benchmarks/factor_stop.py FOLDER --cache FOLDER [--traces 1104] [--write]

Every figure printed for a family comes from a curve and levels that were fitted without it,
and without a tenth of the other families.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from calibration import BINS, DELTAS, Kinds, Run, held_out, read_arguments, report_bins, ship
from scipy.optimize import minimize
from scipy.special import expit
from spaces import read_spaces
from traces import MOST_PULLS, QUESTIONS, SIZES, Task, Trace, traces

from argbest.learners.factors import stopping_rule

MARGINS = np.arange(1, 21) / 20
AIM = 0.75  # Of delta: the error over all kinds, which leaves room for spaces unlike these.
SLACK = 0.01  # By which one kind may err more than delta, since each has few runs.
CAUTION = 0.3  # Added to the log odds of the questions that have few runs.
EVENNESS = 15  # What a bin's error in any one kind of search counts for, beside the likelihood.
FEWEST = 10  # Trials before any stop.

PLAIN: Kinds = {
    "a third of eps": lambda task: task.size == SIZES[0],
    "eps": lambda task: task.size == SIZES[1],
    "three times eps": lambda task: task.size == SIZES[2],
    "exact": lambda task: not task.noise,
    "noise": lambda task: task.noise > 0,
    "ranges": lambda task: task.kind == "ranges",
}
DETAILS: Kinds = {
    "noise not stated": lambda task: task.noise > 0 and not task.stated,
    "ranges with noise": lambda task: task.kind == "ranges" and task.noise > 0,
    "small": lambda task: task.kind == "small",
    "batches": lambda task: task.batch > 1,
    "the 52, exact, eps": lambda task: (task.kind, task.size, task.noise) == ("listed", 1, 0),
    "all": lambda task: True,
}


def risks_of(run: Run, curve: dict) -> np.ndarray:
    odds = run.terms @ curve["weights"]
    level, slope = curve["offsets"].get(run.task.kind, (0, 0))
    odds += np.maximum(level + slope * odds, 0)
    most = np.exp(run.terms[:, 1]) if run.task.kind == "above" else 1
    return run.stated(np.minimum(expit(odds), most))


def stop_of(run: Run, risks: np.ndarray, level: float) -> int | None:
    """Return the round of the verdict. A trace that ended as settled is judged at its end."""
    crossed = run.crossing(risks, level, FEWEST)
    return len(risks) - 1 if crossed is None and run.pulls[-1] < MOST_PULLS else crossed


def logistic(runs: list[Run], known: np.ndarray | None = None) -> np.ndarray:
    """Fit the weights of the log odds of a wrong answer, or a line to add to `known` ones.

    The weights also pay for the error of each bin in each plain kind, as in multicalibration.
    """
    terms = np.vstack([run.terms for run in runs])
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
    for run, stop in zip(runs, map(stop_of, runs, risks, levels), strict=True):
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
    risks = [risks_of(run, curve) for run in plain]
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
            stop = stop_of(run, risk, level)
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


def calibrate(found: dict[Task, Trace]) -> dict:
    """Print the held-out figures, and return what is fitted to all the traces."""

    def judged(by: float) -> list[Run]:
        """Return the runs, judged at a multiple of the eps that they searched for."""
        return [
            Run.of(task._replace(size=task.size * by), trace[by], stopping_rule.Evidence.features)
            for task, trace in found.items()
            if by in trace
        ]

    tighter, runs, looser = map(judged, SIZES)
    others = looser + [run for run in tighter if run.task.size >= SIZES[0]]
    without, whole = held_out(fit, runs, others), fit(runs, others)
    curves = [without[run.task.family] for run in runs]
    risks = list(map(risks_of, runs, curves))
    plain = [run for run in runs if run.task.kind not in QUESTIONS]
    stated = [risks_of(run, without[run.task.family]) for run in plain]
    report_bins({"all": DETAILS["all"]} | PLAIN, plain, stated)
    print(f"Runs; then at each of {DELTAS}, the share right of the verdicts, of all runs, pulls:")
    whole["kinds"] = report_verdicts(runs, risks, curves)
    print("The same for three times the eps that was searched for, as `within` might claim:")
    own = [without[run.task.family] for run in looser]
    for delta, levels in zip(DELTAS, thresholds(own), strict=True):
        right = verdicts(looser, list(map(risks_of, looser, own)), levels)[:, 1]
        print(f"delta {delta}: {right.mean():.1%} right")
    report_pace(runs, risks, curves)
    return whole


def main() -> None:
    given = read_arguments(__doc__, ["folder"], traces=1104)
    spaces = read_spaces(given.folder)
    facts = calibrate(traces(spaces, given.traces, given.cache))
    facts |= {"most_arms": max(len(space.problem().arms) for space in spaces), "most_factors": 11}
    if given.write:
        ship("stopping_rule", facts)


if __name__ == "__main__":
    main()
