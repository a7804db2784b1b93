"""The acquisition function for each question: the answer so far, and who could overturn it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.problem import Problem
from argbest.learners.factors.model import Posterior, Tally
from argbest.learners.factors.pending import Fantasy

_TINY = 1e-9  # Of a model's unit: an sd below this is that of a known mean.
_AMBITION = 0.75  # A trial is judged by how far it may pass the answer by this share of eps.
_CLEAR = 2.0  # With noise, by how many sds an answer must beat a control.
_INSIDE = 3.0  # Likewise, meet a limit with its slack.
_LAST = 8  # The trials of a budget that count as its last round, unless a round is larger.
_CLOSING = 0.4  # What an sd counts for in that round, when a discovery cannot be followed up.
_FRUGAL = 20  # Results after which prices begin to count.
UNROUNDED = 0.5  # What an improvement counts for, if it needs numbers that are not round.


class Outlook(NamedTuple):
    """Arms are places in the pool. An arm overturns the answer if its `lead` is over eps."""

    answer: Ints
    rival_of: int
    """The arm that leads are measured from, or -1."""
    lead: Floats
    sd: Floats
    weight: Floats
    """The chance that an arm is a rival at all."""
    unsure: int = -1
    """An arm of the answer that needs more trials whatever the others are, or -1."""

    def chances(self, eps: float) -> Floats:
        """Return the model's chance that each arm overturns the answer, under heavy tails."""
        return np.asarray(self.weight * heavy_tail((eps - self.lead) / self.sd))

    def expected_improvement(self, eps: float) -> Floats:
        """Return the expected improvement from trying each arm."""
        z = np.clip((self.lead - _AMBITION * eps) / self.sd, -30, 1e9)
        density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
        return np.asarray(self.weight * self.sd * np.maximum(z * ndtr(z) + density, 1e-300))


class View(NamedTuple):
    """The models as of some results. A place in the pool is an arm's number, up to `known`."""

    pool: Floats
    known: int
    posteriors: list[Posterior]
    tried: Bools
    allowed: Bools
    unspent: Bools
    """Marks the allowed arms on which a trial could still tell something."""
    is_round: Bools
    outlook: Outlook
    tally: Tally

    @property
    def has_untried(self) -> bool:
        """Whether any allowed arm has no result."""
        return len(self.pool) > self.known or bool((self.allowed & ~self.tried).any())


def next_place(
    problem: Problem,
    view: View,
    fantasy: Fantasy,
    usable: Bools,
    left: int | None,
    rng: np.random.Generator,
) -> int:
    """Return the usable arm to try next. `left` trials remain, the pending ones among them."""
    found = view.outlook
    if fantasy.cells:
        found = outlook(problem, fantasy.posteriors, view.tried | fantasy.asked, view.allowed)
    apart = usable & ~fantasy.crowded if (usable & ~fantasy.crowded).any() else usable
    if _is_closing(problem, view, left):
        found = found._replace(sd=_CLOSING * found.sd)
    acquisition = found.expected_improvement(problem.scale.length(problem.eps))
    if not found.weight.any():  # No rival is left, but a stop needs more arms to have been tried.
        acquisition = fantasy.posteriors[0].sds * ~(view.tried | fantasy.asked)
    acquisition *= np.where(view.is_round, 1.0, UNROUNDED) * (1 + 1e-9 * rng.random(len(usable)))
    if problem.has_prices and problem.is_listed:
        acquisition /= problem.prices ** _cost_exponent(problem, view)
    place = int(np.where(apart, acquisition, -1.0).argmax())
    variances, rival = fantasy.posteriors[0].process.variances, found.rival_of
    if rival >= 0 and apart[rival] and variances[rival] > variances[place]:
        place = rival
    return found.unsure if found.unsure >= 0 and usable[found.unsure] else place


def _is_closing(problem: Problem, view: View, left: int | None) -> bool:
    """Tell whether these are the last trials on ranges. In a list, exploiting gains nothing."""
    if left is None or not view.posteriors[0].process.kernel.geometry.has_ranges:
        return False
    return 0 < left <= min(max(problem.batch, _LAST), view.tally.counts.sum())


def _cost_exponent(problem: Problem, view: View) -> float:
    """Return the power of an arm's price that divides its expected improvement.

    Cheap trials that come early, or where dear arms seem better, mislead the stopping rule.
    """
    means, told = view.posteriors[0].means, view.tally.counts.sum()
    dearer = np.corrcoef(np.log(problem.prices), means)[0, 1] if np.ptp(means) else 0.0
    return float(np.clip(told / _FRUGAL - 1, 0, 2) * np.clip(1 - 3 * dearer, 0, 1))


