"""The planned split of the trials between the arms, and what to say if the counts are off it.

The counts are held to the split that the user stated, or else to the shares that a study issued.
With neither, and a control, they are held to an even split if the smallest arm has over 60% of the
largest one's trials. A small holdout beside two larger arms is left out of that check. A split that
starts far from even is taken for a ramp, and only its last stage must be even.

A study takes a split with `start`, `tell` or `amend`, and then issues those shares. With `tell` it
holds from the period that is told. With `amend` it holds for all periods, unless it names one.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Floats
from argbest.core.problem import Problem
from argbest.errors import InputError, about, listed, unknown
from argbest.exact import to_float
from argbest.inference.sample_ratio import mismatch
from argbest.results import counted

Split = dict[str, dict[str, float]]
"""Each arm's share, by the period from which it holds."""
GivenSplit = str | Mapping[Any, Any] | Iterable[str | Mapping[Any, Any]]

FROM_START = ""

_STAGE = re.compile(r"(.*?)(?:@([^=]*))?", re.DOTALL)
_SHARE = re.compile(r"\s*(.+?)\s*=\s*([^,=]+?)\s*%?\s*(?:,|$)")


def read_split(given: GivenSplit | None, arms: Sequence[Any]) -> Split:
    """Read "old=90,new=10" or a mapping, or a list with stages such as "old=50,new=50@day 4"."""
    stages = given if isinstance(given, list | tuple) else [] if given is None else [given]
    with about("split"):
        split = dict(_stage(stage, [*map(str, arms)]) for stage in stages)
    if len(split) < len(stages):
        raise InputError(
            "Two splits start together. End each later one with its first period, as in "
            "`split='old=50,new=50@2026-03-05'`."
        )
    return split


def _stage(stage: Any, names: list[str]) -> tuple[str, dict[str, float]]:
    start = FROM_START
    if isinstance(stage, Mapping):
        pairs = [(str(arm), share) for arm, share in stage.items()]
    else:
        text, start = _STAGE.fullmatch(str(stage)).groups(FROM_START)  # type: ignore[union-attr]
        pairs = [] if _SHARE.sub("", text) else _SHARE.findall(text)
    shares = {arm: to_float(share, f"The share of {arm!r}") for arm, share in pairs}
    if not shares or len(shares) < len(pairs):
        raise InputError(f"Give each option's share once, as in 'old=50,new=50', not {stage!r}.")
    for arm in (arm for arm in shares if arm not in names):
        raise unknown("option", arm, names)
    if lacking := [name for name in names if name not in shares]:
        raise InputError(f"`split=` gives no share to {listed(lacking)}. Give each option one.")
    if min(shares.values()) < 0 or not (total := sum(shares.values())):
        raise InputError("The shares of `split=` must be 0 or more, and not all 0.")
    return start.strip(), {arm: share / total for arm, share in shares.items()}


def planned_shares(splits: Iterable[Split], arms: Sequence[Any], periods: Sequence[str]) -> Floats:
    """Return the shares by arm and period, with 0 for no plan. A later split replaces others."""
    planned = np.zeros((len(arms), len(periods)))
    places = {period: place for place, period in enumerate(periods)} | {FROM_START: 0}
    for split in splits:
        for start in sorted((each for each in split if each in places), key=places.__getitem__):
            planned[:, places[start] :] = [[split[start].get(str(arm), 0.0)] for arm in arms]
    return planned


def counts_of(totals: Iterable[Sequence[Any]], arms: int, periods: int) -> Floats:
    """Lay out totals' trials by arm and period."""
    counts = np.zeros((arms, periods))
    for arm, period, trials, *_ in totals:
        counts[arm, period] = trials
    return counts


def stated_faults(
    problem: Problem, counts: Floats, split: Split, periods: Sequence[str]
) -> list[str]:
    """Check finished counts, among whose periods each stage of the split must start."""
    for start in split.keys() - {FROM_START, *periods}:
        with about("split"):
            raise unknown("period", start, filter(None, periods))
    return split_faults(problem, counts, planned_shares([split], problem.arms, periods), periods)


def split_faults(
    problem: Problem, counts: Floats, planned: Floats, periods: Sequence[str]
) -> list[str]:
    """Say so if the counts, by arm and period, are clearly off the plan."""
    if not (found := mismatch(counts, planned, expects_even=problem.question.control is not None)):
        return []
    total, first, last = found.counts.sum(), periods[found.periods[0]], periods[found.periods[-1]]
    shares = zip(found.arms, found.counts / total, found.shares, strict=True)
    got = listed(
        f"{problem.arms[arm]} got {share:.1%}" + f" ({due:.1%} was planned)" * int(found.is_planned)
        for arm, share, due in shares
    )
    when = f" in period {first}" if first == last else f" from period {first} to {last}"
    guess = ", which is near even, yet clearly off it" * (not found.is_planned)
    return [
        f"Sample ratio mismatch: of {counted(int(total), 'trial')}{when * (len(periods) > 1)}, "
        f"{got}{guess}. If trials were lost or misassigned, the comparison is biased, so find the "
        "cause. If this split was planned, state it with `split=`."
    ]
