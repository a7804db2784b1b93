"""The papers' classes that are tables, and the cheat code that any table can be given."""

from fractions import Fraction
from typing import Any

import numpy as np

from argbest.core.table import Table, check_size
from argbest.errors import InputError
from argbest.exact import Number, to_count, to_fraction


def needle(*, k: int = 8) -> Table:
    """Return the needle in a haystack: k scenarios, of which the i-th pays 1 on arm i, else 0.

    Args:
        k: The number of scenarios, and of arms.

    Examples:
        >>> needle(k=2).means.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
    k = to_count(k, "k")
    check_size(k, k)
    names = [f"arm{i + 1}" for i in range(k)]
    return Table(np.eye(k), arms=names, scenarios=names)


def tree(*, depth: int = 4, bucket: int = 1) -> Table:
    """Return a binary tree with `bucket` arms at each leaf, and one scenario per such arm.

    That arm pays 1. Its ancestors pay 1/3 where the path turns left and 2/3 where it turns right,
    and all else pays 0. The inner nodes come first, in heap order, then the buckets. This is the
    class of Hanneke & Wang's Theorems 7 and 8.

    Args:
        depth: The tree has 2^depth leaves.
        bucket: The number of arms at each leaf.

    Examples:
        >>> tree(depth=2, bucket=3).shape
        (12, 15)
    """
    depth, bucket = to_count(depth, "depth", least=0, most=60), to_count(bucket, "bucket")
    inner, rows = 2**depth - 1, 2**depth * bucket
    check_size(rows, inner + rows)
    means = np.zeros((rows, inner + rows))
    row = np.arange(rows)
    means[row, inner + row] = 1.0
    node = row // bucket + inner + 1  # Numbered from 1, so that a node's parent is node // 2.
    for _ in range(depth):
        means[row, node // 2 - 1] = np.where(node % 2, 2 / 3, 1 / 3)
        node //= 2
    leaves = [f"leaf{i // bucket + 1}" + f".{i % bucket + 1}" * (bucket > 1) for i in range(rows)]
    return Table(means, arms=[f"node{i + 1}" for i in range(inner)] + leaves, scenarios=leaves)


def breadcrumbs(*, depth: int = 3, gap: Number = 0.25) -> Table:
    """Return a binary tree of arms, with one scenario per leaf.

    That leaf pays 1, and the other leaves 0. Its ancestors below the root pay 0, and all other
    inner nodes 1 - gap. The inner nodes come first, in heap order, then the leaves. This is the
    class of Brukhim et al.'s Theorem 22.

    Args:
        depth: The tree has 2^depth leaves.
        gap: How far below 1 the inner nodes off the path pay, between 0 and 1.

    Examples:
        >>> breadcrumbs(depth=2).shape
        (4, 7)
    """
    depth, shortfall = to_count(depth, "depth", most=60), to_fraction(gap, "gap")
    if not 0 < shortfall < 1:
        raise InputError(f"The breadcrumbs need a gap between 0 and 1, not {gap}.")
    inner, rows = 2**depth - 1, 2**depth
    check_size(rows, inner + rows)
    means = np.zeros((rows, inner + rows))
    means[:, :inner] = float(1 - shortfall)
    row = np.arange(rows)
    means[row, inner + row] = 1.0
    for height in range(1, depth):
        means[row, ((rows + row) >> height) - 1] = 0.0
    leaves = [f"leaf{i + 1}" for i in range(rows)]
    return Table(means, arms=[f"node{i + 1}" for i in range(inner)] + leaves, scenarios=leaves)


def informative(*, k: int = 16) -> Table:
    """Return k scenarios. Scenario i pays i/(4k) on arm 0, 1 on arm i, and 1/2 elsewhere.

    This is the class of Brukhim et al.'s Theorem 14.

    Args:
        k: The number of scenarios.

    Examples:
        >>> informative(k=2).means.tolist()
        [[0.125, 1.0, 0.5], [0.25, 0.5, 1.0]]
    """
    k = to_count(k, "k")
    check_size(k, k + 1)
    index = np.arange(1, k + 1)
    means = np.full((k, k + 1), 0.5)
    means[:, 0] = index / (4 * k)
    means[index - 1, index] = 1.0
    names = [f"arm{i}" for i in range(k + 1)]
    return Table(means, arms=names, scenarios=names[1:])


def lock(*, k: int = 2, eps1: Number = 0.1, eps2: Number = 0.04) -> Table:
    """Return k scenarios whose lock arms, paying 1/2 ± eps1, spell the best main arm.

    Main arm i pays 1 in scenario i and 1 - eps2 otherwise. The lock arms come first and hold
    i - 1 in binary, the highest digit first. This is the lock of Brukhim et al.'s Theorem 17.

    Args:
        k: The number of scenarios, and of main arms.
        eps1: How far the lock arms pay from 1/2.
        eps2: How far a wrong main arm falls short.

    Examples:
        >>> lock(k=4).shape
        (4, 6)
    """
    k = to_count(k, "k", least=2)
    step, gap, half = to_fraction(eps1, "eps1"), to_fraction(eps2, "eps2"), Fraction(1, 2)
    if not (0 < step <= half and 0 < gap <= 1):
        raise InputError("The lock needs 0 < eps1 <= 1/2 and 0 < eps2 <= 1.")
    bits = (k - 1).bit_length()
    check_size(k, bits + k)
    row = np.arange(k)
    means = np.full((k, bits + k), float(1 - gap))
    digits = row[:, None] >> np.arange(bits)[::-1] & 1
    means[:, :bits] = np.where(digits, float(half + step), float(half - step))
    means[row, bits + row] = 1.0
    main = [f"main{i + 1}" for i in range(k)]
    return Table(means, arms=[f"lock{i + 1}" for i in range(bits)] + main, scenarios=main)


def with_cheat_code(table: Table, *, minimize: bool = False) -> Table:
    """Append an arm whose reward names the scenario's best arm, so one exact query suffices.

    The other arms are untouched, so no dimension of finite character falls. The codes are evenly
    spaced between the table's worst cell and the worst of the rows' bests, so no best changes.
    This is the transform behind Brukhim et al.'s Theorem 4.

    Args:
        table: A table with no holes.
        minimize: Smaller means are better.

    Examples:
        >>> with_cheat_code(gallery.needle(k=4)).shape
        (4, 5)
    """
    if not isinstance(table, Table):
        raise InputError("A cheat code is added to a Table. For a problem, pass problem.table.")
    table.require_complete()
    rows, arms = table.shape
    check_size(rows, arms + 1)
    sign = -1 if minimize else 1
    cells: Any = sign * (np.array(table.fractions()) if table.is_exact else table.means)
    best, worst = cells.max(axis=1), cells.min()
    telling = best > worst  # In the other rows all arms tie.
    span = best[telling].min() - worst if telling.any() else 0 * worst
    levels = np.array([worst + span * step / (arms + 1) for step in range(arms + 1)])
    if span and not (np.diff(levels.astype(float)) > 0).all():
        raise InputError("Some row's best is too near the worst cell to fit codes in. Round them.")
    codes = levels[np.where(telling, cells.argmax(axis=1) + 1, 0)]
    name = "cheat code"
    while name in table.arms:
        name += "'"
    return Table(
        sign * np.column_stack([cells, codes]),
        arms=[*table.arms, name],
        scenarios=table.scenarios,
        groups=table.groups,
    )
