"""One trial for `argbest run`: the milliseconds to compress some text, send it and unpack it.

    python examples/compress.py zlib-6 [FILE]

Light compression wastes the link and heavy compression wastes the processor, so the fastest
setting lies between, and depends on the machine. The link's time is computed; the rest is measured.
Without FILE, the text is some of Python's own source.
"""

import bz2
import lzma
import sys
import time
import zlib
from pathlib import Path

BYTES_PER_SECOND = 1_000_000
GIVE_UP_MS = 200
CODECS = {
    "zlib": (zlib.compress, zlib.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "lzma": (lambda data, level: lzma.compress(data, preset=level), lzma.decompress),
}


def sample_text() -> bytes:
    library = Path(bz2.__file__).parent
    return b"".join((library / name).read_bytes() for name in ("argparse.py", "tarfile.py"))


def milliseconds(setting: str, data: bytes) -> float:
    codec, level = setting.split("-")
    compress, decompress = CODECS[codec]
    started = time.perf_counter()
    packed = compress(data, int(level))
    decompress(packed)
    return 1000 * (time.perf_counter() - started + len(packed) / BYTES_PER_SECOND)


if __name__ == "__main__":
    data = Path(sys.argv[2]).read_bytes() if len(sys.argv) > 2 else sample_text()
    print(min(milliseconds(sys.argv[1], data), GIVE_UP_MS))
