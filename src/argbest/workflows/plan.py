"""How many pulls a problem will take, and how few anyone could hope for."""

import dataclasses
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem, require_problem
from argbest.engine.jobs import MAX_PULLS, MAX_RUNS
from argbest.engine.seeds import to_seed
from argbest.engine.summary import Summary
from argbest.engine.verdict import Promise, needs_confirming, repeats_in_find
from argbest.errors import InputError
from argbest.exact import Number, to_count
from argbest.learners.protocol import Guarantee
from argbest.results import Result, and_more, columns, counted, figure, paragraph, percent
from argbest.solvers.gamma import Volume, can_list_answers, maximin_volume
from argbest.solvers.lower_bounds import Bound, worst_case_lower_bounds
from argbest.workflows.bounds import expected_lower_bounds, upper_bounds
from argbest.workflows.choose import Choice, prepare, require_stopping
from argbest.workflows.cross_validation import misprediction_warning
from argbest.workflows.days import Days, days_text, plan_days
from argbest.workflows.plan_runs import Expected, WorstCase, expect, tied_under_shape, worst_case
from argbest.workflows.plan_votes import expected_votes, least_votes, vote_case
from argbest.workflows.simulate import truth_warnings

_ARMS_SHOWN = 24

_FAINT_BOUND = 10_000
_ITEMS = re.compile(
    r"(question|item|task|prompt|example|instance|problem|query|test|doc|block|fold)s?[ _-]?(id)?",
    re.IGNORECASE,
)
_FEWEST_LINES = 20
_EXTREME_SHARE = 0.5


@dataclass(frozen=True)
class Pulls(Result):
    """Over the same scenarios: a lower bound for any correct learner, and this one's pulls.

    `q90` is the number of pulls that nine runs in ten stay within.
    """

    at_least: float | None = None
    expected: float | None = None
    q90: int | None = None
    rounds: float | None = None


@dataclass(frozen=True)
class BatchCost(Result):
    """Mean pulls and rounds at one batch size."""

    batch: int
    pulls: float
    rounds: float


