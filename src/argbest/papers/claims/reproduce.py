"""Find the claims, and run them.

A public function `theorem_3(record)` in any module of `hw/` is the claim "hw-theorem-3". Its
docstring is the claim in our words, and its body is the experiment.
"""

import functools
import importlib
import inspect
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from argbest.engine.seeds import to_seed
from argbest.errors import ArgbestError, InputError, import_extra, listed, unknown
from argbest.papers.claims.record import Claim, Record
from argbest.results import WIDTH, Result, columns, paragraph

CAVEAT = "A finite experiment illustrates a theorem, and does not prove it."

_COVERS = {  # The other results that a claim tests.
    "hw-theorem-2": ["hw-algorithm-1"],
    "hw-theorem-9": ["hw-algorithm-2"],
    "hw-theorem-16": ["hw-algorithm-3"],
    "hw-corollary-13": ["hw-corollary-11", "hw-remark-4", "hw-remark-12"],
    "bpds-theorem-9": ["bpds-lemma-11", "bpds-lemma-18"],
    "bpds-theorem-14": ["bpds-lemma-19", "bpds-lemma-20"],
    "bpds-theorem-17": ["bpds-lemma-25", "bpds-lemma-26", "bpds-lemma-29"],
    "bpds-theorem-22": ["bpds-proposition-23", "bpds-lemma-24"],
}
_NEED_SAT = ("bpds-theorem-9", "bpds-remark-10")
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

    def body(self) -> str:
        """Return the summary alone, since the command line prints each claim as it finishes."""
        statuses = [(claim.name, claim.status) for claim in self.claims]
        table = columns(["claim", "status"], statuses, align="<<")
        return f"{table}\n\n" * (len(statuses) > 1) + paragraph(self.caveat)

    def __str__(self) -> str:
        return "\n".join([*map(ruled, self.claims), self.body()])


def ruled(claim: Claim) -> str:
    """Return a claim's text, with a line that parts it from what follows."""
    return f"{claim}\n\n{'-' * WIDTH}"


def reproduce(
    *names: str, seed: int = 0, on_claim: Callable[[Claim], object] | None = None
) -> Reproduction:
    """Put the papers' claims to the test.

    An error rate passes unless it is too high to be a fluke of one in 100,000, and each experiment
    has enough runs that twice delta would fail. A gap in a proof, in a claim's `gaps`, does not
    change its status. Two claims of "bpds" need the extra `sat`.

    Args:
        *names: Claims, such as "hw-theorem-3"; by default all. "hw" or "bpds" alone names all those
            of that paper.
        seed: Of the simulations.
        on_claim: A function, such as `print`, that is given each claim as soon as it finishes.

    Examples:
        >>> reproduce("hw-example-3").claims[0].status
        'holds'
    """
    seed, claims, chosen = to_seed(seed), [], statements(*names)
    _require_solver([name for name in chosen if name in _NEED_SAT])
    for place, (name, statement) in enumerate(chosen.items(), 1):
        _log.info("Running %s (%d of %d).", name, place, len(chosen))
        experiments()[name](record := Record(seed))
        claims.append(record.conclude(name, statement))
        if on_claim is not None:
            on_claim(claims[-1])
    return Reproduction(claims, seed)


def statements(*names: str) -> dict[str, str]:
    """Return the claims in our words, by name, without running them."""
    known, chosen = sorted(experiments(), key=_natural_order), []
    for name in names:
        wanted = str(name).strip().lower()
        for each, covered in _COVERS.items():
            if wanted in covered:
                raise InputError(f"{wanted} is tested as part of {each}. Name that claim.")
        if not (found := [each for each in known if wanted in (each, each.partition("-")[0])]):
            raise unknown("claim", name, known)
        chosen += found
    return {name: " ".join((experiments()[name].__doc__ or "").split()) for name in chosen or known}


@functools.cache
def experiments() -> dict[str, Callable[[Record], None]]:
    """Return every claim's experiment, by name."""
    found: dict[str, Callable[[Record], None]] = {}
    for path in Path(__file__).parent.glob("*/[!_]*.py"):
        module = importlib.import_module(f"{__package__}.{path.parent.name}.{path.stem}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                found[f"{path.parent.name}-{name}".replace("_", "-")] = function
    return found


def _require_solver(needing: list[str]) -> None:
    """Refuse before any claim has run, so that no results are lost."""
    if needing:
        try:
            import_extra("pysat.solvers", "sat")
        except ArgbestError as error:
            advice = f"Or name other claims than {listed(needing)}, as in: `reproduce('hw')`"
            raise ArgbestError(f"{error}\n{advice}") from None


def _natural_order(name: str) -> list[Any]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
