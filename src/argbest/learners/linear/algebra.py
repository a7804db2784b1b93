"""Small dense linear algebra that compiles without allocating."""

from argbest.core.arms import Floats, Ints
from argbest.jit import jitable, lanes


@jitable
def dot(first: Floats | Ints, second: Floats) -> float:
    """Return the inner product."""
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@jitable
def multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """Set `out` to the product."""
    for row in range(len(out)):
        out[row] = dot(matrix[row], vector)


@jitable
def quadratic(matrix: Floats, vector: Floats) -> float:
    """Return vector · matrix · vector."""
    total = 0.0
    for row in range(len(vector)):
        total += vector[row] * dot(matrix[row], vector)
    return total


@jitable
def subtract(first: Floats, second: Floats, out: Floats) -> None:
    """Set `out` to the difference."""
    for index in lanes(len(out)):
        out[index] = first[index] - second[index]


@jitable
def add_multiple(vector: Floats, weight: float, other: Floats) -> None:
    """Add weight times `other` to the vector."""
    for index in lanes(len(vector)):
        vector[index] += weight * other[index]


@jitable
def add_outer(matrix: Floats, weight: float, vector: Floats) -> None:
    """Add weight times the vector's outer product with itself."""
    for row in range(len(vector)):
        add_multiple(matrix[row], weight * vector[row], vector)


@jitable
def invert(matrix: Floats) -> None:
    """Invert a positive definite matrix in place, by Gauss-Jordan elimination."""
    for pivot in range(len(matrix)):
        factor = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(len(matrix)):
            matrix[pivot, column] *= factor
        for row in range(len(matrix)):
            if row != pivot:
                weight = matrix[row, pivot]
                matrix[row, pivot] = 0.0
                add_multiple(matrix[row], -weight, matrix[pivot])
