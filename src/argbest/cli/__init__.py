"""The command line. Each command's file imports the library only when the command runs."""

import atexit
import gc
import logging
import re
import sys
from typing import Any

import typer

from argbest import __version__
from argbest.cli import help, run, tell
from argbest.cli.amend import amend
from argbest.cli.analyze import analyze
from argbest.cli.measure import measure
from argbest.cli.output import checked_output
from argbest.cli.papers import hunt, reproduce
from argbest.cli.predict import predict
from argbest.cli.sheets import ask, export
from argbest.cli.simulate import backtest, plan, simulate, sweep
from argbest.cli.study import serve, start, status
from argbest.cli.words import COMMANDS, as_flag, for_commands
from argbest.errors import ArgbestError

_PASSWORD = re.compile(r"(?<=://)([^:/@\s]*:)\S+(?=@)|(password=)[^&\s)]+", re.IGNORECASE)


def _masked(message: str) -> str:
    return _PASSWORD.sub(r"\1\2***", message)


class _Commands(help.Commands):
    """Usage errors echo the words given, which may hold a database's password."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):
                error.message = _masked(message)  # type: ignore[attr-defined]
            raise


class _Notes(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return for_commands(record.message)


app = typer.Typer(
    cls=_Commands,
    help="Find a near-best option in as few noisy trials as possible, and know how sure you are.",
    epilog="For a command's flags and examples, use: argbest COMMAND --help",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
)
app.command(cls=help.Command, **tell.SETTINGS)(tell.tell)
app.command(**run.SETTINGS)(run.run)
for command in (plan, start, ask, status, predict, amend, export, serve, analyze, backtest):
    app.command(cls=help.Command)(command)
for other in (simulate, sweep, measure, hunt, reproduce):
    app.command(cls=help.Command)(other)


@app.callback(invoke_without_command=True)
def _version(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(f"argbest {__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one message and exit status 2."""
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Spares a last collection, which is most of the time to exit.
    log, handler = logging.getLogger("argbest"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Notes())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = None if stream.isatty() else "utf-8"  # A code page would mangle names.
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with checked_output():
            app(arguments, prog_name="argbest", windows_expand_args=False)
    except ArgbestError as error:
        from argbest.results import printable

        typed = sys.argv[1:] if arguments is None else arguments
        text, option = _masked(for_commands(error.message, typed)), getattr(error, "option", None)
        if option and (flag := COMMANDS.get(f"{option}=", as_flag(option))) not in text:
            text += f" (This concerns {flag}.)"
        print("Error:", "\n".join(map(printable, text.split("\n"))), file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: This needs more memory than there is. Make it smaller.", file=sys.stderr)
        sys.exit(2)
    finally:
        log.removeHandler(handler)
