"""Match each arm's result with a control's from the same round, whoever chose the trials.

A contest matches an arm's result with the control's next one. Its own rounds suit that, but trials
that were picked by hand or imported may come in any order and any numbers.
"""

from collections import Counter, deque
from typing import Any

import numpy as np

Result = tuple[int, tuple[float, ...]]
"""An arm, and the value of each outcome."""


class Matching:
    """A round is the trials that are pending when the first of them gives its result."""

    def __init__(self, control: int) -> None:
        self.control = control
        self.pending, self.held = deque[int](), list[Result]()
        self.waiting = set[int]()  # The arms whose latest result has no match yet.
        self.left, self.is_orderly = 0, True  # Of the round whose results are coming in.
        self.unmatched = 0
        """How many results had no control beside them, and were left out."""

    def take(self, result: Result) -> list[Result]:
        """Take the oldest pending trial's result, and return those that the contest may have."""
        if not self.left:
            self.left, self.is_orderly = max(len(self.pending), 1), self._is_orderly()
        if self.pending:
            self.pending.popleft()
        self.left -= 1
        if self.is_orderly:
            return [result] if self._admits(result[0]) else []
        self.held.append(result)
        return [] if self.left else [each for each in self._in_turns() if self._admits(each[0])]

    def save(self) -> dict[str, Any]:
        """Return the state as arrays."""
        counts = [self.left, self.is_orderly, self.unmatched]
        held = {"held": [arm for arm, _ in self.held], "values": [own for _, own in self.held]}
        return {"pending": [*self.pending], "waiting": [*self.waiting], "round": counts, **held}

    def load(self, saved: dict[str, Any]) -> None:
        """Go on from what `save` gave."""
        self.pending, self.waiting = deque(saved["pending"].tolist()), {*saved["waiting"].tolist()}
        self.held = list(zip(saved["held"].tolist(), map(tuple, saved["values"]), strict=True))
        self.left, self.is_orderly, self.unmatched = np.asarray(saved["round"]).tolist()

    def _admits(self, arm: int) -> bool:
        """While one result of an arm waits, its later ones are left out, whatever they are."""
        if arm in self.waiting:
            self.unmatched += 1
            return False
        self.waiting = set() if arm == self.control else self.waiting | {arm}
        return True

    def _is_orderly(self) -> bool:
        """Tell whether each pending trial can do no better than the control's next."""
        waiting, has_spare = set(self.waiting), False
        for arm in self.pending:
            if arm in waiting:
                return False
            has_spare |= arm == self.control and not waiting
            waiting = set() if arm == self.control else waiting | {arm}
        return not (has_spare and waiting)

    def _in_turns(self) -> list[Result]:
        """Put each arm's k-th result before the control's k-th. Any beyond those are left out."""
        turns, keyed = Counter[int](), []
        for arm, values in self.held:
            keyed.append((turns[arm], arm == self.control, arm, values))
            turns[arm] += 1
        kept = sorted(each for each in keyed if each[0] < turns[self.control])
        self.unmatched += len(keyed) - len(kept)
        self.held = []
        return [(arm, values) for *_, arm, values in kept]
