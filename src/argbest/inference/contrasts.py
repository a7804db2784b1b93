"""Confidence sequences for the differences between arms' means, and for each arm's own.

Each arm's results are gathered in cells: stretches of its trials, blocks, or periods. Two arms are
compared cell by cell. docs/proofs/questions.md has the arguments.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import NO_ARM, Floats, Ints, frozen
from argbest.core.claim import ZERO
from argbest.core.outcome import Outcome
from argbest.inference.bets import BOUNDED
from argbest.inference.wealth import EXACT, WELCH, Bets, Comparisons
from argbest.jit import allocating, jitable

ROUNDING = 1e-13
"""Of an average's size: what adding up exact results may lose."""

_STEPS, _BISECTIONS = 30, 15
_RARE = 0.1  # A sample is large once it would have shown a kind of result that is this common.
_SKEW_OF_A_CONSTANT = 6.0  # Results that never vary may be a long wait for a rare one.


@jitable
class Cells(NamedTuple):
    """Results in the learners' units. Methods take and give the user's, with larger better.

    There is a row for each arm. With a `concurrent` control, each arm has a second one, which
    holds the control's results that were matched with its own.
    """

    counts: Floats  # By row and cell.
    gaps: Floats  # By outcome, row and cell: how many of those trials lack that outcome.
    sums: Floats  # Likewise.
    scatter: Floats  # Likewise: the sum of squares about the cell's average.
    powers: Floats  # By outcome and arm: its first result, and sums of powers 0 to 3 about that.
    done: Ints  # By row: its complete cells.
    since: Ints  # [k, i]: the cell of arm i from which it is compared with the k-th late arm.
    paired: bool  # Whether a cell is the same block or period for all arms.
    concurrent: int
    bets: Bets
    scales: Floats  # By outcome: a mean is its average over the first entry, plus the second.
    fewest: float  # Trials of an arm, before any approximation is trusted.
    dispersion: float  # How many times the variance is that of independent trials.

    @classmethod
    def start(
        cls, outcomes: Sequence[Outcome], arms: int, cells: int, bets: Bets, delta: float
    ) -> "Cells":
        """Make room for unpaired arms, with so many cells each."""
        scales = [
            (abs(s.factor), np.sign(s.factor) * s.offset) for s in (o.scale for o in outcomes)
        ]
        return cls(
            np.zeros((arms, cells)),
            np.zeros((len(outcomes), arms, cells)),
            np.zeros((len(outcomes), arms, cells)),
            np.zeros((len(outcomes), arms, cells)),
            np.zeros((len(outcomes), arms, 5)),
            np.zeros(arms, dtype=np.int64),
            frozen(np.zeros((0, arms), dtype=np.int64)),
            False,
            NO_ARM,
            bets,
            frozen(np.array(scales)),
            math.log(delta or 1e-300) / math.log1p(-_RARE),
            1.0,
        )

    def add(self, row: int, totals: Floats, count: int) -> None:
        """Add each outcome's sum over `count` trials to a row's open cell."""
        cell = self.done[row]
        self.counts[row, cell] += count
        for outcome in range(len(totals)):
            total, mean = totals[outcome], totals[outcome] / count
            before = self.counts[row, cell] - self.gaps[outcome, row, cell] - count
            if math.isnan(total):
                self.gaps[outcome, row, cell] += count
                continue
            if before > 0:
                apart = mean - self.sums[outcome, row, cell] / before
                self.scatter[outcome, row, cell] += apart**2 * before * count / (before + count)
            if count > 1 and self.bets.kinds[outcome] == BOUNDED:  # Each was 0 or 1.
                self.scatter[outcome, row, cell] += total - total * mean
            self.sums[outcome, row, cell] += total
            if self.bets.approximate[outcome]:
                powers = self.powers[outcome, row]
                powers[0] = powers[0] if powers[1] else mean
                for power in range(4):
                    powers[1 + power] += (mean - powers[0]) ** power

    def rows(self, one: int, other: int) -> tuple[int, int]:
        """Return the rows in which two arms are compared."""
        arms = len(self.done) // 2
        if self.concurrent == NO_ARM or one == other:
            return one, other
        if one == self.concurrent:
            return arms + other, other
        return one, arms + one if other == self.concurrent else other

    def first(self, row: int, other: int) -> int:
        """Return the cell of a row from which it is compared with another."""
        late = max(row, other) - self.since.shape[1] + len(self.since)
        return self.since[late, row] if 0 <= late < len(self.since) else 0

    @allocating
    def sizes(self, outcome: int, row: int) -> Floats:
        """Return how many results each of a row's cells has, as far as its open one."""
        counts = self.counts[row, : self.done[row] + 1]
        return counts if outcome == 0 else counts - self.gaps[outcome, row, : len(counts)]

    @allocating
    def shared(self, outcome: int, one: int, other: int) -> tuple[Ints, Ints]:
        ours, theirs = self.first(one, other), self.first(other, one)
        length = max(min(self.done[one] - ours, self.done[other] - theirs), 0)
        own, rival = self.sizes(outcome, one), self.sizes(outcome, other)
        used = np.flatnonzero(own[ours : ours + length] * rival[theirs : theirs + length])
        return used + ours, used + theirs

    @allocating
    def moments(self, outcome: int, row: int, cells: Ints, count: Floats) -> Comparisons:
        """Describe a row's cells as `count` results each, averaging several where it has more."""
        own = self.sizes(outcome, row)[cells]
        share, spread = 1 / np.floor(own / count), self.scatter[outcome, row][cells] / own
        if self.bets.kinds[outcome] == WELCH:
            share, spread = count / own, spread * own / np.maximum(own - 1, 1) * (1 - 1 / count)
        return Comparisons(count, self.sums[outcome, row][cells] / own, spread * share, share)

    @allocating
    def evidence(self, outcome: int, ahead: int, behind: int, ratio: float, bar: float) -> float:
        """Return the log-wealth from betting that mean[ahead] - ratio * mean[behind] > bar."""
        factor, origin = self.scales[outcome, 0], self.scales[outcome, 1]
        weight, against = 1.0 * (ahead != ZERO), ratio * (behind != ZERO)
        bar = factor * (bar - (weight - against) * origin)
        one, other = max(ahead, behind), max(ahead, behind)
        if ahead != ZERO and behind != ZERO:
            one, other = self.rows(ahead, behind)
        if self.lacks(outcome, ahead) > 0 or self.lacks(outcome, behind) > 0:
            return -np.inf
        if one == other:
            ours = theirs = np.flatnonzero(self.sizes(outcome, one)[: self.done[one]])
        else:
            ours, theirs = self.shared(outcome, one, other)
        if len(ours) == 0 or bar == np.inf:
            return -np.inf
        count = np.minimum(self.sizes(outcome, one)[ours], self.sizes(outcome, other)[theirs])
        seen = own = self.moments(outcome, one, ours, count)
        if one != other:
            rival = self.moments(outcome, other, theirs, count)
            spread = own.spread + ratio**2 * rival.spread
            variance = own.variance + ratio**2 * rival.variance
            seen = Comparisons(count, own.lead - ratio * rival.lead, spread, variance)
        elif ahead == ZERO:
            seen = Comparisons(count, -own.lead, own.spread, own.variance)
        if self.bets.kinds[outcome] == EXACT:
            short = bar - seen.lead - ROUNDING * np.abs(own.lead)
            return np.inf if (count * short).sum() <= 0 else -np.inf
        arms = 1.0 + (one != other)
        return self.bets.log_wealth(outcome, seen, bar, against + bar, arms, self.dispersion)

    def lacks(self, outcome: int, arm: int) -> float:
        """Return how many more trials an arm needs for its skewness, by Cochran's rule, or 0."""
        if arm == ZERO or not self.bets.approximate[outcome]:
            return 0.0
        powers, skew = self.powers[outcome, arm], 0.0
        count = powers[1]
        if count > 1:
            mean, second, third = powers[2] / count, powers[3] / count, powers[4] / count
            variance, skew = second - mean**2, _SKEW_OF_A_CONSTANT
            if variance > 0:
                skew = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
        return max(max(28 + 25 * skew**2, self.fewest) - count, 0.0)

    @allocating
    def lead(self, outcome: int, ahead: int, behind: int) -> float:
        """Return the average lead in the cells that both have, or NaN if there is none."""
        if ahead == ZERO or behind == ZERO:
            return self.mean(outcome, ahead) if behind == ZERO else -self.mean(outcome, behind)
        one, other = self.rows(ahead, behind)
        ours, theirs = self.shared(outcome, one, other)
        if len(ours) == 0:
            return np.nan
        many, more = self.sizes(outcome, one)[ours], self.sizes(outcome, other)[theirs]
        leads = self.sums[outcome, one][ours] / many - self.sums[outcome, other][theirs] / more
        count = np.minimum(many, more)
        return (count * leads).sum() / count.sum() / self.scales[outcome, 0]

    @allocating
    def mean(self, outcome: int, arm: int) -> float:
        """Return an arm's average, or NaN."""
        sizes = self.sizes(outcome, arm)
        count, total = sizes.sum(), self.sums[outcome, arm, : len(sizes)].sum()
        if count == 0:
            return np.nan
        return total / count / self.scales[outcome, 0] + self.scales[outcome, 1]

    @allocating
    def sd(self, arm: int) -> float:
        """Return about the sd of one of an arm's rewards, from how its cells differ."""
        used = np.flatnonzero(self.counts[arm, : self.done[arm]])
        if len(used) < 10:
            return 1e100
        count, sums = self.counts[arm][used], self.sums[0, arm][used]
        variance = (count * (sums / count - sums.sum() / count.sum()) ** 2).mean()
        return math.sqrt(variance) / self.scales[0, 0]


