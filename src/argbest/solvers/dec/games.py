"""Matrix games: the most that a mixture of columns can guarantee against every row."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from argbest.core.arms import Floats
from argbest.solvers.covering import Mixture
from argbest.solvers.lp import Program
from argbest.solvers.search.limit import NO_LIMIT, Limit

_GRID = 2**50


def rough_game(payoffs: Floats) -> tuple[Floats, Floats]:
    """Return both sides' best mixtures in floats: over the columns, then over the rows."""
    rows, width = payoffs.shape
    program = Program([*np.zeros(width), -1.0], lower=[*np.zeros(width), -np.inf])
    program.set(presolve="off")
    scaled = payoffs / (np.abs(payoffs).max() or 1.0)
    program.add_rows(np.column_stack([scaled, -np.ones(rows)]), lower=0.0)
    program.add_rows(np.array([[*np.ones(width), 0.0]]), 1.0, 1.0)
    program.optimize()
    return program.x[:width], program.duals[:rows]


def exact_game(
    payoffs: Sequence[Sequence[Fraction]], limit: Limit = NO_LIMIT
) -> tuple[Fraction, Mixture, Mixture]:
    """Return the value and both mixtures, by the simplex method in rationals with Bland's rule."""
    shift = 1 - min(map(min, payoffs))
    rows, width = len(payoffs), len(payoffs[0])
    tableau = np.full((width + 1, rows + 1), Fraction(1), dtype=object)
    tableau[:width, :rows] = np.array(payoffs, dtype=object).T + shift
    tableau[width] = [*[Fraction(-1)] * rows, Fraction(0)]
    outside, basis = list(range(rows)), list(range(rows, rows + width))
    while gaining := [j for j in range(rows) if tableau[width, j] < 0]:
        limit.check()
        j = min(gaining, key=outside.__getitem__)
        limits = (i for i in range(width) if tableau[i, j] > 0)
        _, _, i = min((tableau[i, rows] / tableau[i, j], basis[i], i) for i in limits)
        pivot, line, column = tableau[i, j], tableau[i].copy(), tableau[:, j].copy()
        tableau -= np.outer(column / pivot, line)
        tableau[i], tableau[:, j] = line / pivot, -column / pivot
        tableau[i, j] = 1 / pivot
        outside[j], basis[i] = basis[i], outside[j]
    columns = {name - rows: tableau[width, j] for j, name in enumerate(outside) if name >= rows}
    against = {name: tableau[i, rows] for i, name in enumerate(basis) if name < rows}
    return 1 / tableau[width, rows] - shift, normalised(columns), normalised(against)


def roundings(weights: Floats) -> tuple[Mixture, Mixture]:
    """Return two exact mixtures near these weights: one that is easy to read, and a closer one."""
    shares = np.maximum(weights, 0.0) / np.maximum(weights, 0.0).sum()
    support = np.flatnonzero(shares > 1e-13).tolist()
    close = normalised({i: Fraction(round(shares[i] * _GRID)) for i in support})
    simple = {i: Fraction(shares[i]).limit_denominator(1000) for i in support}
    if sum(simple.values()) != 1:
        simple = {i: Fraction(round(shares[i] * 10_000)) for i in support}
    return normalised(simple) or close, close


def normalised(weights: Mapping[int, Fraction]) -> Mixture:
    """Scale weights to sum to 1, and drop the zeros."""
    total = sum(weights.values())
    return {index: weight / total for index, weight in sorted(weights.items()) if weight}


def uniform(count: int) -> Mixture:
    """Return the even mixture."""
    return dict.fromkeys(range(count), Fraction(1, count))


def is_mixture(weights: Mapping[int, Fraction], count: int) -> bool:
    """Tell whether these weights are a distribution over `count` things."""
    valid = all(0 <= index < count and weight >= 0 for index, weight in weights.items())
    return valid and sum(weights.values()) == 1
