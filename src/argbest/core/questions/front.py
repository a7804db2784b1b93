"""The Pareto front of several objectives, or the arm nearest a target.

docs/proofs/fronts.md has the argument.
"""

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO, Claim
from argbest.core.noise import Noise
from argbest.core.objective import Objective
from argbest.core.outcome import Outcome
from argbest.core.pareto import beaten, covers, short_list, undominated
from argbest.core.question import Question
from argbest.core.rounding import reaches
from argbest.core.sample import Estimates
from argbest.core.setting import Setting
from argbest.errors import InputError, listed
from argbest.jit import Jitable, lanes, summed

LEAST_PART = 0.3  # Of the room between two arms near a target, that either one's claim gets.


class Seen(NamedTuple):
    """What the trials suggest. It guides the choice of claims, and no proof rests on it."""

    means: Floats
    """By objective and arm, in the user's units."""
    errors: Floats
    """Likewise their standard errors."""
    outcomes: tuple[int, ...]
    """By objective, the number of its outcome."""
    excuses: Floats
    """By arm: the standard errors by which it misses a limit."""


class Front(Question):
    """A list that holds an arm within eps of any other on every objective, and none that is beaten.

    With one objective, that is one arm within eps of the best, or of the nearest to the target.
    """

    flag = "`objective=`"
    reward: str
    seen: Seen | None = None
    learners = ("contest", "surrogate")

    def __init__(self, objectives: Sequence[Objective], noises: Mapping[str, Noise], reward: str):
        self.objectives, self.noises, self.reward = tuple(objectives), noises, reward
        for name in (each.name for each in objectives if str(each.margin).endswith("%")):
            raise InputError(f"Give the eps of {name} in its own units, not in %.", "objective")
        self.eps = np.array([each.eps for each in objectives])
        self.measures = tuple(
            Outcome(each.name, noises[each.name], each.minimize, each.eps, each.target)
            for each in objectives
            if not (each.is_known or each.name == reward)
        )
        noisy = [not (each.is_known or noises[each.name].is_exact) for each in objectives]
        self.noisy = np.array(noisy)
        """By objective: whether its means must be estimated."""
        self._targets = sum(o.target is not None for o in itertools.compress(objectives, noisy))
        self._target_share = self._targets / max(sum(noisy), 1)  # Of delta.

    def upward(self, means: Any) -> Floats:
        """Turn means as the user sees them, by objective, into values with larger ones better."""
        return np.array(
            [each.upward(own) for each, own in zip(self.objectives, means, strict=True)]
        )

    def propose(self, means: Floats, eps: float = 1.0) -> Ints:
        """`means` are values by objective and arm. Where they are noisy, half of eps is spared."""
        return short_list(means, self.eps * np.where(self.noisy, 0.5, 1.0))

    def given(self, seen: Seen, stretch: float = 1.0) -> Self:
        """Return a copy that makes its claims by these estimates, with each eps multiplied."""
        twin = copy.copy(self)
        twin.seen, twin.eps = seen, self.eps * stretch
        return twin

    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        """Each other arm is covered by one of the answer, which none beats on every objective.

        Both can be shown in many ways, and it takes those with the most standard errors to spare.
        Where there is none, a claim that cannot be proven stands in.
        """
        if (seen := self.seen) is None or not len(answer):
            return [Claim(ZERO, arm, math.inf) for arm in others]
        found: dict[tuple[int, int, int], Claim] = {}
        for spare, member, arm, objectives, sharers in self._witnesses(seen, answer, others):
            claims = [Claim(ZERO, arm, math.inf)]
            if spare > seen.excuses[arm]:
                arms = len(answer) + len(others)
                claims = [c for k in objectives for c in self._near(k, member, arm, sharers, arms)]
            for claim in claims:
                old = found.setdefault(key := (claim.outcome, claim.ahead, claim.behind), claim)
                if old is not claim:
                    bar, risk = max(old.bar, claim.bar), min(old.risk, claim.risk)
                    found[key] = claim._replace(bar=bar, risk=risk)
        return [*found.values()]

    def _witnesses(self, seen: Seen, answer: Ints, others: Ints) -> Iterator[tuple[Any, ...]]:
        """Yield the room to spare, a member, an arm, the objectives, and the risk's sharers."""
        spare, members, arms = self._spare(seen, answer, others), answer.tolist(), others.tolist()
        count, noisy = len(members) + len(arms), np.flatnonzero(self.noisy).tolist()
        covering = spare[:, :, len(members) :].min(axis=0)
        for arm, by, room in zip(arms, covering.argmax(axis=0), covering.max(axis=0), strict=True):
            yield room, members[by], arm, noisy, count * (count - 1)
        rooms, which = spare.max(axis=0).tolist(), spare.argmax(axis=0).tolist()
        for (by, member), (at, arm) in itertools.product(
            enumerate(members), enumerate(members + arms)
        ):
            if member != arm and rooms[by][at] < math.inf:
                yield rooms[by][at], member, arm, [which[by][at]], count * len(noisy)

    def _spare(self, seen: Seen, answer: Ints, others: Ints) -> Floats:
        """At [k, i, j]: the standard errors by which member i is within eps of arm j on k."""
        values, arms = self.upward(seen.means), np.append(answer, others)
        ours, theirs = values[:, answer, None] + self.eps[:, None, None], values[:, None, arms]
        spare = np.where(reaches(ours, theirs), np.inf, -np.inf)
        errors = seen.errors[:, answer, None] + seen.errors[:, None, arms]
        np.divide(ours - theirs, errors, out=spare, where=errors > 0)
        return np.where(np.isnan(spare), -np.inf, spare)

    def _near(self, at: int, member: int, arm: int, sharers: float, count: int) -> list[Claim]:
        """Claim that a member is within eps of an arm on one objective.

        For a target, that is: the arm is at least so far from it, and the member at most eps more.
        """
        assert self.seen is not None
        target, eps, outcome = self.objectives[at].target, self.eps[at], self.seen.outcomes[at]
        share = self._target_share
        if target is None:
            return [Claim(member, arm, -eps, False, (1 - share) / sharers, outcome)]
        ours, theirs = self.seen.means[at, [member, arm]] - target
        errors, risk = self.seen.errors[at, [member, arm]], share / (2 * count * self._targets)
        room, part = abs(theirs) + eps - abs(ours), errors[1] / errors.sum()
        part = min(max(part, LEAST_PART), 1 - LEAST_PART) if room > 0 else part
        far = max(abs(theirs) - part * room, 0.0)
        ends = [(member, ZERO, target - far - eps), (ZERO, member, -target - far - eps)]
        if far:
            ends.append((arm, ZERO, far + target) if theirs > 0 else (ZERO, arm, far - target))
        return [Claim(*end, False, risk, outcome) for end in ends]

    def goal(self, problem: Setting) -> str:
        first, margins = self.objectives[0], [f"{o.eps:g} in {o.name}" for o in self.objectives]
        if len(margins) > 1:
            return f"the whole trade-off front, to within {listed(margins)},"
        if first.target is None:
            return f"within {first.eps:g} of the best {first.name}"
        return f"within {first.eps:g} of the nearest to a mean {first.name} of {first.target:g}"

    def advice(self, names: list[object]) -> str:
        return f"choose {'among ' * (len(names) > 1)}{listed(names, 30) or 'no option'}"

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> "FrontRights":
        """`means` are the rewards'. The table has those of the other objectives."""
        truths = [
            np.broadcast_to(each.values, means.shape)
            if each.values is not None
            else self.truth(problem, each.name, means)
            for each in self.objectives
        ]
        rivals = np.ones(means.shape, dtype=np.bool_) if rivals is None else rivals
        return FrontRights(self.upward(truths), self.eps, rivals)

    def guess(self, problem: Setting, found: Estimates) -> tuple[int, ...]:
        """Rewards alone do not say which arms are on the front."""
        return ()

    def shortfall(self, problem: Setting, found: Estimates, arms: tuple[int, ...]) -> float:
        return math.inf

    def short_by(self, most: float) -> str:
        if len(self.objectives) == 1:
            return f"no option is better by more than {most:g}"
        times = most / self.unit
        margins = (f"{times * each.eps:.3g} in {each.name}" for each in self.objectives)
        return f"that list holds the front to within {listed(margins)}"

    @property
    def unit(self) -> float:
        """The eps in which a shortfall is given: the first that is not 0. All grow alike."""
        return next((each.eps for each in self.objectives if each.eps), 1.0)

    def default_learner(self, problem: Setting) -> str:
        return "surrogate" if self.is_modelled(problem) else "contest"

    def is_modelled(self, problem: Setting) -> bool:
        """Tell whether the model of factors answers it."""
        return problem.assumption.basis == "model" and not problem.blocks

    def check(self, problem: Setting) -> None:
        if not self.is_modelled(problem):
            super().check(problem)

    def stored(self) -> dict[str, Any]:
        return {}  # The problem holds the objectives.


