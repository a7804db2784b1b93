"""The least expected pulls of any learner that errs within delta in every scenario."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float, to_fraction
from argbest.learners import registry
from argbest.learners.custom import Derived
from argbest.measures.pomdp.relaxation import compiled_steps
from argbest.measures.pomdp.search import Search
from argbest.measures.sequential_checks import (
    ANSWER,
    Machine,
    Relaxation,
    proved_lower_bound,
    proved_upper_bounds,
)
from argbest.results import columns, counted, figure, paragraph, percent, plain
from argbest.solvers.gamma import table_volume
from argbest.solvers.result import OUT_OF_TIME, Measure, Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit
from argbest.solvers.search.version_space import require_table
from argbest.workflows.bounds import expected_lower_bounds

ACCURACY = 0.01
MOST_ROWS, MOST_ARMS = 12, 16
_LEAST_DELTA = 1e-6
_MOST_SHARES_LISTED = 100_000


@dataclass(frozen=True)
class ExpectedPulls(Measure):
    """The least expected pulls in the worst scenario, or on average over the scenarios.

    `learner` attains `upper`. If the search ended before it had a learner, `upper` is infinite.

    The certificate's `machine` is that learner. It starts in a state drawn from `starts`. State s
    pulls `arm[s]` and goes to `after_0[s]` or `after_1[s]`, or answers that arm where these are -1.
    Its `relaxation` proves `lower`, and is left out of JSON if it has over 100,000 shares.

    Attributes:
        average: Whether it is the average over the scenarios.
        pulls: By scenario, the most that `learner` takes on average.
        errors: By scenario, an upper bound on its chance of a wrong answer.
        reason: What the bounds rest on, in words.
    """

    average: bool
    pulls: dict[Any, float]
    errors: dict[Any, float]
    reason: str
    _machine: Machine | None
    _relaxation: Relaxation | None
    _by_argument: bool  # Whether `lower` is one of `plan`'s bounds, which a short search may trail.

    @property
    def learner(self) -> Derived:
        """The learner that attains `upper`, for `simulate`, `find` or `plan`."""
        if self._machine is None:
            raise InputError(f"No learner was found. {OUT_OF_TIME}")
        settings = {"machine": machine_to_dict(self._machine)}
        return Derived("optimal", lambda problem: registry.build("optimal", problem, settings))

    @property
    def certificate(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "average": self.average,
            "pulls": self.pulls,
            "errors": self.errors,
        }
        if self._machine is not None:
            found["machine"] = machine_to_dict(self._machine)
        if self._relaxation is not None and self._relaxation.shares.size <= _MOST_SHARES_LISTED:
            found["relaxation"] = self._relaxation._asdict()
        return found

    @property
    def checkable(self) -> Side:
        if self._by_argument:
            return None if self._machine is None else "the upper bound"
        return "both bounds"

    def check(self, problem: Problem) -> bool:
        require_coins(problem)
        least, relaxation = self.lower if self._by_argument else 0.0, self._relaxation
        if relaxation is not None:
            least = proved_lower_bound(problem, relaxation, average=self.average)
        if self._machine is None:
            return self.lower <= least and self.upper == math.inf
        pulls, errors = proved_upper_bounds(problem, self._machine)
        most = _summary(pulls, self.average)
        return self.lower <= least and most <= self.upper and max(errors) <= problem.exact_delta

    def lines(self) -> list[tuple[Any, str, str]]:
        """Return each scenario with the learner's mean pulls and errors, as text."""
        return [(row, figure(n), percent(self.errors[row])) for row, n in self.pulls.items()]

    def __str__(self) -> str:
        parts = [self.headline(), paragraph(self.reason)]
        if self._machine is not None:
            states = counted(len(self._machine.arms), "state")
            parts.append(
                f"The learner optimal attains the upper bound, with {states}:\n"
                + columns(["scenario", "mean pulls", "wrong"], self.lines())
            )
        return "\n\n".join(parts)


def expected_pulls(
    problem: Problem,
    *,
    average: bool = False,
    accuracy: Number = ACCURACY,
    time_limit: float = TIME_LIMIT,
) -> ExpectedPulls:
    """Return the least expected pulls of any learner that errs within delta in every scenario.

    Both bounds are proven, and the result's `learner` attains the upper one. Learners may adapt,
    toss coins and stop when they like.

    Six scenarios and four arms usually take seconds. Where the optimum is in the thousands, no
    learner is found in time. Delta may be as low as 1e-6. The learner spends nearly all of it, so
    it has none to spare for a truth that is not a row.

    Args:
        problem: A table of at most 12 scenarios and 16 arms, with Bernoulli noise.
        average: Count the mean over the scenarios, as `plan` does, in place of the worst one.
        accuracy: Stop when the upper bound is within this share of the lower.
        time_limit: Return a wider interval after this many seconds.

    Examples:
        >>> coins = Problem([[0.75, 0.25], [0.25, 0.75]], eps=0, delta=0.1, noise="bernoulli")
        >>> round(expected_pulls(coins).value, 6)
        3.2
    """
    require_coins(problem)
    compiled_steps()  # Compiling must not use up the time limit.
    return solve(problem, Limit.of(time_limit), average=bool(average), accuracy=accuracy)


