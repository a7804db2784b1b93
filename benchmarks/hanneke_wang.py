"""The baselines' regret, and the pulls of the learners for implicit classes."""

import argbest as ab
from argbest.results import columns, figure

MEANS = [0.05 + 0.1 * arm for arm in range(10)]
HORIZON = 10_000


def regret():
    problem = ab.Problem([MEANS], eps=0, noise="bernoulli")
    found = ab.simulate(problem, learner=["ucb1", "thompson"], runs=400, horizon=HORIZON).results
    print(f"Ten Bernoulli arms, horizon {HORIZON:,}")
    print(columns(["learner", "regret"], [(r.learner, figure(r.mean_regret)) for r in found]))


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
