"""A sequential sign test with exact error spending. docs/proofs/pairs.md has the proof."""

import functools
import math

import numpy as np

_USUAL = 100  # Pairs. A gate is seldom given more.
_AT_ONCE, _LATER = 0.1, 0.1  # The shares of the error spent from the start, and after so many.
_WIDTH = 20  # In roots of the pairs: counts so far below the boundary are merged.


def wins_needed(pairs: int, level: float) -> int:
    """Return the fewest wins in so many pairs that a fair coin would hardly have.

    Its chance of ever having so many, at any number of pairs, is at most `level`.
    """
    return _boundary(level, 1 << max(pairs, _USUAL).bit_length())[pairs]


@functools.lru_cache(64)
def _boundary(level: float, size: int) -> list[int]:
    """Follow the chances of a fair coin's counts, and cut off as many of the highest as allowed."""
    needed, spent = [1], 0.0
    chances = np.ones(1)  # Of each count, downwards from the highest that has never been enough.
    for pairs in range(1, size):
        chances = np.convolve(chances, [0.5, 0.5])
        totals = spent + chances.cumsum()
        cut = int(np.searchsorted(totals, level * _share(pairs)))
        spent = float(totals[cut - 1]) if cut else spent
        needed.append(needed[-1] + 1 - cut)
        end = cut + _WIDTH * math.isqrt(pairs)
        chances[end - 1 : end] += chances[end:].sum()
        chances = chances[cut:end]
    return needed


def _share(pairs: int) -> float:
    """Return the share of the error that may be spent by then. Spent late, it buys most power."""
    if pairs <= _USUAL:
        return _AT_ONCE + (1 - _AT_ONCE - _LATER) * (pairs / _USUAL) ** 2
    return 1 - _LATER * math.sqrt(_USUAL / pairs)
