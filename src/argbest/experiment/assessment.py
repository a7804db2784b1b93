"""What an experiment shows so far. Every status and every verdict is taken from here."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from argbest.assumptions.table import possible_rows
from argbest.core.arms import Bools, Ints
from argbest.core.outcome import REWARD
from argbest.core.question import Answer
from argbest.core.rounding import reaches
from argbest.core.sample import Estimates, Sample
from argbest.engine.verdict import (
    Promise,
    Ruling,
    ran_out,
    rounded_up,
    rule,
    why_untried,
)
from argbest.experiment import cautions
from argbest.experiment.comparison import Comparison
from argbest.experiment.experiment import Experiment
from argbest.experiment.forecast import Forecast, forecast
from argbest.experiment.ledger import FAILED, TOLD
from argbest.experiment.refutation import objection
from argbest.experiment.status import ArmStatus, Status, with_ranks
from argbest.experiment.trade_off import TradeOff, trade_off
from argbest.inference.intervals import estimate, estimate_table
from argbest.inference.main_effects import main_effects
from argbest.learners.questions.bounds import trials_to_go
from argbest.learners.questions.ranking import beats
from argbest.results import confidence

_MOST_RANKED = 1000


class Assessment:
    """Each part is worked out when first needed, so a verdict alone costs no intervals."""

    most_paired = 50
    """The most arms to rank by a test of each pair."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.problem = experiment, experiment.problem
        self.ledger, self.evidence = experiment.ledger, experiment.evidence
        self.known = experiment.known_scores()
        self.arms, self.rewards = self.evidence.results()
        self.has_results = bool(len(self.arms) or len(self.known.arms) or self.evidence.totals())

    @cached_property
    def answer(self) -> Answer:
        """The verdict or the leader, before the checks."""
        if (verdict := self.ledger.answer) is not None:
            return verdict
        arms = self.experiment.policy().judge.answer().arms if self.has_results else ()
        return Answer(self.evidence.state, arms)

    @cached_property
    def learners_view(self) -> dict[str, Any]:
        """What the learner has ruled out, and its own estimates."""
        return self.ledger.verdict or self.experiment.learners_view()

    @cached_property
    def sample(self) -> Sample:
        """The results to check."""
        return self.experiment.sample()

    @cached_property
    def comparison(self) -> Comparison | None:
        """The arms' direct comparison, if there is one."""
        return Comparison.of(self.experiment) if self.has_results else None

    @cached_property
    def estimates(self) -> Estimates:
        """Each arm's estimate and interval."""
        problem, known, scores = self.problem, self.known, self.learners_view.get("scores")
        if scores or len(known.arms):
            cells = np.append(self.arms, known.arms), np.append(self.rewards, known.values)
            found = estimate_table(problem, *cells, scores)
        else:
            stopped = np.isin(self.evidence.trials(), list(self.ledger.stopped))
            found = estimate(problem, self.arms, self.rewards, stopped=stopped)
        comparison = self.comparison
        return found if comparison is None else comparison.estimates(self.answer.arms, found)

    def counts(self) -> Ints:
        """Count the results that are evidence, by arm."""
        return np.bincount(self.arms, minlength=len(self.experiment.arms))

    def promise(self) -> tuple[Promise, list[str]]:
        """Return what the answer may claim if it passes the checks, and any remarks on that."""
        experiment, verdict = self.experiment, self.ledger.verdict
        if verdict is not None:
            return Promise(*(verdict[key] for key in Promise._fields if key in verdict)), []
        promise = experiment.promise()
        if shortage := cautions.budget_shortage(experiment):
            promise = promise._replace(guarantee="none", statement=shortage)
        return promise, []

    def faults(self) -> list[str]:
        """Give the reasons against the guarantee that the usual checks do not find."""
        experiment = self.experiment
        found = [cautions.failures_pay(experiment), objection(experiment), *experiment.faults()]
        return [reason for reason in found if reason]

    @cached_property
    def _faults(self) -> list[str]:
        return self.faults()

    @cached_property
    def ruling(self) -> Ruling:
        """The answer after the checks. They also judge a verdict that an older release stored."""
        promise, remarks = self.promise()
        ruling = rule(
            self.problem,
            self.answer,
            promise,
            self.sample,
            counts=self.counts(),
            estimates=self._for_a_guess,
            faults=self._faults,
            known=self.known,
        )
        return ruling._replace(warnings=[*ruling.warnings, *remarks, *self.ledger.withdrawn])

    def _for_a_guess(self) -> Estimates:
        if self.has_results or not self.ledger.restarts:
            return self.estimates
        guides = self.experiment.sample(guides_too=True)
        return estimate(self.problem, guides.arms, guides.rewards)

    @cached_property
    def model(self) -> Sequence[Sequence[float]] | None:
        """Each arm's mean and sd by the learner's model, if it has one that still stands."""
        return self.learners_view.get("model") if self.ruling.trusts_means else None

    @cached_property
    def statement(self) -> str:
        """The guarantee and its assumptions, in words."""
        statement, best = self.ruling.statement, self.ruling.answer.arm
        if best is None or best in self.arms or not self.model:
            return statement
        if self.experiment.problem.factors is not None:
            return f"{statement} It is judged by a result that was measured just beside it."
        if best in self.experiment.sample(guides_too=True).arms:
            return statement
        return f"{statement} {why_untried(self.experiment.arms[best], *self.model[best])}"

    def unsettled(self) -> list[Any]:
        """Name the arms that matter, and are not known to meet the limits or to miss one."""
        is_open = self.has_results and self.answer.state in ("running", "exhausted")
        if not (self.problem.question.limits and is_open):
            return []
        return [self.experiment.arms[arm] for arm in self.experiment.policy().judge.unsettled()]

    @cached_property
    def chance_good(self) -> float | None:
        """The calibrated chance that the answer is good, if the learner's model has one."""
        return None

    def how_sure(self) -> str:
        """Put that chance in words, with `within` and the trials to go."""
        return ""

    @cached_property
    def within(self) -> float:
        """The most by which the answer can miss, by the verdict or by the intervals."""
        problem, ruling, most = self.problem, self.ruling, self._shortfall()
        if ruling.answer.state == "certified" and ruling.guarantee in ("proven", "approximate"):
            arms = ruling.answer.arms
            if problem.question.bounded(arms) == arms and not problem.relative_eps:
                margins = (each.eps for each in problem.question.objectives if each.eps)
                return min(most, next(margins, problem.eps))
        return most

    def _shortfall(self) -> float:
        problem, answer = self.problem, self.ruling.answer
        if not self.ruling.trusts_noise:
            return math.inf
        if self.comparison is not None:
            return self.comparison.within(answer.arms)
        if answer.arm is None or not problem.is_listed:
            return math.inf
        most = problem.question.shortfall(problem, self.estimates, answer.arms)
        if self._trusts_rows() and (rows := possible_rows(problem, self.estimates)).any():
            means = problem.table.means[rows] * (-1 if problem.minimize else 1)
            gaps = means.max(axis=1) - means[:, answer.arm]
            most = min(most, float(gaps.max()) + 2 * problem.tolerance)
        return most

    def _trusts_rows(self) -> bool:
        plain = self.problem.question.selects_one
        return self.problem.assumption.basis == "rows" and self.ruling.trusts_means and plain

    def bound(self) -> str:
        """Put `within` in words."""
        problem, question = self.problem, self.problem.question
        if math.isinf(self.within):
            return "Too little is known to say how far from the best it may be."
        about = "about " * (self.ruling.guarantee == "approximate")
        rows = "the truth is one of the table's rows and " * self._trusts_rows()
        return (
            f"With {about}{confidence(problem.delta)} confidence "
            f"{question.short_by(rounded_up(self.within))}, "
            f"provided that {rows}{question.premise(problem)}."
        )

    def report(self) -> str:
        """Return a status's statement. Where no answer was certified, it says what is known."""
        if self.answer.state != "exhausted":
            return self.statement
        claim = self.bound()
        if self.ledger.verdict is None:
            return f"{claim} {cautions.RAISE_BUDGET}"
        if exact := ran_out(self.problem, self.sample, self.ruling.answer):
            return f"{claim} {exact[1]}"
        if self.sample.blocks is not None:
            return f"{claim} The blocks have run out."
        return f"{claim} The search has nothing left to ask."

    def ruled_out(self) -> tuple[set[int], list[int]]:
        """Return the arms and rows that are out, by the learner's word or else the intervals'."""
        problem, ruling, found = self.problem, self.ruling, self.estimates
        if not ruling.trusts_noise:
            return set(), []
        arms, rows = self.learners_view.get("arms_out"), self.learners_view.get("rows_out")
        if arms is None or not ruling.trusts_means:
            low, high = found.upward(problem.minimize)
            several = not problem.question.selects_one or problem.assumption.basis == "model"
            arms = [] if several else np.flatnonzero(high < low.max(initial=-np.inf)).tolist()
        if problem.assumption.basis == "rows" and rows is None:
            rows = np.flatnonzero(~possible_rows(problem, found)).tolist()
        if self._trusts_rows() and not problem.tolerance:
            left = np.delete(problem.good, rows or [], axis=0)
            arms = np.flatnonzero(~left.any(axis=0)).tolist() if len(left) else arms
        return set(arms) - set(ruling.answer.arms), rows or []

    @cached_property
    def is_sound(self) -> bool:
        """Whether nothing casts doubt on the intervals."""
        return self.ruling.trusts_noise and not self._faults

    def beats(self) -> Bools | None:
        """Mark where the row's arm is shown to beat the column's, for all pairs at once."""
        problem, size = self.problem, len(self.experiment.arms)
        most = _MOST_RANKED if self.comparison is None else self.most_paired
        if not (self.has_results and size <= most and not problem.objectives and self.is_sound):
            return None
        if self.comparison is not None:
            return beats(self.comparison.contest, self.rank_level())
        if problem.blocks and not (problem.median or problem.noise.bounds):
            return None  # An arm's own interval would have to allow for the blocks' effects.
        low, high = self.estimates.upward(problem.minimize)
        return ~reaches(high[None], low[:, None])

    def rank_level(self) -> float:
        """Return the evidence that shows one arm to beat another, among all such claims."""
        assert self.comparison is not None
        terms, size = self.comparison.contest.terms, len(self.experiment.arms)
        pairs = terms.surety + math.log(max(size * (size - 1), 1))
        return pairs if terms.trusts_risks else float(terms.levels.max())

    def effects(self) -> list[dict[str, Any]]:
        """Give each factor's effect, if the arms are combinations and share a test set."""
        has_them = self.problem.over and self.is_sound
        return main_effects(self.problem, self.estimates) if has_them else []

    def keeps_split(self) -> bool:
        """Return whether further trials will be shared out as those so far were."""
        return False

    def outlook(self) -> Forecast | None:
        """Estimate how many trials are left."""
        problem, ruling = self.problem, self.ruling
        if not (self.answer.state == "running" and ruling.trusts_noise and ruling.trusts_means):
            return None
        if self.experiment.repeat_due() is not None:
            return Forecast(1, False)
        if self.comparison is not None and self.comparison.judges:
            contest, arms = self.comparison.contest, ruling.answer.arms
            trials = trials_to_go(contest, arms, keeps_split=self.keeps_split())
            return None if trials is None else Forecast(trials, False)
        if problem.factors is None and not (
            problem.question.outcomes or problem.question.objectives
        ):
            return forecast(self.experiment, self.estimates)
        return None

    def warnings(self) -> list[str]:
        """Give the checks' findings, and then what else the user should know."""
        more = cautions.about_results(self.experiment, self.ruling.answer.arm, self.estimates)
        return [*self.ruling.warnings, *more]

    def findings(self) -> dict[str, Any]:
        """Return the fields that this kind of evidence adds to a status and to a verdict."""
        return {}

    def front(self, lines: Sequence[ArmStatus] = ()) -> TradeOff | None:
        """Return the answer as a front, if there are objectives. `lines` saves making them anew."""
        if not self.problem.question.objectives:
            return None
        answer, closed = self.ruling.answer.arms, np.flatnonzero(self.experiment.closed_arms())
        return trade_off(self.problem, lines or self._lines(set()), answer, closed)

    def shares(self) -> dict[Any, float]:
        """Return each arm's share of the next period, if there is to be one."""
        return {}

    def status(self, *, forecast: bool = False) -> Status:
        """Put it all together."""
        experiment, problem, ledger = self.experiment, self.problem, self.ledger
        names, answer = experiment.arms, self.ruling.answer
        outlook = self.outlook() if forecast else None
        arms_out, rows_out = self.ruled_out()
        failed = ledger.status.count(FAILED)
        told = ledger.status.count(TOLD) + failed
        in_totals = sum(total[2] for total in ledger.totals.values())
        counting = sum(total[2] for total in self.evidence.totals())
        lines, order = self._lines(arms_out), self.beats()
        return Status(
            state=answer.state,
            best=None if answer.arm is None else names[answer.arm],
            answer=[names[arm] for arm in answer.arms],
            guarantee=self.ruling.guarantee,
            told=told + in_totals,
            pending=len(ledger.workers),
            failed=failed,
            abandoned=len(ledger.arm) - told - len(ledger.workers),
            held_back=self.evidence.held_back(),
            earlier=len(ledger.earlier_arm),
            budget=ledger.budget,
            remaining=None if outlook is None else int(outlook.trials),
            remaining_is_floor=outlook is not None and bool(outlook.is_floor),
            within=self.within if math.isfinite(self.within) else None,
            statement=self.report(),
            learner=ledger.learner["name"],
            arms=lines if order is None else with_ranks(lines, order),
            factors=self.effects(),
            front=self.front(lines),
            scenarios_ruled_out=[problem.table.scenarios[row] for row in rows_out],
            pending_trials=[experiment.trial(trial) for trial in ledger.workers],
            warnings=self.warnings(),
            guide_only=len(self.evidence.guides()) + in_totals - counting,
            unsettled=self.unsettled(),
            chance_good=self.chance_good,
            unit=ledger.notes.get("units", {}).get(REWARD),
            known=len(self.known.arms),
            cost=ledger.paid if problem.costs is not None or ledger.paid else None,
            cost_budget=ledger.cost_budget,
            _problem=problem,
            _changed=self._changed(),
        )

    def _changed(self) -> dict[str, str]:
        names, changes = self.experiment.arms, self.ledger.changes
        words = {change["arm"]: "added" for change in changes if change["kind"] == "add_arm"}
        words |= dict.fromkeys(np.flatnonzero(self.experiment.closed_arms()).tolist(), "dropped")
        return {str(names[arm]): word for arm, word in words.items()} if changes else {}

    def _lines(self, out: set[int]) -> list[ArmStatus]:
        names, model, shares = self.experiment.arms, self.model, self.shares()
        out = out | set(np.flatnonzero(self.experiment.closed_arms()).tolist())
        in_hand = np.bincount(self.known.arms, minlength=len(names)).tolist()
        columns = zip(names, *(column.tolist() for column in self.estimates), strict=True)
        lines = [
            ArmStatus(
                name,
                trials - in_hand[arm],
                mean if trials else None,
                (low, high),
                arm in out,
                model[arm][0] if model else None,
                model[arm][1] if model else None,
                known=in_hand[arm],
                share=shares.get(name),
            )
            for arm, (name, trials, mean, _, low, high) in enumerate(columns)
        ]
        comparison = self.comparison
        return lines if comparison is None else comparison.completed(lines, self.ruling.answer)
