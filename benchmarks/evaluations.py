"""The figures of docs/figures/evaluations.md: the best arm on a fixed table of scores.

python benchmarks/evaluations.py cells [MATRIX.csv ...]   beside the race, UCB-E and halving
python benchmarks/evaluations.py questions [MATRIX.csv ...]
python benchmarks/evaluations.py costs [MATRIX.csv COSTS.csv]
python benchmarks/evaluations.py errors                   on hard cases
python benchmarks/evaluations.py scale                    200 arms by 15,000 questions

A matrix is wide, with its questions in a column of that name, and scores between 0 and 1.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.files.reader import read_costs

EPS, DELTA = 0.01, 0.05
EXAMPLES = Path(__file__).parents[1] / "examples"
EXPLORATION = 1.0  # UCB-E adds the root of this over an arm's count.


def problem_on(scores, **options):
    stated = {"eps": EPS, "delta": DELTA, "noise": "bounded:0:1", "over": "blocks"}
    return ab.Problem(scores, **stated | options)


def made_up(arms, blocks, *, level=0.0, skill=0.6, ease=2.0, graded=False, seed=0):
    """Scores from skill, ease and two further traits, on the scale of log odds."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(level, skill, arms) + rng.normal(0, ease, (blocks, 1))
    odds += 0.5 * rng.normal(size=(blocks, 2)) @ rng.normal(size=(2, arms))
    if graded:
        return 1 / (1 + np.exp(-odds - rng.normal(0, 0.7, odds.shape)))
    return (rng.random(odds.shape) < 1 / (1 + np.exp(-odds))) * 1.0


def matrix(path):
    table = ab.read_table(path, block="question")
    scores = np.empty((len(table.blocks), len(table.arms)))
    scores[table.replicates.block, table.replicates.arm] = table.replicates.value
    return scores


def ucb_e(scores, budget, rng):
    """Score the arm with the highest index on a new question. Answer the best average."""
    blocks, arms = scores.shape
    shuffled, counts, totals = rng.permuted(scores, axis=0), np.zeros(arms, int), np.zeros(arms)
    index = np.inf * np.ones(arms)
    for _ in range(budget):
        arm = index.argmax()
        totals[arm] += shuffled[counts[arm], arm]
        counts[arm] += 1
        bonus = np.sqrt(EXPLORATION / counts[arm]) + 1e-9 * rng.random()
        index[arm] = totals[arm] / counts[arm] + bonus if counts[arm] < blocks else -np.inf
    return (totals / np.maximum(counts, 1) + 1e-9 * rng.random(arms)).argmax()


