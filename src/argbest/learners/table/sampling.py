"""Which arm to pull: the one on which the likely answers disagree most.

Plain variance would chase loud arms that say nothing about the answer, and would overrate a
difference that one pull settles anyway. So rows are pooled by their answer first, and squared
differences are capped. Any rule keeps the guarantee.
"""

from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Bools, Floats, Ints, frozen
from argbest.jit import jitable, lanes
from argbest.learners.protocol import NO_ARM
from argbest.learners.table.readings import Readings
from argbest.learners.table.survivors import Survivors

_CAP = 6.0  # On a squared difference, in units of the noise's variance.
_ROW_SHARE = 0.1  # Telling rows apart counts too: it can be the key to a later, cheaper pull.
_NEGLIGIBLE = 1e-3
_BLOCK_SIGNAL = 0.1
_BLOCK_GROWTH = 16


@jitable
class Crowd(NamedTuple):
    """Weighted points. Line i is `rows[i]`, and line -1 - i is `pooled[i]`."""

    rows: Floats
    pooled: Floats
    line: Ints
    weight: Floats
    sums: Floats  # Six lines of scratch.

    def add_spread(self, size: int, cap: Floats, share: float, score: Floats) -> None:
        """Add each arm's capped spread, the least about the mean or the two heaviest points."""
        mass, first, second = 0.0, 0, 0
        for member in range(size):
            mass += self.weight[member]
            if self.weight[member] > self.weight[first]:
                first, second = member, first
            elif second == first or self.weight[member] > self.weight[second]:
                second = member
        self.sums[:] = 0.0
        mean, one, other = self.sums[0], self.sums[1], self.sums[2]
        about_mean, about_one, about_other = self.sums[3], self.sums[4], self.sums[5]
        for member in range(size):
            line = self.line[member]
            point = self.rows[line] if line >= 0 else self.pooled[-1 - line]
            _add_scaled(mean, point, self.weight[member] / mass)
            if member == first:
                _add_scaled(one, point, 1.0)
            if member == second:
                _add_scaled(other, point, 1.0)
        for member in range(size):
            line, weight = self.line[member], self.weight[member]
            point = self.rows[line] if line >= 0 else self.pooled[-1 - line]
            _add_capped(about_mean, point, mean, cap, weight)
            _add_capped(about_one, point, one, cap, weight)
            _add_capped(about_other, point, other, cap, weight)
        for arm in lanes(len(score)):
            least = np.minimum(about_mean[arm], np.minimum(about_one[arm], about_other[arm]))
            score[arm] += share * least


