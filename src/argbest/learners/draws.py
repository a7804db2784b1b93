"""Random choices that compile without allocating."""

import numpy as np

from argbest.core.arms import Floats, Ints
from argbest.jit import first_above, jitable

WORDS = 6
_FIRST_MODULUS, _SECOND_MODULUS = 4294967087, 4294944443


@jitable
def draw_index(rng: np.random.Generator, count: int) -> int:
    """Draw uniformly from 0 to count - 1."""
    return int(rng.random() * count)


@jitable
def shuffle(rng: np.random.Generator, order: Ints) -> None:
    """Fill an array with its own indices, in random order."""
    for index in range(len(order)):
        place = draw_index(rng, index + 1)
        order[index] = order[place]
        order[place] = index


@jitable
def draw_cumulative(rng: np.random.Generator, cumulative: Floats) -> int:
    """Draw an index, given the running sums of the indices' weights."""
    return first_above(cumulative, rng.random() * cumulative[-1])


@jitable
def seed_uniforms(words: Ints, rng: np.random.Generator) -> None:
    """Start a stream for a learner that must draw in `reserve`, which is given no generator.

    This is L'Ecuyer's MRG32k3a. Its state is six integers, so it is saved like any other array.
    """
    for word in range(WORDS):
        words[word] = 1 + int(rng.random() * (_SECOND_MODULUS - 1))


@jitable
def next_uniform(words: Ints) -> float:
    """Return a number in [0, 1)."""
    first = (1403580 * words[1] - 810728 * words[0]) % _FIRST_MODULUS
    second = (527612 * words[5] - 1370589 * words[3]) % _SECOND_MODULUS
    words[0], words[1], words[2] = words[1], words[2], first
    words[3], words[4], words[5] = words[4], words[5], second
    return (first - second) % _FIRST_MODULUS / _FIRST_MODULUS
