"""The SOURCE argument, and the options that say how its file is laid out."""

from typing import Annotated, Any

from typer import Argument, Option

from argbest.errors import InputError

Source = Annotated[str, Argument(metavar="SOURCE", help="A file, or gallery:NAME,key=value,...")]


def layout_options(
    scenario: Annotated[
        str | None, Option(metavar="COLS", help="Long file: the columns that name the scenario.")
    ] = None,
    arm: Annotated[
        str | None, Option(metavar="COLS", help="Long file: the columns that name the arm.")
    ] = None,
    value: Annotated[
        str | None, Option(metavar="COL", help="Long file: the reward's column.")
    ] = None,
    features: Annotated[
        str | None, Option(metavar="COLS", help="Long file: the arms' numeric features.")
    ] = None,
    block: Annotated[
        str | None, Option(metavar="COL", help="Long file: the block of paired trials.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLS", help="Scenarios alike in these are held out together.")
    ] = None,
) -> dict[str, Any]:
    """Return the arguments of `read_table` that were given."""
    return {name: option for name, option in locals().items() if option is not None}


def load_source(source: str, layout: dict[str, Any]) -> Any:
    """Return the class that a SOURCE names."""
    if source.startswith("gallery:"):
        from argbest import gallery

        if layout:
            raise InputError(f"--{next(iter(layout))} describes a file, and {source} is none.")
        return gallery.load(source)
    from argbest.files import read_table

    return read_table(source, **layout)
