"""The learner for a new scenario: follow a prior fitted to past ones, and stop when calibrated.

The prior only steers. What makes a verdict trustworthy is its threshold, which
`argbest.workflows.calibration` finds by replaying rows that the prior was not fitted on.
"""

import math

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.jit import clear, integers, jitable, overwrite
from argbest.jit.objects import with_arrays
from argbest.learners.base import BaseLearner
from argbest.learners.history.caveats import caveats
from argbest.learners.history.error_chance import ErrorChance
from argbest.learners.history.posterior import LOG_WEIGHT, MEAN, VARIANCE, Posterior
from argbest.learners.history.prior import fit_prior
from argbest.learners.linear.algebra import dot
from argbest.learners.protocol import KNOWN_SIZE, NO_ARM, Prepared, Recipe
from argbest.learners.stopping import ThresholdStop

MAX_ARMS = 10_000
CERTAIN = 1000.0
"""A confidence that is passed only when no doubt is left, or no pull."""

_IMPATIENCE = 0.4  # Confidence gained per e-fold of pulls: hard scenarios are not worth any price.


class History(BaseLearner):
    """A `Sampler` that pulls the arm which says most, for its price, of its leader's merit."""

    all_asked = all_told = told_at_look = last_arm = 0
    plan_is_stale = True
    sureness = 0.0

    def __init__(self, problem: Problem, prior: Posterior, unit: float, *, in_turn: bool) -> None:
        """`in_turn` pulls the arms in turn, whatever the posterior."""
        arms, eps = len(problem.arms), problem.scale.length(problem.eps) / unit
        self.unit, self.in_turn, self.batch = unit, in_turn, problem.batch
        self.prices = frozen(np.ones(arms) if in_turn else problem.prices)
        self.look_every = 1 + arms // 16 if in_turn else 1  # Pulls between two chances to stop.
        # About the pulls that measure one arm to within eps.
        self.pace = max(float(prior.noise.mean()) / max(eps, 1.0) ** 2, 1.0)
        self.pulls_per_arm = 1 if problem.noise.is_exact else len(problem.blocks or ()) or 2**53
        # It is far beyond any usual run, and makes every run end, ties included.
        self.budget = arms * min(self.pulls_per_arm, math.ceil(min(500 * self.pace, 1e9)))
        self.prior = with_arrays(prior, frozen)
        self.posterior = with_arrays(prior, np.copy)
        self.plan = with_arrays(prior, np.copy)  # The posterior, narrowed by the pending pulls.
        self.error = ErrorChance(prior, eps, problem.delta)
        self.asked, self.told = integers(2, arms)
        self.planned = integers(arms)  # Of the pulls asked, those that the plan allows for.
        self.learned = integers(arms)  # Of those told, the ones that the posterior has taken in.
        self.unlearned_sums = np.zeros(arms)

    def begin(self, rng: np.random.Generator) -> None:
        clear(self)
        overwrite(self.posterior, self.prior)
        self.look()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        arm, asked = self.last_arm, self.asked
        if self.all_asked >= self.budget:
            return NO_ARM, 0
        if _ends_block(asked[arm]) or asked[arm] >= self.pulls_per_arm:
            arm = self.choose()
        if arm == NO_ARM:
            return NO_ARM, 0
        size = _block_size(asked[arm])
        count = min(size - asked[arm] % size, self.pulls_per_arm - asked[arm])
        return arm, min(count, self.budget - self.all_asked)

    def choose(self) -> int:
        """Return the most telling arm that may still be pulled; among equals, the least pulled."""
        if not self.in_turn:
            posterior, leader = self.posterior, self.best
            if self.all_asked > self.all_told:
                self.plan_ahead()
                posterior = self.plan
                leader, _ = self.error.assess(posterior)
            self.error.value_pulls(posterior, leader)
        asked, best, top = self.asked, NO_ARM, -1.0
        for arm in range(len(asked)):
            value = 0.0 if self.in_turn else self.error.value(arm) / self.prices[arm]
            better = value > top or (value == top and asked[arm] < asked[best])
            if better and asked[arm] < self.pulls_per_arm:
                best, top = arm, value
        return best

    def plan_ahead(self) -> None:
        """Bring the plan up to date, so that one batch does not ask the same question twice."""
        asked, covered = self.asked, self.planned
        if self.plan_is_stale:
            overwrite(self.plan, self.posterior)
            covered = self.learned
        for arm in range(len(asked)):
            if asked[arm] > covered[arm]:
                self.plan.expect(arm, asked[arm] - covered[arm])
            self.planned[arm] = asked[arm]
        self.plan_is_stale = False

    def reserve(self, arm: int, count: int) -> None:
        self.asked[arm] += count
        self.all_asked += count
        self.last_arm = arm

    def observe(self, arm: int, total: float, count: int) -> None:
        self.all_told += count
        self.told[arm] += count
        self.unlearned_sums[arm] += total
        if _ends_block(self.told[arm]) or self.told[arm] >= self.pulls_per_arm:
            fresh, most = self.told[arm] - self.learned[arm], 1e50 * self.unit
            average = min(max(self.unlearned_sums[arm] / fresh, -most), most)
            self.posterior.learn(arm, average / self.unit, fresh)
            self.learned[arm], self.unlearned_sums[arm], self.plan_is_stale = (
                self.told[arm],
                0.0,
                True,
            )
        told = self.all_told
        round_ends = told % self.batch == 0 or told == self.all_asked
        if told >= self.budget or (round_ends and told >= self.told_at_look + self.look_every):
            self.look()

    def look(self) -> None:
        """Work out the leader and the confidence in it."""
        leader, risk = self.error.assess(self.posterior)
        learned = dot(self.learned, self.prices)
        confidence = math.inf
        if risk > 0 and self.all_told < self.budget:
            confidence = _IMPATIENCE * math.log(1 + learned / self.pace) - math.log(risk)
        self.best, self.sureness, self.told_at_look = leader, confidence, self.all_told

    def confidence(self) -> float:
        return self.sureness

    def estimates(self) -> tuple[Floats, Floats]:
        """Return the model's mean and sd for each arm, in the units of the rewards observed."""
        posterior = self.posterior
        weights = np.exp(posterior.record[LOG_WEIGHT])
        weights /= weights.sum()
        widening = np.array([[posterior.widening(part)] for part in range(len(weights))])
        mean = weights @ posterior.arms[:, MEAN]
        variance = widening * posterior.arms[:, VARIANCE] + (posterior.arms[:, MEAN] - mean) ** 2
        return self.unit * mean, self.unit * np.sqrt(weights @ variance)


