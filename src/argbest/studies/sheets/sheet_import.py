"""Reading a sheet back after a person and a spreadsheet have had it."""

import contextlib
import functools
import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from argbest.core.combination import JOINER
from argbest.core.outcome import REWARD
from argbest.core.pairs import Pairs
from argbest.errors import InputError, unknown
from argbest.exact import to_count
from argbest.experiment import telling
from argbest.experiment.ledger import STATUSES
from argbest.files.cells import NOT_YET, clean, fold
from argbest.files.columns import column_names, extra_cell
from argbest.files.grid import Grid
from argbest.files.percentages import is_shown_in_percent
from argbest.files.votes import read_votes
from argbest.inference.vote_checks import shared_by
from argbest.results import counted, printable
from argbest.studies.changes import amending, strays
from argbest.studies.log.journal import Journal
from argbest.studies.prior import earlier
from argbest.studies.sheets import notes
from argbest.studies.sheets.columns import LAYOUT, ArmCells, result_columns
from argbest.studies.sheets.download import PLAIN_WORDS, is_study_code, require_own
from argbest.studies.sheets.labels import read_labels
from argbest.studies.sheets.layouts import ResultsFile, id_column
from argbest.studies.sheets.retyping import (
    could_become,
    is_retyped,
    numbers_in,
    same_number,
    unguarded,
)
from argbest.studies.sheets.wells import Wells, require_same_well

_log = logging.getLogger("argbest")
_EXPORTED = {
    "outcome": (*STATUSES, *telling.WORDS, *PLAIN_WORDS.values(), "earlier", "known"),
    "evidence": ("true", "false"),
}


class Entry(NamedTuple):
    """What a line says of its trial. `result` is a number, a word, or None if there is none yet."""

    line: int
    row: list[str]
    trial: int
    result: float | str | None
    outcomes: dict[str, float]
    cost: float | None


