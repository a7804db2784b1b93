"""argbest beside its peers on the same work: speed, pulls and error rates.

Usage: python benchmarks/speed.py [--peers FOLDER] [--effort 1] [--whole-lp] [PART ...]

The parts are ucb1, track-and-stop, race, sieve, gamma and threads. Each peer is installed
by pip into an environment of its own under FOLDER, once. Times are CPU seconds on one thread,
except in the part threads.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import json
import subprocess
import sys
import time
import venv
from pathlib import Path

import numpy as np
from numpy_sieve import NumpySieve
from scipy.optimize import linprog
from scipy.sparse import csr_array
from workloads import COINS, NORMALS, TEN_COINS, TREE, curves, one_row, random_table

import argbest as ab
from argbest.results import columns, figure, percent
from argbest.solvers.covering import solve_cover

HERE = Path(__file__).parent
PEERS = {
    "smpybandits": ["SMPyBandits==0.9.7", "scipy==1.13.1", "numpy==1.26.4"],
    "best-arm": ["best-arm==0.1.1"],
    "sim-tools": ["sim-tools==1.3.0"],
}
HEADER = ["", "runs", "mean pulls", "wrong", "pulls/s", "runs/s", "ratio of pulls/s"]
HEURISTIC = "track-and-stop,threshold=heuristic"


class PeerError(Exception):
    pass


def run_peer(name, options, **work):
    """Install a peer if need be, and return what its script measures."""
    home = options.peers.resolve() / name
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (home / "installed").exists():
        print(f"Installing {name} in {home}", file=sys.stderr)
        venv.create(home, with_pip=True)
        call([python, "-m", "pip", "install", "--quiet", *PEERS[name]], home)
        (home / "installed").touch()
    script = HERE.resolve() / "peers" / f"run_{name.replace('-', '_')}.py"
    output = call([python, "-I", script, json.dumps(work)], home)
    return json.loads(output.splitlines()[-1]) | {"name": PEERS[name][0], "runs": work["runs"]}


def call(command, folder):
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise PeerError(ran.stderr[-1500:])
    return ran.stdout


def timed(function, *arguments, clock=time.process_time, **keywords):
    started = clock()
    return function(*arguments, **keywords), clock() - started


def run_own(problem, learner, runs, **given):
    given |= {"learner": learner, "threads": 1, "progress": False}
    ab.simulate(problem, runs=1, **given)  # Compiling is measured by growth.py.
    simulation, seconds = timed(ab.simulate, problem, runs=runs, **given)
    (result,) = simulation.results
    found = {"name": learner, "runs": runs, "seconds": seconds, "pulls": result.mean_pulls}
    regret = result.mean_regret
    return found | ({"wrong": result.error_rate} if regret is None else {"regret": regret})


def rate(found):
    return found["pulls"] * found["runs"] / found["seconds"]


def beside(peer, *own):
    return [
        [
            found["name"],
            figure(found["runs"]),
            figure(found["pulls"]),
            percent(found["wrong"]) if "wrong" in found else f"regret {figure(found['regret'])}",
            figure(rate(found)),
            figure(found["runs"] / found["seconds"]),
            figure(rate(found) / rate(peer)),
        ]
        for found in (peer, *own)
    ]


def ucb1(options):
    peer = run_peer("smpybandits", options, means=TEN_COINS, horizon=10_000, runs=options.runs(10))
    problem = one_row(TEN_COINS, eps=0, noise="bernoulli")
    return HEADER, beside(peer, run_own(problem, "ucb1", options.runs(4000), horizon=10_000))


def track_and_stop(options):
    peer = run_peer("best-arm", options, means=COINS, delta=0.1, runs=options.runs(5))
    problem = one_row(COINS, eps=0, delta=0.1, noise="bernoulli")
    own = (
        run_own(problem, HEURISTIC, options.runs(500)),
        run_own(problem, "race", options.runs(4000)),
    )
    return HEADER, beside(peer, *own)


def race(options):
    given = {"eps": 0.05, "delta": 0.05}
    peer = run_peer("sim-tools", options, means=NORMALS, sd=1.0, runs=options.runs(200), **given)
    rows = []
    for noise in ("gaussian", "gaussian:1"):
        own = run_own(one_row(NORMALS, noise=noise, **given), "race", options.runs(8000))
        rows.append(own | {"name": f"race, {noise}"})
    return HEADER, beside(peer, *rows)


def sieve(options):
    """The two sides take five turns each, and the fastest of each counts."""
    rows = []
    for name, problem, runs in (("64 x 127 tree", TREE, 256), ("1,000 x 100", random_table(), 80)):
        runs = options.runs(runs)
        turns = [
            (run_numpy(name, problem, runs), run_own(problem, "sieve", 12 * runs)) for _ in range(5)
        ]
        rows += beside(*(max(side, key=rate) for side in zip(*turns, strict=True)))
    return HEADER, rows


def run_numpy(name, problem, runs):
    twin, rng = NumpySieve(problem), np.random.default_rng(0)
    truths = np.arange(runs) % len(problem.good)
    ends, seconds = timed(list, (twin.run(truth, rng) for truth in truths))
    answers, pulls = np.transpose(ends)
    wrong = np.mean((answers >= 0) & ~problem.good[truths, answers])
    found = {"name": f"NumPy, {name}", "runs": runs, "seconds": seconds}
    return found | {"pulls": pulls.mean(), "wrong": wrong}


def gamma(options):
    """Both sides start from the marks of good cells; argbest also certifies its answer."""
    rows = []
    solve_cover(np.eye(2, dtype=bool))
    for name, means in (
        ("10,000 x 500 uniform", np.random.default_rng(0).random((10_000, 500))),
        ("10,000 x 500 curves", curves(10_000)),
        ("100,000 x 500 curves", curves(100_000)),
    ):
        good = ab.Table(means).good(0.05)
        cover, seconds = timed(solve_cover, good)
        row = [name, f"{float(cover.lower):.8f}", figure(seconds), "-", "-", "-"]
        if len(good) <= 10_000 or options.whole_lp:
            whole = {"A_ub": -csr_array(good).astype(float), "b_ub": -np.ones(len(good))}
            solved, slow = timed(linprog, np.ones(good.shape[1]), **whole)
            row[3:] = f"{1 / solved.fun:.8f}", figure(slow), figure(slow / seconds)
        rows.append(row)
    return ["", "gamma", "seconds", "linprog's gamma", "seconds", "ratio"], rows


def workloads(options):
    """Yield a learner, its problem and the options of about a second's simulation."""
    coins = one_row(COINS, eps=0, delta=0.1, noise="bernoulli")
    ten = one_row(TEN_COINS, eps=0, noise="bernoulli")
    yield "ucb1", ten, {"runs": options.runs(4000), "horizon": 10_000}
    yield "race", coins, {"runs": options.runs(4000)}
    yield HEURISTIC, coins, {"runs": options.runs(300)}
    yield "sieve", TREE, {"runs": options.runs(12_800)}


