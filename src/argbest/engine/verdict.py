"""The checks that give an answer its guarantee, or withdraw it, and the words for that."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Ints
from argbest.core.claim import ZERO, Claim
from argbest.core.noise.checks import REPEATS_TO_CHECK
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.sample import Estimates, Sample
from argbest.core.scores import Cells
from argbest.errors import listed
from argbest.inference.diagnostics import GO_ON, diagnose
from argbest.inference.intervals import estimate_table
from argbest.learners.protocol import Guarantee, Prepared
from argbest.results import confidence, counted, roughly, significant

FALLEN = "No guarantee: the results do not support what was assumed."
PROVIDED = ", provided that "  # Between what a statement claims and what it assumes.
LIKEWISE = ". Expect the same here"
_BENCHMARKS = "public experiments and test functions"
_ROUNDING = 1e-9
_TIE = 1e-13  # Of the scores' range. A claim that eps does not ease must hold by more.


class Promise(NamedTuple):
    """What a certified answer may claim, if the results bear out its assumptions."""

    guarantee: Guarantee
    statement: str
    uses_assumption: bool = True

    @classmethod
    def of(cls, problem: Problem, prepared: Prepared) -> "Promise":
        """Return the promise of a learner."""
        claim = cls.wording(problem, prepared.guarantee, uses_assumption=prepared.uses_assumption)
        if prepared.claim and prepared.guarantee == "proven":
            sure = confidence(problem.delta)
            claim = f"Proven: at least {sure} of the time, the answer is {prepared.claim}."
        statement = " ".join([claim, *prepared.notes])
        return cls(prepared.guarantee, statement, prepared.uses_assumption)

    @staticmethod
    def wording(problem: Problem, guarantee: str, *, uses_assumption: bool = True) -> str:
        """Say in plain words what a verdict with this guarantee means, and what it assumes."""
        good, sure = problem.question.goal(problem).rstrip(","), confidence(problem.delta)
        if guarantee == "none":
            return f"No guarantee: nothing shows how often the answer is {good}."
        claim = {
            "proven": f"Proven: at least {sure} of the time, the answer is {good}",
            "approximate": f"Approximate: in large samples, at least {sure} of the time, the "
            f"answer is {good}",
            "calibrated": f"Calibrated: in at least {sure} of new cases, the answer is {good}",
            "modelled": f"Modelled: a model judges that the answer is {good}. On {_BENCHMARKS}, "
            f"at least {sure} of such verdicts were right, though far fewer on some{LIKEWISE}",
        }[guarantee]
        premise = problem.assumption.premise(problem) if uses_assumption else ""
        near = f" (give or take {problem.tolerance:g} on each option)" if problem.tolerance else ""
        known = f"{premise}{near}, and " if premise else ""
        held = " and ".join(map(str, problem.source.filters))
        only = f" Only options with {held} take part." * bool(held)
        return f"{claim}{PROVIDED}{known}{problem.question.premise(problem)}.{only}"


class Ruling(NamedTuple):
    """An answer with the guarantee that it has earned, and which assumptions still stand."""

    answer: Answer
    guarantee: Guarantee
    statement: str
    warnings: list[str]
    trusts_noise: bool
    trusts_means: bool


def rule(
    problem: Problem,
    answer: Answer,
    promise: Promise,
    sample: Sample,
    *,
    counts: Ints,
    estimates: Callable[[], Estimates],
    faults: Sequence[str],
    known: Cells,
) -> Ruling:
    """Check the results, and withdraw the guarantee if they or any of the `faults` contradict it.

    `counts` and `estimates` are by arm, and of the results that are evidence. A guess goes by them
    where its model has been refuted. `known` holds scores of cells that are not in the sample.
    A search that ended with no guarantee has the state "stopped".
    """
    found = diagnose(problem, sample, answer.arms, means=promise.uses_assumption)
    refuted = _refutation(problem, answer, sample, known)
    against = [reason for reason in (found.noise, found.means, refuted, *faults) if reason]
    warnings = [found.typo, *against] if found.typo else against
    trusts_means = answer.state != "misfit" and not (found.means or refuted)
    own = trusts_means and (answer.arms or problem.question.measures)
    if answer.state != "certified" and problem.is_listed and not own:
        answer = answer._replace(arms=problem.question.guess(problem, estimates()))
    guarantee, statement = promise.guarantee, promise.statement
    if answer.state in ("misfit", "exhausted"):
        guarantee, statement = "none", Promise.wording(problem, "none")
        if answer.state == "misfit" and problem.is_listed:
            statement += f" Since the assumption failed, the guess goes by the averages. {GO_ON}"
        elif exact := ran_out(problem, sample, answer):
            answer, statement = answer._replace(arms=(exact[0],)), f"{statement} {exact[1]}"
    elif against and guarantee != "none":
        guarantee, statement = "none", " ".join([FALLEN, *against])
    elif answer.state == "certified" and guarantee != "none":
        if _sd_is_unchecked(problem, sample):
            statement += " Too few trials were repeated to check the noise's sd."
        if guarantee == "proven" or (guarantee == "approximate" and problem.is_approximate):
            statement += _unseen_outliers(problem, answer, counts)
    if answer.state == "certified" and guarantee == "none":
        answer = answer._replace(state="stopped")
    return Ruling(answer, guarantee, statement, warnings, not found.noise, trusts_means)


def needs_confirming(problem: Problem, guarantee: str) -> bool:
    """Tell whether this guarantee rests on exact trials, which one repeat can refute."""
    exact = problem.noise.is_exact and not problem.median
    return exact and not problem.blocks and guarantee != "none"


def repeats_in_find(problem: Problem) -> bool:
    """Tell whether `find` repeats too. On a known class it keeps to the theory's query counts."""
    return problem.assumption.basis == "model" or (not problem.means_premise and problem.is_listed)


