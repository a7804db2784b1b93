"""The chance that a search's answer is wrong, the level at which it stops, and what both cover.

benchmarks/factor_stop.py and front_stop.py fit them, and docs/theory/factors.md explains the rule.
"""

import functools
import json
import math
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.learners.factors.acquisition import View
from argbest.learners.factors.trials import Trials

TIES = (0.5, 5)
"""In eps: arms that trail the answer by less are its close and its loose ties."""

_FRONT = "front_rule"
_RECENT = 30  # The results in which large residuals are counted.
_OUTLYING = 3.0  # In sds above what the model expected.
_TOO_MANY = 3
_WILD = 20.0  # In spreads of the other results.
_LARGER = 5  # A space counts as covered up to this many times the largest measured one.
_SLIGHT = 0.02  # One rival's chance tells little more once it is below this.
_MOST_TIES = 60  # More of them tell no more.
_CALM = 0.1  # Nor does a mean square below this.
_WIDEST = 12  # Nor do more factors.
_NARROW = 4  # Few fronts had fewer factors, so those earn no more trust.
_FIRST = 8  # Trials, before which the calibration has no figures.
_REPEATS = 6  # That an unknown noise needs before a stop, once no arm is left untried.
_FARTHEST = 500  # Trials, beyond which the calibration foresees nothing.


class Evidence(NamedTuple):
    """What the chance is read from. By default, no arm is in doubt."""

    rivals: float = 0.0
    """How many arms the model expects to overturn the answer."""
    likeliest: float = 0.0
    """The model's chance for the likeliest of them."""
    chosen: int = 1
    """The trials that the model chose. Those of others are no search for its mistakes."""
    looseness: float = 1.0
    """Eps over the distance from the results' lower quartile to their best."""
    noise: float = 0.0
    """A trial's sd over eps."""
    ties: tuple[float, ...] = (0.0, 0.0)
    """How many tried arms are nearly as good as the answer. Many show that a top was reached.

    No more count than the model chose trials, and that many where the answer is no one arm.
    """
    mean_square: float = 1.0
    """The mean square of the latest results' standardised residuals."""
    factors: int = 1
    """How many of them vary."""
    arms: float = 1.0
    listed: int = 1
    """How many arms a front's answer has."""

    def features(self) -> list[float]:
        """Return the terms of the logistic curve, each held to the span that it was fitted on."""
        has_ranges = math.isinf(self.arms)
        ties = [math.log1p(min(count, self.chosen, _MOST_TIES)) for count in self.ties]
        factors = math.log(min(max(self.factors, 2), _WIDEST))
        return [
            1.0,
            math.log(self.rivals),
            math.log(self.likeliest + _SLIGHT),
            math.log(min(max(self.looseness, 0.001), 1.0)),
            math.log1p(min(self.noise, 1.0)),
            sum(ties),
            math.log(self.mean_square + _CALM),
            factors,
            has_ranges,
            has_ranges * factors,
        ]


def evidence(problem: Problem, view: View, trials: Trials, eps: float) -> Evidence | None:
    """Return what the chance is read from, or None while there is too little to go on."""
    if problem.is_listed and not view.unspent.any():
        return Evidence()
    if is_early(problem, view, trials):
        return None
    found = view.outlook
    tried = found.weight * view.tried
    ties = tuple(float(tried @ (found.lead > -width * eps)) for width in TIES)
    ties = ties if found.rival_of >= 0 else (math.inf, math.inf)
    return observed(problem, view, trials, [eps], found.chances(eps), ties)


def fewest_arms(factors: int) -> int:
    """Return how many arms must have a result before any stop, if there are so many."""
    return max(10, factors + 2)


