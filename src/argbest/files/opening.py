"""Any source of bytes as one seekable stream."""

import contextlib
import gzip
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from argbest.errors import InputError

MAX_BYTES = 4 * 10**9
CHUNK_BYTES = 2**20


def source_name(source: Any) -> str:
    """Return what messages call a path or an open file."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fsdecode(source)
    return str(getattr(source, "name", "the file"))


@contextlib.contextmanager
def open_bytes(source: Any) -> Iterator[IO[bytes]]:
    """Open a path, "-" or a file object, and undo gzip. Pipes go through a temporary file."""
    name = source_name(source)
    try:
        with contextlib.ExitStack() as stack:
            if hasattr(source, "read"):
                stream = stack.enter_context(_spooled(source, name))
            elif not isinstance(source, str | os.PathLike):
                raise InputError(
                    f"A table comes from a path, an open file, a data frame or an array, not "
                    f"a {type(source).__name__}. For nested lists, use Table."
                )
            elif source == "-":
                stream = stack.enter_context(_spooled(_standard_input(), name))
            else:
                stream = stack.enter_context(_open_path(name))
                if not stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
                    stream = stack.enter_context(_spooled(stream, name))
                _check_bytes(status.st_size, name)
            if peek(stream, 2) == b"\x1f\x8b":
                unzipped = gzip.GzipFile(mode="rb", fileobj=stream)
                stream = stack.enter_context(_spooled(unzipped, name))
            yield stream
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise InputError(f"Cannot read {name}: {reason}.") from None


def peek(stream: IO[bytes], count: int) -> bytes:
    """Return the first bytes, and leave the stream at its start."""
    stream.seek(0)
    head = stream.read(count)
    stream.seek(0)
    return head


def _open_path(name: str) -> IO[bytes]:
    if "://" in name and not os.path.exists(name):
        scheme = name.partition("://")[0]  # The rest may hold a password.
        raise InputError(f"{scheme}://... is an address. Download the file, and give its path.")
    if "\n" in name or "\0" in name:
        raise InputError("Give a file's path, not its text. To read text, wrap it in io.StringIO.")
    try:
        return Path(os.path.expanduser(name)).open("rb")
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check its name and folder.") from None


def _standard_input() -> Any:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in. Give a file.")
    return getattr(sys.stdin, "buffer", sys.stdin)


@contextlib.contextmanager
def _spooled(stream: Any, name: str) -> Iterator[IO[bytes]]:
    with tempfile.SpooledTemporaryFile(16 * CHUNK_BYTES) as copy:
        while chunk := stream.read(CHUNK_BYTES):
            copy.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            _check_bytes(copy.tell(), name)
        yield copy


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_BYTES:,} bytes. Use a part of it.")