def solve(problem: Problem, limit: Limit, *, average: bool, accuracy: Number) -> ExpectedPulls:
    """Return `expected_pulls`, within any kind of limit."""
    require_coins(problem)
    if not 0 < (share := to_float(accuracy, "The accuracy")) <= 1:
        raise InputError(f"The accuracy is a share above 0 and at most 1, not {accuracy}.")
    table, guess = problem.table, table_volume(problem.table, problem.good)
    lower: Fraction | float = Fraction(0)
    machine: Machine | None
    if guess.lower >= 1 - problem.exact_delta:
        starts = [(chance, table.arms.index(arm)) for arm, chance in guess.arms.items() if chance]
        arms, relaxation = np.arange(len(table.arms)), None
        machine = Machine(starts, arms, np.full((len(arms), 2), ANSWER))
    else:
        search = Search(problem, limit, average=average)
        search.close(share)
        lower, relaxation, machine = search.lower, search.relaxation, search.machine()
    upper, pulls, errors = math.inf, {}, {}
    if machine is not None:
        means, chances = proved_upper_bounds(problem, machine)
        if max(chances) <= problem.exact_delta:
            upper = _summary(means, average)
            pulls = dict(zip(table.scenarios, means, strict=True))
            errors = dict(zip(table.scenarios, map(float, chances), strict=True))
    by_argument = False
    if upper > lower * (1 + share):
        known = expected_lower_bounds(problem, np.arange(len(table.scenarios)))[0].pulls
        if by_argument := known > lower:
            lower, relaxation = known, None
    where = "on average over the scenarios" if average else "in its worst scenario"
    reason = (
        f"That is the mean pulls {where}, for the best learner that is wrong with chance at most "
        f"{problem.delta:g} in every scenario."
    ) + f" {OUT_OF_TIME}" * (upper > lower * (1 + share))
    reason += " The lower bound is the one that plan gives." * by_argument
    machine = machine if pulls else None
    return ExpectedPulls(
        "expected-pulls",
        lower,
        upper,
        average,
        pulls,
        errors,
        reason,
        machine,
        relaxation,
        by_argument,
    )


def require_coins(problem: Problem) -> None:
    """Refuse all but a small table of coins."""
    rows, arms = require_table(problem, "The least expected pulls").shape
    if problem.noise.shape != "binary" or problem.blocks is not None:
        raise InputError(
            "The least expected pulls are computed for independent rewards of 0 or 1. Give "
            "`noise='bernoulli'` and no blocks, or for lower bounds see: `plan(problem)`."
        )
    if rows > MOST_ROWS or arms > MOST_ARMS:
        raise InputError(
            f"The least expected pulls are computed for at most {MOST_ROWS} scenarios and "
            f"{MOST_ARMS} arms, not {rows:,} and {arms:,}. For bounds, see: `plan(problem)`."
        )
    if problem.delta < _LEAST_DELTA:
        raise InputError(f"The least expected pulls need a delta of {_LEAST_DELTA:g} or more.")


def machine_to_dict(machine: Machine) -> dict[str, Any]:
    """Return a machine as plain data. Arms are numbered from 0, in the table's order."""
    starts = [{"chance": plain(chance), "state": state} for chance, state in machine.starts]
    after_0, after_1 = machine.then.T.tolist()
    return {"starts": starts, "arm": machine.arms.tolist(), "after_0": after_0, "after_1": after_1}


def machine_from_dict(data: Mapping[str, Any]) -> Machine:
    """Read what `machine_to_dict` wrote. `proved_upper_bounds` tells whether it is any good."""
    try:
        starts = [(to_fraction(s["chance"], "A chance"), int(s["state"])) for s in data["starts"]]
        arms, *then = np.array([data[key] for key in ("arm", "after_0", "after_1")], dtype=np.int64)
        return Machine(starts, arms, np.column_stack(then))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "This is not a learner's machine. Make one with: `expected_pulls(problem).to_dict()`."
        ) from None


def _summary(pulls: list[float], average: bool) -> float:
    return math.fsum(pulls) / len(pulls) if average else max(pulls)