def ran_out(problem: Problem, sample: Sample, answer: Answer) -> tuple[int, str] | None:
    """Return the exact answer on the blocks, and its wording, if the race has met them all."""
    if sample.blocks is None or problem.over or problem.median or not problem.question.selects_one:
        return None
    blocks, counts = (
        len(problem.blocks or ()),
        np.bincount(sample.arms, minlength=len(problem.arms)),
    )
    if len(full := np.flatnonzero(counts == blocks)) < 2 or answer.arm not in full:
        return None
    averages = np.bincount(sample.arms, sample.rewards)[full] / blocks
    first, second = np.argsort(averages if problem.minimize else -averages, kind="stable")[:2]
    names = [problem.arms[full[place]] for place in (first, second)]
    among = f"of the {len(full):,} options that met them all, " * (len(full) < len(counts))
    unassuming = ", assume='nothing', tolerance=0" if problem.means_premise else ""
    go_on = (
        " If only these blocks matter, use `study.amend(over='blocks') "
        f"or find(problem.replace(over='blocks'{unassuming}), ..., resume=...)`."
    )
    return int(full[first]), (
        f"The blocks have run out. On these {counted(blocks, 'block')}, {among}{names[0]} has "
        f"exactly the best average: {averages[first]:.6g}, against {averages[second]:.6g} for "
        f"{names[1]}.{go_on * (problem.noise.bounds is not None and not problem.relative_eps)}"
    )


def _refutation(problem: Problem, answer: Answer, sample: Sample, known: Cells) -> str:
    """Say so if the scores leave no way for a certified answer's claims to be true."""
    if not problem.over or problem.question.objectives or answer.state != "certified":
        return ""
    arms, scores = np.append(sample.arms, known.arms), np.append(sample.rewards, known.values)
    found = false_claim(problem, answer.arms, estimate_table(problem, arms, scores, None))
    return found and f"The scores now in hand refute the verdict: over these blocks, {found}."


def false_claim(problem: Problem, answer: tuple[int, ...], sure: Estimates) -> str:
    """Word the claim of an answer that these sure bounds contradict most, if they do any."""
    lows, highs = (np.append(ends, 0.0) for ends in sure.upward(problem.minimize))
    others = np.setdiff1d(np.arange(len(problem.arms)), answer)

    def excess(claim: Claim) -> float:
        short = claim.bar - claim.eased * problem.eps - highs[claim.ahead] + lows[claim.behind]
        return problem.scale.length(short) - (_ROUNDING if claim.eased else -_TIE)

    claims = problem.question.claims(np.array(answer, dtype=np.int64), others)
    if not claims or excess(worst := max(claims, key=excess)) <= 0:
        return ""
    arm, lead = max(worst[:2]), lows[worst.behind] - highs[worst.ahead]
    if ZERO in worst[:2]:
        side, end = ("at most", sure.high) if arm in answer else ("at least", sure.low)
        return f"{problem.arms[arm]} averages {side} {end[arm]:.6g}"
    if problem.scale.length(lead) <= _ROUNDING:
        return f"{problem.arms[worst.ahead]} is no better than {problem.arms[worst.behind]}"
    return f"{problem.arms[worst.behind]} leads {problem.arms[worst.ahead]} by at least {lead:.6g}"


def _sd_is_unchecked(problem: Problem, sample: Sample) -> bool:
    stated = problem.noise.shape == "normal" and problem.noise.spread and sample.blocks is None
    stated = stated and not problem.median
    return bool(stated and len(sample.ids)) and sample.by_arm().freedom() < REPEATS_TO_CHECK


