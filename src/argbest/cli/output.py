"""How results are printed: JSON alone on standard output, and warnings on standard error."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from argbest.errors import InputError

if TYPE_CHECKING:
    from argbest.results import Result


@dataclass(frozen=True)
class Output:
    """Where a command's result goes."""

    as_json: bool

    def show(self, result: "Result") -> None:
        """Print the result, then its warnings."""
        from argbest.results import paragraph

        print(json.dumps(result.to_dict(), indent=2) if self.as_json else result, flush=True)
        for warning in getattr(result, "warnings", ()):
            print("\n" + paragraph(f"Warning: {warning}"), file=sys.stderr)


def write_file(path: Path, text: str) -> None:
    """Write a file that the user asked for."""
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def output_options(
    as_json: Annotated[bool, Option("--json", help="Print JSON, and nothing else.")] = False,
) -> Output:
    """Return where the result goes."""
    return Output(as_json)
