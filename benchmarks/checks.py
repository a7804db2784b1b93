"""How often the checks withdraw a true guarantee, and how often they miss a false assumption.

Each line is `find` on fresh rewards. Usage: python benchmarks/checks.py [RUNS]
"""

import sys

import numpy as np

import argbest as ab

LINE = [0.0, 0.5, 1.0, 1.5, 2.0]
PEAK = [0.0, 1.0, 2.0, 1.0, 0.0]
MANY = [2.0, *np.linspace(-3, 0.5, 29)]
ROWS = ab.Table([LINE, PEAK, LINE[::-1]])


def normal(sd):
    return lambda rng, mean, block: rng.normal(mean, sd)


def paired(rng, mean, block):
    return np.random.default_rng(block).normal(0, 10) + rng.normal(mean)


def spiky(rng, mean, block):
    return rng.normal(-12 if mean == -12 else -200 if rng.random() < 0.05 else -10, 0.3)


def case(means, noise, draw, source=None, eps=0.5, **options):
    problem = ab.Problem(source or range(len(means)), noise=noise, eps=eps, **options)
    return problem, means, draw


TRUE = {
    "gaussian:1, 5 arms": case(LINE, "gaussian:1", normal(1)),
    "gaussian:1, 30 arms": case(MANY, "gaussian:1", normal(1)),
    "gaussian, 2 arms far apart": case([0, 5], "gaussian", normal(1)),
    "gaussian, unequal sds": case(LINE, "gaussian", lambda r, m, b: r.normal(m, 0.2 + m / 2)),
    "gaussian, 30 arms": case(MANY, "gaussian", normal(1)),
    "gaussian, rounded to the sd": case(PEAK, "gaussian", lambda r, m, b: round(r.normal(m))),
    "gaussian, paired": case(PEAK, "gaussian", paired, blocks=range(2000)),
    "gaussian, paired, 30 arms": case(MANY, "gaussian", paired, blocks=range(2000)),
    "variance:1, Student": case(PEAK, "variance:1", lambda r, m, b: m + r.standard_t(3) / 3**0.5),
    "table": case(PEAK, "gaussian:1", normal(1), ROWS, assume="table"),
    "linear": case(LINE, "gaussian:1", normal(1), assume="linear"),
    "unimodal": case(PEAK, "gaussian:1", normal(1), assume="unimodal"),
    "lipschitz:1": case(PEAK, "gaussian:1", normal(1), assume="lipschitz:1"),
}
FALSE = {
    "rates 0.01 and 0.05 under gaussian": case(
        [0.01, 0.05], "gaussian", lambda r, m, b: float(r.random() < m), eps=0.01
    ),
    "sd 5 under gaussian:1, 2 arms": case([0, 0.6], "gaussian:1", normal(5)),
    "sd 5 under gaussian:1, 5 arms": case(PEAK, "gaussian:1", normal(5)),
    "sd 2 under gaussian:1, 5 arms": case(PEAK, "gaussian:1", normal(2)),
    "sd 5 under gaussian:1, table": case(PEAK, "gaussian:1", normal(5), ROWS, assume="table"),
    "sd 5 under gaussian:1, unimodal": case(PEAK, "gaussian:1", normal(5), assume="unimodal"),
    "sd 5 under gaussian:1, lipschitz": case(PEAK, "gaussian:1", normal(5), assume="lipschitz:1"),
    "sd 5 under gaussian:1, linear": case(LINE, "gaussian:1", normal(5), assume="linear"),
    "5% spikes under gaussian": case([-19.5, -12], "gaussian", spiky),
}


def search(problem, means, draw, seed):
    rng = np.random.default_rng(seed)

    def pull(arm, block=None):
        return draw(rng, means[arm], block)

    return ab.find(problem, pull, seed=seed, max_pulls=3000)


def main(runs):
    for name, (problem, means, draw) in TRUE.items():
        found = [search(problem, means, draw, seed) for seed in range(runs)]
        fallen = np.mean([v.state == "stopped" for v in found])
        print(f"{name:36} guarantee withdrawn {fallen:6.1%}", flush=True)
    for name, (problem, means, draw) in FALSE.items():
        found = [search(problem, means, draw, seed) for seed in range(runs)]
        ended = [v for v in found if v.state in ("certified", "stopped")]
        wrong = [v for v in ended if means[v.arm] < max(means) - problem.eps]
        proven = sum(v.guarantee == "proven" for v in wrong)
        print(
            f"{name:36} wrong {len(wrong) / runs:6.1%}, and proven {proven / runs:6.1%}", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
