"""Hanneke & Wang's Algorithm 3, with corrected constants (docs/proofs/dec.md)."""

import math
from collections import deque
from collections.abc import Generator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, frozen
from argbest.core.problem import Problem, Scale
from argbest.core.table import Table
from argbest.errors import InputError
from argbest.exact import Number, to_count
from argbest.learners.dec.planner import Planner, Probe, as_lists, quick_plan
from argbest.learners.dec.regression import (
    ExponentialWeights,
    OracleFactory,
    RegressionOracle,
    sum_predictions,
    widest_range,
)
from argbest.learners.dec.schedule import (
    MAX_PULLS,
    Schedule,
    final_phase,
    schedule_for_pulls,
    schedule_for_radius,
)
from argbest.learners.decisions import decided
from argbest.learners.fixed.shortlist import MAX_BUDGET, noise_to_eps
from argbest.learners.protocol import NO_ARM, RUNNING, SUB_GAUSSIAN, Prepared, Recipe
from argbest.solvers.dec.coefficients import read_radius, small_table
from argbest.solvers.dec.distances import Hull
from argbest.solvers.dec.losses import Misses

_RADII = [2 ** (-step / 2) for step in range(15)]  # In ranges of the means.
_CHUNK = 2048


class _Request(NamedTuple):
    """Arms that can be pulled without waiting for one another, each so many times."""

    arms: list[int]
    each: int = 1


_Phase = Generator[_Request, list[float], None]
"""Yields requests, and is sent each arm's summed reward."""


