"""Arrays and JSON as bytes, in NumPy's .npz format: checksummed, and never pickled."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

UNREADABLE = (ValueError, KeyError, IndexError, TypeError, EOFError, OSError, zipfile.BadZipFile)
"""What reading damaged bytes can raise."""


def pack(arrays: Mapping[str, Any], save: Any = np.savez) -> bytes:
    """Write named arrays."""
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, Any]:
    """Read named arrays."""
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def pack_snapshot(key: str, facts: Any, arrays: Mapping[str, Any]) -> bytes:
    """Write a snapshot that only code with the same key will use. Unused cells take no room."""
    header = np.frombuffer(json.dumps([key, facts]).encode(), dtype=np.uint8)
    return pack({"header": header, **arrays}, np.savez_compressed)


def unpack_snapshot(key: str, content: bytes | None) -> tuple[Any, dict[str, Any]] | None:
    """Return a snapshot's facts and arrays, or None if it is missing, damaged or not ours."""
    try:
        arrays = unpack(content or b"")
        found, facts = json.loads(arrays.pop("header").tobytes())
    except (*UNREADABLE, NotImplementedError, RuntimeError):
        return None
    return (facts, arrays) if found == key else None
