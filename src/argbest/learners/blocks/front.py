"""The front of a table's scores against objectives that are known, such as a price.

docs/proofs/fronts.md has the argument.
"""

from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.core.claim import Claim
from argbest.core.pareto import covers
from argbest.core.problem import Problem
from argbest.jit import Jitable, allocating, integers
from argbest.jit.arrays import places, ranked
from argbest.learners.blocks.board import Board
from argbest.learners.blocks.claims import ClaimSearch
from argbest.learners.elimination import ActiveSet
from argbest.learners.protocol import NO_ARM


class KnownFront(Jitable):
    """What is known settles all but one claim about the scores for each pair of arms."""

    def __init__(self, problem: Problem) -> None:
        known = [each for each in problem.objectives if each.is_known]
        values = np.array([each.upward(each.values) for each in known])
        eps = np.array([each.eps for each in known])
        near = [covers(values[[at]], values[[at]], eps[[at]]) for at in range(len(known))]
        self.covers, self.is_safe = frozen(np.all(near, axis=0)), frozen(np.any(near, axis=0))
        self.matches = frozen(covers(values, values, np.zeros(len(values))))
        self.stand_ins = integers(len(self.covers))  # By arm: the one of the answer that covers it.

    @allocating
    def follow(self, scores: Floats, eps: float) -> bool:
        """Cover the arms from the best down, to half of eps. Tell whether that has changed."""
        order, listed = ranked(scores), np.zeros(len(scores), np.bool_)
        for arm in order:
            if self.best_cover(arm, order, listed) == NO_ARM:
                pick = arm
                for other in order:  # One that is nearly as good, and cheaper, stands for more.
                    is_cheaper = self.matches[other, pick] and not self.matches[pick, other]
                    pick = other if is_cheaper and scores[other] + eps / 2 >= scores[arm] else pick
                listed[pick] = True
        changes = 0
        for arm in order:
            pick = arm if listed[arm] else self.best_cover(arm, order, listed)
            changes += pick != self.stand_ins[arm]
            self.stand_ins[arm] = pick
        return changes > 0

    def best_cover(self, arm: int, order: Ints, listed: Bools) -> int:
        """Return the first listed arm that is within eps of this one on all that is known."""
        for other in order:
            if listed[other] and self.covers[other, arm]:
                return other
        return NO_ARM

    @allocating
    def propose(self, scores: Floats, eps: float) -> Ints:
        return places(self.stand_ins == np.arange(len(scores)))

    @allocating
    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        arms = len(self.covers)
        return [
            Claim(member, arm, 0.0, True, 1 / (arms * (arms - 1)), 0, False)
            for member in answer
            for arm in range(arms)
            if arm != member and (self.stand_ins[arm] == member or not self.is_safe[member, arm])
        ]


class FrontSearch(ClaimSearch):
    """It lists its claims anew whenever an arm's stand-in changes."""

    judge_claims = allocating(ClaimSearch.judge)

    def __init__(self, board: Board, problem: Problem, costs: Floats) -> None:
        super().__init__(board, problem, costs)
        arms = len(costs)
        self.rule: Any = KnownFront(problem)
        self.sharers, self.unproven = max(arms - 1, 1), ActiveSet(arms * arms)
        self.ahead, self.behind = integers(2, arms * arms)
        self.allowed, self.log_risks = np.zeros((2, arms * arms))

    @allocating
    def judge(self, scored: int) -> None:
        self.judge_claims(NO_ARM if self.rule.follow(self.board.estimates, self.eps) else scored)
