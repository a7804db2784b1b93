"""A test of conversions reads rightly at a daily look, and in the report that is sent."""

import logging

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


@pytest.mark.parametrize(
    "shares", [{"old": 1, "new": 1, "other": 1}, {"old": 4, "new": 1}], ids=["three", "uneven"]
)
def test_the_trials_still_to_run_are_those_of_the_whole_traffic(shares):
    rates = {"old": 0.056, "new": 0.062, "other": 0.04}

    def look(users):
        sizes = {arm: round(users * share / sum(shares.values())) for arm, share in shares.items()}
        totals = [
            {"arm": arm, "trials": size, "successes": round(size * rates[arm])}
            for arm, size in sizes.items()
        ]
        return ab.analyze(totals, control="old", eps="10%")

    more = look(30_000).remaining
    assert look(30_000 + 0.7 * more).state == "running"
    assert look(30_000 + 1.2 * more).state == "certified"


def test_a_log_of_amounts_is_announced_and_reported_in_plain_words(caplog):
    caplog.set_level(logging.INFO, "argbest")
    log = pd.DataFrame({"page": ["old", "new"] * 400, "Minutes": np.repeat(np.arange(400), 2)})
    status = ab.analyze(ab.read_table(log, arm="page", value="Minutes"), control="old", eps="5%")
    assert "2 options (old, new), 800 results from 0 to 399 in 'Minutes'." in caplog.text
    assert "You may repeat" in status.statement
    assert "final" not in status.statement
    page = ab.to_html(status)
    assert "<title>Analysis: " in page
    assert not [word for word in ("learner", "reward", ">arms<") if word in page]