class FrontRights(Jitable):
    """Judges lists against the true front of each row. Only the `rivals` need be covered."""

    def __init__(self, values: Floats, eps: Floats, rivals: Bools) -> None:
        """`values` are by objective, row and arm."""
        rows = [values[:, row] for row in range(len(rivals))]
        fronts = [
            own[:, undominated(np.where(counts, own, np.nan))]
            for own, counts in zip(rows, rivals, strict=True)
        ]
        self.may = ~np.array([beaten(*pair, eps) for pair in zip(rows, fronts, strict=True)])
        self.sizes = np.array([front.shape[1] for front in fronts])
        self.covers = np.zeros((*rivals.shape, self.sizes.max()), dtype=np.bool_)
        for row, front in enumerate(fronts):
            self.covers[row, :, : front.shape[1]] = covers(rows[row], front, eps)

    def among(self, allowed: Bools) -> "FrontRights":
        """Return these rights, for answers that may hold only some arms."""
        self.may, self.covers = self.may & allowed, self.covers & allowed[:, :, None]
        return self

    def is_covered(self, row: int, chosen: Bools) -> bool:
        """Tell whether each arm of the front is within eps of one of these, on every objective."""
        for member in range(self.sizes[row]):
            count = 0
            for arm in lanes(len(chosen)):
                count += summed(self.covers[row, arm, member] & chosen[arm])
            if count == 0:
                return False
        return True

    def is_right(self, row: int, chosen: Bools) -> bool:
        """Tell whether these arms cover the front, and none of them is beaten."""
        for arm in range(len(chosen)):
            if chosen[arm] and not self.may[row, arm]:
                return False
        return self.is_covered(row, chosen)
