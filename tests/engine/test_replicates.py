import numpy as np
import pytest

import argbest as ab
from argbest.core.problem import Scale
from argbest.core.table import Replicates
from argbest.engine.worlds import ReplicateWorld

# Cell (0, 0) is quiet and (0, 1) is loud; the others have one line each.
LINES = [(0, 1, 14), (0, 0, 1), (0, 2, 5), (0, 1, 6), (0, 0, 3), (1, 0, 0), (1, 1, 0), (1, 2, 0)]


@pytest.fixture
def world():
    scenario, arm, value = map(np.array, zip(*LINES, strict=True))
    table = ab.Table([[2, 10, 5], [0, 0, 0]], replicates=Replicates(scenario, arm, 1.0 * value))
    return ReplicateWorld(table, Scale(0.0, 1.0))


@pytest.mark.parametrize(
    ("row", "arm", "residuals"),
    [(0, 0, [-1, 1]), (0, 1, [-4, 4]), (0, 2, [-4, -1, 1, 4]), (1, 1, [-4, -1, 1, 4])],
)
def test_a_cell_draws_its_own_inflated_residuals_or_borrows_some(world, row, arm, residuals):
    rng = np.random.default_rng(0)
    drawn = np.unique([world.draw(rng, row, arm, 1, 0) for _ in range(200)])
    assert drawn == pytest.approx(world.means[row, arm] + 2**0.5 * np.array(residuals))


@pytest.mark.parametrize("count", [5, 10_000])
def test_a_block_has_the_mean_and_variance_of_its_pulls(world, count):
    rng, draws = np.random.default_rng(0), 2000
    totals = np.array([world.draw(rng, 0, 2, count, 0) for _ in range(draws)])
    standard = (totals - 5 * count) / (17 * count) ** 0.5
    assert abs(standard.mean()) < 5 / draws**0.5
    assert abs(standard.var() - 1) < 5 * (2 / draws) ** 0.5
