"""What is stored, and what later releases make of it."""

import contextlib
import dataclasses
import json
import shutil
import sqlite3
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from commands import refusal, run
from study_cases import a_wins, finish, log_of, noisy, of_class, pair

from argbest import InputError, Problem, Table, gallery
from argbest.core.table import Replicates
from argbest.learners import registry
from argbest.studies.log.definition import Definition, differences
from argbest.studies.storage import schema
from argbest.studies.storage.location import locate
from argbest.studies.study import Study

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["running", "certified"])
def test_a_stored_study_of_format_1_opens_whole(path, name):
    """These files must never be rewritten: they stand for the studies that users hold."""
    study = Study.open(shutil.copy(STORED / f"format-1-{name}.db", path))
    expected = json.loads((STORED / f"format-1-{name}.json").read_text())
    assert study.trials() == expected["trials"]
    status = study.status()
    if name == "certified":  # Today's checks may add to a stored statement.
        assert status.statement.startswith(expected["status"].pop("statement"))
    assert {key: getattr(status, key) for key in expected["status"]} == expected["status"]
    assert study.problem.table.fractions()[0] == [Fraction(1, 3), Fraction(2, 3), Fraction(1, 2)]
    truth = dict(zip(study.problem.arms, study.problem.table.means[0], strict=True))
    study.amend(budget=1000)
    study.tell_batch([(trial, truth[trial.arm]) for trial in status.pending_trials])
    status = finish(study, lambda trial: truth[trial.arm])
    assert (status.state, status.best, status.guarantee) == ("certified", "007", "proven")


def test_the_migrations_build_the_schema(where):
    Study.create(where, pair())
    with locate(where).engine().connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "argbest_format"})
        assert context.get_current_revision() == str(schema.FORMAT)
        changes = compare_metadata(context, schema.metadata)
    assert not [change for change in changes if "argbest" in str(change)]


def test_a_newer_format_is_refused_and_left_untouched(path, sql):
    Study.create(path, pair()).close()
    sql("UPDATE argbest_format SET version_num = ?", str(schema.FORMAT + 1))
    before = path.read_bytes()
    for command in (["status"], ["ask"], ["tell", 1, 0], ["export"], ["start", "--arms", "a"]):
        assert "Upgrade argbest" in refusal(command[0], path, *command[1:])
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_the_whole_problem_is_stored():
    third = Fraction(1, 3) + Fraction(1, 10**12)
    table = Table(
        [[third, "0.5", None], [0, 1, "1/7"]],
        arms=["é\0", (1, "x"), Fraction(1, 3)],
        scenarios=[1.5, None],
        groups=["g", 2],
        blocks=["q", 7],
        features=[[1, 2], [3, 4], [5, 6]],
        replicates=Replicates(*np.array([[0, 0], [1, 1]]), np.array([0.4, 0.6]), np.array([0, 1])),
    )
    problem = Problem(table, assume="history", eps="1/9", delta="1/7", minimize=True, batch=3)
    stored = Definition.decode(*Definition(problem, 2**63, (7, "q")).encode())
    assert (stored.seed, stored.blocks) == (2**63, (7, "q"))
    assert differences(problem, stored.problem) == []
    assert differences(problem.replace(eps=1, batch=1), stored.problem) == ["eps", "batch"]
    assert (stored.problem.arms, stored.problem.noise) == (table.arms, problem.noise)
    assert stored.problem.table.fraction(float(third)) == third
    assert np.array_equal(stored.problem.table.means, table.means, equal_nan=True)


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (Problem([object()], noise="none", eps=0), {}, "cannot store the name"),
        (Problem([[0, 1]], noise="none", eps=0), {}, "`assume='history'`"),
        (pair(), {"learner": object}, "by name"),
        (pair(), {"worst": 2}, "outside the bounds"),
        (pair(), {"budget": 0}, "at least 1"),
        (gallery.load("gallery:tree,depth=2"), {}, "takes a Problem"),
    ],
)
def test_what_cannot_be_stored_leaves_no_file(path, problem, options, message):
    with pytest.raises(InputError, match=message):
        Study.create(path, problem, **options)
    assert not path.exists()


def release_with(monkeypatch, name, step):
    """Pretend that this is another release, in which a learner's version differs."""
    load = registry._load
    changed = dataclasses.replace(load(name), version=load(name).version + step)
    monkeypatch.setattr(registry, "_load", lambda asked: changed if asked == name else load(asked))


