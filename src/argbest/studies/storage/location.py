"""A study's path or URL, and how to connect to it without showing a password."""

import functools
import os
import re
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa

from argbest.errors import InputError, import_extra

DEFAULT_NAME = "default"
_BUSY_SECONDS = 0.5  # SQLite's own wait ignores Ctrl-C, so it is kept short and repeated.
_URL_FORM = (
    "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ in the user or "
    "password written as %40."
)
_SECRET = re.compile(r"(?<=password=)\S+|(?<=:).+(?=@)", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    """A SQLite file, or a named study in a PostgreSQL database. It prints without secrets."""

    shown: str
    path: Path | None = None
    url: sa.URL | None = field(default=None, repr=False)
    name: str = DEFAULT_NAME

    def __str__(self) -> str:
        return self.shown

    def scrub(self, text: str) -> str:
        """Remove the URL's passwords from a driver's message."""
        if self.url is not None:
            query = self.url.normalized_query
            secrets = [value for key in query if "password" in key.lower() for value in query[key]]
            for secret in filter(None, [self.url.password, *secrets]):
                for spelling in (secret, quote(secret, safe="")):
                    text = text.replace(spelling, "***")
        return text

    def is_frozen(self) -> bool:
        """Tell whether this is a whole study in a file that we cannot write."""
        if self.path is None or not self.path.exists() or Path(f"{self.path}-wal").exists():
            return False
        return not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK))

    def engine(self, *, create: bool = False) -> sa.Engine:
        """Return a maker of unpooled connections. In SQLite, their user says BEGIN itself."""
        if self.url is None:
            opener = functools.partial(self._open_file, create)
            return sa.create_engine("sqlite://", creator=opener, poolclass=sa.NullPool)
        import_extra("psycopg", "postgres")
        return sa.create_engine(self.url, poolclass=sa.NullPool, isolation_level="READ COMMITTED")

    def _open_file(self, create: bool) -> sqlite3.Connection:
        assert self.path is not None
        # Read in the usual way, a read-only file gains read-only side files that outlast us.
        mode = "immutable=1" if self.is_frozen() else "mode=rwc" if create else "mode=rw"
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?{mode}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute("PRAGMA fullfsync=ON")
        except BaseException:
            connection.close()
            raise
        return connection


def locate(study: "str | os.PathLike[str] | Location") -> Location:
    """Read a file's path, or a database URL."""
    if isinstance(study, Location):
        return study
    if not isinstance(study, str | os.PathLike) or "\0" in (text := os.fspath(study)) or not text:
        raise InputError("Name the study by a file's path, such as doses.db, or a database URL.")
    if "://" not in text:
        return _in_file(text)
    scheme = text.partition("://")[0].partition("+")[0].lower()
    if scheme not in ("sqlite", "postgres", "postgresql"):
        raise InputError("A study is kept in a SQLite file or at a postgresql:// URL.")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The study's URL cannot be read. {_URL_FORM}") from None
    return _in_file(url.database or ":memory:") if scheme == "sqlite" else _on_server(url, text)


def _in_file(text: str) -> Location:
    if text == ":memory:":
        raise InputError("A study needs a file to live in. For a search in memory, use find.")
    path = Path(os.path.realpath(os.path.expanduser(text)))
    return Location(_SECRET.sub("***", text), path=path)


def _on_server(url: sa.URL, text: str) -> Location:
    if text.count("@") > 1 or "@" in (url.database or "") or "password=" in (url.password or ""):
        raise InputError(f"The study's URL cannot be read. {_URL_FORM}")
    name = url.normalized_query.get("study", (DEFAULT_NAME,))[-1]
    public = url.set(query={} if name == DEFAULT_NAME else {"study": name})
    private = url.difference_update_query(["study"]).set(drivername="postgresql+psycopg")
    private = private.set(query={"connect_timeout": "20", **private.query})
    return Location(public.render_as_string(hide_password=True), url=private, name=name)
