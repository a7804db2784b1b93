"""Where results go: JSON alone on standard output, warnings on standard error, a page to a file."""

import contextlib
import functools
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

from typer import Option

from argbest.cli.words import for_commands
from argbest.errors import ArgbestError, InputError

if TYPE_CHECKING:
    from argbest.core.problem import Problem
    from argbest.results import Result

_PAGE_START = re.compile(re.escape(b"<!doctype html>"), re.IGNORECASE)


@dataclass(frozen=True)
class Output:
    """Where a command's result goes."""

    as_json: bool
    html: Path | None = None

    def show(self, result: "Result", problem: "Problem | None" = None) -> None:
        """Print the result and its warnings, then write its page, which may show the problem."""
        from argbest.results import printable, reworded, warning_lines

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
            from argbest.reports.html import page_of

            page = page_of(result, problem, say)
            _require_room_for_page(self.html)  # Again: the command may have made a study there.
            write_file(self.html, page)
            print(printable(f"Wrote {self.html}."), file=sys.stderr)

    def refuse_page(self, option: str) -> None:
        """Refuse --html beside an option that leaves no result to show."""
        if self.html is not None:
            raise InputError(f"There is no page to write with {option}. Drop it or --html.")


class _Checked:
    """A stream whose failures are ours to report."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream, self.failed = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        return self._attempt(self._stream.write, text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., Any], *arguments: str) -> Any:
        try:
            return action(*arguments)
        except BrokenPipeError:
            raise
        except OSError as error:
            self.failed = True
            raise ArgbestError(
                f"Cannot write to standard output: {error.strerror}. A study keeps whatever the "
                "command changed; `argbest export STUDY` shows it."
            ) from None


@contextlib.contextmanager
def checked_output() -> Iterator[None]:
    """Turn a full or failing standard output into an error with a message."""
    if sys.stdout is None:
        yield
        return
    stream: Any = _Checked(sys.stdout)
    try:
        with contextlib.redirect_stdout(stream), contextlib.ExitStack() as stack:
            stack.callback(stream.flush)
            yield
    finally:
        if stream.failed:  # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_file(path: Path, text: str) -> None:
    """Write a file that the user asked for."""
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def output_options(
    as_json: Annotated[bool, Option("--json", help="Print JSON, and nothing else.")] = False,
    html: Annotated[
        str | None, Option(metavar="FILE", help="Also write a report, as one page with pictures.")
    ] = None,
) -> Output:
    """Return where the result goes. A page that cannot be written is refused before any work."""
    if html is None:
        return Output(as_json)
    if not html or html.startswith("-"):
        raise InputError(f"--html needs a file's name, such as report.html, not {html!r}.")
    _require_room_for_page(Path(html))
    return Output(as_json, Path(html))


def _require_room_for_page(path: Path) -> None:
    require_room(path, "--html", "page", "report.html", _PAGE_START)


def require_room(
    path: Path, option: str, kind: str, example: str, opening: re.Pattern[bytes]
) -> None:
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
    if start and not opening.match(start):
        raise InputError(
            f"{path} exists and is not a {kind}, so it is left as it is. "
            f"Give {option} another name."
        )
