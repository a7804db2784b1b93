"""Totals in place of single results: "560 of 10,000 today", or a count, a mean and an sd."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from argbest.core.noise.base import FALSE_ALARM
from argbest.core.problem import Problem
from argbest.errors import InputError, listed, unknown
from argbest.exact import to_count, to_float
from argbest.files.cells import clean
from argbest.files.grid import Grid, read_grid
from argbest.files.names import lookalikes
from argbest.results import counted, printable
from argbest.studies.log.journal import Journal
from argbest.studies.log.learner_entry import contest_entry
from argbest.studies.totals import cumulative, summaries
from argbest.studies.totals.periods import Periods

MAX_TRIALS = 10**14
MAX_PERIODS = 20_000
KEYS = ("arm", "period", "trials", "successes", "mean", "sd")
_ALSO = {"trials": ("count", "n"), "period": ("date", "day", "week")}
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")

_log = logging.getLogger("argbest")


class Total(NamedTuple):
    """What one arm's trials came to in one period."""

    arm: Any
    period: str | None
    trials: int
    total: float
    sd: float | None

    @classmethod
    def checked(cls, given: Mapping[str, Any], problem: Problem) -> "Total":
        """Read one total, and refuse what its noise could not give or needs more than."""
        if not isinstance(given, Mapping):
            raise InputError("Give each total as in {'arm': 'A', 'successes': 56, 'trials': 1000}.")
        for key in given.keys() - {*KEYS, "count", "cumulative"}:
            raise unknown("part of a total", key, KEYS)
        if (declared := given.get("cumulative")) not in (None, True, False):
            raise InputError(f"cumulative must be True or False, not {declared!r}.")
        kind = cls if declared is None else RunningTotal if declared else OwnTotal
        noise, count = problem.noise, given.get("trials", given.get("count"))
        successes, mean, sd = (given.get(key) for key in KEYS[3:])
        needs = "A total needs its arm, its trials, and its successes or its mean."
        if given.get("arm") is None or count is None:
            raise InputError(needs)
        trials = to_count(count, "The number of trials", least=0, most=MAX_TRIALS)
        period = None if given.get("period") is None else str(given["period"]).strip() or None
        if not trials and successes is None:
            return kind(given["arm"], period, 0, 0.0, None)
        if (successes is None) == (mean is None):
            raise InputError(needs)
        if successes is not None:
            if noise.bounds != (0, 1):
                raise InputError(f"Successes need `noise='bernoulli'`, not {noise}. Give a mean.")
            if (total := to_count(successes, "The number of successes", least=0)) > trials:
                raise InputError(f"There cannot be {total:,} successes in {trials:,} trials.")
            return kind(given["arm"], period, trials, total, None)
        mean, sd = to_float(mean, "The mean"), None if sd is None else to_float(sd, "The sd")
        low, high = noise.bounds or (-math.inf, math.inf)
        if not low <= mean <= high:
            raise InputError(f"With {noise} noise, a mean cannot be {mean:g}.")
        if sd is not None and sd < 0:
            raise InputError(f"An sd must be 0 or more, not {sd:g}.")
        if sd is None and trials > 1 and (noise.is_heavy or noise.spread is None):
            raise InputError(
                f"With `noise={str(noise)!r}`, a total needs its sd as well as its mean."
            )
        sd = 0.0 if trials == 1 else None if noise.is_binary else sd
        return kind(given["arm"], period, trials, mean * trials, sd)


class RunningTotal(Total):
    """A total that was declared to hold its arm's earlier ones."""


class OwnTotal(Total):
    """A total that was declared to hold only its own period's trials."""


