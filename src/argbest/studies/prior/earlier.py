"""Earlier measurements: adding them, and telling which of a list a study has already.

A list can be told again as it grows, or after it was sorted. A line is skipped if the study already
has that reward for that arm, but replicates count: if the study has one such line and the list has
three, two are added. Rewards such as 0 and 1 often agree by chance, so those are skipped only if
the list holds all of an earlier one, and a list that plainly holds part of one is refused. A single
measurement is always new. Without `correct=True`, a list is refused if most of it was told before
and some of its results have changed.
"""

import hashlib
import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import Any

import numpy as np

from argbest.core.arms import MAX_ARMS
from argbest.errors import InputError, unknown
from argbest.experiment import telling
from argbest.experiment.asking import require_any_sampling
from argbest.experiment.ledger import FAILED, TOLD
from argbest.results import counted
from argbest.studies.log.journal import Journal

Line = tuple[int, float]
"""An arm's index and a reward."""

_log = logging.getLogger("argbest")
_IF_NEW = "If they are new ones that agree, add them one at a time."
_LONG = 20  # A list this long does not start or end another by chance.
_MANY_TIES, _TIED_SHARE = 5, 0.1
_FINE = 10**6
_STRETCHES = 200
_FAILURE = -1e300


def add_earlier(
    journal: Journal,
    measurements: Sequence[Line],
    *,
    evidence: bool,
    force: bool,
    once: bool,
    outcomes: Sequence[Any] = (),
    blocks: Sequence[int] = (),
    correct: bool = False,
) -> Sequence[int]:
    """Record pairs that were measured without being asked for. Return the places of those added.

    With `once`, those that the study already has are skipped. A model with blocks needs each one's.
    With `correct`, a pair that differs from the study's own for that arm replaces it.
    """
    ledger = journal.ledger
    if journal.problem.over:
        raise InputError(
            "Under `over='blocks'` an earlier score counts, once its block is known. Give such "
            "scores with `study.add_known(...)`."
        )
    fields = [
        {} if math.isnan(reward) else telling.measured(journal.problem, each)
        for (_, reward), each in zip_longest(measurements, outcomes)
    ]
    journal.evidence.require_room([arm for arm, _ in measurements])
    placed = zip(measurements, blocks or [-1] * len(measurements), strict=True)
    lines = [(_cell(arm, block), reward) for (arm, reward), block in placed]
    edits = _edits(journal, lines, fields, correct=correct)
    for at, place in edits.items():
        told = None if math.isnan(reward := lines[at][1]) else reward
        arm = measurements[at][0]
        journal.record("earlier", arm=arm, reward=told, fields=fields[at], replaces=place)
    new = _new_lines(journal, lines, evidence) if once or correct else range(len(measurements))
    new = [at for at in new if at not in edits]
    measurements, fields = [measurements[at] for at in new], [fields[at] for at in new]
    if not evidence or journal.evidence.counts_earlier:
        for at, (arm, reward), own in zip(new, measurements, fields, strict=True):
            where: Any = {"block": blocks[at]} if blocks else {}
            told = None if math.isnan(reward) else reward
            journal.record("earlier", arm=arm, reward=told, fields=own, **where)
        return new
    if journal.problem.blocks:
        raise InputError(
            "Paired trials meet the blocks in the study's own random order, so earlier "
            "measurements cannot count as evidence. Add them without `as_evidence=True`. If only "
            "these blocks matter, they can count: use `study.amend(over='blocks')`, and then "
            "`study.add_known(...)`."
        )
    if measurements:  # Also after a verdict, which a correction may undo.
        require_any_sampling(journal, "Earlier measurements were given as evidence", force)
    if once and measurements and ledger.imported:
        before = counted(ledger.imported, "earlier measurement")
        _log.warning("These count on top of %s, and must not repeat any.", before)
    last = {"turns_from": _first_free_slot(journal)}
    for place, (arm, reward) in enumerate(measurements, 1):
        detail: dict[str, Any] = last if place == len(measurements) else {}
        trial = journal.issue(arm, by="earlier", **detail)[0]
        journal.record("tell", trial, reward=reward, fields=fields[place - 1])
    return new


