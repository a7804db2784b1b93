"""The errors argbest raises, and helpers that word them."""

import contextlib
import difflib
import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any

from argbest.messages import Message, Reference, parts, worded


class ArgbestError(Exception):
    """Base of every error of ours. The command line prints its message and exits 2."""

    @property
    def message(self) -> str:
        """The message as it was given. Unlike `str(error)`, it keeps any template."""
        return self.args[0] if self.args else ""


class InputError(ArgbestError, ValueError):
    """The input cannot be used. The message names the cause and the fix.

    Args:
        message: Its advice is for Python, as in "Give `cell_noise=0`."
        option: The keyword of the option at fault, such as "cell_noise"; by default the first
            that the message names, if there is one.
        code: The kind of fault, for a program to act on: "input", "unknown" (a name that is none
            of the choices), "missing" or "exists" (a study), or "conflict" (with a result).
        **fields: The facts that go with the code, which are kept as the dict `fields`.
    """

    def __init__(
        self, message: str = "", option: str | None = None, *, code: str = "input", **fields: Any
    ) -> None:
        super().__init__(message)
        own = parts(message.template if isinstance(message, Message) else message)
        named = [part.keyword for part in own if isinstance(part, Reference) and not part.call]
        self.option, self.code, self.fields = option or next(iter(named), None), code, fields

    def worded(self, name: Callable[[str], str]) -> str:
        """Return the message with `name(keyword)` in place of each option, as a form would need.

        Args:
            name: Turns a keyword, such as "cell_noise", into your words for it.
        """
        return worded(self.message, lambda it: None if it.call else it.valued(name(it.keyword)))


@contextlib.contextmanager
def about(option: str) -> Iterator[None]:
    """Blame this option for any bad input within the block."""
    try:
        yield
    except InputError as error:
        error.option = option
        raise


class _Stopped(BaseException):
    def __init__(
        self, message: str, history: Sequence[tuple[Any, Any]] = (), seed: int = 0
    ) -> None:
        super().__init__(message)
        self.history = list(history)
        self.seed = seed


class PullError(_Stopped, ArgbestError):
    """The pull function raised or gave an unusable reward. `find(resume=error)` goes on.

    Args:
        message: What happened, and how to go on.
        history: The (arm, reward) pairs already paid for, each with its `block` if trials are
            paired.
        seed: The seed of the search.
    """


class FindInterrupted(_Stopped, KeyboardInterrupt):
    """Ctrl-C stopped `find`. `find(resume=error)` goes on.

    Args:
        message: What happened, and how to go on.
        history: The (arm, reward) pairs already paid for, each with its `block` if trials are
            paired.
        seed: The seed of the search.
    """


def listed(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, cutting a long list short."""
    words = [str(name) for name in names]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def _as_number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return None


def _likeliest(name: str, words: list[str]) -> list[str]:
    """Compare numbers by value, since 1e-4 means 0.0001, though it looks more like 1e-05."""
    if (number := _as_number(name)) is not None:
        if equal := [word for word in words if _as_number(word) == number]:
            return equal
        words = [word for word in words if _as_number(word) is None]
    return difflib.get_close_matches(name, words, n=1)


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """Return the error for a name that is none of the choices, with the likeliest one."""
    words = [str(choice) for choice in choices]
    close = _likeliest(str(name)[:200], words[:5000])
    guess = f" Did you mean {close[0]!r}?" if close else ""
    message = Message.of(
        "There is no {kind} {name!r}.{guess} Choose from: {choices}.",
        kind=kind,
        name=str(name),
        guess=guess,
        choices=listed(words, 40) or "none",
    )
    return InputError(message, code="unknown", kind=kind, name=str(name), choices=words)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ArgbestError(
            f"This needs the {extra!r} extra. In argbest's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
