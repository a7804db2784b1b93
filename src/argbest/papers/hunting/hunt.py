"""Search small tables for a counterexample to an inequality, or for its extreme ratio."""

import collections
import heapq
import itertools
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from argbest.core.noise import Noise, to_noise
from argbest.core.table import Table
from argbest.engine.executors import Processes, open_executor, progress_bar
from argbest.engine.seeds import to_seed
from argbest.errors import InputError
from argbest.exact import Number, to_count, to_fraction, to_list
from argbest.papers.hunting import family as sizes
from argbest.papers.hunting.family import Cells, Family
from argbest.papers.hunting.inequality import Comparison, Status, Term, Values, parse
from argbest.papers.hunting.intervals import Interval, rough
from argbest.papers.hunting.judge import Conjecture, Judge, Outcome
from argbest.results import Result, columns, counted, paragraph, plain
from argbest.solvers.result import Measure
from argbest.solvers.search.limit import Limit

_MOST_TABLES = 2_000_000
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 32, 4096
_BATCH_SHARE = 8  # A batch is this fraction of the tables so far, which bounds what a crash loses.
_PARENTS = 12
_DRAWS_PER_TABLE = 30
_RECHECK_TIME = 4  # The table that is reported gets this many times the time limit.


@dataclass(frozen=True)
class Hunt(Result):
    """The end of a hunt.

    `verdict` is "refuted" if `table` is a counterexample, "holds" if the inequality was decided on
    the whole family and never failed, and else "open". Without a counterexample, `table` comes
    closest. There the sides lie in `left` and `right`, and `ratio` is the side that should be
    smaller over the other. `counts` has the tables of each outcome, before shrinking.
    """

    inequality: str
    verdict: Literal["refuted", "holds", "open"]
    counts: dict[str, int]
    exhausted: bool
    table: Table | None
    shrunk_from: tuple[int, int] | None
    left: Interval | None
    right: Interval | None
    ratio: Interval | None
    seed: int
    warnings: list[str]
    _terms: list[Term]

    @property
    def measures(self) -> dict[str, Measure]:
        """Each measure that was computed on `table`, with its certificate."""
        return {term.label: term.measure for term in self._terms}

    def check(self) -> bool:
        """Confirm every certificate without a solver. Each measure's `checkable` says how far."""
        checkable: list[Any] = [term for term in self._terms if term.measure.checkable]
        return all(term.measure.check(term.problem) for term in checkable)

    def to_dict(self) -> dict[str, Any]:
        sides = {"left": self.left, "right": self.right, "ratio": self.ratio}
        found: dict[str, Any] = {
            name: side and {"lower": rough(side.low), "upper": rough(side.high)}
            for name, side in sides.items()
        }
        found["table"] = self.table and self.table.fractions()
        found["measures"] = [
            {
                "term": label,
                "eps": problem.exact_eps,
                "delta": problem.exact_delta,
                "noise": problem.noise,
                "checkable": measure.checkable,
                **measure.to_dict(),
            }
            for label, problem, measure in self._terms
        ]
        return super().to_dict() | plain(found)

    def body(self) -> str:
        parts = [paragraph(self.conclusion())]
        if self.table is not None:
            header = ["scenario", *(f"arm {arm}" for arm in self.table.arms)]
            rows = [(name, *row) for name, row in enumerate(self.table.fractions())]
            sides = ("left side", self.left), ("right side", self.right), ("ratio", self.ratio)
            lines = [
                (label, Interval.of(each.lower, each.upper), each.checkable or "none: by a proof")
                for label, _, each in self._terms
            ] + [(name, side, "") for name, side in sides if side]
            parts += [
                columns(header, rows),
                columns(["", "value", "certificate"], lines, align="<><"),
            ]
        outcomes = ", ".join(
            f"{status} {count:,}" for status, count in self.counts.items() if count
        )
        return "\n\n".join([*parts, paragraph(f"Tables, each once up to symmetry: {outcomes}.")])

    def conclusion(self) -> str:
        """Say what the hunt shows."""
        tables = counted(sum(self.counts.values()), "table")
        if self.verdict == "refuted":
            size = self.shrunk_from and " by ".join(map(str, self.shrunk_from))
            shrunk = f", shrunk from one of {size}" if size else ""
            return f"Refuted: {self.inequality} fails on this table{shrunk}."
        closest = " This one comes closest." * (self.table is not None)
        if self.verdict == "holds":
            return (
                f"No counterexample to {self.inequality} in the whole family of {tables}.{closest}"
            )
        rest = "some were undecided" if self.exhausted else "the family has more"
        return f"No counterexample to {self.inequality} in {tables}, but {rest}.{closest}"


