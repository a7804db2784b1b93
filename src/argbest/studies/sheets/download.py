"""Sheets in the pages' words, which carry a code so that no other study takes them."""

import dataclasses
import hashlib
import re

from argbest.errors import InputError
from argbest.files.cells import fold
from argbest.files.grid import Grid
from argbest.studies.log.journal import Journal
from argbest.studies.sheets import notes
from argbest.studies.sheets.columns import LAYOUT, result_columns
from argbest.studies.sheets.labels import read_labels
from argbest.studies.sheets.sheet import CODE_COLUMN, Sheet

PLAIN_WORDS = {"told": "entered", "abandoned": "lost", "pending": "waiting"}
"""What the pages call each outcome of a trial, where that differs."""

_CODE = re.compile(r"argbest-[0-9a-f]{8}")


def in_plain_words(journal: Journal, sheet: Sheet) -> Sheet:
    """Return a sheet of trials with the pages' titles, its notes, and the study's code."""
    labels, note = read_labels(journal), notes.note_column(journal) or "Note"
    titles = {name: name.title() for name in ("block", "outcome", "evidence", *LAYOUT)}
    renamed = {"id": "Trial", "arm": "Option"}
    renamed |= {name: labels.title(name) for name in result_columns(journal.problem)}
    taken = set(map(fold, sheet.columns))
    titles |= {name: title for name, title in renamed.items() if fold(title) not in taken}
    code, rows = {CODE_COLUMN: study_code(journal)}, []
    for row in sheet.rows:
        plain = (
            {"outcome": PLAIN_WORDS[word]} if (word := row.get("outcome")) in PLAIN_WORDS else {}
        )
        rows.append({note: notes.cells_of(journal, row["id"]).get(note)} | row | plain | code)
    columns = [*dict.fromkeys([*sheet.columns, note, *code])]
    return dataclasses.replace(sheet, columns=columns, rows=rows, _titles=titles)


def is_study_code(cell: str) -> bool:
    """Tell whether a cell names a study."""
    return bool(_CODE.fullmatch(cell))


def require_own(journal: Journal, grid: Grid) -> None:
    """Refuse a sheet that carries another study's code."""
    codes = set(filter(is_study_code, {cell for row in grid.rows for cell in row}))
    if codes and codes != {study_code(journal)}:
        raise InputError(
            f"{grid.name} is a sheet of another study, so nothing was recorded. Give it to "
            "that study, or copy its results into this study's own sheet."
        )


def study_code(journal: Journal) -> str:
    """It follows from the moment that the study began, so a copy of the study has it too."""
    began = f"{journal.events(0)[0].time:.6f}"
    return f"argbest-{hashlib.sha256(began.encode()).hexdigest()[:8]}"
