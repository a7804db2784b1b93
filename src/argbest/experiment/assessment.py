"""Work out a study's status from its journal."""

import math
from typing import Any

import numpy as np

from argbest.assumptions.table import possible_rows
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.sample import Estimates, Sample
from argbest.core.scores import Cells, partial_note
from argbest.engine.verdict import (
    Promise,
    Ruling,
    headroom,
    ran_out,
    rule,
    short_budget,
    why_untried,
)
from argbest.experiment.asking import cautions, lacks_budget, shares_of, trial_of, usable_budget
from argbest.experiment.comparison import Comparison
from argbest.experiment.forecast import Forecast
from argbest.experiment.forecast import forecast as run_forecast
from argbest.experiment.ledger import FAILED, TOLD
from argbest.experiment.status import ArmStatus, Status
from argbest.experiment.telling import worst_value
from argbest.inference.diagnostics import NEW_NOISE, diagnose
from argbest.inference.intervals import estimate, estimate_table
from argbest.learners import registry
from argbest.learners.questions.bounds import trials_to_go
from argbest.results import confidence, counted
from argbest.studies.changes.amending import closed_arms
from argbest.studies.changes.withdrawal import objection
from argbest.studies.log.journal import Journal
from argbest.studies.prior.known_scores import known_cells
from argbest.studies.running.cutoffs import stopped_warnings
from argbest.studies.totals.adding import too_wide
from argbest.studies.totals.cumulative import LOOKS_CUMULATIVE, SAY_WHICH
from argbest.studies.whole import asked_alone


