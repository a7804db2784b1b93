"""Exact values of the measures on small tables, each model-computed by two methods."""

import json
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parent / "data" / "golden.json").read_text())


def cases(measure):
    """Parametrise a test's `case` argument over one measure's cases."""
    chosen = [case for case in CASES if case["measure"] == measure]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])