class FilledSheet:
    """A file of results, in the column named `value`. The options are those of `read_grid`.

    `plate` is the one that its wells are on, if several wait for results.
    """

    def __init__(
        self, source: Any, value: str = REWARD, plate: int | None = None, **dialect: Any
    ) -> None:
        self._file, self._value = ResultsFile(source, **dialect), value
        self._plate = None if plate is None else to_count(plate, "The plate", option="plate")

    def _load(self, grid: Grid, value: str, journal: Journal) -> None:
        results = (_votes if journal.problem.pairwise else _results)(grid, value)
        self._grid, self._column = grid, grid.column(value)
        self._lines = list(zip(grid.lines, grid.rows, results, strict=True))
        _require_same_scale(journal, grid, column := self._column, results)
        _announce(grid, [result for *_, result in self._lines if result is not None])
        holes = [(line, row[column]) for line, row, result in self._lines if result is None]
        for line, cell in [hole for hole in holes if hole[1]][:3]:
            place = printable(f"{cell!r} at {grid.where(line, column)}")
            _log.warning("%s is taken as no result yet. If it means zero, write 0.", place)
        if len(holes) == len(self._lines):
            _log.warning("%s has no result in the column %r.", printable(grid.name), value)

    def read(self, journal: Journal, *, partly: bool = False) -> list[Entry]:
        """Return what each line says, and change nothing. If `partly`, outcomes may be lacking."""
        described, labels = ArmCells(journal), read_labels(journal)
        taken = set(map(fold, [*described.names, *journal.problem.question.outcomes]))
        others = ["result", labels.title(), labels.result or REWARD] * (self._value == REWARD)
        others += ["winner"] * bool(others and journal.problem.pairwise)
        named = [name := journal.problem.reward_name, labels.title(name)]
        values = [*named * (self._value == REWARD != name), self._value]
        values += [*(name for name in others if fold(name) not in taken)]
        self._load(*self._file.by_trial(Wells(journal), values, self._plate), journal)
        grid, ids = self._grid, id_column(self._grid) or 0
        if grid.find("arm") is None and "option" not in taken:
            grid.header = ["arm" if fold(title) == "option" else title for title in grid.header]
        if self._value in journal.problem.question.outcomes and not journal.problem.objectives:
            raise InputError(f"A {self._value} needs its result beside it, in one list.", "value")
        require_own(journal, grid)
        outcomes = self._outcomes(journal, partly=partly or self._file.is_block)
        lines = zip(self._lines, outcomes, self._costs(journal), strict=True)
        found = (self._entry(journal, *line, ids, *more) for line, *more in lines)
        return [entry for entry in found if entry is not None]

    def _entry(
        self, journal: Journal, line: int, row: list[str], result: Any, ids: int, *more: Any
    ) -> Entry | None:
        """A line with no result may have a note, or be no trial at all, as a signature is."""
        grid, noted = self._grid, self._noted(row)
        result = noted if result is None and noted in telling.WORDS else result
        if self._value in journal.problem.question.outcomes:
            result = None
        if result is None and more[0] and journal.problem.question.objectives:
            result = "later"
        if noted in ("earlier", "known", "total") and not row[ids]:
            return None
        try:
            with _at(grid, line):
                _check_names(journal, grid, row, trial := _trial(journal, row[ids]))
                require_same_well(journal, grid, row, trial)
        except InputError:
            if result is not None:
                raise
            place = printable(f"Line {line} of {grid.name}")
            _log.warning("%s has no result and matches no trial, so it is not kept.", place)
            return None
        return Entry(line, row, trial, result, *more)

    def _noted(self, row: list[str]) -> str:
        """Return what an export says came of the trial."""
        return "" if (at := self._grid.find("outcome")) is None else row[at].lower()

    def tell(self, journal: Journal, *, correct: bool = False) -> None:
        """Tell the lines that are filled in, all or nothing."""
        given: dict[int, float | str] = {}
        with journal.writing():
            entries, grid, described = self.read(journal), self._grid, ArmCells(journal)
            ours = ["arm", *result_columns(journal.problem), *described.factors]
            used = [id_column(grid), *map(self._find, ours, itertools.repeat(journal))]
            others = self._others(used, journal, described)
            for entry in entries:
                if (result := entry.result) is not None:
                    with _at(grid, entry.line):
                        if given.setdefault(entry.trial, result) != result:
                            again = f"An earlier line gives trial {entry.trial} another result."
                            raise InputError(again)
                        self._tell(journal, entry, described, correct)
                own = described.of_trial(journal.trial(entry.trial))
                self._keep(journal, entry.trial, entry.row, others, own)

    def _tell(self, journal: Journal, entry: Entry, described: ArmCells, correct: bool) -> None:
        _, row, trial, result, outcomes, cost = entry
        noted = self._noted(row)
        if result not in ("abandoned", "lost"):
            edits = _edits(self._grid, row, journal.trial(trial).arm, described)
            strays.move(journal, trial, edits, correct=correct)
        elif result == noted and STATUSES[journal.ledger.status[trial - 1]] == "abandoned":
            return
        _check_levels(journal, self._grid, row, trial, described)
        if noted == "failed" and result == journal.worst:
            result = "failed"
        if noted in telling.WORDS and noted != result and not correct:
            raise InputError(f"The outcome is {noted}, but there is a result too.")
        telling.tell(journal, trial, result, correct=correct, cost=cost, outcomes=outcomes)

    def _find(self, name: str, journal: Journal) -> int | None:
        """Find a column by its name, or else by its title, which has its unit."""
        found = self._grid.find(name)
        return self._grid.find(read_labels(journal).title(name)) if found is None else found

    def _others(
        self, used: Iterable[int | None], journal: Journal, described: ArmCells
    ) -> dict[int, str]:
        """Name the columns that are the user's own, spelled as the study already has them."""
        grid = self._grid
        ours = {*used, self._column, grid.find("block") if journal.problem.blocks else None}
        names = column_names(grid, (c for c in range(len(grid.header)) if c not in ours))
        had = (name for cells in journal.ledger.notes.values() for name in cells)
        spelling = {fold(name): name for name in {*had, *LAYOUT, *described.names}}
        spelling |= dict.fromkeys(notes.TITLES, key) if (key := notes.note_column(journal)) else {}
        return {
            c: spelling.get(fold(unguarded(name)), unguarded(name)) for c, name in names.items()
        }

    def _keep(
        self,
        journal: Journal,
        about: int | str,
        row: list[str],
        others: Mapping[int, str],
        own: Mapping[str, Any],
    ) -> None:
        """Keep a line's other cells, but for those that the study wrote there itself."""
        before, cells = {**own, **notes.cells_of(journal, about)}, {}
        for column, name in others.items():
            text, was = unguarded(row[column]), before.get(name)
            is_ours = text.lower() in _EXPORTED.get(fold(name), ()) or is_study_code(text)
            if not is_ours and (was is None or not is_retyped(was, text)):
                cells[name] = extra_cell(self._grid, row[column]) if text is row[column] else text
        notes.keep(journal, about, cells)

    def _outcomes(self, journal: Journal, *, partly: bool = False) -> list[dict[str, float]]:
        """Return each line's values of the other outcomes."""
        grid, question = self._grid, journal.problem.question
        found: list[dict[str, float]] = [{} for _ in grid.lines]
        for name in question.outcomes:
            if (column := self._find(name, journal)) is not None:
                values = grid.numbers(column, skip=(*telling.WORDS, *NOT_YET)).tolist()
                for own, value, row in zip(found, values, grid.rows, strict=True):
                    is_lost = question.objectives and row[column].lower() == "lost"
                    own |= {name: value} if is_lost or not math.isnan(value) else {}
            elif question.objectives and not partly:
                raise unknown("column", name, filter(None, grid.header))
        return found

    def _costs(self, journal: Journal) -> list[float | None]:
        """Return each line's cell in a column `cost`, if the study counts costs."""
        column = self._find("cost", journal)
        if journal.problem.costs is None or column is None or column == self._column:
            return [None] * len(self._lines)
        return [None if math.isnan(cost) else cost for cost in self._grid.numbers(column).tolist()]

    def add_earlier(
        self, journal: Journal, arm: str, block: str = "block", *, as_evidence: bool, **how: bool
    ) -> None:
        """Add the lines as earlier measurements, in order. Lines told before are skipped.

        `arm` and `block` give the columns that name those. The journal must be open for writing.
        `how` has `force`, and maybe `correct`.
        """
        value = journal.problem.reward_name if self._value == REWARD else self._value
        if journal.problem.pairwise:
            votes = _logged_votes(journal, self._file.table(value), arm, value)
            earlier.add_earlier(journal, votes, evidence=as_evidence, once=True, **how)  # type: ignore[arg-type]
            return
        self._load(self._file.table(value), value, journal)
        space = journal.problem.factors
        by_level = space is not None and arm == "arm"
        levels = {  # A sheet numbers the title of a factor that is named like one of its columns.
            name: name if self._grid.find(title) is None else title
            for title, name in ArmCells(journal).factors.items()
        }
        by_level &= (
            None not in map(self._grid.find, levels.values()) or self._grid.find(arm) is None
        )
        if not by_level and arm == "arm" and self._grid.find(arm) is None:
            raise InputError(
                f"Say which column of {self._grid.name} names the option, with `arm=`."
            )
        columns = (
            [*map(self._grid.column, levels.values())] if by_level else self._grid.columns(arm)
        )
        pairs, blocks, on = [], [], None
        if journal.problem.blocks and journal.evidence.counts_earlier:
            if block == "block" and self._grid.find(block) is None:
                raise InputError(
                    f"Say which column of {self._grid.name} names the block, with `block=`."
                )
            on = self._grid.column(block)
        names = {clean(str(name)): arm for arm, name in enumerate(journal.problem.arms)}
        must_be_whole = as_evidence and space is None
        unmeasured = (None, "abandoned", "lost") if journal.evidence.counts_earlier else (None,)
        lines = self._with_failures() if journal.evidence.counts_earlier else self._lines
        lines = [line for line in lines if must_be_whole or line[2] not in unmeasured]
        for line, row, result in lines:
            with _at(self._grid, line):
                if not isinstance(result, float) and journal.evidence.needs_worst:
                    raise InputError("An earlier measurement needs a number as its result.")
                if on is not None:
                    blocks.append(earlier.block_place(journal, unguarded(clean(row[on]))))
                cell = JOINER.join(clean(row[column]) for column in columns)
                if space is not None and cell not in names:
                    cells = (_level(self._grid, row[column]) for column in columns)
                    given = dict(zip(levels, cells, strict=True)) if by_level else cell
                    names[cell] = strays.tried_arm(journal, given)
                elif cell not in names:
                    names[cell] = _respelled(cell, journal.problem.arms)
                pairs.append((names[cell], telling.earlier_reward(journal, result)))
        with journal.writing():
            ledger, described = journal.ledger, ArmCells(journal)
            trials, guides = len(ledger.arm), len(ledger.earlier_reward)
            by_line = dict(zip(self._grid.lines, self._outcomes(journal), strict=True))
            outcomes = [by_line[line] for line, *_ in lines]
            how |= {"evidence": as_evidence, "once": True}
            new = earlier.add_earlier(journal, pairs, outcomes=outcomes, blocks=blocks, **how)
            added: list[int | str] = [*range(trials + 1, len(ledger.arm) + 1)]
            added += [f"earlier {n + 1}" for n in range(guides, len(ledger.earlier_reward))]
            others = self._others(
                [*columns, on, *map(self._grid.find, journal.problem.question.outcomes)],
                journal,
                described,
            )
            for about, at in zip(added, new, strict=True):
                name = journal.problem.arms[pairs[at][0]]
                self._keep(journal, about, lines[at][1], others, described.of(name) | {"arm": name})

    def _with_failures(self) -> list[tuple[int, list[str], float | str | None]]:
        """An export leaves a failure's result empty, and has its `outcome` beside it."""
        if (at := self._grid.find("outcome")) is None:
            return self._lines
        return [
            (line, row, "failed" if own is None and row[at] in ("failed", "earlier") else own)
            for line, row, own in self._lines
        ]


