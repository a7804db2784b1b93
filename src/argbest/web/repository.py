"""The studies that a server may reach: those directly in one folder, or in one database."""

import contextlib
import os
import re
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import argbest as ab
from argbest.web.handle import Handle
from argbest.web.refusals import Refusal

_ENDINGS = (".db", ".sqlite", ".sqlite3", ".study")
_SIDE_FILES = ("-wal", "-shm", "-journal")
_SQLITE = b"SQLite format 3\0"
_NAME = re.compile(r"\w([\w .,()+-]{0,78}[\w)+])?")
_LISTING_SECONDS = 0.15


class StudyRepository(ABC):
    """A request's name is only ever looked up in the listing, so it cannot lead elsewhere."""

    title: str
    _scratch: Path | None = None

    def __init__(self) -> None:
        self._handles: dict[str, Handle] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def _listing(self) -> dict[str, str]:
        """Return where each study is, by name."""

    @abstractmethod
    def _place(self, name: str) -> str:
        """Return where a new study would go."""

    def handles(self) -> dict[str, Handle]:
        """Return every study that is there now."""
        with self._lock:
            known = {(name, handle.where): handle for name, handle in self._handles.items()}
            self._handles = {
                name: known.get((name, where)) or Handle(name, where)
                for name, where in self._listing().items()
            }
            return self._handles

    def glances(self) -> list[Handle]:
        """Bring all up to date, without waiting for one that is slow or busy."""
        handles, until = list(self.handles().values()), time.monotonic() + _LISTING_SECONDS
        for thread in [handle.refresh() for handle in handles]:
            thread.join(max(0.0, until - time.monotonic()))
        return sorted(
            handles, key=lambda each: each.view.changed if each.view else "", reverse=True
        )

    def get(self, name: str) -> Handle:
        """Return the study of this name."""
        if (handle := self.handles().get(name)) is None:
            raise Refusal(f"There is no study {name!r} here. It may have been moved.", "missing")
        return handle

    def vacancy(self, name: str) -> str:
        """Return the place for a new study of this name."""
        if not _NAME.fullmatch(name) or len(name.encode()) > 200:
            raise Refusal(
                "Give the study a name of up to 80 letters, digits, spaces and dashes, which "
                "starts and ends with a letter or digit.",
                option="name",
            )
        if name.casefold() in map(str.casefold, self.handles()):
            raise taken(name)
        return self._place(name)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[str]:
        """Yield the path for a study that is still being made, or is being copied."""
        try:
            folder = tempfile.TemporaryDirectory(prefix=".argbest-", dir=self._scratch)
        except OSError as error:
            raise Refusal(f"Cannot write in the folder: {error.strerror}.", "unusable") from None
        with folder as path:
            yield os.path.join(path, "study.db")


class Folder(StudyRepository):
    """Files with a study's ending, and any other SQLite file. Links are not followed."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = self._scratch = path
        self.title = path.name

    def _listing(self) -> dict[str, str]:
        try:
            with os.scandir(self._path) as entries:
                files = sorted(entry.name for entry in entries if self._is_study(entry))
        except OSError as error:
            raise Refusal(f"Cannot read the folder: {error.strerror}.", "unusable") from None
        taken = set(files)
        return {
            file if (stem := file.removesuffix(".db")) in taken else stem: str(self._path / file)
            for file in files
        }

    def _is_study(self, entry: os.DirEntry[str]) -> bool:
        name = entry.name
        if name.startswith(".") or name.endswith(_SIDE_FILES) or not name.isprintable():
            return False
        if not entry.is_file(follow_symlinks=False):
            return False
        # Closing a file frees this process's locks on it, so one that may be in use is not opened.
        if name.lower().endswith(_ENDINGS) or name in self._handles:
            return True
        with contextlib.suppress(OSError), open(entry.path, "rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
        return False

    def _place(self, name: str) -> str:
        if os.path.lexists(path := self._path / f"{name}.db"):
            raise taken(name)
        return str(path)


class Database(StudyRepository):
    """The studies of one PostgreSQL database."""

    title = "PostgreSQL"

    def __init__(self, url: str) -> None:
        super().__init__()
        if re.search(r"[?&]study=", url):
            raise ab.InputError(
                "A server shows all of a database's studies. Drop study= from its URL."
            )
        self._url = url

    def _listing(self) -> dict[str, str]:
        names = ab.Study.names(self._url)
        return {name.replace("/", "\N{DIVISION SLASH}"): self._place(name) for name in names}

    def _place(self, name: str) -> str:
        return f"{self._url}{'&' if '?' in self._url else '?'}study={quote(name, safe='')}"


def open_repository(where: str) -> StudyRepository:
    """Return the repository at a folder, which is made if it is missing, or at a PostgreSQL URL."""
    repository: StudyRepository
    if "://" in where:
        if not where.lower().startswith("postgres"):
            raise ab.InputError("Serve a folder of studies, or a postgresql:// URL.")
        repository = Database(where)
    else:
        path = Path(where).expanduser().resolve()
        if path.is_file():
            raise ab.InputError(f"{where} is a file. Give the folder that holds the studies.")
        try:
            path.mkdir(exist_ok=True)
        except OSError as error:
            raise ab.InputError(f"Cannot make the folder {where}: {error.strerror}.") from None
        repository = Folder(path)
    repository.handles()
    return repository


def taken(name: str) -> Refusal:
    """Return the refusal of a name that is in use."""
    return Refusal(
        f"There is already a study named {name!r}. Choose another name.", "exists", "name"
    )
