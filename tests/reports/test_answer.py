"""The answer in plain words agrees with the figures beside it."""

import re

import pytest

import argbest as ab
from argbest.reports.answer import standing, summarise
from argbest.reports.page import Grid
from argbest.reports.pages.reasons import reasons


def begun(tmp_path, arms="ABC", **options):
    problem = ab.Problem(list(arms), **{"eps": 1, "noise": "gaussian:1"} | options)
    return ab.Study.create(tmp_path / "s.db", problem, seed=0)


def shown(status):
    """Return the sentences, and the first table's lines by option."""
    blocks = [block for section in reasons(status) for block in section.blocks]
    grid = next(block for block in blocks if isinstance(block, Grid))
    lines = {row[0]: dict(zip(grid.header, row, strict=True)) for row in grid.rows}
    return " ".join(block for block in blocks if isinstance(block, str)), lines


def test_results_that_wait_behind_a_missing_one_are_not_called_none(tmp_path):
    study = begun(tmp_path)
    study.tell_batch([(trial, 1) for trial in study.ask_batch(7)[1:]])
    assert "None of the 6 results entered counts yet" in shown(study.status())[0]
    assert summarise(study.status()).title == "Go on: 1 trial to run and enter"


def test_the_leader_is_said_with_how_much_better_another_may_be(tmp_path):
    study = begun(tmp_path, minimize=True)
    study.label(units={"reward": "ms"})
    study.tell_batch([(trial, 9 - (trial.arm == "B")) for trial in study.ask_batch(3)])
    summary = summarise(status := study.status())
    assert summary.sure.startswith("Leading so far: B. Another option may still be up to ")
    assert summary.sure.endswith(" ms better, and you asked for 1 ms.")
    assert "of B is 8 ms" in shown(status)[0]
    assert "Lower is better" in shown(status)[0]


def test_a_higher_average_after_the_verdict_is_explained_and_not_called_out(tmp_path):
    study = begun(tmp_path, "AB", eps=3)
    study.tell_batch(
        [(t, 3 * (t.arm == "A") if t.id < 5 else t.arm == "B") for t in study.ask_batch(30)]
    )
    status = study.status()
    assert (summarise(status).title, status.arms[1].estimate > status.arms[0].estimate) == (
        "Stop: choose A",
        True,
    )
    assert standing(status, status.arms[1]) in ("not needed", "not ruled out")
    for text in summarise(status).sure, " ".join(str(status).split()):
        assert "B has done better so far" in text
        assert "A is good enough, and not that it is the very best" in text
        assert "more than you allowed" not in text


def test_a_lead_is_the_difference_of_the_figures_shown(tmp_path):
    study = begun(tmp_path, control="A", noise="gaussian", blocks=range(40), batch=9)
    for _ in range(3):
        for trial in study.ask_batch():
            study.tell(trial, "ABC".index(trial.arm) * 2 + trial.block % 5 + trial.id % 4 / 3)
    lines = shown(study.status())[1]
    figure = "adjusted mean" if "adjusted mean" in lines["A"] else "average"
    gap = float(lines["C"][figure]) - float(lines["A"][figure])
    assert float(lines["C"]["against the control"]) == pytest.approx(gap, abs=0.011)


def test_a_shortlist_marks_all_of_its_options(tmp_path):
    study = begun(tmp_path, "ABCD", top=3)
    study.tell_batch([(trial, 20 * (trial.arm != "B")) for trial in study.ask_batch(8)])
    lines = shown(study.status())[1]
    assert {arm for arm, line in lines.items() if line["standing"] == "chosen"} == set("ACD")


def test_a_limit_that_stays_unsettled_is_shown_with_its_range(tmp_path):
    noise = {"reward": "bernoulli", "latency": "gaussian:5"}
    study = begun(tmp_path, ["old", "new"], eps="2%", noise=noise, limit="latency<=200")
    study.amend(budget=40)
    while trials := study.ask_batch(10):
        for trial in trials:
            study.tell(trial, int(trial.arm == "new"), outcomes={"latency": 199 + trial.id % 3})
    status = study.status()
    assert re.search("side of the limits.*new", summarise(status).warnings[-1])
    line = next(own for own in shown(status)[1].values() if own["standing"] == "limit unsettled")
    assert re.search(r"\(19\d\.?\d* to 20\d\.?\d*\)", line["latency"])


def test_an_unknown_noise_promises_an_approximate_verdict_until_it_is_stated(tmp_path):
    study = begun(tmp_path, noise="unknown")
    assert summarise(study.status()).label == "The verdict will be: approximate"
    study.amend(noise="gaussian:2")
    assert summarise(study.status()).label == "The verdict will be: proven"


def test_a_verdict_says_what_to_do_then_how_sure_then_what_it_assumes(tmp_path):
    study = begun(tmp_path, "AB", noise="none")
    while trials := study.ask_batch(1):
        study.tell(trials[0], 5 * (trials[0].arm == "B"))
    for result in study.status(), ab.find(study.problem, lambda arm: 5 * (arm == "B")):
        assert str(result).splitlines()[:4] == [
            "Stop: choose B.",
            "  How sure: Proven: at least 95% of the time, the answer is within 1 of the best.",
            "  Assuming: Every trial is exact.",
            "  Trials:   3 done.",
        ]


def test_results_that_contradict_the_noise_come_before_any_advice_to_go_on(tmp_path):
    study = begun(tmp_path, eps=0.01, noise="gaussian:0.1")
    study.tell_batch([(trial, trial.id // 3 % 2) for trial in study.ask_batch(24)])
    for text in str(status := study.status()), str(status.briefly()), status.to_markdown():
        assert text.startswith(("Check before you go on", "Stopped with no guarantee"))
        assert "No guarantee" in text
        assert "proven" not in text.lower()
