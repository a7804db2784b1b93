"""What counts as a right answer, and the answer that a search gives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO, Claim
from argbest.core.limit import Limit
from argbest.core.objective import Objective
from argbest.core.outcome import Outcome
from argbest.core.rounding import reaches
from argbest.core.sample import Estimates
from argbest.core.setting import Setting
from argbest.errors import InputError, listed, unknown
from argbest.jit.arrays import ranked

State = Literal["running", "certified", "stopped", "misfit", "exhausted"]


class Answer(NamedTuple):
    """Where a search stands. Unless it is certified, `arms` is a best guess, or empty."""

    state: State
    arms: tuple[int, ...] = ()

    @property
    def arm(self) -> int | None:
        """The first of the arms, if there is one."""
        return self.arms[0] if self.arms else None


class Question(ABC):
    """What a search is to find: how to propose an answer, and the claims that would make it right.

    Arms are indices. Means are in your units, and negated when minimising, so larger is better.
    A subclass that sets `form`, such as "lead:BY", can be spelled so, and stored in a study: the
    numbers go to its constructor as text, and `str` must give that spelling back.
    """

    form: ClassVar[str]
    statistic: ClassVar[str] = "average"
    """What an arm's estimate is called."""
    selects_one: ClassVar[bool] = False
    """Whether the answer is one arm, and is right just when that arm is `good`."""

    flag: str = "this question"
    """The option that asks it, for messages."""
    learner: str | None = None
    """The name of its own learner, which needs no assumption, if it has one."""
    learners: Sequence[str] = ("contest",)
    """The built-in learners that can answer it. If none is listed, all can."""
    count: int = 1
    """The fewest arms that it can be asked of, besides a control."""
    control: int | None = None
    """The arm that every other is compared with, if there is one."""
    threshold: float | None = None
    """The value that each arm is judged against, if arms are not compared with each other."""
    limits: tuple[Limit, ...] = ()
    """What an answer must meet on other outcomes."""
    objectives: tuple[Objective, ...] = ()
    """What it trades off or aims at, if it is not about the reward's mean alone."""
    measures: tuple[Outcome, ...] = ()
    """The outcome that each limit is on, and then each measured objective but the reward."""
    reward: str | None = None
    """The reward's name, if an objective gives it one."""

    def __init_subclass__(cls) -> None:
        if "form" in vars(cls):
            SPELLED[cls.form.partition(":")[0]] = cls

    @abstractmethod
    def goal(self, problem: Setting) -> str:
        """Say what a right answer is, to follow "the answer is".

        Args:
            problem: The problem that asks this.
        """

    @abstractmethod
    def propose(self, means: Floats, eps: float) -> Iterable[int]:
        """Return the arms of the answer with the most room to spare, if these were the means.

        Args:
            means: By arm. It is -inf for one that is untried, dropped or seems to miss a limit.
            eps: The problem's.
        """

    @abstractmethod
    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        """Return claims that, if they are true, make this answer right.

        Args:
            answer: Its arms.
            others: The other arms that are still in the problem.
        """

    def advice(self, names: list[object]) -> str:
        """Say what to do with a certified answer.

        Args:
            names: Its arms' names.
        """
        return f"choose {listed(names, 30) or 'no option'}"

    @property
    def rule(self) -> Any:
        """What has its `propose` and `claims`: the question itself.

        It is None if the question is not about the arms' means, so that no contest can prove it.
        """
        return self

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What each trial must measure besides its reward."""
        return tuple(dict.fromkeys(own.name for own in self.measures if own.name != self.reward))

    def beside(self, reward: float, measured: Mapping[str, Any]) -> tuple[float, ...]:
        """Return a trial's value of each of the `measures`, with NaN for one that it lacks.

        Args:
            reward: Its reward.
            measured: Its other outcomes, by name.
        """
        values = (reward if o.name == self.reward else measured.get(o.name) for o in self.measures)
        return tuple(math.nan if value is None else value for value in values)

    def truth(self, problem: Setting, name: str, rewards: Floats) -> Floats:
        """Return an outcome's true means by row and arm, given those of the reward."""
        if name != self.reward and name not in problem.source.outcomes:
            raise InputError(
                f"The table holds no outcome {name!r}, so it cannot stand in for trials. Correct "
                f"its name, or read that column with `read_table(outcomes=...)`.",
                "objective" if self.objectives else "limit",
            )
        return rewards if name == self.reward else problem.source.outcomes[name]

    def read(self, given: Mapping[str, Any] | None) -> dict[str, Any]:
        """Check one trial's other outcomes. A front's trial may lack some, which are then None."""
        found = {str(name).strip(): value for name, value in (given or {}).items()}
        for name in sorted(set(found) - {*self.outcomes, self.reward}):
            raise unknown("outcome", name, self.outcomes)
        others = [own for own in self.measures if own.name != self.reward]
        if self.objectives:
            return {own.name: own.read(found.get(own.name)) for own in others}
        if lacking := [name for name in self.outcomes if found.get(name) in (None, "")]:
            raise InputError(
                f"Each result needs its {listed(lacking)} too, which a limit is on. "
                "Give it with `outcomes=`."
            )
        return {own.name: own.check(found[own.name]) for own in others}

    def exact(self, problem: Setting, means: Floats) -> tuple[int, ...]:
        """Return the answer if these were the means, as the user sees them. NaN is untried.

        Args:
            problem: The problem that asks this.
            means: By arm.
        """
        values = np.where(np.isnan(means), -np.inf, upward(problem, means))
        size = 0.0 if self.control is None else np.nan_to_num(means[self.control])
        return tuple(int(arm) for arm in self.propose(values, margin(problem, size)))

    def guess(self, problem: Setting, found: Estimates) -> tuple[int, ...]:
        """Answer from the averages alone."""
        means = np.where(found.trials > 0, found.mean, np.nan)
        return self.exact(problem, means) if found.trials.any() else ()

    def good(self, problem: Setting) -> Bools:
        """Mark, in each row of the table, the arms that a right answer may hold.

        Args:
            problem: The problem that asks this.
        """
        return self.rights(problem, problem.table.means).may

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> Any:
        """Return what judges answers in each row of these means, where only the `rivals` count."""
        return _ClaimedRights(self, problem, means, rivals)

    def rivals(self, problem: Setting, means: Floats, arms: tuple[int, ...]) -> Iterator[Floats]:
        """Yield rows of means, near these, at the edge of those where this answer is wrong."""
        return iter(())

    def answers(self, arms: int) -> tuple[float, Iterator[tuple[int, ...]]]:
        """Return how many answers there are among this many arms, and each, if they are known."""
        return math.inf, iter(())

    def hardest(self, problem: Setting, level: float) -> Floats:
        """Return the means, at or near this level, that are hardest to answer for."""
        return np.full(len(problem.arms), level)

    def bounded(self, answer: tuple[int, ...]) -> tuple[int, ...]:
        """Return the answer that `shortfall` speaks of, when this one is given.

        Args:
            answer: Its arms.
        """
        return answer

    def shortfall(self, problem: Setting, found: Estimates, arms: tuple[int, ...]) -> float:
        """Return the least eps at which this answer is right for all means within the intervals."""
        low, high = (np.append(ends, 0.0) for ends in found.upward(problem.minimize))
        answer = np.array(self.bounded(arms), dtype=np.int64)
        claims = self.claims(answer, np.setdiff1d(np.arange(len(found.low)), answer))

        def lack(claim: Claim) -> float:
            short = claim.bar - (low[claim.ahead] - high[claim.behind])
            return float(short) if claim.eased or short <= 0 else math.inf

        return max([0.0, *(min(map(lack, clause)) for clause in clauses(claims))])

    def short_by(self, most: float) -> str:
        """Word a `shortfall`, as a clause about the answer."""
        return f"that answer is right for a margin of {most:g}"

    def default_learner(self, problem: Setting) -> str | None:
        """Return the learner to recommend, or None to leave that to the assumption."""
        return next(iter(self.learners), self.learner)

    def require_learner(self, name: str) -> None:
        """Refuse a built-in learner that answers another question."""
        if self.learners and name not in self.learners:
            able = f"These can: {listed(self.learners)}."
            raise InputError(f"The learner {name} cannot answer {self.flag}. {able}", "learner")

    def check(self, problem: Setting) -> None:
        """Refuse a space, assumption or noise under which it cannot be answered.

        Args:
            problem: The problem that asks this.
        """
        if not problem.is_listed:
            raise InputError(f"Asking {self.flag} needs a table or a list of options.")

    def premise(self, problem: Setting) -> str:
        """Say what a guarantee takes for granted of the trials."""
        noises = {own.name: own.noise for own in self.measures if own.name != self.reward}
        alike = [name for name, noise in noises.items() if noise == problem.noise]
        own = [f"for {k}, {noise.describe()}" for k, noise in noises.items() if k not in alike]
        first = problem.noise.describe() + f", in {listed(alike)} too" * bool(alike)
        return "; and ".join([f"for {self.reward}, " * bool(own and self.reward) + first, *own])

    def summary(
        self, problem: Setting, rewards: Floats, stopped: Bools, chance: float
    ) -> tuple[float, float, float, float]:
        """Return one arm's estimate, its rewards' spread, and an interval's two ends.

        `stopped` marks the trials that were cut short, whose true rewards are no better.
        """
        noise = problem.noise.across_blocks() if problem.blocks else problem.noise
        return float(rewards.mean()), float(rewards.std()), *noise.interval(rewards, chance)

    def stored(self) -> dict[str, Any]:
        """Return the arguments of `Problem` that ask it, as a study's definition holds them."""
        return {"question": str(self) if hasattr(self, "form") else self}


