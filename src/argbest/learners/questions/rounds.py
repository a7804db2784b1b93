"""The contest's rounds: which claims its answer still needs, and whom to pull for them."""

import math
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO, Claim
from argbest.inference.contrasts import Cells
from argbest.jit import Record, allocating, clear, jitable, lanes, record
from argbest.learners.protocol import EXHAUSTED, NO_ARM, RUNNING

GROWTH = 1.04  # Of an arm's trials, from round to round.
_LUCK = 2.5  # Standard errors of the control's matched results that are put down to chance.
STATE = record(int, "verdict missing unseen total asked")


class Terms(NamedTuple):
    """What is asked, in the user's units, with larger rewards better."""

    eps: float
    share: float  # In place of eps, if that is in percent.
    control: int
    compares: bool  # Whether arms are judged against each other, and not each alone.
    limits: Floats  # A line for each: its side, value and slack, and the trials to give up after.
    surety: float  # The log of 1 / delta.
    levels: Floats  # By arm: the log of a wealth that proves any claim about it.
    trusts_risks: bool  # Whether a claim's own share of delta may be used in its place.
    active: Bools
    batch: int
    whole: bool  # Whether a cell's sum is enough, so that it can be pulled at once.
    ends: Ints  # An arm's pulls at the end of each cell. Empty if each holds one.
    most: int  # The pulls that an arm can have.


