import importlib

import pytest

DOCUMENTED = [
    "gallery",
    "learners.dec",
    "measures",
    "measures.checks",
    "oracles",
    "plots",
    "reports.plots",
    "sat",
    "sklearn",
    "testing",
    "workflows.calibration",
]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_an_import_path_in_the_manual_is_a_module_of_its_own(name):
    assert importlib.import_module(f"argbest.{name}").__name__ == f"argbest.{name}"
