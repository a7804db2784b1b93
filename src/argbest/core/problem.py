"""A problem: class, noise, eps, delta and direction."""

import copy
import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from argbest.core.arms import Arms, Bools, Floats, distinct_names, frozen
from argbest.core.assumed import as_factors, assumption_for
from argbest.core.assumption import Assumption
from argbest.core.consistency import check_numbers, check_source, held_per_round
from argbest.core.filters import filtered
from argbest.core.implicit import ImplicitClass
from argbest.core.limit import column_in, limit_texts
from argbest.core.noise import Noise, to_noise
from argbest.core.objective import (
    Objective,
    completed,
    first_outcome,
    read_objectives,
    with_formulas,
)
from argbest.core.outcome import REST, REWARD, Outcome, read_eps, read_noises
from argbest.core.outcome import Scale as Scale
from argbest.core.question import Question
from argbest.core.questions.blocks import NEEDS_BOUNDS, read_over
from argbest.core.questions.choice import OPTIONS, asked_question
from argbest.core.scores import Cells, known_scores, to_costs, to_prices
from argbest.core.setting import Setting
from argbest.core.stated_noises import other_noises, reward_noise, stated_noises
from argbest.core.table import Table, as_blocks
from argbest.core.votes import Votes, voted_on
from argbest.errors import InputError, about
from argbest.exact import Number, to_count, to_flag, to_float, to_fraction
from argbest.schema import PROBLEM

MAX_BATCH = 100_000


