"""How many pulls a problem will take, and how few anyone could hope for."""

import dataclasses
import re
from typing import Any

import numpy as np

from argbest.core.implicit import ImplicitClass
from argbest.core.problem import Problem, require_problem
from argbest.engine.jobs import MAX_PULLS, MAX_RUNS
from argbest.engine.seeds import to_seed
from argbest.engine.verdict import Promise
from argbest.exact import to_count
from argbest.solvers.gamma import Volume, can_list_answers, maximin_volume
from argbest.solvers.lower_bounds import Bound, worst_case_lower_bounds
from argbest.workflows.bounds import expected_lower_bounds, upper_bounds
from argbest.workflows.choose import Choice, prepare, require_stopping
from argbest.workflows.cross_validation import misprediction_warning
from argbest.workflows.plan_result import BatchCost, Plan, Pulls
from argbest.workflows.plan_runs import Expected, WorstCase, expect, tied_under_shape, worst_case
from argbest.workflows.simulate import truth_warnings

_FAINT_BOUND = 10_000
_ITEMS = re.compile(
    r"(question|item|task|prompt|example|instance|problem|query|test|doc|block|fold)s?[ _-]?(id)?",
    re.IGNORECASE,
)
_FEWEST_LINES = 20
_EXTREME_SHARE = 0.5


def plan(
    problem: Problem,
    *,
    learner: Choice = None,
    runs: int | None = None,
    law: str | None = None,
    check_rows: bool = True,
    seed: int = 0,
    progress: bool | None = None,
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

    Examples:
        >>> plan(Problem([[1, 0], [0, 1]], eps=0.1, noise="none")).pulls.expected
        1.0
    """
    require_problem(problem)
    seed = to_seed(seed)
    runs = None if runs is None else to_count(runs, "The number of runs", most=MAX_RUNS)
    require_stopping(learner)
    table = problem.table if problem.has_table else None
    complete = table is None or not np.isnan(table.means).any()
    volume = maximin_volume(problem) if complete and can_list_answers(problem) else None
    learnable = _learnable(problem, volume, learner)
    prepared = prepare(problem, learner, seed=seed) if learnable else None
    case = _case(problem)
    bounds = list(case.bounds)
    one_arm = problem.question.selects_one
    if volume and one_arm and (problem.assumption.basis == "rows" or not problem.is_listed):
        bounds += worst_case_lower_bounds(problem, volume.upper)
    found, pulls, batches = Expected(None, np.zeros(0, dtype=np.int64), "", []), Pulls(), []
    options: dict[str, Any] = {"runs": runs, "seed": seed, "law": law, "progress": progress}
    options |= {"built_in": not callable(learner), "max_pulls": case.max_pulls}
    if prepared and prepared.name == "sieve" and (faint := _faint_cap(bounds)):
        options["max_pulls"] = faint
    truths = case.problem
    if prepared is not None and truths is not None:
        found = expect(prepared, truths, **options)
    notes = prepared.notes if prepared and found.summary is None else ()
    warnings = [*notes, *case.warnings, *found.warnings]
    if (run := found.summary) is not None and truths is not None:
        warnings += truth_warnings(truths, law, found.rows)
        lower = (
            []
            if law and problem.noise.spread is None
            else expected_lower_bounds(truths, found.rows)
        )
        bounds += lower
        q90 = run.pull_quantiles["q90"]
        pulls = Pulls(lower[0].pulls if lower else None, run.mean_pulls, q90, run.mean_rounds)
        if problem.batch > 1:
            alone = prepare(problem.replace(batch=1), learner, seed=seed)
            single = expect(alone, truths.replace(batch=1), **options).summary
            costs = ((1, single), (problem.batch, run))
            batches = [BatchCost(size, s.mean_pulls, s.mean_rounds) for size, s in costs if s]
        if (
            check_rows
            and one_arm
            and problem.assumption.basis == "rows"
            and problem.noise.spread is not None
        ):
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
        truths=found.truths if truths is problem else "a hardest case, with all arms tied",
        batches=batches,
        bounds=bounds + upper_bounds(problem, prepared),
        simulation=found.summary,
        warnings=[doubt, *warnings] if doubt else warnings,
        _problem=problem,
        _volume=volume,
        _options={"learner": learner, "law": law, "seed": seed},
        _doubt=doubt,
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