def threads(options):
    """By the wall clock, the best of five tries each."""
    rows = []
    for learner, problem, given in workloads(options):
        given |= {"learner": learner, "progress": False, "clock": time.perf_counter}
        tries = [timed(ab.simulate, problem, threads=n, **given)[1] for n in (1, 2) * 5]
        one, two = min(tries[::2]), min(tries[1::2])
        rows.append([learner, figure(one), figure(two), figure(one / two)])
    return ["", "seconds on 1 thread", "on 2", "ratio"], rows


def main():
    every = (ucb1, track_and_stop, race, sieve, gamma, threads)
    parts = {part.__name__.replace("_", "-"): part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument(
        "--peers", type=Path, default=HERE.parent / ".venv" / "peers", metavar="FOLDER"
    )
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the runs")
    parser.add_argument("--whole-lp", action="store_true", help="run linprog on 100,000 rows too")
    options = parser.parse_args()
    options.runs = lambda usual: max(1, round(usual * options.effort))
    if set(options.parts) - set(parts):
        parser.error(f"choose parts from {', '.join(parts)}")
    failed = []
    for name in options.parts or parts:
        try:
            print(f"{name}\n{columns(*parts[name](options))}\n", flush=True)
        except PeerError as error:
            print(f"The peer for {name} failed:\n{error}", file=sys.stderr)
            failed.append(name)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
