"""CPU seconds until a command that compiles gives its answer: from an empty cache, and again.

Usage: python benchmarks/first_answer.py [NAME ...]

Each figure is a fresh process, and includes Python, the imports and all its threads. It needs Linux
or macOS.
"""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MODELS = "examples/models.csv --scenario task --arm model --value accuracy --eps 1 --delta 0.1"
DOSES = "examples/doses.csv --eps 5 --noise gaussian:15"
COINS = "case,a,b,c\nx,0.9,0.5,0.2\ny,0.4,0.8,0.3\nz,0.5,0.2,0.7\n"
TREE = "gallery:tree,depth=3"
COMMANDS = {
    "plan-history": f"plan {MODELS} --assume history",
    "plan-top": "plan --arms a,b,c,d,e,f --top 3 --noise gaussian:1 --eps 0.2",
    "plan-list": "plan --arms red,green,blue --noise bernoulli --eps 0.05",
    "plan-table": f"plan {DOSES}",
    "plan-blocks": "plan examples/digits.csv --block question --over blocks --noise bernoulli "
    "--eps 0.01 --cost examples/digits_cost.csv --runs 50",
    "start-history": f"start doses.db {DOSES} --assume history",
    "backtest": f"backtest {MODELS}",
    "two-learners": f"simulate {DOSES} --runs 200 --learner sieve --learner race",
    "regret": f"simulate {TREE} --eps 0.1 --noise gaussian:0.5 --runs 100 --horizon 2000",
    "expected-pulls": "measure expected-pulls coins.csv --eps 0 --check",
    "noise-curve": "measure noise-curve gallery:informative,k=8 --eps 0.1 --runs 200",
}


def cpu_seconds(command, cache):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(EXAMPLES)
        Path(folder, "coins.csv").write_text(COINS)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ran = subprocess.run(
            [sys.executable, "-m", "argbest", *shlex.split(command)],
            cwd=folder,
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
            capture_output=True,
            text=True,
            check=False,
        )
        if ran.returncode:
            sys.exit(f"argbest {command} failed:\n{ran.stderr}")
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return seconds, ran.stderr.count("Compiling")


def main():
    names = sys.argv[1:] or COMMANDS
    if set(names) - set(COMMANDS):
        sys.exit(f"Choose names from {', '.join(COMMANDS)}.")
    print(f"{'':16}{'compilations':>14}{'empty cache':>13}{'again':>8}")
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            (cold, compilations), (warm, _) = (cpu_seconds(COMMANDS[name], cache) for _ in range(2))
        print(f"{name:16}{compilations:14}{cold:13.1f}{warm:8.1f}", flush=True)


if __name__ == "__main__":
    main()
