"""Durable ask + tell beside Optuna 5 on SQLite, and the time that `argbest ask` takes.

python benchmarks/studies.py [--optuna PYTHON] [--trials N] [--long N] [rate] [ask]

Without --optuna, Optuna is installed into a temporary virtual environment. The studies go into a
temporary folder, which TMPDIR can move to the disk that matters. Commands run from cached
bytecode, as they do after `pip install`.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

import argbest as ab
from argbest.results import columns

ARMS = list("abcdefgh")
OPTUNA = """
import sys, time, optuna
optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler = optuna.samplers.RandomSampler(0)
study = optuna.create_study(storage="sqlite:///" + sys.argv[1], sampler=sampler)
arms = {"arm": optuna.distributions.CategoricalDistribution(list("abcdefgh"))}
wall, cpu = time.perf_counter(), time.process_time()
for _ in range(int(sys.argv[2])):
    study.tell(study.ask(arms), 0.0)
print(optuna.__version__, time.perf_counter() - wall, time.process_time() - cpu)
"""


def optuna_python(folder):
    venv.create(folder / "optuna", with_pip=True)
    python = folder / "optuna" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "optuna>=5,<6"], check=True)
    return python


def fill(study, trials):
    """Equal rewards never end a study with eps = 0, or one whose noise dwarfs its table."""
    while trials > 0 and (batch := study.ask_batch(min(trials, 100))):
        study.tell_batch([(trial, 0.0) for trial in batch])
        trials -= len(batch)
    assert study.status().state == "running"


def one_by_one(study, trials):
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(trials):
        study.tell(study.ask(), 0.0)
    return time.perf_counter() - wall, time.process_time() - cpu


def rate(folder, options):
    trials, long = options.trials, options.long
    python = options.optuna or optuna_python(folder)
    words = subprocess.check_output([python, "-c", OPTUNA, folder / "optuna.db", str(trials)])
    version, *theirs = words.decode().split()
    with ab.Study.create(folder / "rate.db", ab.Problem(ARMS, noise="gaussian:1", eps=0)) as study:
        early = one_by_one(study, trials)
        fill(study, long - 2 * trials)
        late = one_by_one(study, trials)
    lines = {
        f"Optuna {version}, trials 1 to {trials:,}": np.array(theirs, dtype=float) * 1000 / trials,
        f"argbest, trials 1 to {trials:,}": np.array(early) * 1000 / trials,
        f"argbest, the last {trials:,} of {long:,}": np.array(late) * 1000 / trials,
    }
    optuna, first, last = lines.values()
    lines |= {"ratio, Optuna to argbest": optuna / first, "ratio, late to early": last / first}
    rows = [(name, f"{wall:.2f}", f"{cpu:.2f}") for name, (wall, cpu) in lines.items()]
    print(columns(("ask + tell", "wall ms", "CPU ms"), rows))


def timed_command(folder, *words):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    command = [sys.executable, "-m", "argbest", *words]
    wall, before = time.perf_counter(), cpu()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | cached)
    return time.perf_counter() - wall, cpu() - before


def ask(folder, options):
    rng, rows = np.random.default_rng(0), []
    table = rng.normal(size=(400, 200))
    cases = [  # A given threshold spares calibrating on runs this long; the learner is the same.
        ("nothing", "8", ARMS, {"eps": 0}, None),
        ("table", "400 x 200", table, {}, None),
        ("history", "400 x 200", table, {}, "history,threshold=9"),
    ]
    for assume, shape, source, changes, learner in cases:
        given = {"assume": assume, "noise": "gaussian:1000", "eps": 0.1} | changes
        problem, path, trials = ab.Problem(source, **given), folder / f"{assume}.db", 10_000
        with ab.Study.create(path, problem, learner=learner, seed=0) as study:
            fill(study, trials - 20)
            one_by_one(study, 20)
            times = []
            for _ in range(5):
                times.append(timed_command(folder, "ask", path))
                study.tell_batch([(trial, 0.0) for trial in study.status().pending_trials])
            assert study.status().told == trials + 5
        wall, cpu = (f"{statistics.median(column):.2f}" for column in zip(*times, strict=True))
        rows.append((assume, shape, f"{trials:,}", wall, cpu))
    print(columns(("argbest ask", "size", "trials", "wall s", "CPU s"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rate", "ask"])
    parser.add_argument("--optuna", metavar="PYTHON", help="an interpreter that has Optuna")
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--long", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            {"rate": rate, "ask": ask}[part](Path(scratch), arguments)
