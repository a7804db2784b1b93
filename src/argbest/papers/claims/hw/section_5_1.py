"""Hanneke & Wang, section 5.1: the original coefficient does not characterise learnability."""

from collections.abc import Sequence
from fractions import Fraction

from argbest.core.problem import Problem
from argbest.measures import Dec, original_dec
from argbest.papers.claims.experiments import spikes, two_arms
from argbest.papers.claims.record import Record

STATEMENT = """Once its Hellinger constraint rules nothing out, as under arbitrary noise, Foster et
al.'s coefficient is 1/2 both for F1, all functions on two arms, which is learnable, and for F2, one
spike of height 1/2 among endless arms, which is not. Here F1 lies on a grid and F2 has K arms."""

_VACUOUS = Fraction(3, 2)  # No squared Hellinger distance is above 2.
_ARMS = (2, 4, 8, 16)


def run(record: Record) -> None:
    first = Problem(two_arms(4), eps=0, noise="bernoulli")
    seconds = [Problem(spikes(arms, 0.5), eps=0, noise="bernoulli") for arms in _ARMS]
    radii, problems = (_VACUOUS, Fraction(1, 2)), [first, *seconds]
    wide, narrow = ([original_dec(p, radius=r, center="mean") for p in problems] for r in radii)
    names = ["F1", *(f"F2, K = {arms}" for arms in _ARMS)]
    record.figures(
        "The original coefficient at the mean row, for Bernoulli rewards",
        ["class", "no constraint", "radius 1/2"],
        zip(names, _values(wide), _values(narrow), strict=True),
    )
    record.check("Without the constraint, F1 has 1/2.", wide[0].exact == Fraction(1, 2))
    record.check(
        "Without it, F2 has (1 - 1/K)/2, which tends to 1/2.",
        _values(wide[1:]) == [Fraction(arms - 1, 2 * arms) for arms in _ARMS],
    )
    record.check(
        "The agreement needs the constraint to be vacuous: at radius 1/2 and this centre, F1 has "
        "fallen to 1/4 or less, while F2 on 16 arms is above 0.45.",
        narrow[0].upper <= Fraction(1, 4) and narrow[-1].lower > 0.45,
    )
    record.check(
        "Every value's certificate checks.",
        all(d.check(p) for row in (wide, narrow) for d, p in zip(row, problems, strict=True)),
    )


def _values(results: Sequence[Dec]) -> list[Fraction | None]:
    return [result.exact for result in results]
