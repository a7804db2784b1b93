"""Where results go: JSON alone on standard output, warnings on standard error, a page to a file."""

import contextlib
import errno
import functools
import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import argbest as ab
from argbest.cli.help import OUTPUT
from argbest.cli.words import for_commands
from argbest.errors import ArgbestError, InputError
from argbest.results import Result, printable, reworded, warning_lines

if TYPE_CHECKING:
    from argbest.reports.history import Record

_PAGE = "--html", "page", "report.html", b"<!doctype html>"
_FAILED_WRITES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

AsJson = Annotated[
    bool, Option("--json", rich_help_panel=OUTPUT, help="Print JSON, and nothing else.")
]


@dataclass(frozen=True)
class Output:
    """Where a command's result goes."""

    as_json: bool
    html: Path | None = None

    def show(
        self, result: Result, problem: "ab.Problem | None" = None, record: "Record | None" = None
    ) -> None:
        """Print the result and its warnings, then write its page.

        That may show the problem, and with a study's `record` it is the study's report.
        """
        about = getattr(result, "_problem", problem)
        names = () if about is None else about.own_names()
        say = functools.partial(for_commands, names=names)
        result = reworded(result, say)
        if self.as_json:
            print(json.dumps(result.to_dict(), indent=2), flush=True)
        else:
            print(say(result.body()), flush=True)
        for line in warning_lines(result):
            print("\n" + line, file=sys.stderr)
        if self.html is not None:
            from argbest.reports.html import page_of, report_of

            if record is not None and isinstance(result, ab.Status):
                page = report_of(result, record, say)
            else:
                page = page_of(result, problem, say)
            require_room(self.html, *_PAGE)  # Again: the command may have made a study there.
            write_file(self.html, page)
            print(printable(f"Wrote {self.html}."), file=sys.stderr)

    def refuse_page(self, option: str) -> None:
        """Refuse --html beside an option that leaves no result to show."""
        if self.html is not None:
            raise InputError(f"There is no page to write with {option}. Drop it or --html.")


@contextlib.contextmanager
def checked_output() -> Iterator[None]:
    """Turn a full or failing standard output into an error with a message."""
    try:
        try:
            yield
        finally:
            print(end="", flush=True)
    except OSError as error:
        is_closed = error.errno == (errno.EINVAL if sys.platform == "win32" else errno.EPIPE)
        if error.filename is not None or not (is_closed or error.errno in _FAILED_WRITES):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        if is_closed or error.errno == errno.EPIPE:
            sys.exit(1)
        raise ArgbestError(
            f"Cannot write the output: {error.strerror}. A study keeps whatever the command "
            "changed; `argbest export STUDY` shows it."
        ) from None


@contextlib.contextmanager
def resumable(work: str, out: str | None) -> Iterator[None]:
    """On Ctrl-C, say how work that `--out` records can go on."""
    try:
        yield
    except KeyboardInterrupt:
        kept = "The same command goes on from here." if out else f"With --out, a {work} can resume."
        print(f"Interrupted. {kept}", file=sys.stderr)
        raise


def report_check(confirmed: str | None, holds: Callable[[], bool]) -> None:
    """Say what a certificate confirms, if there is one. Exit 1 if it does not hold."""
    if not confirmed:
        print("\nNot checked: this result carries no certificate.", file=sys.stderr)
    elif holds():
        print(f"\nChecked: the certificate confirms {confirmed}.", file=sys.stderr)
    else:
        print("\nThe certificate does NOT hold. Please report this as a bug.", file=sys.stderr)
        sys.exit(1)


def write_file(path: Path, text: str) -> None:
    """Write a file that the user asked for."""
    try:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def output_options(
    as_json: AsJson = False,
    html: Annotated[
        str | None,
        Option(metavar="FILE", rich_help_panel=OUTPUT, help="Also write a page with plots."),
    ] = None,
) -> Output:
    """Return where the result goes. A page that cannot be written is refused before any work."""
    if html is None:
        return Output(as_json)
    if not html or html.startswith("-"):
        raise InputError(f"--html needs a file's name, such as report.html, not {html!r}.")
    require_room(Path(html), *_PAGE)
    return Output(as_json, Path(html))


def require_room(path: Path, option: str, kind: str, example: str, opening: bytes) -> None:
    """Try the path without changing it. Only a file that opens as this kind may be replaced."""
    try:
        if not path.exists():
            path.open("xb").close()
            path.unlink()
            return
        if not path.is_file():
            raise InputError(f"{path} is not a file. Give {option} a name such as {example}.")
        with path.open("r+b") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Give {option} a file in a folder that exists "
            "and that you can write to."
        ) from None
    if start and not start.lower().startswith(opening):
        raise InputError(
            f"{path} exists and is not a {kind}, so it is left as it is. "
            f"Give {option} another name."
        )
