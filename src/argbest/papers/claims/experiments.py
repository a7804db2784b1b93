"""Classes and short cuts that several claims share."""

import itertools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.summary import Summary
from argbest.learners.custom import Factory
from argbest.solvers.gamma import maximin_volume
from argbest.solvers.result import Measure
from argbest.workflows.choose import prepare
from argbest.workflows.simulate import run_learner


def gamma(source: Any, eps: Fraction | float) -> Any:
    """Return gamma, from a linear program if the class is a table."""
    return maximin_volume(Problem(source, eps=eps, noise="none")).lower


def near_ties(arms: int) -> Table:
    """Return the hardest kind of table at eps = 0.1: all arms but one fall just short of good."""
    return Table(0.45 + 0.101 * np.eye(arms))


def trial(
    problem: Problem, learner: str | Factory | None, runs: int, seed: int, **options: Any
) -> Summary:
    """Simulate a learner, interpreted unless told otherwise: long blocks do not repay compiling."""
    prepared = prepare(problem, learner, seed=seed, horizon=options.get("horizon"))
    options = {"compile": False} | options
    return run_learner(prepared, problem, runs, progress=False, seed=seed, **options)


def budget(problem: Problem, learner: str) -> int:
    """Return a fixed-budget learner's cap on pulls."""
    return prepare(problem, learner).budget or 0


def settled(measure: Measure) -> Any:
    """Return a measure's value. If it is only bounded, return NaN, which passes no comparison."""
    return measure.lower if measure.lower == measure.upper else math.nan


def mean_regret(summary: Summary) -> float:
    """Return a simulation's regret. Without one, return NaN, which passes no comparison."""
    return math.nan if summary.mean_regret is None else summary.mean_regret


def rising(values: list[Any]) -> bool:
    """Tell whether each value is above the one before."""
    return all(earlier < later for earlier, later in itertools.pairwise(values))
