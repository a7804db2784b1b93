"""A finished design: runs at settings that somebody else chose, read through the search's model.

A column of text, of two numbers or of consecutive whole numbers keeps its levels, as does one that
a rule or descriptors name. Other numbers span a range, which is logarithmic if that spaces them
more evenly. With `arm`, `cost`, `control` or `above`, only the settings in the file take part.
"""

import dataclasses
import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats
from argbest.core.constraint import Constraint
from argbest.core.factor import Factor
from argbest.core.factors import MAX_LISTED, Factors
from argbest.core.outcome import REST, REWARD, read_noises
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.roster import Roster
from argbest.engine.verdict import Promise, rounded_up
from argbest.errors import InputError, listed
from argbest.experiment import telling
from argbest.experiment.experiment import Experiment
from argbest.experiment.model_assessment import ModelAssessment
from argbest.experiment.replay import ModelReplay
from argbest.experiment.status import Status
from argbest.learners import registry
from argbest.studies.study import Study, Where

_UNPROMISED = (
    "No guarantee: a model gives these estimates, and takes the results to change smoothly between "
    "the settings tried. To learn how likely the best of them is to be the best of all, let a "
    "search go on from here, with `start=`"
)
_MISWEIGHED = 0.01  # Of its widest component's span: by how much a mixture may miss its total.
_WIDE = 10  # The least ratio of a logarithmic range's ends.


class Run(NamedTuple):
    """One line of a design. Its result is a number, or "failed"."""

    arm: Any
    block: int | None
    result: float | str
    outcomes: dict[str, float]


class Design(Experiment):
    """Holds the runs as earlier measurements, as a study that goes on from them would."""

    def __init__(self, problem: Problem, runs: list[Run]) -> None:
        super().__init__(seed=0)
        assert problem.factors is not None
        roster = Roster(problem.factors)
        points = (roster.space.point_of(run.arm.labels(), closed_too=True) for run in runs)
        arms = [*map(roster.number, points)]
        problem = problem.replace(source=roster.grown())
        self._policy = ModelReplay(problem, prepared := registry.build("surrogate", problem), 0, ())
        self.record("learner", name=prepared.name, settings={}, guarantee="none")
        self.evidence.require_room(arms)
        for arm, (_, block, result, outcomes) in zip(arms, runs, strict=True):
            detail: Any = {} if block is None else {"block": block}
            if not math.isnan(reward := telling.earlier_reward(self, result)):
                detail |= {"reward": reward}
            fields = {} if result == "failed" else telling.measured(problem, outcomes)
            self.record("earlier", arm=arm, fields=fields, **detail)
        self._policy.follow(self.ledger)

    @property
    def problem(self) -> Problem:
        return self._policy.problem

    def policy(self) -> ModelReplay:
        return self._policy

    def promise(self, state: str = "certified") -> Promise:
        return Promise("none", _UNPROMISED + " and `eps=`" * (not self.problem.objectives) + ".")


class DesignAnalysis(ModelAssessment):
    """Gives no chance and no bound, since those hold only for trials that a search chose."""

    within = math.inf

    def how_sure(self) -> str:
        return ""

    @cached_property
    def answer(self) -> Answer:
        return self.experiment.policy().judge.answer()._replace(state="certified")

    def warnings(self) -> list[str]:
        return self.ruling.warnings


def analyze_design(table: Factors, start: Where | None, options: dict[str, Any]) -> Status:
    """Model the lines of a file of runs, over every setting between those that were tried."""
    if (given := table.runs) is None or not given.used.any():
        raise InputError("analyze needs results. Name their column with `value=`.")
    for name in (name for name in ("median", "top_share", "over") if options.get(name)):
        raise InputError(f"`{name}=` does not go with a model of the factors. Drop one.")
    problem = _problem(table, options)
    runs, left_out = _runs(table, problem.question.outcomes), given.left_out
    if filters := problem.source.filters:
        names = set(problem.arms)
        runs = [run for run in runs if run.arm in names]
        left_out = [*left_out, f"Only the settings with {listed(filters)} take part."]
    status = DesignAnalysis(Design(problem, runs)).status()
    if start is not None:
        _start(start, problem, runs)
    mixture = [] if _keeps_list(table, options) else _mixture(table)
    found = [f" Every run has {each}, so only such settings are considered." for each in mixture]
    changes = {"statement": "".join([status.statement, *found]), "left_out": left_out}
    changes |= {"failed": sum(run.result == "failed" for run in runs)}
    return dataclasses.replace(status, told=len(runs), earlier=0, _collected=True, **changes)