def _announce(grid: Grid, results: list[float | str]) -> None:
    """Say what was read, since a range shows a misread percentage or decimal mark."""
    rewards = [result for result in results if not isinstance(result, str)]
    facts = f"{counted(len(results), 'result')} on {counted(len(grid.rows), 'line')}"
    if rewards:
        low, high = min(rewards), max(rewards)
        facts += f", results from {low:g} to {high:g}" if low < high else f", of {low:g}"
    words = Counter("NaN" if r in telling.NAN else r for r in results if isinstance(r, str))
    facts += "".join(f", and {word!r} in {count:,}" for word, count in words.items())
    _log.info("%s", printable(f"Read {grid.name}: {'; '.join([facts, *grid.notes])}."))


def _respelled(cell: str, arms: Sequence[Any]) -> int:
    """Find the one arm that the cell names after an apostrophe, or with its numbers retyped."""
    names, text = [clean(str(arm)) for arm in arms], cell.removeprefix("'")
    if text in names:
        return names.index(text)
    parts = text.split(JOINER)
    found = [
        arm
        for arm, own in enumerate(name.split(JOINER) for name in names)
        if len(own) == len(parts)
        and all(a == b or same_number(a, b) for a, b in zip(own, parts, strict=True))
    ]
    if len(found) != 1:
        raise amending.no_such_arm(cell, names)
    return found[0]