def is_early(problem: Problem, view: View, trials: Trials) -> bool:
    """Tell whether there is too little to go on."""
    assert problem.factors is not None
    if (problem.factors.unvisited(view.pool, view.tried) & view.allowed).any():
        return True
    noises = [outcome.noise for outcome in problem.outcomes]
    is_fitted = any(not n.is_exact and (n.bounds or n.spread is None) for n in noises)
    if view.has_untried and len(trials.measured) < _FIRST:
        return True
    if not view.has_untried and is_fitted and view.tally.freedom < _REPEATS:
        return True
    return view.outlook.unsure >= 0


def observed(
    problem: Problem,
    view: View,
    trials: Trials,
    margins: list[float],
    chances: Floats,
    ties: tuple[float, ...],
) -> Evidence:
    """Gather the evidence. `margins` has the eps of the first outcomes, and the worst counts."""
    assert problem.factors is not None
    looseness, noise, mean_square = [], [], []
    for at, (eps, posterior) in enumerate(zip(margins, view.posteriors, strict=False)):
        means, sd = trials.tally(at).means, math.sqrt(posterior.noise) * posterior.unit
        spread = float(means.max() - np.quantile(means, 0.25))
        latest = posterior.residuals[-max(_FIRST, len(posterior.residuals) // 3) :]
        looseness.append(eps / spread if spread else 1.0)
        noise.append(sd / eps if eps else float(sd > 0))
        mean_square.append(float(np.mean(latest**2)))
    return Evidence(
        rivals=float(chances.sum()),
        likeliest=float(chances.max()),
        chosen=sum(cell.arm in trials.own for cell in trials.told),
        looseness=min(looseness),
        noise=max(noise),
        ties=ties,
        mean_square=max(mean_square),
        factors=len(view.posteriors[0].process.kernel.geometry.columns),
        arms=problem.factors.size,
    )


@functools.cache
def calibration(name: str = "stopping_rule") -> dict[str, Any]:
    """Return the fitted curve and levels, and the figures of the searches behind them."""
    return json.loads(resources.files(__package__).joinpath(f"{name}.json").read_bytes())


def risk(evidence: Evidence, problem: Problem) -> float:
    """Return the chance that the answer is wrong. It is never below that of one rival alone."""
    if not evidence.rivals:
        return 0.0
    if problem.question.objectives:
        facts = calibration(_FRONT)
        odds = float(np.dot(facts["weights"], front_terms(evidence)))
        shrink = 1.0 if math.isinf(evidence.arms) else facts["shrink"]  # Levels hide lone arms.
        return max(float(expit(max(odds, shrink * odds))), evidence.likeliest)
    facts = calibration()
    odds = float(np.dot(facts["weights"], evidence.features()))
    lines = [facts["offsets"][kind] for kind in _kinds(problem) if kind in facts["offsets"]]
    odds += sum(max(level + slope * odds, 0.0) for level, slope in lines)
    most = 1.0 if problem.question.threshold is None else evidence.rivals
    return max(min(float(expit(odds)), most), evidence.likeliest)


def front_terms(evidence: Evidence) -> list[float]:
    """Return the terms of a front's log odds, which correct those for one outcome."""
    odds, noise = np.dot(calibration()["weights"], evidence.features()), min(evidence.noise, 1.0)
    sizes = math.log(evidence.rivals), math.log(max(evidence.listed, 1)), math.log1p(noise)
    has_ranges = math.isinf(evidence.arms)
    width = math.log(np.clip(evidence.factors, _NARROW, _WIDEST) / _NARROW)
    return [1.0, float(odds), *sizes, has_ranges, 0.0 if has_ranges else width]


def threshold_for(problem: Problem) -> float:
    """Return the risk at which to stop: delta or less, since a search stops at a lucky dip."""
    facts = calibration()
    return float(np.interp(problem.delta, facts["deltas"], facts["margins"]) * problem.delta)


def trials_to_go(evidence: Evidence, excess: float, told: int) -> int | None:
    """Return the median of the further trials until a risk falls by the factor `excess`."""
    more = math.exp(np.dot(calibration()["pace"], pace_terms(evidence, excess, told)))
    return math.ceil(more) if told + more <= _FARTHEST else None


def pace_terms(evidence: Evidence, excess: float, told: int) -> list[float]:
    """Return the terms that the logarithm of the further trials is linear in."""
    distance = math.log(math.log(max(excess, 1)) + _SLIGHT)
    return [1.0, distance, math.log(told), math.isinf(evidence.arms), math.log1p(evidence.rivals)]


def _kinds(problem: Problem) -> list[str]:
    """Name the kinds of calibrated search that a problem belongs to."""
    assert problem.factors is not None
    kinds = dict.fromkeys(problem.question.stored(), True)
    kinds |= {"cost": problem.has_prices, "ranges": math.isinf(problem.factors.size)}
    kinds |= {"noise": not problem.noise.is_exact, "exact": problem.noise.is_exact}
    return [kind for kind, bears in kinds.items() if bears and kind in calibration()["kinds"]]


def uncovered(problem: Problem) -> str | None:
    """Say why the calibration does not speak for this problem, if it does not."""
    facts, space, kinds = calibration(), problem.factors, _kinds(problem)
    aims, judged = problem.question.objectives, problem.outcomes[:1]
    if aims:  # Its own traces had limits, and it pays no heed to costs.
        kinds, judged = [kind for kind in kinds if kind not in facts["offsets"]], problem.outcomes
    least = max(facts["kinds"][kind]["least_delta"] for kind in kinds)
    assert space is not None
    has_ranges, most = "ranges" in kinds, facts["most_factors"]
    too_large = not has_ranges and space.size > _LARGER * facts["most_arms"]
    reasons = {
        "had ranges only in plain searches for the best option": has_ranges
        and bool(facts["offsets"].keys() & kinds),
        f"had at most {most} factors where there were ranges": has_ranges
        and len(space.factors) > most,
        f"cannot support a `delta=` below {least:g} for this kind of search": problem.delta < least,
        f"had at most {facts['most_arms']:,} options": too_large,
        "had exact trials or normal noise": not all(
            each.noise.is_exact or each.noise.shape == "normal" for each in judged
        ),
        "were searched with a margin above 0": not (
            all(aim.eps or aim.is_known for aim in aims) if aims else problem.eps
        ),
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)
    return reason and (
        f"The spaces that the chance was calibrated on {reason}, so it is only the model's "
        f"opinion here.{' For a proven claim, use `top_share=`.' * (not aims)}"
    )


def diagnostics(values: Floats, residuals: Floats, eps: float) -> list[str]:
    """Return what in the arms' averages speaks against the model."""
    if len(values) < 8:
        return []
    ranked = np.sort(values)
    if ranked[0] == ranked[-1]:
        return ["Every result is the same, so the model has learned nothing about untried options."]
    if ranked[-1] - ranked[-2] > _WILD * max(ranked[-2] - ranked[0], eps):
        return [
            "The best result is far above all the others, which misleads the model. If it is a "
            "typo, correct it: a study takes the right value with `correct=True`."
        ]
    if (count := np.count_nonzero(residuals[-_RECENT:] > _OUTLYING)) >= _TOO_MANY:
        return [
            f"{count} of the latest results were far better than the model expected, so it may "
            "also be wrong about the untried options."
        ]
    return []


def usual_pulls(problem: Problem) -> tuple[float, int]:
    """Return the pulls that the measured spaces took: typically, and nine in ten of them."""
    lines = []
    for kind in _kinds(problem):
        facts = calibration(_FRONT) if problem.question.objectives else calibration()["kinds"][kind]
        levels = facts["pulls"]
        lines.append(next((each for each in levels[::-1] if each[0] <= problem.delta), levels[0]))
    most = problem.factors.size if problem.factors and problem.noise.is_exact else np.inf
    usual, high = np.minimum(np.max(lines, axis=0)[1:], most)
    return float(usual), round(high)
