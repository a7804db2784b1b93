"""A study's path or URL, and how to connect to it without showing a password.

A URL may list several servers, as in `one:5432,two:5432`, and the first that takes writes is used.
A socket's folder is given as `?host=/var/run/postgresql`. Parameters other than `study` go to
libpq.
"""

import functools
import os
import re
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from urllib.parse import quote, unquote

import sqlalchemy as sa

from argbest.errors import InputError, import_extra

DEFAULT_NAME = "default"
_BUSY_SECONDS = 0.5  # SQLite's own wait ignores Ctrl-C, so it is kept short and repeated.
_URL_FORM = (
    "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ in the user or "
    "password written as %40."
)
_HOSTS = re.compile(r"([^/]*//(?:[^/:]*(?::[^@]*)?@)?)([^/?@]*)(.*)", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(?:\[([^]]+)\]|([^:]*))(?::(\d+))?")
_SERVER_DEFAULTS = {
    "client_encoding": "utf8",  # Whatever the database's own encoding is.
    "connect_timeout": "20",
    "keepalives_idle": "30",  # These two notice a server that has vanished without a word.
    "tcp_user_timeout": "60000",
}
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

    def file_identity(self) -> tuple[int, int] | None:
        """Return what tells the file at this path from any other, or None if there is none."""
        try:
            found = self.path.stat() if self.path else None
        except OSError:
            return None
        return (found.st_dev, found.st_ino) if found else None

    def engine(self, *, create: bool = False) -> sa.Engine:
        """Return a maker of unpooled connections. In SQLite, their user says BEGIN itself."""
        if self.url is None:
            opener = functools.partial(self.open_file, create=create)
            return sa.create_engine("sqlite://", creator=opener, poolclass=sa.NullPool)
        import_extra("psycopg", "postgres")
        return sa.create_engine(self.url, poolclass=sa.NullPool, isolation_level="READ COMMITTED")

    def open_file(
        self, *, create: bool = False, busy_seconds: float = _BUSY_SECONDS
    ) -> sqlite3.Connection:
        """Connect to the SQLite file. All but the last checkpoint are left to the caller."""
        assert self.path is not None
        # Read in the usual way, a read-only file gains read-only side files that outlast us.
        mode = "immutable=1" if self.is_frozen() else "mode=rwc" if create else "mode=rw"
        connection = sqlite3.connect(
            f"{file_uri(self.path)}?{mode}",
            uri=True,
            timeout=busy_seconds,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute("PRAGMA fullfsync=ON")
            connection.execute("PRAGMA wal_autocheckpoint=0")
        except BaseException:
            connection.close()
            raise
        return connection


def file_uri(path: PurePath) -> str:
    """SQLite takes no host, so the server of a Windows share goes in the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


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
    return (
        _in_file(_read_url(text).database or ":memory:") if scheme == "sqlite" else _on_server(text)
    )


def _read_url(text: str) -> sa.URL:
    try:
        return sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The study's URL cannot be read. {_URL_FORM}") from None


def _in_file(text: str) -> Location:
    if text == ":memory:":
        raise InputError("A study needs a file to live in. For a search in memory, use find.")
    path = Path(os.path.realpath(os.path.expanduser(text)))
    return Location(_SECRET.sub("***", text), path=path)


def _on_server(text: str) -> Location:
    """SQLAlchemy reads neither libpq's lists of hosts nor its escaped folders of sockets."""
    start, hosts, rest = _HOSTS.findall(text)[0]
    is_plain = "," not in hosts and "%" not in hosts
    url = _read_url(text if is_plain else start + rest)
    if text.count("@") > 1 or "@" in (url.database or "") or "password=" in (url.password or ""):
        raise InputError(f"The study's URL cannot be read. {_URL_FORM}")
    name = url.normalized_query.get("study", (DEFAULT_NAME,))[-1]
    public = url.set(query={} if name == DEFAULT_NAME else {"study": name})
    query = dict(_SERVER_DEFAULTS)
    if not is_plain:
        query |= _hosts_and_ports(hosts)
    if "," in hosts:
        query["target_session_attrs"] = "read-write"
    private = url.set(drivername="postgresql+psycopg", query={**query, **url.query})
    shown = public.render_as_string(hide_password=True)
    if not is_plain:
        start, _, rest = _HOSTS.findall(shown)[0]
        shown = start + hosts + rest
    return Location(shown, url=private.difference_update_query(["study"]), name=name)


def _hosts_and_ports(hosts: str) -> dict[str, str]:
    found = [match for host in hosts.split(",") if (match := _HOST_AND_PORT.fullmatch(host))]
    if len(found) <= hosts.count(","):
        raise InputError(f"The study's URL cannot be read. {_URL_FORM}")
    pairs = [(unquote(match[1] or match[2] or ""), match[3] or "") for match in found]
    names, ports = (",".join(column) for column in zip(*pairs, strict=True))
    return {"host": names} | ({"port": ports} if ports else {})