def hunt(
    inequality: str,
    *,
    rows: int = 4,
    arms: int = 3,
    values: Iterable[Number] = (0, "1/2", 1),
    where: str | None = None,
    eps: Number = 0,
    delta: Number = 0.05,
    noise: Noise | str = "none",
    tables: int = 5000,
    extreme: bool = False,
    out: str | os.PathLike[str] | None = None,
    time_limit: float = 5.0,
    seed: int = 0,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool | None = None,
) -> Hunt:
    """Search small tables for a counterexample to an inequality between measures.

    A table counts as one only if proven bounds on the two sides leave no doubt. It is shrunk, and
    comes with its measures' certificates. Without one, the table that comes closest is returned.

    Tables have at most 12 rows and 12 arms, and at most 7 of one or the other, with up to 64
    values. No table repeats a row, and those that differ only in the order of rows or arms are
    tried once.

    Args:
        inequality: Such as "queries >= log2(1/gamma)". It is parsed, and never run as code.
        rows: The most scenarios in a table.
        arms: The most arms.
        values: What a cell may be.
        where: An inequality that a table must meet to count.
        eps: The measures' eps, unless a term gives its own.
        delta: The same for delta.
        noise: The noise of `queries` and `success`.
        tables: The most tables to try, before shrinking.
        extreme: Go on after a counterexample, to find the largest ratio of the sides.
        out: A file that records each outcome. The same call then goes on from it.
        time_limit: Seconds for one measure on one table.
        seed: The seed of the random tables.
        threads: Processes to use once the hunt proves long; by default, one for each core.
        cluster: A Dask client or a scheduler's address, in place of threads.
        progress: Whether to show a bar; by default, on a terminal.

    Examples:
        >>> hunt("queries >= log2(1/gamma)", delta=0).table.shape
        (3, 3)
    """
    for text in (inequality, *([] if where is None else [where])):
        if not isinstance(text, str):
            raise InputError(f'An inequality is text, such as "gamma <= 1", not {text!r}.')
        parse(text)
    given = to_fraction(eps, "eps"), to_fraction(delta, "delta"), str(to_noise(noise))
    conjecture = Conjecture(inequality, where, _read_values(values), *given)
    family = _read_family(rows, arms, len(conjecture.values))
    conjecture.problem((tuple(range(family.values)),))  # Refuses a bad eps, delta or noise.
    budget, seed = to_count(tables, "The number of tables", most=_MOST_TABLES), to_seed(seed)
    Limit.of(time_limit)  # Refuses a bad one.
    with open_executor(threads, cluster, Processes) as executor:
        judge, search = Judge(conjecture, float(time_limit), executor, out), _Search(family, budget)
        with progress_bar("hunt", budget, progress) as report:
            for batch in search.batches(np.random.default_rng(seed)):
                search.note(batch, judge(batch))
                report(len(search.seen))
                if search.counts["fails"] and not extreme:
                    break
        best = search.best(extreme=extreme)
        small = best and _shrunk(best, family, judge, extreme=extreme)
    return _result(conjecture, search, best, small, _RECHECK_TIME * float(time_limit), seed)


