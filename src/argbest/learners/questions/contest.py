"""Answer any question by proving the claims that its answer rests on, assuming nothing.

It works in rounds. After each, it takes the answer that the averages suggest, and pulls the arms
whose claims are still open. docs/proofs/questions.md has the argument.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import NO_ARM, Ints, frozen
from argbest.core.problem import Problem
from argbest.core.questions.front import LEAST_PART
from argbest.core.questions.rules import rule_of
from argbest.core.questions.sets import MAX_ARMS
from argbest.core.trial import Observation
from argbest.errors import InputError
from argbest.inference.asymptotic import PeriodCells
from argbest.inference.contrasts import Cells
from argbest.inference.finite import FiniteCells
from argbest.inference.wealth import Bets, Layout
from argbest.learners.base import Wrapper
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, Prepared, Recipe
from argbest.learners.questions.front_contest import FrontContest
from argbest.learners.questions.matching import Matching
from argbest.learners.questions.rounds import Contest
from argbest.learners.questions.terms import MOST_PULLS, Terms

_FIRST_ROOM = 8
_MOST_FOR_A_FRONT = 10_000  # Arms. Each is compared only with those of the answer.
_OF_TOTALS = (
    "Totals must come from trials assigned to the options at random, in numbers that did not "
    "depend on that period's own results."
)
_OF_CHANGES = (
    "This covers the options and margin as they now are, whyever they were changed. Before the "
    "first change, the study had its own chance of {:g} to certify wrongly."
)


class LiveContest(Wrapper):
    """A contest that takes each result's other outcomes too, and matches it with a control's."""

    takes_observations = True

    def __init__(self, problem: Problem, contest: Contest) -> None:
        self.inner, self._scales = contest, tuple(each.scale for each in problem.outcomes[1:])
        self._matching = Matching(contest.cells.concurrent)

    def __getattr__(self, name: str) -> Any:
        if name not in ("chosen", "open", "unsettled"):
            raise AttributeError(name)
        return getattr(self.inner, name)

    @property
    def closing_arm(self) -> int:
        """The arm that must end a round of trials, so that the others are compared within it."""
        return self.inner.cells.concurrent

    @property
    def unmatched(self) -> int:
        """How many results had no trial of the control beside them, and were left out."""
        return self._matching.unmatched

    def allow_for_failures(self, score: float) -> None:
        """Under an unknown noise, any arm may yet fail with this score, in the learner's units."""
        if self.inner.cells.bets.approximate[0]:
            self.inner.cells.worst = score

    def begin(self, rng: np.random.Generator) -> None:
        self._matching = Matching(self.closing_arm)
        self.inner.begin(rng)

    def reserve(self, arm: int, count: int) -> None:
        self.inner.reserve(arm, count)
        if self.closing_arm != NO_ARM:
            self._matching.pending.extend([arm] * count)

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        """A failed trial has no other outcomes, so the limits are judged without it."""
        result, matching = Observation.of(total), self._matching
        others = zip(self._scales, result.outcomes or [math.nan] * len(self._scales), strict=True)
        reward = math.nan if result.status == "lost" else float(result.reward)
        totals = (reward, *(scale.inward_sum(value, count) for scale, value in others))
        totals += (float(result.status == "failed"),)
        if isinstance(self.inner, FrontContest):
            totals = self.inner.gather(arm, totals, count)
        if not totals:
            return
        if self.closing_arm == NO_ARM:
            self._take(arm, totals, count)
            return
        for own, values in (ready := matching.take((arm, totals))):
            self._take(own, values, count)
        if not matching.held and not (matching.is_orderly and ready):
            self._recount()

    def _take(self, arm: int, totals: tuple[float, ...], count: int) -> None:
        """The last of the `totals` says whether the trial failed.

        A failure's score is a known bound, and no sign of a long tail. So it counts in the mean
        and the variance, but as an average result in the skewness. `Cells.evidence` makes up for
        that by allowing for a few more failures.
        """
        powers = self.inner.cells.powers[0, arm]
        if math.isnan(powers[0]) and not totals[-1]:  # Only failures came before.
            powers[0] = totals[0]
        before = powers.copy()
        self.inner.totals[:] = totals[:-1]
        self.inner.observe(arm, totals[0], count)
        if totals[-1] and powers[1] > before[1]:
            powers[0] = before[0] if before[1] else math.nan
            powers[1:] = before[1:] + (before[2] / max(before[1], 1)) ** np.arange(4)

    def _recount(self) -> None:
        """Forget the trials that were asked for and then left out."""
        contest = self.inner
        contest.asked[:], asked = contest.seen, contest.all_asked
        for arm in self._matching.pending:
            contest.reserve(arm, 1)
        contest.all_asked = asked

    @property
    def for_simulation(self) -> Any:
        """The learner to simulate. Its own rounds need no matching, so the bare one can compile."""
        return self if self._scales else self.inner


def contest_of(learner: Any) -> Contest | None:
    """Return the contest that a learner is or holds."""
    found = getattr(learner, "inner", learner)
    return found if isinstance(found, Contest) else None