def read_totals(source: Any, columns: Mapping[str, Any], **dialect: Any) -> list[dict[str, Any]]:
    """Read a line for each arm and period. `columns` names those not called as in `KEYS`.

    With no column of periods, an arm's lines are its periods in order. Lines that sum up the
    others are left out. `columns["cumulative"]`, if given, is passed on in every total.
    """
    wanted = [columns.get(key) or key for key in ("arm", "trials")]
    grid, found = read_grid(source, wanted=wanted, **dialect), {}
    stated = dialect.get("decimal")
    if not grid.rows:
        raise InputError(f"{grid.name} has no totals below its header.{grid.header_advice()}")
    for key in KEYS:
        usual = (grid.find(name) for name in (key, *_ALSO.get(key, ())))
        place = next((at for at in usual if at is not None), None)
        if (place := grid.column(columns[key]) if columns.get(key) else place) is not None:
            texts = key in ("arm", "period")
            for row in grid.rows if key in ("trials", "successes") and not stated else ():
                if _THOUSANDS.fullmatch(row[place]):  # A count has no decimals.
                    row[place] = row[place].replace(",", "")
            found[key] = (
                [clean(row[place]) for row in grid.rows] if texts else grid.numbers(place).tolist()
            )
    if not ({"arm", "trials"} <= found.keys() and {"successes", "mean"} & found.keys()):
        raise InputError(
            f"Totals need the columns arm, trials, and successes or mean. {grid.name} has "
            f"{listed(grid.header)}. Name them with `arm=`, `trials=`, and `successes=` or `mean=`."
        )
    if "successes" in found and not columns.get("mean"):
        found.pop("mean", None)
    every = {
        number: {key: cell for key, cell in zip(found, cells, strict=True) if cell == cell != ""}
        for number, *cells in zip(grid.lines, *found.values(), strict=True)
    }
    declared = {key: columns[key] for key in ("cumulative",) if columns.get(key) is not None}
    turns, lines = Counter[str](), []
    for number, line in _without_summaries(every, by_figures=not any(declared.values())).items():
        for key in found if line.get("trials") != 0 else ("arm", "period"):
            if key in found.keys() - line.keys() - {"sd"}:
                raise InputError(
                    f"Line {number} of {grid.name} has no {key}. Fill it in, or delete the line."
                )
        turns[line["arm"]] += 1
        lines.append({"period": turns[line["arm"]], **line, **declared})
    if "period" not in found and len(set(turns.values())) > 1:
        raise InputError(
            f"The arms of {grid.name} have different numbers of lines, so it does not show which "
            "belong together. Add a column of periods, or name it with `period=`."
        )
    _announce(grid, lines, every)
    return lines


def _without_summaries(lines: dict[int, Any], *, by_figures: bool) -> dict[int, Any]:
    """Leave out the lines that sum up the others. Such a line often lacks one of its names."""
    turns, totals = Counter[str](), {}
    for number, line in lines.items():
        turns[arm := line.get("arm", "")] += 1
        trials, successes = line.get("trials", 0), line.get("successes")
        total = line.get("mean", 0.0) * trials if successes is None else round(successes)
        totals[number] = Total(arm, line.get("period", str(turns[arm])), trials, total, None)
    dated, left_out = any("period" in line for line in lines.values()), {}
    for number, line in lines.items():
        names = [line[key] for key in ("arm", "period") if key in line]
        if len(names) == 1 and dated and summaries.is_summary(names[0]):
            left_out[number] = names[0]
    periods = summaries.summary_periods(
        [total for at, total in totals.items() if at not in left_out], by_figures=by_figures
    )
    left_out |= {at: total.period for at, total in totals.items() if total.period in periods}
    arms = summaries.summary_arms([total for at, total in totals.items() if at not in left_out])
    left_out |= {at: total.arm for at, total in totals.items() if total.arm in arms}
    summaries.say_left_out([*left_out.values()])
    return {number: line for number, line in lines.items() if number not in left_out}


def _announce(grid: Grid, lines: list[dict[str, Any]], every: dict[int, Any]) -> None:
    facts = [counted(len({line[key] for line in lines}), key) for key in ("arm", "period")]
    facts.append(f"{sum(line['trials'] for line in lines):,.0f} trials on its lines")
    said = "; ".join([", ".join(facts), *dict.fromkeys(grid.notes)])
    _log.info("%s", printable(f"Read {grid.name}: {said}."))
    for key in ("arm", "period"):
        first = {line[key]: number for number, line in reversed(every.items()) if key in line}
        for warning in [*lookalikes(dict(sorted(first.items(), key=lambda at: at[1])), key)][:3]:
            _log.warning("Warning: %s", printable(warning))


