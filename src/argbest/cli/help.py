"""How `--help` is laid out: commands and flags under headings, common ones first, and examples."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperGroup

COMMON, OWN, OUTPUT = "Common flags", "More flags", "Output"
SPACE = "What you choose among"


class Usage(NamedTuple):
    """A command's most used flags, and examples that work when run in the order of the commands."""

    common: str
    examples: tuple[str, ...]


_STATING = "arms factor eps delta noise minimize"
USAGE: dict[str, dict[str, Usage]] = {
    "Run an experiment": {
        "plan": Usage(
            f"{_STATING} assume batch",
            ("plan --arms A,B,C --noise gaussian:2 --eps 1",),
        ),
        "start": Usage(
            f"{_STATING} batch budget",
            (
                "start teas.db --arms green,black,white --noise gaussian:2 --eps 1",
                "start lab.db --factor temp=60:120 --factor base=a,b --noise gaussian --eps 2",
            ),
        ),
        "ask": Usage(
            "count file", ("ask teas.db --count 3", "ask lab.db --count 8 --file new.csv")
        ),
        "tell": Usage(
            "file value correct",
            ("tell teas.db 1 7.5", "tell teas.db 1 7.2 --correct", "tell lab.db --file filled.csv"),
        ),
        "status": Usage("html json", ("status teas.db", "status lab.db --html report.html")),
        "predict": Usage("arm file", ("predict lab.db --arm temp=90,base=a",)),
        "amend": Usage("budget eps noise add-arm drop-arm", ("amend teas.db --add-arm oolong",)),
        "export": Usage("file pending", ("export teas.db --file trials.csv",)),
        "run": Usage(
            f"{_STATING} command wall-time median jobs budget",
            ("run sizes.db --arms 1,2,3 --noise none --eps 0 -- echo {arm}",),
        ),
        "serve": Usage("port", ("serve studies",)),
    },
    "Learn from data that you already have": {
        "analyze": Usage(
            "arm value block factors control eps delta noise minimize final",
            ("analyze results.csv --arm variety --value yield --noise gaussian --eps 1",),
        ),
        "backtest": Usage(
            "scenario arm value eps delta noise minimize group",
            ("backtest past.csv --noise gaussian:1 --eps 2 --runs 100",),
        ),
    },
    "Study the methods and the theory": {
        "simulate": Usage(
            "eps delta noise assume learner runs",
            ("simulate gallery:needle,k=8 --noise bernoulli --eps 0.1 --runs 100",),
        ),
        "sweep": Usage(
            "eps delta noise learner runs out",
            ("sweep gallery:needle,k=8 --noise gaussian:1 --eps 0.1 --delta 0.1,0.01 --runs 100",),
        ),
        "measure": Usage(
            "eps delta noise check",
            ("measure queries gallery:tree,depth=3 --eps 0.1 --delta 0 --check",),
        ),
        "hunt": Usage(
            "rows arms values check", ('hunt "queries >= log2(1/gamma)" --delta 0 --tables 200',)
        ),
        "reproduce": Usage("list", ("reproduce --list", "reproduce hw-theorem-3")),
    },
}
"""By the heading that lists it, each command in the order shown."""


def usage_of(name: str | None) -> Usage:
    """Return a command's entry."""
    return next(usages[name] for usages in USAGE.values() if name in usages)


def sections(command: Any, context: Any) -> dict[str, list[Any]]:
    """Sort a command's arguments and flags under their headings."""
    params = {param.opts[0].lstrip("-"): param for param in command.get_params(context)}
    found = {
        "Arguments": [each for each in command.params if each.param_type_name == "argument"],
        COMMON: [params[name] for name in usage_of(command.name).common.split()],
        OWN: [],
    }
    placed = [*found["Arguments"], *found[COMMON], params["help"]]
    for param in (param for param in command.params if param not in placed):
        found.setdefault(param.rich_help_panel or OWN, []).append(param)
    found[OUTPUT] = [*found.pop(OUTPUT, ()), params["help"]]
    return {heading: own for heading, own in found.items() if own}


def _write(formatter: Any, heading: str, rows: Iterable[tuple[str, str]]) -> None:
    with formatter.section(heading):
        formatter.write_dl(list(rows), col_max=24)


class Command(TyperCommand):
    """Shows its examples, and then its flags under headings."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Examples"):
            for example in usage_of(self.name).examples:
                formatter.write(f"  argbest {example}\n")
        for heading, params in sections(self, ctx).items():
            _write(formatter, heading, (param.get_help_record(ctx) for param in params))


class Commands(TyperGroup):
    """Lists the commands under headings, each with the whole of its summary."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in USAGE.items():
            summaries = ((name, self.commands[name].get_short_help_str(200)) for name in names)
            _write(formatter, heading, summaries)
