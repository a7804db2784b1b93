"""Studies stay small, and large problems are started or refused in little time and memory."""

import contextlib
import itertools
import tracemalloc

import numpy as np
import pytest
from commands import refusal, run

import argbest as ab
from argbest.studies.log import journal
from argbest.studies.log.definition import Definition
from argbest.studies.storage.location import Location
from argbest.studies.study import journal_of

RATES = {"eps": 0.01, "noise": "bernoulli"}


@pytest.fixture(autouse=True)
def eager_snapshots(monkeypatch):
    monkeypatch.setattr(journal, "_LEARNER_TAIL", 0)
    monkeypatch.setattr(journal, "_LEDGER_TAIL", 0)


@contextlib.contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 1e6 * megabytes
    finally:
        tracemalloc.stop()


def test_an_amended_study_takes_under_a_kilobyte_a_result(path):
    ab.Study.create(path, ab.Problem([*"abcde"], eps=0.1, noise="gaussian")).close()
    empty, rng = path.stat().st_size, np.random.default_rng(0)
    with ab.Study.open(path) as study:
        study.amend(add_arm="f", drop_arm="a", eps=0.2)
        for _ in range(4):
            study.tell_batch([(trial, rng.normal(0, 50)) for trial in study.ask_batch(50)])
        assert study.status().told == 200
    assert path.stat().st_size < empty + 200 * 1000


def test_a_study_on_many_blocks_takes_no_room_for_them(path):
    blocks = [f"q{block:05}" for block in range(100_000)]
    problem = ab.Problem(range(420), blocks=blocks, top=3, **RATES)
    with ab.Study.create(path, problem, seed=0) as study:
        study.tell(trial := study.ask(), 1)
    with ab.Study.open(path) as study:
        assert study.problem.blocks == tuple(blocks)
        assert study.trials()[0]["block"] == trial.block == "q39022"  # In every later release too.
        assert sorted(journal_of(study).block_order) == [*range(100_000)]
    assert path.stat().st_size < 200_000


@pytest.mark.parametrize("odd", [15_000, "15000", 15_000.0])
def test_long_lists_of_names_come_back_as_they_were(path, sql, odd):
    arms, blocks = (*range(15_000), odd), tuple(f"plot {2 * at}" for at in range(20_000))
    ab.Study.create(path, ab.Problem(arms, blocks=blocks, **RATES)).close()
    stored = ab.Study.open(path).problem
    assert (repr(stored.arms), stored.blocks) == (repr(arms), blocks)
    assert {("compressed",), ("counted",)} <= set(sql("SELECT part FROM argbest_parts"))


def test_too_many_arms_are_refused_before_they_are_listed():
    with at_most(1), pytest.raises(ab.InputError, match="10,000,000 options"):
        ab.Problem(range(10**7), **RATES)


def test_too_many_arms_for_a_shortlist_are_refused_before_the_study_is_encoded(path, monkeypatch):
    monkeypatch.delattr(Definition, "encode")
    with pytest.raises(ab.InputError, match="up to 2,000 options"):
        ab.Study.create(path, ab.Problem(range(2001), top=3, **RATES))


def test_a_snapshot_that_is_too_large_is_left_out(path, sql, monkeypatch):
    monkeypatch.setattr(journal.Replay, "snapshot", lambda self: bytes(10**6))
    with ab.Study.create(path, ab.Problem(["a", "b"], **RATES)) as study:
        study.tell(study.ask(), 1)
    assert sql("SELECT part FROM argbest_snapshots") == [("ledger",)]


def test_a_disk_with_no_room_for_a_snapshot_still_takes_results(path, sql, monkeypatch):
    ab.Study.create(path, ab.Problem(["a", "b"], **RATES)).close()
    pages, open_file = sql("PRAGMA page_count")[0][0], Location.open_file

    def nearly_full(self, **options):
        connection = open_file(self, **options)
        connection.execute(f"PRAGMA max_page_count={pages + 4}")
        return connection

    monkeypatch.setattr(Location, "open_file", nearly_full)
    monkeypatch.setattr(journal.Replay, "snapshot", lambda self: bytes(100_000))
    with ab.Study.open(path) as study:
        study.tell(study.ask(), 1)
        study.tell(study.ask(), 0)
    assert [trial["reward"] for trial in ab.Study.open(path).trials()] == [1, 0]
    assert not sql("SELECT part FROM argbest_snapshots WHERE length(content) >= 100000")


def test_an_amended_study_of_many_arms_has_no_cap_on_an_arms_trials(path):
    with ab.Study.create(path, ab.Problem(range(1000), **RATES)) as study:
        study.amend(eps=0.001)
        contest = journal_of(study).policy().judge.copy().learner.inner
    for turn in range(2100):  # A table of two million cells would hold 2,000 of each.
        contest.observe(0, turn % 2, 1)
    assert contest.cells.counts[0].sum() == 2100


def test_amending_many_exact_arms_needs_no_table_of_pairs(path):
    with ab.Study.create(path, ab.Problem(range(5000), eps=1, noise="none")) as study, at_most(20):
        study.amend(eps=2, add_arm=5000)
        assert study.ask() is not None


def test_running_out_of_memory_ends_in_one_message(path, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    monkeypatch.setattr("argbest.studies.creation.choose_learner", fail)
    problem = ("--arms", "a,b", "--noise", "none", "--eps", 1)
    assert "more memory than there is" in refusal("start", path, *problem)
    assert not path.exists()


def test_thousands_of_exclusions_need_no_table_of_rules_by_points():
    barred = itertools.islice(itertools.product(range(10), repeat=4), 3000)
    rules = [dict(zip("abcd", levels, strict=True)) for levels in barred]
    rules += [{"a": [3, 4], "b": "1:9"}, {"d": 0, "a": 9}]
    with at_most(20):
        space = ab.Factors(dict.fromkeys("abcd", tuple(range(10))), exclude=rules)
    assert len(space.arms) == 10_000 - 3000 - 1800 - 100
    assert min(arm["a"] for arm in space.arms) == 3


def test_a_sheet_is_read_back_though_an_outcomes_name_looks_like_a_formula(path, tmp_path):
    problem = ab.Problem(["a", "b"], eps=1, noise="gaussian", limit="-logP<=3")
    ab.Study.create(path, problem).close()
    run("ask", path, "--file", sheet := tmp_path / "trials.csv")
    header, line = sheet.read_text().splitlines()
    sheet.write_text(f"{header}\n{line.replace(',,', ',1,2')}")
    assert run("tell", path, "--file", sheet).status == 0
    assert ab.Study.open(path).trials()[0]["-logP"] == 2
