"""Kinds of scenario, and what a row of noisy cells says about its true means under each.

Under a kind, the means are a level, plus the table's shared pattern and factors at some strength,
plus a normal term for each arm, plus perhaps a lift that gives one arm a set lead.
"""

from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats

_FAR = 5.0  # Errors by which a cell must miss eps for its exact value not to matter.
_FACTORS = 8
_PATTERN_VARIES = 0.2  # From row to row within a kind, as a share of its strength.
_CHANCE_PATTERN = 0.1  # How often errors alone may pass for a shared pattern.
_EDGE = 1.2  # A factor must stand this many times above the largest that errors would make.


class Rows(NamedTuple):
    """Cells where larger is better, each row shifted so that its runner-up is at 0."""

    cells: Floats  # Held within reach of the runner-up.
    variance: Floats
    contends: Bools  # Cells far behind are left as they are, and tell nothing of the close ones.

    @classmethod
    def start(cls, cells: Floats, sd: Floats, eps: float) -> "Rows":
        """Take complete rows and their standard errors."""
        behind = cells - np.partition(cells, -2, axis=1)[:, -2:-1]
        reach = eps + _FAR * np.maximum(sd, np.median(sd, axis=1, keepdims=True))
        return cls(np.clip(behind, -reach, reach), sd**2, behind >= -reach)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(part[rows] for part in self))

    def shapes(self) -> tuple[Floats, Floats]:
        """Return the rows centred and brought to size 1, and their sizes."""
        centred = self.cells - self.cells.mean(axis=1, keepdims=True)
        sizes = np.sqrt(np.mean(centred**2 + self.variance, axis=1, keepdims=True))
        return centred / sizes, sizes


class Shared(NamedTuple):
    """What the rows have in common, beyond what their errors would make up."""

    pattern: Floats
    pattern_error: Floats
    own_part: float  # What one row's shape adds to the pattern.
    loadings: Floats  # Factors by arms.
    wins: Floats  # How many rows each arm tops.
    real_wins: float  # The share of their differences that chance does not explain.

    @classmethod
    def fit(cls, rows: Rows) -> "Shared":
        from scipy.special import chdtri

        (shapes, sizes), (count, arms) = rows.shapes(), rows.cells.shape
        size, mean = float(np.median(sizes)), shapes.mean(axis=0)
        noise = float(np.mean(rows.variance / sizes**2))
        error = np.sqrt(np.maximum(shapes.var(axis=0), noise / 2) / count)
        critical = chdtri(arms - 1, _CHANCE_PATTERN)
        by_chance = critical * np.mean(error**2) * arms / (arms - 1)
        real = 1 - by_chance / max(mean @ mean, by_chance)
        _, singular, directions = np.linalg.svd(shapes - mean, full_matrices=False)
        variances = singular[:_FACTORS] ** 2 / count
        variances = variances[variances > _EDGE * noise * (1 + np.sqrt(arms / count)) ** 2]
        lengths = np.sqrt(variances - noise * (1 + arms / count))[:, None]
        factors = np.vstack([_PATTERN_VARIES * real * mean, lengths * directions[: len(lengths)]])
        wins = np.bincount(rows.cells.argmax(axis=1), minlength=arms).astype(float)
        uneven, by_luck = np.sum((wins - wins.mean()) ** 2), critical * wins.mean()
        real_wins = 1 - by_luck / max(uneven, by_luck)
        error *= size * np.sqrt(real)
        return cls(size * real * mean, error, size * real / count, size * factors, wins, real_wins)

    def patterns(self, rows: Rows) -> Floats:
        """Return the pattern for each row, less what that row added to it."""
        return self.pattern - self.own_part * rows.shapes()[0]

    def winners(self, rows: Rows) -> Floats:
        """Return each arm's chance to be the one lifted, going by the wins of the other rows."""
        others = self.wins - (rows.cells == rows.cells.max(axis=1, keepdims=True))
        others = self.wins.mean() + self.real_wins * (others - self.wins.mean())
        chances = rows.contends * np.sqrt(np.maximum(others, 0) + 0.5)
        return chances / chances.sum(axis=1, keepdims=True)


