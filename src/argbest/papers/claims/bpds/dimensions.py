"""Theorem 4: no dimension characterises the query complexity."""

import numpy as np

from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.measures import eluder_dimension, query_complexity
from argbest.papers.claims.experiments import settled
from argbest.papers.claims.record import Record
from argbest.papers.gallery.tables import with_cheat_code

_SIZES = range(3, 9)
_RANDOM_TABLES = 60


def theorem_4(record: Record) -> None:
    """No dimension of finite character tells how many queries a class needs. One more arm, whose
    reward names the best arm, brings any class down to at most one query, and cannot lower such a
    dimension. The eluder dimension is an example.
    """
    rows = [(k, *_before_and_after(Table(np.eye(k)))) for k in _SIZES]
    header = ["k", "queries", "eluder", "queries with code", "eluder with code"]
    record.figures("The k by k identity, at eps 1/4", header, rows)
    series = {name: [row[place] for row in rows] for place, name in enumerate(header) if place}
    record.lines("A cheat code on the identity", ("k", "queries or dimension"), _SIZES, series)
    record.check(
        "On the identity, the code brings k - 1 queries down to 1, and the eluder dimension stays "
        "at least k - 1.",
        all((plain, coded) == (k - 1, 1) and after >= k - 1 for k, plain, _, coded, after in rows),
    )
    rng = np.random.default_rng(record.seed)
    found = [
        _before_and_after(Table(rng.integers(0, 5, (6, 5)) / 4)) for _ in range(_RANDOM_TABLES)
    ]
    record.check(
        f"On {_RANDOM_TABLES} random tables, the code leaves at most one query, and raises the "
        "eluder dimension by 0 or 1.",
        all(coded <= 1 and after - before in (0, 1) for _, before, coded, after in found),
    )
    _overwriting(record)


def _overwriting(record: Record) -> None:
    means = np.column_stack([np.ones(6), np.eye(6) / 2])
    overwritten = means.copy()
    overwritten[:, 0] = means.argmax(axis=1) / 7
    before, after = (_queries(Table(cells)) for cells in (means, overwritten))
    record.correction(
        printed="The proof overwrites one arm with the index of the best, and needs 2 queries.",
        corrected="Append the arm instead, with codes below every row's best. Then 1 suffices.",
        counterexample=(
            "If the overwritten arm was the best, its code says nothing of the new best. Where it "
            f"pays 1 beside half of the 6 by 6 identity, queries rise from {before} to {after}."
        ),
        confirmed=after > 2 and _queries(with_cheat_code(Table(means))) <= 1,
    )


def _before_and_after(table: Table) -> tuple[float, ...]:
    coded = with_cheat_code(table)
    return _queries(table), _eluder(table), _queries(coded), _eluder(coded)


def _queries(table: Table) -> float:
    return settled(query_complexity(Problem(table, eps="1/4", delta=0, noise="none")))


def _eluder(table: Table) -> float:
    return settled(eluder_dimension(Problem(table, eps="1/4", noise="none")))
