"""One connection to a study's database, and its transactions.

Writers take turns, and readers hold up no one. A writer waits ten minutes for SQLite's lock, and 60
s for PostgreSQL's unless `lock_timeout` is set. A call is refused if the file has been moved or
replaced, or if a server that took over lacks events that the caller has seen.
"""

import contextlib
import math
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa

from argbest.errors import InputError
from argbest.studies.storage.failures import StorageError, explained, sqlite_code
from argbest.studies.storage.location import Location

_T = TypeVar("_T")
_PATIENCE_SECONDS = 600
_IDLE_SECONDS = 1.0
_CHECKPOINT_SECONDS = 0.1
_SET_UP_SESSION = """
    SELECT set_config('extra_float_digits', '3', false),
    CASE current_setting('lock_timeout') WHEN '0' THEN set_config('lock_timeout', '60s', false) END
"""


class Database:
    """Safe to share between threads. It reconnects after a fork, a failure or `close`."""

    def __init__(self, location: Location, *, create: bool = False) -> None:
        self.location = location
        self.lock = threading.RLock()
        self._frozen, self._last_used = False, 0.0
        self.checkpoint_seconds: float = _CHECKPOINT_SECONDS
        self._checkpointed = -math.inf
        self._file: tuple[int, int] | None = None
        with explained(self.location):
            self._engine = location.engine(create=create)
        self._open: list[sa.Connection] = []
        weakref.finalize(self, _disconnect, self._open)
        _everyone.add(self)

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sa.Connection]:
        """Commit on success. A reader sees one moment. In SQLite, a writer first waits its turn."""
        with self.lock, explained(self.location):
            try:
                self._require_same_file()
                connection = self._connection()
                if self.location.path is not None:
                    connection.begin()
                    driver: Any = (
                        connection.connection.driver_connection
                    )  # Spares a tenth of a call.
                    _patiently(lambda: driver.execute("BEGIN IMMEDIATE" if write else "BEGIN"))
                elif not write:
                    connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield connection
                connection.commit()
                if write and self.location.path is not None:
                    self._checkpoint(connection)
                    self._require_same_file()
            except InputError:
                for opened in self._open:
                    opened.rollback()
                raise
            except BaseException:
                self.close()
                raise
            finally:
                if self._frozen:  # Such a connection would never see another user's changes.
                    self.close()

    def use_write_ahead_log(self) -> None:
        """Let readers and a writer of a new SQLite file work at the same time."""
        with self.lock, explained(self.location):
            connection = self._connection()
            _patiently(lambda: connection.exec_driver_sql("PRAGMA journal_mode=WAL").all())
            connection.commit()

    def close(self) -> None:
        """Drop the connection, and with it any unfinished transaction."""
        with self.lock:
            if self._open and self._file is not None and self.location.file_identity() is None:
                # The file has moved away from its log, and only this connection still has both.
                with contextlib.suppress(sa.exc.SQLAlchemyError):
                    self._open[0].rollback()
                    self._open[0].exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            _disconnect(self._open)

    def _connection(self) -> sa.Connection:
        idle, self._last_used = time.time() - self._last_used, time.time()
        if self._open and self.location.url is not None and idle > _IDLE_SECONDS:
            try:
                self._open[0].exec_driver_sql("SELECT 1")
                self._open[0].rollback()
            except sa.exc.DBAPIError:  # The server or a firewall hung up during a long trial.
                self.close()
        if not self._open:
            self._frozen = self.location.is_frozen()
            self._open.append(_patiently(self._engine.connect))
            self._file = self.location.file_identity()
            if self.location.url is not None:
                self._open[0].exec_driver_sql(_SET_UP_SESSION)
                self._open[0].commit()
        return self._open[0]

    def _checkpoint(self, connection: sa.Connection) -> None:
        """Copy the write-ahead log into the file, so that the file alone holds the study.

        Before 3.51.3, SQLite can lose a commit that resets the log just as a checkpoint begins.
        So its own checkpoints are off, and during ours a second connection holds the write lock.
        """
        if time.monotonic() < self._checkpointed + self.checkpoint_seconds:
            return
        # The commit is durable already. If another writer has the lock, that one checkpoints.
        with (
            contextlib.suppress(sqlite3.Error, sa.exc.DBAPIError),
            contextlib.closing(self.location.open_file(busy_seconds=0)) as guard,
            connection.begin(),
        ):
            guard.execute("BEGIN IMMEDIATE")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
            self._checkpointed = time.monotonic()

    def _require_same_file(self) -> None:
        """SQLite would go on writing to a log that nobody will find."""
        if self._file is not None and self.location.file_identity() != self._file:
            raise StorageError(
                f"The study {self.location} was moved, deleted or replaced while in use. "
                "To go on, open it where it is now."
            )


def _patiently(step: Callable[[], _T]) -> _T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return step()
        except (sa.exc.OperationalError, sqlite3.OperationalError) as error:
            if sqlite_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.002)


def _disconnect(connections: list[sa.Connection]) -> None:
    while connections:
        with contextlib.suppress(sa.exc.SQLAlchemyError):
            connections.pop().close()


# A connection carried across a fork can corrupt a SQLite file, so none is.
_everyone: "weakref.WeakSet[Database]" = weakref.WeakSet()
_held: list[Database] = []


def _before_fork() -> None:
    for database in sorted(_everyone, key=id):
        database.lock.acquire()
        _held.append(database)
        database.close()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
