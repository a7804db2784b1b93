"""The learner for a new scenario: follow a prior fitted to past ones, and stop when calibrated.

The prior only steers. What makes a verdict trustworthy is its threshold, which
`argbest.workflows.calibration` finds by replaying rows that the prior was not fitted on.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import Number, to_float
from argbest.jit import jitable
from argbest.learners.history.caveats import caveats
from argbest.learners.history.error_chance import ErrorChance
from argbest.learners.history.posterior import CURRENT, LOG_WEIGHT, MEAN, PLAN, VARIANCE, Posteriors
from argbest.learners.history.prior import fit_prior
from argbest.learners.protocol import KNOWN_SIZE, NO_ARM, Prepared, Recipe
from argbest.learners.stopping import ThresholdStop

MAX_ARMS = 10_000
CERTAIN = 1000.0
"""A confidence that is passed only when no doubt is left, or no pull."""

_IMPATIENCE = 0.4  # Confidence gained per e-fold of pulls: hard scenarios are not worth any price.
_PULLS = np.dtype(
    [
        ("asked", np.int64),
        ("told", np.int64),
        ("learned", np.int64),  # Of those told, the ones that the posterior has taken in.
        ("planned", np.int64),  # Of those asked, the ones that the plan allows for.
        ("unlearned_sum", np.float64),
    ]
)
_RUN = np.dtype(
    [
        ("asked", np.int64),
        ("told", np.int64),
        ("told_at_look", np.int64),
        ("last_arm", np.int64),
        ("leader", np.int64),
        ("plan_is_stale", np.int64),
        ("confidence", np.float64),
    ]
)


class Rules(NamedTuple):
    unit: float
    in_turn: bool  # Pull the arms in turn, whatever the posterior.
    batch: int
    look_every: int  # The fewest pulls between two chances to stop.
    pace: float  # About the pulls that measure one arm to within eps.
    pulls_per_arm: int
    budget: int


@jitable
class History(NamedTuple):
    """A `Sampler` that pulls the arm which says most, for its price, of its leader's merit."""

    rules: Rules
    prices: Floats
    posteriors: Posteriors
    error: ErrorChance
    pulls: Any  # One `_PULLS` per arm.
    run: Any  # One `_RUN`.

    def begin(self, rng: np.random.Generator) -> None:
        self.posteriors.copy_to(CURRENT)
        self.pulls["asked"][:] = 0
        self.pulls["told"][:] = 0
        self.pulls["learned"][:] = 0
        self.pulls["planned"][:] = 0
        self.pulls["unlearned_sum"][:] = 0.0
        run = self.run[0]
        run["asked"] = run["told"] = run["last_arm"] = 0
        run["plan_is_stale"] = 1
        self.look()

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        run, asked = self.run[0], self.pulls["asked"]
        arm = run["last_arm"]
        if run["asked"] >= self.rules.budget:
            return NO_ARM, 0
        if _ends_block(asked[arm]) or asked[arm] >= self.rules.pulls_per_arm:
            arm = self.choose()
        if arm == NO_ARM:
            return NO_ARM, 0
        size = _block_size(asked[arm])
        count = min(size - asked[arm] % size, self.rules.pulls_per_arm - asked[arm])
        return arm, min(count, self.rules.budget - run["asked"])

    def choose(self) -> int:
        """Return the most telling arm that may still be pulled; among equals, the least pulled."""
        if not self.rules.in_turn:
            run = self.run[0]
            pending = run["asked"] > run["told"]
            posterior, leader = self.posteriors.at(PLAN if pending else CURRENT), run["leader"]
            if pending:
                self.plan_ahead()
                leader, _ = self.error.assess(posterior)
            self.error.value_pulls(posterior, leader)
        asked, best, top = self.pulls["asked"], NO_ARM, -1.0
        for arm in range(len(asked)):
            value = 0.0 if self.rules.in_turn else self.error.value(arm) / self.prices[arm]
            better = value > top or (value == top and asked[arm] < asked[best])
            if better and asked[arm] < self.rules.pulls_per_arm:
                best, top = arm, value
        return best

    def plan_ahead(self) -> None:
        """Bring the plan up to date, so that one batch does not ask the same question twice."""
        run, asked, planned = self.run[0], self.pulls["asked"], self.pulls["planned"]
        covered = planned
        if run["plan_is_stale"]:
            self.posteriors.copy_to(PLAN)
            covered = self.pulls["learned"]
        for arm in range(len(asked)):
            if asked[arm] > covered[arm]:
                self.posteriors.at(PLAN).expect(arm, asked[arm] - covered[arm])
            planned[arm] = asked[arm]
        run["plan_is_stale"] = 0

    def reserve(self, arm: int, count: int) -> None:
        run = self.run[0]
        self.pulls[arm]["asked"] += count
        run["asked"] += count
        run["last_arm"] = arm

    def observe(self, arm: int, total: float, count: int) -> None:
        run, own, rules = self.run[0], self.pulls[arm], self.rules
        run["told"] += count
        own["told"] += count
        own["unlearned_sum"] += total
        if _ends_block(own["told"]) or own["told"] >= rules.pulls_per_arm:
            fresh = own["told"] - own["learned"]
            average = min(max(own["unlearned_sum"] / fresh, -1e50 * rules.unit), 1e50 * rules.unit)
            self.posteriors.at(CURRENT).learn(arm, average / rules.unit, fresh)
            own["learned"], own["unlearned_sum"], run["plan_is_stale"] = own["told"], 0.0, 1
        told = run["told"]
        round_ends = told % rules.batch == 0 or told == run["asked"]
        if told >= rules.budget or (round_ends and told >= run["told_at_look"] + rules.look_every):
            self.look()

    def look(self) -> None:
        """Work out the leader and the confidence in it."""
        leader, risk = self.error.assess(self.posteriors.at(CURRENT))
        run, per_arm, learned = self.run[0], self.pulls["learned"], 0.0
        for arm in range(len(per_arm)):
            learned += per_arm[arm] * self.prices[arm]
        confidence = math.inf
        if risk > 0 and run["told"] < self.rules.budget:
            confidence = _IMPATIENCE * math.log(1 + learned / self.rules.pace) - math.log(risk)
        run["leader"], run["confidence"], run["told_at_look"] = leader, confidence, run["told"]

    def confidence(self) -> float:
        return self.run[0]["confidence"]

    def leader(self) -> int:
        return self.run[0]["leader"]

    def estimates(self) -> tuple[Floats, Floats]:
        """Return the model's mean and sd for each arm, in the units of the rewards observed."""
        posterior = self.posteriors.at(CURRENT)
        weights = np.exp(posterior.record[LOG_WEIGHT])
        weights /= weights.sum()
        widening = np.array([[posterior.widening(part)] for part in range(len(weights))])
        mean = weights @ posterior.arms[:, MEAN]
        variance = widening * posterior.arms[:, VARIANCE] + (posterior.arms[:, MEAN] - mean) ** 2
        return self.rules.unit * mean, self.rules.unit * np.sqrt(weights @ variance)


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
    eps = problem.scale.length(problem.eps) / unit
    rules = _rules(problem, unit, float(prior.noise.mean()) / max(eps, 1.0) ** 2, in_turn)
    learner: Any
    if not problem.question.selects_one:
        from argbest.learners.history import sets

        claims = sets.Claims(problem, float(prior.noise.mean()) * unit**2)
        learner = sets.SetStop.start(claims, stop, sets.WORK)
    else:
        sampler = History(
            rules,
            frozen(np.ones(arms)) if in_turn else problem.prices,
            Posteriors.start(prior),
            ErrorChance.start(prior, eps, problem.delta),
            np.zeros(arms, _PULLS),
            np.zeros(1, _RUN),
        )
        learner = ThresholdStop.start(
            sampler, stop, len(prior.noise) * (arms + 10), baseline=in_turn
        )
    if threshold is None:
        return Prepared(learner, "none", rules.budget)
    settings = {"threshold": stop}
    if cell_noise is not None:
        settings["cell_noise"] = to_float(cell_noise, "The cell noise")
    notes = caveats(problem, settings.get("cell_noise"))
    return Prepared(learner, "calibrated", rules.budget, settings, notes)


def _rules(problem: Problem, unit: float, pace: float, in_turn: bool) -> Rules:
    """The budget is far beyond any usual run. It makes every run end, ties included."""
    arms, pace = len(problem.arms), max(pace, 1.0)
    per_arm = 1 if problem.noise.is_exact else len(problem.blocks or ()) or 2**53
    budget = arms * min(per_arm, math.ceil(min(500 * pace, 1e9)))
    look_every = 1 + arms // 16 if in_turn else 1
    return Rules(unit, in_turn, problem.batch, look_every, pace, per_arm, budget)


RECIPE = Recipe(
    "follows a prior fitted to past scenarios, with a calibrated stop",
    prepare,
    ("history",),
    KNOWN_SIZE,
    calibrated=True,
    thrifty=True,
)
