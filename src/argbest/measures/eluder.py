"""The eluder dimension of a table."""

import contextlib
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.problem import Problem
from argbest.measures import checks
from argbest.measures.search.surprises import Distances, Surprise, Surprises
from argbest.results import and_more, columns, figure, paragraph
from argbest.solvers.result import Measure, Side
from argbest.solvers.search.limit import TIME_LIMIT, Limit, OutOfReach
from argbest.solvers.search.space import require_table

_MAX_SCALES = 50_000
_SHOWN = 30


@dataclass(frozen=True)
class Eluder(Measure):
    """The eluder dimension, with a witness.

    Attributes:
        scale: A distance above eps.
        witness: Arms in order, each with two scenarios. The two differ on their arm by `scale` or
            more, yet their squared differences on the earlier arms sum to less than `scale`
            squared.
    """

    scale: Fraction | None
    witness: list[tuple[Any, Any, Any]]

    @property
    def certificate(self) -> dict[str, Any]:
        steps = [{"arm": arm, "scenarios": pair} for arm, *pair in self.witness]
        return {"scale": self.scale, "witness": steps}

    @property
    def checkable(self) -> Side:
        return "the lower bound"

    def check(self, problem: Problem) -> bool:
        """Confirm in exact arithmetic that the witness proves the lower bound.

        Args:
            problem: The problem that it was computed for.
        """
        return checks.confirms_eluder(problem, self.certificate, int(self.lower))

    def __str__(self) -> str:
        if not self.witness:
            return self._search_headline()
        meaning = (
            f"On each arm in turn, two scenarios differ by {figure(self.scale)} or more, though "
            "all the earlier arms together leave them closer than that:"
        )
        steps = columns(["arm", "scenario", "and"], self.witness[:_SHOWN], align="<<<")
        rest = and_more(len(self.witness) - _SHOWN)
        return f"{self._search_headline()}\n\n{paragraph(meaning)}\n{steps}{rest}"


def eluder_dimension(problem: Problem, *, time_limit: float = TIME_LIMIT) -> Eluder:
    """Return the length of the longest sequence of arms that are each independent of the earlier.

    This is Russo and Van Roy's dimension at the problem's eps, so the sequence may use any one
    scale from eps up.

    Args:
        problem: A problem on a table.
        time_limit: Seconds, after which the result is an interval.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> eluder_dimension(problem).value
        2.0
    """
    table, limit = require_table(problem, "The eluder dimension"), Limit.of(time_limit)
    apart, rows = Distances.of(table), len(table.scenarios)
    least = math.floor(problem.exact_eps * apart.unit) + 1 + apart.slack
    wide = apart.whole >= least
    scales = np.sort(apart.whole[wide]) - apart.slack
    scales = scales[np.diff(scales, prepend=0) > 0]  # np.unique hashes, which is far slower.
    complete = len(apart.pairs) == math.comb(rows, 2) and not apart.slack
    if complete:
        most = int(min(wide.any(axis=0).sum(), wide.any(axis=1).sum()))
    else:
        highs, lows = table.means.max(axis=0), table.means.min(axis=0)
        rounding = 1e-14 * (np.abs(highs) + np.abs(lows))
        most = int(np.count_nonzero((highs > lows) & (highs - lows + rounding > problem.eps)))
    tried = scales[:: 1 + len(scales) // _MAX_SCALES].tolist()
    scale, steps, upper = _longest(apart, tried, most, limit)
    upper = upper if complete and len(tried) == len(scales) else most
    names = table.scenarios
    witness = [(table.arms[arm], *(names[row] for row in apart.pairs[pair])) for arm, pair in steps]
    return Eluder("eluder", len(steps), upper, scale / apart.unit if steps else None, witness)


def _longest(
    apart: Distances, scales: list[int], most: int, limit: Limit
) -> tuple[int, list[Surprise], int]:
    """Return the best scale, its sequence, and an upper bound. Dive at every scale, then search."""
    upper_bounds = dict.fromkeys(scales, most)
    best_scale, best = 0, list[Surprise]()
    places = sorted(range(1, len(scales) + 1), key=lambda place: -(place & -place))
    coarse_first = [scales[place - 1] for place in places]
    for thorough in (False, True):
        stage = limit if thorough else limit.share(0.5)
        for scale in scales[::-1] if thorough else coarse_first:
            if upper_bounds[scale] <= len(best):
                continue
            found = None
            with contextlib.suppress(OutOfReach):
                found = Surprises(apart, scale, stage)
                upper_bounds[scale] = found.upper_bound
                if thorough:
                    found.search(len(best))
                    upper_bounds[scale] = 0
                elif found.upper_bound > len(best):
                    found.dive()
            if found is None:
                break
            if len(found.best) > len(best):
                best_scale, best = scale, found.best
    return best_scale, best, max([len(best), *upper_bounds.values()])
