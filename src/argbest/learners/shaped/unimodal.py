"""The default for single-peaked means: a stretch below the leader rules out all beyond it."""

import math
from typing import NamedTuple

import numpy as np

from argbest.classes.arms import Floats, Ints, frozen
from argbest.classes.span import varying
from argbest.exact import Number
from argbest.jit import jitable
from argbest.learners.protocol import ANY_NOISE, Prepared, Recipe
from argbest.learners.shaped._duel import INTERVAL_SHARE, Duel, coarse_to_fine
from argbest.learners.shaped._fallback import obstacle, raced
from argbest.learners.shaped._tally import clearly_above
from argbest.learners.shaped._tandem import FEW_ARMS, with_race_if_few
from argbest.problem import Problem

_STRETCH_SHARE = 0.15
_OVERHEAD = 1.5  # About what mixing over shifts adds to a threshold.


@jitable
class Slopes(NamedTuple):
    """Places count along the feature. Stretch s is the duel's target `len(line) + s`."""

    line: Ints  # The arm at each place.
    place: Ints
    ends: Ints  # The first and last place of each stretch.
    prices: Floats
    tolerance: float
    duel: Duel
    shadow: Floats  # Scratch: the evidence against each place and all beyond it.

    def begin(self, rng: np.random.Generator) -> None:
        self.duel.begin(rng)

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.duel.select(rng)

    def reserve(self, arm: int, count: int) -> None:
        self.duel.reserve(arm, count)

    def observe(self, arm: int, total: float, count: int) -> None:
        duel = self.duel
        total = duel.tally.centred(total, count)
        for stretch in range(len(self.ends)):
            if self.ends[stretch, 0] <= self.place[arm] <= self.ends[stretch, 1]:
                duel.pool(len(self.line) + stretch, 0.0, arm, total, count)
        duel.record(arm, total, count)
        self.tighten(1)
        self.tighten(-1)
        duel.elect()
        self.cut(1)
        self.cut(-1)
        duel.review(arm)

    def verdict(self) -> int:
        return self.duel.verdict()

    def leader(self) -> int:
        return self.duel.leader()

    def arm_is_out(self, arm: int) -> bool:
        return self.duel.arm_is_out(arm)

    def tighten(self, step: int) -> None:
        """Walk along the line. Once the means have surely fallen, they cannot rise again."""
        tally, last = self.duel.tally, len(self.line) - 1
        peak, ceiling = -math.inf, math.inf
        for walked in range(last + 1):
            arm = self.line[walked if step > 0 else last - walked]
            own = tally.upper[arm] + 2 * self.tolerance
            tally.upper[arm] = min(tally.upper[arm], ceiling)
            if clearly_above(peak, own):
                ceiling = min(ceiling, own)
            peak = max(peak, tally.lower[arm])

    def cut(self, step: int) -> None:
        """On one side of the leader, drop or mark down the arms behind a low stretch."""
        duel, arms, margin = self.duel, len(self.line), -2 * self.tolerance
        here, need = self.place[duel.leader()], duel.threshold + _OVERHEAD
        self.shadow[:] = 0.0
        for stretch in range(len(self.ends)):
            near, far = self.ends[stretch, int(step < 0)], self.ends[stretch, int(step > 0)]
            if (near - here) * step <= 0 or duel.dropped[self.line[far]]:
                continue
            price = self.prices[stretch]
            score = duel.against(arms + stretch, margin) * need / (need + price)
            if score > duel.threshold and duel.beats(arms + stretch, margin, price):
                score = math.inf
            self.shadow[far] = max(self.shadow[far], score)
        darkest = 0.0
        for place in range(here + step, arms if step > 0 else -1, step):
            arm, darkest = self.line[place], max(darkest, self.shadow[place])
            duel.dropped[arm] |= darkest == math.inf
            duel.score[arm] = max(duel.score[arm], darkest) + 0.01 * duel.score[arm]


def prepare(problem: Problem, *, few: Number = FEW_ARMS) -> Prepared:
    """Set up the learner along the one feature that varies."""
    if reason := obstacle(problem):
        return raced(problem, reason)
    features = varying(problem.features)
    if features.shape[1] > 1:
        return raced(problem, f"A single peak needs one feature, not {features.shape[1]}")
    return with_race_if_few(problem, _start, few)


def _start(problem: Problem) -> Slopes:
    line = np.argsort(varying(problem.features).sum(axis=1), kind="stable")
    place = np.argsort(line)
    ends, weights = _stretches(len(line))
    own = 1 - INTERVAL_SHARE - _STRETCH_SHARE * bool(len(ends))
    return Slopes(
        frozen(line),
        frozen(place),
        frozen(ends),
        frozen(np.log(own / (_STRETCH_SHARE * weights))),
        problem.scale.length(problem.tolerance),
        Duel.start(
            problem, coarse_to_fine(place[:, None].astype(np.float64)), own, pools=len(ends)
        ),
        np.zeros(len(line)),
    )


def _stretches(places: int) -> tuple[Ints, Floats]:
    """Return half-overlapping stretches of 2, 4, 8… places, and weights that sum to 1."""
    lengths = [2**power for power in range(1, (places // 2).bit_length())]
    ends, weights = [], []
    for length in lengths:
        firsts = range(0, places - length + 1, length // 2)
        ends += [(first, first + length - 1) for first in firsts]
        weights += [1 / (len(lengths) * len(firsts))] * len(firsts)
    return np.array(ends, dtype=np.int64).reshape(-1, 2), np.array(weights)


RECIPE = Recipe(
    "rules out everything behind a low stretch",
    prepare,
    ("unimodal",),
    ANY_NOISE,
    any_sampling=True,
)
