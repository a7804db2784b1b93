"""The learner in Brukhim et al.'s Proposition 12: arm 0 pays 1/(2i), so answer i."""

from fractions import Fraction

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.protocol import Prepared, Recipe
from argbest.papers.gallery.infinite import Harmonic
from argbest.papers.learners.decoding.stage import Script, Scripted

_LAST_FLOAT = 2**50  # Up to this member, each has a float of its own.


def prepare(problem: Problem) -> Prepared:
    """Set up the learner. It is never wrong."""
    if not isinstance(problem.source, Harmonic):
        raise InputError("The learner one-query serves only gallery:harmonic, without k.")
    return Prepared(Scripted(_script), "proven", 1)


def _script() -> Script:
    (reward,) = yield [0]
    if not 0 < reward <= 0.5:
        return None
    best = round(1 / (2 * Fraction(reward)))
    rounded = isinstance(reward, float) and best <= _LAST_FLOAT and reward == 1 / (2 * best)
    exact = isinstance(reward, Fraction) and reward == Fraction(1, 2 * best)
    return best if exact or rounded else None


RECIPE = Recipe(
    "solves gallery:harmonic in one query (Proposition 12)", prepare, ("implicit",), ("none",)
)
