"""Which arm to pull: the one on which the likely answers disagree most.

Plain variance would chase loud arms that say nothing about the answer, and would overrate a
difference that one pull settles anyway. So rows are pooled by their answer first, and squared
differences are capped. A pull's worth is divided by its price. Any rule keeps the guarantee.
"""

from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, frozen
from argbest.jit import Jitable, allocating, integers, jitable, lanes, smaller
from argbest.learners.linear.algebra import add_multiple
from argbest.learners.protocol import NO_ARM
from argbest.learners.table.readings import Readings
from argbest.learners.table.survivors import Survivors

_ROW_SHARE = 0.1  # Telling rows apart counts too: it can be the key to a later, cheaper pull.
_NEGLIGIBLE = 1e-3
_BLOCK_SIGNAL = 0.1
_BLOCK_GROWTH = 16
_LARGEST_CROWD = 8192
_MOST_CELLS_SCANNED = 2**22
_GOLDEN = 0.6180339887498949
_VECTOR = 16
_ZERO: Any = np.int64(0)  # A literal would make numba compile its callees once more.
_MOST_CELLS_PADDED = 2**22


class Worth(NamedTuple):
    """A squared difference q, in units of the noise's variance, is worth the least of q, `cap`
    and `bend * cap + slope * q`."""

    cap: float
    bend: float
    slope: float


CAPPED = Worth(cap=6.0, bend=1.0, slope=0.0)
BENT = Worth(cap=6.0, bend=0.25, slope=0.25)  # Past q = 2, a pull tells less than in proportion.


class Crowd(Jitable):
    """Weighted points. Line i is `rows[i]`, and line -1 - i is `pooled[i]`."""

    def __init__(self, worth: Worth, rows: Floats, pools: int) -> None:
        size, arms = len(rows) + pools + 3, rows.shape[1]
        self.worth, self.rows, self.pooled = worth, frozen(rows), np.zeros((pools, arms))
        self.line, self.weight = integers(size), np.zeros(size)
        self.sums = np.zeros((4, arms))  # Scratch.

    @allocating
    def point(self, member: int) -> Floats:
        line = self.line[member]
        return self.rows[line] if line >= 0 else self.pooled[-1 - line]

    def find_mean(self, start: int, end: int) -> None:
        """Set the mean to that of these members."""
        mean, mass = self.sums[0], 0.0
        for member in range(start, end):
            mass += self.weight[member]
        mean[:] = 0.0
        for member in range(start, end, 2):
            a, b = self.point(member), self.point(member + 1)
            of_a, of_b = self.weight[member] / mass, self.weight[member + 1] / mass
            for arm in lanes(len(mean)):
                mean[arm] = mean[arm] + of_a * a[arm] + of_b * b[arm]

    def close(self, end: int) -> None:
        """End a stretch of members with a weightless one, since two at a time saves stores."""
        self.line[end], self.weight[end] = self.line[0], 0.0

    def add_spread(self, start: int, end: int, cap: Floats, share: float, score: Floats) -> None:
        """Add each arm's capped spread, the least about the mean or the two heaviest members."""
        first = second = start
        for member in range(start, end):
            if self.weight[member] > self.weight[first]:
                first, second = member, first
            elif second == first or self.weight[member] > self.weight[second]:
                second = member
        mean, one, other = self.sums[0], self.point(first), self.point(second)
        about_mean, about_one, about_other = self.sums[1], self.sums[2], self.sums[3]
        bend, slope = self.worth.bend, self.worth.slope
        for arm in lanes(len(mean)):
            about_mean[arm] = about_one[arm] = about_other[arm] = 0.0
        for member in range(start, end, 2):
            a, b = self.point(member), self.point(member + 1)
            of_a, of_b = self.weight[member], self.weight[member + 1]
            for arm in lanes(len(mean)):
                pair = (of_a, a[arm], of_b, b[arm], cap[arm], bend * cap[arm], slope)
                about_mean[arm] = _plus_capped(about_mean[arm], mean[arm], pair)
                about_one[arm] = _plus_capped(about_one[arm], one[arm], pair)
                about_other[arm] = _plus_capped(about_other[arm], other[arm], pair)
        for arm in lanes(len(score)):
            least = smaller(about_mean[arm], smaller(about_one[arm], about_other[arm]))
            score[arm] += share * least