SPELLED: dict[str, type[Question]] = {}
"""Users' own questions, by the name in their `form`."""


class Shortlist(Question):
    """`count` arms, none of which another arm leads by more than eps."""

    def propose(self, means: Floats, eps: float) -> Ints:
        best, size = ranked(means), 0
        for arm in best[: self.count]:
            size += math.isfinite(means[arm])
        return best[:size]

    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        risk = 1 / max(self.count * (len(answer) + len(others) - self.count), 1)
        found = [Claim(a, b, 0.0, True, risk, 0, False) for a in answer for b in others]
        if len(answer) < self.count:  # No lead excuses leaving an arm off a list with room on it.
            return [Claim(ZERO, b, np.inf, False, risk, 0, False) for b in others]
        return found

    def shortfall(self, problem: Setting, found: Estimates, arms: tuple[int, ...]) -> float:
        low, high = found.upward(problem.minimize)
        rival, own = np.delete(high, arms).max(initial=-np.inf), low[list(arms)].min(initial=np.inf)
        return float(rival - own) if rival > own else 0.0


class BestArm(Shortlist):
    """Best-arm identification: one arm whose mean is within eps of the best."""

    selects_one = True
    learners: Sequence[str] = ()

    def goal(self, problem: Setting) -> str:
        return f"within {size} of the best" if (size := margin_text(problem)) else "the best"

    def good(self, problem: Setting) -> Bools:
        return problem.table.good(problem.exact_eps, minimize=problem.minimize)

    def short_by(self, most: float) -> str:
        return f"it is within {most:g} of the best"

    def check(self, problem: Setting) -> None:
        pass

    def stored(self) -> dict[str, Any]:
        return {}


