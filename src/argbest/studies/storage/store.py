"""One study's rows: its definition, its append-only events, and its snapshots."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from argbest.errors import InputError
from argbest.studies.events import Event
from argbest.studies.storage import schema
from argbest.studies.storage.database import Database, StorageError, no_study
from argbest.studies.storage.location import Location
from argbest.studies.storage.schema import events, snapshots, studies

_SMALLEST_DATABASE = 512
_SCHEMA_LOCK = sa.select(sa.func.pg_advisory_xact_lock(int.from_bytes(b"argbest")))
_STUDY = sa.bindparam("key", type_=sa.Integer)
_STUDY_LOCK = sa.select(studies.c.id).where(studies.c.id == _STUDY).with_for_update()
_APPEND = events.insert()
_EVENTS_AFTER = (
    sa.select(*(events.c[name] for name in Event._fields))
    .where(events.c.study == _STUDY, events.c.number > sa.bindparam("after"))
    .order_by(events.c.number)
)


class StudyExists(InputError):
    """A study cannot be started, since it is already there."""


class Rows:
    """What one transaction can read and write."""

    def __init__(self, connection: sa.Connection, key: int) -> None:
        self._connection, self._key = connection, key

    def definition(self) -> tuple[str, bytes]:
        query = sa.select(studies.c.definition, studies.c.arrays).where(studies.c.id == self._key)
        text, arrays = self._connection.execute(query).one()
        return text, arrays

    def events(self, after: int = 0) -> list[Event]:
        found = self._connection.execute(_EVENTS_AFTER, {"key": self._key, "after": after})
        return [
            Event(number, time, kind, trial, arm, reward, json.loads(detail) if detail else {})
            for number, time, kind, trial, arm, reward, detail in found.all()
        ]

    def append(self, new: Sequence[Event]) -> None:
        lines = [
            event._asdict()
            | {"study": self._key, "detail": json.dumps(event.detail) if event.detail else None}
            for event in new
        ]
        if lines:
            self._connection.execute(_APPEND, lines)

    def snapshots(self) -> dict[str, bytes]:
        query = sa.select(snapshots.c.part, snapshots.c.content)
        found = self._connection.execute(query.where(snapshots.c.study == self._key))
        return {row.part: row.content for row in found}

    def save_snapshot(self, part: str, content: bytes) -> None:
        old = (snapshots.c.study == self._key) & (snapshots.c.part == part)
        if not self._connection.execute(
            snapshots.update().where(old), {"content": content}
        ).rowcount:
            line = {"study": self._key, "part": part, "content": content}
            self._connection.execute(snapshots.insert(), line)


class Store:
    """An existing study. An older format is migrated on opening, and a newer one refused."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.database = Database(location)
        try:
            self._key = self._open()
        except BaseException:
            self.database.close()
            raise

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Rows]:
        """Writers take turns, so each sees every event before its own. Readers hold up no one."""
        with self.database.transaction(write=write) as connection:
            if write and self.location.url is not None:
                connection.execute(_STUDY_LOCK, {"key": self._key})
            yield Rows(connection, self._key)

    def _open(self) -> int:
        missing = InputError(
            f"There is no study at {self.location}. Check the name, or create it with "
            "`argbest start`."
        )
        if self.location.path is not None and not os.path.exists(self.location.path):
            raise missing
        _require_plausible_file(self.location)
        with self.database.transaction() as connection:
            found = _format(connection, self.location)
        if found is None:
            raise missing if self.location.path is None else no_study(self.location)
        with self.database.transaction(write=found < schema.FORMAT) as connection:
            if found < schema.FORMAT:
                _migrate(connection, self.location)
            key = _find(connection, self.location)
        if key is None:
            raise missing
        return key


def exists(location: Location) -> bool:
    """Tell whether a study is there. A file that holds anything else is refused."""
    if location.path is not None and not os.path.exists(location.path):
        return False
    _require_plausible_file(location)
    with contextlib.closing(Database(location)) as database, database.transaction() as connection:
        if _format(connection, location) is not None:
            return _find(connection, location) is not None
        if location.path is not None and sa.inspect(connection).get_table_names():
            raise no_study(location)
    return False


def require_vacant(location: Location) -> None:
    """Refuse to start over an existing study, or over any other file's contents."""
    if exists(location):
        raise _taken(location)


def create(location: Location, definition: tuple[str, bytes], first: Sequence[Event]) -> None:
    """Write a new study in one transaction, so that it exists whole or not at all."""
    require_vacant(location)
    with contextlib.closing(Database(location, create=True)) as database:
        if location.path is not None:
            database.use_write_ahead_log()
        with database.transaction(write=True) as connection:
            _migrate(connection, location)
            if _find(connection, location) is not None:
                raise _taken(location)
            line = {"name": location.name, "definition": definition[0], "arrays": definition[1]}
            connection.execute(studies.insert(), line)
            Rows(connection, _find(connection, location) or 0).append(first)


def damaged(location: Location, cause: object) -> StorageError:
    """Return the error for rows that this release never wrote."""
    return StorageError(
        f"The study {location} is damaged, or was edited by another program ({cause}). "
        "Restore it from a copy."
    )


def _taken(location: Location) -> InputError:
    other = "another file name" if location.path else "another name, by adding ?study=NAME"
    return StudyExists(
        f"There is already a study at {location}, and it was left as it is. Go on with it "
        f"(`argbest status`, `argbest ask`), or start under {other}."
    )


def _require_plausible_file(location: Location) -> None:
    """SQLite would hang on a pipe, and take a file of one byte for an empty database."""
    path = location.path
    if path and (not path.is_file() or 0 < path.stat().st_size < _SMALLEST_DATABASE):
        raise no_study(location)


def _format(connection: sa.Connection, location: Location) -> int | None:
    if not sa.inspect(connection).has_table(schema.formats.name):
        return None
    found = str(connection.scalar(sa.select(schema.formats.c.version_num)))
    if not found.isdecimal() or int(found) > schema.FORMAT:
        raise InputError(
            f"The study {location} has format {found}, and this release of argbest reads up to "
            f"format {schema.FORMAT}. It was left as it is. Upgrade argbest to open it."
        )
    return int(found)


def _migrate(connection: sa.Connection, location: Location) -> None:
    if location.url is not None:
        connection.execute(_SCHEMA_LOCK)
    if _format(connection, location) != schema.FORMAT:
        schema.migrate(connection)


def _find(connection: sa.Connection, location: Location) -> int | None:
    return connection.scalar(sa.select(studies.c.id).where(studies.c.name == location.name))
