"""One connection to a study's database: its transactions, and its failures in plain words."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import TypeVar

import sqlalchemy as sa

from argbest.errors import ArgbestError, InputError
from argbest.studies.storage.location import Location

_T = TypeVar("_T")
_PATIENCE_SECONDS = 600
_IDLE_SECONDS = 1.0
_FULL = "the disk is full or failing. Free some space, and repeat the command."
_READ_ONLY = "it is read-only. Make the file and its folder writable, or work on a copy."
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check that its folder exists and is writable.",
    sqlite3.SQLITE_CORRUPT: "the file is damaged. Restore it from a copy.",
    sqlite3.SQLITE_BUSY: "another program has kept it locked for ten minutes. Close that one.",
}


class StorageError(ArgbestError):
    """The database failed. The change that was under way has not been acknowledged."""


class Database:
    """Safe to share between threads. It reconnects after a fork, a failure or `close`."""

    def __init__(self, location: Location, *, create: bool = False) -> None:
        self.location = location
        self.lock = threading.RLock()
        self._frozen, self._last_used = False, 0.0
        with self._explained():
            self._engine = location.engine(create=create)
        self._open: list[sa.Connection] = []
        weakref.finalize(self, _disconnect, self._open)
        _everyone.add(self)

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sa.Connection]:
        """Commit on success. In SQLite, a writer first waits its turn, and a reader never does."""
        with self.lock, self._explained():
            connection = self._connection()
            try:
                if self.location.path is not None:
                    begin = "BEGIN IMMEDIATE" if write else "BEGIN"
                    _patiently(lambda: connection.exec_driver_sql(begin))
                yield connection
                connection.commit()
            except InputError:
                connection.rollback()
                raise
            except BaseException:
                self.close()
                raise
            finally:
                if self._frozen:  # Such a connection would never see another user's changes.
                    self.close()

    def use_write_ahead_log(self) -> None:
        """Let readers and a writer of a new SQLite file work at the same time."""
        with self.lock, self._explained():
            connection = self._connection()
            _patiently(lambda: connection.exec_driver_sql("PRAGMA journal_mode=WAL").all())
            connection.commit()

    def close(self) -> None:
        """Drop the connection, and with it any unfinished transaction."""
        with self.lock:
            _disconnect(self._open)

    def _connection(self) -> sa.Connection:
        idle, self._last_used = time.time() - self._last_used, time.time()
        if self._open and self.location.url is not None and idle > _IDLE_SECONDS:
            try:
                self._open[0].exec_driver_sql("SELECT 1")
            except sa.exc.DBAPIError:  # The server or a firewall hung up during a long trial.
                self.close()
        if not self._open:
            self._frozen = self.location.is_frozen()
            self._open.append(_patiently(self._engine.connect))
        return self._open[0]

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            if _sqlite_code(error) == sqlite3.SQLITE_NOTADB:
                raise no_study(self.location) from None
            words = self.location.scrub(str(getattr(error, "orig", error))).strip()
            cause = _SQLITE_CAUSES.get(_sqlite_code(error), words.partition("\n")[0])
            raise StorageError(f"Cannot use the study {self.location}: {cause}") from None
        except OSError as error:
            if error.filename is None or self.location.path is None:
                raise
            raise StorageError(f"Cannot use the study {self.location}: {error.strerror}.") from None


def no_study(location: Location) -> InputError:
    """Return the error for a file that holds something else."""
    return InputError(
        f"{location} is not an argbest study, and was left as it is. The study's own file, such "
        "as doses.db, comes first on the command line; `argbest start` creates it."
    )


def _sqlite_code(error: Exception) -> int:
    return getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) & 0xFF


def _patiently(step: Callable[[], _T]) -> _T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return step()
        except sa.exc.OperationalError as error:
            if _sqlite_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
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