def _unseen_outliers(problem: Problem, answer: Answer, counts: Ints) -> str:
    """Give the rate p of an outlier that n trials miss with chance delta: (1 - p)^n = delta."""
    if not (problem.noise.shape == "normal" and not problem.median and answer.arms):
        return ""
    trials = int(counts[list(answer.arms)].min())
    one_in = math.floor(-1 / math.expm1(math.log(problem.delta) / trials)) if trials else 1
    medians = " or use `median=True`" * (not problem.question.objectives)
    outlier = f"an outlier that strikes 1 trial in {one_in:,}"
    return (
        f" With {counted(trials, 'trial')} of the answer, "
        f"{outlier if one_in > 1 else 'even a frequent outlier'} could have gone unseen. If "
        f"results can have outliers, state bounded noise{medians}."
    )


def restarted(problem: Problem, restarts: int, *, all_count: bool) -> str:
    """Say what a guarantee covers in a search that was restarted, as for a new noise."""
    counts = "Every result counts" if all_count else "Only trials asked for since then count"
    before = "Before that" if restarts == 1 else f"Before each of its {restarts} restarts"
    return (
        f"The search was changed after results were seen. {counts}. {before}, it had its own "
        f"chance of {problem.delta:g} to certify wrongly."
    )


def too_near(problem: Problem, names: Sequence[Any], *, early: bool = False) -> str:
    """Say which arms could not be placed on either side of the limits, and later what to do."""
    limit = problem.question.limits[0]._replace(slack=0)
    slack = "more slack" if problem.question.limits[0].slack else "a slack"
    fix = (
        f" If a near miss will do, give the limit {slack}, as in '{limit}+-SLACK'. The answer "
        "may then miss the limit by that much. A study takes it with `study.amend(limit=...)`."
    )
    return (
        f"Unsettled: the trials do not show whether {listed(names)} "
        f"{'meets' if len(names) == 1 else 'meet'} {listed(problem.question.limits)}."
    ) + fix * (not limit.is_relative and not early)


def short_budget(problem: Problem, budget: int) -> str:
    """Say that a budget below the number of arms can certify nothing."""
    return (
        f"A budget of {counted(budget, 'trial')} cannot try all {len(problem.arms):,} options, so "
        "none can be certified within it. They are tried in random order, and the answer will be a "
        "best guess."
    )


def model_of(problem: Problem, prepared: Prepared) -> list[list[float]] | None:
    """Return each arm's mean and sd by the learner's model, in the user's units, if it has one."""
    if problem.assumption.basis != "past" or not hasattr(prepared.learner, "estimates"):
        return None
    units, (means, sds) = prepared.units(problem), prepared.learner.estimates()
    return np.column_stack([units.outward(means), sds / abs(units.factor)]).tolist()


def why_untried(name: object, mean: float, sd: float) -> str:
    """Explain an answer that was never measured."""
    return (
        f"{name} was never tried. From the past cases and the results on other options, the model "
        f"estimates it at {significant(mean, 3)}, give or take {significant(sd, 2)}."
    )


def how_sure(
    problem: Problem, answer: Answer, chance: float | None, within: float, more: int | None
) -> str:
    """Say how likely a model's answer is to be good, how far off it may be, and what is to go."""
    question, goal = problem.question, problem.question.goal(problem).rstrip(",")
    most = rounded_up(within, 2) if 0 < within < math.inf else within
    eps = next((each.eps for each in question.objectives if each.eps), problem.eps)
    bound = question.short_by(min(most, eps) if within <= eps else most)
    if chance is None and math.isinf(within):
        return f"Too little is known to say whether the answer is {goal}."
    if chance is None:
        return f"By the model, which is not calibrated here, {bound}."
    claim = f"to be {goal}" if answer.arms else f"that {question.advice([])}"
    # The bound allows for a look after every trial, so it can seem to contradict a high chance.
    jars = within > eps and round(20 * chance) >= 20 * (1 - problem.delta) - 1e-9
    sure = f" With {confidence(problem.delta)} confidence, {bound}."
    sure *= math.isfinite(within) and not jars and answer.state != "certified"
    ahead = f" Roughly {roughly(more or 0, 'more trial')} would settle it."
    return f"{likelihood(chance).capitalize()} likely {claim}.{sure}{ahead * bool(more)}"


def chance_rests_on(problem: Problem) -> str:
    """Say what a calibrated chance assumes, where no verdict says so."""
    return (
        f"There is no verdict. That chance comes from a model, and was calibrated on {_BENCHMARKS}"
        f"{LIKEWISE}{PROVIDED}{problem.assumption.premise(problem)}, and "
        f"{problem.question.premise(problem)}."
    )


def rounded_up(value: float, digits: int = 3) -> float:
    """Round a bound up to so many digits."""
    step = 10.0 ** (math.floor(math.log10(value)) + 1 - digits) if value > 1e-300 else 1.0
    return math.ceil(value / step - 1e-9) * step


def likelihood(chance: float) -> str:
    """Write a calibrated chance no more finely than it is known."""
    if not 0.05 <= chance <= 0.95:
        return "under 5%" if chance < 0.05 else "over 95%"
    return f"about {round(20 * chance) / 20:.0%}"