@dataclass(frozen=True, kw_only=True)
class Plan(Result):
    """What to expect of a problem before its first pull.

    Attributes:
        scenarios: The number of rows, if there is a table.
        arms: The number of arms, if they can be listed.
        learnable: Whether some number of pulls is enough for the whole class; None if undecided.
        gamma: The best chance of a good arm that one random draw can promise in every scenario.
        gamma_exact: The same as a fraction, if it is known to be one.
        worth_trying: Few arms that between them are good in every scenario, each with `good_in`,
            the share of scenarios where it is good.
        learner: The learner's name.
        guarantee: The one that its verdict would have.
        statement: That guarantee and its assumptions, in words.
        pulls: The lower bound `at_least`, the `expected` pulls, the `q90` that nine runs in ten
            stay within, and the mean `rounds`.
        truths: Which true means were simulated.
        batches: With a batch size, its pulls and rounds beside those of one trial at a time.
        bounds: Lower and upper bounds from theory, each with its source.
        simulation: The summary of the simulated runs, if there were any.
        warnings: What a reader of these figures could miss.
        days: For an A/B test, each true `lift`, with the `median` and `q90` of the days it takes.
    """

    scenarios: int | None = None
    arms: int | None
    learnable: bool | None
    gamma: float | None = None
    gamma_exact: Fraction | None = None
    worth_trying: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    learner: str | None
    guarantee: Guarantee
    statement: str
    pulls: Pulls = dataclasses.field(default_factory=Pulls)
    truths: str
    batches: list[BatchCost] = dataclasses.field(default_factory=list)
    bounds: list[Bound] = dataclasses.field(default_factory=list)
    simulation: Summary | None = None
    warnings: list[str] = dataclasses.field(default_factory=list)
    _problem: Problem
    _volume: Volume | None = None
    _options: dict[str, Any] = dataclasses.field(default_factory=dict)
    _doubt: str | None = None
    days: list[Days] = dataclasses.field(default_factory=list)

    def body(self) -> str:
        if self.days:
            return f"{days_text(self.days)}\n\n{paragraph(self.statement)}"
        sentences = [self.conclusion(), self.statement, self._about_repeat(), self._about_class()]
        parts = [*map(paragraph, sentences), self._arms_table(), self._bounds_table()]
        return "\n\n".join(filter(None, parts))

    def conclusion(self) -> str:
        """Say in a few sentences what the search will cost."""
        if self.learnable is False:
            return "Not learnable: no number of trials is enough for every member of this class."
        if self.learnable is None:
            return "Undecided: no known sampler covers this class, but that does not rule it out."
        pulls, run = self.pulls, self.simulation
        if run is None and pulls.expected is not None:
            if pulls.q90 == self.arms and self._problem.noise.is_exact:
                return f"The method {self.learner} needs at most {_trials(pulls.q90)}, one each."
            if self._problem.question.objectives:
                return (
                    f"Fronts of measured and made-up spaces took about {_trials(pulls.expected)} "
                    f"with the method {self.learner}, and many took over 250. Yours may differ: "
                    "there is nothing to simulate until it has results."
                )
            return (
                f"Measured spaces of a few hundred to a few thousand options took about "
                f"{_trials(pulls.expected)} with the method {self.learner}, and nine in ten took "
                f"{figure(pulls.q90)} or fewer, one at a time. Yours may differ: there is nothing "
                "to simulate until it has results."
            )
        if run is None:
            for bound in self.bounds:
                if bound.learner == self.learner:
                    return f"The method {self.learner} needs at most {_trials(bound.pulls)}."
            return f"The method {self.learner} serves this class."
        expected = f"{_trials(pulls.expected)} with the method {self.learner}"
        sentences = [
            f"Expect over {expected}: {percent(run.unfinished / run.runs)} of runs did not finish."
            if run.unfinished
            else f"Expect about {expected}; nine times in ten, {figure(pulls.q90)} or fewer."
        ]
        if self._doubt:
            sentences.insert(0, "If the lines are scenarios, and not questions (see the warning):")
        if self._problem.over and pulls.expected is not None:
            cells = len(self._problem.arms) * len(self._problem.blocks or ())
            sentences.append(f"That is {percent(pulls.expected / cells)} of the {cells:,} cells.")
        if run.mean_cost is not None:
            sentences.append(f"They cost about {figure(run.mean_cost)}{self._full_cost()}.")
        if run.misfit / run.runs > self._problem.delta:
            sentences.append(
                f"But {percent(run.misfit / run.runs)} of runs contradicted the assumption."
            )
        if self.batches:
            single, batched = self.batches
            sentences.append(
                f"In batches of {batched.batch}, that is {figure(batched.rounds)} rounds; one "
                f"trial at a time would take {figure(single.pulls)} trials and as many rounds."
            )
        if pulls.at_least:
            least = figure(pulls.at_least)
            sentences.append(f"No method with this guarantee can average fewer than {least}.")
        runs = counted(run.runs, "simulated run")
        sentences.append(f"This comes from {runs} on {self.truths}, and supposes {run.law}.")
        return " ".join(sentences)

    def _about_repeat(self) -> str:
        problem = self._problem
        can_be_studied = problem.is_listed or problem.factors is not None
        if not (can_be_studied and needs_confirming(problem, self.guarantee)):
            return ""
        live = "A live search" if repeats_in_find(problem) else "A study"
        return f"{live} takes one more trial than this: a repeat, to check that trials are exact."

    def _full_cost(self) -> str:
        costs, blocks = self._problem.costs, self._problem.blocks
        if costs is None or not blocks:
            return ""
        return f", against {figure(costs.mean(axis=0).sum() * len(blocks))} for every cell"

    def _about_class(self) -> str:
        counts = [(self.scenarios, "scenario"), (self.arms, "option")]
        if self._problem.over:
            counts = [(self.arms, "option"), (len(self._problem.blocks or ()), "block")]
        size = ", ".join(counted(count, noun) for count, noun in counts if count)
        if self._volume is None or (
            self._problem.is_listed and self._problem.assumption.basis not in ("rows", "past")
        ):
            return size and f"{size}."
        meaning = self._volume.reason or (
            "With no trials at all, that is the best chance of a good option that can be promised "
            "in every scenario."
        )
        return f"{size}{'; ' * bool(size)}{self._volume.headline()}. {meaning}"

    def _arms_table(self) -> str:
        if not self.worth_trying:
            return ""
        lines = [(entry["arm"], percent(entry["good_in"])) for entry in self.worth_trying]
        return (
            "Options worth trying (in every scenario of the table, one of these is good):\n"
            + columns(["option", "good in"], lines[:_ARMS_SHOWN])
            + and_more(len(lines) - _ARMS_SHOWN)
        )

    def _bounds_table(self) -> str:
        return (
            "For comparison, lower bounds for any method, and upper bounds for some:\n"
            + columns(*self._bound_rows(), align="<><<<<")
            if self.bounds
            else ""
        )

    def _bound_rows(self) -> tuple[list[str], list[tuple[str, ...]]]:
        rows: list[tuple[str, ...]] = [
            (
                "at least" if bound.side == "lower" else "at most",
                figure(bound.pulls),
                bound.of.removesuffix(" pulls"),
                bound.learner or "any",
                bound.name,
                bound.noise,
            )
            for bound in self.bounds
            if bound.pulls or bound.side == "upper"
        ]
        return ["", "trials", "of", "method", "source", "noise"], rows


