"""Say what `tell --correct` changed."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from argbest.errors import listed
from argbest.results import printable

if TYPE_CHECKING:
    from argbest.studies.study import Study


@contextmanager
def naming_changes(study: "Study", correct: bool) -> Iterator[None]:
    """Name each value that the block replaces, since a sheet may hold edits that nobody meant."""
    before = _values(study) if correct else {}
    yield
    if correct:
        after = _values(study)
        pairs = ((name, old, after.get(name, "nothing")) for name, old in before.items())
        changes = [f"{name[0]} from {old} to {new}" for name, old, new in pairs if old != new]
        said = f"Corrected {listed(changes, 20)}." if changes else "No earlier entry was changed."
        logging.getLogger("argbest").info("%s", printable(said))


def _values(study: "Study") -> dict[tuple[str, int], Any]:
    """Return what has been entered, under its name and the number of times that name has come."""
    values, seen = {}, Counter[str]()
    for line in study.trials():
        trial, arm, kind, _ = map(line.pop, ("id", "arm", "outcome", "evidence"))
        places = {key: line.pop(key, None) for key in ("block", "period")}
        where = "".join(f" in {key} {own}" for key, own in places.items() if own is not None)
        entry = f"trial {trial}" if trial else f"{arm}{where}"
        seen[entry] += 1
        if kind in ("failed", "abandoned") or (kind, line["reward"]) == ("earlier", None):
            line["reward"] = "abandoned" if kind == "abandoned" else "failed"
        for column, value in line.items():
            name = entry if column == "reward" else f"the {column} of {entry}"
            if value is not None:
                values[name, seen[entry]] = f"{value:.12g}" if isinstance(value, float) else value
    return values
