"""The default table learner: drop rows that the rewards refute, until one arm suits the rest.

docs/proofs/table.md has the argument.
"""

import functools

import numpy as np

from argbest.core.arms import Bools, Floats, frozen
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_ROWS, listing
from argbest.errors import InputError
from argbest.exact import rational
from argbest.jit import Jitable, clear, flags
from argbest.learners.base import Wrapper
from argbest.learners.protocol import KNOWN_SIZE, NO_ARM, Prepared, Recipe
from argbest.learners.table.bets import Bets
from argbest.learners.table.ratios import Ratios
from argbest.learners.table.readings import Readings
from argbest.learners.table.sampling import BENT, CAPPED, Sampler
from argbest.learners.table.survivors import Survivors

_NEARNESS_POWER = 2  # Stakes fall with this power of a squared distance.


class Sieve(Jitable):
    def __init__(self, problem: Problem, good: Bools, version: int) -> None:
        exact = problem.noise.is_exact
        has_likelihood = not (problem.tolerance or exact or problem.noise.shape == "heavy")
        positions = _positions(problem, has_likelihood)
        worth, power, boosted = (
            (CAPPED, 4, False) if version == 1 else (BENT, _NEARNESS_POWER, True)
        )
        self.survivors, self.readings = Survivors(good), Readings(problem)
        self.evidence: Ratios | Bets
        if has_likelihood:
            self.evidence = Ratios(problem, positions, good, power, boosted=boosted)
        else:
            self.evidence = Bets(problem)
        self.sampler = Sampler(positions, good, worth, problem.prices, exact=exact)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        self.survivors.begin()
        self.evidence.begin()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.sampler.select(self.survivors, self.readings, self.evidence.weight)

    def reserve(self, arm: int, count: int) -> None:
        self.sampler.pending[arm] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        self.sampler.pending[arm] = max(self.sampler.pending[arm] - count, 0.0)
        self.evidence.add(self.survivors, self.readings, arm, total, count)
        self.readings.add(self.survivors, arm, total, count)
        self.survivors.drop_refuted()

    def verdict(self) -> int:
        return self.survivors.verdict()

    def leader(self) -> int:
        if self.survivors.size:
            return self.survivors.leader(self.evidence.weight)
        best = NO_ARM  # No row is left to go by, so go by the rewards.
        for arm in range(len(self.readings.pulls)):
            better = best == NO_ARM or self.readings.average[arm] > self.readings.average[best]
            if self.readings.pulls[arm] > 0 and better:
                best = arm
        return best

    def row_is_out(self, row: int) -> bool:
        """Tell whether the rewards have refuted this row."""
        return self.survivors.refuted[row]


class Listed(Wrapper):
    """The sieve for a question whose answers are sets: it runs on answers in place of arms."""

    def __init__(self, sieve: Sieve, masks: Bools) -> None:
        """`masks` is by answer and arm."""
        self.inner, self.masks, self.chosen = sieve, frozen(masks), flags(masks.shape[1])

    def verdict(self) -> int:
        answer: int = self.inner.verdict()
        return answer if answer < 0 else max(self.choose(answer), 0)

    def leader(self) -> int:
        answer = self.inner.verdict()
        if answer < 0 and self.inner.survivors.size:
            answer = self.inner.leader()
        return self.choose(answer)

    def choose(self, answer: int) -> int:
        """Take an answer, or none if it is negative, and return one of its arms."""
        member = NO_ARM
        for arm in range(len(self.chosen)):
            self.chosen[arm] = answer >= 0 and self.masks[answer, arm]
            member = arm if self.chosen[arm] else member
        return member

    def row_is_out(self, row: int) -> bool:
        return self.inner.row_is_out(row)


def prepare(version: int, problem: Problem) -> Prepared:
    """Set up the sieve. With a tolerance, an answer must suit every truth that near a row."""
    question, exact = problem.question, problem.noise.is_exact
    masks, good = (None, problem.good) if question.selects_one else _answers(problem)
    if problem.tolerance:
        if 4 * rational(problem.tolerance) >= problem.exact_eps:
            raise InputError(
                f"The tolerance must be below eps / 4 = {problem.eps / 4:g}, or the search may "
                "never stop. If the truth can lie further from every row, use `assume='history'`."
            )
        margin = problem.exact_eps - 2 * rational(problem.tolerance)
        good = problem.table.good(margin, minimize=problem.minimize)
    sieve = Sieve(problem, good, version)
    learner = sieve if masks is None else Listed(sieve, masks)
    return Prepared(learner, "proven", budget=len(problem.arms) if exact else None)


def _answers(problem: Problem) -> tuple[Bools, Bools]:
    """Return enough answers that each row has a right one, and which are right where."""
    question = problem.question
    if problem.tolerance or len(problem.table.scenarios) > MAX_ROWS:
        raise InputError(
            f"For {question.flag}, the sieve takes no tolerance and up to {MAX_ROWS:,} rows. Use "
            "the learner contest."
        )
    if question.control is not None:
        return listing(problem, question, question.answers(len(problem.arms))[1])
    own = {tuple(sorted(question.exact(problem, row))) for row in problem.table.means}
    return listing(problem, question, sorted(own))


def _positions(problem: Problem, has_likelihood: bool) -> Floats:
    """Return the table in units where one pull has variance about 1, for the sampling rule."""
    means = problem.scaled_means()
    if problem.noise.bounds is not None:
        if has_likelihood:
            np.arcsin(np.sqrt(means, out=means), out=means)
        means *= 2.0
    elif problem.noise.is_exact:
        means /= problem.tolerance or 1e-12 * (means.max() - means.min()) or 1.0
    return np.clip(means, -1e100, 1e100, out=means)


RECIPE = Recipe(
    "drops refuted rows until one arm suits the rest",
    functools.partial(prepare, 2),
    ("table",),
    KNOWN_SIZE,
    any_sampling=True,
    thrifty=True,
    version=2,
    former={1: functools.partial(prepare, 1)},
)