class Algorithm3:
    """Explores by the coefficient's q, validates a few of its rounds, and ends as Algorithm 1.

    Rewards and means are in the user's units, negated when minimising. After a run, `inside` marks
    the rows that the final phase served.

    The guarantee holds for any T, but only with the built-in oracle, since nothing checks the bound
    of another.

    Args:
        problem: A problem on a small table.
        pulls: The paper's T, the pulls before the final phase.
        radius: In place of `pulls`, the radius that T must earn. With neither, T minimises the
            total that the coefficient at the mean row predicts.
        oracle: `oracle(means, sd)` makes a fresh `RegressionOracle`.

    Examples:
        >>> problem = Problem(gallery.needle(k=2), eps=0.5, noise="bernoulli")
        >>> simulate(problem, learner=Algorithm3, runs=2).results[0].error_rate
        0.0
    """

    def __init__(
        self,
        problem: Problem,
        *,
        pulls: Number | None = None,
        radius: Number | None = None,
        oracle: OracleFactory = ExponentialWeights,
    ) -> None:
        _require_fit(problem)
        table = small_table(problem)
        self._means = frozen(-table.means if problem.minimize else table.means.copy())
        self._misses = Misses(table.good(problem.exact_eps / 2, minimize=problem.minimize))
        self._sd, self._delta = problem.noise.spread or 0.0, problem.delta
        self._noise_to_eps, self._oracle = noise_to_eps(problem), oracle
        self._everything = np.ones(len(self._means), dtype=np.bool_)
        longest = self._final_pulls(self._misses.solve(self._everything).upper + Fraction(1, 10**8))
        if longest > MAX_BUDGET:
            raise InputError(f"This needs over {MAX_BUDGET:.0e} pulls. Use a larger eps.")
        self.schedule = self._choose_schedule(pulls, radius)
        self.budget = self.schedule.pulls + longest
        self.planner = Planner(self._means, self._misses, self.schedule.radius)
        self.inside: Bools = self._everything

    def begin(self, rng: np.random.Generator) -> None:
        """Start a run.

        Args:
            rng: Seeds all of the run's draws.
        """
        self._rng = np.random.default_rng(int(rng.random() * 2**53))
        self._pending: deque[tuple[bool, int]] = deque()  # Whether it was asked for, and its size.
        self._best, self._verdict, self.inside = NO_ARM, RUNNING, self._everything
        self._center: Floats | None = None
        self.planner.begin()
        self._phases = self._run()
        self._post(next(self._phases))

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        """Return the next arm and how often to pull it. A count of 0 waits for results.

        Args:
            rng: Not used.
        """
        place, done = divmod(self._asked, self._each)
        return (self._arms[place], self._each - done) if place < len(self._arms) else (NO_ARM, 0)

    def reserve(self, arm: int, count: int) -> None:
        """Note pulls that have been asked for.

        Args:
            arm: The arm's index.
            count: How many pulls.
        """
        wanted, most = self.select(self._rng)
        own = arm == wanted and count <= most  # Other pulls are ignored.
        self._asked += int(count) * bool(own)
        self._pending.append((own, count))

    def observe(self, arm: int, total: float, count: int) -> None:
        """Take in the oldest reserved pulls.

        Args:
            arm: The arm's index.
            total: The sum of their rewards.
            count: How many pulls.
        """
        own, size = self._pending.popleft()
        if count < size:
            self._pending.appendleft((own, size - count))
        if not own:
            return
        self._totals[self._told // self._each] += total
        self._told += int(count)
        if self._told == len(self._arms) * self._each:
            try:
                self._post(self._phases.send(self._totals))
            except StopIteration:
                self._verdict = self._best

    def verdict(self) -> int:
        """Return the answer's index, which is negative until there is one."""
        return self._verdict

    def leader(self) -> int:
        """Return the index of the best guess so far, which is negative until there is one."""
        return self._best if self._best >= 0 or self._center is None else int(self._center.argmax())

    def _post(self, request: _Request) -> None:
        self._arms, self._each = request
        self._asked, self._told, self._totals = 0, 0, [0.0] * len(request.arms)

    def _run(self) -> _Phase:
        candidates = yield from self._explore()
        closest = math.inf
        for probe, center in candidates:
            distance = probe.distance(center, (yield from self._validate(probe)))
            if distance < closest:
                closest, self.inside = distance, probe.inside(center, self.schedule.radius)
        yield from self._finish(self.inside if self.inside.any() else self._everything)

    def _explore(self) -> Generator[_Request, list[float], list[tuple[Probe, Floats]]]:
        """Return the plans and estimates of the rounds drawn for validation.

        Drawing those rounds first saves keeping the others, and they steer nothing here.
        """
        drawn = self._rng.integers(self.schedule.rounds, size=self.schedule.checks).tolist()
        oracle, kept = self._fresh_oracle(), {}
        for round_ in range(self.schedule.rounds):
            center = self._center = self._checked(oracle.predict())
            probe = self.planner.probe(center)
            if round_ in drawn:
                kept[round_] = probe, center
            arms = probe.draw(self._rng, 1)
            oracle.update(arms[0], (yield _Request(arms))[0])
        return [kept[round_] for round_ in drawn]

    def _validate(self, probe: Probe) -> Generator[_Request, list[float], Floats]:
        """Return a fresh oracle's average estimate over a run of draws from one q."""
        oracle, rounds = self._fresh_oracle(), self.schedule.rounds
        total = np.zeros(self._means.shape[1])
        for start in range(0, rounds, _CHUNK):
            arms = probe.draw(self._rng, min(_CHUNK, rounds - start))
            total += self._checked(sum_predictions(oracle, arms, (yield _Request(arms))))
        return total / rounds

    def _finish(self, rows: Bools) -> _Phase:
        answer = self._misses.solve(rows)
        draws, each = final_phase(1 - answer.upper, self._noise_to_eps, self._delta)
        support, chances = decided("cover", rows, lambda: as_lists(answer.p))
        arms = self._rng.choice(support, size=draws, p=chances).tolist()
        self._best = arms[int(np.argmax((yield _Request(arms, each))))]

    def _fresh_oracle(self) -> RegressionOracle:
        oracle = self._oracle(self._means, self._sd)
        for method in ("predict", "update", "bound"):
            if not hasattr(oracle, method):
                raise InputError(f"An oracle needs a method {method}(), and this one has none.")
        return oracle

    def _checked(self, prediction: Floats) -> Floats:
        if self._oracle is ExponentialWeights:
            return prediction
        means, arms = np.array(prediction, dtype=np.float64), self._means.shape[1]
        if means.shape != (arms,) or not np.isfinite(means).all():
            raise InputError(f"The oracle must predict a finite mean for each of the {arms} arms.")
        return means

    def _final_pulls(self, miss: Fraction) -> int:
        return math.prod(final_phase(1 - miss, self._noise_to_eps, self._delta))

    def _choose_schedule(self, pulls: Number | None, radius: Number | None) -> Schedule:
        oracle = self._fresh_oracle()
        if pulls is not None and radius is not None:
            raise InputError("Algorithm 3's pulls and radius fix each other. Give only one.")
        if pulls is not None:
            count = to_count(pulls, "Algorithm 3's pulls", most=MAX_PULLS)
            return schedule_for_pulls(count, oracle, self._delta)
        if radius is None:
            schedule = self._cheapest_schedule(oracle)
        else:
            schedule = schedule_for_radius(float(read_radius(radius)), oracle, self._delta)
        if schedule is None:
            raise InputError(
                f"Algorithm 3 would need over {MAX_PULLS:,} pulls to earn its radius. "
                "Give it a larger radius, or give its pulls, as in algorithm-3,pulls=100000."
            )
        return schedule

    def _cheapest_schedule(self, oracle: RegressionOracle) -> Schedule | None:
        hull, center = Hull(Table(self._means)), self._means.mean(axis=0)
        least, cheapest = math.inf, None
        for share in _RADII:
            schedule = schedule_for_radius(share * widest_range(self._means), oracle, self._delta)
            if schedule is None or schedule.pulls + self._final_pulls(Fraction(0)) >= least:
                break
            miss = quick_plan(hull, self._misses, center, schedule.radius).value
            if (total := schedule.pulls + self._final_pulls(miss)) < least:
                least, cheapest = total, schedule
        return cheapest


def _require_fit(problem: Problem) -> None:
    if problem.noise.family not in SUB_GAUSSIAN:
        raise InputError(
            f"Algorithm 3 needs sub-Gaussian noise of known size, not {problem.noise}."
        )
    if problem.eps == 0 or problem.delta < 1e-100:
        raise InputError("Algorithm 3 needs eps and delta above 0.")
    if problem.tolerance:
        raise InputError("Algorithm 3 needs the truth to be exactly a row. Drop the tolerance.")


def prepare(
    problem: Problem, *, pulls: Number | None = None, radius: Number | None = None
) -> Prepared:
    """Set up Algorithm 3 with exponential weights as its oracle."""
    learner = Algorithm3(problem, pulls=pulls, radius=radius)
    return Prepared(
        learner,
        "proven",
        budget=learner.budget,
        settings={"pulls": learner.schedule.pulls} if radius is None else {"radius": str(radius)},
        scale=Scale(0.0, -1.0 if problem.minimize else 1.0),
    )


RECIPE = Recipe("Hanneke & Wang's Algorithm 3", prepare, ("table",), SUB_GAUSSIAN)