def _results(grid: Grid, value: str) -> list[float | str | None]:
    """Return each line's reward, or its word, or None if it is still to be filled in."""
    column = grid.column(value)
    numbers = grid.numbers(column, skip=(*telling.WORDS, *NOT_YET)).tolist()
    words = (row[column].lower() for row in grid.rows)
    return [
        word if word in (*telling.WORDS, *telling.NAN) else None if math.isnan(number) else number
        for word, number in zip(words, numbers, strict=True)
    ]


def _logged_votes(journal: Journal, grid: Grid, arm: str, value: str) -> list[tuple[int, float]]:
    """Return the pairs and scores of a log. By default its columns are those of an export."""
    sides = grid.columns("left,right" if arm == "arm" else arm)
    log: Any = read_votes(grid, {"arm": sides, "value": [grid.column(value)], "block": []})
    if column := shared_by(log):
        raise InputError(
            f"Votes with the same {column!r} agree more than independent ones would, so a study "
            f"cannot count them one by one. Analyse the log alone, with `block={column!r}`."
        )
    for sentence in log.left_out:
        _log.warning("%s", printable(sentence))
    number = functools.cache(Pairs(journal.arms).number)
    names = [unguarded(str(name)) for name in log.arms]
    lines = zip(*(column.tolist() for column in log.ballots[:3]), strict=True)
    return [(number((names[left], names[right])), score) for left, right, score in lines]


