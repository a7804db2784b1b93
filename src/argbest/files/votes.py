"""A log of votes: a line for each, with its two options and its winner.

The whole column of winners is read in the first way that fits: as names, as sides or columns'
titles, as the first option's score (1, 0.5 and 0, or 1, 0 and -1), or as places (1 and 2). A score
whose title ends in "_b", or in the second column's name, is the second option's. With a column for
each option, the higher number wins.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from argbest.core.arms import Arms, Floats, Ints
from argbest.core.pairs import SIDES, TIE, plain_word
from argbest.core.votes import Ballots, Votes
from argbest.errors import InputError, listed
from argbest.files.cells import clean, is_missing, read_cell
from argbest.files.columns import Names, gather
from argbest.files.grid import Grid
from argbest.results import counted

Roles = Mapping[str, list[int]]

_GROUPS = re.compile(
    "(prompt|question|instruction|query|item|task|example|conversation|session|voter|judge|rater"
    "|annotator|worker|user|taster|participant|subject|respondent|panell?ist|assessor|evaluator)"
    "-?(id|name|number|no|hash|text)?"
)
_WINNER_FIRST = (("winner", "loser"), ("chosen", "rejected"))
_RESULT = "(?:winner|wins?|won|score|rating|label)"
_CHOICE = re.compile("choice|chosen|preferred|preference|.*(index|idx)")


def holds_votes(grid: Grid, roles: Roles, *, pairwise: bool) -> bool:
    """Tell a log of votes from other files. Unless votes are expected, its winners are words."""
    if pairwise:  # It may instead list the options, or be a table of win rates.
        is_table = all(is_missing(cell) or _number(cell) is not None for cell in grid.rows[0][1:])
        return bool(roles["value"] or len(roles["arm"]) > 1 or not (roles["arm"] or is_table))
    if len(roles["arm"]) != 2 or len(roles["value"]) != 1:
        return False
    rows, words = grid.rows[:100], _words(grid, roles)
    cells = [(row[roles["value"][0]], [row[at] for at in roles["arm"]]) for row in rows]
    votes = [cell for cell, names in cells if cell in names or plain_word(cell) in words]
    return 2 * sum(cell != "" and _number(cell) is None for cell in votes) > len(rows)


def read_votes(grid: Grid, roles: Roles) -> Arms:
    """Read the votes, or only the options if no column says who won."""
    if len(roles["arm"]) != 2 or len(roles["value"]) > 3:
        raise InputError(
            "A log of votes needs its two columns of options as `arm=`, and one for the winner as "
            f"`value=`. The columns of {grid.name} are {listed(map(repr, grid.header))}."
        )
    for role in (role for role in roles if roles[role] and role not in ("arm", "value", "block")):
        raise InputError(f"A log of votes takes no `{role}=`.")
    sides = [Names(grid, [column], "arm") for column in roles["arm"]]
    blocks, values = Names(grid, roles["block"], "block"), _value_columns(grid, roles)
    winners = [Names(grid, [column], "winner") for column in values]
    used = {*roles["arm"], *roles["block"], *values}
    unused = {name: at for at, name in enumerate(grid.header) if at not in used}
    usual = [name for name in unused if _GROUPS.fullmatch(plain_word(name)) and not roles["block"]]
    groups = {name: Names(grid, [unused[name]], "block") for name in usual}
    lines = gather(grid, sides + [blocks] * bool(roles["block"]), [*winners, *groups.values()])
    named = [side.names() for side in sides]
    arms = list({str(name): name for name in (*named[0], *named[1])}.values())
    places = {str(name): place for place, name in enumerate(arms)}
    left, right = (
        np.array([places[str(name)] for name in own])[side.codes]
        for own, side in zip(named, sides, strict=True)
    )
    if (same := left == right).any():
        name, count = str(arms[left[same][0]]), counted(int(same.sum()), "line")
        raise InputError(
            f"Line {lines[same][0]} of {grid.name} has {name!r} against itself. A vote needs two "
            f"different options. Fix or remove such lines ({count} in all)."
        )
    paired, block = (blocks.names(), blocks.codes) if roles["block"] else (None, None)
    titles = tuple(grid.header[at].lower() for at in roles["arm"])
    if len(winners) > 1:
        scores = _compared(grid, winners)
    elif winners:
        scores = _scores(grid, roles, winners[0], places, (left, right), lines)
    elif titles in _WINNER_FIRST or titles[::-1] in _WINNER_FIRST:
        scores = np.full(len(lines), float(titles in _WINNER_FIRST))
    else:
        return Arms(arms, blocks=paired)
    if not (told := ~np.isnan(scores)).all():
        count, first = counted(int(np.sum(~told)), "line"), lines[~told][0]
        grid.leave_out(f"The winner is empty on {count}, first {first}. Such lines are left out.")
    ballots = Ballots(left[told], right[told], scores[told], None if block is None else block[told])
    votes = Votes(arms, ballots, paired)
    votes.groups = {name: own.codes[told] for name, own in groups.items()}
    votes.skipped, votes.unused = grid.left_out, [*unused]
    votes.has_sides = bool(roles["value"])
    grid.notes.insert(0, f"{counted(int(told.sum()), 'vote')}, {np.sum(scores == TIE):,} tied")
    return votes


def _value_columns(grid: Grid, roles: Roles) -> list[int]:
    """Return the winner's column. If each option has its own, return both, and any of ties."""
    titles, given = [name.lower() for name in grid.header], roles["value"]
    columns = []
    for name in (*(titles[at] for at in roles["arm"]), "tie"):
        own = f"({re.escape(name)}|{re.escape(name.rpartition('_')[2])})"
        pattern = f"{_RESULT}[_ ]{own}|{own}[_ ]{_RESULT}" + "|tie" * (name == "tie")
        found = [at for at, title in enumerate(titles) if re.fullmatch(pattern, title)]
        columns.append(found[0] if found else None)
    is_set = None not in columns[:2] and given and set(given) <= set(columns)
    return [at for at in columns if at is not None] if is_set else given