def require_few_arms(problem: Problem) -> None:
    """Refuse more arms than a contest can compare."""
    arms, most = len(problem.arms), _MOST_FOR_A_FRONT if problem.question.objectives else MAX_ARMS
    if arms > most and not all(outcome.noise.is_exact for outcome in problem.outcomes):
        raise InputError(
            f"With noise and no model, this compares up to {most:,} options, not {arms:,}. Use "
            "fewer, or `assume='factors'`."
        )


def start(
    problem: Problem,
    layout: Layout = "trials",
    *,
    room: int | None = None,
    changes: dict[str, Any] | None = None,
) -> Contest:
    """Lay out a contest: a live one, or with `room` for so many cells of results in hand.

    `changes` is what `prepare` takes for a study whose arms or eps were amended.
    """
    arms, control = len(problem.arms), problem.question.control
    noises = [outcome.noise for outcome in problem.outcomes]
    exact, paired = all(n.is_exact for n in noises), bool(problem.blocks) or layout != "trials"
    require_few_arms(problem)
    concurrent = NO_ARM if control is None or paired or exact or room else control
    late = bool(changes) and concurrent == NO_ARM and (paired or not exact)
    grows = not (paired or exact or room or late)
    summed = all(n.shape in ("normal", "binary") and n.basis != "large samples" for n in noises)
    most = room or len(problem.blocks or ()) or (1 if exact else MOST_PULLS)
    terms = Terms(
        problem, changes, most, grows=grows, whole=grows and summed and concurrent == NO_ARM
    )
    # Pairing leaves no repeats to check a stated sd against, so it is not relied on.
    trusted = [noise.across_blocks() if problem.blocks else noise for noise in noises]
    margins = [outcome.scale.length(outcome.eps) for outcome in problem.outcomes]
    if changes:  # The stakes must not follow an eps or a slack that was chosen later.
        margins = [problem.scale.length(changes["eps"]), *[0.0] * (len(margins) - 1)]
    parts = (1.0 if outcome.target is None else LEAST_PART for outcome in problem.outcomes)
    margins = [margin * part for margin, part in zip(margins, parts, strict=True)]
    since = _since(arms, changes["added"] if changes and late else [], paired)
    is_live, room = (
        not room,
        room or (2 if exact and not paired else _FIRST_ROOM + int(since.max(initial=0))),
    )
    kind = FiniteCells if problem.over else Cells
    bets = Bets(trusted, margins, layout)
    if is_live or layout == "trials":
        cells = kind(problem, room, bets, concurrent)
    else:
        cells = PeriodCells(problem, room, bets, margins)
    cells.since, cells.paired = since, paired
    if problem.question.objectives:
        return FrontContest(problem, terms, cells, is_live=is_live)
    return Contest(rule_of(problem.question), terms, cells)


def prepare(problem: Problem, *, changes: Any = None, totals: bool = False) -> Prepared:
    """`changes` has the first `eps`, the `dropped` arms, and the turns at each `added` one."""
    question = problem.question
    if not (isinstance(changes, dict | None) and isinstance(totals, bool)):
        raise InputError("The contest's options are set by studies. Leave them out.", "learner")
    if question.objectives and problem.known is not None:
        raise InputError(
            "Scores in hand, as from `known=` or a resumed search, count toward a front only if "
            "one objective is measured, and it has no target."
        )
    if question.rule is None and not question.objectives:
        raise InputError("The learner contest compares means in a population.", "learner")
    alone = question.threshold is not None or problem.relative_eps
    for at, outcome in enumerate(problem.outcomes if problem.blocks else ()):
        is_own = alone or outcome.target is not None or 0 < at <= len(question.limits)
        if is_own and outcome.noise.shape == "heavy":
            raise InputError(
                f"This question needs each option's own mean {outcome.name}, and `noise=` variance "
                "leaves out the blocks' own effects. State bounds, or `noise='gaussian'`."
            )
    contest = start(problem, "periods" if totals else "trials", changes=changes)
    settings = {key: value for key, value in (("changes", changes), ("totals", totals)) if value}
    notes = [_OF_TOTALS] * totals + [_OF_CHANGES.format(problem.delta)] * bool(changes)
    guarantee: Any = "approximate" if contest.cells.bets.approximate.any() else "proven"
    learner: Any = LiveContest(problem, contest)
    return Prepared(learner, guarantee, settings=settings, notes=tuple(notes))


def _since(arms: int, added: Sequence[Sequence[int]], paired: bool) -> Ints:
    """A late arm may have been chosen for the results so far, so it meets only later ones."""
    since = np.zeros((len(added), arms), dtype=np.int64)
    for line, turns in zip(since, added, strict=True):
        line[: len(turns) + paired] = max(turns, default=0) if paired else turns
    return frozen(since)


RECIPE = Recipe(
    "proves the claims behind any answer: a shortlist, a control, a threshold, a limit or a front",
    prepare,
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=("bounded", "gaussian", "gaussian-unknown", "variance"),
)
