"""For CI: an exit status that says whether the verdict names a given arm, and a summary."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import argbest as ab
from argbest.cli.help import OUTPUT
from argbest.cli.output import require_room
from argbest.cli.words import for_commands
from argbest.errors import InputError, about, unknown
from argbest.results import markdown_text, paragraph, reworded

PASSED, NOT_AS_EXPECTED, INCONCLUSIVE = 0, 3, 4


def _summary_file(name: str | None) -> str | None:
    """Refuse, before any work, a file that cannot be written or may hold something else."""
    if name is not None:
        if Path(name).suffix.lower() not in (".md", "") or name.startswith("-"):
            raise InputError(f"--markdown needs a file's name, such as summary.md, not {name!r}.")
        require_room(Path(name), "--markdown", "summary", "summary.md", b"")
        if Path(name).exists() and b"\0" in Path(name).read_bytes():
            raise InputError(
                f"{name} is not text, so it is left as it is. Give --markdown another."
            )
    return name


Expect = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Exit with 3 if the verdict names another option, and with 4 if there is no verdict.",
    ),
]
Markdown = Annotated[
    str | None,
    Option(
        metavar="FILE",
        rich_help_panel=OUTPUT,
        help="Also add a summary in Markdown to this file.",
        callback=_summary_file,
    ),
]


def place_of(expected: str, problem: "ab.Problem") -> int:
    """Return the expected arm's place in the list. A mistyped name is bad input, not a failure."""
    if expected not in (names := [str(arm) for arm in problem.arms]):
        with about("expect"):
            raise unknown("arm", expected, names)
    return names.index(expected)


def usual_learner(problem: "ab.Problem", expected: str | None, *, measured: bool) -> str | None:
    """Name a learner for `run` that withstands a drifting load, or settles ties for an arm."""
    from argbest.learners.questions.head_start import RACES
    from argbest.workflows.choose import default_learner

    in_pairs = problem.median and not problem.blocks
    if expected is None:
        return "pair-race" if in_pairs and measured else None
    place, has_eps = place_of(expected, problem), problem.eps or problem.relative_eps
    if in_pairs:
        return f"pair-race,place={place}"
    is_best = problem.question.selects_one
    served = (problem.over and is_best) or (has_eps and default_learner(problem) in RACES)
    return f"head-start,place={place}" if served else None


def conclude(
    status: "ab.Status", problem: "ab.Problem", expected: str | None, markdown: str | None
) -> None:
    """Write the summary. Say on standard error what a gate has shown, and exit unless it passed."""
    code, said = (PASSED, "") if expected is None else _judged(expected, status, problem)
    if markdown is not None:
        summary = reworded(status, lambda text: for_commands(text, problem.own_names()))
        heading = f"**{markdown_text(said)}**\n\n" * bool(said)
        with open(markdown, "a", encoding="utf-8") as file:
            file.write(f"\n{heading}{summary.to_markdown()}\n")
    if said:
        print(f"\n{paragraph(said)}", file=sys.stderr)
    if code != PASSED:
        raise Exit(code)


def _judged(expected: str, status: "ab.Status", problem: "ab.Problem") -> tuple[int, str]:
    arm = problem.arms[place := place_of(expected, problem)]
    if status.state != "certified" or status.guarantee == "none":
        said = f"Inconclusive: there is no verdict with a guarantee, for {arm} or against it."
        return INCONCLUSIVE, said
    name, _, option = status.learner.partition(",")
    if arm in status.answer:
        goal = problem.question.goal(problem).rstrip(",")
        return PASSED, f"Passed: {arm} is {goal}{' in pairs of trials' * (name == 'pair-race')}."
    said = f"Not passed: the verdict names {status.best}, not {arm}."
    if ratio := getattr(status.arms[place], "ratio", None):
        said += f" The median ratio of {arm} to {status.best} is {ratio:.3g}."
    unsure = name == "head-start" and problem.relative_eps and _has_negative_estimate(status)
    if option == f"place={place}" and not unsure:
        said += f" With the same confidence, {arm} is not the best, nor tied for it."
    elif problem.eps or problem.relative_eps or problem.over:
        said += f" That does not show {arm} to be worse: both may be within eps of the best."
    return NOT_AS_EXPECTED, said


def _has_negative_estimate(status: "ab.Status") -> bool:
    return any(arm.estimate is not None and arm.estimate <= 0 for arm in status.arms)