def heavy_tail(z: Floats) -> Floats:
    """Return the chance that Student's t with 4 degrees of freedom is above each z."""
    u = z / np.sqrt(4 + z**2)
    return np.asarray((1 - u) ** 2 * (2 + u) / 4)


def outlook(problem: Problem, posteriors: list[Posterior], tried: Bools, allowed: Bools) -> Outlook:
    """Answer the problem's question from the posteriors: the reward's, and then each limit's.

    Rewards are on the problem's scale. A limit's outcome is its margin, so that 0 just meets it.
    """
    assert problem.factors is not None
    question, posterior, tried = problem.question, posteriors[0], problem.factors.vouched_for(tried)
    if question.threshold is not None:
        return _above(problem, question.threshold, posterior, allowed)
    if question.limits:
        return _limited(problem, posteriors, tried & allowed, allowed)
    ranked = np.flatnonzero(tried & allowed)
    ranked = ranked[np.argsort(-posterior.means[ranked], kind="stable")]
    if question.control is not None:
        return _control(question.control, posterior, ranked, allowed)
    answer = ranked[: question.count]
    if len(answer) < min(question.count, int(allowed.sum())):
        return _unanswered(answer, posterior, allowed & ~tried)
    weakest = int(answer[np.argmin((posterior.means - _CLEAR * posterior.sds)[answer])])
    return _against(answer, weakest, posterior, allowed.astype(float))


def _sure(posterior: Posterior, sds: Floats) -> Floats:
    return np.asarray(np.maximum(sds, _TINY * posterior.unit))


def _against(answer: Ints, arm: int, posterior: Posterior, weight: Floats) -> Outlook:
    weight[answer] = 0.0
    lead = posterior.means - posterior.means[arm]
    return Outlook(answer, arm, lead, _sure(posterior, posterior.sds_from(arm)), weight)


def _unanswered(answer: Ints, posterior: Posterior, weight: Floats | Bools) -> Outlook:
    """Any arm that has this weight overturns the answer, and the better are tried first."""
    lead = posterior.means - posterior.means.min() + 10 * posterior.sds.max()
    return Outlook(answer, -1, lead, _sure(posterior, posterior.sds), weight.astype(float))


def _control(arm: int, posterior: Posterior, ranked: Ints, allowed: Bools) -> Outlook:
    kept = _against(np.array([arm]), arm, posterior, allowed.astype(float))
    if arm not in ranked:
        return kept._replace(unsure=arm)
    clear = _CLEAR + math.sqrt(2 * math.log(len(ranked)))  # The best of many has had luck.
    better = ranked[(kept.lead > clear * kept.sd)[ranked]]
    return kept._replace(answer=better[:1], weight=0 * kept.weight) if len(better) else kept


def _above(problem: Problem, threshold: float, posterior: Posterior, allowed: Bools) -> Outlook:
    over = (posterior.means - problem.scale.inward(threshold)) * (-1 if problem.minimize else 1)
    answer, sds = np.flatnonzero((over > 0) & allowed), _sure(posterior, posterior.sds)
    return Outlook(answer, -1, -np.abs(over), sds, allowed.astype(float))


def _limited(
    problem: Problem, posteriors: list[Posterior], tried: Bools, allowed: Bools
) -> Outlook:
    posterior, chance = posteriors[0], allowed.astype(float)
    likely, clear = tried.copy(), tried.copy()
    for outcome, margin in zip(problem.outcomes[1:], posteriors[1:], strict=True):
        room, sds = outcome.scale.length(outcome.eps), _sure(margin, margin.sds)
        chance *= np.where(margin.sds > 0, heavy_tail(-margin.means / sds), margin.means >= 0)
        likely &= margin.means >= -room / 2
        clear &= margin.means + room >= _INSIDE * margin.sds
    if not likely.any():
        return _unanswered(np.zeros(0, dtype=np.int64), posterior, chance)
    best = int(np.where(likely, posterior.means, -np.inf).argmax())
    found = _against(np.array([best]), best, posterior, chance)
    return found if clear[best] else found._replace(unsure=best)


def borderline(problem: Problem, posteriors: list[Posterior], tried: Bools) -> Bools:
    """Mark the tried arms that may be on either side of a limit, and beat all that surely meet."""
    inside, outside, rewards = tried.copy(), ~tried, posteriors[0].means
    for outcome, margin in zip(problem.outcomes[1:], posteriors[1:], strict=True):
        inside &= margin.means + outcome.scale.length(outcome.eps) >= _INSIDE * margin.sds
        outside |= margin.means < -_INSIDE * margin.sds
    return np.asarray(~inside & ~outside & (rewards > rewards[inside].max(initial=-np.inf)))