def own_totals(totals: Sequence[Total], problem: Problem) -> list[Total]:
    """Return a finished list of totals with each trial in just one, and each period named.

    Lines that sum up the others are left out. Running totals are differenced if they were
    declared, and otherwise refused.
    """
    turns, named = Counter[Any](), []
    for total in totals:
        turns[total.arm] += 1
        named.append(total._replace(period=total.period or str(turns[total.arm])))
    declared = _declared(totals)
    named = _without_summary_periods(named, [], declared)
    arms = summaries.summary_arms(named)
    summaries.say_left_out([total.arm for total in named if total.arm in arms])
    named = [total for total in named if total.arm not in arms]
    _require_distinct(named, str)
    if declared:
        return cumulative.differences(named, problem.noise, str)
    if declared is None and cumulative.looks_cumulative(named, problem.noise):
        raise InputError(f"{cumulative.LOOKS_CUMULATIVE} {cumulative.SAY_WHICH}")
    return named


def require_totals(problem: Problem) -> None:
    """Refuse a problem whose question or trials totals cannot serve."""
    reasons = {
        "its trials are paired on blocks of their own": problem.blocks,
        "its trials are exact": problem.noise.is_exact,
        "its arms are not listed": not problem.is_listed,
        "a limit needs each trial's outcomes": problem.question.outcomes,
        "it has only one arm, and nothing to compare it with (`above=` gives it a mark)": (
            problem.is_listed and len(problem.arms) < 2 and problem.question.threshold is None
        ),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        raise InputError(f"This problem cannot take totals, since {reason}.")


def add_totals(journal: Journal, totals: Sequence[tuple[int, Total]], *, correct: bool) -> None:
    """Record each arm's totals. One that was told before, unchanged, is skipped."""
    ledger, problem = journal.ledger, journal.problem
    require_totals(problem)
    told, was_declared = _as_told(journal)
    given = [total._replace(arm=arm) for arm, total in totals]
    declared = was_declared if (now := _declared(given)) is None else now
    given = [total for total in given if total.trials or not total.period or total[:2] in told]
    periods = Periods(journal, told.values())
    given = periods.named(given, correct=correct)
    _require_distinct(given, problem.arms.__getitem__)
    given = _without_summary_periods(given, [*told.values()], declared)
    changed = {total[:2]: total for total in given if told.get(total[:2]) != total}
    _require_new(journal, told, [*changed.values()], periods.last, correct)
    every = told | changed
    own = _counted(journal, every, [key for key in changed if key not in told], declared)
    if changed and not ledger.takes_totals:
        _switch(journal)
    is_news = declared != was_declared
    for (arm, period), total, counts in zip(every, every.values(), own, strict=True):
        before = ledger.totals.get(f"{arm} {period}", [])[2:]
        if (arm, period) in changed or before != [*counts[2:]] or is_news:
            detail: dict[str, Any] = {} if counts == total else {"told": [*total[2:]]}
            detail |= {"held": True} if detail and not declared else {}
            detail |= {"cumulative": declared} if is_news else {}
            fields, is_news = {"trials": counts.trials, "sd": counts.sd}, False
            journal.record(
                "totals", None, arm, counts.total, fields=fields, period=period, **detail
            )
    is_empty = not any(total.trials for total in every.values())
    if is_empty and ledger.singles_learner and ledger.queue:  # Every total was taken back.
        journal.record("learner", **ledger.singles_learner, resumes=True)


def _as_told(journal: Journal) -> tuple[dict[Any, Total], bool | None]:
    """Return the totals as they were given, by arm and period, and whether they are running."""
    told, declared = {}, None
    for event in journal.events(0) if journal.ledger.totals else ():
        if event.kind == "totals":
            figures = event.detail.get("told", (event.trials, event.reward, event.sd))
            total = Total(event.arm, event.detail["period"], *figures)
            told[total[:2]], declared = total, event.detail.get("cumulative", declared)
    return told, declared


def _declared(totals: Sequence[Total]) -> bool | None:
    """Return whether the totals were said to be running ones, or None if nothing was said."""
    running, own = (any(isinstance(t, kind) for t in totals) for kind in (RunningTotal, OwnTotal))
    if running and own:
        raise InputError("Either all the totals are cumulative, or none is.")
    return running if running or own else None


def _without_summary_periods(
    totals: list[Total], told: list[Total], declared: bool | None
) -> list[Total]:
    every = {total[:2]: total for total in [*told, *totals]}
    is_whole = len(every) == len(totals)  # Only then can figures alone show a summary.
    found = summaries.summary_periods([*every.values()], by_figures=is_whole and not declared)
    found -= {total.period for total in told}
    summaries.say_left_out([total.period for total in totals if total.period in found])
    return [total for total in totals if total.period not in found]


def _counted(
    journal: Journal, every: dict[Any, Total], new: list[Any], declared: bool | None
) -> list[Total]:
    """Return what counts of each total. Those that may be running ones wait, with no trials.

    A second period that is twice the first may as well follow half a day, so later periods decide.
    """
    problem, totals = journal.problem, [*every.values()]
    if declared:
        return cumulative.differences(totals, problem.noise, problem.arms.__getitem__)
    if declared is False or not cumulative.looks_cumulative(totals, problem.noise):
        return totals
    if len({arm for arm, _ in new}) < len(new):  # A whole history came at once.
        raise InputError(f"{cumulative.LOOKS_CUMULATIVE} {cumulative.SAY_WHICH}")
    _log.warning(
        "Warning: %s So they are kept, but do not count yet. %s",
        cumulative.LOOKS_CUMULATIVE,
        cumulative.SAY_WHICH,
    )
    counting = {key for key, total in journal.ledger.totals.items() if total[2]}
    return [
        total
        if f"{total.arm} {total.period}" in counting or total.period == totals[0].period
        else total._replace(trials=0, total=0.0, sd=None)
        for total in totals
    ]


def _require_distinct(totals: Sequence[Total], name: Callable[[Any], Any]) -> None:
    for (arm, period), count in Counter(total[:2] for total in totals).items():
        if count > 1:
            raise InputError(f"There are two totals for {name(arm)} in {period}. Add them up.")


def _require_new(
    journal: Journal,
    told: Mapping[Any, Total],
    totals: Sequence[Total],
    last: Mapping[int, int],
    correct: bool,
) -> None:
    """Refuse totals that would change the past unasked, or count twice under a new name."""
    places = {period: place for place, period in enumerate(journal.ledger.periods)}
    for total in totals:
        if places.get(total.period or "", math.inf) <= last.get(total.arm, -1) and not correct:
            is_known = total[:2] in told
            fault = "was told before with other figures" if is_known else "comes after later ones"
            raise InputError(
                f"The total of {journal.problem.arms[total.arm]} in {total.period} {fault}. Tell "
                "each period once it is over, and in order. If this mends a mistake, repeat it "
                "with `correct=True`."
            )
    if len({*places, *(total.period for total in totals)}) > MAX_PERIODS:
        raise InputError(f"A study holds {MAX_PERIODS:,} periods. Use longer ones.")
    old = Counter((total.arm, *total[2:]) for total in told.values())
    new = Counter((total.arm, *total[2:]) for total in totals if total.period not in places)
    if old.total() > 1 and old <= new:
        raise InputError(
            "These repeat every total told so far, under other periods' names. Write the periods "
            f"as before, like {journal.ledger.periods[0]}. If they are new ones that agree, tell "
            "them one at a time."
        )


def too_wide(problem: Problem, totals: Iterable[Any]) -> list[str]:
    """Say if the totals' sds contradict a stated one."""
    from scipy.special import chdtrc

    given = [(trials - 1, sd) for *_, trials, _, sd in totals if sd is not None and trials > 1]
    if not (problem.noise.is_normal and problem.noise.spread and given):
        return []
    freedom, squares = sum(n for n, _ in given), sum(n * sd**2 for n, sd in given)
    stated, found = problem.noise.spread or 1.0, math.sqrt(squares / freedom)
    if found < 1.05 * stated or chdtrc(freedom, squares / stated**2) > FALSE_ALARM:
        return []
    return [f"The totals have an sd of {found:.3g}, and {stated:g} was stated."]


def _switch(journal: Journal) -> None:
    """Hand the study to a contest on periods. An earlier learner counts only if it had results."""
    ledger = journal.ledger
    changes = ledger.learner["settings"].get("changes")
    if changes:  # Arms that were added so far are there from the first period.
        changes = changes | {"added": [[0] * len(turns) for turns in changes["added"]]}
    entry = contest_entry(journal.problem, changes, totals=True)
    if ledger.verdict is not None:
        raise InputError("This study already has its verdict. Start a new one for the totals.")
    if not len(ledger.evidence()[0]):
        journal.record("amend")
    journal.record("learner", **entry)
