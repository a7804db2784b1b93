"""The contest's rounds: which claims its answer still needs, and whom to pull for them."""

import math
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.claim import ZERO, Claim
from argbest.inference.contrasts import Cells
from argbest.jit import (
    allocating,
    argmax,
    clear,
    first_above,
    flags,
    integers,
    lanes,
    make_room,
    overwrite,
    shifted,
    summed,
)
from argbest.jit.arrays import places
from argbest.learners.base import BaseLearner
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING
from argbest.learners.questions.terms import GROWTH, Terms

_LUCK = 2.5  # Standard errors of the control's matched results that are put down to chance.


class Contest(BaseLearner):
    missing = 0  # Results that this round still lacks.
    unseen = total = all_asked = 0  # Results since the last look, all results, and all pulls.

    def __init__(self, rule: Any, terms: Terms, cells: Cells) -> None:
        """`rule` has the question's `propose` and `claims`."""
        rows, arms = len(cells.done), len(terms.active)
        self.rule, self.terms, self.cells = rule, terms, cells
        self.asked, self.seen = integers(2, rows)
        self.wanted = integers(rows)  # By the end of this round.
        self.open = flags(arms)  # Whether it is in a claim that is not proven.
        self.unsettled = flags(arms)  # Likewise, for a claim about a limit.
        self.chosen = flags(arms)
        self.pulled = flags(arms)  # Whether this round may pull it for a claim.
        self.totals = np.zeros(len(cells.sums))  # By outcome, for the next `observe`.

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        for row in range(len(self.seen)):
            # An arm that joined a paired study late has missed the first blocks.
            self.cells.done[row] = self.asked[row] = self.seen[row] = self.cells.first(row, row)
        self.look()

    @allocating
    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        """Take the least asked of the arms that the round lacks, or else of the open ones."""
        arms, control, terms, asked = len(self.open), self.cells.concurrent, self.terms, self.asked
        lacking = offered = 0
        for row in lanes(len(asked)):
            lacking += summed(asked[row] < self.wanted[row])
        turns = np.empty(arms, np.int64)
        for at in lanes(arms):
            usable = (
                asked[at] < self.wanted[at] if lacking else self.open[at] & (asked[at] < terms.most)
            )
            offered += summed(usable)
            if control != NO_ARM:  # Each arm waits for the control.
                usable = usable & (asked[at] == asked[shifted(at, arms)])
            turns[at] = terms.most - usable * (terms.most - asked[at])
        if not (lacking or offered):
            return NO_ARM, 0
        if control != NO_ARM:
            turns[control] = terms.most
        arm = int(turns.argmin())
        ends_batch = terms.batch > 1 and (self.all_asked + 1) % terms.batch == 0
        if control != NO_ARM and (turns[arm] == terms.most or ends_batch):
            return control, 1
        return arm, self.end_from(asked[arm] + 1) - asked[arm] if terms.whole else 1

    def reserve(self, arm: int, count: int) -> None:
        arms = len(self.open)
        self.asked[arm] += count
        self.all_asked += count
        if arm == self.cells.concurrent:
            for other in lanes(arms):
                matched = self.asked[arms:]
                matched[other] = np.minimum(matched[other] + count, self.asked[other])

    def observe(self, arm: int, total: float, count: int) -> None:
        """A total of NaN is a trial that was lost."""
        arms = len(self.open)
        if self.seen[arm] >= self.terms.most or self.ending != RUNNING:
            return
        if self.cells.done[arm] + 2 > self.cells.counts.shape[1]:
            make_room(self.cells)
        self.totals[0] = total
        filled = self.take(arm, count)
        if arm == self.cells.concurrent:
            for other in range(arms):
                if other != arm and self.seen[arms + other] < self.seen[other]:
                    filled = self.take(arms + other, count) or filled
        self.unseen += count
        self.total += count
        if filled and (self.missing == 0 or self.unseen >= arms + self.total // 10):
            self.look()

    def take(self, row: int, count: int) -> bool:
        """Add the latest results to a row, and return whether they fill a cell."""
        end = self.end_from(self.seen[row] + 1)
        if not math.isnan(self.totals[0]):
            self.cells.add(row, self.totals, count)
        self.missing -= min(count, max(self.wanted[row] - self.seen[row], 0))
        self.seen[row] += count
        self.cells.done[row] += self.seen[row] >= end
        return bool(self.seen[row] >= end)

    def end_from(self, pulls: int) -> int:
        """Return the first end of a cell at or after so many pulls."""
        ends, pulls = self.terms.ends, min(pulls, self.terms.most)
        return ends[first_above(ends, pulls - 1)] if len(ends) > 0 else pulls

    @allocating
    def leader(self) -> int:
        if self.ending < 0:
            self.guess(self.means())
        arm = argmax(self.chosen)
        return arm if self.chosen[arm] else NO_ARM

    @allocating
    def means(self) -> Floats:
        """Return the averages, or -inf. Paired ones are set against the most tried arm's.

        Those matched with a control are set against it only as far as chance cannot explain the
        difference, since a few of its results are a noisy guide to a drift.
        """
        cells, terms, found = self.cells, self.terms, np.empty(len(self.open))
        for arm in lanes(len(found)):
            found[arm] = (cells.done[arm] + 1) * terms.active[arm]
        base = argmax(found) if terms.control == NO_ARM else terms.control
        found[:] = -np.inf
        adjusts = terms.compares and (cells.paired or cells.concurrent != NO_ARM)
        level = cells.mean(0, base)
        chance = 0.0 if cells.concurrent == NO_ARM else _LUCK * cells.sd(base)
        for arm in range(len(found)):
            own = cells.mean(0, arm) if terms.active[arm] else np.nan
            fair = level + cells.lead(0, arm, base) if adjusts and not math.isnan(own) else np.nan
            if chance > 0 and abs(fair - own) > 0:
                luck = chance / abs(fair - own) / math.sqrt(self.seen[arm])
                fair = own + (fair - own) * (1 - min(luck, 1.0) ** 2)
            if not math.isnan(own):
                found[arm] = own if math.isnan(fair) else fair
        return found

    @allocating
    def guess(self, means: Floats) -> None:
        """Take the answer that these means suggest, among the arms that seem to meet the limits."""
        terms, eligible = self.terms, np.empty(len(means))
        overwrite(eligible, means)
        for arm in range(len(means) if len(terms.limits) else 0):
            if arm != terms.control and not self.seems_to_meet(arm):
                eligible[arm] = -np.inf
        self.chosen[:] = False
        for arm in self.rule.propose(eligible, self.margin(means, terms.control)):
            self.chosen[arm] = True

    def margin(self, means: Floats, arm: int) -> float:
        """Return about what eps is in the rewards' units, beside an arm's mean."""
        known = arm >= 0 and math.isfinite(means[arm])
        return self.terms.eps + (self.terms.share * abs(means[arm]) if known else 0.0)

    def seems_to_meet(self, arm: int) -> bool:
        """An arm that was given up on is no answer, though it may have been the right one."""
        for at in range(len(self.terms.limits)):
            side, value, slack, _, is_relative = self.terms.limits[at]
            over = self.cells.mean(at + 1, arm) - value
            if is_relative:
                over = self.cells.lead(at + 1, arm, self.terms.control)
            if side * over < -slack / 2:
                return False
            if self.unsettled[arm] and self.is_given_up(at + 1, arm):
                return False
        return True

    def is_given_up(self, outcome: int, arm: int) -> bool:
        """No number of trials can place an arm that is exactly at a limit."""
        limits = self.terms.limits
        return 0 < outcome <= len(limits) and self.seen[arm] >= limits[outcome - 1, 3]

    @allocating
    def claims(self, answer: Bools) -> list[Claim]:
        others = np.empty(len(answer), np.bool_)
        for arm in lanes(len(answer)):
            others[arm] = self.terms.active[arm] > answer[arm]
        return self.rule.claims(places(answer), places(others))

    @allocating
    def look(self) -> None:
        """Give the verdict if the answer is proven, and else set the next round."""
        terms, means = self.terms, self.means()
        untried = [arm for arm in range(len(means)) if terms.active[arm] and math.isinf(means[arm])]
        level = np.empty(len(means))
        for arm in range(len(means) if untried else 0):
            level[arm] = 0.0 if terms.active[arm] else -np.inf
        self.guess(level if untried else means)
        self.open[:], self.unsettled[:], self.wanted[:] = False, False, 0
        self.pulled[:] = True
        claims = self.claims(self.chosen)
        if len(untried) and len(claims):
            self.guess(means)
            for arm in untried:
                self.open[arm] = True
                self.want(arm)
        elif terms.control == NO_ARM:
            self.pursue(claims, means)
        else:
            self.pursue_against_control(claims, means)
        self.missing = self.unseen = 0
        for row in lanes(len(self.seen)):
            self.missing += summed(np.maximum(self.wanted[row] - self.seen[row], 0))
        if not self.open[argmax(self.open)]:
            self.ending = argmax(self.chosen)
        else:
            self.ending = RUNNING if self.missing > 0 else EXHAUSTED

    @allocating
    def pursue(self, claims: list[Claim], means: Floats) -> int:
        """Count the runs of claims of which none is proven, and pull for them."""
        start = lacking = 0
        for end in range(1, len(claims) + 1):
            if claims[end - 1].or_next and end < len(claims):
                continue
            first, start = start, end
            if end - first == 1 and self.is_wanted(claims[first]):
                continue
            proven, likely = False, 0
            for at in range(first, end):
                proven = proven or self.proves(claims[at])
            for at in range(first, first if proven or end - first == 1 else end):
                likely += self.seems_true(claims[at], means)
            last = claims[end - 1]
            blind = not likely and not self.is_given_up(last.outcome, max(last.ahead, last.behind))
            for at in range(first, first if proven else end):
                self.mark(claims[at], blind or self.seems_true(claims[at], means))
            lacking += not proven
        return lacking

    @allocating
    def pursue_against_control(self, claims: list[Claim], means: Floats) -> None:
        """While an arm seems better than the control, pull it and those that may pass it."""
        control, keeps = self.terms.control, self.chosen[self.terms.control]
        sd = self.cells.sd(control) + self.margin(means, control)
        hopes, kept = np.empty(len(means)), np.empty(len(means), np.bool_)
        for arm in lanes(len(means)):
            hopes[arm] = means[arm] + sd * np.sqrt(
                self.terms.surety / np.maximum(self.seen[arm], 1)
            )
        leader = argmax(means) if keeps else argmax(self.chosen)
        for arm in range(len(means)):
            kept[arm] = arm == control
            self.pulled[arm] = control in (arm, leader) or hopes[arm] >= hopes[leader]
        if not keeps and self.pursue(self.claims(kept), means) == 0:
            overwrite(self.chosen, kept)
        elif self.pursue(claims, means) == 0:
            self.open[:], self.unsettled[:] = False, False
        elif self.wanted[argmax(self.wanted)] == 0:
            self.pulled[:] = True
            self.pursue(claims, means)

    def level(self, claim: Claim) -> float:
        """Return the log of the wealth that proves a claim."""
        if claim.risk > 0 and self.terms.trusts_risks:
            return math.log(1 / claim.risk) + self.terms.surety
        return self.terms.levels[max(claim.ahead, claim.behind)]

    def proves(self, claim: Claim) -> bool:
        """An eps in percent is a share of the bar, the control's mean, or else that of `behind`."""
        terms, cells, level = self.terms, self.cells, self.level(claim)
        ahead, behind, bar = claim.ahead, claim.behind, claim.bar
        if not claim.eased or terms.share == 0 or min(ahead, behind) == ZERO:
            bar -= terms.eps + terms.share * abs(bar) if claim.eased else 0.0
            return cells.evidence(claim.outcome, ahead, behind, 1.0, bar) >= level
        signed = cells.mean(claim.outcome, terms.control if ahead == terms.control else behind)
        share = math.copysign(terms.share, signed)  # The claim with either sign implies it.
        scale = 1 + share if ahead == terms.control else 1.0
        ratio = 1 / scale if ahead == terms.control else 1 - share
        wealth = cells.evidence(claim.outcome, ahead, behind, ratio, bar / scale)
        return wealth >= level + math.log(2)

    def seems_true(self, claim: Claim, means: Floats) -> bool:
        lead = self.cells.lead(claim.outcome, claim.ahead, claim.behind)
        eps = self.margin(means, max(claim.ahead, claim.behind)) / 2 if claim.eased else 0.0
        return not lead + eps < claim.bar

    def is_wanted(self, claim: Claim) -> bool:
        """Whether both arms are to be pulled in any case, and no other answer is being weighed."""
        if min(claim.ahead, claim.behind) == ZERO or self.terms.control != NO_ARM:
            return False
        return self.wanted[claim.ahead] > 0 and self.wanted[claim.behind] > 0

    def mark(self, claim: Claim, pulls: bool) -> None:
        """Note that a claim is not proven, and perhaps pull for it."""
        arm, other = max(claim.ahead, claim.behind), min(claim.ahead, claim.behind)
        if arm == self.terms.control and other != ZERO:  # A control is held to no limit.
            arm, other = other, arm
        self.open[arm], self.open[arm if other == ZERO else other] = True, True
        self.unsettled[arm] |= claim.outcome > 0
        pulls = pulls and self.pulled[arm] and (other == ZERO or self.pulled[other])
        if not pulls or claim.bar == np.inf or self.is_given_up(claim.outcome, arm):
            return
        if other != ZERO:
            self.want_pair(claim.ahead, claim.behind)
        else:
            self.want(arm)

    def want(self, row: int) -> None:
        least = max(self.seen[row] + 1, int(self.seen[row] * (GROWTH - 0.01)))
        self.wanted[row] = self.end_from(least)

    def want_pair(self, ahead: int, behind: int) -> None:
        """Pull whichever has fewer cells to compare, or both."""
        cells = self.cells
        one, other = cells.rows(ahead, behind)
        ours = cells.done[one] - cells.first(one, other)
        theirs = cells.done[other] - cells.first(other, one)
        if ours <= theirs:
            self.want(one)
        if theirs <= ours:
            self.want(other)