def _trials(count: float | None) -> str:
    return "1 trial" if figure(count) == "1" else f"{figure(count)} trials"


def plan(
    problem: Problem,
    *,
    learner: Choice = None,
    runs: int | None = None,
    law: str | None = None,
    check_rows: bool = True,
    seed: int = 0,
    progress: bool | None = None,
    base_rate: Number | None = None,
    traffic: Number | None = None,
    sd: Number | None = None,
    split: Any = None,
) -> Plan:
    """Say how many pulls to expect, how few are possible, and what the guarantee assumes.

    The expected pulls are simulated with the rows as the truth in turn; a table too large for that
    is sampled, and a warning says so. With no table they are for a hardest case.

    Args:
        problem: The arms, the question and what is assumed.
        learner: A learner's name or your own; by default the recommended one.
        runs: How many searches to simulate; by default a number that suits the problem's size.
        law: The simulated rewards' distribution, where the noise allows several.
        check_rows: Warn if the rows of a "table" fail to predict one another, or look like
            questions of a test set.
        seed: Of the simulation.
        progress: Whether to show a progress bar; by default only on a terminal.
        base_rate: The control's mean. With `traffic`, the plan is for an A/B test, in `days`.
        traffic: That test's new users each day.
        sd: The sd of its results, unless they are 0 or 1.
        split: Its arms' shares, such as "old=90,new=10"; by default even ones.

    Examples:
        >>> plan(Problem([[1, 0], [0, 1]], eps=0.1, noise="none")).pulls.expected
        1.0
    """
    require_problem(problem)
    seed = to_seed(seed)
    runs = None if runs is None else to_count(runs, "The number of runs", most=MAX_RUNS)
    if any(each is not None for each in (base_rate, traffic, sd, split)):
        if learner or runs or law:
            raise InputError("A plan in days takes no `learner=`, `runs=` or `law=`.")
        return _in_days(problem, plan_days(problem, base_rate, traffic, sd, split))
    require_stopping(learner)
    table = problem.table if problem.has_table else None
    is_plain = not problem.pairwise and (table is None or not np.isnan(table.means).any())
    volume = maximin_volume(problem) if is_plain and can_list_answers(problem) else None
    learnable = _learnable(problem, volume, learner)
    prepared = prepare(problem, learner, seed=seed) if learnable else None
    case_of, simulated, lower_bounds = _FOR_VOTES if problem.pairwise else _FOR_RESULTS
    case = case_of(problem)
    bounds = list(case.bounds)
    one_arm, is_a_row = problem.question.selects_one, problem.assumption.basis == "rows"
    if volume and one_arm and (is_a_row or not problem.is_listed):
        bounds += worst_case_lower_bounds(problem, volume.upper)
    found, pulls, batches = Expected(None, np.zeros(0, dtype=np.int64), "", []), Pulls(), []
    options: dict[str, Any] = {"runs": runs, "seed": seed, "law": law, "progress": progress}
    options |= {"built_in": not callable(learner), "max_pulls": case.max_pulls}
    if prepared and prepared.name == "sieve" and (faint := _faint_cap(bounds)):
        options["max_pulls"] = faint
    truths = case.problem
    if prepared is not None and truths is not None:
        found = simulated(prepared, truths, **options)
    notes = prepared.notes if prepared and found.summary is None else ()
    warnings = [*notes, *case.warnings, *found.warnings]
    if (run := found.summary) is not None and truths is not None:
        warnings += truth_warnings(truths, law, found.rows)
        lower = [] if law and problem.noise.spread is None else lower_bounds(truths, found.rows)
        bounds += lower
        q90 = run.pull_quantiles["q90"]
        pulls = Pulls(lower[0].pulls if lower else None, run.mean_pulls, q90, run.mean_rounds)
        if problem.batch > 1:
            alone = prepare(problem.replace(batch=1), learner, seed=seed)
            single = simulated(alone, truths.replace(batch=1), **options).summary
            costs = ((1, single), (problem.batch, run))
            batches = [BatchCost(size, s.mean_pulls, s.mean_rounds) for size, s in costs if s]
        if check_rows and one_arm and is_a_row and problem.noise.spread is not None:
            warnings += filter(None, [misprediction_warning(problem, run.mean_pulls, seed=seed)])
    if prepared and prepared.name.startswith("surrogate") and truths is None:
        from argbest.learners.factors.stopping_rule import usual_pulls

        pulls = Pulls(None, *usual_pulls(problem))
    doubt = matrix_warning(problem) if check_rows else None
    guarantee = prepared.guarantee if prepared else "none"
    return Plan(
        scenarios=None if table is None else len(table.scenarios),
        arms=len(problem.arms) if problem.is_listed else None,
        learnable=learnable,
        gamma=volume.value if volume else None,
        gamma_exact=volume.exact if volume else None,
        worth_trying=_worth_trying(problem, volume) if one_arm else [],
        learner=prepared.name if prepared else None,
        guarantee=guarantee,
        statement=Promise.wording(problem, guarantee, uses_assumption=prepared.uses_assumption)
        if prepared
        else "",
        pulls=pulls,
        truths=found.truths if truths is problem else "a hardest case, with all options tied",
        batches=batches,
        bounds=bounds + upper_bounds(problem, prepared),
        simulation=found.summary,
        warnings=[doubt, *warnings] if doubt else warnings,
        _problem=problem,
        _volume=volume,
        _options={"learner": learner, "law": law, "seed": seed},
        _doubt=doubt,
    )


