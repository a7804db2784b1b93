"""What factor_stop.py and front_stop.py share: traces as arrays, held-out fits and reports."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from traces import Round, Task

from argbest.learners.factors import stopping_rule
from argbest.learners.factors.stopping_rule import Evidence

DELTAS = (0.05, 0.1, 0.2, 0.3)
BINS = (0, 0.5, 0.7, 0.85, 0.95, 1)
FOLDS = 10

Kinds = dict[str, Callable[[Task], bool]]


class Run(NamedTuple):
    """One trace, with a line for each round."""

    task: Task
    pulls: np.ndarray
    right: np.ndarray
    evidence: tuple[Evidence | None, ...]
    terms: np.ndarray
    likeliest: np.ndarray
    fixed: np.ndarray
    """The risk: 0 where no arm is in doubt, 1 where it is too early to say, and otherwise NaN."""

    @classmethod
    def of(cls, task: Task, rounds: list[Round], terms_of: Callable[[Evidence], list]) -> "Run":
        pulls, right, evidence = zip(*rounds, strict=True)
        fixed = [1 if each is None else np.nan if each.rivals else 0 for each in evidence]
        filled = [each if each and each.rivals else Evidence(1, 1) for each in evidence]
        rest = [terms_of(each) for each in filled], [each.likeliest for each in filled], fixed
        return cls(task, np.array(pulls), np.array(right), evidence, *map(np.array, rest))

    @property
    def weights(self) -> np.ndarray:
        """Each doubling of the trials counts alike, whatever the batch."""
        return np.isnan(self.fixed) * np.minimum(np.diff(self.pulls, prepend=0) / self.pulls, 0.5)

    def stated(self, risks: np.ndarray) -> np.ndarray:
        """Return the risks that a search would state, given those of a fitted curve."""
        return np.where(np.isnan(self.fixed), np.maximum(risks, self.likeliest), self.fixed)

    def crossing(self, risks: np.ndarray, level: float, fewest: int) -> int | None:
        """Return the first round with a risk of at most `level`, after the `fewest` trials."""
        rounds = np.flatnonzero((risks <= level) & ((self.pulls >= fewest) | (risks == 0)))
        return rounds[0] if len(rounds) else None


def held_out(
    fit: Callable[[list[Run], list[Run]], dict], runs: list[Run], others: list[Run]
) -> dict[str, dict]:
    """Return for each family a curve that is fitted without it, and without a tenth of the rest."""
    families, curves = sorted({run.task.family for run in runs}), {}
    for fold in range(FOLDS):
        out = families[fold::FOLDS]
        kept = ([run for run in own if run.task.family not in out] for own in (runs, others))
        curves |= dict.fromkeys(out, fit(*kept))
    print(f"{len(runs)} runs in {len(families)} families.")
    return curves


def report_bins(kinds: Kinds, runs: list[Run], risks: list[np.ndarray]) -> None:
    print(f"Stated chance / share right, in {BINS}:")
    for name, belongs in kinds.items():
        pairs = zip(runs, risks, strict=True)
        own = [(1 - risk, run.right, run.weights) for run, risk in pairs if belongs(run.task)]
        stated, right, weights = np.hstack(own)
        places = np.digitize(stated, BINS[1:-1])
        sums = [np.bincount(places, weights * each) for each in (stated, right, 1)]
        cells = [f"{a / n:.0%} / {b / n:.0%}" if n else "" for a, b, n in zip(*sums, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |")


def read_arguments(description: str, folders: list[str], traces: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    for name in folders:
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where traces are kept")
    parser.add_argument("--traces", type=int, default=traces)
    parser.add_argument("--write", action="store_true", help="replace the shipped calibration")
    return parser.parse_args()


def ship(name: str, facts: dict) -> None:
    """Replace one of the calibration files beside the stopping rule."""
    rounded = json.loads(json.dumps(facts), parse_float=lambda text: round(float(text), 4))
    path = Path(stopping_rule.__file__).with_name(f"{name}.json")
    path.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
