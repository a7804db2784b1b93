"""A file of allowed combinations, with a column for each factor; and files of descriptors."""

import functools
import io
import itertools
import logging
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints, frozen
from argbest.core.domain import check_factors, define
from argbest.core.exclusions import conditional_names
from argbest.core.factor import Factor
from argbest.core.factors import Campaign, Factors, check_campaigns
from argbest.core.levels import as_levels, twins
from argbest.core.table import Replicates, Table
from argbest.errors import InputError, about, listed
from argbest.files.cells import NOT_YET, clean, is_missing, is_number, spell
from argbest.files.columns import Column, Names, gather
from argbest.files.grid import Grid, read_grid
from argbest.files.long import priced, with_outcomes
from argbest.files.numbers import NotANumber, cell_means
from argbest.files.unused import UnusedColumns
from argbest.results import counted, printable

_MOSTLY = 0.6  # If this share of a column's levels are numbers, the rest are probably slips.


class Runs(NamedTuple):
    """A file's lines, as `analyze` takes them. One that is `used` and has no value failed."""

    lines: Replicates
    outcomes: dict[str, Floats]
    used: Bools
    left_out: list[str]


def read_space(
    grid: Grid, roles: Mapping[str, list[int]], describe: Any, exclude: Any, only_if: Any
) -> Factors:
    """Read the arms. Their values are the hidden truth, or with a scenario, past campaigns."""
    _check_roles(grid, roles)
    levels = [Names(grid, [column], "level") for column in roles["factors"]]
    kinds = "scenario", "arm", "block"
    keys = {kind: Names(grid, roles[kind], kind) for kind in kinds if roles[kind]}
    numeric = functools.partial(Column, grid, skip=(*NOT_YET, "failed", "abandoned", "lost"))
    numbers = {kind: numeric(roles[kind][0]) for kind in ("value", "cost") if roles[kind]}
    outcomes = {at: numeric(at) for at in roles["outcomes"] if at not in roles["factors"]}
    optional = [own for own in levels if grid.header[own.columns[0]] in conditional_names(only_if)]
    named = [own for own in levels if own not in optional]
    texts = UnusedColumns(grid, roles["value"])
    others: list[Any] = [*optional, *numbers.values(), *outcomes.values(), texts]
    read = gather(grid, [*named, *keys.values()], others)
    factors, entries = zip(*(_factor(grid, own, own in optional) for own in levels), strict=True)
    domain = define(factors, descriptors(describe), exclude, only_if)
    every = domain.canonical(np.column_stack(entries).astype(np.float64))
    for row, column in np.argwhere(every < 0)[:1]:
        place = grid.where(read[row], roles["factors"][column])
        raise InputError(f"The level at {place} is empty, though its factor exists on that line.")
    kept = domain.contains(every)
    codes = keys["arm"].codes if "arm" in keys else np.unique(every, axis=0, return_inverse=True)[1]
    first, arm_of = _in_order(codes.ravel()[kept])
    points, titles = every[kept][first], None
    if "arm" in keys:
        names, lines = keys["arm"].names(), read[kept]
        titles = [str(names[code]) for code in codes[kept][first]]
        for row, column in np.argwhere(every[kept] != points[arm_of])[:1]:
            raise InputError(
                f"The cell at {grid.where(lines[row], roles['factors'][column])} differs from line "
                f"{lines[first[arm_of[row]]]}, for the same option. Correct it, or drop `arm=`."
            )
    space = Factors.assemble(domain, points, titles=titles)
    block_of = None
    if "block" in keys:
        space.blocks, block_of = tuple(keys["block"].names()), keys["block"].codes[kept]
    if "scenario" in keys:
        space.past = _campaigns(keys["scenario"], every, numbers["value"].finish())
    elif "value" in numbers:
        every_line = Replicates(0 * arm_of, arm_of, numbers["value"].finish()[kept], block_of)
        space.truths = _truths(grid, space, every_line, grid.header[roles["value"][0]])
    priced(space, arm_of, None, numbers["cost"].finish()[kept] if "cost" in numbers else None)
    if "scenario" not in keys:
        values = {at: column.finish()[kept] for at, column in outcomes.items()}
        with_outcomes(space, grid, roles, values, arm_of)
        if "value" in numbers:
            failed = np.array([cell.lower() == "failed" for cell in texts.cells(roles["value"][0])])
            used = failed[kept] | ~np.isnan(every_line.value)
            others_by_name = {grid.header[at]: own for at, own in values.items()}
            space.runs = Runs(every_line, others_by_name, used, _left_out(grid, roles, kept, used))
    return space


def descriptors(describe: Mapping[Any, Any] | None) -> dict[Any, Any]:
    """Read those of the factors' descriptors that are given as files."""
    file = (str, os.PathLike, io.IOBase)
    with about("describe"):
        return {
            name: _read_descriptors(given, name) if isinstance(given, file) else given
            for name, given in (describe or {}).items()
        }


def space_facts(space: Factors) -> list[str]:
    """Say what was read."""
    facts = [space.summary()]
    if space.past:
        facts.append(
            f"{counted(len(space.past), 'past campaign')} ({listed(c.name for c in space.past)})"
        )
    if space.truths is not None:
        facts.append("values from {:g} to {:g}".format(*space.truths.mean_range()))
    return facts