def _compared(grid: Grid, columns: list[Names]) -> Floats:
    """Read a mark, a share or a rating for each option. Marks of 0 throughout are no vote."""
    one, other, *ties = (np.array([*map(_mark, own.first_cells)])[own.codes] for own in columns)
    names = [repr(grid.header[own.columns[0]]) for own in columns]
    if np.isinf([one, other, *ties]).any():
        raise InputError(f"With several columns of results, {listed(names)} must hold numbers.")
    grid.notes.append(f"{names[0]} taken as the first option's, and {names[1]} as the second's")
    is_blank = np.isnan(one) & np.isnan(other)
    if (np.fmin(one, other) < 0).any() or (one + other > 1.01).any():
        return (1 + np.sign(one - other)) / 2
    one, other, *ties = np.nan_to_num([one, other, *ties])
    is_blank = one + other + ties[0] == 0 if ties else is_blank
    is_shares = np.isclose(one + other + sum(ties), 1, atol=0.02)[~is_blank].all()
    return np.where(
        is_blank, np.nan, (1 + (one - other if is_shares else np.sign(one - other))) / 2
    )


def _mark(cell: str) -> float:
    """Return NaN for an empty cell, and infinity for a word."""
    number = {"true": 1.0, "false": 0.0, "": np.nan}.get(plain_word(cell), _number(cell))
    return np.inf if number is None else number


def _scores(
    grid: Grid,
    roles: Roles,
    winners: Names,
    places: Mapping[str, int],
    sides: tuple[Ints, Ints],
    lines: Ints,
) -> Floats:
    """Read the whole column in one way: as names, or else as sides, or else as scores."""
    cells, codes, words = [*map(clean, winners.first_cells)], winners.codes, _words(grid, roles)
    is_empty = np.array([not cell for cell in cells])[codes]
    by_side = np.array([words.get(plain_word(cell), np.nan) for cell in cells])[codes]
    named = np.array([places.get(cell, -1) for cell in cells])[codes]
    by_name = np.select([named == sides[0], named == sides[1], by_side == TIE], [1, 0, TIE], np.nan)
    column, given = winners.columns[0], [*map(_number, cells)]
    title = grid.header[column]
    numbers, meaning = _as_scores(grid, roles, given)
    readings = [by_name, by_side, np.where(by_side == TIE, TIE, numbers[codes])]
    best = int(np.argmin([np.sum(np.isnan(scores)) for scores in readings]))
    if is_empty.all() or (strange := np.isnan(readings[best]) & ~is_empty).any():
        at = 0 if is_empty.all() else int(strange.argmax())
        one, other = (repr([*places][side[at]]) for side in sides)
        raise InputError(
            f"The winner {cells[codes[at]][:60]!r} at {grid.where(lines[at], column)} "
            f"is unknown, in a vote between {one} and {other}. Write every winner in one way: as "
            "its name, as left or right, as its column's title, or as the first option's score "
            "from 0 to 1. A tie is tie or 0.5."
        )
    if best == 0 and _differs(by_name, readings[2]) and re.search("score|reward", title.lower()):
        best = 2
    if best == 0 and any(_differs(by_name, reading) for reading in readings):
        grid.warnings.append("The winners were taken as the options' names, not sides or scores.")
    if best == 2 and set(given) <= {0, 1, None} and _CHOICE.fullmatch(title.lower()):
        raise InputError(
            f"In {title!r}, 1 could be a win for the first option or the place of the second. "
            "Name that column 'score_a' if the first wins by a 1, or 'score_b' if the second does."
        )
    grid.notes += [meaning] * (best == 2)
    return readings[best]


def _differs(one: Floats, other: Floats) -> bool:
    """Tell whether another reading fits the same lines, and gives other votes."""
    return bool((np.isnan(one) == np.isnan(other)).all() and (np.abs(one - other) > 0).any())


def _words(grid: Grid, roles: Roles) -> dict[str, float]:
    first, second = (plain_word(grid.header[column]) for column in roles["arm"])
    return SIDES | {"true": 1.0, "false": 0.0, first: 1.0, second: 0.0, "": np.nan}


def _as_scores(grid: Grid, roles: Roles, cells: list[Any]) -> tuple[Floats, str]:
    """Return the first option's scores, and say how the numbers were taken."""
    numbers, given = np.array(cells, dtype=np.float64), set(cells) - {None}
    first, second, title = (grid.header[at] for at in (*roles["arm"], *roles["value"]))
    if given <= {1, 2} and 2 in given:
        return 2 - numbers, f"1 taken as a win for {first!r}, and 2 for {second!r}"
    if given <= {-1, 0, 1} and -1 in given:
        numbers = (numbers + 1) / 2
    numbers[(numbers < 0) | (numbers > 1)] = np.nan
    if re.search(f"_({re.escape(second)}|b)$|^({re.escape(second)}|b)[_ ]", title, re.IGNORECASE):
        return 1 - numbers, f"1 taken as a win for {second!r}"
    return numbers, f"1 taken as a win for {first!r}"


def _number(cell: str) -> float | None:
    found = read_cell(cell, "," if "," in cell else ".")
    return float(found.value) if found and np.isfinite(float(found.value)) else None