def _votes(grid: Grid, value: str) -> list[float | str | None]:
    """Return each line's vote as text, since it may name the winner."""
    column = grid.column(value)
    cells = (unguarded(clean(row[column])) for row in grid.rows)
    return [None if not cell or cell.lower() in NOT_YET else cell for cell in cells]


def _trial(journal: Journal, cell: str) -> int:
    if not cell:
        raise InputError(
            "There is a result but no id. Measurements that were not asked for go in a file of "
            "their own, told with `study.add_earlier`."
        )
    whole = [number for number in numbers_in(cell) if number == int(number)]
    return telling.trial_id(journal, int(max(whole)) if whole else cell)


def _largest(journal: Journal) -> float:
    """Return the size of the largest result that the study holds, past cases included."""
    ledger, problem = journal.ledger, journal.problem
    means = problem.table.means.ravel().tolist() if problem.has_table else []
    had = (*ledger.reward, *ledger.earlier_reward, *means)
    return max((abs(x) for x in had if not math.isnan(x)), default=0)


def _require_same_scale(journal: Journal, grid: Grid, column: int, results: list[Any]) -> None:
    """A study may hold what a workbook stores for 45%, which is 0.45."""
    lines = zip(results, grid.rows, strict=True)
    shown = (result for result, row in lines if is_shown_in_percent(row[column]))
    if any(isinstance(x, float) and x > 1 for x in shown) and 0 < _largest(journal) <= 1:
        raise InputError(
            f"{grid.name} has cells in percent, and 45% is read as 45. But this study's results "
            "so far look like shares of 1. Make the cells plain numbers on the study's scale."
        )


def _check_names(journal: Journal, grid: Grid, row: list[str], number: int) -> None:
    """The id says which trial it is. The names catch a mixed-up sheet or an edited arm."""
    trial = journal.trial(number)
    sides = trial.arm._asdict() if journal.problem.pairwise else {}
    for kind, name, names in (
        *((side, name, journal.problem.arms) for side, name in sides.items()),
        ("arm", trial.arm, journal.problem.arms),
        ("block", trial.block, journal.problem.blocks or ()),
    ):
        column = grid.find(kind)
        if column is None or name is None or not (cell := clean(row[column])):
            continue
        own = clean(str(name))
        asked = journal.trial_arms[journal.ledger.asked_arm(number)] if kind == "arm" else name
        if cell in (own, clean(f"'{name}"), clean(str(asked)), clean(f"'{asked}")):
            continue
        cell, retyped = cell.removeprefix("'"), numbers_in(own) and not cell.startswith("'")
        is_anothers = not retyped and any(clean(str(other)) == cell for other in names)
        if is_anothers or not could_become(own, cell):
            raise InputError(
                f"Trial {number} has the {kind.replace('arm', 'option')} {str(name)!r}, not "
                f"{cell!r}. Check that the sheet is this study's, and that its columns were not "
                "sorted apart."
            )


def _check_levels(
    journal: Journal, grid: Grid, row: list[str], number: int, described: ArmCells
) -> None:
    trial = journal.trial(number)
    for factor, cell in _edits(grid, row, trial.arm, described).items():
        raise InputError(
            f"Trial {number} has the {factor} {str(trial.arm[factor])!r}, not {str(cell)!r}. Check "
            "that the sheet's columns were not sorted apart. If that is what was run, "
            + (
                "repeat this with `correct=True`."
                if journal.evidence.counts_earlier and numbers_in(str(cell))
                else "record the trial as lost and the result as an earlier measurement."
            )
        )


def _edits(grid: Grid, row: list[str], arm: Any, described: ArmCells) -> dict[str, Any]:
    """Return the cells of factors that are no longer those of this arm."""
    found = {}
    for name, factor in described.factors.items():
        cell = "" if (column := grid.find(name)) is None else unguarded(clean(row[column]))
        if cell and factor in arm and not is_retyped(arm[factor], cell, could_become):
            found[factor] = _level(grid, cell)
    return found


def _level(grid: Grid, cell: str) -> Any:
    """Return a level as its cell has it, with a decimal comma read as the sheet's numbers are."""
    return extra_cell(grid, cell) if "," in cell else unguarded(clean(cell))


@contextlib.contextmanager
def _at(grid: Grid, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = f"Line {line} of {grid.name}: {error} Nothing was recorded."
        raise InputError(message, error.option, code=error.code, **error.fields) from None
