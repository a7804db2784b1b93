"""The figures of docs/figures/analysis.md.

python benchmarks/ab_tests.py errors [TESTS]   false winners in A/A tests that are looked at daily
python benchmarks/ab_tests.py users [TESTS]    users to a verdict, beside gbstats (pip install it)
python benchmarks/ab_tests.py size [LINES]     the time and memory that a large log takes

Each look is the contest on that day's totals, from which `analyze` and a study take their verdict.
The checks that follow it can only withdraw a verdict, and are left out.
"""

import math
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.learners.questions.collected import of_totals

ARMS, NEW, DAYS = ["old", "new"], 1, 20


def problem(noise, eps=0, delta=0.05):
    return ab.Problem(ARMS, control="old", noise=noise, eps=eps, delta=delta)


def revenue(rng, size, lift=0.0):
    """One user in twenty buys. Return the count, sum and sd."""
    sales = rng.lognormal(3, 1.2, rng.binomial(size, 0.05 * (1 + lift)))
    return size, sales.sum(), math.sqrt((sales @ sales - sales.sum() ** 2 / size) / (size - 1))


def conversions(rng, size, rate):
    return size, rng.binomial(size, rate), None


def looks(rng, draw, traffic, shares):
    """Yield the totals so far after each day, given new's share by day."""
    totals = []
    for day, share in enumerate(shares):
        new = rng.binomial(traffic, share)
        totals += [[arm, day, *draw(arm, day, n)] for arm, n in enumerate((traffic - new, new))]
        yield totals


