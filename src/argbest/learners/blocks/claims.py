"""A shortlist, a control or a threshold over a table of scores: prove the answer's claims.

docs/proofs/blocks.md has the argument.
"""

import math

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO
from argbest.core.problem import Problem
from argbest.core.questions.rules import Rule
from argbest.jit import allocating, argmax, flags, integers, lanes, overwrite, summed
from argbest.jit.arrays import places
from argbest.learners.blocks.board import Board
from argbest.learners.blocks.search import (
    LEADER_SHARE,
    LEADER_WORTH,
    LEAST_NEED,
    OPTIMISM,
    RIVAL_SHARE,
    ROUNDING,
    Search,
)
from argbest.learners.blocks.wager import UPPER
from argbest.learners.elimination import ActiveSet
from argbest.learners.protocol import NO_ARM, RUNNING

_STRICT = -ROUNDING / 4  # A claim that eps does not ease must hold by more than rounding.


class ClaimSearch(Search):
    """It takes the answer that the estimates suggest, and scores the arms of its weakest claim."""

    def __init__(self, board: Board, problem: Problem, costs: Floats) -> None:
        super().__init__(board, problem.scale.length(problem.eps), costs)
        arms, rule = len(costs), Rule(problem.question)
        rule.threshold = rule.sign * float(problem.scale.inward(rule.threshold))
        # In so many of the claims that could mislead, one and the same arm is behind.
        self.rule, self.sharers = rule, max(arms - rule.count, 1) if rule.is_shortlist() else 1
        self.answer, self.chosen = flags(2, arms)  # The latter leaves out guesses with no score.
        room = max(rule.count * (arms - rule.count), arms)
        self.ahead, self.behind = integers(2, room)
        self.allowed = np.zeros(room)  # The most by which the arm behind may lead.
        self.log_risks = np.zeros(room)
        self.unproven = ActiveSet(room)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        weakest, least = -1, math.inf
        self.board.errors(self.errors, True)
        for claim in self.unproven.arms():
            ahead, behind = self.ahead[claim], self.behind[claim]
            room = self.room(claim) - self.luck(ahead) - self.luck(behind)
            if room < least and (self.is_open(ahead) or self.is_open(behind)):
                weakest, least = claim, room
        if weakest < 0:
            return NO_ARM, 0
        return self.ahead[weakest] if self.favours_ahead(weakest) else self.behind[weakest], 1

    def favours_ahead(self, claim: int) -> bool:
        """Score the arm ahead if it has had less than its share, unless the other may pass it."""
        ahead, behind, evidence = self.ahead[claim], self.behind[claim], self.board.evidence
        if not (self.is_open(ahead) and self.is_open(behind)):
            return self.is_open(ahead)
        may_pass = self.estimate(behind) + self.luck(behind) > self.estimate(ahead) + self.luck(
            ahead
        )
        goal = self.estimate(ahead) + self.allowed[claim]
        if may_pass and evidence.upper(behind, evidence.threshold - self.idle(claim)) > goal:
            return False
        others = 0.0
        for each in self.unproven.arms():
            others += self.effort(self.behind[each]) if self.ahead[each] == ahead else 0.0
        return self.effort(ahead) <= min(self.sharers, LEADER_WORTH) * others

    @allocating
    def judge(self, scored: int) -> None:
        answer, unproven, size = np.empty(len(self.answer), np.bool_), self.unproven, 0
        answer[:] = False
        for arm in self.rule.propose(self.board.estimates, self.eps + ROUNDING):
            answer[arm] = True
        changes = 0
        for arm in lanes(len(answer)):
            changes += summed(answer[arm] != self.answer[arm])
        if is_new := changes > 0 or scored == NO_ARM:
            self.take_up(answer)
        for claim in unproven.arms():
            has_news = is_new or scored in (self.ahead[claim], self.behind[claim])
            if not (has_news and self.most_lead(claim) <= self.allowed[claim]):
                unproven.members[size] = claim
                size += 1
        unproven.size = size
        for arm in lanes(len(answer)):
            self.chosen[arm] = answer[arm] & ((self.board.evidence.scored[arm] > 0) | (size == 0))
        self.best = argmax(self.chosen)
        self.ending = RUNNING if size else self.best

    @allocating
    def take_up(self, answer: Bools) -> None:
        """List the claims of a new answer."""
        overwrite(self.answer, answer)
        self.unproven.size = 0
        for claim in self.rule.claims(places(answer), places(~answer)):
            at = self.unproven.size
            self.ahead[at], self.behind[at] = claim.ahead, claim.behind
            self.allowed[at] = (self.eps + ROUNDING if claim.eased else _STRICT) - claim.bar
            self.log_risks[at] = math.log(claim.risk)
            self.unproven.add(at)

    def most_lead(self, claim: int) -> float:
        """Return the most by which the evidence lets a claim's arm behind lead its arm ahead."""
        ahead, behind, evidence = self.ahead[claim], self.behind[claim], self.board.evidence
        if ahead == ZERO:
            return evidence.upper(behind, evidence.threshold - self.log_risks[claim])
        if behind == ZERO:
            return -evidence.lower(ahead, evidence.threshold - self.log_risks[claim])
        return evidence.lead(behind, ahead, self.idle(claim), self.seed_money(claim))

    def seed_money(self, claim: int) -> float:
        """Return the starting log-wealth of the lower bet alone, and again beside the upper."""
        return self.log_risks[claim] - math.log(self.sharers + 2)

    def idle(self, claim: int) -> float:
        """Return that of the upper bet alone, from all the claims that share it."""
        return self.seed_money(claim) + 2 * math.log(self.sharers)

    def is_ahead(self, arm: int) -> bool:
        return self.tightest(self.ahead, arm) >= 0

    def aim(self, bet: int, arm: int) -> tuple[float, float]:
        """An arm aims at its share of a claim's room, or at all that the other has left it."""
        evidence, claim = (
            self.board.evidence,
            self.tightest(self.behind if bet == UPPER else self.ahead, arm),
        )
        if claim < 0:
            return 0.0, evidence.threshold
        ahead, behind, lead = self.ahead[claim], self.behind[claim], self.room(claim)
        nats = evidence.threshold - self.log_risks[claim]
        if min(ahead, behind) != ZERO and bet == UPPER:
            least = evidence.lower(ahead, evidence.threshold - self.seed_money(claim))
            lead = max(RIVAL_SHARE * lead, lead - self.estimate(ahead) + least)
            nats = evidence.lacking(arm, self.estimate(arm) + lead) - self.idle(claim)
            nats = min(max(nats, LEAST_NEED), evidence.threshold - self.idle(claim))
        elif min(ahead, behind) != ZERO:
            most = evidence.upper(behind, evidence.threshold - self.idle(claim))
            lead = max(LEADER_SHARE * lead, lead + self.estimate(behind) - most)
            nats = max(self.idle(claim) - self.seed_money(claim), evidence.threshold / 2)
        return lead, nats

    def tightest(self, sides: Ints, arm: int) -> int:
        """Return the unproven claim with least room that has this arm on this side, or -1."""
        found = -1
        for claim in self.unproven.arms():
            if sides[claim] == arm and (found < 0 or self.room(claim) < self.room(found)):
                found = claim
        return found

    def room(self, claim: int) -> float:
        """Return by how much a claim seems to hold."""
        lead = self.estimate(self.ahead[claim]) - self.estimate(self.behind[claim])
        return lead + self.allowed[claim]

    def estimate(self, arm: int) -> float:
        return 0.0 if arm == ZERO else self.board.estimates[arm]

    def luck(self, arm: int) -> float:
        return 0.0 if arm == ZERO else OPTIMISM * self.errors[arm]

    def is_open(self, arm: int) -> bool:
        return arm != ZERO and self.board.left[arm] > 0
