"""What a log of votes shows. The order of its lines makes no difference.

A pair's votes within a block count as one result, so the answer is about the population of blocks,
and needs many of them. `user="none"` asks about only the prompts and voters in the log. If the
sides were clearly not random, the guarantee stands only if no side is favoured and the answer also
wins with both sides weighted equally. `final=True` narrows only the averages and ranks. A study
that goes on from a log counts its votes in a shuffled order.
"""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.pairs import Pair
from argbest.core.problem import Problem
from argbest.core.question import Answer
from argbest.core.sample import Sample
from argbest.core.votes import Votes
from argbest.errors import InputError
from argbest.experiment.status import Status
from argbest.experiment.vote_assessment import VoteAssessment
from argbest.inference.vote_checks import by_block, has_uneven_sides, shared_by
from argbest.inference.win_rates import SCORES, both_sides, is_above, lower_bound, tally_by_side
from argbest.studies.analysis.collected import Analysis, Collected
from argbest.studies.analysis.strata import NO_COLUMN
from argbest.studies.study import Study, Where
from argbest.workflows.choose import prepare

_COLLECTED = (
    "No side may have favoured an option, and no vote may have been left out for its result. "
    "Average win rates and ranks need that the pairs were chosen without regard to the votes."
)
_GROUPED = (
    "Votes with the same {!r} agree more than independent ones would, so that column is taken as "
    "the block. To count every line, for an answer about only those in the log, give `user='none'`."
)


def analyze_votes(
    log: Any, start: Where | None, options: dict[str, Any], final: bool, user: str | None
) -> Status:
    """Answer a question from a log, and start a study that goes on from it if one is wanted."""
    if not isinstance(log, Votes):
        raise InputError(
            "This needs a log of votes, read with `pairwise=True`. Name its two columns of options "
            "with `arm=`, and the winner's with `value=`."
        )
    if user not in (None, NO_COLUMN):
        raise InputError("Name a column of voters or prompts with `block=`. Drop `user=`.")
    log.require_connected()
    notes = []
    if column := None if user else shared_by(log):
        log, notes = log.grouped_by(column), [_GROUPED.format(column)]
    analysis = VoteAnalysis(Problem(log, **options), log, final)
    status = analysis.summary(log.left_out, notes)
    if start is not None:
        if log.blocks or final:
            said = "With votes, `start=` cannot be combined with blocks or `final=True`."
            raise InputError(" ".join([said, *notes]))
        if analysis.is_uneven:
            raise InputError("A study cannot start from votes whose sides were not random.")
        _start(start, analysis.problem, log)
    return dataclasses.replace(status, told=len(log.ballots.score))


def _start(where: Where, problem: Problem, log: Votes) -> None:
    """A log that has the winner first gets random sides."""
    left, right, scores = (own[np.lexsort(log.ballots[:3])] for own in log.ballots[:3])
    swapped = (np.random.default_rng(0).random(len(scores)) < 0.5) & (not log.has_sides)
    votes, names = np.where(swapped, [right, left, 1 - scores], [left, right, scores]), log.arms
    with Study.create(where, problem) as study:
        pairs = [(Pair(names[int(one)], names[int(other)]), score) for one, other, score in votes.T]
        study.add_earlier(pairs, as_evidence=True)


class VoteAnalysis(VoteAssessment, Analysis):
    """The votes of one pair in one block count as a single result: their average."""

    def __init__(self, problem: Problem, log: Votes, final: bool) -> None:
        none, size = np.zeros(0, dtype=np.int64), len(problem.arms)
        sample = Sample(problem.arms, none, none, np.zeros(0))
        (prepared := prepare(problem)).learner.begin(np.random.default_rng(0))
        super().__init__(Collected(problem, prepared, sample, []))
        self.ballots, self._results = log.ballots, by_block(log.ballots, size)
        self.tally, self._is_final = both_sides(tally_by_side(self._results, size)), final
        self.is_uneven = bool(log.has_sides and has_uneven_sides(log.ballots, size))
        if not log.has_sides:
            self.side_bias = None

    @cached_property
    def answer(self) -> Answer:
        problem, matchups = self.problem, self.matchups
        if self._is_shortlist:
            arms = problem.question.guess(problem, self.estimates)
            is_proven = problem.question.shortfall(problem, self.estimates, arms) <= problem.eps
            return Answer("certified" if is_proven else "running", arms)
        won = is_above(self.tally, matchups.bars, matchups.risk / len(self.tally))
        is_proven = (won | ~matchups.needs).all(axis=1)
        if is_proven.any():
            return Answer("certified", (int(np.argmax(self.estimates.mean + is_proven)),))
        if matchups.cycle(self.tally):
            return Answer("misfit")
        return Answer("running", (self._learner.favourite(self.tally),))

    @property
    def proof(self) -> Floats:
        return self.tally

    def least_rates(self, arm: int) -> Floats:
        return lower_bound(self.tally[arm], self.matchups.risk / len(self.tally))

    def field_bounds(self) -> tuple[Floats, Floats]:
        """Apply Hoeffding's inequality to each block's part in an arm's average, at every size."""
        left, right, _, block = self._results
        size, counts = len(self.tally), self.tally.sum(axis=2)
        block = np.arange(len(left)) if block is None else block
        cells = np.append(block * size + left, block * size + right)
        cells, places = np.unique(cells, return_inverse=True)
        parts = np.bincount(places, np.tile(1 / counts[left, right], 2))
        votes = self.counts()
        looks = 1 if self._is_final else np.log(2) * (1 / np.log(votes + 1) - 1 / np.log(votes + 2))
        level = np.log(2 * size / (self.matchups.risk * looks))
        radius = np.sqrt(np.bincount(cells % size, parts**2, size) * level / 2)
        total = np.sum(self.tally @ SCORES / np.maximum(counts, 1e-9), axis=1)
        unmet = np.sum(self.votes == 0, axis=1) - 1
        return (total - radius) / (size - 1), (total + radius + unmet) / (size - 1)

    def notes(self) -> list[str]:
        lacking = "Some pairs that matter have few votes or none."
        return [_COLLECTED if np.isfinite(self.within) else lacking] * self.is_sound

    def outlook(self) -> None:
        return None