def _in_days(problem: Problem, days: list[Days]) -> Plan:
    guarantee: Guarantee = "approximate" if problem.is_approximate else "proven"
    return Plan(
        arms=len(problem.arms),
        learnable=True,
        learner="contest",
        guarantee=guarantee,
        statement=Promise.wording(problem, guarantee, uses_assumption=False),
        truths="the base rate, with a steady lift",
        days=days,
        _problem=problem,
    )


def _case(problem: Problem) -> WorstCase:
    """Return the truths to simulate: the problem's own, or for a bare list of arms a hard case."""
    if problem.factors is not None and not problem.has_table:
        if problem.assumption.basis == "model" or not problem.is_listed:
            return WorstCase(None, [])
    elif problem.has_table or not problem.is_listed:
        return WorstCase(problem, [])
    case = worst_case(problem)
    if case.problem is None or not problem.assumption.is_shape:
        return case
    return dataclasses.replace(case, problem=tied_under_shape(problem), bounds=[])


# How a plan chooses its truths, simulates a search on them, and bounds any search from below.
_FOR_RESULTS: Any = _case, expect, expected_lower_bounds
_FOR_VOTES: Any = vote_case, expected_votes, least_votes


def _faint_cap(lower: list[Bound]) -> int | None:
    """Where every pull says little, the sieve pulls in long blocks, so a high cap is cheap."""
    least = max((bound.pulls for bound in lower), default=0)
    return int(min(1000 * least, MAX_PULLS)) if least > _FAINT_BOUND else None


def _learnable(problem: Problem, volume: Volume | None, learner: Choice) -> bool | None:
    """Apply Theorem 1. It is silent without noise, and a sampler's poor coverage shows nothing."""
    source = problem.source
    if volume is None or volume.lower > 0 or not isinstance(source, ImplicitClass):
        return True
    if volume.upper == 0 and (not problem.noise.is_exact or source.hopeless_without_noise):
        return False
    return True if learner or source.learner else None


def _worth_trying(problem: Problem, volume: Volume | None) -> list[dict[str, Any]]:
    if volume is None or not volume.arms or problem.assumption.basis not in ("rows", "past"):
        return []
    counts = np.count_nonzero(problem.good, axis=0) / len(problem.good)
    shares = dict(zip(problem.arms, counts.tolist(), strict=True))
    ranked = sorted(volume.arms, key=lambda arm: -shares[arm])
    return [{"arm": arm, "good_in": shares[arm]} for arm in ranked]


def matrix_warning(problem: Problem) -> str | None:
    """Warn if the cells look like single scores: mostly at their two ends, or on lines so named."""
    if not problem.has_table or problem.blocks or problem.assumption.basis not in ("rows", "past"):
        return None
    table = problem.table
    if len(table.scenarios) < _FEWEST_LINES or table.replicates is not None:
        return None
    cells = table.means[:: 1 + table.means.size // 1_000_000]
    extreme = np.isin(cells, (np.nanmin(cells), np.nanmax(cells))).mean() > _EXTREME_SHARE
    is_tall = len(table.scenarios) > len(table.arms) and not problem.noise.is_exact
    if not (_ITEMS.fullmatch(table.line_title or "") or (extreme and is_tall)):
        return None
    block = f"`block={table.line_title!r}` " if table.line_title else ""
    return (
        "This looks like a matrix of scores, but each line was read as a scenario: a whole world "
        "in which the cells are the options' true means. If you want the best average over the "
        "lines, these figures do not apply, and are far too low. Give "
        f"{block}`over='blocks'`{', without `assume=`' * bool(problem.assume)}."
    )