def describe(journal: Journal, *, forecast: bool = False) -> Status:
    """Report on a journal that is up to date."""
    ledger, problem = journal.ledger, journal.problem
    (arms, rewards), known, state = ledger.evidence(), known_cells(journal), ledger.state
    counted_trials = len(arms)
    if ledger.in_any_order:
        arms = np.append(arms, np.array(ledger.earlier_arm, dtype=np.int64))
        rewards = np.append(rewards, ledger.earlier_reward)
    has_results = len(arms) + len(known.arms) + len(ledger.counted_totals())
    standing = ledger.verdict or journal.standing(
        journal.follower().judge.answer() if has_results else Answer("running")
    )
    comparison = Comparison.of(journal) if has_results else None
    if comparison is not None and ledger.takes_totals:
        found = comparison.estimates(_answer_in(standing))
    elif ledger.in_any_order:
        found = estimate(problem, arms, rewards)
    elif "scores" in standing or len(known.arms):
        cells = np.append(arms, known.arms), np.append(rewards, known.values)
        found = estimate_table(problem, *cells, standing.get("scores"))
    else:
        found = estimate(problem, arms, rewards, stopped=ledger.stopped_evidence())
    if comparison is not None and not ledger.takes_totals:
        found = comparison.estimates(_answer_in(standing), found)
    in_hand = np.bincount(known.arms, minlength=len(problem.arms)).tolist()
    ruling = _ruling(journal, standing, found, known, comparison)
    best, model = ruling.answer.arm, standing.get("model") if ruling.trusts_means else None
    within, statement = _shortfall(problem, found, ruling, comparison), ruling.statement
    if ruling.answer.state == "certified" and ruling.guarantee in ("proven", "approximate"):
        arms_meant = problem.question.bounded(ruling.answer.arms)
        is_about_eps = arms_meant == ruling.answer.arms and not problem.relative_eps
        within = min(within, problem.eps) if is_about_eps else within
    predicted: list[dict[str, Any]] = []
    factors: list[dict[str, Any]] = []
    if ledger.in_any_order and has_results:
        from argbest.learners.factors.insight import insight

        learner: Any = journal.follower().judge.learner
        model, predicted, factors = insight(learner)
        within = math.inf if learner.diagnostics() else learner.within() / abs(problem.scale.factor)
    if state == "exhausted":
        statement = _consolation(journal, ruling, within)
    elif model and best is not None and not found.trials[best]:
        statement += f" {why_untried(problem.arms[best], *model[best])}"
    outlook = None
    forecast = forecast and state == "running" and ruling.trusts_noise and ruling.trusts_means
    if forecast and journal.repeat_due() is not None:
        outlook = Forecast(1, False)
    elif forecast and comparison is not None and ledger.learner["name"] == "contest":
        trials = trials_to_go(comparison.contest, ruling.answer.arms)
        outlook = None if trials is None else Forecast(trials, False)
    elif forecast and problem.factors is None and not problem.question.outcomes:
        outlook = run_forecast(journal, found)
    arms_out, rows_out = _ruled_out(problem, found, standing, ruling)
    outcomes = np.bincount(np.array(ledger.outcome, dtype=np.int64), minlength=5).tolist()
    told = outcomes[TOLD] + outcomes[FAILED]
    guides = len(ledger.guides())
    held_back = 0 if ledger.in_any_order or ledger.takes_totals else told - guides - counted_trials
    guides += sum(total[2] for total in ledger.totals.values() if total[1] < ledger.first_period)
    arms_out |= set(np.flatnonzero(closed_arms(journal)).tolist())
    shares = shares_of(journal) if ledger.takes_totals and state == "running" else {}
    lines = [
        ArmStatus(
            name,
            trials - in_hand[arm],
            mean if trials else None,
            (low, high),
            arm in arms_out,
            model[arm][0] if model else None,
            model[arm][1] if model else None,
            known=in_hand[arm],
            share=shares.get(name),
        )
        for arm, (name, trials, mean, _, low, high) in enumerate(
            zip(problem.arms, *(column.tolist() for column in found), strict=True)
        )
    ]
    asks = problem.question.limits and has_results and state in ("running", "exhausted")
    unsettled = journal.follower().judge.unsettled() if asks else []
    scenarios = problem.table.scenarios if problem.has_table else ()
    return Status(
        state=ruling.answer.state,
        best=None if best is None else problem.arms[best],
        answer=[problem.arms[arm] for arm in ruling.answer.arms],
        guarantee=ruling.guarantee,
        told=told + sum(total[2] for total in ledger.totals.values()),
        pending=len(ledger.workers),
        failed=outcomes[FAILED],
        abandoned=len(ledger.arm) - told - len(ledger.workers),
        held_back=held_back,
        earlier=len(ledger.earlier_arm),
        budget=ledger.budget,
        remaining=None if outlook is None else int(outlook.trials),
        remaining_is_floor=outlook is not None and bool(outlook.is_floor),
        within=within if math.isfinite(within) else None,
        statement=statement,
        learner=ledger.learner["name"],
        arms=lines if comparison is None else comparison.completed(lines, ruling.answer),
        scenarios_ruled_out=[scenarios[row] for row in rows_out],
        pending_trials=[trial_of(journal, trial) for trial in ledger.workers],
        warnings=[
            *ruling.warnings,
            *_warnings(journal, best, held_back, outcomes[FAILED]),
            *partial_note(known.take(found.trials[known.arms] < len(known.block_names))),
        ],
        guide_only=guides,
        unsettled=[problem.arms[arm] for arm in unsettled],
        known=len(known.arms),
        cost=ledger.paid if problem.costs is not None or ledger.paid else None,
        cost_budget=ledger.cost_budget,
        predicted=predicted,
        factors=factors,
        _scenarios=len(scenarios),
        _confidence=confidence(problem.delta),
        _minimize=problem.minimize,
        _problem=problem,
    )


def _answer_in(standing: dict[str, Any]) -> tuple[int, ...]:
    return tuple(standing.get("answer", () if standing["arm"] is None else (standing["arm"],)))


