"""A file of finished work, from which a long job goes on after a crash."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from argbest.errors import InputError


class Checkpoint:
    """Lines are only ever added. `whole` holds those found, without one that a crash cut short."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with self._errors():
            content = self.path.read_bytes() if self.path.is_file() else b""
            is_new = not self.path.exists()
            self.path.open("ab").close()  # Find out now, and not after the first piece of work.
            if is_new:
                self.path.unlink()
        self.whole, self.is_empty = content[: content.rfind(b"\n") + 1], not content
        self._is_torn = self.whole != content

    def add(self, lines: str) -> None:
        """Put more lines on the disk."""
        with self._errors(), self.path.open("ab") as file:
            if self._is_torn:
                file.truncate(len(self.whole))
            self._is_torn = self.is_empty = False
            file.write(lines.encode())
            file.flush()
            if self.path.is_file():  # A device, such as standard output, cannot be synced.
                os.fsync(file.fileno())

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot use {self.path}: {error.strerror}.") from None
