"""Confidence sequences for the differences between arms' means, and for each arm's own.

Each arm's results are gathered in cells: stretches of its trials, blocks, or periods. Two arms are
compared cell by cell. docs/proofs/questions.md has the arguments.
"""

import functools
import math
from typing import Any

import numpy as np

from argbest.core.arms import NO_ARM, Floats, frozen
from argbest.core.claim import ZERO
from argbest.core.problem import Problem
from argbest.inference.bets import BOUNDED
from argbest.inference.wealth import EXACT, WELCH, Bets, Comparisons
from argbest.jit import (
    Growing,
    allocating,
    argmax,
    integers,
    jitable,
    lanes,
    shifted,
    smaller,
    summed,
)

ROUNDING = 1e-13
"""Of an average's size: what adding up exact results may lose."""

_STEPS, _BISECTIONS = 30, 15
_RARE = 0.1  # A sample is large once it would have shown a kind of result that is this common.
_SKEW_OF_A_CONSTANT = 6.0  # Results that never vary may be a long wait for a rare one.


class Cells(Growing):
    """Results in the learners' units. Methods take and give the user's, with larger better.

    There is a row for each arm. With a `concurrent` control, each arm has a second one, which
    holds the control's results that were matched with its own.
    """

    def __init__(self, problem: Problem, room: int, bets: Bets, concurrent: int) -> None:
        """Start with so many cells in each row."""
        outcomes, rows = (
            len(problem.outcomes),
            len(problem.arms) * (1 if concurrent == NO_ARM else 2),
        )
        self.bets, self.concurrent = bets, concurrent
        self.counts = np.zeros((rows, room))
        self.gaps = np.zeros((outcomes, rows, room))  # How many of those trials lack the outcome.
        self.sums = np.zeros((outcomes, rows, room))
        self.scatter = np.zeros((outcomes, rows, room))  # The sum of squares about the average.
        self.powers = np.zeros(
            (outcomes, rows, 5)
        )  # The first result, and sums of powers about it.
        self.worst = math.inf  # What a failed trial scores, where that is known.
        # An arm may be due so many more failures than it has had. This is the rule of three.
        self.unseen_failures = math.log(max(len(problem.arms) - 1, 1) / (problem.delta or 1e-300))
        self.done = integers(rows)  # Complete cells.
        # [k, i]: the cell of arm i from which it is compared with the k-th late arm.
        self.since = frozen(integers(0, rows))
        self.paired = False  # Whether a cell is the same block or period for all arms.
        self.dispersion = 1.0  # How many times the variance is that of independent trials.
        # Trials of an arm, before any approximation is trusted.
        self.fewest = math.log(problem.delta or 1e-300) / math.log1p(-_RARE)
        # By outcome: a mean is its average over the first entry, plus the second.
        scales = [outcome.scale for outcome in problem.outcomes]
        self.scales = frozen(
            np.array([(abs(s.factor), np.sign(s.factor) * s.offset) for s in scales])
        )
        control, allowances = problem.question.control, np.ones(outcomes)
        for at, limit in enumerate(problem.question.limits, 1):
            allowances[at] += limit.value * limit.is_relative
        self.control, self.allowances = NO_ARM if control is None else control, frozen(allowances)

    def is_full(self) -> bool:
        return self.done[argmax(self.done)] + 2 > self.counts.shape[1]

    def grow(self) -> None:
        arrays = self.counts, self.gaps, self.sums, self.scatter
        doubled = (np.concatenate([each, np.zeros_like(each)], axis=-1) for each in arrays)
        self.counts, self.gaps, self.sums, self.scatter = doubled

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

    def allowance(self, outcome: int, ahead: int, behind: int) -> float:
        """Under a relative limit, an arm is compared with a multiple of the control's mean.

        Return what `behind` is multiplied by for that.
        """
        if min(ahead, behind) == ZERO:
            return 1.0
        own = self.allowances[outcome]
        return own if behind == self.control else 1 / own if ahead == self.control else 1.0

    def size(self, outcome: int, row: int, cell: Any) -> Any:
        """Return how many results a cell has."""
        return self.counts[row, cell] - self.gaps[outcome, row, cell]

    def moments(self, outcome: int, row: int, cell: Any, count: Any) -> tuple[Any, Any, Any]:
        """Describe a cell as `count` results, averaging several where it has more.

        Return their average, their variance about it, and that of one in trials' variances.
        """
        own, count = np.maximum(self.size(outcome, row, cell), 1.0), np.maximum(count, 1.0)
        share, spread = 1 / np.floor(own / count), self.scatter[outcome, row, cell] / own
        if self.bets.kinds[outcome] == WELCH:
            share, spread = count / own, spread * own / np.maximum(own - 1, 1.0) * (1 - 1 / count)
        return self.sums[outcome, row, cell] / own, spread * share, share

    @allocating
    def compared(self, outcome: int, ahead: int, behind: int, ratio: float) -> Comparisons:
        """Compare one arm with `ratio` times another in the complete cells that both have."""
        one = other = max(ahead, behind)
        ours = theirs = 0
        if ahead != ZERO and behind != ZERO and ahead != behind:
            one, other = self.rows(ahead, behind)
            ours, theirs = self.first(one, other), self.first(other, one)
        length = max(min(self.done[one] - ours, self.done[other] - theirs), 0)
        table = np.empty((4, length))
        seen = Comparisons(table[0], table[1], table[2], table[3])
        for at in lanes(length):
            cell, match = shifted(at, ours), shifted(at, theirs)
            count = smaller(self.size(outcome, one, cell), self.size(outcome, other, match))
            lead, spread, variance = self.moments(outcome, one, cell, count)
            if one != other:
                rival, its_spread, its_variance = self.moments(outcome, other, match, count)
                lead, spread = lead - ratio * rival, spread + ratio**2 * its_spread
                variance = variance + ratio**2 * its_variance
            seen.count[at], seen.lead[at] = count, -lead if ahead == ZERO else lead
            seen.spread[at], seen.variance[at] = spread, variance
        return seen

    @allocating
    def evidence(self, outcome: int, ahead: int, behind: int, ratio: float, bar: float) -> float:
        """Return the log-wealth from betting that mean[ahead] - ratio * mean[behind] > bar."""
        factor, origin = self.scales[outcome, 0], self.scales[outcome, 1]
        ratio *= self.allowance(outcome, ahead, behind)
        weight, against = 1.0 * (ahead != ZERO), ratio * (behind != ZERO)
        bar = factor * (bar - (weight - against) * origin)
        if self.lacks(outcome, ahead) > 0 or self.lacks(outcome, behind) > 0 or bar == np.inf:
            return -np.inf
        if outcome == 0 and ahead != ZERO and self.worst < np.inf:
            loss = (self.mean(0, ahead) - origin) * factor - self.worst
            bar += self.unseen_failures * max(loss, 0.0) / self.powers[0, ahead, 1]
        seen = self.compared(outcome, ahead, behind, ratio)
        if self.bets.kinds[outcome] == EXACT:
            size = self.mean(outcome, behind if ahead == ZERO else ahead) - origin
            return np.inf if _average(seen) + ROUNDING * abs(size * factor) >= bar else -np.inf
        arms = 1.0 + (ahead != ZERO and behind != ZERO and ahead != behind)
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
        lead = self.difference(outcome, ahead, behind, self.allowance(outcome, ahead, behind))
        return 0.0 * lead if ahead == behind else lead

    @allocating
    def difference(self, outcome: int, ahead: int, behind: int, ratio: float) -> float:
        """Return one arm's average less `ratio` times another's, in the cells that both have."""
        lead = _average(self.compared(outcome, ahead, behind, ratio)) / self.scales[outcome, 0]
        return lead + (1 - ratio) * self.scales[outcome, 1]

    def mean(self, outcome: int, arm: int) -> float:
        """Return an arm's average, or NaN."""
        count = total = 0.0
        for cell in lanes(self.done[arm] + 1):
            count += summed(self.size(outcome, arm, cell))
            total += summed(self.sums[outcome, arm, cell])
        if count == 0:
            return np.nan
        return total / count / self.scales[outcome, 0] + self.scales[outcome, 1]

    @allocating
    def sd(self, arm: int) -> float:
        """Return about the sd of one of an arm's rewards, from how its cells differ."""
        seen = self.compared(0, arm, ZERO, 1.0)
        mean, used, squares = _average(seen), 0, 0.0
        for cell in lanes(len(seen.count)):
            used += summed(seen.count[cell] > 0)
            squares += summed(seen.count[cell] * (seen.lead[cell] - mean) ** 2)
        return math.sqrt(squares / used) / self.scales[0, 0] if used >= 10 else 1e100


@jitable
def _average(seen: Comparisons) -> float:
    count = total = 0.0
    for cell in lanes(len(seen.count)):
        count += summed(seen.count[cell])
        total += summed(seen.count[cell] * seen.lead[cell])
    return total / count if count else np.nan


@functools.singledispatch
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