@jitable
def _block_size(pulls: int) -> int:
    """An arm is pulled singly at first, then in blocks of at most a sixteenth of its pulls."""
    size = 1
    while pulls >= 32 * size:
        size *= 2
    return size


@jitable
def _ends_block(pulls: int) -> bool:
    return pulls % _block_size(pulls) == 0


def prepare(
    problem: Problem, *, threshold: Number | None = None, cell_noise: Number | None = None
) -> Prepared:
    """Set up the learner. Without a calibrated `threshold`, it guesses one and promises nothing.

    `cell_noise` records the cells' error that the threshold allows for, and changes no pull. Stored
    settings without it come from before calibration allowed for any.
    """
    return set_up(problem, threshold, cell_noise, in_turn=False)


def set_up(
    problem: Problem, threshold: Number | None, cell_noise: Number | None, *, in_turn: bool
) -> Prepared:
    """Fit the prior, and build a learner that chooses its pulls or takes the arms in turn."""
    if (arms := len(problem.arms)) > MAX_ARMS:
        raise InputError(
            f"`assume='history'` serves up to {MAX_ARMS:,} options, and there are {arms:,}. "
            "Drop some, or use `assume='nothing'`."
        )
    guess = 1 - math.log(max(problem.delta, 1e-12))
    stop = guess if threshold is None else to_float(threshold, "The threshold")
    prior, unit = fit_prior(problem)
    sampler = History(problem, prior, unit, in_turn=in_turn)
    learner = ThresholdStop(sampler, stop, len(prior.noise) * (arms + 10), baseline=in_turn)
    if not problem.question.selects_one:
        from argbest.learners.history import sets

        claims = sets.Claims(problem, float(prior.noise.mean()) * unit**2)
        learner = sets.SetStop(claims, stop, sets.WORK)
    if threshold is None:
        return Prepared(learner, "none", sampler.budget)
    settings = {"threshold": stop}
    if cell_noise is not None:
        settings["cell_noise"] = to_float(cell_noise, "The cell noise")
    notes = caveats(problem, settings.get("cell_noise"))
    return Prepared(learner, "calibrated", sampler.budget, settings, notes)


RECIPE = Recipe(
    "follows a prior fitted to past scenarios, with a calibrated stop",
    prepare,
    ("history",),
    KNOWN_SIZE,
    calibrated=True,
    thrifty=True,
)
