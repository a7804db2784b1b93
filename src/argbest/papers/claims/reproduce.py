"""Find the claims, and run them.

The file `hw/theorem_3.py` is the claim "hw-theorem-3". It holds `STATEMENT`, the claim in our
words, and `run(record)`, its experiment. It may list the other results that it `COVERS`, and set
`NEEDS_SAT`. A file whose name starts with "_" is shared code.
"""

import importlib
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from argbest.engine.seeds import to_seed
from argbest.errors import ArgbestError, InputError, import_extra, listed, unknown
from argbest.papers.claims.record import Claim, Record
from argbest.results import WIDTH, Result, columns, paragraph

CAVEAT = "A finite experiment illustrates a theorem, and does not prove it."

_log = logging.getLogger("argbest")


@dataclass(frozen=True)
class Reproduction(Result):
    """The claims that were run, each with its status and the figures behind it.

    Attributes:
        claims: Each has its `name`, `status`, `statement`, `figures`, `checks` and `plots`.
        seed: The seed that repeats it.
        caveat: What such tests can and cannot show.
    """

    claims: list[Claim]
    seed: int
    caveat: str = CAVEAT

    @property
    def failed(self) -> list[str]:
        """The names of the claims that fail."""
        return [claim.name for claim in self.claims if claim.status == "fails"]

    def __str__(self) -> str:
        parts = [str(claim) for claim in self.claims]
        if len(parts) > 1:
            statuses = [(claim.name, claim.status) for claim in self.claims]
            parts.append(columns(["claim", "status"], statuses, align="<<"))
        return f"\n\n{'-' * WIDTH}\n".join(parts) + f"\n\n{paragraph(self.caveat)}"


def reproduce(*names: str, seed: int = 0) -> Reproduction:
    """Put the papers' claims to the test.

    Args:
        *names: Claims, such as "hw-theorem-3"; by default all. "hw" or "bpds" alone names all those
            of that paper.
        seed: Of the simulations.

    Examples:
        >>> reproduce("hw-example-3").claims[0].status
        'holds'
    """
    seed, claims = to_seed(seed), []
    chosen = _choose(names)
    _require_solver(chosen)
    for place, name in enumerate(chosen, 1):
        _log.info("Running %s (%d of %d).", name, place, len(chosen))
        experiment, record = _load(name), Record(seed)
        experiment.run(record)
        claims.append(record.conclude(name, experiment.STATEMENT))
    return Reproduction(claims, seed)


def statements(*names: str) -> dict[str, str]:
    """Return the claims in our words, by name, without running them."""
    return {name: " ".join(_load(name).STATEMENT.split()) for name in _choose(names)}


def _choose(names: tuple[str, ...]) -> list[str]:
    known, chosen = sorted(_modules(), key=_natural_order), []
    for name in names:
        wanted = str(name).strip().lower()
        found = [each for each in known if wanted in (each, each.partition("-")[0])]
        if not found:
            for each in known:
                if wanted in getattr(_load(each), "COVERS", ()):
                    raise InputError(f"{wanted} is tested as part of {each}. Name that claim.")
            raise unknown("claim", name, known)
        chosen += found
    return list(dict.fromkeys(chosen)) or known


def _require_solver(names: list[str]) -> None:
    """Refuse before any claim has run, so that no results are lost."""
    if needing := [name for name in names if getattr(_load(name), "NEEDS_SAT", False)]:
        try:
            import_extra("pysat.solvers", "sat")
        except ArgbestError as error:
            advice = f"Or name other claims than {listed(needing)}, as in: `reproduce('hw')`"
            raise ArgbestError(f"{error}\n{advice}") from None


def _modules() -> dict[str, str]:
    return {
        f"{path.parent.name}-{path.stem}".replace("_", "-"): f"{path.parent.name}.{path.stem}"
        for path in Path(__file__).parent.glob("*/[!_]*.py")
    }


def _load(name: str) -> Any:
    return importlib.import_module(f"{__package__}.{_modules()[name]}")


def _natural_order(name: str) -> list[Any]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
