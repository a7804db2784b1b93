"""The folder of studies, plans and offers, with no browser."""

import itertools
import re
import shutil
import subprocess
import sys

import pytest

import argbest as ab
from argbest.web import outlook, work
from argbest.web.bodies import Check, Setup
from argbest.web.refusals import Refusal
from argbest.web.repository import ARCHIVED, open_repository
from argbest.web.statement import Inputs, refusals, source_of
from argbest.web.uploads import Upload

PROBLEM = ab.Problem(["A", "B"], eps=1, noise="none")
KILLED = """
import os, sys, argbest as ab
from argbest.web.repository import open_repository
with open_repository(sys.argv[1]).making("glue") as scratch:
    ab.Study.create(scratch, ab.Problem(["A", "B"], eps=1, noise="none"))
    os._exit(9)
"""


def test_a_server_killed_while_it_makes_a_study_leaves_the_name_free_and_nothing_hidden(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    assert [path.name[:9] for path in tmp_path.iterdir()] == [".argbest-"]
    with open_repository(str(tmp_path)).making("glue") as scratch:
        ab.Study.create(scratch, PROBLEM).close()
        open_repository(str(tmp_path))  # Another server leaves live work alone.
    assert [path.name for path in tmp_path.iterdir()] == ["glue.db"]


@pytest.mark.parametrize("name", ["NUL", "com1", "Aux.old", "LPT9 .x"])
def test_a_name_that_windows_keeps_is_refused(tmp_path, name):
    with pytest.raises(Refusal, match="Windows"), open_repository(str(tmp_path)).making(name):
        pass


def test_a_study_is_renamed_whole_and_never_under_another_program(tmp_path):
    folder = open_repository(str(tmp_path))
    with ab.Study.create(tmp_path / "old.db", PROBLEM) as study:
        study.tell(study.ask(), 3)
        with pytest.raises(Refusal, match="Another program"):
            folder.rename(folder.get("old"), "new")
    folder.rename(folder.get("old"), "new")
    assert (folder.names(), folder.get("new").current().status.told) == (["new"], 1)


def test_a_long_list_comes_in_pages(server):
    ab.Study.create(first := server.folder / "0.db", PROBLEM).close()
    for number in range(1, 45):
        shutil.copy(first, server.folder / f"{number}.db")
    assert server.client.get("/?page=3").text.count("<article") == 5


def test_programs_get_the_state_of_more_studies_than_are_kept_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("argbest.web.repository._MOST_WARM", 2)
    for number in range(25):
        ab.Study.create(tmp_path / f"{number}.db", PROBLEM).close()
    folder = open_repository(str(tmp_path))
    assert any(
        [each.get("state") for each in folder.lines()] == ["running"] * 25 for _ in range(30)
    )


@pytest.mark.parametrize("file", ["glue.db", "glue.sqlite", "glue.study"])
def test_a_study_that_is_brought_back_has_its_old_file(tmp_path, file):
    ab.Study.create(tmp_path / file, PROBLEM).close()
    (name,) = (folder := open_repository(str(tmp_path))).names()
    folder.rename(folder.get(name), name + ARCHIVED)
    folder.rename(folder.get(name + ARCHIVED), name)
    assert [path.name for path in tmp_path.iterdir()] == [file]


def plan(inputs=None, **setup):
    return outlook.plan(Setup(**setup), inputs or Inputs())["plain"]


def test_a_plan_for_factors_does_not_depend_on_units():
    factors = {"base": ["a", "b"], "solvent": ["c", "d"]}
    one, other = (
        plan(factors=factors, eps=2 * x, noise=f"gaussian:{x}", batch=8) for x in (1, 0.01)
    )
    assert one["expect"] == other["expect"]


def test_a_plan_under_unknown_noise_does_not_depend_on_units_and_weighs_the_budget():
    one, other = (
        plan(arms=["A", "B"], eps=unit, likely_sd=unit, noise="gaussian", budget=10)
        for unit in (5, 0.05)
    )
    assert one["expect"] == other["expect"]
    assert re.match("Expect about", one["expect"])
    assert "budget of 10 trials is too small" in one["budget"][0]


def test_no_trials_are_promised_for_past_cases_with_a_noise_of_unknown_size():
    sheet = Upload("past.csv", b"case,A,B\nx,10,90\ny,90,10\n")
    said = plan(Inputs(sheet), upload="", eps=5, noise="gaussian", assume="table")
    assert "cannot be said in advance" in said["expect"]


def test_every_question_that_is_offered_can_be_started(tmp_path):
    asked = [{}, {"top": 2}, {"above": 0}, {"top_share": 0.5}, {"objective": "x:5:1", "eps": None}]
    parts = [{}, {"limit": "y>=1"}, {"eps": "5%"}, {"median": True}, {"blocks": [1, 2, 3]}]
    choices = {
        str(at): {"eps": 1, "noise": "unknown"} | question | part
        for at, (question, part) in enumerate(itertools.product(asked, parts))
    }
    for name, options in enumerate(({"arms": [1, 2, 3]}, {"factors": {"t": "0:1"}})):
        check = Check(**options, choices=choices)
        refused = refusals(source_of(check, Inputs()), check)
        assert 0 < len(refused) < len(choices)
        for key in choices.keys() - refused.keys():
            work.create(Setup(**options, **choices[key]), Inputs(), f"{tmp_path}/{name}-{key}.db")