def _edits(
    journal: Journal, lines: Sequence[Line], fields: Sequence[Any], *, correct: bool
) -> dict[int, int]:
    """Pair the places of lines with those of the earlier measurements that they correct.

    Without `correct`, refuse a list that was told before but for some changed results.
    """
    ledger = journal.ledger
    if not journal.evidence.counts_earlier:
        if correct:
            raise InputError("`correct=True` is for trials, unless a model of factors is used.")
        return {}
    cells = map(_cell, ledger.earlier_arm, ledger.earlier_block)
    had, given = _rounded(zip(cells, ledger.earlier_reward, strict=True)), _rounded(lines)
    ours = [_key(line, ledger.measured.get(f"earlier {at + 1}")) for at, line in enumerate(had)]
    theirs = [_key(line, own.get("outcomes")) for line, own in zip(given, fields, strict=True)]
    known, kept = _matches(theirs, ours), _matches(ours, theirs)
    lacking, edits = defaultdict[int, list[int]](list), {}
    for place in sorted(set(range(len(had))) - kept):
        lacking[had[place][0]].append(place)
    changed = [at for at in range(len(given)) if at not in known and given[at][0] in lacking]
    if not changed or (not correct and 2 * len(known) <= len(given)):
        return {}
    counts = Counter(given[at][0] for at in changed)
    for at in changed:
        name = journal.problem.arms[(cell := given[at][0]) % MAX_ARMS]
        if not correct:
            raise InputError(
                f"Most of this list was told before, but with another result for {name}. To "
                "replace that, use `correct=True`. If both were measured, list both."
            )
        if counts[cell] != len(lacking[cell]):
            raise InputError(f"To correct a measurement of {name}, list just those that it has.")
        edits[at], counts[cell] = lacking[cell].pop(0), counts[cell] - 1
    return edits


def _key(line: Line, outcomes: Mapping[str, float | None] | None) -> Hashable:
    given = ((name, own) for name, own in (outcomes or {}).items() if own is not None)
    return line, frozenset((name, f"{own:.14g}") for name, own in given)


def split_blocks(journal: Journal, triples: Iterable[Any]) -> tuple[list[Any], list[int]]:
    """Turn (arm, block, reward) triples into pairs, and their blocks' places."""
    given = list(triples)
    if not all(isinstance(each, tuple | list) and len(each) == 3 for each in given):
        raise InputError(
            "This study has blocks, so say which each measurement was on, by `block=`."
        )
    return [each[::2] for each in given], [block_place(journal, each[1]) for each in given]


def block_place(journal: Journal, name: Any) -> int:
    """Return the place of the block with this name."""
    if str(name) not in (names := [str(block) for block in journal.problem.blocks or ()]):
        raise unknown("block", name, names)
    return names.index(str(name))


def _cell(arm: int, block: int) -> int:
    """Number an arm on a block, so that equal results on two blocks are two measurements."""
    return arm + (block + 1) * MAX_ARMS


def _first_free_slot(journal: Journal) -> int:
    """Return the first slot that may still change places with new measurements.

    A learner that has had a chance of a verdict would get a second one from a new order. One that
    must try every arm has had none while an arm is untried, as when each arm has its own file.
    """
    ledger = journal.ledger
    if ledger.verdict is None and ledger.stretches and ledger.stretches[-1][1] == len(ledger.queue):
        untried = np.count_nonzero(ledger.turns) < len(journal.problem.arms)
        if untried and journal.policy().prepared.tries_every_arm:
            return ledger.stretches[-1][0]
    return len(ledger.queue)


def _new_lines(journal: Journal, measurements: Sequence[Line], evidence: bool) -> list[int]:
    """Return the places of the lines that were not told before, and note the list as told."""
    ledger = journal.ledger
    lines = _rounded(measurements)
    cells = map(_cell, ledger.earlier_arm, ledger.earlier_block)
    guides = _rounded(zip(cells, ledger.earlier_reward, strict=True))
    counting = [trial for start, stop in ledger.stretches for trial in ledger.queue[start:stop]]
    had = _rounded((ledger.arm[trial], ledger.reward[trial]) for trial in counting)
    asked = set(range(len(ledger.arm))) - set(counting)
    results = _rounded(
        (_cell(ledger.arm[trial], ledger.block[ledger.slot[trial]]), ledger.reward[trial])
        for trial in asked
        if ledger.status[trial] in (TOLD, FAILED)
    )
    if not evidence or journal.evidence.counts_earlier:
        had += guides
    elif asked and _told_before(journal, measurements, False, guides, []):
        raise InputError(
            "These measurements have already guided which trials were asked for, so they "
            "cannot count as evidence too. Give only those that are new."
        )
    if old := _told_before(journal, measurements, evidence, had, results):
        told = counted(len(old), "measurement")
        _log.warning("Skipped %s of %s, as told before. %s", told, f"{len(lines):,}", _IF_NEW)
    if new := [place for place in range(len(lines)) if place not in old]:
        journal.record("import", digest=_digest(measurements, evidence), count=len(lines))
    return new


