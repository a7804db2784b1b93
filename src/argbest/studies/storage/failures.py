"""What can go wrong with a study's database, in plain words, and waiting out an outage."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import sqlalchemy as sa

from argbest.errors import ArgbestError, InputError
from argbest.results import printable
from argbest.studies.storage.location import Location
from argbest.studies.storage.schema import FORMAT

_FULL = "the disk is full or failing. Free some space, and repeat the command."
_READ_ONLY = "it is read-only. Make the file and its folder writable, or work on a copy."
_LOCK_TIMEOUT = "55P03"
_CAUSES: dict[int | str, str] = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check that its folder exists and is writable.",
    sqlite3.SQLITE_CORRUPT: "the file is damaged. Restore it from a copy.",
    sqlite3.SQLITE_BUSY: "another program has kept it locked for ten minutes. Close that one.",
    _LOCK_TIMEOUT: "another program keeps it locked. Resume or close that one.",
    "22P05": "the database's encoding cannot hold its name. Give ?study= a name in ASCII.",
}

_T = TypeVar("_T")
_PATIENCE_SECONDS = 600
_FIRST_WAIT_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 5.0
_log = logging.getLogger("argbest")


class StorageError(ArgbestError):
    """The database failed. The change that was under way has not been acknowledged."""


class Unavailable(StorageError):
    """The server is down, out of reach or busy, and may come back."""


@contextlib.contextmanager
def explained(location: Location) -> Iterator[None]:
    """Turn a driver's errors into ours, without the password."""
    try:
        yield
    except (sa.exc.SQLAlchemyError, sqlite3.Error) as error:
        if sqlite_code(error) == sqlite3.SQLITE_NOTADB:
            raise no_study(location) from None
        original = getattr(error, "orig", error)
        words = location.scrub(str(original)).strip().partition("\n")[0]
        cause = _CAUSES.get(getattr(original, "sqlstate", None) or sqlite_code(error), words)
        is_passing = location.url is not None and (
            isinstance(error, sa.exc.OperationalError)
            or getattr(error, "connection_invalidated", False)
        )
        kind = Unavailable if is_passing else StorageError
        raise kind(f"Cannot use the study {location}: {cause}") from None
    except OSError as error:
        if error.filename is None or location.path is None:
            raise
        raise StorageError(f"Cannot use the study {location}: {error.strerror}.") from None


def sqlite_code(error: Exception) -> int:
    """Return SQLite's primary code for the error, or 0."""
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF


def checked_format(location: Location, stored: object) -> int:
    """Return the number of a format that this release reads, and refuse any other."""
    if stored is None:
        raise damaged(location, "it names no format")
    if not str(stored).isdecimal() or not 0 < int(str(stored)) <= FORMAT:
        raise InputError(
            f"The study {location} has format {stored}, and this release of argbest reads up to "
            f"format {FORMAT}. It was left as it is. Upgrade argbest to open it."
        )
    return int(str(stored))


def no_study(location: Location) -> InputError:
    """Return the error for a file that holds something else."""
    return InputError(
        f"{location} is not an argbest study, and was left as it is. Give the study's own file, "
        "such as doses.db; `Study.create` creates it."
    )


def damaged(location: Location, cause: object) -> StorageError:
    """Return the error for rows that no release wrote."""
    return StorageError(
        f"The study {location} is damaged, or was edited by another program ({cause}). "
        "Restore it from a copy."
    )


def outlasting(step: Callable[[], _T]) -> _T:
    """Repeat a step while the database is away. A step that raised may have been committed."""
    deadline, wait = time.monotonic() + _PATIENCE_SECONDS, _FIRST_WAIT_SECONDS
    while True:
        try:
            return step()
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            if wait == _FIRST_WAIT_SECONDS:
                _log.warning("%s\nTrying again for up to ten minutes.", printable(error))
        time.sleep(wait)
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