@jitable
class Sampler(NamedTuple):
    """`crowd.rows` holds the table in units where every pull has variance about 1."""

    exact: bool
    answer: Ints  # Per row: the pool of its most widely good arm. The last pool is the leader's.
    crowd: Crowd
    pool_weight: Floats
    pending: Floats
    cap: Floats
    score: Floats

    @classmethod
    def start(cls, positions: Floats, good: Bools, *, exact: bool) -> "Sampler":
        """Set up the rule for a table in those units."""
        rows, arms = good.shape
        popular = np.argsort(-np.count_nonzero(good, axis=0), kind="stable")
        answers, answer = np.unique(good[:, popular].argmax(axis=1), return_inverse=True)
        pools = len(answers) + 1
        crowd = Crowd(
            frozen(positions),
            np.zeros((pools, arms)),
            np.zeros(rows + 1, dtype=np.int64),
            np.zeros(rows + 1),
            np.zeros((6, arms)),
        )
        return cls(exact, frozen(answer), crowd, np.zeros(pools), *np.zeros((3, arms)))

    def select(self, survivors: Survivors, readings: Readings, weight: Floats) -> tuple[int, int]:
        leader = survivors.leader(weight)
        if leader == NO_ARM:
            return NO_ARM, 0
        for arm in lanes(len(self.cap)):  # What a pending pull will settle needs no second one.
            self.cap[arm] = _CAP / ((1 + self.pending[arm]) * (1 + self.pending[arm]))
            self.score[arm] = 0.0
        size, pooled = self.gather(survivors, weight, leader)
        self.crowd.add_spread(size, self.cap, _ROW_SHARE, self.score)
        if pooled:
            self.crowd.add_spread(self.pool(size), self.cap, 1.0, self.score)
        best, top, pulls = NO_ARM, -1.0, 0.0
        for arm in range(len(self.score)):
            pulls += readings.pulls[arm]
            if self.exact and readings.pulls[arm] + self.pending[arm] > 0:
                continue
            # An arm already measured well within the tolerance has less and less to tell.
            worn = (
                readings.pulls[arm] * readings.precision * readings.tolerance * readings.tolerance
            )
            if self.score[arm] / (1 + worn) > top:
                best, top = arm, self.score[arm] / (1 + worn)
        if best == NO_ARM:
            return NO_ARM, 0
        return best, 1 if self.exact else self.block(survivors, best, pulls)

    def gather(self, survivors: Survivors, weight: Floats, leader: int) -> tuple[int, bool]:
        """Fill the crowd with the leader's rows as one point, then each rival row that matters.

        Return its size, and whether any two of those rivals share an answer.
        """
        crowd, lead = self.crowd, len(self.pool_weight) - 1
        rivals = 0.0
        self.pool_weight[:] = 0.0
        for place in range(survivors.size[0]):
            row = survivors.rows[place]
            if survivors.good[row, leader]:
                self.pool_weight[lead] += weight[row]
            else:
                rivals += weight[row]
        crowd.pooled[lead][:] = 0.0
        crowd.line[0], crowd.weight[0] = -1 - lead, self.pool_weight[lead]
        size, pooled = 1, False
        for place in range(survivors.size[0]):
            row = survivors.rows[place]
            if survivors.good[row, leader]:
                share = weight[row] / self.pool_weight[lead]
                _add_scaled(crowd.pooled[lead], crowd.rows[row], share)
            elif weight[row] * survivors.size[0] > _NEGLIGIBLE * rivals:
                crowd.line[size], crowd.weight[size] = row, weight[row]
                size += 1
                pooled = pooled or self.pool_weight[self.answer[row]] > 0
                self.pool_weight[self.answer[row]] += weight[row]
        return size, pooled

    def pool(self, size: int) -> int:
        """Replace the crowd's rivals by one mean per answer, and return its new size."""
        crowd, pools = self.crowd, len(self.pool_weight) - 1
        for answer in range(pools):
            if self.pool_weight[answer] > 0:
                crowd.pooled[answer][:] = 0.0
        for member in range(1, size):
            row = crowd.line[member]
            share = crowd.weight[member] / self.pool_weight[self.answer[row]]
            _add_scaled(crowd.pooled[self.answer[row]], crowd.rows[row], share)
        size = 1
        for answer in range(pools):
            if self.pool_weight[answer] > 0:
                crowd.line[size] = -1 - answer
                crowd.weight[size] = self.pool_weight[answer]
                size += 1
        return size

    def block(self, survivors: Survivors, arm: int, pulls: float) -> int:
        """Pull several times at once when each pull says so little that nothing is lost."""
        low = high = self.crowd.rows[survivors.rows[0], arm]
        for place in range(survivors.size[0]):
            position = self.crowd.rows[survivors.rows[place], arm]
            low, high = min(low, position), max(high, position)
        width = max(high - low, 1e-9)
        return max(1, int(min(_BLOCK_SIGNAL / (width * width), pulls / _BLOCK_GROWTH)))


@jitable
def _add_scaled(total: Floats, point: Floats, weight: float) -> None:
    for arm in lanes(len(total)):
        total[arm] += weight * point[arm]


@jitable
def _add_capped(total: Floats, point: Floats, centre: Floats, cap: Floats, weight: float) -> None:
    for arm in lanes(len(total)):
        difference = point[arm] - centre[arm]
        total[arm] += weight * np.minimum(difference * difference, cap[arm])