@jitable
class Contest(NamedTuple):
    rule: Any  # The question's.
    terms: Terms
    cells: Cells
    asked: Ints  # By row of the cells.
    seen: Ints
    wanted: Ints  # By the end of this round.
    open: Bools  # By arm: whether it is in a claim that is not proven.
    unsettled: Bools  # Likewise, for a claim about a limit.
    chosen: Bools
    totals: Floats  # By outcome, for the next `observe`, which gives the reward's.
    state: Record

    @allocating
    def begin(self, rng: np.random.Generator) -> None:
        cells = self.cells
        cells.powers[:] = 0
        for row in range(len(self.seen)):
            end = cells.done[row] + 1
            cells.gaps[:, row, :end] = 0
            cells.counts[row, :end], cells.sums[:, row, :end], cells.scatter[:, row, :end] = 0, 0, 0
            # An arm that joined a paired study late has missed the first blocks.
            cells.done[row] = self.asked[row] = self.seen[row] = cells.first(row, row)
        clear(self.state)
        self.look()

    @allocating
    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arms, control = len(self.open), self.cells.concurrent
        asked = self.asked[:arms]
        usable = asked < self.wanted[:arms]
        if not (self.asked < self.wanted).any():
            usable = self.open & (asked < self.terms.most)
            if not usable.any():
                return NO_ARM, 0
        if control != NO_ARM:  # Each arm waits for the control, and so does the end of a batch.
            usable = usable & (asked == self.asked[arms:])
            usable[control] = False
            ends_batch = (self.state[0]["asked"] + 1) % max(self.terms.batch, 1) == 0
            if not usable.any() or (ends_batch and self.terms.batch > 1):
                return control, 1
        arm: Any = np.where(usable, asked, self.terms.most).argmin()
        return arm, self.end_from(asked[arm] + 1) - asked[arm] if self.terms.whole else 1

    def reserve(self, arm: int, count: int) -> None:
        arms = len(self.open)
        self.asked[arm] += count
        self.state[0]["asked"] += count
        if arm == self.cells.concurrent:
            for other in lanes(arms):
                matched = self.asked[arms:]
                matched[other] = np.minimum(matched[other] + count, self.asked[other])

    def observe(self, arm: int, total: float, count: int) -> None:
        """A total of NaN is a trial that was lost."""
        state, arms = self.state[0], len(self.open)
        if self.seen[arm] >= self.terms.most or state["verdict"] != RUNNING:
            return
        self.totals[0] = total
        filled = self.take(arm, count)
        if arm == self.cells.concurrent:
            for other in range(arms):
                if other != arm and self.seen[arms + other] < self.seen[other]:
                    filled = self.take(arms + other, count) or filled
        state["unseen"] += count
        state["total"] += count
        if filled and (state["missing"] == 0 or state["unseen"] >= arms + state["total"] // 10):
            self.look()

    def take(self, row: int, count: int) -> bool:
        """Add the latest results to a row, and return whether they fill a cell."""
        end = self.end_from(self.seen[row] + 1)
        if not math.isnan(self.totals[0]):
            self.cells.add(row, self.totals, count)
        self.state[0]["missing"] -= min(count, max(self.wanted[row] - self.seen[row], 0))
        self.seen[row] += count
        self.cells.done[row] += self.seen[row] >= end
        return bool(self.seen[row] >= end)

    def end_from(self, pulls: int) -> int:
        """Return the first end of a cell at or after so many pulls."""
        ends, pulls = self.terms.ends, min(pulls, self.terms.most)
        return ends[np.searchsorted(ends, pulls)] if len(ends) > 0 else pulls

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    @allocating
    def leader(self) -> int:
        if self.state[0]["verdict"] < 0:
            self.guess(self.means())
        return self.chosen.argmax() if self.chosen.any() else NO_ARM  # type: ignore[return-value]

    @allocating
    def means(self) -> Floats:
        """Return the averages, or -inf. Paired ones are set against the most tried arm's.

        Those matched with a control are set against it only as far as chance cannot explain the
        difference, since a few of its results are a noisy guide to a drift.
        """
        cells, terms, found = self.cells, self.terms, np.full(len(self.open), -np.inf)
        base: Any = np.where(terms.active, cells.done[: len(found)], -1).argmax()
        base = base if terms.control == NO_ARM else terms.control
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
        terms, eligible = self.terms, means.copy()
        for arm in range(len(means) if len(terms.limits) else 0):
            if arm != terms.control and not self.seems_to_meet(arm):
                eligible[arm] = -np.inf
        self.chosen[:] = False
        for arm in self.rule.propose(eligible, self.margin(means, terms.control)):
            self.chosen[arm] = True

    def margin(self, means: Floats, arm: int) -> float:
        """Return about what eps is in the rewards' units, beside an arm's mean."""
        known = arm >= 0 and np.isfinite(means[arm])
        return self.terms.eps + (self.terms.share * abs(means[arm]) if known else 0.0)

    def seems_to_meet(self, arm: int) -> bool:
        """An arm that was given up on is no answer, though it may have been the right one."""
        for at in range(len(self.terms.limits)):
            side, value, slack, _ = self.terms.limits[at]
            if side * (self.cells.mean(at + 1, arm) - value) < -slack / 2:
                return False
            if self.unsettled[arm] and self.is_given_up(at + 1, arm):
                return False
        return True

    def is_given_up(self, outcome: int, arm: int) -> bool:
        """No number of trials can place an arm that is exactly at a limit."""
        return outcome > 0 and self.seen[arm] >= self.terms.limits[outcome - 1, 3]

    @allocating
    def claims(self, answer: Bools) -> list[Claim]:
        return self.rule.claims(np.flatnonzero(answer), np.flatnonzero(self.terms.active & ~answer))

    @allocating
    def look(self) -> None:
        """Give the verdict if the answer is proven, and else set the next round."""
        terms, state, means = self.terms, self.state[0], self.means()
        untried: Any = np.flatnonzero(terms.active & np.isinf(means))
        self.guess(np.where(terms.active, 0.0, -np.inf) if len(untried) else means)
        self.open[:], self.unsettled[:], self.wanted[:] = False, False, 0
        claims = self.claims(self.chosen)
        if len(untried) and len(claims):
            self.guess(means)
            self.open[untried] = True
            for arm in untried:
                self.want(arm)
        elif terms.control == NO_ARM:
            self.pursue(claims, means, terms.active.copy())
        else:
            self.pursue_against_control(claims, means)
        state["missing"], state["unseen"] = np.maximum(self.wanted - self.seen, 0).sum(), 0
        if not self.open.any():
            state["verdict"] = self.chosen.argmax()
        else:
            state["verdict"] = RUNNING if state["missing"] > 0 else EXHAUSTED

    @allocating
    def pursue(self, claims: list[Claim], means: Floats, pulled: Bools) -> int:
        """Count the runs of claims of which none is proven, and pull these of their arms."""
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
                self.mark(claims[at], pulled, blind or self.seems_true(claims[at], means))
            lacking += not proven
        return lacking

    @allocating
    def pursue_against_control(self, claims: list[Claim], means: Floats) -> None:
        """While an arm seems better than the control, pull it and those that may pass it."""
        terms, every = self.terms, self.terms.active.copy()
        kept = np.arange(len(means)) == terms.control
        sd = self.cells.sd(terms.control) + self.margin(means, terms.control)
        hopes = means + sd * np.sqrt(terms.surety / np.maximum(self.seen[: len(means)], 1))
        keeps = self.chosen[terms.control]
        leader = means.argmax() if keeps else self.chosen.argmax()
        hopeful = every.copy() if leader == terms.control else kept | (hopes >= hopes[leader])
        if not keeps and self.pursue(self.claims(kept), means, hopeful) == 0:
            self.chosen[:] = kept
        elif self.pursue(claims, means, hopeful) == 0:
            self.open[:], self.unsettled[:] = False, False
        elif not self.wanted.any():
            self.pursue(claims, means, every)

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

    def mark(self, claim: Claim, pulled: Bools, pulls: bool) -> None:
        """Note that a claim is not proven, and perhaps pull for it."""
        arm, other = max(claim.ahead, claim.behind), min(claim.ahead, claim.behind)
        self.open[arm], self.open[arm if other == ZERO else other] = True, True
        self.unsettled[arm] |= claim.outcome > 0
        if not (pulls and pulled[arm] and (other == ZERO or pulled[other])) or claim.bar == np.inf:
            return
        if other != ZERO:
            self.want_pair(claim.ahead, claim.behind)
        elif not self.is_given_up(claim.outcome, arm):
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