def visitors(rng, joining):
    """Users keep returning, each with a rate of their own. A result is a user's average so far."""
    came = np.repeat(np.arange(DAYS), joining)
    arms, rates = rng.integers(0, 2, len(came)), rng.beta(0.5, 4.5, len(came))
    returns, cells = rng.beta(1, 2, len(came)), 2 * came + arms
    visits, sales = np.zeros((2, len(came)))
    for day in range(DAYS):
        visited = (came == day) | ((came < day) & (rng.random(len(came)) < returns))
        visits += visited
        sales += visited & (rng.random(len(came)) < rates)
        means = sales / np.maximum(visits, 1)
        counts, sums, squares = (np.bincount(cells, each) for each in (visits > 0, means, means**2))
        yield [
            [at % 2, at // 2, n, sums[at], math.sqrt((squares[at] - sums[at] ** 2 / n) / (n - 1))]
            for at, n in enumerate(counts)
            if n
        ]


def errors(tests=1000):
    rng, even = np.random.default_rng(0), [0.5] * DAYS
    ramp = np.minimum(np.linspace(0.05, 0.9, DAYS), 0.5)
    settings = {
        "0/1 results": (
            "bernoulli",
            lambda: looks(rng, lambda a, d, n: conversions(rng, n, 0.05), 5000, even),
        ),
        "revenue": ("unknown", lambda: looks(rng, lambda a, d, n: revenue(rng, n), 10_000, even)),
        "revenue, control at 10%": (
            "unknown",
            lambda: looks(rng, lambda a, d, n: revenue(rng, n), 20_000, [0.9] * DAYS),
        ),
        "repeat visitors": ("unknown", lambda: visitors(rng, [500] * DAYS)),
        "repeat visitors, all from day 1": (
            "unknown",
            lambda: visitors(rng, [5000] + [0] * (DAYS - 1)),
        ),
        "ramp and drift": (
            "bernoulli",
            lambda: looks(rng, lambda a, d, n: conversions(rng, n, 0.04 + 0.003 * d), 5000, ramp),
        ),
    }
    for name, (noise, test) in settings.items():
        asked = problem(noise)
        wrong = sum(
            any(of_totals(asked, totals).verdict() == NEW for totals in test())
            for _ in range(tests)
        )
        print(f"{name}: {wrong} false winners in {tests} tests", flush=True)


def gbstats_wins(totals, alpha):
    from gbstats.frequentist.tests import SequentialConfig, SequentialTwoSidedTTest
    from gbstats.models.statistics import SampleMeanStatistic

    sums = np.zeros((2, 3))
    for arm, _, n, total, sd in totals:
        sums[arm] += n, total, total if sd is None else (n - 1) * sd**2 + total**2 / n
    old, new = (SampleMeanStatistic(n=n, sum=total, sum_squares=sq) for n, total, sq in sums)
    config = SequentialConfig(alpha=alpha, difference_type="absolute")
    return SequentialTwoSidedTTest(old, new, config).confidence_interval[0] > 0


def users_needed(test, rules):
    """Return the users after which each rule first names the new arm, on the same data."""
    needed = {}
    for totals in test:
        for name, wins in rules.items():
            if name not in needed and wins(totals):
                needed[name] = sum(total[2] for total in totals)
        if len(needed) == len(rules):
            return [needed[name] for name in rules]
    raise RuntimeError("A test did not end.")


def ours(asked):
    return lambda totals: of_totals(asked, totals).verdict() == NEW


def users(tests=200):
    rng, even = np.random.default_rng(0), [0.5] * 1000

    def rates(old, new):
        return lambda arm, day, n: conversions(rng, n, (old, new)[arm])

    cases = {
        "5% to 5.5%": ("bernoulli", 0.005, rates(0.05, 0.055), 5000),
        "20% to 21%": ("bernoulli", 0.01, rates(0.2, 0.21), 5000),
        "10% to 12%": ("bernoulli", 0.02, rates(0.1, 0.12), 1000),
        "revenue up 15%": ("unknown", 0.3, lambda arm, day, n: revenue(rng, n, 0.15 * arm), 10_000),
        "2% to 2.2%": ("bernoulli", 0.002, rates(0.02, 0.022), 20_000),
        "10% to 11%, eps a fifth of that": ("bernoulli", 0.002, rates(0.1, 0.11), 3000),
        "40% to 42%": ("bernoulli", 0.02, rates(0.4, 0.42), 2000),
    }
    for name, (noise, eps, draw, traffic) in cases.items():
        rules = {"eps": ours(problem(noise, eps)), "no eps": ours(problem(noise))}
        rules["gbstats 0.05"] = lambda totals: gbstats_wins(totals, 0.05)
        rules["gbstats 0.1"] = lambda totals: gbstats_wins(totals, 0.1)
        report(
            name,
            rules,
            [users_needed(looks(rng, draw, traffic, even), rules) for _ in range(tests)],
        )

    def with_covariate(arm, day, size):
        before, rest = rng.normal(size=(2, size))
        result = 10 + 0.04 * arm + 0.7 * before + math.sqrt(1 - 0.7**2) * rest
        beside = [("covariate", before.mean(), before.std(ddof=1), np.cov(result, before)[0, 1])]
        return size, result.sum(), result.std(ddof=1), beside

    adjusted = ours(problem("unknown"))
    rules = {
        "plain": lambda totals: adjusted([total[:5] for total in totals]),
        "covariate": adjusted,
    }
    report(
        "correlation 0.7",
        rules,
        [users_needed(looks(rng, with_covariate, 1000, even), rules) for _ in range(tests)],
    )


def report(name, rules, needed):
    means, errors = np.mean(needed, axis=0), np.std(needed, axis=0) / math.sqrt(len(needed))
    figures = zip(rules, means, errors, strict=True)
    print(f"{name}:", "; ".join(f"{r} {m:,.0f} +/- {e:,.0f}" for r, m, e in figures), flush=True)
    apart = np.subtract(needed, np.array(needed)[:, -1:]) / means[-1]
    figures = zip(
        rules, apart.mean(axis=0), apart.std(axis=0) / math.sqrt(len(needed)), strict=True
    )
    print("  over the last:", "; ".join(f"{r} {m:+.1%} +/- {e:.1%}" for r, m, e in figures))


def write_log(path, lines):
    """A user has 1.6 lines on average, at any time in two weeks."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("user_id,timestamp,variant,revenue,before,country\n")
        for _ in range(lines // 100_000):
            who = rng.integers(0, lines, 100_000)
            times = np.datetime64("2026-03-02") + rng.integers(0, 14 * 86400, len(who)).astype(
                "m8[s]"
            )
            spent = (rng.random(len(who)) < 0.05 + 0.005 * (who % 2)) * rng.lognormal(
                3, 1, len(who)
            )
            rows = zip(who.tolist(), times.astype(str).tolist(), spent.tolist(), strict=True)
            file.writelines(
                f"u{u:08},{t},{ARMS[u % 2]},{y:.2f},{u % 97},c{u % 7}\n" for u, t, y in rows
            )


def size(lines=10_000_000):
    with tempfile.TemporaryDirectory() as folder:
        write_log(path := Path(folder) / "log.csv", lines)
        options = "--arm variant --value revenue --control old --covariate before --per-user sum"
        subprocess.run(
            [sys.executable, "-m", "argbest", "analyze", path, *options.split()], check=True
        )
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"{lines:,} lines, {path.stat().st_size / 1e6:,.0f} MB: "
            f"{used.ru_utime + used.ru_stime:.0f} s of CPU time, "
            f"{used.ru_maxrss * 1024 / 1e9:.2f} GB at most"
        )


if __name__ == "__main__":
    {"errors": errors, "users": users, "size": size}[sys.argv[1]](*map(int, sys.argv[2:]))
