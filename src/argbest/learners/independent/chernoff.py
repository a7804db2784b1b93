"""Chernoff's stopping rule: stop once making the leader bad would cost too much divergence."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from argbest.core.arms import Ints
from argbest.core.problem import Problem
from argbest.inference.arm_stats import ArmStats
from argbest.jit import Record, argmin, clear, jitable, record
from argbest.learners.independent.preparing import all_good, any_arm, read_threshold
from argbest.learners.protocol import NO_ARM, RUNNING, Prepared
from argbest.solvers.transport import moves

_THRESHOLDS = ("proven", "kaufmann-koolen", "heuristic")
_STATE = record(int, "asked told unseen leader verdict")


@jitable
def heuristic_threshold(pulls: int, delta: float) -> float:
    """Return ln((ln t + 1) / delta), which is common in experiments and has no proof."""
    return math.log((math.log(pulls) + 1) / delta)


class SamplingRule(Protocol):
    """Chooses the pulls, once every arm has a result."""

    def clear(self) -> None:
        """Forget an earlier run."""

    def choose(self, rule: "Chernoff", rng: np.random.Generator) -> int:
        """Return the arm to pull next."""

    def note(self, rule: "Chernoff", arm: int, count: int) -> None:
        """Take in that these pulls are about to be reserved."""


@jitable
class Chernoff(NamedTuple):
    """A learner with this stopping rule. The proven threshold holds for any sampling rule."""

    sampler: SamplingRule
    bounded: bool
    heuristic: bool
    constant: float  # Of Kaufmann and Koolen's threshold, or 0 if that is not used.
    eps: float
    delta: float
    stats: ArmStats
    asked: Ints
    state: Record

    def begin(self, rng: np.random.Generator) -> None:
        state = self.state[0]
        self.sampler.clear()
        self.stats.clear()
        self.asked[:] = 0
        clear(self.state)
        state["unseen"] = len(self.asked)
        state["leader"], state["verdict"] = NO_ARM, RUNNING

    def select(self, rng: np.random.Generator) -> tuple[int, int]:
        return self.sampler.choose(self, rng) if self.all_seen() else argmin(self.asked), 1

    def reserve(self, arm: int, count: int) -> None:
        if self.all_seen():
            self.sampler.note(self, arm, count)
        self.asked[arm] += count
        self.state[0]["asked"] += count

    def observe(self, arm: int, total: float, count: int) -> None:
        state = self.state[0]
        if self.stats.counts[arm] == 0:
            state["unseen"] -= 1
        self.stats.add(arm, total, count)
        state["told"] += count
        leader = state["leader"] = self.stats.best()
        if state["unseen"] > 0:
            return
        for rival in range(len(self.asked)):
            if rival != leader:
                pulls, rival_pulls = self.stats.counts[leader], self.stats.counts[rival]
                if not self.cost(rival, pulls, rival_pulls) > self.threshold(pulls, rival_pulls):
                    return
        state["verdict"] = leader

    def verdict(self) -> int:
        return self.state[0]["verdict"]

    def leader(self) -> int:
        return self.state[0]["leader"]

    def all_seen(self) -> bool:
        return self.state[0]["unseen"] == 0

    def pulls_asked(self) -> int:
        return self.state[0]["asked"]

    def cost(self, rival: int, pulls: int, rival_pulls: int) -> float:
        """Return the log-likelihood ratio against the rival being eps above the leader."""
        high, low = self.stats.means[self.state[0]["leader"]], self.stats.means[rival]
        own, other = moves(self.bounded, high, low, rival_pulls / pulls, self.eps)
        return pulls * own + rival_pulls * other

    def threshold(self, pulls: int, rival_pulls: int) -> float:
        told, rivals = self.state[0]["told"], len(self.asked) - 1
        if self.heuristic:
            return heuristic_threshold(told, self.delta)
        if self.bounded:
            plain = math.log(2.0 * told * rivals / self.delta)
            if self.constant > 0:
                return max(plain, self.constant + 6 * math.log(1 + math.log(told / 2)))
            return plain
        if self.constant > 0:
            return self.constant + 2 * math.log((4 + math.log(pulls)) * (4 + math.log(rival_pulls)))
        mixing = math.sqrt((pulls + 1.0) * (rival_pulls + 1.0))
        return (1 + 1 / min(pulls, rival_pulls)) * math.log(mixing * rivals / self.delta)


def prepare_chernoff(problem: Problem, threshold: str, sampler: SamplingRule) -> Prepared:
    """`threshold` is proven, kaufmann-koolen, or heuristic, which no proof covers."""
    threshold, arms = read_threshold(threshold, _THRESHOLDS), len(problem.arms)
    if all_good(problem):
        return any_arm(arms)
    bounded, eps = problem.noise.bounds is not None, problem.scale.length(problem.eps)
    risk, heuristic = math.log((arms - 1) / problem.delta), threshold == "heuristic"
    constant = _mixture_constant(bounded, risk) if threshold == "kaufmann-koolen" else 0.0
    state = ArmStats.start(arms), np.zeros(arms, dtype=np.int64), np.zeros(1, _STATE)
    learner = Chernoff(sampler, bounded, heuristic, constant, eps, problem.delta, *state)
    return Prepared(learner, "none" if heuristic else "proven")


def _mixture_constant(bounded: bool, risk: float) -> float:
    """Return the part of Kaufmann and Koolen's threshold (JMLR 2021) that is fixed in time."""
    from scipy.special import lambertw, zeta

    if bounded:
        inverse = -lambertw(-math.exp(-1 - risk / 2), -1).real  # Of u - ln u, at 1 + risk / 2.
        level, ratios = (inverse + math.log(2 * zeta(2))) / 2, np.linspace(1.001, 1.5, 500)
        return 4 * float(np.min(ratios * (level - np.log(np.log(ratios)))))
    k = np.linspace(0.501, 0.999, 499)
    loss = 2 * k - 2 * k * np.log(4 * k) + np.log(zeta(2 * k)) - np.log1p(-k) / 2
    return float(np.min((risk + 2 * loss) / k))
