"""Which period a total belongs to when it names none, so that no arm slips out of step.

It is the arm's next period, so an arm that sits one out needs a total of 0 trials, or named
periods. A total with the same figures as its arm's latest counts once. A correction replaces the
latest.
"""

import logging
from collections.abc import Iterable, Sequence

from argbest.errors import InputError, listed
from argbest.results import printable
from argbest.studies.log.journal import Journal
from argbest.studies.totals.total import Total, by_arm

_log = logging.getLogger("argbest")


class Periods:
    """Names the periods of new totals, given those told so far. Arms go by their numbers."""

    def __init__(self, journal: Journal, told: Iterable[Total]) -> None:
        self._journal, self._told = journal, list(told)
        self._names = list(journal.ledger.periods)
        self._places: dict[str | None, int] = {
            period: place for place, period in enumerate(self._names)
        }
        self._series = by_arm(sorted(self._told, key=lambda total: self._places[total.period]))
        self.last = {arm: self._places[own[-1].period] for arm, own in self._series.items()}
        """The place of each arm's latest period."""

    def named(self, totals: Sequence[Total], *, correct: bool) -> list[Total]:
        """Give each total its period: its arm's next, unless it repeats or corrects its latest."""
        unnamed = by_arm(total for total in totals if total.period is None)
        again = self._told_again(unnamed, correct)
        self._require_in_step(
            {arm: own for arm, own in unnamed.items() if arm not in again}, totals
        )
        found, last = [], dict(self.last)
        for total in totals:
            if total.period is None and again.get(total.arm):
                found.append(total._replace(period=again[total.arm].pop(0)))
                continue
            following = last.get(total.arm, -1) + 1
            period = total.period or self._name_at(following)
            if period not in self._places:
                self._places[period] = len(self._names)
                self._names.append(period)
            last[total.arm] = max(self._places[period], following - 1)
            found.append(total._replace(period=period))
        return found

    def _name_at(self, place: int) -> str:
        if place < len(self._names):
            return self._names[place]
        return next(str(n) for n in range(place + 1, 2 * place + 2) if str(n) not in self._places)

    def _told_again(
        self, unnamed: dict[int, list[Total]], correct: bool
    ) -> dict[int, list[str | None]]:
        """Return, by arm, the periods that its first totals were already told for."""
        if not unnamed or not unnamed.keys() & self._series.keys():
            return {}
        if correct and all(len(own) == 1 for own in unnamed.values()):
            _log.warning("With no `period=`, a correction replaces its option's latest total.")
            return {arm: [self._series[arm][-1].period] for arm in unnamed.keys() & self._series}
        again = {}
        for arm, new in unnamed.items():
            old = self._series.get(arm, [])[-len(new) :]  # All of them, if the list has grown.
            is_recent = self.last.get(arm, -1) >= len(self._names) - 2
            if old and is_recent and all(a[2:] == b[2:] for a, b in zip(old, new, strict=False)):
                again[arm] = [total.period for total in old]
        if not any(total.trials for own in unnamed.values() for total in own):
            return {}
        if rest := unnamed.keys() - again.keys():  # Then an arm that is not ahead agrees by chance.
            behind = min(self.last.get(arm, -1) for arm in rest)
            again = {arm: own for arm, own in again.items() if self.last[arm] > behind}
        if again:
            self._note_repeat(list(again))
        return again

    def _note_repeat(self, arms: list[int]) -> None:
        journal, arm = self._journal, arms[0]
        _log.warning(
            "The same figures were last told for %s, so they count once. If they are a new "
            "period's that agree, name it with `period=%r`.",
            printable(listed(journal.problem.arms[arm] for arm in arms)),
            printable(self._name_at(self.last[arm] + 1)),
        )
        latest = [total.arm for total in self._told if total.period == self._names[-1]]
        could_open = len(arms) == 1 and len(latest) > 1 and latest[0] == arm
        if could_open and (mark := self._mark(arm)) not in journal.ledger.imports:
            journal.record("import", digest=mark, count=0)

    def _mark(self, arm: int) -> str:
        """Name the event that says: this arm's latest total came again, perhaps as its next."""
        return f"totals {arm} {self.last.get(arm)}"

    def _require_in_step(self, unnamed: dict[int, list[Total]], totals: Sequence[Total]) -> None:
        """Refuse totals that might meet those of another period."""
        ledger, problem = self._journal.ledger, self._journal.problem
        if not (self._names and unnamed):
            return
        added = (ledger.learner["settings"].get("changes") or {}).get("added", ())
        late = {
            arm for arm, turns in enumerate(added, len(problem.arms) - len(added)) if any(turns)
        }
        latest, given = len(self._names) - 1, {total.arm for total in totals}
        ends = {arm: self.last.get(arm, -1) + len(own) for arm, own in unnamed.items()}
        for arm in unnamed:
            name, last = problem.arms[arm], self.last.get(arm, -1)
            lags = last < latest and (
                ends[arm] < max(ends.values()) or self._mark(arm) in ledger.imports
            )
            if lags or last < latest - 1 or arm in late - self.last.keys():
                raise InputError(
                    f"{name} has missed a period, so say with `period=` which one this total is "
                    f"for. The latest so far is {self._names[-1]}."
                )
            is_alone = given == {arm} and [*self.last.values()].count(latest) == 1
            if last == latest and is_alone and problem.question.threshold is None:
                raise InputError(
                    f"{name} has its total for period {self._names[-1]}, and no other option has. "
                    "Record theirs first. To replace that total, use `correct=True`. If this one "
                    f"is really the next period's, add `period={self._name_at(latest + 1)!r}`."
                )
