"""Any source of bytes as one seekable stream."""

import bz2
import contextlib
import gzip
import lzma
import os
import re
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from argbest.errors import InputError

MAX_BYTES = 4 * 10**9
CHUNK_BYTES = 2**20
_PACKINGS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def source_name(source: Any) -> str:
    """Return what messages call a path or an open file."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fsdecode(source)
    return str(getattr(source, "name", "the file"))


@contextlib.contextmanager
def open_bytes(source: Any, most: int = MAX_BYTES) -> Iterator[IO[bytes]]:
    """Open a path, "-" or a file object, and unpack it. Pipes go through a temporary file."""
    name, stack = source_name(source), contextlib.ExitStack()

    def require_within(size: int) -> None:
        if size > most:
            raise InputError(f"{name} is past the limit of {most:,} bytes. Use a part of it.")

    def spooled(stream: Any) -> IO[bytes]:
        copy = stack.enter_context(tempfile.SpooledTemporaryFile(16 * CHUNK_BYTES))  # noqa: SIM115
        while chunk := stream.read(CHUNK_BYTES):
            copy.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            require_within(copy.tell())
        copy.seek(0)
        return copy

    try:
        with stack:
            if hasattr(source, "read"):
                stream = spooled(source)
            elif not isinstance(source, str | os.PathLike):
                raise InputError(
                    f"A table comes from a path, an open file, a data frame or an array, not "
                    f"a {type(source).__name__}. For nested lists, use Table."
                )
            elif source == "-":
                stream = spooled(_standard_input())
            else:
                stream = stack.enter_context(_open_path(name))
                if not stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
                    stream = spooled(stream)
                require_within(status.st_size)
            head = peek(stream, 10)
            for magic, unpack in _PACKINGS.items():
                if re.match(magic, head):
                    stream = spooled(unpack(stream))
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, UnicodeDecodeError) as error:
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
