"""Groups of options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def using(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of each group, and pass it what the group makes of them."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        shared = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{key: values.pop(key) for key in shared[name]})
            command(**values)

        merged = own + [p for parameters in shared.values() for p in parameters.values()]
        keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in merged]
        run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in merged}
        return run

    return decorate
