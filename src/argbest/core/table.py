"""A table of mean rewards: one row per scenario, one column per arm."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from argbest.core.arms import (
    Arms,
    Bools,
    Floats,
    Ints,
    distinct_names,
    frozen,
    has_labels,
    unmasked,
)
from argbest.errors import InputError, listed
from argbest.exact import LARGEST, Number, rational, to_fraction

MAX_CELLS = 100_000_000
TIE_SLACK = 2.0**-50
"""Float cells tie when they miss by less than this share of their size: four roundings."""


class Replicates(NamedTuple):
    """The lines of a long file, whose averages are the table's cells."""

    scenario: Ints
    arm: Ints
    value: Floats
    block: Ints | None = None  # Indexes `Table.blocks`.

    def take(self, lines: Bools | Ints) -> "Replicates":
        """Return these lines alone."""
        block = None if self.block is None else self.block[lines]
        return Replicates(self.scenario[lines], self.arm[lines], self.value[lines], block)


class Table(Arms):
    """Mean rewards in the user's units: one row per scenario, one column per arm.

    Cells given as fractions or text, such as "1/3", are compared exactly; floats tie within four
    roundings. NaN or a mask marks a hole.

    Args:
        means: Nested lists, an array, a wide data frame, or a Series for one scenario. A read-only
            array is shared, not copied.
        arms: The columns' names; by default the frame's, or numbers from 0.
        scenarios: The rows' names, likewise.
        features: Numbers that describe the arms, one row per arm.
        groups: A label for each scenario. Those of one group are held out together.
        blocks: The names of the blocks of paired replicates.
        replicates: The measurements behind the cells, as `read_table` finds them in a long file.

    Examples:
        >>> Table([[0.2, 0.7], [0.6, 0.1], [0.5, 0.5]], arms=["a", "b"]).shape
        (3, 2)
    """

    line_title: str | None = None
    """The header of the column that named a wide file's lines."""
    time_unit: str | None = None
    """The unit of its cells, if they are a benchmarking tool's times."""
    unused_columns: Mapping[str, Any]
    """A long file's columns that no option named: arrays of text, in the order of `replicates`."""
    left_out: list[str]
    """A sentence for each kind of line that the reader left out."""

    def __init__(
        self,
        means: Any,
        *,
        arms: Iterable[Hashable] | None = None,
        scenarios: Iterable[Hashable] | None = None,
        features: ArrayLike | None = None,
        groups: Iterable[Hashable] | None = None,
        blocks: Iterable[Hashable] | None = None,
        replicates: Replicates | None = None,
    ) -> None:
        advice = ""
        if hasattr(means, "columns") and hasattr(means, "to_numpy"):
            arms = means.columns if arms is None else arms
            scenarios = getattr(means, "index", None) if scenarios is None else scenarios
            means = np.array(means.to_numpy())
            advice = " If that column holds names, or the frame is long, pass it to read_table."
        elif arms is None and has_labels(means):
            arms = means.index
        cells = _as_grid(unmasked(means))
        rows, width = cells.shape
        super().__init__(range(width) if arms is None else arms, features=features, blocks=blocks)
        self.scenarios = distinct_names(range(rows) if scenarios is None else scenarios, "scenario")
        self.groups = None if groups is None else tuple(groups)
        self.replicates = replicates
        self.unused_columns, self.left_out = {}, []
        for kind, names, count in (
            ("arm", self.arms, width),
            ("scenario", self.scenarios, rows),
            ("group", self.groups, rows),
        ):
            if names is not None and len(names) != count:
                raise InputError(f"The table needs {count} {kind} names, not {len(names)}.")
        self._exact: dict[float, Fraction] = {}
        self.is_exact = False
        numeric = cells.dtype.kind in "fiub"
        self.means: Floats = frozen(
            cells.astype(np.float64, order="C", copy=cells.flags.writeable)
            if numeric
            else self._read_cells(cells, advice)
        )
        for part in self._parts():
            if (wild := np.abs(self.means[part]) > LARGEST).any():
                raise InputError(
                    f"Cells must be finite (at most {LARGEST:g} in size), and these are not: "
                    f"{self.name_cells(wild, part.start)}."
                )

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Number],
        *,
        arms: Iterable[Hashable],
        grid: Mapping[str, Iterable[Any]],
    ) -> "Table":
        """Tabulate a model, one scenario per combination of its parameters.

        Args:
            function: Called as `function(arm, **parameters)`, for a mean reward.
            arms: Their names. Numbers, or tuples of numbers, become their own features.
            grid: The values of each parameter.
        """
        names = distinct_names(arms, "arm")
        axes = {key: list(values) for key, values in grid.items()}
        check_size(math.prod(map(len, axes.values())), len(names))
        points = [dict(zip(axes, p, strict=True)) for p in itertools.product(*axes.values())]
        numeric = all(np.asarray(name).dtype.kind in "fiu" for name in names)
        return cls(
            [[function(arm, **point) for arm in names] for point in points],
            arms=names,
            scenarios=[" / ".join(f"{k}={v}" for k, v in point.items()) for point in points],
            features=names if numeric and names else None,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The counts of scenarios and arms."""
        return len(self.scenarios), len(self.arms)

    def mean_range(self) -> tuple[float, float]:
        return float(np.nanmin(self.means)), float(np.nanmax(self.means))

    def fraction(self, value: float) -> Fraction:
        """Return the exact value of a cell, given its float."""
        return self._exact[value] if value in self._exact else rational(value)

    def fractions(self) -> list[list[Fraction]]:
        """Return every cell exactly."""
        self.require_complete()
        exact = {value: self.fraction(value) for value in np.unique(self.means).tolist()}
        return [[exact[value] for value in row] for row in self.means.tolist()]

    def good(self, eps: Number, *, minimize: bool = False) -> Bools:
        """Mark the cells within eps of their row's best. A tie counts, and a hole never does.

        Args:
            eps: How far from its row's best a good arm may be.
            minimize: Smaller means are better.
        """
        exact_eps = to_fraction(eps, "eps")
        margin, sign = float(exact_eps), -1.0 if minimize else 1.0
        good = np.empty(self.shape, dtype=np.bool_)
        for part in self._parts():
            means = sign * self.means[part]
            best = np.fmax.reduce(means, axis=1, keepdims=True)
            excess = best - means - margin
            slack = TIE_SLACK * (np.abs(best) + margin)
            good[part] = excess <= slack
            if self.is_exact:
                rows, arms = np.nonzero((np.abs(excess) <= slack) & (means != best))
                pairs, which = np.unique(
                    sign * np.column_stack([best[rows, 0], means[rows, arms]]),
                    axis=0,
                    return_inverse=True,
                )
                ties = [abs(self.fraction(a) - self.fraction(b)) <= exact_eps for a, b in pairs]
                good[rows + part.start, arms] = np.array(ties, dtype=np.bool_)[which]
        return good

    def take(self, rows: Sequence[int] | Ints) -> "Table":
        """Return the table of these scenarios alone, with their groups and replicates.

        Args:
            rows: Their positions, from 0.
        """
        chosen = np.asarray(rows, dtype=np.int64)
        replicates = self.replicates
        if replicates is not None:
            place = np.full(len(self.scenarios), -1)
            place[chosen] = np.arange(len(chosen))
            moved = place[replicates.scenario]
            replicates = replicates._replace(scenario=moved).take(moved >= 0)
        table = Table(
            self.means[chosen],
            arms=self.arms,
            scenarios=[self.scenarios[row] for row in chosen],
            features=self.features,
            groups=None if self.groups is None else [self.groups[row] for row in chosen],
            blocks=self.blocks,
            replicates=replicates,
        )
        table._exact, table.is_exact = self._exact, self.is_exact
        return table

    def require_complete(self) -> None:
        """Refuse a table with holes, and name them."""
        if (holes := np.isnan(self.means)).any():
            raise InputError(
                f"The table has empty or NaN cells: {self.name_cells(holes)}. "
                "Fill them in or drop them; only `assume='history'` accepts holes."
            )

    def name_cells(self, marked: Bools, first_row: int = 0) -> str:
        """Name the first few marked cells, for a message."""
        rows = np.flatnonzero(marked.any(axis=1))[:5]
        cells = [(rows[at], arm) for at, arm in np.argwhere(marked[rows])[:5]]
        names = [self._name_cell(int(row) + first_row, int(arm)) for row, arm in cells]
        more = int(np.count_nonzero(marked)) - len(names)
        return "; ".join(names) + (f"; and {more:,} more" if more else "")

    def __repr__(self) -> str:
        return f"Table({len(self.scenarios):,} scenarios, arms {listed(self.arms)})"

    def _name_cell(self, row: int, arm: int) -> str:
        return f"scenario {str(self.scenarios[row])!r}, option {str(self.arms[arm])!r}"

    def _parts(self) -> Iterator[slice]:
        """Cut the rows into runs small enough that temporary arrays stay in the cache."""
        step = max(1, 2**16 // len(self.arms))
        return (slice(row, row + step) for row in range(0, len(self.scenarios), step))

    def _read_cells(self, cells: Any, advice: str) -> Floats:
        means = np.empty(cells.shape)
        seen: dict[Any, float] = {}
        for (row, arm), cell in np.ndenumerate(cells):
            if isinstance(cell, float):
                means[row, arm] = cell
            elif cell is None or str(cell).strip() in ("", "<NA>"):
                means[row, arm] = math.nan
            else:
                if (key := str(cell)) not in seen:
                    seen[key] = self._read_exact(
                        cell, f"The cell at {self._name_cell(row, arm)}", advice
                    )
                means[row, arm] = seen[key]
        return means

    def _read_exact(self, cell: object, where: str, advice: str) -> float:
        try:
            exact = to_fraction(cell, where)
        except InputError as error:
            raise InputError(error.message + advice) from None
        self.is_exact = self.is_exact or not isinstance(cell, int)
        if self._exact.setdefault(float(exact), exact) != exact:
            raise InputError(f"{where} differs from another cell only beyond 16 digits. Round it.")
        return float(exact)


def as_blocks(table: Table) -> Table:
    """Read a table's rows as blocks: the result has one row of averages, and keeps every score."""
    blocks, arms = np.nonzero(~np.isnan(table.means))
    scored = (column[~np.isnan(column)] for column in table.means.T)
    means = [math.fsum(own.tolist()) / len(own) if len(own) else math.nan for own in scored]
    lines = Replicates(np.zeros_like(arms), arms, table.means[blocks, arms], blocks)
    paired = Table(
        [means],
        arms=table.arms,
        scenarios=["score"],
        features=table.features,
        blocks=table.scenarios,
        replicates=lines,
    )
    paired.cost, paired.known = table.cost, table.known
    return paired


def check_size(scenarios: int, arms: int) -> None:
    """Refuse a table past the limit. Call it before allocating one."""
    if scenarios * arms > MAX_CELLS:
        raise InputError(
            f"A table of {scenarios:,} scenarios and {arms:,} options is past the limit of "
            f"{MAX_CELLS:,} cells."
        )


def _as_grid(means: Any) -> Any:
    try:
        cells = np.asarray(means)
        if cells.dtype.kind in "US" and not isinstance(means, np.ndarray):
            cells = np.array(means, dtype=object)
    except ValueError:
        raise InputError("The table's rows must all have the same length.") from None
    if cells.size == 0:
        raise InputError("The table is empty: it needs at least one scenario and one option.")
    if cells.ndim not in (1, 2):
        raise InputError(
            f"A table has rows of numbers, but this has {cells.ndim} dimensions. "
            "To open a file, use read_table."
        )
    cells = np.atleast_2d(cells)
    check_size(*cells.shape)
    return cells


def dust(means: Floats) -> float:
    """Return what rounding may leave in a small cell that came from subtracting usual ones."""
    sizes = np.abs(means[:: 1 + means.size // 1_000_000])
    return 64 * TIE_SLACK * float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0