def test_a_verdict_needs_no_learner(path, monkeypatch):
    before = finish(Study.create(path, pair()), a_wins)
    monkeypatch.setattr(registry, "_load", None)
    assert Study.open(path).status() == before


@pytest.mark.parametrize("change", ["version", "name"])
def test_a_replaced_learner_takes_over_and_the_statement_owns_up(path, sql, monkeypatch, change):
    study = Study.create(path, pair())
    study.tell_batch([(trial, a_wins(trial)) for trial in study.ask_batch(4)])
    stored = {"settings": {"gone": 1}} | ({"name": "retired"} if change == "name" else {})
    sql(
        "UPDATE argbest_events SET detail = json_patch(detail, ?) WHERE number = 1",
        json.dumps(stored),
    )
    release_with(monkeypatch, "race", 1)
    study, before = Study.open(path), log_of(study)
    assert "at least 80% of the time" in study.status().statement
    assert log_of(study) == before
    status = finish(study, a_wins)
    assert (status.best, status.guarantee, status.learner) == ("a", "proven", "race")
    assert "at least 80% of the time" in status.statement
    assert [event["kind"] for event in study.events()].count("learner") == 2


def test_an_older_release_can_export_but_not_go_on(path, monkeypatch):
    study = Study.create(path, of_class("nothing"))
    study.tell(trial := study.ask(), noisy(trial))
    release_with(monkeypatch, "race", -1)
    assert "Upgrade argbest" in refusal("ask", path)
    assert len(Study.open(path).trials()) == 1


def other_database(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE theirs (x)")


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("\n"),
        lambda path: path.write_text("a,b\n" * 999),
        other_database,
    ],
)
def test_a_file_that_is_no_study_is_left_alone(path, make):
    make(path)
    before = path.read_bytes()
    for command in (["status"], ["ask"], ["start", "--arms", "a", "--eps", 0, "--noise", "none"]):
        assert "not an argbest study" in refusal(command[0], path, *command[1:])
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM argbest_events WHERE number = 2",
        "DELETE FROM argbest_events",
        "UPDATE argbest_events SET kind = 'other'",
        "UPDATE argbest_events SET arm = 1 - arm WHERE number = 3",
        "UPDATE argbest_events SET reward = 0.25 WHERE kind = 'tell'",
        "UPDATE argbest_studies SET definition = replace(definition, '1/20', '1/21')",
        "UPDATE argbest_studies SET arrays = x'00'",
        "UPDATE argbest_studies SET definition = '{}'",
    ],
)
def test_a_damaged_study_says_so(path, sql, edit):
    study = Study.create(path, pair())
    study.tell(study.ask_batch(3)[0], 0.5)
    sql(edit)
    assert "damaged" in refusal("status", path)


def test_passwords_never_reach_the_output(tmp_path, caplog):
    pytest.importorskip("psycopg")
    caplog.set_level("DEBUG")
    closed = f"/db?host={tmp_path}"  # A socket's folder in which no server listens.
    for url in (
        f"postgresql://me:hunter2@{closed}",
        f"postgres://me@{closed}&password=hunter2",
        f"postgresql://me:x@hunter2@{closed}",
        f"postgresql://me:hunter2@{closed}&nonsense=1",
        f"postgresql:/me:hunter2@{closed}",
        f"postgresql:/me:hunter2:x@{closed}",
        f"postgresql://:5432{closed}&password=x@/hunter2?host={tmp_path}",
        f"mysql://me:hunter2@{closed}",
        "dbname=db password=hunter2",
    ):
        assert "hunter2" not in refusal("status", url) + caplog.text + repr(caplog.records)


def test_advice_on_a_source_does_not_repeat_a_password(path, tmp_path, monkeypatch):
    (table := tmp_path / "long.csv").write_text("case,arm,y\np,a,1\np,b,2\nq,a,3\nq,b,4\n")
    url = f"postgresql://me:hunter2@/db?host={tmp_path}"
    words = ["run", url, str(table), "--eps", "1", "--", "echo", "{arm}"]
    monkeypatch.setattr("sys.argv", ["argbest", *words])
    advice = refusal(*words)
    assert "You probably need" in advice
    assert "hunter2" not in advice + refusal("start", path, url, "--eps", 1)


def test_a_servers_password_is_not_shown(postgres):
    password = locate(postgres).url.password or "no password in this URL"
    study = Study.create(postgres, pair())
    again = run("start", postgres, "--arms", "a,b")
    assert "already a study" in again.err
    missing = refusal("status", f"{postgres}x")
    assert password not in repr(study) + repr(locate(postgres)) + again.err + missing
