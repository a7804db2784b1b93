"""argbest amend"""

from typing import Annotated, Any

from typer import Option

from argbest.cli.factors import described
from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.problem import Budget
from argbest.cli.study import Where, Worst
from argbest.errors import InputError


@using(output=output_options)
def amend(
    where: Where,
    output: Output,
    assume: Annotated[
        str | None, Option(help="nothing: give up the assumption, and go on with every result.")
    ] = None,
    over: Annotated[
        str | None,
        Option(metavar="blocks", help="Ask about these very blocks, and go on with every score."),
    ] = None,
    eps: Annotated[str | None, Option(metavar="NUMBER", help="A new eps.")] = None,
    noise: Annotated[
        list[str] | None,
        Option(metavar="NOISE", help="A new noise. The results so far then serve as a guide."),
    ] = None,
    add_arm: Annotated[list[str] | None, Option(metavar="ARM", help="Add an arm.")] = None,
    drop_arm: Annotated[list[str] | None, Option(metavar="ARM", help="Drop an arm.")] = None,
    add_level: Annotated[
        list[str] | None, Option(metavar="FACTOR=LEVEL", help="Add a level of a factor.")
    ] = None,
    drop_level: Annotated[
        list[str] | None, Option(metavar="FACTOR=LEVEL", help="Drop a level of a factor.")
    ] = None,
    describe: Annotated[
        list[str] | None,
        Option(metavar="FACTOR=FILE", help="The descriptors of a new level, on a line of a file."),
    ] = None,
    cost: Annotated[
        str | None, Option(metavar="NUMBER", help="What a trial of a new arm costs.")
    ] = None,
    budget: Budget = None,
    worst: Worst = None,
) -> None:
    """Change a study, and keep its results."""
    from argbest.studies.study import Study

    changes: dict[str, Any] = {"assume": assume, "over": over, "budget": budget, "worst": worst}
    changes |= {"eps": eps, "add_arm": add_arm, "drop_arm": drop_arm}
    changes |= {"add_level": add_level, "drop_level": drop_level}
    changes["noise"] = noise[0] if noise and len(noise) == 1 else noise or None
    if all(change in (None, []) for change in changes.values()):
        raise InputError(
            "Say what to change: --add-arm, --drop-arm, --add-level, --drop-level, --eps, --noise, "
            "--assume nothing, --over blocks, --budget or --worst."
        )
    with Study.open(where) as study:
        if describe:
            changes["add_level"] = described(add_level or [], describe)
        study.amend(cost=cost, **changes)
        output.show(study.status())