class Problem(Setting):
    """Find an arm within `eps` of the best, and be wrong with chance at most `delta`.

    Args:
        source: A `Table`, `Arms` or a list of names, or an implicit class.
        eps: How far from the best an arm may be and still be good, in the rewards' units. One such
            as "5%" is a share of the best: it is kept as `relative_eps`, and the attribute `eps` is
            0. It is needed unless each objective has its own.
        delta: The chance of a wrong answer that you accept. It may be 0 without noise.
        noise: A `Noise`, or "none", "bernoulli", "bounded:LO:HI", "gaussian:SD", "gaussian",
            "gaussian-equal", "variance:V" or "unknown". By default it is estimated from the table's
            replicates. With several outcomes, name each, as in
            {"reward": "bernoulli", "latency": "gaussian"}.
        assume: What is known about the means: "table", "history", "linear", "lipschitz:L",
            "unimodal", "nothing", or an `Assumption`.
        minimize: Smaller rewards are better.
        tolerance: How far, on any arm, the truth may lie from its row or shape.
        batch: How many trials run at a time.
        intercept: Whether "linear" means have a constant term.
        blocks: What paired trials share. Every arm meets them in one random order.
        cell_noise: The sd of the error in a past table's cells, or 0 if they are exact. By default
            it comes from the replicates, or else is that of one trial.
        median: Compare arms by their medians, for which no noise need be stated.
        over: "blocks" asks about the average over these very blocks. A table that has none gives
            its rows as blocks.
        known: Scores in hand under `over`, which cost nothing: a data frame with a line per block,
            {arm: {block: score}}, or (arm, block, score) triples.
        cost: What a trial is expected to cost: by arm as a list or a mapping, or by cell in the
            forms of `known`.
        top: Ask for a shortlist of this many arms, each within eps of the last true one or better.
        top_share: Ask for an arm within eps of this best share of the arms, such as 0.05.
        control: Ask for an arm that is better than this one. The answer is the control itself if
            no arm leads it by more than eps.
        above: Ask which arms have means above this value. Within eps of it, either side is right.
        limit: One or more such as "purity>=95": ask only about the arms that meet them. On a
            factor, the cost or a known column, it only leaves arms out. "purity>=95+-0.5" lets an
            answer miss it by 0.5. Factors may also be summed, as in "a+2*b<=1" or "a+b+c=100".
        per_round: One or more factors that must have one level for a whole round, such as an
            oven's temperature. The search chooses each round's.
        objective: Up to four such as "yield:max:3", "price:min:0.5" or "viscosity:1500:30": an
            outcome, its direction or the target for its mean, and its eps. Two or more ask for the
            Pareto front. The first that trials measure is the reward. One that is a known column,
            the cost or a sum of factors, as in "price=2*a+b:min:0.5", takes no trials.
        pairwise: A trial compares two arms, and its result is a win, a loss or a tie. The answer is
            an arm that no other beats in over 1/2 + eps of their votes. A table is then the chance
            that each arm beats each other.
        question: A `Question` of your own, or its spelling.

    Examples:
        >>> Problem(["red", "green"], eps=0.05, noise="bernoulli").arms
        ('red', 'green')
    """

    def __init__(
        self,
        source: Arms | ImplicitClass | Iterable[Hashable],
        *,
        eps: Number | None = None,
        delta: Number = 0.05,
        noise: Noise | str | Mapping[str, Noise | str] | Iterable[str] | None = None,
        assume: Assumption[Any] | str | None = None,
        minimize: bool = False,
        tolerance: Number = 0,
        batch: int = 1,
        intercept: bool = True,
        blocks: Iterable[Hashable] | None = None,
        cell_noise: Number | None = None,
        median: bool = False,
        over: str | None = None,
        known: Any = None,
        cost: Any = None,
        top: int | None = None,
        top_share: Number | None = None,
        control: Any = None,
        above: Number | None = None,
        limit: str | Iterable[str] | None = None,
        per_round: str | Iterable[str] | None = None,
        objective: str | Iterable[str] | None = None,
        pairwise: bool = False,
        question: Question | str | None = None,
    ) -> None:
        self.source, self.over = _as_source(source), read_over(over)
        self.pairwise = to_flag(pairwise, "pairwise") or isinstance(self.source, Votes)
        if self.pairwise:
            others = {
                "cost": cost,
                "over": over,
                "objective": objective,
                "minimize": minimize or None,
            }
            self.source, noise = voted_on(self.source, **others), noise or "bounded:0:1"
        if str(assume).strip().lower() == "factors" and isinstance(self.source, Arms):
            self.source = as_factors(self.source)
        unpaired = self.has_table and blocks is None and not self.source.blocks
        if self.over and unpaired and len(self.table.scenarios) > 1:
            self.source = as_blocks(self.table)
        if self.over and self.factors and str(assume).strip().lower() != "nothing":
            bounded = to_noise(noise).bounds if isinstance(noise, str | Noise) else None
            if assume or not (self.is_listed and bounded):
                self.over = None  # A model of factors is always about these very blocks.
        if self.over and noise is None and not median:
            raise InputError(NEEDS_BOUNDS, "noise")
        self.median, self.minimize = to_flag(median, "median"), to_flag(minimize, "minimize")
        cost = self.source.cost if cost is None else cost
        other = None if assume in (None, "factors") else assume
        needs = cost, control, above, top, top_share, other
        wants_list = any(need is not None for need in needs)
        objectives = read_objectives(objective)
        self.source, cost, limits = filtered(
            self.source, cost, with_formulas(limit, objectives), control, wants_list=wants_list
        )
        self.objectives = completed(objectives, self.source, cost, eps)
        first = first_outcome(self.objectives, limits, self.source) if objectives else None
        self._take_aim(first, eps, each_has_eps=all(each.margin for each in objectives))
        self.reward_name = first.name if first else REWARD
        with about("noise"):
            self._noises = stated_noises(noise, self.source, objective, limit)
            self.noise = reward_noise(self, self._noises, self.reward_name, assume)
            noises = other_noises(self, self._noises, self.reward_name, self.objectives, limits)
        asked = {"top": top, "top_share": top_share, "control": control, "above": above}
        asked |= {"objective": self.objectives, "question": question}
        self.question = asked_question(self, limits, noises, first.name if first else None, **asked)
        self.exact_delta = to_fraction(delta, "delta", option="delta")
        self.eps, self.delta = float(self.exact_eps), float(self.exact_delta)
        target = first.target if first else None
        self.outcomes = (
            Outcome(self.reward_name, self.noise, self.minimize, self.eps, target),
            *self.question.measures,
        )
        self.tolerance = to_float(tolerance, "The tolerance", option="tolerance")
        self.cell_noise = None
        if cell_noise is not None:
            self.cell_noise = to_float(cell_noise, "The cell noise", option="cell_noise")
        self.batch = to_count(batch, "The batch size", most=MAX_BATCH, option="batch")
        self.intercept = to_flag(intercept, "intercept")
        with about("blocks"):
            self.blocks = self.source.blocks if blocks is None else distinct_names(blocks, "block")
        spelled = assume is not None and not isinstance(assume, Assumption)
        self._stated = str(assume).strip().lower() if spelled else assume
        self.assume = None if assume is None else str(self._stated)
        usual = "nothing" if self.question.learner and self.is_listed else None
        with about("assume"):
            assumed = usual if assume is None else self._stated
            self.assumption = assumption_for(self.source, assumed, paired=bool(self.blocks))
        self.question.check(self)
        check_numbers(self)
        check_source(self)
        with about("per_round"):
            self.per_round = held_per_round(self, per_round or ())
        with about("known"):
            self.known = self._known(self.source.known if known is None else known)
        with about("cost"):
            self.costs = None if cost is None else to_costs(cost, self.arms, self.blocks)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed.

        Args:
            **changes: Arguments of `Problem`, with their new values.
        """
        names = (*PROBLEM, "source", "blocks", "median", "over", "known")
        given: dict[str, Any] = {name: getattr(self, name) for name in names}
        given["assume"] = self._stated if self.means_premise else "nothing"  # Table or not.
        eps = f"{100 * self.relative_eps}%" if self.relative_eps else self.exact_eps
        given.update(eps=eps, delta=self.exact_delta, cost=self.costs)
        given |= self._asked()
        if "objective" in changes:
            given.update(eps=None, minimize=False)
        elif "eps" in changes and len(self.objectives) == 1:
            given["objective"] = str(self.objectives[0]).rpartition(":")[0]
        given["noise"] = self._noises or {REST: self.noise}
        if not given["noise"].keys() & {REST, REWARD, self.reward_name}:  # It was estimated.
            given["noise"] = {REWARD: self.noise, **self._noises}
        if changes.keys() & {"limit", "objective"}:
            stated = given | changes
            kept = {REST, REWARD, *map(column_in, limit_texts(stated.get("limit")))}
            kept |= {each.name for each in read_objectives(stated.get("objective"))}
            given["noise"] = {name: noise for name, noise in given["noise"].items() if name in kept}
        if changes.get("noise") is not None:
            new = read_noises(changes["noise"])  # One that names no outcome is the reward's.
            own = (REWARD, self.reward_name)
            gone = own if new.keys() & {REST, *own} else ()
            changes["noise"] = {k: old for k, old in given["noise"].items() if k not in gone} | new
        return Problem(**given | changes)  # type: ignore[return-value]

    @property
    def lipschitz(self) -> float | None:
        """The steepest that the means can change, if that is assumed."""
        return getattr(self.assumption, "slope", None)

    @property
    def is_approximate(self) -> bool:
        """Whether a guarantee would rest on the central limit theorem, for want of a noise."""
        unknown = any(outcome.noise.basis == "large samples" for outcome in self.outcomes)
        return unknown and not self.median

    def _blind(self) -> "Problem":
        """Return the problem as a learner may see it: without a space's hidden truth."""
        if self.factors is None or self.factors.truths is None:
            return self
        return self.replace(source=self.factors.having(truths=None))

    @functools.cached_property
    def features(self) -> Floats:
        """The arms' features: those given, or else the arms' names if they are numbers."""
        if isinstance(self.source, Arms) and self.source.features is not None:
            return self.source.features
        try:
            return frozen(np.array([[to_float(arm, "An option")] for arm in self.arms]))
        except InputError:
            raise InputError(
                f"`assume={self.kind!r}` needs the options' features. Name their columns with "
                "`features=`, or name the options by numbers, such as doses."
            ) from None

    @functools.cached_property
    def good(self) -> Bools:
        """Which arms are good in each scenario."""
        if not self.question.selects_one:
            raise InputError(
                f"This is about the best option, and does not serve {self.question.flag}."
            )
        return self.acceptable

    @functools.cached_property
    def acceptable(self) -> Bools:
        """Which arms a right answer may hold in each scenario, whatever the question."""
        return frozen(self.question.good(self))

    @functools.cached_property
    def scale(self) -> Scale:
        """Learners' units: bounded rewards lie in [0, 1]; other noise of known size has sd 1."""
        return self.outcomes[0].scale

    @property
    def prices(self) -> Floats:
        """What a pull of each arm costs beside the others: 1 on average, and never 0."""
        return to_prices(self.costs, len(self.arms))

    @property
    def has_prices(self) -> bool:
        """Whether some arms cost more than others."""
        return self.costs is not None and bool(np.ptp(self.prices))

    def own_names(self) -> list[object]:
        """Return the names that the user chose, which no rewording of a message may touch."""
        arms = self.arms if self.is_listed else ()
        scenarios = self.table.scenarios if self.has_table else ()
        factors = self.factors.factors if self.factors else ()
        levels = [name for factor in factors for name in (factor.name, *factor.labels)]
        outcomes = [*self.question.outcomes, *(each.name for each in self.objectives)]
        return [*arms, *(self.blocks or ()), *scenarios, *levels, *outcomes]

    def without_costs(self) -> "Problem":
        """Return a copy in which trials have no costs."""
        blind = copy.copy(self)
        blind.costs = None
        return blind

    def scaled_means(self) -> Floats:
        """Return a fresh copy of the table in the learners' units."""
        means = self.table.means - self.scale.offset
        means *= self.scale.factor
        return means if self.noise.bounds is None else np.clip(means, 0.0, 1.0, out=means)

    def require_assumption(self) -> None:
        """Refuse to judge the real world from a table without being told what its rows are."""
        if self.assume is None and self.assumption.basis == "rows":
            raise InputError(
                "Say what the table's rows are. `assume='table'`: the truth is one of them. "
                "`assume='history'`: they are past cases, and the truth is a new one like them."
            )

    def __repr__(self) -> str:
        eps = f"'{float(100 * self.relative_eps):g}%'" if self.relative_eps else f"{self.eps:g}"
        return (
            f"Problem({self.source!r}, assume={self.assume!r}, noise='{self.noise}', "
            f"eps={eps}, delta={self.delta:g}, minimize={self.minimize}"
            f"{', median=True' * self.median}{f', over={self.over!r}' * bool(self.over)}"
            f"{''.join(f', {k}={v!r}' for k, v in self._asked().items())})"
        )

    def _asked(self) -> dict[str, Any]:
        """Return the arguments that ask the question."""
        found = {key: value for key, value in self.question.stored().items() if key in OPTIONS}
        return found | ({"objective": [*map(str, self.objectives)]} if self.objectives else {})

    def _take_aim(self, first: Objective | None, eps: Any, *, each_has_eps: bool) -> None:
        """Set the reward's eps and direction, which are its objective's if it has one."""
        if first is None and eps is None:
            raise InputError(
                "Give `eps=`: how far from the best an option may be and still be good."
            )
        self.exact_eps, self.relative_eps = own = read_eps(str(first.margin) if first else eps)
        if first is None:
            return
        if each_has_eps and read_eps(eps or 0) not in (own, (0, 0)):
            raise InputError("Each objective has its own eps, so drop `eps=`.")
        if self.minimize and not first.minimize:
            raise InputError("Each objective has its own direction, so drop `minimize=True`.")
        self.minimize = first.minimize

    @functools.cached_property
    def stated_noises(self) -> str:
        """Every outcome's noise, as one text."""
        return " ".join(str(outcome.noise) for outcome in self.outcomes)

    def _known(self, known: Any) -> Cells | None:
        if known is not None and not self.over:
            raise InputError(
                "Known scores count toward the average over these very blocks, and are no random "
                "sample of any others. Ask about that average, with `over='blocks'`."
            )
        return (
            None if known is None else known_scores(known, self.arms, self.blocks or (), self.noise)
        )