def _told_before(
    journal: Journal,
    measurements: Sequence[Line],
    evidence: bool,
    had: list[Line],
    results: list[Line],
) -> set[int]:
    """Return the places of lines that repeat earlier measurements, or the results of trials.

    Results such as 0 and 1 agree by chance, and skipping those that do would bias the rest. So they
    count as told only if all of an earlier list is there again.
    """
    lines = _rounded(measurements)
    arms, size = {arm for arm, _ in lines}, len(lines)
    had = [line for line in had if line[0] in arms]
    imports = journal.ledger.imports
    if not lines or _digest(measurements, evidence) in imports:
        return set(range(size))
    if journal.problem.noise.is_exact or not _are_coarse(had, lines):
        return _matches(lines, had + results)
    holds_all, starts_alike = Counter(had) <= Counter(lines), False
    for count in sorted({n for n in imports.values() if 0 < n < size}, reverse=True):
        for start in 0, size - count:
            if _digest(measurements[start : start + count], evidence) in imports:
                if count == len(had) if holds_all else count >= _LONG:
                    return set(range(start, start + count))
                starts_alike |= start == 0
    if holds_all:
        return _matches(lines, had)
    if starts_alike or _share_a_stretch(had, lines):
        raise InputError(
            "Some of these measurements were added before, and their values are too alike to show "
            f"which. Give only the new ones. {_IF_NEW}"
        )
    return set()


def _matches(lines: Sequence[Hashable], had: Sequence[Hashable]) -> set[int]:
    """Pair each line that was had with one of these, so that further replicates stay new."""
    left, found = Counter(had), set()
    for place, line in enumerate(lines):
        if left[line]:
            left[line] -= 1
            found.add(place)
    return found


def _are_coarse(had: list[Line], lines: list[Line]) -> bool:
    """Say whether different trials of an arm often give the very same reward."""
    ties = sum(len(own) - len(set(own)) for own in (had, lines))
    if ties >= max(_MANY_TIES, _TIED_SHARE * (len(had) + len(lines))):
        return True
    rewards, counts = {reward for _, reward in had + lines}, Counter(arm for arm, _ in had)
    parts = 1  # Of a unit, in the grid that the rewards lie on.
    for reward in rewards:
        parts = math.lcm(parts, Fraction(reward).limit_denominator(_FINE).denominator)
        if parts > _FINE:
            return False
    possible = 1 + parts * (max(rewards) - min(rewards))
    return sum(counts[arm] for arm, _ in lines) / len(lines) >= _TIED_SHARE * possible


def _share_a_stretch(had: list[Line], lines: list[Line]) -> bool:
    """Say whether a run of lines is in both lists, with too many rare rewards for chance."""
    usual = {line[0]: line for line, _ in reversed(Counter(had).most_common())}
    rare = [place for place, line in enumerate(had) if line != usual[line[0]]]
    needed = math.ceil(math.log2(1 + len(had) * len(lines)) / 2) + 5
    codes = {line: f"<{code}>" for code, line in enumerate({*had, *lines})}
    text = "".join(map(codes.__getitem__, lines))
    for first in range(0, len(rare) - needed, 1 + len(rare) // _STRETCHES):
        stretch = had[rare[first] : rare[first + needed] + 1]
        if len(set(stretch)) > 1 and "".join(map(codes.__getitem__, stretch)) in text:
            return True
    return False


def _rounded(lines: Iterable[Line]) -> list[Line]:
    """Round as far as a spreadsheet may have. Failures become a number, so as to be equal."""
    return [(arm, _FAILURE if math.isnan(own) else float(f"{own:.14g}")) for arm, own in lines]


def _digest(lines: Sequence[Line], evidence: bool) -> str:
    return hashlib.sha256(json.dumps([evidence, [[*line] for line in lines]]).encode()).hexdigest()