def _read_descriptors(source: Any, factor: Any) -> dict[str, dict[str, float]]:
    """The levels are in the factor's own column, or else the first. Columns of text are skipped."""
    grid = read_grid(source, wanted=[str(factor)])
    key = grid.find(factor) or 0
    columns: dict[str, Floats] = {}
    texts = []
    for column, title in enumerate(grid.header):
        cells = [row[column] for row in grid.rows if not is_missing(row[column])]
        numbers = sum(is_number(cell.strip("()<>~ ")) for cell in cells)  # Refused, if so dressed.
        if column != key and title and 2 * numbers > len(cells):
            name = title if title not in columns else f"{title} {column + 1}"
            columns[name] = grid.numbers(column)
        elif column != key:
            texts.append(repr(title))
    if not columns:
        raise InputError(
            f"{grid.name} has no column of numbers to describe {factor}. It needs a line for each "
            f"level: its name, and then its numbers.{grid.header_advice()}"
        )
    if texts:
        said = f"Only named columns of numbers describe {factor}. Left out of {grid.name}: "
        logging.getLogger("argbest").warning("Warning: %s.", printable(said + listed(texts)))
    found: dict[str, dict[str, float]] = {}
    for line, row, values in zip(
        grid.lines, grid.rows, np.array([*columns.values()]).T, strict=True
    ):
        if (level := clean(row[key])) in found:
            raise InputError(f"The level {level!r} at {grid.where(line, key)} is described twice.")
        if level:
            found[level] = dict(zip(columns, values.tolist(), strict=True))
    return found


def _check_roles(grid: Grid, roles: Mapping[str, list[int]]) -> None:
    with about("factors"):
        check_factors(len(roles["factors"]))
    for role in ("features", "group"):
        if roles[role]:
            fix = "Name those columns in `factors=` too." if role == "features" else "Drop one."
            raise InputError(f"`{role}=` does not go with `factors=`. {fix}")
    if roles["scenario"] and not roles["value"]:
        raise InputError("Past campaigns need results: say which column has them, with `value=`.")
    for role in ("value", "cost"):
        if len(roles[role]) > 1:
            raise InputError(f"`{role}=` takes one column.")
    for role in ("value", "scenario", "block"):
        for column in set(roles[role]) & set(roles["factors"]):
            raise InputError(
                f"The column {grid.header[column]!r} is given to both `{role}=` and `factors=`. "
                "Give it to one."
            )


def _factor(grid: Grid, names: Names, is_optional: bool) -> tuple[Factor, Ints]:
    """Return a column's factor, and each line's level, or -1 for none. Numbers are put in order."""
    (column,) = names.columns
    title, every = grid.header[column], [str(name) for name in names.names()]
    given = np.array([not (is_optional and is_missing(label)) for label in every])
    labels, cells = ([*itertools.compress(texts, given)] for texts in (every, names.first_cells))
    lines = [*itertools.compress(names.first_lines, given)]
    own = np.where(given, np.cumsum(given) - 1, -1)[names.codes]
    numeric = [is_number(label) and label.lower() not in ("true", "false") for label in labels]
    if not all(numeric):
        if sum(numeric) >= _MOSTLY * len(labels):
            odd = numeric.index(False)
            grid.warnings.append(
                f"{labels[odd]!r} at {grid.where(lines[odd], column)} is no number, so "
                f"the levels of {title} count as text, in no order."
            )
        return Factor.of(title, labels), own
    reader = grid.number_reader()
    try:
        values = reader.read(cells, lambda at: grid.where(lines[at], column))
    except NotANumber:
        return Factor.of(title, labels), own
    grid.notes += reader.finish()
    same = np.array(twins(values.tolist()))
    distinct, first, codes = np.unique(values[same] + 0.0, return_index=True, return_inverse=True)
    spelled = [spell(float(values[at])) if "," in labels[at] else labels[at] for at in same[first]]
    levels = Factor.of(title, as_levels(distinct.tolist())).levels
    return Factor(title, levels, tuple(spelled)), np.where(own < 0, -1, codes[own])


def _in_order(codes: Ints) -> tuple[Ints, Ints]:
    """Return the first line of each code, and the codes renumbered by first appearance."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]


def _campaigns(scenarios: Names, points: Floats, values: Floats) -> tuple[Campaign, ...]:
    """A campaign with no rewards yet, such as the new one, only lists arms."""
    names, codes, known = scenarios.names(), scenarios.codes, ~np.isnan(values)
    if not known.any():
        raise InputError("The past campaigns have no results. Correct `value=`.")
    check_campaigns(len(measured := np.unique(codes[known])))
    lines = [known & (codes == code) for code in measured]
    return tuple(
        Campaign(names[code], frozen(points[own]), frozen(values[own]))
        for code, own in zip(measured, lines, strict=True)
    )


def _left_out(grid: Grid, roles: Mapping[str, list[int]], kept: Bools, used: Bools) -> list[str]:
    skipped = {"with no result": (~used).sum(), "ruled out": (~kept).sum()}
    lines = [f"Lines {why}: {count:,}." for why, count in skipped.items() if count]
    read = {column for columns in roles.values() for column in columns}
    unused = [name for column, name in enumerate(grid.header) if name and column not in read]
    return [*grid.left_out, *lines, *[f"Columns not used: {listed(unused, 30)}."] * bool(unused)]


def _truths(grid: Grid, space: Factors, every: Replicates, title: str) -> Table | None:
    known = ~np.isnan(every.value)
    lines = Replicates(*(None if column is None else column[known] for column in every))  # type: ignore[arg-type]
    arms, values = lines.arm, lines.value
    if lacking := len(space.arms) - len(np.unique(arms)):
        grid.warnings.append(
            f"{title!r} has no value for {lacking:,} of the {len(space.arms):,} options, so it "
            "cannot be simulated. To give a new study the results so far: "
            "`study.add_earlier(results)`"
        )
        return None
    return Table(
        frozen(cell_means(arms, values, len(space.arms), {})[None]),
        arms=space.arms,
        scenarios=[title],
        features=space.features,
        blocks=space.blocks,
        replicates=lines,
    )
