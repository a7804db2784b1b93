"""UCB1's speed, the baselines' regret, and the pulls of the learners for implicit classes."""

import math
import time

import numpy as np

import argbest as ab
from argbest.results import columns, figure

MEANS = [0.05 + 0.1 * arm for arm in range(10)]
HORIZON = 10_000


def plain_ucb1(rng):
    """The usual NumPy loop, as a yardstick for the machine."""
    sums, pulls = np.zeros(len(MEANS)), np.zeros(len(MEANS))
    for t in range(HORIZON):
        arm = t if t < len(MEANS) else np.argmax(sums / pulls + np.sqrt(2 * math.log(t) / pulls))
        sums[arm] += rng.random() < MEANS[arm]
        pulls[arm] += 1


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def regret():
    problem, rows = ab.Problem([MEANS], eps=0, noise="bernoulli"), []
    _, plain = timed(lambda: [plain_ucb1(np.random.default_rng(seed)) for seed in range(10)])
    for learner, runs in (("ucb1", 2000), ("thompson", 400)):

        def simulate(runs=runs, learner=learner):
            return ab.simulate(problem, learner=learner, runs=runs, horizon=HORIZON, threads=1)

        simulate(1)
        result, seconds = timed(simulate)
        speed, mean = runs * HORIZON / seconds, result.results[0].mean_regret
        rows.append([learner, *map(figure, (mean, speed / 1e6, speed * plain / (10 * HORIZON)))])
    print(f"Ten Bernoulli arms, horizon {HORIZON:,}, one thread")
    print(columns(["learner", "regret", "million pulls/s", "times a NumPy UCB1"], rows))


def implicit():
    rows = []
    for name in ("all-functions,k=10", "sphere,d=3", "lipschitz-cube,d=2"):
        problem = ab.Problem(ab.gallery.load(name), eps=0.1, noise="gaussian:1")
        light = ab.simulate(problem, learner=["algorithm-1", "algorithm-1-lean", "winnow"], runs=50)
        problem = problem.replace(noise="variance:1")
        heavy = ab.simulate(problem, learner=["algorithm-2", "winnow"], runs=5)
        rows.append([name, *(figure(r.mean_pulls) for r in light.results + heavy.results)])
    print("Mean pulls at eps 0.1 and delta 0.05: Gaussian noise with sd 1, then variance 1")
    print(columns(["class", "algorithm-1", "lean", "winnow", "algorithm-2", "winnow"], rows))


if __name__ == "__main__":
    regret()
    implicit()
