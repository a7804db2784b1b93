"""Linear programs by HiGHS, set up safely."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from argbest.core.arms import Floats
from argbest.errors import ArgbestError

TINY = 1e-9
"""HiGHS ignores smaller coefficients, so scale a program until they do not matter."""


class Program:
    """Minimise cost·x over bounded variables. Rows and columns can be added between solves.

    HiGHS runs silently and on one thread, and every status is checked.
    """

    def __init__(self, cost: ArrayLike, lower: ArrayLike = 0.0, upper: ArrayLike = np.inf) -> None:
        import highspy

        self._highspy = highspy
        self.highs = highspy.Highs()
        self.set(output_flag=False, threads=1)
        self.add_columns(cost, lower, upper)

    def set(self, **options: Any) -> None:
        """Set HiGHS options, such as `time_limit`."""
        for name, value in options.items():
            self._check(self.highs.setOptionValue(name, value))

    def add_columns(
        self,
        cost: ArrayLike,
        lower: ArrayLike = 0.0,
        upper: ArrayLike = np.inf,
        matrix: Any = None,
    ) -> None:
        """Add variables. `matrix` has one line per new variable: its entries in the rows so far."""
        costs = np.asarray(cost, dtype=np.float64)
        count = len(costs)
        entries = _packed(np.zeros((count, 0)) if matrix is None else matrix)
        limits = (np.full(count, side, dtype=np.float64) for side in (lower, upper))
        self._check(self.highs.addCols(count, costs, *limits, *entries))

    def add_rows(self, matrix: Any, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> None:
        """Require lower <= matrix @ x <= upper."""
        limits = (np.full(len(matrix), side, dtype=np.float64) for side in (lower, upper))
        self._check(self.highs.addRows(len(matrix), *limits, *_packed(matrix)))

    def make_integer(self, columns: ArrayLike) -> None:
        """Restrict these variables to whole numbers."""
        index = np.asarray(columns, dtype=np.int32)
        self._check(
            self.highs.changeColsIntegrality(len(index), index, np.ones(len(index), np.uint8))
        )

    def run(self) -> Any:
        """Run HiGHS, and return its status unchecked.

        It keeps a pool for each calling thread, and refuses a program that asks for another size.
        So drop any pool that other software left, and leave none of ours.
        """
        self.highs.resetGlobalScheduler(True)
        try:
            return self.highs.run()
        finally:
            self.highs.resetGlobalScheduler(True)

    def solve(self) -> str:
        """Solve from the last basis, and return "optimal", "infeasible" or "timeout"."""
        self._check(self.run())
        status, known = self.highs.getModelStatus(), self._highspy.HighsModelStatus
        outcomes = {
            known.kOptimal: "optimal",
            known.kInfeasible: "infeasible",
            known.kTimeLimit: "timeout",
        }
        if status not in outcomes:
            raise ArgbestError(f"The solver failed: {self.highs.modelStatusToString(status)}.")
        return outcomes[status]

    def optimize(self) -> None:
        """Solve a program that must have an optimum."""
        if (outcome := self.solve()) != "optimal":
            raise ArgbestError(f"The solver failed: {outcome}.")

    @property
    def x(self) -> Floats:
        """The variables' values."""
        return np.array(self.highs.getSolution().col_value)

    @property
    def duals(self) -> Floats:
        """The rows' prices: positive where a lower limit binds."""
        return np.array(self.highs.getSolution().row_dual)

    def _check(self, status: Any) -> None:
        if status == self._highspy.HighsStatus.kError:
            raise ArgbestError("The solver refused the program; its numbers may be too extreme.")


def _packed(matrix: Any) -> tuple[int, Any, Any, Floats]:
    """Return a matrix in compressed rows, as HiGHS takes it."""
    rows, index = np.nonzero(np.abs(matrix) > TINY)
    starts, values = np.searchsorted(rows, np.arange(len(matrix))), matrix[rows, index]
    return len(values), starts.astype(np.int32), index.astype(np.int32), values.astype(np.float64)
