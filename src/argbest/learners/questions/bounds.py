"""What a contest's evidence says beside its verdict: intervals, the least eps, and trials to go.

Each end of an interval is set at the level of the claim that it bears on, so the two agree.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from argbest.core.arms import Bools
from argbest.core.claim import ZERO, Claim
from argbest.core.problem import Problem
from argbest.core.question import clauses
from argbest.inference.contrasts import least_lead
from argbest.learners.questions.front_contest import FrontContest
from argbest.learners.questions.rounds import Contest

_BISECTIONS = 15


def mask_of(contest: Contest, answer: Sequence[int]) -> Bools:
    """Return an answer as a mask over the arms."""
    return np.isin(np.arange(len(contest.chosen)), answer)


def within(contest: Contest, answer: tuple[int, ...]) -> float:
    """Return the least eps with which an answer would be proven."""
    if isinstance(contest, FrontContest):
        return contest.within(mask_of(contest, answer))
    least, cells = 0.0, contest.cells
    needs = list(clauses(contest.claims(mask_of(contest, answer))))

    def holds(claim: Claim) -> bool:
        bar = claim.bar - least * claim.eased
        return cells.evidence(claim.outcome, *claim[:2], 1.0, bar) >= contest.level(claim)

    for at in np.random.default_rng(0).permutation(len(needs)):  # So that few need a bisection.
        if math.isfinite(least) and not any(map(holds, needs[at])):
            lacks = (claim.bar - _shown(contest, claim) for claim in needs[at] if claim.eased)
            least = max(least, min(lacks, default=math.inf))
    return least


def trials_to_go(contest: Contest, answer: tuple[int, ...], *, keeps_split: bool) -> int | None:
    """Return about how many more trials would prove the answer, if the averages held.

    They go where they are needed, or with `keeps_split` to every arm in its share so far.
    """
    cells, means = contest.cells, contest.means()
    counts = cells.counts.sum(axis=1)[: len(means)]
    needed = counts.copy()

    def needs(claim: Claim) -> tuple[float, list[int]]:
        arms = [arm for arm in claim[:2] if arm != ZERO]
        lead = cells.lead(claim.outcome, *claim[:2])
        room = lead - claim.bar + claim.eased * contest.margin(means, max(arms))
        radius = lead - _shown(contest, claim)
        so_far = counts.sum() if keeps_split else counts[arms].min()
        return (so_far * (radius / room) ** 2 if room > 0 else math.inf), arms

    runs = list(clauses(contest.claims(mask_of(contest, answer))))
    if any(all(claim.bar == math.inf for claim in clause) for clause in runs):
        return None
    for clause in runs:
        if not any(map(contest.proves, clause)):
            count, arms = min(map(needs, clause))
            if not math.isfinite(count):
                return None
            needed[arms] = np.maximum(needed[arms], count)
    total = needed.max() if keeps_split else needed.sum()
    return max(math.ceil(total - counts.sum()), 1)


def proves(contest: Contest, answer: tuple[int, ...]) -> bool:
    """Return whether this answer is proven, whichever the contest itself would give."""
    claims = contest.claims(mask_of(contest, answer))
    return all(any(map(contest.proves, clause)) for clause in clauses(claims))


def contradicts(contest: Contest, answer: tuple[int, ...]) -> bool:
    """Return whether the averages fall on the wrong side of a claim that this answer needs."""
    means = contest.means()

    def is_wrong(claim: Claim) -> bool:
        eps = claim.eased * contest.margin(means, max(claim[:2]))
        return bool(contest.cells.lead(claim.outcome, *claim[:2]) + eps < claim.bar)

    claims = contest.claims(mask_of(contest, answer))
    return any(all(map(is_wrong, clause)) for clause in clauses(claims))


def refutes(contest: Contest, answer: tuple[int, ...], chance: float) -> bool:
    """Return whether a claim that this answer needs is proven false, but for this chance."""
    means, claims = contest.means(), contest.claims(mask_of(contest, answer))
    level = math.log(max(len(claims), 1) / chance)

    def is_false(claim: Claim) -> bool:
        if claim.bar == math.inf:
            return True
        bar = claim.bar - claim.eased * contest.margin(means, max(claim[:2]))
        wealth = contest.cells.evidence(claim.outcome, claim.behind, claim.ahead, 1.0, -bar)
        return wealth >= level and not contest.proves(claim)

    return any(all(map(is_false, clause)) for clause in clauses(claims))


class Intervals:
    """Confidence intervals beside an answer, or beside none, in the user's units."""

    def __init__(self, problem: Problem, contest: Contest, answer: tuple[int, ...] | None) -> None:
        self._problem, self._contest = problem, contest
        claims = [] if answer is None else _claims_beside(problem, contest, answer)
        self._claims = {(claim.outcome, *claim[:2]): claim for claim in claims}

    def of(self, arm: int, base: int = ZERO, outcome: int = 0) -> tuple[float, float, float]:
        """Return an arm's mean less another's, or its own, and that figure's interval."""
        cells, sign = self._contest.cells, -1 if self._problem.outcomes[outcome].minimize else 1
        ends = self._least(outcome, arm, base), -self._least(outcome, base, arm)
        low, high = sorted(sign * end + 0.0 for end in ends)
        return sign * float(cells.lead(outcome, arm, base)) + 0.0, low, high

    def relative(self, arm: int, base: int, outcome: int = 0) -> tuple[float, float, float]:
        """Return by what share an arm's mean exceeds another's, and that figure's interval.

        The interval has the ratios that are not refuted (Fieller's method). It is NaN unless both
        means are above 0.
        """
        cells, sign = self._contest.cells, -1 if self._problem.outcomes[outcome].minimize else 1
        own = sign * cells.difference(outcome, arm, base, 0.0)
        other = own - sign * cells.difference(outcome, arm, base, 1.0)
        if not (own > 0 and other > 0):
            return math.nan, math.nan, math.nan
        ratio = (own / other) ** sign  # Of larger to smaller, if `arm` is the better.

        def end(ahead: int, behind: int, ratio: float) -> float:
            level, allowed = (
                self._level(outcome, ahead, behind),
                cells.allowance(outcome, ahead, behind),
            )

            def is_refuted(bound: float) -> bool:
                return cells.evidence(outcome, ahead, behind, bound**sign / allowed, 0.0) >= level

            return _largest(is_refuted, ratio, allowed)

        low, high = end(arm, base, ratio), 1 / (end(base, arm, 1 / ratio) or 1e-300)
        low, high = (low, high) if sign > 0 else (1 / high, 1 / (low or 1e-300))
        return own / other - 1, low - 1, high - 1 if high < 1e100 else math.inf

    def _least(self, outcome: int, ahead: int, behind: int) -> float:
        if claim := self._claims.get((outcome, ahead, behind)):
            return _shown(self._contest, claim)
        level = self._level(outcome, ahead, behind)
        return least_lead(self._contest.cells, ahead, behind, level, outcome)

    def _level(self, outcome: int, ahead: int, behind: int) -> float:
        """An end that no claim bears on holds together with all the others of its kind."""
        if claim := self._claims.get((outcome, ahead, behind)):
            return self._contest.level(claim)
        arms = len(self._contest.chosen)
        ends = 2 * arms if ZERO in (ahead, behind) else arms * (arms - 1)
        return math.log(max(ends, 1)) + self._contest.terms.surety


