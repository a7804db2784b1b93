"""Delimited text: its encoding, its delimiter and its records."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import IO, Any

from argbest.errors import InputError
from argbest.files.cells import Record, fold, is_number
from argbest.files.opening import CHUNK_BYTES, peek

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
MAX_LINE_BYTES = 64 * CHUNK_BYTES
MAX_WHOLE_CHARACTERS = 200_000_000

_SAMPLE_LINES = 60
_SAMPLE_BYTES = 2**15
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_QUOTED = re.compile(r'(?<![^,;\t| \n])"[^"]*+(?:""[^"]*+)*+"')


class Text:
    """The records of a text file, read as they are needed. `notes` tell what was unusual."""

    def __init__(
        self,
        stream: IO[bytes],
        name: str,
        *,
        encoding: str | None,
        delimiter: str | None,
        wanted: Sequence[str],
    ) -> None:
        self.name, self.notes = name, list[str]()
        self.encoding = encoding or _detect_encoding(stream)
        if self.encoding == "cp1252" and not encoding:
            self.notes.append("decoded as Windows-1252 (if names look wrong, give `encoding=`)")
        self.line_count = _count_lines(stream, name)
        try:
            self._file = io.TextIOWrapper(stream, self.encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {encoding!r}. Try utf-8, utf-16, cp1252 or shift-jis."
            ) from None
        self.line = 0  # The last line handed out.
        self._waiting: deque[str] = deque()
        sample = self.take(_SAMPLE_LINES)
        if sample:
            sample[0] = sample[0].lstrip("\ufeff")
            if declared := re.fullmatch(r'"?sep=(.)"?\n', sample[0], re.IGNORECASE):
                delimiter, sample[0] = delimiter or declared[1], "\n"
        self.put_back(sample)
        self.delimiter = _named(delimiter) if delimiter else _guess_delimiter(sample, wanted)
        self.start = "".join(sample)

    def whole(self) -> str:
        """Return all the text, for a format that is not read line by line."""
        with self._decoding():
            rest = self._file.read(MAX_WHOLE_CHARACTERS)
        if len(rest) == MAX_WHOLE_CHARACTERS:
            raise InputError(
                f"{self.name} is past this format's limit of {len(rest):,} characters. Use CSV."
            )
        return self.start + rest

    def records(self) -> Iterator[Record]:
        """Yield each record with the line on which it starts."""
        lines = self._lines()
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        while True:
            start = self.line + 1
            try:
                yield start, list(map(str.strip, next(reader)))
            except StopIteration:
                return
            except csv.Error as error:
                raise InputError(
                    f"Line {start} of {self.name} cannot be split into cells ({error}). Close "
                    'each quoted cell just before the delimiter, and write a quote inside as "". '
                    f"If cells are not split at {self.delimiter!r}, give `delimiter=`."
                ) from None

    def take(self, count: int) -> list[str]:
        """Return the next lines unsplit. Call it only between records."""
        lines = [self._waiting.popleft() for _ in range(min(count, len(self._waiting)))]
        with self._decoding():
            lines += itertools.islice(self._file, count - len(lines))
        self.line += len(lines)
        return lines

    def take_cells(self, count: int, width: int) -> list[str]:
        """Split the next lines all at once, if each has `width` unquoted cells; else take none."""
        lines, cut = self.take(count), self.delimiter
        joined = "".join(lines).removesuffix("\n")
        counts = set(map(str.count, lines, itertools.repeat(cut)))
        if counts == {width - 1} and cut != " " and '"' not in joined and "\x1a" not in joined:
            cells = list(map(str.strip, joined.replace("\n", cut).split(cut)))
            if all(cells[::width]) or all(map(any, zip(*[iter(cells)] * width, strict=True))):
                return cells
        self.put_back(lines)
        return []

    def put_back(self, lines: list[str]) -> None:
        """Undo `take`."""
        self._waiting.extendleft(reversed(lines))
        self.line -= len(lines)

    def _lines(self) -> Iterator[str]:
        with self._decoding():
            while line := self._waiting.popleft() if self._waiting else self._file.readline():
                self.line += 1
                yield line

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(
                f"{self.name} is not text in {self.encoding}. Name its encoding with `encoding=`, "
                "or save it as CSV in UTF-8, or as xlsx."
            ) from None


def _detect_encoding(stream: IO[bytes]) -> str:
    """Show chardet the first chunk with an accent in it, which may lie far down the file."""
    head = peek(stream, _SAMPLE_BYTES)
    chunks = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
    sample = next(itertools.filterfalse(bytes.isascii, chunks), head)
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"  # This spares loading chardet, which takes 0.1 s.
    import chardet

    sample += stream.read(2 * _SAMPLE_BYTES)  # More than it looks at: a letter may be cut in two.
    sample = re.sub(rb"[\x1a\x1b]", b"\n", sample)  # End marks and colour codes are still text.
    options: dict[str, Any] = {"max_bytes": 2 * _SAMPLE_BYTES, "compat_names": False}
    found = chardet.detect(sample, include_encodings=_ENCODINGS, **options)["encoding"]
    return found or "utf-8"


def _count_lines(stream: IO[bytes], name: str) -> int:
    stream.seek(0)
    count = unbroken = 0
    while chunk := stream.read(CHUNK_BYTES):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        count, unbroken = count + ends, 0 if ends else unbroken + len(chunk)
        if unbroken > MAX_LINE_BYTES:
            raise InputError(f"A line of {name} is past the limit of {MAX_LINE_BYTES:,} bytes.")
    stream.seek(0)
    return count


def _named(delimiter: str) -> str:
    character = DELIMITERS.get(str(delimiter).lower(), str(delimiter).replace("\\t", "\t"))
    if len(character) != 1 or character in '"\r\n\0' or character.isalnum():
        raise InputError(
            f"`delimiter=` is one character, or one of {', '.join(DELIMITERS)}; not {delimiter!r}."
        )
    return character


def _guess_delimiter(sample: list[str], wanted: Sequence[str]) -> str:
    """Choose what cuts the most lines into equally many cells.

    The comma loses ties, since it also occurs inside numbers.
    """
    lines = [line for line in _QUOTED.sub("x", "".join(sample)).split("\n") if line.strip()]

    def agreement(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(counts.values(), default=0)

    if len(wanted) == 1 and fold(wanted[0]) in map(fold, sample):
        several = "," in wanted[0] and 2 * agreement(",") > len(lines)
        return "," if several else "\t"  # Names in one column may hold commas and spaces.
    best = max("\t;|,", key=agreement)
    spaced = Counter(
        len(words) for words in map(str.split, lines) if words[1:] and is_number(words[-1])
    )
    if max(spaced.values(), default=0) >= max(len(lines) / 2, agreement(best) + 1):
        return " "
    return best if agreement(best) else ","
