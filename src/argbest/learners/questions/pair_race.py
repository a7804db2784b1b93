"""A race of sign tests on randomised pairs of trials, in which a drift cancels.

docs/proofs/pairs.md has the proof.
"""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from argbest.core.problem import Problem, Scale
from argbest.core.question import BestArm
from argbest.core.questions.relative import raised
from argbest.core.trial import Observation
from argbest.errors import InputError
from argbest.inference import sign_test
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, NO_ARM, RUNNING, Prepared, Recipe
from argbest.learners.questions.head_start import favoured_place

_OF_PAIRS = (
    "A pair is two trials back to back in random order, so a drift in the load favours neither."
)


class PairRace:
    """The leader meets each rival until it is within eps of it in clearly over half their pairs.

    Against a `favoured` arm, another must lead by half of eps. The first pair runs in the order
    listed, and does not count.
    """

    takes_observations = True

    def __init__(self, problem: Problem, favoured: int) -> None:
        self.size, self.favoured = len(problem.arms), favoured
        self.eps, self.share = problem.eps, float(problem.relative_eps)
        shares = np.full(self.size, 1.0 if self.size == 2 else 1 / self.size)
        if favoured != NO_ARM and self.size > 2:
            shares = np.where(np.arange(self.size) == favoured, 1, 1 / (self.size - 1)) / 2
        self.levels = (shares * problem.delta).tolist()

    def begin(self, rng: np.random.Generator) -> None:
        # [a, b]: for each of their pairs, the least that a scored and the most that b did.
        self.met: dict[tuple[int, int], list[tuple[float, float]]] = defaultdict(list)
        self.wins, self.asked = Counter[tuple[int, int]](), Counter[frozenset[int]]()
        self.reserved = self.observed = 0
        self.opener = self.partner = NO_ARM
        self.held = NO_ARM, 0.0, 0.0  # The last result's arm, and its least and most.
        self._lead(max(self.favoured, 0))

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        if self.reserved % 2:
            return self.partner, 1
        pair = self.ahead, self._next_rival()
        return pair[rng.integers(2)] if self.reserved else min(pair), 1

    def reserve(self, arm: int, count: int) -> None:
        for _ in range(count):
            if self.reserved % 2:
                self.asked[frozenset((self.opener, arm))] += 1
            else:
                self.opener = arm
                self.partner = self._next_rival() if arm == self.ahead else self.ahead
            self.reserved += 1

    def observe(self, arm: int, total: float | Observation, count: int) -> None:
        if count != 1:
            raise ValueError("Pairs need their trials one at a time.")
        result, (other, its_least, its_most) = Observation.of(total), self.held
        most = float(result.reward)
        least = -math.inf if result.status == "cut short" else most
        self.held, self.observed = (arm, least, most), self.observed + 1
        if self.observed % 2 == 0 and self.observed > 2 and arm != other:
            self._score(arm, other, least, its_most)
            self._score(other, arm, its_least, most)
            if self.ahead in (arm, other):
                self._look(other if arm == self.ahead else arm)

    def verdict(self) -> int:
        return RUNNING if self.rivals else self.ahead

    def leader(self) -> int:
        return self.ahead

    def wins_needed(self, arm: int, pairs: int) -> int:
        """Return the fewest wins in so many pairs with which this arm beats a rival."""
        return sign_test.wins_needed(pairs, self.levels[arm])

    def _score(self, arm: int, other: int, least: float, its_most: float) -> None:
        self.met[arm, other].append((least, its_most))
        if other == self.favoured:
            self.wins[arm, other] += bool(least > raised(its_most, self.eps / 2, self.share / 2))
        else:
            self.wins[arm, other] += bool(raised(least, self.eps, self.share) >= its_most)

    def _beats(self, arm: int, other: int) -> bool:
        return self.wins[arm, other] >= self.wins_needed(arm, len(self.met.get((arm, other), ())))

    def _look(self, rival: int) -> None:
        """The lead changes only on more than luck, since a new leader must meet all the rest."""
        ahead = self.ahead
        surplus = self.wins[rival, ahead] - self.wins[ahead, rival]
        if self._beats(ahead, rival):
            self.rivals.discard(rival)
        elif self._beats(rival, ahead) or surplus >= math.sqrt(len(self.met[ahead, rival])):
            self._lead(rival)
        else:
            self.rivals.add(rival)

    def _lead(self, arm: int) -> None:
        self.ahead = arm
        self.rivals = {
            each for each in range(self.size) if each != arm and not self._beats(arm, each)
        }

    def _next_rival(self) -> int:
        def turn(rival: int) -> tuple[int, int]:
            return self.asked[frozenset((self.ahead, rival))], rival

        return min(self.rivals, key=turn, default=self.ahead)


def prepare(problem: Problem, *, arm: Any = None, place: Any = None) -> Prepared:
    """Settle ties for any arm that is given, by its name or its place in the list from 0."""
    if problem.blocks or not (problem.median or problem.noise.shape == "normal"):
        raise InputError("The learner pair-race needs `median=True`, and no blocks.", "learner")
    favoured = NO_ARM if arm is None and place is None else favoured_place(problem, arm, place)
    return Prepared(
        PairRace(problem, favoured),
        "proven",
        settings={} if favoured == NO_ARM else {"place": favoured},
        notes=(_OF_PAIRS,),
        scale=Scale(0.0, -1.0 if problem.minimize else 1.0),
        claim=f"{BestArm().goal(problem)} by the median of its pairs with each other option",
    )


RECIPE = Recipe(
    "A race on randomised pairs of trials, for `median=True` under a drifting load",
    prepare,
    ANY_ASSUMPTION,
    (*ANY_NOISE, "any"),
)