class _Search:
    """Every table of the small shapes, and then random ones and variations of the closest."""

    def __init__(self, family: Family, budget: int) -> None:
        self.seen: dict[Cells, Outcome] = {}
        self.counts = collections.Counter(dict.fromkeys(get_args(Status), 0))
        self.exhausted = False
        self._family, self._budget = family, budget
        self._parents: list[Cells] = []

    def batches(self, rng: np.random.Generator) -> Iterator[list[Cells]]:
        """Yield new tables. Their order depends on the seed and the outcomes alone."""
        shapes = self._family.shapes()
        may_fit = sum(map(self._family.fewest, shapes)) <= self._budget
        allowed, too_large = self._budget // (1 if may_fit else 2), list[tuple[int, int]]()
        for shape in shapes:
            hopeless = any(shape[0] >= rows and shape[1] >= arms for rows, arms in too_large)
            every = None if hopeless else self._family.every(shape, allowed - len(self.seen))
            if every is None:
                too_large.append(shape)
            waiting = iter(every or ())
            while batch := list(itertools.islice(waiting, self._batch_size())):
                yield batch
        self.exhausted = not too_large
        while too_large and (batch := self._sampled(rng)):
            yield batch

    def note(self, batch: list[Cells], outcomes: list[Outcome]) -> None:
        """Take in a batch's outcomes. Among equal ratios the newest are kept, so parents drift."""
        self.seen.update(zip(batch, outcomes, strict=True))
        self.counts.update(outcome.status for outcome in outcomes)
        ranked = [cells for cells in (*batch, *self._parents) if self.seen[cells].ratio > -math.inf]
        self._parents = heapq.nlargest(_PARENTS, ranked, key=lambda cells: self.seen[cells].ratio)

    def best(self, *, extreme: bool) -> Cells | None:
        """Return the first counterexample, or else the first table with the largest ratio."""
        failed = [cells for cells, outcome in self.seen.items() if outcome.status == "fails"]
        if failed and not extreme:
            return failed[0]
        ranked = failed or [cells for cells, each in self.seen.items() if each.ratio > -math.inf]
        return max(ranked, key=lambda cells: self.seen[cells].ratio, default=None)

    def _batch_size(self) -> int:
        size = np.clip(len(self.seen) // _BATCH_SHARE, _FEWEST_AT_ONCE, _MOST_AT_ONCE)
        return min(int(size), self._budget - len(self.seen))

    def _sampled(self, rng: np.random.Generator) -> list[Cells]:
        size, batch = self._batch_size(), dict[Cells, None]()
        for draw in range(_DRAWS_PER_TABLE * size):
            if self._parents and draw % 3:
                cells = self._family.varied(self._parents[rng.integers(len(self._parents))], rng)
            else:
                cells = self._family.drawn(rng)
            if cells is not None and cells not in self.seen:
                batch[cells] = None
            if len(batch) == size:
                break
        return list(batch)


def _shrunk(cells: Cells, family: Family, judge: Judge, *, extreme: bool) -> Cells:
    """Simplify a table for as long as it stays a counterexample, or as close, or both."""
    [first] = judge([cells])
    fails = first.status == "fails"
    least = first.ratio if extreme or not fails else -math.inf
    waiting = family.simpler(cells)
    while waiting:
        batch, waiting = waiting[:_FEWEST_AT_ONCE], waiting[_FEWEST_AT_ONCE:]
        for simpler, outcome in zip(batch, judge(batch), strict=True):
            refutes = outcome.status == "fails"
            if (refutes and not fails) or (outcome.ratio >= least and refutes == fails):
                cells, waiting, fails = simpler, family.simpler(simpler), refutes
                break
    return cells


def _result(
    conjecture: Conjecture,
    search: _Search,
    best: Cells | None,
    small: Cells | None,
    time_limit: float,
    seed: int,
) -> Hunt:
    """Decide the table once more, so that the verdict rests on the certificates returned."""
    counts, warnings = dict(search.counts), []
    why = next((each.why for each in search.seen.values() if each.why), "").rstrip(".")
    if counts["undefined"] + counts["excluded"] == len(search.seen):
        cause = f"it is undefined ({why})" if why else "none meets the premise"
        raise InputError(f"The inequality could not be tested on any table: {cause}.")
    if counts["undefined"]:
        warnings.append(f"It is undefined on {counted(counts['undefined'], 'table')} ({why}).")
    if counts["undecided"]:
        warnings.append(
            f"On {counted(counts['undecided'], 'table')} the bounds on the two sides overlap. The "
            "sides may be equal, or a measure may need a longer `time_limit=`."
        )
    values = small and Values(conjecture.problem(small), time_limit)
    found = conjecture.compare(values) if values else Comparison("undecided")
    if counts["fails"] and found.status != "fails":
        warnings.append("A counterexample was not confirmed when its measures were computed again.")
    settled = search.exhausted and not counts["undecided"] and not counts["fails"]
    return Hunt(
        conjecture.inequality,
        "refuted" if found.status == "fails" else "holds" if settled else "open",
        counts,
        search.exhausted,
        values.problem.table if values else None,
        (len(best), len(best[0])) if best and best != small else None,
        found.left,
        found.right,
        found.ratio,
        seed,
        warnings,
        list(values.terms.values()) if values else [],
    )


def _read_values(values: Iterable[Number]) -> tuple[Fraction, ...]:
    given = to_list(values, "values", most=sizes.MOST_VALUES)
    if len(distinct := sorted({to_fraction(value, "A value") for value in given})) < 2:
        raise InputError(f"A family needs between 2 and {sizes.MOST_VALUES} different values.")
    return tuple(distinct)


def _read_family(rows: int, arms: int, values: int) -> Family:
    rows, arms = (
        to_count(side, f"The number of {name}", least=sizes.LEAST_SIDE, most=sizes.MOST_SIDE)
        for side, name in ((rows, "rows"), (arms, "arms"))
    )
    if min(rows, arms) > sizes.MOST_SHORT_SIDE:
        raise InputError(f"Either the rows or the arms must be at most {sizes.MOST_SHORT_SIDE}.")
    return Family(rows, arms, values)
