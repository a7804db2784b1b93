"""Answer any question by proving the claims that its answer rests on, assuming nothing.

It works in rounds. After each, it takes the answer that the averages suggest, and pulls the arms
whose claims are still open. docs/proofs/questions.md has the argument.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from argbest.core.arms import NO_ARM, Bools, Floats, Ints, frozen
from argbest.core.limit import Limit
from argbest.core.outcome import Outcome
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_ARMS
from argbest.core.trial import Observation
from argbest.errors import InputError
from argbest.inference.contrasts import Cells, resized
from argbest.inference.wealth import Bets, Layout
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, Prepared, Recipe
from argbest.learners.questions.matching import Matching
from argbest.learners.questions.rounds import GROWTH, STATE, Contest, Terms

_MOST_PULLS = 10**13
_FIRST_ROOM = 8
_PATIENCE = 20_000  # Trials of an arm that is too near a limit, at the least.
_OF_TOTALS = (
    "Totals must come from trials assigned to the options at random, in numbers that did not "
    "depend on that period's own results."
)
_OF_CHANGES = (
    "This covers the options and margin as they now are, whyever they were changed. Before the "
    "first change, the study had its own chance of {:g} to certify wrongly."
)
_COUNTS = ("asked", "seen", "wanted", "open", "unsettled", "chosen", "state")
_TALLIES = ("counts", "gaps", "sums", "scatter", "powers", "done")


class GrowingContest:
    """A contest whose cells grow with its results, and that takes their other outcomes too."""

    takes_observations = True

    def __init__(self, problem: Problem, contest: Contest) -> None:
        self.contest, self._scales = contest, [each.scale for each in problem.outcomes[1:]]
        self._matching = Matching(contest.cells.concurrent)

    def __getattr__(self, name: str) -> Any:
        if name not in ("select", "verdict", "leader", "chosen", "open"):
            raise AttributeError(name)
        return getattr(self.contest, name)

    @property
    def closing_arm(self) -> int:
        """The arm that must end a round of trials, so that the others are compared within it."""
        return self.contest.cells.concurrent

    def unsettled(self) -> Bools:
        """Mark the arms that matter, and are not yet known to meet the limits or to miss one."""
        return self.contest.unsettled

    @property
    def unmatched(self) -> int:
        """How many results had no trial of the control beside them, and were left out."""
        return self._matching.unmatched

    def begin(self, rng: np.random.Generator) -> None:
        self._matching = Matching(self.closing_arm)
        self.contest.begin(rng)

    def reserve(self, arm: int, count: int) -> None:
        self.contest.reserve(arm, count)
        if self.closing_arm != NO_ARM:
            self._matching.pending.extend([arm] * count)

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        """A failed trial has no other outcomes, so the limits are judged without it."""
        result, matching = Observation.of(total), self._matching
        others = zip(self._scales, result.outcomes or [math.nan] * len(self._scales), strict=True)
        reward = math.nan if result.status == "lost" else float(result.reward)
        totals = (reward, *(scale.inward_sum(value, count) for scale, value in others))
        if self.closing_arm == NO_ARM:
            self._take(arm, totals, count)
            return
        for own, values in (ready := matching.take((arm, totals))):
            self._take(own, values, count)
        if not matching.held and not (matching.is_orderly and ready):
            self._recount()

    def _take(self, arm: int, totals: tuple[float, ...], count: int) -> None:
        cells = self.contest.cells
        if (needed := cells.done[arm] + 2) > cells.counts.shape[1]:
            self.contest = self.contest._replace(cells=resized(cells, 2 * needed))
        self.contest.totals[:] = totals
        self.contest.observe(arm, totals[0], count)

    def _recount(self) -> None:
        """Forget the trials that were asked for and then left out."""
        contest, state = self.contest, self.contest.state[0]
        contest.asked[:], asked = contest.seen, state["asked"]
        for arm in self._matching.pending:
            contest.reserve(arm, 1)
        state["asked"] = asked

    def preallocated(self, pulls: int) -> Any:
        """Return a twin that can be compiled, with room for so many pulls of each arm."""
        if self._scales:
            return self
        terms = self.contest.terms
        room = len(terms.ends) or min(terms.most, pulls)
        return self.contest._replace(cells=resized(self.contest.cells, room + 1))

    def save(self) -> dict[str, Any]:
        """Only the cells that are in use are saved."""
        cells = resized(self.contest.cells, int(self.contest.cells.done.max()) + 2)
        own = {name: getattr(self.contest, name) for name in _COUNTS}
        return own | {name: getattr(cells, name) for name in _TALLIES} | self._matching.save()

    def load(self, saved: dict[str, Any]) -> None:
        cells = self.contest.cells._replace(**{name: saved[name].copy() for name in _TALLIES})
        own = {name: saved[name].copy() for name in _COUNTS}
        self.contest = self.contest._replace(cells=cells, **own)
        self._matching.load(saved)


def contest_of(learner: Any) -> Contest | None:
    """Return the contest that a learner is or holds."""
    found = getattr(learner, "contest", learner)
    return found if isinstance(found, Contest) else None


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
    if arms > MAX_ARMS and not exact:
        raise InputError(
            f"With noise and no model, this compares up to {MAX_ARMS:,} options, not {arms:,}. Use "
            "fewer, or `assume='factors'`."
        )
    concurrent = NO_ARM if control is None or paired or exact or room else control
    late = bool(changes) and concurrent == NO_ARM and (paired or not exact)
    ends = np.zeros(0, dtype=np.int64) if paired or exact or room or late else _growing()
    summed = all((n.is_normal and not n.is_approximate) or n.is_binary for n in noises)
    most = room or len(problem.blocks or ()) or (1 if exact else _MOST_PULLS)
    terms = _terms(problem, changes, ends, most, len(ends) > 0 and summed and concurrent == NO_ARM)
    # Pairing leaves no repeats to check a stated sd against, so it is not relied on.
    trusted = [noise.across_blocks() if problem.blocks else noise for noise in noises]
    margins = [outcome.scale.length(outcome.eps) for outcome in problem.outcomes]
    if changes:  # The stakes must not follow an eps or a slack that was chosen later.
        margins = [problem.scale.length(changes["eps"]), *[0.0] * (len(margins) - 1)]
    rows = arms if concurrent == NO_ARM else 2 * arms
    since = _since(arms, changes["added"] if changes and late else [], paired)
    room = room or (2 if exact and not paired else _FIRST_ROOM + int(since.max(initial=0)))
    cells = Cells.start(
        problem.outcomes, rows, room, Bets.of(trusted, margins, layout), problem.delta
    )
    return Contest(
        problem.question.rule,
        terms,
        cells._replace(since=since, paired=paired, concurrent=concurrent),
        asked=np.zeros(rows, dtype=np.int64),
        seen=np.zeros(rows, dtype=np.int64),
        wanted=np.zeros(rows, dtype=np.int64),
        open=np.zeros(arms, dtype=np.bool_),
        unsettled=np.zeros(arms, dtype=np.bool_),
        chosen=np.zeros(arms, dtype=np.bool_),
        totals=np.zeros(len(noises)),
        state=np.zeros(1, STATE),
    )


def prepare(problem: Problem, *, changes: Any = None, totals: bool = False) -> Prepared:
    """`changes` has the first `eps`, the `dropped` arms, and the turns at each `added` one."""
    question = problem.question
    if not (isinstance(changes, dict | None) and isinstance(totals, bool)):
        raise InputError("The contest's options are set by studies. Leave them out.", "learner")
    if not question.is_claimed:
        raise InputError("The learner contest compares means in a population.", "learner")
    alone = question.threshold is not None or problem.relative_eps
    for outcome in problem.outcomes[0 if alone else 1 :] if problem.blocks else ():
        if outcome.noise.is_heavy:
            raise InputError(
                f"This question needs each option's own mean {outcome.name}, and `noise=` variance "
                "leaves out the blocks' own effects. State bounds, or `noise='gaussian'`."
            )
    contest = start(problem, "periods" if totals else "trials", changes=changes)
    settings = {key: value for key, value in (("changes", changes), ("totals", totals)) if value}
    notes = [_OF_TOTALS] * totals + [_OF_CHANGES.format(problem.delta)] * bool(changes)
    guarantee: Any = "approximate" if contest.cells.bets.approximate.any() else "proven"
    learner: Any = GrowingContest(problem, contest)
    return Prepared(learner, guarantee, settings=settings, notes=tuple(notes))


def _growing() -> Ints:
    ends = [1]
    while ends[-1] < _MOST_PULLS:
        ends.append(max(ends[-1] + 1, round(ends[-1] * GROWTH)))
    return np.array(ends)


def _terms(
    problem: Problem, changes: dict[str, Any] | None, ends: Ints, most: int, whole: bool
) -> Terms:
    question, arms = problem.question, len(problem.arms)
    pairs = zip(question.limits, question.measures, strict=True)
    limits = np.array(
        [
            (own.side, own.value, outcome.eps, _patience(problem, own, outcome))
            for own, outcome in pairs
        ]
    ).reshape(-1, 4)
    surety, active = -math.log(problem.delta or 1e-300), np.ones(arms, dtype=np.bool_)
    shares = np.full(arms, math.log(arms * (arms + 1) * (2 if len(limits) else 1)))
    if changes:
        active[changes["dropped"]] = False
        shares = _log_shares(arms, len(changes["added"]), len(limits))
    if problem.factors is not None:
        active &= problem.factors.open
    return Terms(
        eps=problem.eps,
        share=float(problem.relative_eps),
        control=NO_ARM if question.control is None else question.control,
        compares=question.threshold is None,
        limits=frozen(limits),
        surety=surety,
        levels=frozen(surety + shares),
        trusts_risks=not changes,
        active=frozen(active),
        batch=problem.batch,
        whole=whole,
        ends=frozen(ends),
        most=most,
    )


def _patience(problem: Problem, limit: Limit, outcome: Outcome) -> float:
    """Return the trials after which an arm is too near a limit. A slack settles every arm.

    By then a rate is known to 1% of the limit, and the reward's mean to a tenth of eps.
    """
    if outcome.eps:
        return math.inf
    precision = problem.scale.length(problem.eps) if problem.noise.spread else 0.0
    place = outcome.scale.inward(limit.value) if outcome.noise.bounds else 0.5
    return max(_PATIENCE / 2 / max(min(place, 1 - place), 1e-4), 100 / (precision or 1) ** 2)


def _log_shares(arms: int, added: int, limits: int) -> Floats:
    """Split half the risk over all claims among the first arms, and half over the added ones."""
    first, late = arms - added, np.arange(1, added + 1)
    alone = 2 * (1 + limits)  # An arm's claims that need no other arm.
    shares = 2 * late * (late + 1) * (2 * (first + late - 1) + alone)
    return np.log(np.append(np.full(first, 2 * first * (first - 1 + alone)), shares))


def _since(arms: int, added: Sequence[Sequence[int]], paired: bool) -> Ints:
    """A late arm may have been chosen for the results so far, so it meets only later ones."""
    since = np.zeros((len(added), arms), dtype=np.int64)
    for line, turns in zip(since, added, strict=True):
        line[: len(turns) + paired] = max(turns, default=0) if paired else turns
    return frozen(since)


RECIPE = Recipe(
    "proves the claims behind any answer: a shortlist, a control, a threshold or a limit",
    prepare,
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=("bounded", "gaussian", "gaussian-unknown", "variance"),
)