class Kind(NamedTuple):
    error: float  # The multiple of the cells' standard errors that it takes to be right.
    strength: float  # Of the pattern and the factors.
    spread: float  # The sd of each arm's own term.
    lead: float  # Of the lifted arm over the pattern's best; 0 if none is lifted.


class KindPosterior:
    """The rows under the kinds that differ from this one in their lead at most."""

    def __init__(self, rows: Rows, shared: Shared, patterns: Floats, kind: Kind) -> None:
        self._rows, self._kind = rows, kind
        self._noise = kind.error**2 * rows.variance
        self._weight = weight = rows.contends / (self._noise + kind.spread**2)
        factors = kind.strength * shared.loadings[: len(shared.loadings) * (kind.strength > 0)]
        basis = np.vstack([np.ones(len(shared.pattern)), factors])
        prior = np.diag([0.0] + [1.0] * len(factors))  # Any level is as likely as any other.
        root = np.linalg.cholesky((weight[:, None] * basis) @ basis.T + prior)
        self._modes = np.linalg.inv(root) @ basis  # Rows by independent directions by arms.
        self._residual = rows.cells - kind.strength * patterns
        self._lifts = shortfalls(kind.strength * patterns, rows.contends)
        self._slope = weight * (self._residual - self._explained(self._residual))
        self._curve = weight - weight**2 * np.einsum("rfa,rfa->ra", self._modes, self._modes)
        terms = np.log(weight, where=rows.contends, out=np.zeros_like(weight))
        self._plain = np.sum(terms - self._slope * self._residual, axis=1) / 2
        self._plain -= np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)

    def log_likelihood(self, lead: float, winners: Floats) -> Floats:
        """Return each row's, up to a constant that all kinds share."""
        if not lead:
            return self._plain
        odds, top = self._odds(lead, winners)
        return self._plain + top + np.log(odds.sum(axis=1))

    def draw(self, winners: Floats, rng: np.random.Generator) -> Floats:
        """Draw each cell's true mean less its value."""
        residual, lead = self._residual.copy(), self._kind.lead
        if lead:
            lifted = np.arange(len(residual)), pick(self._odds(lead, winners)[0], rng)
            residual[lifted] -= self._lifts[lifted] + lead
        residual -= self._explained(residual)
        residual -= np.einsum("rf,rfa->ra", rng.normal(size=self._modes.shape[:2]), self._modes)
        own = self._kind.spread**2 * self._weight
        unsure = np.sqrt(own * self._noise) * rng.normal(size=own.shape)
        return self._rows.contends * (unsure - (1 - own) * residual)

    def _explained(self, residual: Floats) -> Floats:
        scores = np.einsum("rfa,ra->rf", self._modes, self._weight * residual)
        return np.einsum("rf,rfa->ra", scores, self._modes)

    def _odds(self, lead: float, winners: Floats) -> tuple[Floats, Floats]:
        lift = self._lifts + lead
        gain = np.where(winners > 0, lift * (self._slope - lift * self._curve / 2), -np.inf)
        top = gain.max(axis=1)
        return winners * np.exp(gain - top[:, None]), top


def shortfalls(means: Floats, contends: Bools) -> Floats:
    """Return what each contender lacks to tie with the best of the others in its row."""
    second, first = np.partition(np.where(contends, means, -np.inf), -2, axis=1)[:, -2:].T
    return np.where(means == first[:, None], second[:, None], first[:, None]) - means


def pick(odds: Floats, rng: np.random.Generator) -> np.ndarray:
    """Draw one column for each row, in proportion to its odds."""
    ends = np.cumsum(odds, axis=1)
    return np.argmax(ends > rng.random((len(odds), 1)) * ends[:, -1:], axis=1)
