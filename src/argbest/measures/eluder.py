"""The eluder dimension of a table."""

import contextlib
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.measures import checks
from argbest.results import and_more, columns, figure, paragraph
from argbest.solvers.result import Measure
from argbest.solvers.search.limit import TIME_LIMIT, Limit, OutOfReach
from argbest.solvers.search.version_space import require_table

_MAX_SCALES = 50_000
_SHOWN = 30

_MAX_DISTANCES = 6_000_000
_MAX_LONG_DISTANCES = 50_000  # Those too long for machine integers.
_MACHINE = 2**31  # Two squares of smaller numbers still sum within 64 bits.
_MAX_REMEMBERED = 1_000_000

Step = tuple[int, int]
"""An arm, and the pair of rows that differ there though they agree nearly on earlier arms."""


@dataclass(frozen=True)
class Eluder(Measure):
    """The eluder dimension, with a witness.

    Attributes:
        scale: A distance above eps.
        witness: Arms in order, each with two scenarios. The two differ on their arm by `scale` or
            more, yet their squared differences on the earlier arms sum to less than `scale`
            squared.
    """

    scale: Fraction | None
    witness: list[tuple[Any, Any, Any]]

    checkable = "the lower bound"

    @property
    def certificate(self) -> dict[str, Any]:
        steps = [{"arm": arm, "scenarios": pair} for arm, *pair in self.witness]
        return {"scale": self.scale, "witness": steps}

    def check(self, problem: Problem) -> bool:
        return checks.confirms_eluder(problem, self.certificate, int(self.lower))

    def __str__(self) -> str:
        if not self.witness:
            return self._search_headline()
        meaning = (
            f"On each arm in turn, two scenarios differ by {figure(self.scale)} or more, though "
            "all the earlier arms together leave them closer than that:"
        )
        steps = columns(["arm", "scenario", "and"], self.witness[:_SHOWN], align="<<<")
        rest = and_more(len(self.witness) - _SHOWN)
        return f"{self._search_headline()}\n\n{paragraph(meaning)}\n{steps}{rest}"


