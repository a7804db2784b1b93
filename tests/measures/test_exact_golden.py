"""The golden cases with floats for cells. tests/cli/test_measure.py has them as fractions."""

import json
import math
from fractions import Fraction

import pytest
from golden import CASES

import argbest as ab
from argbest import measures

MEASURES = {
    "queries": measures.query_complexity,
    "success": measures.best_success,
    "gap": measures.reward_gap,
    "eluder": measures.eluder_dimension,
    "regret": measures.least_regret,
}


def rounded(text):
    return float(Fraction(text))


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["measure"] in MEASURES], ids=lambda case: case["name"]
)
def test_floats_give_the_exact_value(case):
    options = {key.replace("-", "_"): value for key, value in case["options"].items()}
    problem = ab.Problem(
        [[rounded(cell) for cell in row] for row in case["rows"]],
        eps=rounded(options.pop("eps")),
        delta=rounded(options.pop("delta", "0")),
        noise="none",
    )
    result = MEASURES[case["measure"]](problem, **options)
    if case["value"] == "inf":
        assert result.value == math.inf
    else:
        assert result.exact == Fraction(case["value"])
    assert result.check(problem)
    assert str(result).startswith(f"{case['measure']} = {case['value']}")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["certificate"]
