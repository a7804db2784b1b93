"""`argbest predict`."""

from typing import Annotated, Any

from typer import Option

from argbest.cli.groups import using
from argbest.cli.output import Output, output_options
from argbest.cli.source import dialect_options
from argbest.cli.study import Where


@using(dialect=dialect_options, output=output_options)
def predict(
    where: Where,
    dialect: dict[str, Any],
    output: Output,
    arm: Annotated[
        list[str] | None,
        Option(metavar="SETTING", help="A setting, such as temp=90,base=KOAc. May be repeated."),
    ] = None,
    file: Annotated[
        str | None,
        Option("--file", metavar="FILE", help="Settings, one a line, with a column per factor."),
    ] = None,
) -> None:
    """Predict the results at chosen settings of a study's factors."""
    from argbest.studies.study import Study

    with Study.open(where) as study:
        output.show(study.predict(arm or (), file=file, **dialect))
