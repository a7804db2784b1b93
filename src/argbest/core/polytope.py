"""The values that some linear constraints leave: drawing from them, and moving points onto them.

docs/proofs/top-share.md shows that the draws are uniform.
"""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from argbest.core.arms import Bools, Floats
from argbest.core.constraint import Constraint
from argbest.core.factor import Factor

_CELLS = 128  # Of each variable, in which the proposal's density is constant.
_STEEPEST = 200.0  # The most that a tilt may change a log density by, from end to end.
_PASSES = 8  # Of a projection, each of which holds more limits and ends tight.
_TINY = 1e-10
_TRIES = 4000  # Draws at a time, of which at least `_EASY` succeed unless the region is sparse.
_EASY = 60
_PATIENCE = 50  # Rounds of them, and one more for each success, after which drawing gives up.


class Polytope:
    """Its variables are the constrained factors, and then each constraint's sum.

    Each variable is narrowed to what the others leave it. If nothing is left, there are none.
    """

    def __init__(self, factors: Sequence[Factor], constraints: Sequence[Constraint]) -> None:
        self.columns = sorted({column for each in constraints for column in each.columns})
        self._weights = np.array([each.weights for each in constraints])[:, self.columns]
        self._lows, self._highs = np.array([(each.low, each.high) for each in constraints]).T
        self.variables = self._narrowed([factors[column] for column in self.columns])
        self._own = self.variables[: len(self.columns)]
        self._ends = np.reshape([variable.ends for variable in self.variables], (-1, 2)).T

    def sample(self, rng: np.random.Generator, count: int, *, exact: bool) -> Floats:
        """Return so many uniform draws, or fewer if they are too rare.

        Unless they must be `exact`, a sparse region gives blends of projected points instead.
        """
        low, high = self._ends[:, : len(self.columns)]
        if not exact and self._is_sparse:
            held = np.zeros(len(low), dtype=np.bool_)
            is_high = rng.random((3 * count, len(low))) < rng.random((3 * count, 1))
            corners, _ = self._shifted(low + is_high * (high - low), ~held)
            blends = corners.reshape(count, 3, -1) * rng.dirichlet(np.ones(3), count)[:, :, None]
            return self.project(blends.sum(axis=1), held, coarse=False)
        found = self._draw(rng, 2 * count)
        for rounds in itertools.count(1):
            if len(found) >= count or rounds > _PATIENCE + len(found):
                break
            found = np.vstack([found, self._draw(rng, _TRIES)])
        return found[:count]

    def _draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Make so many tries, and return the entries of those that succeed.

        Some variables are drawn, with a tilt toward where the constraints can be met. The pivots
        follow from them, and a try is kept with the chance that undoes the tilt.
        """
        (rows, pivots), width = self._tableau, len(self.variables)
        cells, peak = self._envelope(self._tilt)
        entries, values = np.zeros((2, count, width))
        odds = np.full(count, -peak)
        for at in (at for at in range(width) if at not in pivots):
            weights = np.exp(cells[at] - cells[at].max())
            drawn = rng.choice(_CELLS, count, p=weights / weights.sum())
            entries[:, at] = self.variables[at].along((drawn + rng.random(count)) / _CELLS)
            values[:, at] = self.variables[at].values(entries[:, at])
            odds -= cells[at, drawn]
        for at, solved in zip(pivots, -rows @ values.T, strict=True):
            variable, (low, high) = self.variables[at], self._ends[:, at]
            entries[:, at] = variable.nearest(solved)
            odds += _log_density(variable, np.clip(solved, low, high))
            missed = np.abs(variable.values(entries[:, at]) - solved)
            odds[missed > _TINY * max(-low, high)] = -np.inf
        return entries[rng.random(count) < np.exp(odds), : len(self.columns)]

    def project(self, values: Floats, held: Bools, *, coarse: bool) -> Floats:
        """Return entries near these values that meet the constraints, if it finds any.

        One factor after another is rounded and held, coarsest first, and the rest make up for it.
        """
        low, high = self._ends[:, : len(self.columns)]
        values, _ = self._shifted(np.clip(values, low, high), free := ~held)
        spans = np.abs(self._weights).max(axis=0) * (high - low)
        steps = spans / [max(own.count - 1, 1) for own in self._own]
        for at in (at for at in np.lexsort([spans * self._ease, -steps]) if free[at]):
            free[at], waiting = False, np.arange(len(values))
            for choice in self._own[at].choices(values[:, at].copy(), coarse=coarse):
                tried = values[waiting]
                tried[:, at] = choice[waiting]
                tried, met = self._shifted(tried, free)
                values[waiting[met]], waiting = tried[met], waiting[~met]
                if not len(waiting):
                    break
        return np.column_stack([own.nearest(values[:, at]) for at, own in enumerate(self._own)])

    def _shifted(self, values: Floats, free: Bools) -> tuple[Floats, Bools]:
        """Meet the constraints by the least change of the free values, and mark where they do."""
        (low, high), weights = self._ends[:, : len(self.columns)], self._weights
        give = np.tile(free * (high - low) ** 2, (len(values), 1))
        tight = np.tile(self._lows == self._highs, (len(values), 1))
        for passes in range(_PASSES + 1):
            totals = values @ weights.T
            misses = np.clip(totals, self._lows, self._highs) - totals
            unmet = np.abs(misses) > 1e-13 * (np.abs(values) @ np.abs(weights.T))
            at = np.flatnonzero(
                unmet.any(axis=1) & (unmet <= (give @ weights.T**2 > 0)).all(axis=1)
            )
            if not len(at) or passes == _PASSES:
                break
            tight |= unmet
            normals = weights * tight[at, :, None]
            pushes = normals * give[at, None]
            gram = pushes @ normals.transpose(0, 2, 1)
            gram += np.eye(len(weights)) * (1e-14 * gram + (gram == 0))
            moved = values[at] + (np.linalg.solve(gram, misses[at, :, None]) * pushes).sum(axis=1)
            values[at] = np.clip(moved, low, high)
            give[at] *= moved == values[at]
        return values, ~unmet.any(axis=1)

    def _narrowed(self, factors: list[Factor]) -> list[Factor]:
        """One linear program, with a block for each end of each variable, finds them all."""
        from scipy.optimize import milp
        from scipy.sparse import block_diag

        low, high = np.transpose([factor.ends for factor in factors])
        forms = np.vstack([np.eye(len(factors)), self._weights])
        starts, slopes = forms @ low, forms * (high - low)
        sizes = np.where(slopes.any(axis=1), np.abs(slopes).max(axis=1), 1.0)
        limits = np.array([[*low, *self._lows], [*high, *self._highs]])
        aims = np.vstack([slopes := slopes / sizes[:, None], -slopes])
        bounds = np.tile((limits - starts) / sizes, len(aims))
        shares = milp(aims.ravel(), constraints=(block_diag([slopes] * len(aims)), *bounds)).x
        if shares is None:
            return []
        reached = (shares.reshape(2, *slopes.shape) * slopes).sum(axis=2)
        least, most = np.clip(starts + sizes * reached, *limits)
        most = np.where(most - least > 1e-12 * sizes, most, least)
        sums = [Factor("", low=one, high=other) for one, other in zip(least, most, strict=True)]
        found = [*map(Factor.within, [*factors, *sums[len(factors) :]], least, most)]
        return [] if None in found else [own for own in found if own]

    @functools.cached_property
    def _tableau(self) -> tuple[Floats, list[int]]:
        """Solve each constraint for its roomiest variable, starting with the thinnest."""
        rows, widths = (
            np.hstack([self._weights, -np.eye(len(self._weights))]),
            np.ptp(self._ends, 0),
        )
        first, pivots = len(self.columns), dict[int, int]()
        room = np.array([_room(own) for own in self.variables])
        room *= [*self._ease, *[2] * len(self._weights)]
        counts = np.array([own.count if not own.is_continuous else 0 for own in self.variables])
        reach = np.abs(self._weights) @ widths[:first]
        for at in np.argsort(widths[first:] / np.where(reach, reach, 1.0), kind="stable"):
            spans = np.abs(rows[at]) * widths
            if not (matters := spans > _TINY * reach[at]).any():
                continue
            roomy = matters * np.abs(rows[at]) * room
            pivots[at] = pivot = int(np.argmax(roomy if roomy.any() else matters * counts))
            solved = rows[at] / rows[at, pivot]
            rows -= np.outer(rows[:, pivot], solved)
            rows[at] = solved
        return rows[list(pivots)], list(pivots.values())

    @functools.cached_property
    def _is_sparse(self) -> bool:
        return len(self._draw(np.random.default_rng(0), _TRIES)) < _EASY

    @functools.cached_property
    def _ease(self) -> Floats:
        """Less for a factor with a weight such as 3: solving for it gives endless decimals."""
        inverses = 1e6 / np.where(self._weights, self._weights, 1.0)
        return np.where(np.isclose(inverses, np.rint(inverses), rtol=1e-9).all(axis=0), 1.0, 0.2)

    @functools.cached_property
    def _edges(self) -> Floats:
        shares = np.linspace(0, 1, _CELLS + 1)
        return np.array([own.values(own.along(shares)) for own in self.variables])

    def _envelope(self, tilt: Floats) -> tuple[Floats, float]:
        """Return the largest log weight in each variable's cells, and that of all the pivots."""
        rows, pivots = self._tableau
        slopes = (tilt / np.ptp(self._ends[:, pivots], axis=0)) @ rows
        logs = slopes[:, None] * self._edges
        for at in pivots:
            logs[at] += _log_density(self.variables[at], self._edges[at])
        return np.maximum(logs[:, :-1], logs[:, 1:]), float(logs[pivots].max(axis=1).sum())

    @functools.cached_property
    def _tilt(self) -> Floats:
        """The tilt under which the most tries succeed. Any gives the same distribution."""
        from scipy.optimize import minimize

        def volume(tilt: Floats) -> float:
            cells, peak = self._envelope(tilt)
            return peak + np.logaddexp.reduce(np.delete(cells, pivots, axis=0), axis=1).sum()

        flat = np.zeros(len(pivots := self._tableau[1]))
        bounds = [(-_STEEPEST, _STEEPEST)] * len(pivots)
        return minimize(volume, flat, method="Powell", bounds=bounds).x if pivots else flat


def _log_density(factor: Factor, values: Floats) -> Floats:
    """Return that of a factor's draws, up to a constant. A step takes all that rounds to it."""
    if not factor.log:
        return np.zeros_like(values)
    if factor.step:
        return np.log(np.log1p(factor.step / (values - factor.step / 2)))
    return -np.log(values)


def _room(factor: Factor) -> float:
    """Return one over the largest density of a factor's draws."""
    low, high = factor.ends
    return factor.is_continuous * (low * math.log(high / low) if factor.log else high - low)
