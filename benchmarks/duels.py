"""The figures of docs/figures/evaluations.md and docs/proofs/pairwise.md.

python benchmarks/duels.py votes LOG.csv ...   beside Knockout and SAVAGE
python benchmarks/duels.py scores LOG.csv ...  Bradley-Terry scores beside those of choix
python benchmarks/duels.py errors              on hard cases
python benchmarks/duels.py speed
python benchmarks/duels.py theory

A log's last three columns are its two options and the winner.
"""

import argparse
import itertools
import math
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, rel_entr

import argbest as ab
from argbest.engine.votes import VoteWorld
from argbest.workflows.plan_votes import least_votes

EPS, DELTA = 0.02, 0.05
SCORES = np.array([0, 0.5, 1])


def read(path):
    *_, left, right, winner = ab.preview_table(path).columns
    return ab.read_table(path, arm=[left, right], value=winner, pairwise=True)


def knockout(chances, rng):
    """Falahatgar, Orlitsky, Pichapati and Suresh (2017), with gamma 1. It assumes transitivity."""
    left, votes, stage = list(rng.permutation(len(chances))), 0, 0
    while len(left) > 1:
        stage += 1
        eps, delta = (2 ** (1 / 3) - 1) * EPS / 2 ** (stage / 3), DELTA / 2**stage
        counts = np.arange(1, 2 + math.log(2 / delta) / (2 * eps**2))
        radii = np.sqrt(np.log(4 * counts**2 / delta) / (2 * counts))
        winners = left[len(left) // 2 * 2 :]
        for one, other in zip(left[::2], left[1::2], strict=False):
            leads = rng.choice(SCORES, len(counts), p=chances[one, other]).cumsum() / counts - 0.5
            end = np.argmax((np.abs(leads) > radii - eps) | (counts == counts[-1]))
            votes += end + 1
            winners.append(one if leads[end] > 0 else other)
        left = list(rng.permutation(winners))
    return left[0], votes


def savage(chances, rng):
    """Condorcet SAVAGE of Urvoy, Clerot, Feraud and Naamane (2013), stopping within eps.

    Each lap plays the undecided pairs of the arms that are unbeaten. It assumes that one arm is.
    """
    size = len(chances)
    wins, counts, playing = (
        np.zeros((size, size)),
        np.zeros((size, size)),
        ~np.eye(size, dtype=bool),
    )
    while True:
        laps = 1 + int(counts.max()) // 100  # It looks after each 1% more votes.
        first, second = np.nonzero(np.triu(playing))
        won = rng.multinomial(laps, chances[first, second]) @ SCORES
        wins[first, second] += won
        wins[second, first] += laps - won
        counts += laps * playing
        seen = np.maximum(counts, 1)
        radii = np.sqrt(np.log(np.pi**2 * math.comb(size, 2) * seen**2 / (3 * DELTA)) / (2 * seen))
        low = wins / seen - radii
        np.fill_diagonal(low, 0.5)
        unbeaten = (low <= 0.5).all(axis=0)
        if unbeaten.sum() <= 1 or low.min(axis=1).max() >= 0.5 - EPS:
            return np.argmax(low.min(axis=1) + unbeaten), counts.sum() / 2
        playing &= (low <= 0.5) & (low.T <= 0.5) & np.logical_or.outer(unbeaten, unbeaten)


def on_logs(paths, runs):
    for path in paths:
        problem = ab.Problem(read(path), eps=EPS, delta=DELTA)
        world, ours = VoteWorld(problem), ab.simulate(problem, runs=runs).results[0]
        print(
            path.name, "good:", world.good.sum(), "bound:", [b.pulls for b in least_votes(problem)]
        )
        print(f"challenger {ours.mean_pulls:.0f} +- {ours.mean_pulls_se:.0f}", end=" ")
        print(f"q90 {ours.pull_quantiles['q90']} wrong {ours.error_rate} cycles {ours.misfit}")
        for peer in (savage, knockout) if world.good.any() else ():
            found = (peer(world.chances, np.random.default_rng(run)) for run in range(40))
            arms, votes = np.array([*found], dtype=int).T
            print(f"{peer.__name__} {votes.mean():.0f} +- {votes.std() / 40**0.5:.0f}", end=" ")
            print(f"q90 {np.quantile(votes, 0.9):.0f} wrong {1 - world.good[arms].mean()}")


def beside_choix(paths, runs):
    """A tie is half a win each way. Intervals are set beside a bootstrap of choix's fit.

    The bootstrap draws single votes, so argbest is also told to count each vote as independent.
    """
    import choix

    def fit(size, left, right, score):
        wins = np.zeros((size, size))
        np.add.at(wins, (left, right), score)
        np.add.at(wins, (right, left), 1 - score)
        return choix.ilsr_pairwise_dense(wins)

    for path in paths:
        log, rng = read(path), np.random.default_rng(0)
        lines, votes, size = ab.analyze(log, user="none").arms, log.ballots[:3], len(log.arms)
        gap = np.abs([arm.score for arm in lines] - fit(size, *votes)).max()
        draws = (rng.integers(len(votes[0]), size=len(votes[0])) for _ in range(runs))
        spread = np.std([fit(size, *(own[at] for own in votes)) for at in draws], axis=0)
        ratios = [np.ptp(arm.score_interval) for arm in lines] / (2 * 1.96 * spread)
        print(
            f"{path.name}: scores within {gap:.1g}; widths {ratios.min():.2f} to {ratios.max():.2f}"
        )


def matrix(size, leads):
    rates = np.full((size, size), 0.5)
    for winner, loser, rate in leads:
        rates[winner, loser], rates[loser, winner] = rate, 1 - rate
    return rates


def errors(_, runs):
    def ring(rate):
        return [(0, 1, rate), (1, 2, rate), (2, 0, rate)]

    not_borda = [(0, arm, 0.71) for arm in range(1, 5)] + [(1, arm, 1) for arm in range(2, 5)]
    just_ahead = matrix(5, [(4, arm, 0.701) for arm in range(4)])
    cases = {
        "5 exact ties": (matrix(5, []), {}),
        "one of 2 is just over eps ahead": (just_ahead[3:, 3:], {}),
        "one of 5 is just over eps ahead": (just_ahead, {}),
        "a Condorcet winner that is not the Borda winner": (matrix(5, not_borda), {}),
        "a cycle of 90%": (matrix(3, ring(0.9)), {}),
        "a cycle of just over eps": (matrix(3, ring(0.701)), {}),
        "a cycle of exactly eps": (matrix(3, ring(0.7)), {}),
        "a cycle of 0.9 eps": (matrix(3, ring(0.68)), {}),
        "a cycle of 0.75 eps": (matrix(3, ring(0.65)), {}),
        "a control that 4 others tie": (matrix(5, []), {"control": 0}),
        "a control that is just over eps behind": (just_ahead, {"control": 0}),
        "the top 1 of 5 is just over eps ahead": (
            matrix(5, [(4, a, 0.661) for a in range(4)]),
            {"top": 1},
        ),
    }
    for name, (rates, question) in cases.items():
        problem = ab.Problem(rates, pairwise=True, eps=0.2, delta=0.1, **question)
        found = ab.simulate(problem, runs=runs // (4 if "cycle" in name or "top" in name else 1))
        own = found.results[0]
        print(f"| {name} | {own.runs} | {own.mean_pulls:,.0f} | {own.error_rate:.1%} |", end=" ")
        print(f"{own.misfit / own.runs:.0%} | {own.unfinished} |", flush=True)


def speed(*_):
    rng = np.random.default_rng(0)
    strengths = rng.normal(0, 0.5, 200)
    rates = expit(np.subtract.outer(strengths, strengths))
    for question in ({}, {"control": 0}, {"top": 3}):
        problem = ab.Problem(range(200), pairwise=True, eps=0.05, **question)
        started = time.process_time()
        found = ab.find(problem, lambda a, b: rng.random() < rates[a, b], seed=0, max_pulls=50_000)
        print(
            question,
            found.pulls,
            f"votes, {1e3 * (time.process_time() - started) / found.pulls:.2f} ms each",
        )
    left = rng.integers(200, size=10**6)
    right = (left + rng.integers(1, 200, size=10**6)) % 200
    won = np.where(rng.random(10**6) < rates[left, right], left, right)
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"m{a},m{b},m{c}\n" for a, b, c in zip(left, right, won, strict=True))
        (path := Path(folder, "log.csv")).write_text("a,b,winner\n" + "".join(lines))
        started = time.process_time()
        ab.analyze(read(path), eps=EPS)
        print(f"a million votes: {time.process_time() - started:.1f} s")


def divergence(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def theory(_, runs):
    """Each class is symmetric, so its first matrix stands for all."""

    def spoilers(count):
        usual = [(arm, 2 + spoiler, 0.7) for arm in (0, 1) for spoiler in range(count)]
        spoiled = itertools.product((0, 1), range(2, 2 + count))
        return [matrix(2 + count, [*usual, (spoiler, arm, 0.7)]) for arm, spoiler in spoiled]

    orders = np.array([*itertools.permutations([0, 0.85, 1.7, 2.55])])
    classes = {
        "one of 4 wins 70% against the rest": [
            matrix(4, [(best, arm, 0.7) for arm in range(4) if arm != best]) for best in range(4)
        ],
        "4 in a line, in any order": expit(orders[:, :, None] - orders[:, None]),
        **{f"two finalists, {count} spoilers": spoilers(count) for count in (2, 4, 8, 16)},
    }
    for name, members in classes.items():
        rates = np.array(members)
        good, pairs = (rates >= 0.4).all(axis=2), np.triu_indices(rates.shape[1], 1)
        gamma = ab.measures.maximin_volume(ab.Problem(good * 1, eps=0, noise="none")).exact
        others = rates[~(good & good[0]).any(axis=1)]
        gains = divergence(rates[0][pairs], others[:, *pairs])
        needed = np.full(len(others), divergence(1 - DELTA, DELTA))
        known = linprog(np.ones(gains.shape[1]), -gains, -needed).fun
        problem = ab.Problem(rates[0], pairwise=True, eps=0.1, delta=DELTA)
        ours = ab.simulate(problem, runs=runs // 4).results[0].mean_pulls
        print(
            f"| {name} | {len(rates)} | {gamma} | {math.ceil(math.log2(0.95 / gamma))} |", end=" "
        )
        print(f"{known:.0f} | {least_votes(problem)[0].pulls:.0f} | {ours:.0f} |")


if __name__ == "__main__":
    jobs = {"votes": on_logs, "scores": beside_choix, "errors": errors, "speed": speed}
    jobs["theory"] = theory
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=jobs)
    parser.add_argument("logs", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=400)
    given = parser.parse_args()
    jobs[given.job](given.logs, given.runs)
