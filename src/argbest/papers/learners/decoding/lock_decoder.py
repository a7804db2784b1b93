"""The learner in Brukhim et al.'s Theorem 17: pull only the lock, and read off the best arm."""

import math

import numpy as np

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.jit import clear
from argbest.learners.fixed.shortlist import check_budget
from argbest.learners.protocol import KNOWN_SIZE, Prepared, Recipe
from argbest.papers.learners.decoding.stage import Staged, repeats_for


class LockDecoder(Staged):
    """A lock arm's digit is 1 if its average is above `half`."""

    def __init__(self, k: int, bits: int, repeats: int, half: float) -> None:
        super().__init__(bits)
        self.k, self.bits, self.repeats, self.half = k, bits, repeats, half

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.stage(0, self.bits, self.repeats)

    def observe(self, arm: int, total: float, count: int) -> None:
        if self.completes(arm, total, count):
            number = 0
            for digit in self.sums:
                number = 2 * number + (1 if digit / self.repeats > self.half else 0)
            self.best = self.ending = self.bits + min(number, self.k - 1)


def prepare(problem: Problem) -> Prepared:
    """Pull each lock arm so often that all digits are right with chance 1 - delta."""
    k, bits = len(problem.table.scenarios), (len(problem.table.scenarios) - 1).bit_length()
    chance = -math.expm1(math.log1p(-problem.delta) / max(bits, 1))
    repeats = repeats_for(problem.noise, _margin(problem, k, bits), chance)
    check_budget(bits * repeats)
    half = float(problem.scale.inward(0.5))
    return Prepared(LockDecoder(k, bits, repeats, half), "proven", bits * repeats)


def _margin(problem: Problem, k: int, bits: int) -> float:
    """Return how far the lock arms lie from 1/2, if they spell a good arm in every row."""
    means, row = problem.table.means, np.arange(k)
    if bits and means.shape[1] == bits + k and not (problem.minimize or problem.tolerance):
        signs = 2 * (row[:, None] >> np.arange(bits)[::-1] & 1) - 1
        margin = float((signs * (means[:, :bits] - 0.5)).min())
        if margin > 0 and problem.good[row, bits + row].all():
            return margin
    raise InputError(
        "The learner lock-decoder serves only gallery:lock, maximised and with no tolerance."
    )


RECIPE = Recipe("solves gallery:lock (Theorem 17)", prepare, ("table",), KNOWN_SIZE)
