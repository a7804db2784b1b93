"""Matrix games, in floats and in rationals, and their mixed strategies."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.solvers.lp import Program
from argbest.solvers.search.limit import NO_LIMIT, Limit

_GRID = 2**50

Mixture = dict[int, Fraction]
"""A distribution over rows or columns, by index, without its zeros."""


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


def equaliser(matrix: Any) -> list[int] | None:
    """Return the least whole z >= 0 for which a square matrix @ z is constant, if it is unique.

    The elimination is fraction-free (Bareiss).
    """
    scale = math.lcm(*{Fraction(entry).denominator for entry in set(matrix.ravel())})
    system = np.array([[*(int(entry * scale) for entry in line), 1] for line in matrix], object)
    previous = 1
    for step in range(len(system)):
        candidates = np.flatnonzero(system[step:, step])
        if not len(candidates):
            return None
        system[[step, step + candidates[0]]] = system[[step + candidates[0], step]]
        line, pivot = system[step, step:].copy(), system[step, step]
        system[:, step:] = (system[:, step:] * pivot - np.outer(system[:, step], line)) // previous
        system[step, step:], previous = line, pivot
    solution = system[:, -1] * (1 if previous > 0 else -1)
    return (solution // math.gcd(*solution)).tolist() if min(solution) >= 0 else None


def roundings(weights: Floats) -> tuple[Mixture, Mixture]:
    """Return two exact mixtures near these weights: one that is easy to read, and a closer one."""
    shares = np.maximum(weights, 0.0) / np.maximum(weights, 0.0).sum()
    support = np.flatnonzero(shares > 1e-13).tolist()
    close = normalised({i: Fraction(round(shares[i] * _GRID)) for i in support})
    simple = {i: Fraction(shares[i]).limit_denominator(1000) for i in support}
    if sum(simple.values()) != 1:
        simple = {i: Fraction(round(shares[i] * 10_000)) for i in support}
    return normalised(simple) or close, close


def normalised(weights: Mapping[Any, Fraction]) -> Mixture:
    """Scale weights to sum to 1, and drop the zeros."""
    total = sum(weights.values())
    return {int(index): weight / total for index, weight in sorted(weights.items()) if weight}


def uniform(count: int) -> Mixture:
    """Return the even mixture."""
    return dict.fromkeys(range(count), Fraction(1, count))


def is_mixture(weights: Mapping[int, Fraction], count: int) -> bool:
    """Tell whether these weights are a distribution over `count` things."""
    valid = all(0 <= index < count and weight >= 0 for index, weight in weights.items())
    return valid and sum(weights.values()) == 1


def named(mixture: Mixture, names: Sequence[Any]) -> dict[Any, Fraction]:
    """Replace indices by names."""
    return {names[index]: weight for index, weight in mixture.items()}


def indexed(weights: Mapping[Any, Fraction], names: Sequence[Any]) -> Mixture:
    """Replace names by indices, and any unknown name by -1, which no mixture may hold."""
    places = {name: place for place, name in enumerate(names)}
    return {places.get(name, -1): weight for name, weight in weights.items()}
