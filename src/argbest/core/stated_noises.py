"""Each outcome's noise, from what the user stated by name or for all."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argbest.core.arms import Arms, Floats
from argbest.core.implicit import ImplicitClass
from argbest.core.limit import Limit, column_in, limit_texts
from argbest.core.noise import EstimatedNoise, Noise, to_noise
from argbest.core.noise.unknown import AnyNoise
from argbest.core.objective import Objective, read_objectives
from argbest.core.outcome import REST, REWARD, read_noises
from argbest.core.setting import Setting, table_of
from argbest.errors import InputError, unknown

_FEWEST_REPEATS = 10  # For estimating the noise, unless every cell has one.
_FEWEST_ALIKE = 8  # Repeats of the arms' values, before a column is taken as exact.
_NEED_A_SIZE = ("history", "table", "lipschitz", "unimodal")  # Unused if the noise has none.


def stated_noises(noise: Any, source: Any, objective: Any, limit: Any) -> dict[str, Any]:
    """Return the noises by outcome. A price among noisy results is exact, unless it is given one.

    A bell-shaped noise for the rest is not meant for it, since that would never repeat a value.
    """
    stated, table = read_noises(noise), table_of(source)
    if table is None or table.replicates is None or not (aims := read_objectives(objective)):
        return stated
    if to_noise(stated.get(REST, "gaussian")).shape != "normal":
        return stated
    names = [*(each.name for each in aims), *map(column_in, limit_texts(limit))]
    lines = {name: table.outcome_lines.get(name) for name in names}
    lines[REWARD] = table.replicates.value
    fixed = {k: _is_fixed(table.replicates.arm, v) for k, v in lines.items() if v is not None}
    exact = {name: "none" for name in fixed if fixed[name] and not all(fixed.values())}
    return exact | stated


def _is_fixed(arms: Any, line: Floats) -> bool:
    """Tell whether each arm repeats one value. Not if all share it, or it is a yes or a no."""
    pairs = np.column_stack([arms, line])[~np.isnan(line)]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    repeats = np.array_equal(pairs[:, 0], np.unique(arms)) and counts.min() > 1
    varies = repeats and np.ptp(pairs[:, 1]) > 0 and not np.isin(pairs[:, 1], (0, 1)).all()
    return bool(varies and (counts - 1).sum() >= _FEWEST_ALIKE)


def reward_noise(problem: Setting, stated: Mapping[str, Any], reward: str, assume: Any) -> Noise:
    """Return the noise of the outcome of this name. If none is stated, replicates may show it."""
    noise = next((stated[key] for key in (reward, REWARD, REST) if key in stated), None)
    if noise is None or isinstance(noise, AnyNoise):
        return AnyNoise() if problem.median else _estimated_noise(problem.source, reward, assume)
    return to_noise(noise)


def other_noises(
    problem: Setting,
    stated: Mapping[str, Any],
    reward: str,
    objectives: Sequence[Objective],
    limits: Sequence[Limit],
) -> dict[str, Noise]:
    """Return the noise of each measured objective, and each outcome that a limit is on."""
    measured = [each.name for each in objectives if not each.is_known]
    measured += [limit.column for limit in limits]
    names = dict.fromkeys([reward, *measured])
    known = {limit.column for limit in problem.source.filters}
    known |= {factor.name for factor in (problem.factors.factors if problem.factors else ())}
    for name in (each.name for each in objectives if each.is_known):
        if not to_noise(stated.get(name, "none")).is_exact:
            raise InputError(f"The values of {name} are known beforehand, and have no noise.")
        known.add(name)
    for name in sorted(stated.keys() - {REST, REWARD, *names, *known}):
        raise unknown("outcome", name, names)
    usual = stated.get(REST, None if stated or objectives else problem.noise)
    found = {name: stated.get(name, usual) for name in measured}
    found |= {reward: problem.noise} if objectives else {}
    for name in (name for name, noise in found.items() if noise is None):
        raise InputError(
            f"Say how noisy {name} is too, as in `noise={f'{name}=gaussian'!r}`, or "
            f"`noise={f'{name}=none'!r}` if it is exact."
        )
    return {name: to_noise(noise) for name, noise in found.items()}


def _estimated_noise(source: Arms | ImplicitClass, reward: str, assume: Any) -> Noise:
    """Pool the variance of the replicates about their cells' means."""
    why = ""
    if (table := table_of(source)) is not None and (lines := table.replicates) is not None:
        cells = lines.scenario * len(table.arms) + lines.arm
        freedom = len(cells) - len(np.unique(cells))
        squares = float(np.sum((lines.value - table.means.ravel()[cells]) ** 2))
        if not (freedom and squares > 1e-24 * float(np.sum(lines.value**2))):
            why = ", since no replicates differ that could show it"
        elif freedom < min(_FEWEST_REPEATS, len(cells) - freedom):
            why = f", since only {freedom} of the lines repeat a cell, too few to show it"
        else:
            return EstimatedNoise((squares / freedom) ** 0.5)
    kind = str(assume or "nothing").partition(":")[0].strip().lower()
    if kind in _NEED_A_SIZE:
        raise InputError(
            f"Say how noisy a trial is{why}: `noise='gaussian:SD'`, where SD is the standard "
            "deviation of repeated trials, or else none, bernoulli or bounded:LO:HI."
        )
    raise InputError(
        f"Say how noisy a trial is{why}: "
        "`noise='none'`, bernoulli, bounded:LO:HI, gaussian:SD, gaussian, variance:V or unknown."
        + " Or compare medians, which needs none: `median=True`."
        * (reward == REWARD and kind == "nothing")
    )
