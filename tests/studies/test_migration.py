"""Studies of format 1, as the first release stored them, open whole and go on."""

import itertools
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from study_cases import finish, forked, succeeds
from study_servers import execute, new_database

from argbest.studies.storage import schema
from argbest.studies.storage.location import locate
from argbest.studies.study import Study

STORED = Path(__file__).parent / "stored"
TRUTH = {"a": 0.9, "b": 0.2, "=c é": 0.1}


@pytest.fixture
def stored(request, path):
    """Where a copy of the named study is, and what the first release said of it."""
    expected = json.loads((STORED / f"format-1-{request.param}.json").read_text())
    server, _, name = request.param.partition("-")
    if server != "postgres":
        yield shutil.copy(STORED / f"format-1-{request.param}.db", path), expected
        return
    with new_database(request.getfixturevalue("postgres")) as url:
        execute(url, (STORED / "format-1-postgres.sql").read_text())
        yield f"{url}&study={name}", expected


def format_of(where):
    with locate(where).engine().connect() as connection:
        return int(connection.scalar(sa.select(schema.formats.c.version_num)))


def assert_whole(where, expected):
    with Study.open(where) as study:
        assert (study.trials(), study.events()) == (expected["trials"], expected["events"])
        status = study.status()
    assert {key: getattr(status, key) for key in expected["status"]} == expected["status"]


@pytest.mark.parametrize(
    "stored", ["eventful", "paired", "postgres-running", "postgres-certified"], indirect=True
)
def test_reading_changes_nothing_and_the_first_write_migrates(stored):
    where, expected = stored
    assert_whole(where, expected)
    assert format_of(where) == 1
    with Study.open(where) as study, Study.open(where) as opened_before:
        study.amend(budget=1000)
        assert format_of(where) == schema.FORMAT
        study.tell_batch([(trial, TRUTH[trial.arm]) for trial in study.status().pending_trials])
        status = finish(opened_before, lambda trial: TRUTH[trial.arm])
        assert (status.state, status.best, status.guarantee) == ("certified", "a", "proven")
        assert study.events()[: len(expected["events"])] == expected["events"]
    with locate(where).engine().connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "argbest_format"})
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("stored", ["eventful", "postgres-running"], indirect=True)
def test_a_kill_after_any_statement_of_the_migration_loses_nothing(stored):
    where, expected = stored
    study = Study.open(where)
    study.status()  # The children then have little to load.

    def die_after(count):
        changes = itertools.count(1)

        def watch(connection, cursor, statement, *_):
            is_change = statement.split()[0] in ("ALTER", "CREATE", "DELETE", "INSERT")
            if is_change and next(changes) == count:
                os.kill(os.getpid(), signal.SIGKILL)

        sa.event.listen(sa.Engine, "after_cursor_execute", watch)
        study.tell(4, 0.1)

    for count in itertools.count(1):
        if succeeds(worker := forked(die_after, count)):
            break
        assert (worker.exitcode, format_of(where)) == (-signal.SIGKILL, 1)
        assert_whole(where, expected)
    assert count > 10
    assert (format_of(where), study.trials()[3]["reward"]) == (schema.FORMAT, 0.1)
    study.close()


@pytest.mark.parametrize("stored", ["eventful", "postgres-running"], indirect=True)
def test_several_writers_can_meet_an_old_study_at_once(stored):
    where, expected = stored
    with Study.open(where) as study:
        study.status()
        workers = [forked(study.ask) for _ in range(4)]
        assert [succeeds(worker) for worker in workers] == [True] * 4
        assert len(study.trials()) == len(expected["trials"]) + 4
