"""A running study's headline on standard error: live in a terminal, and now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from argbest.results import printable
from argbest.studies.study import Study

_TERMINAL_SECONDS = 0.5
_LOG_SECONDS = 10.0


@contextlib.contextmanager
def showing_progress(study: Study) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each result."""
    if not sys.stderr.isatty():
        yield _every(_LOG_SECONDS, study, lambda line: print(line, file=sys.stderr))
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting.", refresh_per_second=2) as spinner:
        yield _every(_TERMINAL_SECONDS, study, lambda line: spinner.update(Text(line)))


def _every(seconds: float, study: Study, show: Callable[[str], None]) -> Callable[[], None]:
    due = time.monotonic() + seconds

    def update() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            show(printable(study.status().headline()))
            due = now + max(seconds, 20 * (time.monotonic() - now))

    return update
