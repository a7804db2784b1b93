"""--expect: an exit status for CI, which says whether the verdict names a given arm."""

import sys
from typing import Annotated

from typer import Exit, Option

import argbest as ab
from argbest.errors import about, unknown
from argbest.results import paragraph

NOT_AS_EXPECTED = 3

Expect = Annotated[
    str | None,
    Option(metavar="ARM", help="Exit with 3 unless the verdict is certified and names this arm."),
]


def place_of(expected: str, problem: "ab.Problem") -> int:
    """Return the expected arm's place in the list. A mistyped name is bad input, not a failure."""
    if expected not in (names := [str(arm) for arm in problem.arms]):
        with about("expect"):
            raise unknown("arm", expected, names)
    return names.index(expected)


def favouring(expected: str, problem: "ab.Problem") -> str | None:
    """Name a learner that settles ties for this arm, if the problem has one."""
    from argbest.learners.questions.head_start import RACES
    from argbest.workflows.choose import default_learner

    place, has_eps = place_of(expected, problem), problem.eps or problem.relative_eps
    is_best = problem.question.selects_one
    served = (problem.over and is_best) or (has_eps and default_learner(problem) in RACES)
    return f"head-start,place={place}" if served else None


def require(expected: str, status: "ab.Status", problem: "ab.Problem") -> None:
    """Say on standard error what the gate has shown, and exit unless it was passed."""
    arm = problem.arms[place_of(expected, problem)]
    decided = status.state == "certified" and status.guarantee != "none"
    if passed := decided and arm in status.answer:
        said = f"Passed: {arm} is {problem.question.goal(problem).rstrip(',')}."
    elif not decided:
        said = f"Not passed: there is no verdict with a guarantee, for {arm} or against it."
    else:
        said = f"Not passed: the verdict names {status.best}, not {arm}."
        favoured = status.learner == favouring(expected, problem)
        if favoured and not (problem.relative_eps and _has_negative_estimate(status)):
            said += f" With the same confidence, {arm} is not the best, nor tied for it."
        elif problem.eps or problem.relative_eps or problem.over:
            said += f" That does not show {arm} to be worse: both may be within eps of the best."
    print(f"\n{paragraph(said)}", file=sys.stderr)
    if not passed:
        raise Exit(NOT_AS_EXPECTED)


def _has_negative_estimate(status: "ab.Status") -> bool:
    return any(arm.estimate is not None and arm.estimate <= 0 for arm in status.arms)
