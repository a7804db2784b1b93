"""argbest run"""

import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from typer import Context, Exit, Option

import argbest as ab
from argbest.cli import gate, help
from argbest.cli import study as shared
from argbest.cli.groups import flags, using
from argbest.cli.listing import split_names
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Budget, Stated, any_problem
from argbest.errors import InputError
from argbest.results import printable
from argbest.schema import unlabelled

_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 10.0  # Between lines of progress.
COMMAND = {
    "wall_time": unlabelled("switch", "The result is the seconds taken, and less is better."),
    "cpu_time": unlabelled("switch", "The result is the CPU seconds used, and less is better."),
    "peak_memory": unlabelled("switch", "The result is the peak memory in MB, and less is better."),
    "prepare": unlabelled("text", "Run this before each trial, unmeasured.", "'WORDS'"),
    "warmup": unlabelled(
        "count", "Run each option N times, uncounted, before its first trial.", "N"
    ),
    "cutoff": unlabelled(
        "text",
        "With --wall-time and --median, stop a trial at this multiple of the best option's time, "
        "or never if 0 [default: 2].",
        "FACTOR",
    ),
    "reward_key": unlabelled(
        "text", "The result is this key of the JSON printed, such as test.f1.", "KEY"
    ),
    "reward_pattern": unlabelled(
        "text", "The result is the last match, or its group: 'loss=(\\S+)'.", "REGEX"
    ),
    "jobs": unlabelled("count", "How many trials run at once [default: 1].", "N", "--jobs -j"),
    "timeout": unlabelled(
        "text", "Kill a trial after this long, and count it as failed.", "SECONDS"
    ),
    "max_failures": unlabelled("count", "Stop at this many failures in a row [default: 10].", "N"),
    "take_over": unlabelled("switch", "Also run the trials that other runs hold, or died holding."),
}


class _WithCommand(help.Command):
    """Sets aside the words after --, which would otherwise be taken for a SOURCE."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND {arm} {block}"]


SETTINGS: dict[str, Any] = {"cls": _WithCommand}


@using(own=flags(COMMAND), stated=any_problem, output=output_options)
def run(
    context: Context,
    where: shared.Where,
    own: dict[str, Any],
    stated: Stated,
    output: Output,
    commands: Annotated[
        list[str] | None,
        Option(
            "--command",
            metavar="'WORDS'",
            help="A whole command as an option. Repeat it, in place of --arms and the words after "
            "--.",
        ),
    ] = None,
    expect: gate.Expect = None,
    markdown: gate.Markdown = None,
    budget: Budget = None,
    worst: shared.Worst = None,
    learner: shared.Learner = None,
    seed: shared.FreshSeed = None,
) -> None:
    """Run a command of yours for each trial, until there is an answer.

    The last line that COMMAND prints is the result. In COMMAND, {arm} stands for the option's name,
    {args} for that name split into words, and a factor's name in braces for its level. With
    --pairwise, {left} and {right} stand for the two options, and COMMAND prints the winner.

    With a SOURCE, --arms or --command, the study is started if it does not exist. After Ctrl-C,
    the same command line goes on from where it stopped.
    """
    from argbest.studies.running.command import ARGS, Command
    from argbest.studies.running.launch import launch
    from argbest.studies.running.runner import Runner

    command = Command(context.meta["command"] or [ARGS] * bool(commands), **own)
    measured = command.measure is not None
    problem = _new_problem(stated, commands, learner, measured=measured)
    settings = {"learner": learner, "budget": budget, "worst": worst, "seed": seed}
    usual = None if problem is None else gate.usual_learner(problem, expect, measured=measured)
    with launch(where, problem, command, settings, usual) as study:
        problem, interrupted = study.problem, False
        if expect is not None:
            gate.place_of(expect, problem)
        try:
            with _stoppable(), _showing_progress(study) as update:
                Runner(study, command).run(update)
        except KeyboardInterrupt:
            interrupted = True
        output.show(status := study.status())
    if interrupted:
        print("\nInterrupted. Run the same command to go on.", file=sys.stderr)
        raise Exit(130)
    gate.conclude(status, problem, expect, markdown)


def _new_problem(
    stated: Stated, commands: list[str] | None, learner: str | None, *, measured: bool
) -> "ab.Problem | None":
    """Return the problem, or None if none is stated and the study is to hold its own."""
    has_arms = stated.source is not None or stated.arms is not None
    if not (commands or has_arms or "factor" in stated.layout):
        if stated.layout or stated.blocks or stated.options or learner:
            raise InputError(
                "Flags that state the problem go with a SOURCE or --arms. To go on with a study, "
                "leave them out: it holds its own."
            )
        return None
    if measured:
        stated.options["minimize"] = True
    if not commands:
        return stated.problem()
    if has_arms or stated.layout:
        raise InputError(
            "Each --command is an option, so drop --arms, or the file and its options."
        )
    return stated.problem(commands, blocks=stated.blocks and split_names(stated.blocks, "--blocks"))


@contextlib.contextmanager
def _stoppable() -> Iterator[None]:
    """Take a request to terminate, or a lost terminal, as Ctrl-C."""
    with contextlib.ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            if (stop := getattr(signal, name, None)) and signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, signal.default_int_handler)
                stack.callback(signal.signal, stop, signal.SIG_DFL)
        yield


@contextlib.contextmanager
def _showing_progress(study: "ab.Study") -> Iterator[Callable[[], None]]:
    """Yield a function that shows the headline: live in a terminal, and now and then in a log."""
    if not sys.stderr.isatty():
        yield _every(_LOG_SECONDS, study, lambda line: print(line, file=sys.stderr))
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting.", refresh_per_second=2) as spinner:
        yield _every(_TERMINAL_SECONDS, study, lambda line: spinner.update(Text(line)))


def _every(seconds: float, study: "ab.Study", show: Callable[[str], None]) -> Callable[[], None]:

    due = time.monotonic() + seconds

    def update() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            show(printable(study.status().headline()))
            due = now + max(seconds, 20 * (time.monotonic() - now))

    return update
