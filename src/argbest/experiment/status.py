"""Where a study stands."""

import dataclasses
import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from argbest.core.arms import Bools
from argbest.core.problem import Problem
from argbest.engine.verdict import too_near
from argbest.errors import listed
from argbest.experiment.conclusion import (
    APPROXIMATE,
    MOST_NAMED,
    Conclusion,
    ending,
    is_withdrawn,
    room,
)
from argbest.experiment.experiment import Trial
from argbest.experiment.trade_off import Choice, TradeOff, best_for
from argbest.inference.ranks import ranks
from argbest.learners.protocol import Guarantee
from argbest.results import (
    Parts,
    Result,
    columns,
    confidence,
    counted,
    markdown_text,
    paragraph,
    roughly,
    significant,
)

if TYPE_CHECKING:
    from argbest.learners.factors.insight import Insight

_ARMS_SHOWN = 20
_STUCK = 30  # Trials of an unsettled arm. Until then, more trials are better advice than a slack.
_CAUTIOUS = (
    "An option can be ruled out and still have rank 1 in its range, because the ranks must hold "
    "for every pair of options at once."
)


@dataclass(frozen=True)
class ArmStatus(Result):
    """An arm's trials in the evidence, their average, and an interval for its mean.

    Under `--median` both are about its median.
    Under `--over blocks` both are about its full average, and `known` counts its scores that were
    in hand. Under `history` the model also has an estimate and its sd, for untried arms too.

    `lift` is its mean less the control's, or with paired trials less the leader's. Where arms met
    different blocks or periods, `estimate` is adjusted for that, and `average` is the plain one.
    `share` is its part of the next period's trials, in a study that takes totals. `outcomes` has
    an `estimate` and an `interval` for each outcome that a limit is on.

    In an A/B test, `relative_lift` is the lift as a share of the control's mean. Each of the
    `outcomes` has one too, and both have a `relative_lift_interval`.

    `rank_interval` has the best and the worst place that it can have, from 1. These hold for all
    arms at once. No arm is shown to beat one whose `tier` is 1, and one of a later tier is beaten
    by one of the tier before.
    """

    arm: Any
    trials: int
    estimate: float | None
    interval: tuple[float, float]
    ruled_out: bool
    model_estimate: float | None = None
    model_sd: float | None = None
    known: int = 0
    lift: float | None = None
    lift_interval: tuple[float, float] | None = None
    share: float | None = None
    average: float | None = None
    outcomes: dict[str, Any] | None = None
    rank_interval: tuple[int, int] | None = None
    tier: int | None = None
    relative_lift: float | None = None
    relative_lift_interval: tuple[float, float] | None = None


def with_ranks(arms: list[ArmStatus], beats: Bools) -> list[ArmStatus]:
    """Add ranks and tiers, given where `beats[i, j]` shows arm i to be better than arm j."""
    return [
        dataclasses.replace(arm, rank_interval=rank.interval, tier=rank.tier)
        for arm, rank in zip(arms, ranks(beats), strict=True)
    ]


