"""Kill writers at random moments, and check that no acknowledged write is lost.

python benchmarks/kills.py [--kills N] [--writers N] [--per-study N]

Each round copies a stored study of format 1, and forks writers that ask, tell and amend it. The
first write migrates it. A killed writer is replaced at once. Up to half the kills go to a random
writer. The rest a writer deals itself, after a random SQL statement or as it commits, since
at any moment nearly all writers are only waiting. The exit status is 1 if anything is lost,
or if no result was ever acknowledged, since nothing was then tested.
"""

import argparse
import collections
import contextlib
import gc
import itertools
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from pathlib import Path

import sqlalchemy as sa

import argbest as ab
from argbest.results import columns

STORED = Path(__file__).parents[1] / "tests" / "studies" / "stored" / "format-1-eventful.db"
MOST_STATEMENTS = 60  # That a writer runs before it kills itself.
MIGRATION_STATEMENTS = 22  # A few more than a migration has, so that most are killed.
CATCH_UP = 20  # Kills between the parent's readings of the log, which spare the writers a replay.


def reward_of(trial):
    """Rewards so close that the study never ends."""
    return 0.5 + trial % 7 * 1e-9


def write(study, notes, rng):
    """Write for ever. `notes` gets each acknowledged write, and what the kill will interrupt."""
    doing, steps, last = "amend", itertools.count(), rng.randrange(MOST_STATEMENTS)

    def maybe_die(connection, cursor=None, statement="", *_):
        nonlocal doing, steps, last
        if statement.startswith("ALTER") and doing != "migration":
            doing, steps = "migration", itertools.count()
            last = rng.randrange(MIGRATION_STATEMENTS)
        if next(steps) == last:
            os.write(notes, f"killed {doing}\n".encode())
            os.kill(os.getpid(), signal.SIGKILL)

    sa.event.listen(sa.Engine, "after_cursor_execute", maybe_die)
    sa.event.listen(sa.Engine, "commit", maybe_die)
    while True:
        doing, budget = "amend", rng.randrange(10**8, 10**9)
        study.amend(budget=budget)
        os.write(notes, f"amend {budget}\n".encode())
        doing = "ask"
        trial = study.ask()
        doing = "tell"
        study.tell(trial, reward_of(trial.id))
        os.write(notes, f"tell {trial.id}\n".encode())


def fork(study, notes, rng):
    own = random.Random(rng.random())
    if pid := os.fork():
        return pid
    try:
        write(study, notes, own)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def kill_writers(path, notes, rng, writers, kills):
    """Keep this many writers alive until that many have died, and then kill the rest."""
    study = ab.Study.open(path)
    study.status()
    alive = [fork(study, notes, rng) for _ in range(min(writers, kills))]
    for killed in range(kills):
        if killed % CATCH_UP == 0:
            study.status()
        if killed % 2 or len(alive) < writers:
            time.sleep(rng.uniform(0, 0.002))
            os.kill(victim := rng.choice(alive), signal.SIGKILL)
            pid, status = os.waitpid(victim, 0)
        else:
            pid, status = os.wait()
        if os.waitstatus_to_exitcode(status) != -signal.SIGKILL:
            for other in set(alive) - {pid}:
                os.kill(other, signal.SIGKILL)
            sys.exit("A writer failed by itself.")
        alive.remove(pid)
        if killed + len(alive) + 1 < kills:
            alive.append(fork(study, notes, rng))


def check(path, before, notes):
    """Count what was acknowledged, what was interrupted, and what is lost."""
    with contextlib.closing(sqlite3.connect(path)) as connection:
        is_sound = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with ab.Study.open(path) as study:
        events, trials = study.events(), study.trials()
        study.amend(budget=10**9)
        goes_on = study.ask() is not None
    stored = {
        "amend": {event["detail"]["trials"] for event in events if event["kind"] == "budget"},
        "tell": {t["id"] for t in trials if t["id"] and t["reward"] == reward_of(t["id"])},
    }
    counts = collections.Counter(
        damaged=not (is_sound and goes_on and events[: len(before)] == before)
    )
    for (kind, value), times in collections.Counter(map(tuple, map(str.split, notes))).items():
        if kind == "killed":
            counts[f"kills within {value}"] += times
        else:
            counts[f"acknowledged {kind}s"] += times
            counts["lost"] += times - (int(value) in stored[kind])
    return counts


def main(folder, options):
    rng, counts = random.Random(0), collections.Counter(lost=0, damaged=0)
    with ab.Study.open(shutil.copy(STORED, folder / "warm.db")) as study:  # Loads all the code.
        before = study.events()
        study.tell(study.ask(), 0.5)
    gc.freeze()
    for done in range(0, options.kills, options.per_study):
        path, kills = folder / f"{done}.db", min(options.per_study, options.kills - done)
        shutil.copy(STORED, path)
        with open(folder / f"{done}.txt", "a+") as notes:
            kill_writers(path, notes.fileno(), rng, options.writers, kills)
            notes.seek(0)
            counts.update(check(path, before, notes), kills=kills, studies=1)
    print(columns(("", "count"), [(name, f"{count:,}") for name, count in sorted(counts.items())]))
    print(f"{options.writers} writers, {sum(os.times()[:4]):.0f} CPU s")
    return counts["lost"] + counts["damaged"] > 0 or not counts["acknowledged tells"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10_000)
    parser.add_argument("--writers", type=int, default=64)
    parser.add_argument("--per-study", type=int, default=200, help="kills before a fresh study")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch), parser.parse_args()))