def _ruling(
    journal: Journal,
    standing: dict[str, Any],
    found: Estimates,
    known: Cells,
    comparison: Comparison | None,
) -> Ruling:
    """The checks are today's, so they also judge a verdict that an earlier release stored."""
    ledger, problem = journal.ledger, journal.problem
    promise = Promise(*(standing[key] for key in Promise._fields if key in standing))
    if ledger.verdict is None and lacks_budget(journal):
        promise = promise._replace(
            guarantee="none", statement=short_budget(problem, usable_budget(journal) or 0)
        )
    promise, remarks = (promise, []) if comparison is None else comparison.qualified(promise)
    faults = _failures_pay(journal) + [reason for reason in [objection(journal)] if reason]
    if problem.blocks and promise.guarantee != "none":
        faults += filter(None, [registry.pairing_fault(ledger.learner["name"], problem)])
    if ledger.in_any_order:
        faults += journal.follower().judge.diagnostics()
    faults += too_wide(problem, ledger.counted_totals()) if ledger.totals else []
    answer = Answer(ledger.state, _answer_in(standing))
    sample = ledger.sample(problem)
    faults += _earlier_faults(journal, sample)
    if ledger.restarts and not found.trials.any():  # A guess can go by the guides.
        guides = ledger.sample(problem, guides_too=True)
        found = estimate(problem, guides.arms, guides.rewards)
    ruling = rule(problem, answer, promise, sample, evidence=found, faults=faults, known=known)
    return ruling._replace(warnings=[*ruling.warnings, *remarks, *ledger.withdrawn])


def _earlier_faults(journal: Journal, sample: Sample) -> list[str]:
    """A model counts the earlier measurements, so the stated noise must hold for them too."""
    ledger, problem = journal.ledger, journal.problem
    if not (ledger.in_any_order and ledger.earlier_arm):
        return []
    whole = ledger.earlier_sample(problem).joined(sample)
    if not diagnose(problem, whole, (), means=False).noise:
        return []
    if diagnose(problem, sample, (), means=False).noise:  # The verdict reports that one itself.
        return []
    return [
        f"With the earlier measurements, the results do not fit `noise={str(problem.noise)!r}`. "
        f"{NEW_NOISE}"
    ]


def _shortfall(
    problem: Problem, found: Estimates, ruling: Ruling, comparison: Comparison | None
) -> float:
    """Return the most by which the answer can miss, by the premises that still stand."""
    if not ruling.trusts_noise:
        return math.inf
    if comparison is not None:
        return comparison.within(ruling.answer.arms)
    if ruling.answer.arm is None or not problem.is_listed:
        return math.inf
    most = problem.question.shortfall(problem, found, ruling.answer.arms)
    if _trusts_rows(problem, ruling) and (rows := possible_rows(problem, found)).any():
        means = problem.table.means[rows] * (-1 if problem.minimize else 1)
        gaps = means.max(axis=1) - means[:, ruling.answer.arm]
        most = min(most, float(gaps.max()) + 2 * problem.tolerance)
    return most


def _ruled_out(
    problem: Problem, found: Estimates, standing: dict[str, Any], ruling: Ruling
) -> tuple[set[int], list[int]]:
    """Take the learner's word where it gives one and its premises stand, or else the intervals'."""
    if not ruling.trusts_noise:
        return set(), []
    arms, rows = standing["arms_out"], standing["rows_out"]
    if arms is None or not ruling.trusts_means:
        low, high = found.upward(problem.minimize)
        several = not problem.question.selects_one or problem.assumption.is_modelled
        arms = [] if several else np.flatnonzero(high < low.max(initial=-np.inf)).tolist()
    if problem.assumption.rows_are_truths and rows is None:
        rows = np.flatnonzero(~possible_rows(problem, found)).tolist()
    if _trusts_rows(problem, ruling) and not problem.tolerance:
        left = np.delete(problem.good, rows, axis=0)
        arms = np.flatnonzero(~left.any(axis=0)).tolist() if len(left) else arms
    return set(arms) - set(ruling.answer.arms), rows or []


def _trusts_rows(problem: Problem, ruling: Ruling) -> bool:
    plain = problem.question.selects_one
    return problem.assumption.rows_are_truths and ruling.trusts_means and plain