class Sampler(Jitable):
    """`crowd.rows` holds the table in units where every pull has variance about 1."""

    def __init__(
        self, positions: Floats, good: Bools, worth: Worth, prices: Floats, *, exact: bool
    ) -> None:
        popular = np.argsort(-np.count_nonzero(good, axis=0), kind="stable")
        answers, answer = np.unique(good[:, popular].argmax(axis=1), return_inverse=True)
        self.exact, self.prices = exact, frozen(prices)
        self.answer = frozen(answer)  # By row: the pool of its most widely good arm.
        self.pool_weight = np.zeros(len(answers) + 1)  # The last pool is the leader's.
        self.crowd = Crowd(worth, _padded(positions), len(self.pool_weight))
        self.pending, self.cap, self.score = np.zeros((3, self.crowd.rows.shape[1]))

    def select(self, survivors: Survivors, readings: Readings, weight: Floats) -> tuple[int, int]:
        leader = survivors.leader(weight)
        if leader == NO_ARM:
            return NO_ARM, 0
        self.rate(survivors, weight, leader)
        best, top, pulls = NO_ARM, -1.0, 0.0
        for arm in range(len(readings.pulls)):
            told = readings.pulls[arm]
            pulls += told
            if self.score[arm] <= top or (self.exact and told + self.pending[arm] > 0):
                continue
            # An arm already measured well within the tolerance has less and less to tell.
            worn = told * readings.precision * readings.tolerance * readings.tolerance
            if self.score[arm] / (1 + worn) > top:
                best, top = arm, self.score[arm] / (1 + worn)
        if best == NO_ARM:
            return NO_ARM, 0
        return best, 1 if self.exact else self.block(survivors, best, pulls)

    def rate(self, survivors: Survivors, weight: Floats, leader: int) -> None:
        """Put in `score` what a pull of each arm is worth, for its price."""
        for arm in lanes(len(self.cap)):  # What a pending pull will settle needs no second one.
            self.cap[arm] = self.crowd.worth.cap / (
                (1 + self.pending[arm]) * (1 + self.pending[arm])
            )
            self.score[arm] = 0.0
        size, pooled = self.gather(survivors, weight, leader)
        start, end = (size + 1, self.pool(size)) if pooled else (_ZERO, size)
        self.crowd.find_mean(start, end)  # The pools have the rows' mean, and are fewer.
        self.crowd.add_spread(_ZERO, size, self.cap, _ROW_SHARE, self.score)
        if pooled:
            self.crowd.add_spread(start, end, self.cap, 1.0, self.score)
        for arm in lanes(len(self.prices)):
            self.score[arm] /= self.prices[arm]

    def gather(self, survivors: Survivors, weight: Floats, leader: int) -> tuple[int, bool]:
        """Fill the crowd with the leader's rows as one point, then each rival row that matters.

        Of very many rivals, a sample by weight stands for the rest; its uneven stride keeps it out
        of step with a grid of rows. Return the crowd's size, and whether any two of its rivals
        share an answer.
        """
        crowd, lead = self.crowd, len(self.pool_weight) - 1
        rivals = 0.0
        self.pool_weight[:] = 0.0
        for row in survivors.left():
            if survivors.good[row, leader]:
                self.pool_weight[lead] += weight[row]
            else:
                rivals += weight[row]
        crowd.pooled[lead][:] = 0.0
        crowd.line[0], crowd.weight[0] = -1 - lead, self.pool_weight[lead]
        size, pooled, carried = 1, False, 0.0
        many = survivors.size > max(2 * _LARGEST_CROWD, _MOST_CELLS_SCANNED // len(self.cap))
        stride = rivals / _LARGEST_CROWD if many else 0.0
        for row in survivors.left():
            if survivors.good[row, leader]:
                share = weight[row] / self.pool_weight[lead]
                add_multiple(crowd.pooled[lead], share, crowd.rows[row])
            elif weight[row] * survivors.size > _NEGLIGIBLE * rivals:
                carried += weight[row]
                phase = size * _GOLDEN
                if carried >= stride * (0.5 + phase - int(phase)):
                    crowd.line[size], crowd.weight[size] = row, carried
                    pooled = pooled or self.pool_weight[self.answer[row]] > 0
                    self.pool_weight[self.answer[row]] += carried
                    size, carried = size + 1, 0.0
        crowd.close(size)
        return size, pooled

    def pool(self, size: int) -> int:
        """Add a second stretch of members: the leader's, and a mean per answer. Return its end."""
        crowd, pools = self.crowd, len(self.pool_weight) - 1
        for answer in range(pools):
            if self.pool_weight[answer] > 0:
                crowd.pooled[answer][:] = 0.0
        for member in range(1, size):
            row = crowd.line[member]
            share = crowd.weight[member] / self.pool_weight[self.answer[row]]
            add_multiple(crowd.pooled[self.answer[row]], share, crowd.rows[row])
        crowd.line[size + 1], crowd.weight[size + 1], end = crowd.line[0], crowd.weight[0], size + 2
        for answer in range(pools):
            if self.pool_weight[answer] > 0:
                crowd.line[end], crowd.weight[end] = -1 - answer, self.pool_weight[answer]
                end += 1
        crowd.close(end)
        return end

    def block(self, survivors: Survivors, arm: int, pulls: float) -> int:
        """Pull several times at once when each pull says so little that nothing is lost."""
        low = high = self.crowd.rows[survivors.rows[0], arm]
        for row in survivors.left():
            position = self.crowd.rows[row, arm]
            low, high = min(low, position), max(high, position)
        width = max(high - low, 1e-9)
        return max(1, int(min(_BLOCK_SIGNAL / (width * width), pulls / _BLOCK_GROWTH)))


@jitable
def _plus_capped(total: Any, centre: Any, pair: tuple[Any, ...]) -> Any:
    """Add the weighted worth of two points' squared distances from a centre."""
    of_a, a, of_b, b, cap, knee, slope = pair
    a, b = (a - centre) * (a - centre), (b - centre) * (b - centre)
    a, b = smaller(a, knee + slope * a), smaller(b, knee + slope * b)
    return total + of_a * smaller(a, cap) + of_b * smaller(b, cap)


def _padded(positions: Floats) -> Floats:
    """Add idle arms, so that the loops over arms run in whole vectors."""
    rows, arms = positions.shape
    if arms < _VECTOR or positions.size > _MOST_CELLS_PADDED:
        return positions
    return np.hstack([positions, np.zeros((rows, -arms % _VECTOR))])
