"""The eluder dimension of a table."""

import contextlib
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.classes.arms import Ints
from argbest.classes.table import Table
from argbest.measures import checks
from argbest.measures.result import Measure
from argbest.measures.search.limit import TIME_LIMIT, Limit, OutOfReach
from argbest.measures.search.space import require_table
from argbest.measures.search.surprises import Surprise, Surprises
from argbest.problem import Problem
from argbest.results import columns, figure, paragraph

_MAX_DISTANCES = 20_000_000
_MAX_LONG_DISTANCES = 1_000_000  # Those too long for machine integers.
_SHOWN = 30


@dataclass(frozen=True)
class Eluder(Measure):
    """The eluder dimension, with a witness: arms in order, each with two scenarios.

    The two differ on their arm by `scale` or more, yet their squared differences on the earlier
    arms sum to less than `scale` squared. `scale` is above eps.
    """

    scale: Fraction | None
    witness: list[tuple[Any, Any, Any]]

    @property
    def certificate(self) -> dict[str, Any]:
        steps = [{"arm": arm, "scenarios": pair} for arm, *pair in self.witness]
        return {"scale": self.scale, "witness": steps}

    def check(self, problem: Problem) -> bool:
        """Confirm in exact arithmetic that the witness proves the floor."""
        return checks.confirms_eluder(problem, self.certificate, int(self.lower))

    def __str__(self) -> str:
        if not self.witness:
            return self.headline()
        meaning = (
            f"On each arm in turn, two scenarios differ by {figure(self.scale)} or more, though "
            "all the earlier arms together leave them closer than that:"
        )
        steps = columns(["arm", "scenario", "and"], self.witness[:_SHOWN], align="<<<")
        more = len(self.witness) - _SHOWN
        rest = f"\n  and {more:,} more (see --json)" if more > 0 else ""
        return f"{self.headline()}\n\n{paragraph(meaning)}\n{steps}{rest}"


def eluder_dimension(problem: Problem, *, time_limit: float = TIME_LIMIT) -> Eluder:
    """Return the length of the longest sequence of arms that are each independent of the earlier.

    This is Russo and Van Roy's dimension at the problem's eps, so the sequence may use any one
    scale from eps up. After `time_limit` seconds the result is an interval.
    """
    table, limit = require_table(problem, "The eluder dimension"), Limit.of(time_limit)
    cells, unit = _whole_cells(table)
    least = math.floor(problem.exact_eps * unit) + 1
    first, second = np.triu_indices(len(cells), 1)
    pairs, distances = np.column_stack([first, second]), np.abs(cells[first] - cells[second])
    scales = np.unique(distances[distances >= least]).tolist()
    if len(cells) == len(table.scenarios):
        most = min(len(pairs), int((distances >= least).any(axis=0).sum()))
    else:
        most = int((np.ptp(table.means, axis=0) > problem.eps * (1 - 1e-6)).sum())
    scale, steps, upper = _longest(distances, pairs, scales, most, limit)
    upper = upper if len(cells) == len(table.scenarios) else most
    witness = [(table.arms[arm], *(table.scenarios[r] for r in pairs[pair])) for arm, pair in steps]
    return Eluder("eluder", len(steps), upper, Fraction(scale, unit) if steps else None, witness)


def _whole_cells(table: Table) -> tuple[np.ndarray, int]:
    """Return the first rows, as many as memory allows, in whole multiples of one unit."""
    for most in (_MAX_DISTANCES, _MAX_LONG_DISTANCES):
        means = table.means[: max(2, math.isqrt(2 * most // len(table.arms)))]
        values, which = np.unique(means, return_inverse=True)
        exact = [table.fraction(value) for value in values.tolist()]
        unit = math.lcm(*{value.denominator for value in exact})
        whole = [int((value - exact[0]) * unit) for value in exact]
        if whole[-1] < 2**31:
            kind = np.int32 if whole[-1] < 2**15 else np.int64
            return np.array(whole, dtype=kind)[which].reshape(means.shape), unit
    return np.array(whole, dtype=object)[which].reshape(means.shape), unit


def _longest(
    distances: np.ndarray, pairs: Ints, scales: list[int], most: int, limit: Limit
) -> tuple[int, list[Surprise], int]:
    """Return the best scale, its sequence, and a ceiling. Dive at every scale, then search."""
    ceilings = dict.fromkeys(scales, most)
    best_scale, best = 0, list[Surprise]()
    coarse_first = sorted(range(len(scales)), key=lambda i: -(i & -i or len(scales)))
    for thorough in (False, True):
        stage = limit if thorough else limit.share(0.5)
        for scale in scales[::-1] if thorough else [scales[i] for i in coarse_first]:
            if ceilings[scale] <= len(best):
                continue
            found = None
            with contextlib.suppress(OutOfReach):
                found = Surprises(distances, pairs, scale, stage)
                ceilings[scale] = found.ceiling
                if thorough:
                    found.search(len(best))
                    ceilings[scale] = 0
                elif found.ceiling > len(best):
                    found.dive()
            if found is None:
                break
            if len(found.best) > len(best):
                best_scale, best = scale, found.best
    return best_scale, best, max([len(best), *ceilings.values()])