def _consolation(journal: Journal, ruling: Ruling, within: float) -> str:
    problem = journal.problem
    if journal.ledger.in_any_order:
        claim = headroom(within)
    elif math.isinf(within):
        claim = "Too little is known to say how far from the best it may be."
    else:
        rows = "the truth is one of the table's rows and " * _trusts_rows(problem, ruling)
        claim = (
            f"With {confidence(problem.delta)} confidence "
            f"{problem.question.short_by(rounded_up(within))}, "
            f"provided that {rows}{problem.question.premise(problem)}."
        )
    if journal.ledger.verdict is None:
        return f"{claim} To go on, raise the budget with `study.amend(budget=...)`."
    if exact := ran_out(problem, journal.ledger.sample(problem), ruling.answer):
        return f"{claim} {exact[1]}"
    cause = "The blocks have run out" if problem.blocks else "The learner has nothing left to ask"
    return f"{claim} {cause}."


def _warnings(journal: Journal, best: int | None, held_back: int, failed: int) -> list[str]:
    ledger, problem = journal.ledger, journal.problem
    found = stopped_warnings(journal) + ([] if best is None else _cut_off(journal, best))
    if (
        ledger.learner["guarantee"] == "calibrated"
        and "cell_noise" not in ledger.learner["settings"]
    ):
        from argbest.learners.history.caveats import old_stop

        found += old_stop(problem)
    if ledger.verdict is None:
        if held_back:
            first = ledger.queue[ledger.prefix] + 1
            mend = (
                "Tell its reward, or that it failed or was abandoned."
                if first in ledger.workers
                else "It was abandoned, and the next `study.ask()` issues it again."
            )
            found.append(
                f"Trial {first} has no result, which holds back "
                f"{counted(held_back, 'later result')}: results count in the order asked. {mend}"
            )
        found += cautions(journal)
        if ledger.earlier_arm and (ledger.takes_totals or not journal.follower().takes_guidance):
            found.append(
                "The earlier measurements are kept but not used: they cannot guide paired trials, "
                "or a learner whose guarantee needs its own choices."
            )
    assumed = problem.noise.bounds is None or not problem.assumption.is_empty
    if ledger.takes_totals and (alone := asked_alone(problem, ledger)):
        found.append(
            f"{counted(alone, 'single result')} had no other arm in the same round, and so count "
            "in their arms' averages and in no comparison."
        )
    found += [f"{LOOKS_CUMULATIVE} Some do not count yet. {SAY_WHICH}"] * bool(ledger.held)
    if failed and assumed and problem.question.rests_on_noise and not ledger.in_any_order:
        found.append(
            f"{counted(failed, 'failed trial')} scored {worst_value(journal):g}. The guarantee "
            "needs what was assumed of the means and the noise to hold with such scores included."
        )
    return found


def _failures_pay(journal: Journal) -> list[str]:
    """Say if failed trials outscore real ones, so that the verdict answers the wrong question."""
    ledger, problem, worst = journal.ledger, journal.problem, worst_value(journal)
    if worst is None or FAILED not in ledger.outcome or TOLD not in ledger.outcome:
        return []
    rewards = np.array(ledger.reward)[np.array(ledger.outcome) == TOLD]
    if (worst - np.median(rewards)) * (-1 if problem.minimize else 1) <= 0:
        return []
    return [
        f"A failed trial scores {worst:g}, which is better than most real rewards here, so an arm "
        f"gains by failing. Start again with a `worst=` that is "
        f"{'high' if problem.minimize else 'low'} enough."
    ]


def _cut_off(journal: Journal, best: int) -> list[str]:
    """Query a verdict for an arm whose rewards never leave the worse bound."""
    ledger, problem, worst = journal.ledger, journal.problem, worst_value(journal)
    if ledger.verdict is None or problem.noise.bounds is None or problem.noise.is_binary:
        return []
    own = (np.array(ledger.outcome) == TOLD) & (np.array(ledger.arm) == best)
    if set(np.array(ledger.reward)[own]) != {worst}:
        return []
    return [
        f"Every trial of {problem.arms[best]} scored the worst value, {worst:g}. If results were "
        "cut off there, the verdict says nothing of them: state wider bounds."
    ]


def rounded_up(value: float) -> float:
    """Round up to three digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - 2) if value > 1e-300 else 1.0
    return math.ceil(value / step - 1e-9) * step
