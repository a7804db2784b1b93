"""What the pulls of an earlier `find` count as, in the search that goes on from it."""

import copy
from typing import Any, NamedTuple

import numpy as np

from argbest.core.problem import Problem
from argbest.core.sample import Sample
from argbest.errors import about
from argbest.inference.diagnostics import require_fitting_noise
from argbest.options import split_options
from argbest.workflows.choose import Choice
from argbest.workflows.paid_pulls import Pull


class Past(NamedTuple):
    """An earlier history, in three parts that follow one another."""

    known: list[Pull]
    """Those that count as known scores."""
    guides: list[Pull]
    """Those from before the noise was changed. They are evidence only for a model of factors."""
    replayed: list[Any]
    """Those that the learner is to ask for again."""


def split_history(problem: Problem, learner: Choice, resume: Any) -> Past:
    """Sort an earlier search's pulls, and refuse a new noise that they contradict.

    Pulls that were about a population become known scores when the search goes on over these
    very blocks.
    """
    history = [] if resume is None else resume.history
    known = sum(getattr(entry, "is_known", False) for entry in history)
    restarts = [entry.restart for entry in history if getattr(entry, "restart", 0)]
    since = history[known + len(restarts) :]
    stated = {getattr(entry, "noise", None) for entry in since}
    if is_new := bool(stated - {None, problem.stated_noises}):
        pulls = [_copied(entry) for entry in history]
        with about("noise"):
            require_fitting_noise(problem, _named_sample(problem, pulls))
    named = split_options(learner)[0].lower() if isinstance(learner, str) else learner
    narrowed = named in (None, "leaderboard", "head-start") and _is_of_population(resume)
    if problem.over and (narrowed or is_new):
        pulls = [_copied(entry) for entry in history]
        for at, pull in enumerate(pulls):
            pull.block = resume.blocks[at] if pull.block is None else pull.block
            pull.is_known, pull.restart = True, 0
        return Past(pulls, [], [])
    if is_new:
        for pull in pulls:
            pull.restart = pull.restart or max(restarts, default=0) + 1
        return Past([], pulls, [])
    return Past(history[:known], history[known : known + len(restarts)], since)


def _copied(entry: Any) -> Pull:
    return copy.copy(entry) if isinstance(entry, Pull) else Pull(entry)


def _named_sample(problem: Problem, pulls: list[Pull]) -> Sample:
    """Number the arms and blocks by their names, since a space may have no list."""
    names, arms = np.unique([str(pull.arm) for pull in pulls], return_inverse=True)
    blocks = np.unique([repr(pull.block) for pull in pulls], return_inverse=True)[1]
    rewards = np.array([float(pull.reward) for pull in pulls])
    outcomes = [
        (limit.column, np.array([pull.outcomes[at] for pull in pulls]))
        for at, limit in enumerate(problem.question.limits)
    ]
    ids, paired = np.arange(1, len(pulls) + 1), blocks if problem.blocks else None
    return Sample(names.tolist(), ids, arms, rewards, paired, outcomes=outcomes)


def _is_of_population(resume: Any) -> bool:
    if not getattr(resume, "blocks", None):
        return False
    name, options = split_options(resume.learner)
    marked = all(getattr(entry, "of_population", name == "race") for entry in resume.history)
    return marked and options.get("over") != "blocks"
