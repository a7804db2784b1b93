"""What counts as a right answer, and the answer that a search gives."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.sample import Estimates

if TYPE_CHECKING:
    from argbest.core.problem import Problem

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
    """What a search is to find."""

    statistic: ClassVar[str] = "average"
    """What an arm's estimate is called."""
    rests_on_noise: ClassVar[bool] = True
    """Whether a guarantee needs the stated noise, so that it falls with it."""

    @abstractmethod
    def goal(self, problem: "Problem") -> str:
        """Say what a right answer is, to follow "the answer is"."""

    @abstractmethod
    def advice(self, names: list[object]) -> str:
        """Say what to do with a certified answer, given its arms' names."""

    @abstractmethod
    def good(self, problem: "Problem") -> Bools:
        """Mark, in each row of the table, the arms that a right answer may hold."""

    @abstractmethod
    def guess(self, problem: "Problem", found: Estimates) -> tuple[int, ...]:
        """Answer from the averages alone."""

    @abstractmethod
    def shortfall(self, problem: "Problem", found: Estimates, arms: tuple[int, ...]) -> float:
        """Return the least eps at which this answer is right for all means within the intervals."""

    @property
    def learner(self) -> str | None:
        """The name of its own learner, or None if the assumption chooses one."""
        return None

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What each trial must measure besides its reward."""
        return ()

    def short_by(self, most: float) -> str:
        """Word a `shortfall`, as a clause about the answer."""
        return f"it is within {most:g} of the best"

    def default_learner(self, problem: "Problem") -> str | None:
        """Return the learner to recommend, or None to leave that to the assumption."""
        return self.learner

    def require_learner(self, name: str) -> None:  # noqa: B027
        """Refuse a built-in learner that answers another question."""

    def check(self, problem: "Problem") -> None:  # noqa: B027
        """Refuse a space, assumption or noise under which it cannot be answered."""

    def premise(self, problem: "Problem") -> str:
        """Say what a guarantee takes for granted of the trials."""
        return problem.noise.describe()

    def summary(
        self, problem: "Problem", rewards: Floats, stopped: Bools, chance: float
    ) -> tuple[float, float, float, float]:
        """Return one arm's estimate, its rewards' spread, and an interval's two ends.

        `stopped` marks the trials that were cut short, whose true rewards are no better.
        """
        noise = problem.noise.across_blocks() if problem.blocks else problem.noise
        return float(rewards.mean()), float(rewards.std()), *noise.interval(rewards, chance)

    def stored(self) -> dict[str, Any]:
        """Return the part `question` of a study's definition."""
        return {}


class BestArm(Question):
    """One arm whose mean is within eps of the best."""

    def goal(self, problem: "Problem") -> str:
        return f"within {problem.eps:g} of the best" if problem.eps else "the best"

    def advice(self, names: list[object]) -> str:
        return f"choose {names[0]}"

    def good(self, problem: "Problem") -> Bools:
        return problem.table.good(problem.exact_eps, minimize=problem.minimize)

    def guess(self, problem: "Problem", found: Estimates) -> tuple[int, ...]:
        if not found.trials.any():
            return ()
        return (int(np.nanargmax(-found.mean if problem.minimize else found.mean)),)

    def shortfall(self, problem: "Problem", found: Estimates, arms: tuple[int, ...]) -> float:
        low, high = found.upward(problem.minimize)
        rival, own = float(np.delete(high, arms).max(initial=-np.inf)), float(low[arms[0]])
        return rival - own if rival > own else 0.0
