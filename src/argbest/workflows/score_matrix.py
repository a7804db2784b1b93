"""Notice a table of scenarios that is more likely scores on a fixed set of questions."""

import re

import numpy as np

from argbest.core.problem import Problem

_ITEMS = re.compile(
    r"(question|item|task|prompt|example|instance|problem|query|test|doc|block|fold)s?[ _-]?(id)?",
    re.IGNORECASE,
)
_FEWEST_LINES = 20
_EXTREME_SHARE = 0.5


def matrix_warning(problem: Problem) -> str | None:
    """Warn if the cells look like single scores: mostly at their two ends, or on lines so named."""
    if not problem.has_table or problem.blocks or not problem.assumption.uses_rows:
        return None
    table = problem.table
    if len(table.scenarios) < _FEWEST_LINES or table.replicates is not None:
        return None
    cells = table.means[:: 1 + table.means.size // 1_000_000]
    extreme = np.isin(cells, (np.nanmin(cells), np.nanmax(cells))).mean() > _EXTREME_SHARE
    is_tall = len(table.scenarios) > len(table.arms) and not problem.noise.is_exact
    if not (_ITEMS.fullmatch(table.line_title or "") or (extreme and is_tall)):
        return None
    block = f"`block={table.line_title!r}` " if table.line_title else ""
    return (
        "This looks like a matrix of scores, but each line was read as a scenario: a whole world "
        "in which the cells are the arms' true means. If you want the best average over the lines, "
        f"these figures do not apply, and are far too low. Give {block}`over='blocks'`"
        f"{', without `assume=`' * bool(problem.assume)}."
    )
