"""Long lists that a study stores by their rule: names that count upwards, and a random order."""

import re
from typing import Any

import numpy as np

LONG = 10_000
_NUMBERED = re.compile(r"(.{0,100}?)([0-9]{1,18})")


def shuffled(count: int, met: int, seed: int) -> list[int]:
    """Return the first `met` places, and then the rest in a random order.

    NumPy promises the same raw bits in every version, which it does not for its own shuffles.
    """
    draws = np.random.PCG64([seed, count]).random_raw(count - met)
    return [*range(met), *(met + np.argsort(draws, kind="stable")).tolist()]


def as_rule(names: Any) -> Any:
    """Return the rule of a long list that counts upwards, and anything else as it is."""
    if len(names or ()) <= LONG or not (found := _NUMBERED.fullmatch(str(names[0]))):
        return names
    rule: dict[str, Any] = {"first": int(found[2]), "count": len(names)}
    if isinstance(names[0], str):
        rule |= {"prefix": found[1], "digits": len(found[2])}
    return rule if len(set(map(type, names))) == 1 and by_rule(rule) == names else names


def by_rule(rule: dict[str, Any]) -> list[Any]:
    """Return the names that a rule stands for."""
    numbers = range(rule["first"], rule["first"] + rule["count"])
    if "prefix" not in rule:
        return list(numbers)
    prefix, digits = rule["prefix"], rule["digits"]
    return [prefix + str(number).zfill(digits) for number in numbers]