def _largest(holds: Callable[[float], bool], above: float, hint: float) -> float:
    """Return the largest ratio that holds, below one that does not, or 0. Try `hint` first."""
    tries = [hint, *(above * math.exp(-(4.0**power)) for power in range(-5, 2))]
    low = next((each for each in tries if each < above and holds(each)), 0.0)
    for _ in range(_BISECTIONS if low else 0):
        middle = math.sqrt(low * above)
        low, above = (middle, above) if holds(middle) else (low, middle)
    return low


def _claims_beside(problem: Problem, contest: Contest, answer: tuple[int, ...]) -> list[Claim]:
    """Return an answer's claims. Against a control, add those of every other answer."""
    control, answers = contest.terms.control, [answer, problem.question.bounded(answer)]
    claims = [claim for each in answers for claim in contest.claims(mask_of(contest, each))]
    rivals = np.setdiff1d(np.flatnonzero(contest.terms.active), control).tolist()
    for claim in contest.claims(mask_of(contest, rivals[:1])) if control >= 0 else ():
        claims += [claim._replace(ahead=arm) for arm in rivals if claim.behind == control]
    return claims


def _shown(contest: Contest, claim: Claim) -> float:
    """Return the lead that is shown at a claim's level. If the claim is proven, that agrees."""
    bar = claim.bar - claim.eased * contest.terms.eps
    return least_lead(contest.cells, *claim[:2], contest.level(claim), claim.outcome, bar)
