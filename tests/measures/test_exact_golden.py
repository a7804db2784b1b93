import json
import math
from fractions import Fraction

import golden
import pytest

import argbest as ab
from argbest.measures.eluder import eluder_dimension
from argbest.measures.gap import reward_gap
from argbest.measures.queries import query_complexity
from argbest.measures.regret import least_regret
from argbest.measures.success import best_success

numbers = pytest.mark.parametrize(
    "number", [str, lambda text: float(Fraction(text))], ids=["text", "float"]
)


def confirm(measure, case, number):
    options = {key.replace("-", "_"): value for key, value in case["options"].items()}
    problem = ab.Problem(
        ab.Table([[number(cell) for cell in row] for row in case["rows"]]),
        eps=number(options.pop("eps")),
        delta=number(options.pop("delta", "0")),
        noise="none",
    )
    result = measure(problem, **options)
    if case["value"] == "inf":
        assert result.value == math.inf
    else:
        assert result.exact == Fraction(case["value"])
    assert result.check(problem)
    assert str(result).startswith(f"{case['measure']} = {case['value']}")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["certificate"]


@golden.cases("queries")
@numbers
def test_queries(case, number):
    confirm(query_complexity, case, number)


@golden.cases("success")
@numbers
def test_success(case, number):
    confirm(best_success, case, number)


@golden.cases("gap")
@numbers
def test_gap(case, number):
    confirm(reward_gap, case, number)


@golden.cases("eluder")
@numbers
def test_eluder(case, number):
    confirm(eluder_dimension, case, number)


@golden.cases("regret")
@numbers
def test_regret(case, number):
    confirm(least_regret, case, number)