def _as_source(source: Any) -> Arms | ImplicitClass:
    if isinstance(source, Arms | ImplicitClass):
        return source
    if isinstance(source, str):
        raise InputError(
            f"A problem needs a table or a list of options. Try read_table({source!r})."
        )
    nested = isinstance(source, list) and bool(source) and isinstance(source[0], list | np.ndarray)
    return Table(source) if nested or getattr(source, "ndim", 0) == 2 else Arms(source)


def require_problem(problem: object) -> None:
    """Refuse a bare class, which has no eps, delta or noise."""
    if not isinstance(problem, Problem):
        raise InputError(
            f"This takes a Problem, not a {type(problem).__name__}. "
            'Write, for example: Problem(table, eps=0.1, noise="none").'
        )


def require_means(problem: Problem) -> None:
    """Refuse a problem that compares medians, or whose eps is a share of the best."""
    require_problem(problem)
    if problem.median or problem.relative_eps:
        raise InputError(
            "The measures are about means and a fixed eps. Drop `median=True` and any %."
        )
    if problem.question.objectives:
        raise InputError("The measures are about one outcome's best mean. Drop `objective=`.")
    for option in problem.question.stored().keys() & set(OPTIONS):
        raise InputError(
            f"Of the measures, only gamma serves `{option}=`. `plan` gives its lower bound."
        )
