from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from argbest import Problem, Table, with_cheat_code
from argbest.errors import InputError
from argbest.measures.queries import query_complexity


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-3, 3)),
    st.booleans(),
    st.booleans(),
)
def test_one_query_solves_any_coded_table(cells, minimize, exact):
    table = Table(cells * Fraction(1, 7) if exact else cells)
    coded = with_cheat_code(table, minimize=minimize)
    assert np.array_equal(coded.means[:, :-1], table.means)
    assert np.array_equal(
        coded.good(0, minimize=minimize)[:, :-1], table.good(0, minimize=minimize)
    )
    problem = Problem(coded, eps=0, delta=0, noise="none", minimize=minimize)
    assert query_complexity(problem).upper <= 1


def test_names_stay_distinct_and_codes_that_cannot_fit_are_refused():
    twice = with_cheat_code(with_cheat_code(Table(np.eye(2), arms=["a", "b"])))
    assert twice.arms == ("a", "b", "cheat code", "cheat code'")
    with pytest.raises(InputError, match="too near"):
        with_cheat_code(Table(1 + 2.0**-52 * np.eye(4)))
