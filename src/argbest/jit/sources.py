"""Which source the compiled code came from, so that the cache never serves stale code."""

import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[1]

# These folders hold no compiled code, and compiled code calls nothing in them.
_NEVER_COMPILED = ("cli", "experiment", "files", "reports", "studies", "web", "workflows")


def _files(folder: str, skipped: tuple[str, ...] = ()) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry
        elif entry.is_dir() and entry.name not in ("__pycache__", *skipped):
            yield from _files(entry.path)


def _stamps() -> dict[str, tuple[int, int]]:
    try:
        found = _files(str(_ROOT), _NEVER_COMPILED)
        return {file.path: (file.stat().st_mtime_ns, file.stat().st_size) for file in found}
    except OSError:  # The package is in an archive, or is being replaced.
        return {}


_AT_IMPORT = _stamps()


def is_unchanged() -> bool:
    """Tell whether the files are as they were at import, and so describe the code in memory."""
    return bool(_AT_IMPORT) and _stamps() == _AT_IMPORT


@functools.cache
def source_digest() -> str:
    """Return a digest of all the source that compiled code can reach.

    If that changed after it was imported, the digest is one that no other process will have.
    """
    digest = hashlib.sha256()
    if is_unchanged():
        for path in sorted(map(Path, _AT_IMPORT), key=Path.as_posix):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest() if is_unchanged() else os.urandom(32).hex()


@functools.cache
def origin(item: Any) -> str:
    """Name a class or function, with its file's digest in case that is outside the package."""
    path = Path(getattr(sys.modules.get(item.__module__), "__file__", None) or "")
    content = path.read_bytes() if path.is_file() else os.urandom(8)
    return f"{item.__module__}.{item.__qualname__}{hashlib.sha256(content).hexdigest()}"
