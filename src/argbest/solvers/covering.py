"""The covering game: one side picks a column, the other a row, and a marked cell wins."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.solvers.games import Mixture, equaliser, normalised
from argbest.solvers.lp import Program

_ROWS_PER_ROUND = 256
_LARGEST_EXACT_BASIS = 120
_GRID = 2**52
_WIDE_SUPPORT = 120
_MOST_MARKS_GUESSED = 4_000_000
_PENALTY = 5.0


class Cover(NamedTuple):
    """`columns` hits every row with chance >= `lower`; no column covers over `upper` of `rows`."""

    lower: Fraction
    upper: Fraction
    columns: Mixture
    rows: Mixture


def solve_cover(marked: Bools) -> Cover:
    """Return max over p of min over rows of (marked @ p), with both sides' exact strategies.

    The bounds are equal unless the optimal basis is too large to solve in rationals; then they
    are about 1e-9 apart.
    """
    if not (covered := marked.any(axis=1)).all():
        return _certified(marked, {0: Fraction(1)}, {int(np.argmin(covered)): Fraction(1)})
    distinct = distinct_rows(marked)
    game = marked[distinct]
    x, y = _generate_rows(game)
    cover = _certified(game, _simplest(x), _simplest(y))
    if cover.lower < cover.upper:
        exact = _solve_support(game, x, y)
        cover = exact or _certified(game, _on_grid(x), _on_grid(y))
    return cover._replace(rows={int(distinct[row]): w for row, w in cover.rows.items()})


def distinct_rows(marked: Bools) -> Ints:
    """Return the index of each different row's first occurrence, in order."""
    packed = np.ascontiguousarray(np.packbits(marked, axis=1))
    return np.sort(np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)[1])


def coverage(marked: Bools, mixture: Mapping[int, Fraction]) -> tuple[Fraction, Fraction]:
    """Return exactly the least and the largest, over rows, of the weight on marked columns."""
    scale = math.lcm(*(weight.denominator for weight in mixture.values()))
    whole = [int(weight * scale) for weight in mixture.values()]
    chosen = marked[:, list(mixture)]
    if sum(whole) < 2**63:
        totals = np.einsum("ra,a->r", chosen, np.array(whole, dtype=np.int64))
    else:  # Only rows that floats put near an extreme need long integers.
        rough = np.einsum("ra,a->r", chosen, np.array([float(w) for w in mixture.values()]))
        near = (rough < rough.min() + 1e-9) | (rough > rough.max() - 1e-9)
        totals = chosen[near].astype(object) @ np.array(whole, dtype=object)
    return Fraction(int(totals.min()), scale), Fraction(int(totals.max()), scale)


def _generate_rows(game: Bools) -> tuple[Floats, Floats]:
    """Minimise sum(x) subject to game @ x >= 1, adding the worst-covered rows in rounds."""
    thinnest = np.argsort(counts := np.count_nonzero(game, axis=1), kind="stable")
    active = thinnest[:_ROWS_PER_ROUND]
    program = _solved(game[active])
    # Where the optimum mixes very many columns, every round is dear, and a good guess pays.
    if np.count_nonzero(program.x) > _WIDE_SUPPORT and len(game) > 3 * game.shape[1]:
        likely = thinnest[: 1 + np.searchsorted(np.cumsum(counts[thinnest]), _MOST_MARKS_GUESSED)]
        active = likely[_likely_tight(game[likely])]
        program = _solved(game[active])
    while True:
        x = program.x
        used = np.flatnonzero(x > 0)
        hits = np.einsum("ra,a->r", game[:, used], x[used])
        hits[active] = np.inf
        short = np.flatnonzero(hits < 1 - 1e-9)
        if not len(short):
            break
        fresh = short[np.argsort(hits[short], kind="stable")[:_ROWS_PER_ROUND]]
        active = np.concatenate([active, fresh])
        program.add_rows(game[fresh], lower=1.0)
        program.optimize()
    y = np.zeros(len(game))
    y[active] = program.duals
    return np.where(x > 1e-11, x, 0.0), np.where(y > 1e-11, y, 0.0)


def _solved(rows: Bools) -> Program:
    program = Program(np.ones(rows.shape[1]))
    program.set(primal_feasibility_tolerance=1e-9, dual_feasibility_tolerance=1e-9)
    program.add_rows(rows, lower=1.0)
    program.optimize()
    return program


def _likely_tight(game: Bools) -> Ints:
    """Guess the rows that bind at the optimum, by a few steps of the method of multipliers."""
    from scipy.optimize import Bounds, minimize
    from scipy.sparse import csr_array

    marks = csr_array(game).astype(np.float64)
    x, prices = np.full(game.shape[1], len(game) / marks.nnz), np.zeros(len(game))

    def penalised(x: Floats) -> tuple[float, Floats]:
        force = np.maximum(prices + _PENALTY * (1 - marks @ x), 0.0)
        return x.sum() + np.square(force).sum() / (2 * _PENALTY), 1 - marks.T @ force

    for _ in range(4):
        steps = {"method": "L-BFGS-B", "bounds": Bounds(0, np.inf), "options": {"maxiter": 40}}
        x = minimize(penalised, x, jac=True, **steps).x
        prices = np.maximum(prices + _PENALTY * (1 - marks @ x), 0.0)
    return np.argsort(marks @ x - prices / _PENALTY, kind="stable")[
        : np.count_nonzero(x) * 4 // 3 + 1
    ]


def _certified(game: Bools, columns: Mixture, rows: Mixture) -> Cover:
    return Cover(coverage(game, columns)[0], coverage(game.T, rows)[1], columns, rows)


def _simplest(weights: Floats) -> Mixture:
    """Guess small fractions. Give up early where they share no small denominator."""
    guesses, scale = {}, 1
    for index in np.flatnonzero(weights):
        guesses[index] = Fraction(weights[index]).limit_denominator(10_000)
        if (scale := math.lcm(scale, guesses[index].denominator)) > 10**8:
            return _on_grid(weights)
    return normalised(guesses) if any(guesses.values()) else _on_grid(weights)


def _on_grid(weights: Floats) -> Mixture:
    shares = weights / weights.sum()
    return normalised({i: Fraction(round(shares[i] * _GRID)) for i in np.flatnonzero(shares)})


def _solve_support(game: Bools, x: Floats, y: Floats) -> Cover | None:
    """Solve each side's tight equations in rationals, and keep the result if it closes the gap."""
    from scipy.linalg import qr

    sides = []
    for matrix, weights in ((game, x), (game.T, y)):
        support = np.flatnonzero(weights)
        if len(support) > _LARGEST_EXACT_BASIS:
            return None
        part = matrix[:, support]
        tight = part[np.abs(np.einsum("ra,a->r", part, weights[support]) - 1) < 1e-7]
        if len(tight) < len(support):
            return None
        independent = qr(tight.T.astype(np.float64), mode="r", pivoting=True)[1][: len(support)]
        if (solution := equaliser(tight[independent].astype(object))) is None:
            return None
        sides.append(normalised(dict(zip(support, map(Fraction, solution), strict=True))))
    cover = _certified(game, *sides)
    return cover if cover.lower == cover.upper else None
