"""argbest run"""

import signal
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option
from typer.core import TyperCommand

from argbest.cli import gate
from argbest.cli import study as shared
from argbest.cli.groups import using
from argbest.cli.listing import split_names
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Budget, make_problem, problem_options, with_outcomes
from argbest.cli.source import (
    ArmList,
    BlockList,
    OptionalSource,
    layout_options,
    load_source_or_arms,
)
from argbest.errors import InputError

if TYPE_CHECKING:
    from argbest.studies.running.runner import Runner
    from argbest.studies.study import Study


class _WithCommand(TyperCommand):
    """Sets aside the words after --, which would otherwise be taken for a SOURCE."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND {arm} {block}"]


SETTINGS: dict[str, Any] = {"cls": _WithCommand}


@using(options=problem_options, layout=layout_options, output=output_options)
def run(
    context: Context,
    where: shared.Where,
    options: dict[str, Any],
    layout: dict[str, Any],
    output: Output,
    source: OptionalSource = None,
    wall_time: Annotated[
        bool, Option("--wall-time", help="The reward is the seconds taken, and less is better.")
    ] = False,
    commands: Annotated[
        list[str] | None,
        Option(
            "--command",
            metavar="'WORDS'",
            help="A whole command as an arm. Repeat it, in place of --arms and the words after --.",
        ),
    ] = None,
    warmup: Annotated[
        int, Option(metavar="N", help="Run each arm so often, uncounted, before its first trial.")
    ] = 0,
    cutoff: Annotated[
        str | None,
        Option(
            metavar="FACTOR",
            help="With --wall-time and --median, stop a trial at this multiple of the best arm's "
            "time; 0 stops none [default: 2].",
        ),
    ] = None,
    expect: gate.Expect = None,
    reward_key: Annotated[
        str | None,
        Option(metavar="KEY", help="The reward is this key of the JSON printed, such as test.f1."),
    ] = None,
    reward_pattern: Annotated[
        str | None,
        Option(metavar="REGEX", help="The reward is the last match, or its group: 'loss=(\\S+)'."),
    ] = None,
    jobs: Annotated[int, Option("--jobs", "-j", metavar="N", help="Trials run at once.")] = 1,
    timeout: Annotated[
        str | None, Option(metavar="SECONDS", help="Kill a trial after this long; it has failed.")
    ] = None,
    max_failures: Annotated[
        int, Option(metavar="N", help="Stop after this many failed trials in a row.")
    ] = 10,
    take_over: Annotated[
        bool, Option("--take-over", help="Also run the trials that other runs hold.")
    ] = False,
    arms: ArmList = None,
    blocks: BlockList = None,
    budget: Budget = None,
    worst: shared.Worst = None,
    learner: shared.Learner = None,
    seed: shared.FreshSeed = None,
) -> None:
    """Run COMMAND for each trial until the study is over. Its last line of output is the reward.

    {arm} stands for the arm's name, and {args} for that name split into several words. With
    factors, each one's name in braces stands for its level.

    With a SOURCE, --arms or --command, the study is started if it does not exist. After Ctrl-C,
    the same command line goes on from where it stopped.
    """
    from argbest.studies.running.command import ARGS, Command
    from argbest.studies.running.launch import launch
    from argbest.studies.running.runner import Limits, Runner

    command = Command.checked(
        context.meta["command"] or [ARGS] * bool(commands),
        wall_time=wall_time,
        timeout=timeout,
        reward_key=reward_key,
        reward_pattern=reward_pattern,
        warmup=warmup,
        cutoff=cutoff,
    )
    limits = Limits.checked(jobs, max_failures)
    problem = None
    stated = options | {"minimize": True} if wall_time else options
    if commands:
        if source is not None or arms is not None or layout:
            raise InputError(
                "Each --command is an arm, so drop --arms, or the file and its options."
            )
        paired = None if blocks is None else split_names(blocks, "--blocks")
        problem = make_problem(commands, stated, blocks=paired)
    elif source is not None or arms is not None or "factor" in layout:
        problem = make_problem(
            load_source_or_arms(source, arms, blocks, with_outcomes(layout, stated)), stated
        )
    elif layout or blocks or learner or options != problem_options():
        raise InputError(
            "Options that state the problem go with a SOURCE or --arms. To go on with a study, "
            "leave them out: it holds its own."
        )
    settings = {"learner": learner, "budget": budget, "worst": worst, "seed": seed}
    usual = None if expect is None or problem is None else gate.favouring(expect, problem)
    with launch(where, problem, command, settings, usual) as study:
        problem = study.problem
        if expect is not None:
            gate.place_of(expect, problem)
        interrupted = _drive(Runner(study, command, limits, take_over=take_over), study)
        output.show(status := study.status())
    if interrupted:
        print("\nInterrupted. Run the same command to go on.", file=sys.stderr)
        raise Exit(130)
    if expect is not None:
        gate.require(expect, status, problem)


def _drive(runner: "Runner", study: "Study") -> bool:
    """Run with a line of progress, and return whether it was interrupted."""
    from argbest.studies.running.progress import showing_progress

    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    caught = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in caught:
        signal.signal(stop, signal.default_int_handler)
    try:
        with showing_progress(study) as update:
            runner.run(update)
    except KeyboardInterrupt:
        return True
    finally:
        for stop in caught:
            signal.signal(stop, signal.SIG_DFL)
    return False
