"""Groups of options that several commands share, and their flags as the schema gives them."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from argbest import schema
from argbest.cli.help import SPACE
from argbest.cli.words import as_flag
from argbest.schema import Group, Option

Command = Callable[..., Any]

_REPEATED = dict.fromkeys(["texts", "arms", "noises"], list[str])
_TYPES = {"count": int, "real": float, "switch": bool} | _REPEATED
_METAVARS = {"number": "NUMBER", "count": "N", "columns": "COLS", "list": "A,B,..."}
_METAVARS |= dict.fromkeys(["arm", "arms"], "NAME")
_HEADINGS = {
    SPACE: schema.SOURCE,
    "Precision, noise and assumptions": schema.PROBLEM,
    "What to ask": schema.QUESTION,
    "What a file's columns hold": schema.LAYOUT,
    "How a file is written": schema.DIALECT,
    "Periods and totals": schema.TOTALS,
}


def flag(keyword: str, option: Option) -> Any:
    """Return the option as typer takes it."""
    spelled = option.flag or as_flag(keyword)
    metavar = option.metavar or _METAVARS.get(option.kind)
    heading = next((name for name, own in _HEADINGS.items() if own.get(keyword) is option), None)
    return typer.Option(
        *spelled.split(), metavar=metavar, help=option.help, rich_help_panel=heading
    )


def flags(group: Group) -> Callable[..., dict[str, Any]]:
    """Return a function for `using`, which takes these options and returns those given."""

    def given(**values: Any) -> dict[str, Any]:
        return {k: _read(group[k], value) for k, value in values.items() if value not in (None, [])}

    parameters = [_parameter(keyword, option) for keyword, option in group.items()]
    given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return given


def _read(option: Option, value: Any) -> Any:
    if option.kind == "noises" and len(value) == 1:
        return value[0]
    return value.split(",") if option.kind == "list" else value


def _parameter(keyword: str, option: Option) -> inspect.Parameter:
    kind: Any = _TYPES.get(option.kind, str)
    typed = Annotated[kind | None, flag(keyword, option)]
    return inspect.Parameter(
        keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typed
    )


def using(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of each group, and pass it what the group makes of them.

    The result can serve as a group in turn.
    """

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        shared = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command, updated=())
        def run(**values: Any) -> Any:
            for name, group in groups.items():
                values[name] = group(**{key: values.pop(key) for key in shared[name]})
            return command(**values)

        merged = own + [p for parameters in shared.values() for p in parameters.values()]
        keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in merged]
        run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in merged}
        return run

    return decorate
