"""Reading a sheet back after a person and a spreadsheet have had it."""

import contextlib
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from argbest.core.combination import JOINER
from argbest.errors import InputError
from argbest.experiment import telling
from argbest.experiment.ledger import STATUSES
from argbest.files.cells import NOT_YET, clean, fold, read_cell
from argbest.files.columns import column_names, extra_cell
from argbest.files.grid import Grid, read_grid
from argbest.results import counted, printable
from argbest.studies.changes import amending, strays
from argbest.studies.log.journal import Journal
from argbest.studies.prior import earlier
from argbest.studies.sheets import notes
from argbest.studies.sheets.columns import LAYOUT, ArmCells, result_columns
from argbest.studies.sheets.sheet import as_text

_log = logging.getLogger("argbest")
_EXPORTED = {
    "outcome": (*STATUSES, *telling.WORDS, "earlier", "known"),
    "evidence": ("true", "false"),
}
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,4}([-/.]\d{1,4})?([ T]\d\d?:\d\d(:\d\d)?)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = re.compile(rf"\d[-/.]\d|^{_MONTH}[- ]?\d+$|^\d+[- ]?{_MONTH}$", re.IGNORECASE)


class FilledSheet:
    """A file of results, in the column named `value`. The options are those of `read_grid`."""

    def __init__(self, source: Any, value: str = "reward", **dialect: Any) -> None:
        self._grid = grid = read_grid(source, wanted=(value,), **dialect)
        self._lines = list(zip(grid.lines, grid.rows, _results(grid, value), strict=True))
        self._column = column = grid.column(value)
        _announce(grid, [result for *_, result in self._lines if result is not None])
        holes = [(line, row[column]) for line, row, result in self._lines if result is None]
        for line, cell in [hole for hole in holes if hole[1]][:3]:
            place = printable(f"{cell!r} at {grid.where(line, column)}")
            _log.warning("%s is taken as no result yet. If it means zero, write 0.", place)
        if len(holes) == len(self._lines):
            _log.warning("%s has no result in the column %r.", printable(grid.name), value)

    def tell(self, journal: Journal, *, correct: bool = False) -> None:
        """Tell the lines that are filled in, all or nothing."""
        grid = self._grid
        ids, outcome = grid.find("trial" if grid.find("id") is None else "id"), grid.find("outcome")
        if ids is None:
            raise InputError(
                f"{grid.name} has no column 'id' to say which trial each line is. Use the sheet "
                "from `study.sheet`; or use `study.add_earlier` for measurements not asked for."
            )
        given: dict[int, float | str] = {}
        with journal.writing():
            costs, described = self._costs(journal), ArmCells(journal)
            outcomes = self._outcomes(journal)
            ours = [*result_columns(journal.problem), *described.factors]
            others = self._others([ids, *map(grid.find, ["arm", *ours])], journal, described)
            for line, row, result in self._lines:
                noted = "" if outcome is None else row[outcome].lower()  # Exports have it.
                result = noted if result is None and noted in telling.WORDS else result
                if noted in ("earlier", "known", "total") and not row[ids]:
                    continue
                if result is None:
                    self._keep_unfilled(journal, line, row, ids, others, described)
                    continue
                failed = noted == "failed" and result == journal.worst
                with _at(grid, line):
                    trial = _trial(journal, row[ids])
                    if result not in ("abandoned", "lost"):
                        edits = _edits(grid, row, journal.trial(trial).arm, described)
                        strays.move(journal, trial, edits, correct=correct)
                    _check_names(journal, grid, row, trial, described)
                    if noted in telling.WORDS and noted != result and not failed and not correct:
                        raise InputError(f"The outcome is {noted}, but there is a result too.")
                    if given.setdefault(trial, result) != result:
                        raise InputError(f"An earlier line gives trial {trial} another result.")
                    result = "failed" if failed else result
                    extras = {"cost": costs.get(line), "outcomes": outcomes.get(line)}
                    telling.tell(journal, trial, result, correct=correct, **extras)  # type: ignore[arg-type]
                    own = described.of_trial(journal.trial(trial))
                    self._keep(journal, trial, row, others, own)

    def _others(
        self, used: Iterable[int | None], journal: Journal, described: ArmCells
    ) -> dict[int, str]:
        """Name the columns that are the user's own, spelled as the study already has them."""
        grid = self._grid
        ours = {*used, self._column, grid.find("block") if journal.problem.blocks else None}
        names = column_names(grid, (c for c in range(len(grid.header)) if c not in ours))
        had = (name for cells in journal.ledger.notes.values() for name in cells)
        spelling = {fold(name): name for name in {*had, *LAYOUT, *described.names}}
        return {
            c: spelling.get(fold(_unguarded(name)), _unguarded(name)) for c, name in names.items()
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
            text, was = _unguarded(row[column]), before.get(name)
            is_ours = text.lower() in _EXPORTED.get(fold(name), ())
            if not is_ours and (was is None or not _is_retyped(was, text)):
                cells[name] = extra_cell(self._grid, row[column]) if text is row[column] else text
        notes.keep(journal, about, cells)

    def _keep_unfilled(
        self,
        journal: Journal,
        line: int,
        row: list[str],
        ids: int,
        others: Mapping[int, str],
        described: ArmCells,
    ) -> None:
        """A line with no result may have a note, or be no trial at all, as a signature is."""
        if not any(row[column] for column in others):
            return
        try:
            trial = _trial(journal, row[ids])
            _check_names(journal, self._grid, row, trial, described)
        except InputError:
            place = printable(f"Line {line} of {self._grid.name}")
            _log.warning("%s has no result and matches no trial, so it is not kept.", place)
        else:
            self._keep(journal, trial, row, others, described.of_trial(journal.trial(trial)))

    def _outcomes(self, journal: Journal) -> dict[int, dict[str, float]]:
        """Return each line's values of the outcomes that limits are on."""
        grid = self._grid
        found: dict[int, dict[str, float]] = {line: {} for line in grid.lines}
        for name in journal.problem.question.outcomes:
            values = grid.numbers(grid.column(name), skip=(*telling.WORDS, *NOT_YET)).tolist()
            for line, value in zip(grid.lines, values, strict=True):
                found[line] |= {} if math.isnan(value) else {name: value}
        return found

    def _costs(self, journal: Journal) -> dict[int, float]:
        """Return the filled cells of a column `cost`, by line, if the study counts costs."""
        grid = self._grid
        if journal.problem.costs is None or (column := grid.find("cost")) in (None, self._column):
            return {}
        cells = zip(grid.lines, grid.numbers(column).tolist(), strict=True)
        return {line: cost for line, cost in cells if not math.isnan(cost)}

    def add_earlier(
        self, journal: Journal, arm: str, block: str = "block", *, as_evidence: bool, **how: bool
    ) -> None:
        """Add the lines as earlier measurements, in order. Lines told before are skipped.

        `arm` and `block` give the columns that name those. The journal must be open for writing.
        `how` has `force`, and maybe `correct`.
        """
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
                    blocks.append(earlier.block_place(journal, _unguarded(clean(row[on]))))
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
            by_line = self._outcomes(journal)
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
        facts += f", results from {min(rewards):g} to {max(rewards):g}"
    if nans := sum(result in telling.NAN for result in results):
        facts += f", and NaN in {nans:,}"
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
        and all(a == b or _same_number(a, b) for a, b in zip(own, parts, strict=True))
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


def _trial(journal: Journal, cell: str) -> int:
    if not cell:
        raise InputError(
            "There is a result but no id. Measurements that were not asked for go in a file of "
            "their own, told with `study.add_earlier`."
        )
    whole = [number for number in _numbers(cell) if number == int(number)]
    return telling.trial_id(journal, int(max(whole)) if whole else cell)


def _check_names(
    journal: Journal, grid: Grid, row: list[str], number: int, described: ArmCells
) -> None:
    """The id says which trial it is. The names catch a mixed-up sheet or an edited arm."""
    trial = journal.trial(number)
    for kind, name, names in (
        ("arm", trial.arm, journal.problem.arms),
        ("block", trial.block, journal.problem.blocks or ()),
    ):
        column = grid.find(kind)
        if column is None or name is None or not (cell := clean(row[column])):
            continue
        own = clean(str(name))
        asked = journal.problem.arms[journal.ledger.asked_arm(number)] if kind == "arm" else name
        if cell in (own, clean(f"'{name}"), clean(str(asked)), clean(f"'{asked}")):
            continue
        cell, retyped = cell.removeprefix("'"), _numbers(own) and not cell.startswith("'")
        is_anothers = not retyped and any(clean(str(other)) == cell for other in names)
        if is_anothers or not _could_become(own, cell):
            raise InputError(
                f"Trial {number} has the {kind} {str(name)!r}, not {cell!r}. Check that the sheet "
                "is this study's, and that its columns were not sorted apart."
            )
    for factor, cell in _edits(grid, row, trial.arm, described).items():
        raise InputError(
            f"Trial {number} has the {factor} {str(trial.arm[factor])!r}, not {str(cell)!r}. Check "
            "that the sheet's columns were not sorted apart. If that is what was run, "
            + (
                "repeat this with `correct=True`."
                if journal.evidence.counts_earlier and _numbers(str(cell))
                else "record the trial as lost and the result as an earlier measurement."
            )
        )


def _edits(grid: Grid, row: list[str], arm: Any, described: ArmCells) -> dict[str, Any]:
    """Return the cells of factors that are no longer those of this arm."""
    found = {}
    for name, factor in described.factors.items():
        cell = "" if (column := grid.find(name)) is None else _unguarded(clean(row[column]))
        if cell and factor in arm and not _is_retyped(arm[factor], cell, _could_become):
            found[factor] = _level(grid, cell)
    return found


def _level(grid: Grid, cell: str) -> Any:
    """Return a level as its cell has it, with a decimal comma read as the sheet's numbers are."""
    return extra_cell(grid, cell) if "," in cell else _unguarded(clean(cell))


def _unguarded(cell: str) -> str:
    """Take off the apostrophe that kept a cell as text, if the spreadsheet left it on."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def _is_retyped(was: Any, cell: str, alike: Callable[[str, str], bool] | None = None) -> bool:
    """Tell whether a cell is what the study wrote there, as a spreadsheet may have saved it."""
    return clean(str(was)) == clean(cell) or (alike or _same_number)(str(was), cell)


def _could_become(name: str, cell: str) -> bool:
    """Tell whether a spreadsheet might save the name so, once its apostrophe is gone."""
    dated = _DATE.fullmatch(cell) and not _numbers(cell) and _LIKE_A_DATE.search(name)
    return fold(name) == fold(cell) or _same_number(name, cell) or bool(dated)


def _same_number(name: str, cell: str) -> bool:
    return any(math.isclose(a, b, rel_tol=1e-14) for a in _numbers(name) for b in _numbers(cell))


def _numbers(cell: str) -> list[float]:
    readings = (read_cell(cell.removeprefix("'"), mark) for mark in ".,")
    return [float(found.value) for found in readings if found and math.isfinite(found.value)]


@contextlib.contextmanager
def _at(grid: Grid, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = f"Line {line} of {grid.name}: {error} Nothing was recorded."
        raise InputError(message, code=error.code, **error.fields) from None