def _problem(table: Factors, options: dict[str, Any]) -> Problem:
    """Where no noise is stated, results of 0 and 1 are taken as such, and others as normal."""
    noise = read_noises(options.get("noise"))
    if REST not in noise:
        is_binary = np.isin(np.nan_to_num(table.runs.lines.value), (0, 1)).all()
        noise = {REST: "gaussian", **({REWARD: "bernoulli"} if is_binary else {}), **noise}
    space = table.having(truths=None) if _keeps_list(table, options) else _spanned(table)
    stated: dict[str, Any] = options | {"assume": "factors", "noise": noise}
    problem, others = Problem(space, **stated), table.runs[1]
    if problem.objectives and problem.reward_name in others:  # The file's values must come first.
        ordered = sorted(problem.objectives, key=lambda each: each.name in others)
        stated["objective"] = [*map(str, ordered)]
        return Problem(space, **stated)
    return problem


def _keeps_list(table: Factors, options: dict[str, Any]) -> bool:
    """Tell whether something is known or asked that only the file's own settings have."""
    asked = options.get("control"), options.get("above"), table.titles, table.cost
    return bool(table.columns) or any(each is not None for each in asked)


def _start(where: Where, problem: Problem, runs: list[Run]) -> None:
    lines = [
        (arm.labels(), *([] if block is None else [(problem.blocks or ())[block]]), result)
        for arm, block, result, _ in runs
    ]
    with Study.create(where, problem) as study:
        study.add_earlier(lines, outcomes=[run.outcomes for run in runs])


def _runs(table: Any, outcomes: tuple[str, ...]) -> list[Run]:
    """Return the lines in an order that owes nothing to the file's."""
    (_, arms, values, blocks), others, used, _ = table.runs
    if lacking := set(outcomes) - set(others):
        raise InputError(f"A limit is on {listed(lacking)}. Read it with `outcomes=`.", "limit")
    runs = [
        Run(
            table.arms[arms[at]],
            None if blocks is None else int(blocks[at]),
            "failed" if np.isnan(values[at]) else float(values[at]),
            {name: float(others[name][at]) for name in outcomes},
        )
        for at in np.flatnonzero(used)
    ]
    runs.sort(key=lambda run: (str(run.arm), repr(run[2:])))
    return [runs[at] for at in np.random.default_rng(0).permutation(len(runs))]


def _spanned(table: Factors) -> Factors:
    """Return every combination of the levels, with numbers free to lie between those tried."""
    domain = table.domain
    rules = [*domain.rules, *(each.rule for each in domain.conditionals)]
    kept = {condition.column for rule in rules for condition in rule}
    kept |= {each.column for each in domain.conditionals}
    factors = tuple(f if at in kept else _filled(f) for at, f in enumerate(table.factors))
    constraints = tuple(Constraint.read(text, factors) for text in _mixture(table))
    domain = dataclasses.replace(domain, factors=factors, constraints=constraints).narrowed()
    points = None if any(factor.is_range for factor in factors) else domain.listing(MAX_LISTED)
    return Factors.assemble(domain, points).having(is_product=True, blocks=table.blocks)


def _mixture(table: Factors) -> list[str]:
    """Return the constraint that some factors add up to one total, if they do in every run."""
    values = table.domain.values(table.points)
    varies = np.ptp(values, axis=0) > 0
    values = values * [varies[at] and f.is_numeric for at, f in enumerate(table.factors)]
    weights = np.linalg.lstsq(values, np.ones(len(values)), rcond=None)[0]
    parts = np.flatnonzero(weights > weights.max() / 2)
    sums = values[:, parts].sum(axis=1)
    total = float(f"{np.median(sums):.3g}")
    slack = float(np.abs(sums - total).max())
    if (
        not 1 < len(parts) < len(values)
        or slack > _MISWEIGHED * np.ptp(values, axis=0)[parts].max()
    ):
        return []
    room = f"+-{rounded_up(slack, 1):g}" * (slack > 1e-12 * total)
    return [f"{'+'.join(table.factors[at].name for at in parts)}={total:g}{room}"]


def _filled(factor: Factor) -> Factor:
    """Two numbers say nothing of what lies between them, and whole numbers stay whole."""
    numbers = factor.numbers
    if numbers is None or len(numbers) < 3 or factor.described is not None:
        return factor
    low, high, is_whole = float(numbers.min()), float(numbers.max()), not (numbers % 1).any()
    if is_whole and high - low < len(numbers):
        return factor
    is_log = 0 < low <= high / _WIDE and _unevenness(np.log(numbers)) < _unevenness(numbers)
    return Factor(factor.name, low=low, high=high, log=is_log, step=float(is_whole))


def _unevenness(numbers: Floats) -> float:
    """Return the farthest that these numbers lie from even steps, as a share of their span."""
    even = np.linspace(numbers.min(), numbers.max(), len(numbers))
    return float(np.abs(np.sort(numbers) - even).max() / np.ptp(numbers))