def halving(scores, budget, rng):
    """Score the arms that are left on the same new questions, and keep the better half."""
    shuffled, left, met = rng.permutation(scores), rng.permutation(scores.shape[1]), 0
    for rounds in range(int(np.ceil(np.log2(len(left)))), 0, -1):
        more = min(budget // (rounds * len(left)), len(scores) - met)
        met, budget = met + more, budget - more * len(left)
        ranked = np.argsort(-shuffled[:met, left].sum(axis=0), kind="stable")
        left = left[ranked[: -(-len(left) // 2)]]
    return left[0]


def cells(paths, runs):
    tables = {Path(path).stem: matrix(path) for path in paths} or {
        "digits": matrix(EXAMPLES / "digits.csv"),
        "hard questions": made_up(40, 600, level=-2, seed=1),
        "questions alike": made_up(30, 500, ease=0, seed=2),
        "graded scores": made_up(30, 400, skill=0.4, ease=1, graded=True, seed=3),
        "few arms": made_up(6, 4000, level=1, skill=0.3, seed=4),
    }
    print("| matrix | shape | cells: leaderboard, race | wrong | good leader at a tenth: ", end="")
    print("leaderboard, race, UCB-E, halving |\n|---|---|---|---|---|")
    for name, scores in tables.items():
        problem, tenth, rng = problem_on(scores), scores.size // 10, np.random.default_rng(0)
        both = {"learner": ["leaderboard", "race"], "runs": runs, "threads": 1}
        full = ab.simulate(problem, **both).results
        early = ab.simulate(problem, max_pulls=tenth, **both).results
        leaders = [1 - each.leader_error_rate for each in early] + [
            np.mean([problem.good[0, peer(scores, tenth, rng)] for _ in range(runs)])
            for peer in (ucb_e, halving)
        ]
        print(
            f"| {name} | {scores.shape[1]} x {len(scores):,} |",
            ", ".join(f"{each.mean_pulls / scores.size:.1%}" for each in full) + " |",
            ", ".join(f"{each.error_rate:.1%}" for each in full) + " |",
            ", ".join(f"{share:.0%}" for share in leaders) + " |",
            flush=True,
        )


def questions(paths, runs):
    for path in paths or [EXAMPLES / "digits.csv"]:
        scores = matrix(path)
        means = scores.mean(axis=0)
        best, _, _, fourth = np.argsort(-means)[:4].tolist()
        for asked in (
            {"top": 3},
            {"control": best},
            {"control": fourth},
            {"above": np.median(means)},
        ):
            found = ab.simulate(problem_on(scores, **asked), runs=runs, seed=0).results[0]
            share = found.mean_pulls / scores.size
            print(f"{Path(path).stem}, {asked}: {share:.1%} of cells, {found.error_rate:.1%} wrong")


def costs(paths, runs):
    scores, prices = paths or (EXAMPLES / "digits.csv", EXAMPLES / "digits_cost.csv")
    layout = {"block": "question"}
    problem = problem_on(ab.read_table(scores, **layout), cost=read_costs(prices, layout))
    whole = problem.costs.mean(axis=0).sum() * len(problem.blocks)
    for each in ab.simulate(problem, learner=["leaderboard", "race"], runs=runs, threads=1).results:
        print(
            f"{each.learner}: {each.mean_cost:,.0f} of {whole:,.0f}, {each.mean_cost / whole:.1%}"
        )


def errors(_, runs):
    """One arm leads all the others by just over eps."""
    rng, (blocks, arms), eps = np.random.default_rng(0), (400, 30), 0.05
    wins = np.arange(blocks)[:, None] < [200 + round(eps * blocks) + 1, *[200] * (arms - 1)]
    opposed = np.column_stack([wins[::-1, 0], wins[:, 1:]])
    cases = {
        "many arms just over eps behind": (rng.permuted(wins, axis=0), {}),
        "the best arm fails where all the others succeed": (opposed, {}),
        "the same, with the others known": (opposed, {"known": dict(enumerate(opposed.T[1:], 1))}),
        "the same, with its own failures known": (
            opposed,
            {"known": {0: dict.fromkeys(range(150), 0)}},
        ),
        "the same, in batches of 200": (opposed, {"batch": 200}),
    }
    for name, (scores, options) in cases.items():
        problem = problem_on(scores * 1.0, eps=eps, **options)
        found = ab.simulate(problem, learner="leaderboard", runs=runs, threads=1).results[0]
        print(f"{name}: {found.error_rate:.1%} wrong, at most {found.error_interval[1]:.1%}")


def scale(*_):
    scores = made_up(200, 15_000)
    problem = problem_on(scores)
    ab.simulate(problem_on(scores[:50, :4]), runs=1)  # Compiles.
    started = time.process_time()
    expected = ab.plan(problem).pulls.expected
    print(f"plan: {expected:,.0f} cells expected, in {time.process_time() - started:.1f} CPU s")
    started = time.process_time()
    found = ab.find(problem, lambda arm, block: scores[block, arm], seed=0)
    each = (time.process_time() - started) / found.pulls
    print(f"find: {found.pulls:,} cells, at {1000 * each:.2f} CPU ms each")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = {part.__name__: part for part in (cells, questions, costs, errors, scale)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.files, arguments.runs)