def resized(cells: Cells, room: int) -> Cells:
    """Return a copy with room for so many cells in each row."""
    arrays = {
        name: getattr(cells, name)[..., :room] for name in ("counts", "gaps", "sums", "scatter")
    }
    more = room - arrays["counts"].shape[1]
    padded: Any = {k: np.pad(a, [(0, 0)] * (a.ndim - 1) + [(0, more)]) for k, a in arrays.items()}
    return cells._replace(**padded)


def least_lead(
    cells: Cells, ahead: int, behind: int, level: float, outcome: int = 0, hint: float = math.nan
) -> float:
    """Return the most that `ahead` is shown to lead by, with wealth of exp(`level`), or -inf.

    The wealth may fall again far from the average, so the search moves outward from there. It
    starts from `hint`, if that lead is shown.
    """
    high, kind = cells.lead(outcome, ahead, behind), cells.bets.kinds[outcome]
    if math.isnan(high) or kind == EXACT:
        return -math.inf if math.isnan(high) else float(high)

    def holds(bar: float) -> bool:
        return cells.evidence(outcome, ahead, behind, 1.0, bar) >= level

    factor, origin = cells.scales[outcome]
    errors = (_standard_error(cells, outcome, arm) for arm in (ahead, behind) if arm != ZERO)
    step, worst = max(errors) / factor, -math.inf
    if kind == BOUNDED:
        worst = origin * (ahead != ZERO) - (origin + 1 / factor) * (behind != ZERO)
    bars = [hint, *(high - step * 1.5**power for power in range(_STEPS))]
    if (
        low := next((bar for bar in bars if worst < bar < high and holds(bar)), worst)
    ) == -math.inf:
        return low
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return float(low)


def _standard_error(cells: Cells, outcome: int, arm: int) -> float:
    """Return about the standard error of an arm's average, in the learners' units."""
    counts, sums = cells.counts[arm] - cells.gaps[outcome, arm], cells.sums[outcome, arm]
    total, means = counts.sum(), sums / np.maximum(counts, 1)
    squares = counts @ (means - sums.sum() / total) ** 2 + cells.scatter[outcome, arm].sum()
    return float(math.sqrt(squares) or total**0.5) / total
