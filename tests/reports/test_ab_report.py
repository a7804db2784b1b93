"""A test of conversions reads rightly at a daily look, and in the report that is sent."""

import numpy as np
import pandas as pd
import pytest

import argbest as ab
from argbest.reports.answer import standing
from argbest.reports.pages.studies import status_page


def analyzed(rates, users, when="date", **options):
    """Each of two days has exactly these rates."""
    lines = [
        (f"2026-03-0{day} 10:00:00", page, int(won))
        for day in (1, 2)
        for page, rate in rates.items()
        for won in np.arange(users) < rate * users
    ]
    log = pd.DataFrame(lines, columns=[when, "page", "Signed Up"])
    table = ab.read_table(log, arm="page", value="Signed Up")
    return ab.analyze(table, control="old", eps="10%", **options)


def test_an_open_test_has_only_a_leader_and_advises_no_fixed_sample_look():
    status = analyzed({"old": 0.25, "new": 0.3125}, 160)
    assert status.state == "running"
    assert "You may repeat" in status.statement
    assert "final" not in status.statement
    assert "  leader" in str(status)


@pytest.mark.parametrize("when", ["First Exposure", "first_exposed_at", "first_assignment_date"])
def test_the_time_of_first_exposure_gives_the_periods(when):
    assert f"within each {when!r}" in analyzed({"old": 0.25, "new": 0.5}, 160, when).statement


@pytest.mark.parametrize(("minimize", "worse"), [(False, "low"), (True, "high")])
def test_the_report_opens_with_the_lift_and_says_which_variant_does_harm(minimize, worse):
    status = analyzed({"old": 0.25, "high": 0.375, "low": 0.125}, 1600, minimize=minimize)
    opening = " ".join(status_page(status, status._problem).details[:2])
    assert "high changes Signed Up by +50.0%" in opening
    assert "low changes Signed Up by -50.0%" in opening
    harmful = [arm.arm for arm in status.arms if standing(status, arm) == "worse than the control"]
    assert harmful == [worse]