def eluder_dimension(problem: Problem, *, time_limit: float = TIME_LIMIT) -> Eluder:
    """Return the length of the longest sequence of arms that are each independent of the earlier.

    This is Russo and Van Roy's dimension at the problem's eps, so the sequence may use any one
    scale from eps up.

    On a large table, it compares as many of the first scenarios as give 6 million differences.

    Args:
        problem: A problem on a table.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> eluder_dimension(problem).value
        2.0
    """
    table, limit = require_table(problem, "The eluder dimension"), Limit.of(time_limit)
    apart, rows = Distances.of(table), len(table.scenarios)
    least = math.floor(problem.exact_eps * apart.unit) + 1 + apart.slack
    wide = apart.whole >= least
    scales = np.sort(apart.whole[wide]) - apart.slack
    scales = scales[np.diff(scales, prepend=0) > 0]  # np.unique hashes, which is far slower.
    complete = len(apart.pairs) == math.comb(rows, 2) and not apart.slack
    if complete:
        most = int(min(wide.any(axis=0).sum(), wide.any(axis=1).sum()))
    else:
        highs, lows = table.means.max(axis=0), table.means.min(axis=0)
        rounding = 1e-14 * (np.abs(highs) + np.abs(lows))
        most = int(np.count_nonzero((highs > lows) & (highs - lows + rounding > problem.eps)))
    tried = scales[:: 1 + len(scales) // _MAX_SCALES].tolist()
    scale, steps, upper = _longest(apart, tried, most, limit)
    upper = upper if complete and len(tried) == len(scales) else most
    names = table.scenarios
    witness = [(table.arms[arm], *(names[row] for row in apart.pairs[pair])) for arm, pair in steps]
    return Eluder("eluder", len(steps), upper, scale / apart.unit if steps else None, witness)


class Distances(NamedTuple):
    """How far apart pairs of rows are on each arm: `whole` / `unit`, give or take `slack` units."""

    pairs: Ints
    whole: np.ndarray
    unit: Fraction
    slack: int

    @classmethod
    def of(cls, table: Table) -> "Distances":
        """Compare the first rows, as many as memory allows. Only a large table is rounded."""
        means = table.means[: max(2, math.isqrt(2 * _MAX_DISTANCES // len(table.arms)) + 1)]
        first, second = np.triu_indices(len(means), 1)
        small = len(first) * len(table.arms) <= _MAX_LONG_DISTANCES
        values, which = np.unique(means, return_inverse=True)
        span, unit, slack = float(values[-1] - values[0]), Fraction(1), 0
        for value in values.tolist():
            unit = Fraction(math.lcm(unit.numerator, table.fraction(value).denominator))
            if not small and unit * Fraction(span) >= _MACHINE:
                unit = Fraction(_MACHINE // 4) / Fraction(span)
                slack = 2 + math.ceil(Fraction(np.abs(values).max()) * unit / 2**49)
                whole = np.rint((values - values[0]) / span * (_MACHINE // 4)).astype(np.int64)
                break
        else:
            exact = [table.fraction(value) for value in values.tolist()]
            whole = np.array([int((value - exact[0]) * unit) for value in exact], dtype=object)
            if whole[-1] < _MACHINE:
                whole = whole.astype(np.int32 if whole[-1] < 2**15 else np.int64)
        cells = whole[which].reshape(means.shape)
        return cls(
            np.column_stack([first, second]), np.abs(cells[first] - cells[second]), unit, slack
        )


class Sequences:
    """Sequences of arms at one scale, in the units of some `Distances`.

    A pair is close while its squared distances on the arms so far sum to less than `scale` squared,
    and an arm may come next if a close pair differs there by `scale` or more.
    """

    def __init__(self, apart: Distances, scale: int, limit: Limit) -> None:
        distances, pairs, slack = apart.whole, apart.pairs, apart.slack
        limit.spend(50 + distances.size / (10 if distances.dtype == object else 200))
        wide = distances >= scale + slack
        self._kept, self._arms = np.flatnonzero(wide.any(axis=1)), np.flatnonzero(wide.any(axis=0))
        chosen = np.ix_(self._kept, self._arms)
        self._wide = wide[chosen]
        self._squares = np.ascontiguousarray((np.minimum(distances[chosen] + slack, scale) ** 2).T)
        self._room, self._limit = scale * scale, limit
        self._seen: set[int] = set()
        self.best: list[Step] = []
        self.upper_bound = min(self._wide.shape)
        """No sequence is longer: each arm comes once, and uses up a pair."""
        if not (self._squares[~self._wide.T]).any():
            # No pair is merely near, so each arm splits one more class of identical rows.
            self.upper_bound = min(self.upper_bound, max(0, len(np.unique(pairs[self._kept])) - 1))

    def dive(self) -> None:
        """Always take the arm that costs the close pairs least."""
        close, used = np.arange(len(self._wide)), np.zeros(len(self._wide), self._squares.dtype)
        counts, path = self._wide.sum(axis=0), list[Step]()
        costs = self._squares.sum(axis=1, dtype=np.float64)
        while counts.any():
            arm = int(np.argmin(np.where(counts > 0, costs, np.inf)))
            path.append(self._step(arm, close))
            self.best = max(self.best, path, key=len)
            used = used + self._squares[arm, close]
            still = used < self._room
            gone, close, used = close[~still], close[still], used[still]
            counts -= self._wide[gone].sum(axis=0)
            costs -= self._squares[:, gone].sum(axis=1, dtype=np.float64)
            self._limit.spend(30 + (len(close) + len(gone) * len(counts)) / 100)

    def search(self, beat: int) -> None:
        """Make `best` the longest sequence, if any is longer than `beat`."""
        start = np.arange(len(self._wide)), np.zeros(len(self._wide), self._squares.dtype)
        stack = [(0, list[Step](), *start, -1)]
        while stack and max(beat, len(self.best)) < self.upper_bound:
            taken, path, close, used, arm = stack.pop()
            if arm >= 0:
                path = [*path, self._step(arm, close)]
                self.best = max(self.best, path, key=len)
                used = used + self._squares[arm, close]
                still = used < self._room
                close, used = close[still], used[still]
            counts = self._wide[close].sum(axis=0)
            self._limit.spend(25 + len(close) * len(counts) / 300)
            arms = np.flatnonzero(counts)
            if len(path) + min(len(arms), len(close)) > max(beat, len(self.best)):
                if len(self._seen) > _MAX_REMEMBERED:
                    self._seen.clear()
                for arm in arms[np.argsort(-counts[arms], kind="stable")].tolist():
                    if (more := taken | 1 << arm) not in self._seen:
                        self._seen.add(more)
                        stack.append((more, path, close, used, arm))

    def _step(self, arm: int, close: Ints) -> Step:
        return int(self._arms[arm]), int(self._kept[close[np.argmax(self._wide[close, arm])]])


def _longest(
    apart: Distances, scales: list[int], most: int, limit: Limit
) -> tuple[int, list[Step], int]:
    """Return the best scale, its sequence, and an upper bound. Dive at every scale, then search."""
    upper_bounds = dict.fromkeys(scales, most)
    best_scale, best = 0, list[Step]()
    places = sorted(range(1, len(scales) + 1), key=lambda place: -(place & -place))
    coarse_first = [scales[place - 1] for place in places]
    for thorough in (False, True):
        stage = limit if thorough else limit.share(0.5)
        for scale in scales[::-1] if thorough else coarse_first:
            if upper_bounds[scale] <= len(best):
                continue
            found = None
            with contextlib.suppress(OutOfReach):
                found = Sequences(apart, scale, stage)
                upper_bounds[scale] = found.upper_bound
                if thorough:
                    found.search(len(best))
                    upper_bounds[scale] = 0
                elif found.upper_bound > len(best):
                    found.dive()
            if found is None:
                break
            if len(found.best) > len(best):
                best_scale, best = scale, found.best
    return best_scale, best, max([len(best), *upper_bounds.values()])