@dataclass(frozen=True)
class Status(Result):
    """Where a study stands.

    Attributes:
        state: "running", "certified", "stopped" (with no guarantee), "misfit" or "exhausted".
        best: The verdict's arm, or the leader.
        guarantee: The verdict's guarantee. While the study runs, the one that it would have.
        told: The trials with a result, those failed or held back included.
        pending: The trials that await a result.
        failed: The trials that scored the worst value.
        abandoned: The trials that were dropped.
        held_back: The results that wait behind a missing one.
        earlier: The measurements that were not asked for.
        budget: The cap on trials, if any.
        remaining: A forecast of the trials left, if one was asked for and could be made.
        remaining_is_floor: Whether more than that are likely.
        within: How far `best` can be from the best, by the verdict or the intervals.
        statement: The guarantee and its assumptions, in words.
        learner: The learner's name.
        arms: For each `arm`, its `trials`, `estimate` and `interval`, and if it is `ruled_out`.
        scenarios_ruled_out: The table's rows that the results contradict.
        pending_trials: The pending trials themselves.
        warnings: What the checks found, such as why the guarantee was withdrawn.
        answer: The answer as a list of arms.
        guide_only: The results from before a restart, as for a new noise. They are among `told`,
            and guide the sampling, but are no evidence.
        unsettled: The arms that matter, and are not yet known to meet the limits or to miss one.
        left_out: From `analyze`: the lines and columns that were not used, and why.
        next_step: From a final analysis that leaves the question open: the arms to `keep`, and
            about how many `trials` of each a new study needs, if that can be told.
        front: With objectives, the answer's `points` and the steps between them. Its `best_for`
            chooses one for a limit.
        known: How many scores were in hand.
        cost: What was spent, pending trials included, if the problem has costs.
        cost_budget: The cap on that, if any.
        unit: That of the results, if it is known.
        chance_good: Under `factors`, the calibrated chance that the answer is good enough.
        how_sure: Likewise that chance, `within` and `remaining`, in words.
        predicted: Likewise the model's best arms, each as `Study.predict` gives it.
        factors: Likewise each factor's `name`, its `importance` as a share of the predictions'
            variance, and for its `levels` each `level`, its `effect` and an `interval` for that.
            Under `over`, they come from the arms' own estimates.
        cross_validation: Likewise how well each of the tried `settings` is predicted from the
            others: the share of variance `explained`, the typical `error`, how many are `covered`
            by their intervals, and a `statement` on whether to trust the model.
    """

    state: str
    best: Any
    guarantee: Guarantee
    told: int
    pending: int
    failed: int
    abandoned: int
    held_back: int
    earlier: int
    budget: int | None
    remaining: int | None
    remaining_is_floor: bool
    within: float | None
    statement: str
    learner: str
    arms: list[ArmStatus]
    scenarios_ruled_out: list[Any]
    pending_trials: list[Trial]
    warnings: list[str]
    _problem: Problem = dataclasses.field(compare=False)
    _brief: bool = False
    answer: list[Any] = dataclasses.field(default_factory=list)
    known: int = 0
    cost: float | None = None
    cost_budget: float | None = None
    predicted: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    factors: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    guide_only: int = 0
    unsettled: list[Any] = dataclasses.field(default_factory=list)
    left_out: list[str] = dataclasses.field(default_factory=list)
    next_step: dict[str, Any] | None = None
    chance_good: float | None = None
    how_sure: str = ""
    unit: str | None = None
    cross_validation: dict[str, Any] | None = None
    front: TradeOff | None = None
    _collected: bool = False
    _is_begun: bool = False  # Whether the study of `next_step` has been started.
    _labels: Any = None  # A study's names and units.
    _changed: dict[str, str] = dataclasses.field(default_factory=dict)  # "added" or "dropped".
    _insight: "Insight | None" = dataclasses.field(default=None, compare=False, repr=False)

    def headline(self) -> str:
        """Say in one line what to do, and how many trials there have been."""
        leader = self._leader(self._named) * (self.state == "running")
        caveat = APPROXIMATE * ((self.state, self.guarantee) == ("certified", "approximate"))
        said = [f"{self._title(self._named)}.", leader, caveat, f"Trials: {self._tally()}"]
        return " ".join(filter(None, said))

    def best_for(self, limit: str | Iterable[str]) -> Choice:
        """Return the best option of the `front` within limits on the objectives.

        Args:
            limit: One or more such as "price<=5".
        """
        return best_for(self.front, limit)

    def briefly(self) -> "Status":
        """Return the same status, which prints only a few lines while the study runs."""
        return dataclasses.replace(self, _brief=True)

    def body(self) -> str:
        if self._brief and self.state == "running":
            return str(self._parts())
        return "\n\n".join([str(self._parts()), *self._details(), *self._remarks()])

    def _details(self) -> list[str]:
        parts = self._trade_off()
        if any(arm.estimate is not None or arm.model_sd is not None for arm in self.arms):
            parts.append(self._table())
        if self.factors:
            parts.append(f"What each factor does:\n{self._levels()}")
        if self.scenarios_ruled_out:
            out = self.scenarios_ruled_out
            of = f"{len(out):,} of {counted(len(self._problem.table.scenarios), 'scenario')}"
            parts.append(paragraph(f"Ruled out, {of}: {listed(out)}."))
        return parts

    def to_markdown(self) -> str:
        """Return the answer, its guarantee, the table and the warnings in Markdown."""
        header = [*self._header(), ""]
        lines = [(*self._cells(arm), self._mark(arm)) for arm in self._ranked()[:_ARMS_SHOWN]]
        rows = [header, ["---", *["--:"] * (len(header) - 2), "---"], *lines]
        table = "\n".join(f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
        more = [f"And {len(self.arms) - len(lines):,} more."] * (len(self.arms) > len(lines))
        warnings = [f"Warning: {each}" for each in self.warnings if each not in self.statement]
        title, said = self._parts()
        top = [title, *(f"{label}: {text}" for label, text in said.items())]
        rest = [*more, *self.left_out, *warnings]
        return "\n\n".join([*map(markdown_text, top), table, *map(markdown_text, rest)])

    def _parts(self) -> Parts:
        found = self._conclusion(self._named)
        if self._brief and self.state == "running":
            found = found._replace(promise="", assumes="")
        return found.parts(self._tally() + self._budget() * (self.state == "running"))

    def _conclusion(self, names: list[Any]) -> Conclusion:
        """Word the answer, with these names for its options."""
        found = Conclusion.of(self._title(names), self.statement)
        found = found.beside_a_chance() if self.chance_good is not None else found
        if self.state != "running":
            sure = [self.how_sure, found.sure, *self._outscored()]
        elif self._collected or self.guarantee == "none":  # The statement is about the leader.
            sure = [self._leader(names), self.how_sure, found.sure]
        else:
            bound = room(self._problem, self.within, self.unit) * bool(names)
            sure = [self._leader(names), self.how_sure or bound]
            found = found._replace(promise=found.sure)
        return found._replace(sure=" ".join(filter(None, sure)))

    def _title(self, names: list[Any]) -> str:
        if self.state != "running":
            return ending(self._problem, self.state, names)
        if is_withdrawn(self.statement):
            return "Check before you go on: the results contradict what was assumed"
        if self.next_step:
            return "Go on with a new study: these results do not settle it"
        batch = self._problem.batch
        if self.remaining and not (self._shares or self.how_sure):
            count = math.ceil(self.remaining / batch)
            size = "over" if self.remaining_is_floor else "about"
            return (
                f"Go on: run {size} {roughly(count, 'more round' if batch > 1 else 'more trial')}"
            )
        if self._collected:
            return "Go on: these results do not settle it"
        if self.pending:
            return f"Go on: {counted(self.pending, 'trial')} to run and enter"
        if not self.told + self.earlier + self.known:
            return "Start: run the first trials"
        return f"Go on: run another {'period' if self._shares else 'round'}"

    def _leader(self, names: list[Any]) -> str:
        role = "Leading" if self._problem.question.selects_one else "Best guess"
        return f"{role} so far: {listed(names, MOST_NAMED)}." * bool(names)

    def _tally(self) -> str:
        """Count the trials, as in "8 done, 2 pending"."""
        counts = [f"{self.told:,} done"]
        counts[0] += f" ({self.guide_only:,} only as a guide)" * bool(self.guide_only)
        counts += [f"{self.pending:,} pending"] * bool(self.pending)
        counts += [counted(self.earlier, "earlier measurement")] * bool(self.earlier)
        counts += [counted(self.known, "known score")] * bool(self.known)
        return ", ".join(counts + [f"costing {self.cost or 0:,.6g}"] * bool(self.cost)) + "."

    def _trade_off(self) -> list[str]:
        return [self.front.body()] if self.front and len(self.front.objectives) > 1 else []

    def _remarks(self) -> list[str]:
        tried = [arm.trials for arm in self.arms if arm.arm in self.unsettled]
        early = self.state == "running" and max(tried, default=0) < _STUCK
        remarks = [too_near(self._problem, self.unsettled, early=early)] if self.unsettled else []
        out = (arm for arm in self.arms if arm.ruled_out and not self._was_dropped(arm))
        remarks += [_CAUTIOUS] * (self._tiers and any(arm.tier == 1 for arm in out))
        if self.next_step:
            budget = f" Its budget is {self.remaining:,} trials." if self.remaining else ""
            begin = budget if self._is_begun else " To begin it, give `start=`."
            remarks.append(_next_step(self._problem, **self.next_step) + begin)
        remarks += [" ".join(self.left_out)] * bool(self.left_out)
        remarks += [f"Pending: {listed(self.pending_trials, 8)}."] * bool(self.pending_trials)
        return [*map(paragraph, remarks)]

    def _levels(self) -> str:
        lines = []
        for factor in self.factors:
            own = [factor["name"], f"{factor['importance']:.0%}"]
            for level in sorted(
                factor["levels"], key=lambda x: x["effect"], reverse=not self._minimize
            ):
                low, high = (f"{end:+.3g}" for end in level["interval"])
                ends = "exact" if low == high else f"{low} to {high}"
                lines.append([*own, level["level"] or "-", f"{level['effect']:+.3g}", ends])
                own = ["", ""]
        return columns(
            ["factor", "importance", "level", "effect", "its interval"], lines, align="<><>>"
        )

    @property
    def _named(self) -> list[Any]:
        """The answer's arms, as a sentence names them."""
        return self.answer

    @property
    def _confidence(self) -> str:
        return confidence(self._problem.delta)

    @property
    def _minimize(self) -> bool:
        return self._problem.minimize

    def _budget(self) -> str:
        budget = "" if self.budget is None else f" The budget is {counted(self.budget, 'trial')}."
        return budget + (
            "" if self.cost_budget is None else f" The budget is {self.cost_budget:,.6g}."
        )

    def _ranked(self) -> list[ArmStatus]:
        sign = 1 if self._minimize else -1

        def place(arm: ArmStatus) -> tuple[bool, bool, float]:
            value = arm.model_estimate if self._is_modelled() else arm.estimate
            return str(arm.arm) not in self._answer_names, value is None, sign * (value or 0)

        return sorted(self.arms, key=place)

    def _is_modelled(self) -> bool:
        return bool(self.arms) and self.arms[0].model_estimate is not None

    def _has(self, name: str) -> bool:
        return any(getattr(arm, name) is not None for arm in self.arms)

    def _header(self) -> list[str]:
        model = ["model's estimate"] * self._is_modelled()
        counts = ["trials", "known"][: 1 + bool(self.known)]
        base = "the leader" if self._problem.question.control is None else "the control"
        lift = [f"against {base}", "its interval"] * self._lifts
        lift += ["relative"] * self._relatives + ["next share"] * self._shares
        own = [
            *["average"] * self._adjusts,
            self._statistic,
            f"{self._confidence} interval",
            *model,
        ]
        return ["option", *counts, *own, *lift, *self._outcomes, *["rank", "tier"] * self._tiers]

    @functools.cached_property
    def _tiers(self) -> bool:
        """Whether the ranks say enough to be shown."""
        is_plain = len(self.arms) > 2 and not self._is_modelled()
        return is_plain and any((arm.tier or 1) > 1 for arm in self.arms)

    @functools.cached_property
    def _adjusts(self) -> bool:
        return self._has("average")

    @property
    def _statistic(self) -> str:
        """What the arms' estimates are called."""
        name = "adjusted mean" if self._adjusts else self._problem.question.statistic
        name += f" {self._problem.reward_name}" * bool(self._problem.objectives)
        return f"{name} ({self.unit})" if self.unit else name

    @functools.cached_property
    def _outcomes(self) -> tuple[str, ...]:
        return self._problem.question.outcomes if self._has("outcomes") else ()

    @functools.cached_property
    def _lifts(self) -> bool:
        return self._has("lift")

    @functools.cached_property
    def _relatives(self) -> bool:
        return self._has("relative_lift")

    @functools.cached_property
    def _shares(self) -> bool:
        return self._has("share")

    def _cells(self, arm: ArmStatus) -> tuple[Any, ...]:
        counts = [f"{arm.trials:,}", f"{arm.known:,}"][: 1 + bool(self.known)]
        lift = ["-", "-"] * self._lifts
        if arm.lift is not None:
            ends = " to ".join(significant(end, 3, "+") for end in arm.lift_interval or [math.inf])
            lift = [significant(arm.lift, 3, "+"), "-" if "inf" in ends else ends]
        lift += [_relative(arm)] * self._relatives
        shown = rounded(arm)[: None if self._is_modelled() else 2]
        plain = arm if arm.average is None else dataclasses.replace(arm, estimate=arm.average)
        shown = rounded(plain)[: self._adjusts] + shown
        others = [_beside(arm, name) for name in self._outcomes]
        others += [rank_text(arm), str(arm.tier)] * self._tiers
        return arm.arm, *counts, *shown, *lift, *[f"{arm.share or 0:.0%}"] * self._shares, *others

    def _mark(self, arm: ArmStatus) -> str:
        if str(arm.arm) not in self._answer_names:
            return "dropped" if self._was_dropped(arm) else "ruled out" * arm.ruled_out
        mark = "chosen" if self.state == "certified" else "leader"
        question = self._problem.question
        return mark if question.selects_one or question.control is not None else "answer"

    @functools.cached_property
    def _estimate_of_best(self) -> float | None:
        return next((arm.estimate for arm in self.arms if arm.arm == self.best), None)

    def _lead(self, arm: ArmStatus) -> float:
        """Return how much better it has done than the best, or 0 if other things count too."""
        own, problem = self._estimate_of_best, self._problem
        if arm.estimate is None or own is None or self._was_dropped(arm):
            return 0.0
        is_plain = problem.question.selects_one and not problem.pairwise
        return (own - arm.estimate if self._minimize else arm.estimate - own) * is_plain

    def _outscored(self) -> list[str]:
        """Explain a verdict whose answer does not have the best figure in the table."""
        if self.state != "certified" or self._is_modelled() or not self.arms:
            return []
        if (lead := self._lead(rival := max(self.arms, key=self._lead))) <= 0:
            return []
        said = (
            f"{rival.arm} has done better so far, by {lead:.2g}. The verdict is that {self.best} "
            "is good enough, and not that it is the very best."
        )
        doubt = " That lead is more than you allowed. It may be chance: more trials would tell."
        return [said + doubt * (lead > self._problem.eps and not self._problem.relative_eps)]

    def _was_dropped(self, arm: ArmStatus) -> bool:
        return self._changed.get(str(arm.arm)) == "dropped"

    @functools.cached_property
    def _answer_names(self) -> set[str]:
        return set(map(str, self.answer))

    def _table(self) -> str:
        ranked = [
            arm
            for arm in self._ranked()
            if arm.estimate is not None or arm.arm == self.best or self._is_modelled()
        ]
        lines = [(*self._cells(arm), self._mark(arm)) for arm in ranked[:_ARMS_SHOWN]]
        header = [*self._header(), ""]
        more = len(ranked) - len(lines)
        rest = f"\n  and {more:,} more; `to_dict()` lists them" if more else ""
        if untried := len(self.arms) - len(ranked):
            rest += f"\n  and {counted(untried, 'option')} with no result that counts"
        return columns(header, lines, align="<".ljust(len(header) - 1, ">") + "<") + rest


def _next_step(problem: Problem, keep: list[Any], trials: list[int] | None) -> str:
    """Word the shortlist, with each arm's trials."""
    if trials is None:
        return f"For a new study, keep {listed(keep, 40)}."
    is_exacting = not (problem.eps or problem.relative_eps or problem.objectives)
    each = [f"{arm} ({count:,})" for arm, count in zip(keep, trials, strict=True)]
    return (
        f"A new study of {counted(len(keep), 'option')} should settle it, with about this many "
        f"{'blocks' if problem.blocks else 'trials'} each: {listed(each, 40)}."
        f"{' A margin, `eps=`, would need fewer.' * is_exacting}"
    )


def rank_text(arm: ArmStatus) -> str:
    """Write the places that an arm can have."""
    return " to ".join(map(str, dict.fromkeys(arm.rank_interval or "-")))


def _relative(arm: ArmStatus) -> str:
    if arm.relative_lift is None:
        return "-"
    low, high = arm.relative_lift_interval or (-1, math.inf)
    return f"{arm.relative_lift:+.1%}" + f" ({low:+.1%} to {high:+.1%})" * math.isfinite(high)


def _beside(arm: ArmStatus, outcome: str) -> str:
    """Write another outcome's average and interval."""
    if not arm.outcomes:
        return "-"
    own = dataclasses.replace(arm, **{"relative_lift": None} | arm.outcomes[outcome])
    mean, ends, *_ = rounded(own)
    if own.relative_lift is not None:
        return f"{mean}, {_relative(own)}"
    return mean if ends in ("-", f"{mean} to {mean}") else f"{mean} ({ends})"


def rounded(arm: ArmStatus) -> tuple[str, ...]:
    """Write the average, the interval and any model's estimate, with the digits they deserve."""
    model = []
    if arm.model_estimate is not None and arm.model_sd is not None:
        model.append(f"{significant(arm.model_estimate, 4)} +/- {significant(arm.model_sd, 2)}")
    if arm.estimate is None:
        return "-", "-", *model
    low, high = arm.interval
    size = max(abs(low), abs(high))
    digits = 3 + max(0, int(math.log10(size / (high - low)))) if 0 < high - low < math.inf else 6
    mean, below, above = (f"{float(f'{x:.{digits}g}'):,.12g}" for x in (arm.estimate, low, high))
    return mean, f"{below} to {above}" if math.isfinite(size) else "-", *model