class _ClaimedRights:
    """Takes an answer to be right when its claims are true. Others may be right too."""

    def __init__(
        self, question: Question, problem: Setting, means: Floats, rivals: Bools | None
    ) -> None:
        self._question, self._problem = question, problem
        self._values = np.pad(upward(problem, means), ((0, 0), (0, 1)))  # The last is ZERO's.
        self._rivals = np.ones(means.shape, dtype=np.bool_) if rivals is None else rivals
        answers = [question.exact(problem, row) for row in np.where(self._rivals, means, np.nan)]
        self.may = np.array([np.isin(np.arange(means.shape[1]), arms) for arms in answers])
        self._allowed = np.ones_like(self.may)

    def among(self, allowed: Bools) -> "_ClaimedRights":
        self._allowed = allowed
        return self

    def is_right(self, row: int, chosen: Bools) -> bool:
        if not self._allowed[row, chosen].all():
            return False
        values, others = self._values[row], np.flatnonzero(~chosen & self._rivals[row])

        def is_true(claim: Claim) -> bool:
            size = claim.bar if ZERO in claim[:2] else values[claim.behind]
            lead = values[claim.ahead] + claim.eased * margin(self._problem, size)
            return bool(np.isfinite(claim.bar) and reaches(lead, values[claim.behind] + claim.bar))

        claims = self._question.claims(np.flatnonzero(chosen), others)
        return all(any(map(is_true, clause)) for clause in clauses(claims))


def clauses(claims: Sequence[Claim]) -> Iterator[Sequence[Claim]]:
    """Split claims into runs, of which each needs one to hold."""
    start = 0
    for at, claim in enumerate(claims, 1):
        if not claim.or_next or at == len(claims):
            yield claims[start:at]
            start = at


def upward(problem: Setting, means: Floats | None = None) -> Floats:
    """Return these means, or the table's, with larger ones better."""
    return (problem.table.means if means is None else means) * (-1 if problem.minimize else 1)


def margin(problem: Setting, size: Any) -> Any:
    """Return eps in the rewards' units. One in percent is that share of this size."""
    return float(problem.relative_eps) * np.abs(size) if problem.relative_eps else problem.eps


def margin_text(problem: Setting) -> str:
    """Write eps as the user did, or nothing if it is 0."""
    if problem.relative_eps:
        return f"{float(100 * problem.relative_eps):g}%"
    return f"{problem.eps:g}" if problem.eps else ""
