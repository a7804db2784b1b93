"""When a search must give up and return what it has."""

import math
import time

from argbest.errors import InputError
from argbest.exact import Number, to_float

TIME_LIMIT = 30.0
"""The default for every exact measure, in seconds."""


class OutOfReach(Exception):
    """The search has used up its time, its work or its memory."""


class Limit:
    """A deadline, an amount of work, or both. A unit of work takes about a microsecond.

    A search limited by work alone gives the same result on every machine.
    """

    def __init__(self, *, seconds: float = math.inf, work: float = math.inf) -> None:
        self._deadline = time.monotonic() + seconds
        self._work = work
        self._whole: Limit | None = None

    @classmethod
    def of(cls, time_limit: Number) -> "Limit":
        """Return the limit that a user asked for, in seconds."""
        seconds = math.inf if time_limit == math.inf else to_float(time_limit, "The time limit")
        if seconds <= 0:
            raise InputError(f"The time limit must be above 0 seconds, not {seconds:g}.")
        return cls(seconds=seconds)

    @property
    def seconds(self) -> float:
        """The time left."""
        return max(0.0, self._deadline - time.monotonic())

    @property
    def is_spent(self) -> bool:
        """Whether nothing is left."""
        return self._work < 0 or not self.seconds

    def share(self, part: float, *, work: float = math.inf) -> "Limit":
        """Return a limit for one stage: a part of what is left, and at most `work`."""
        stage = Limit(
            seconds=part and self.seconds * part, work=min(work, part and self._work * part)
        )
        stage._whole = self
        return stage

    def check(self) -> None:
        """Raise `OutOfReach` if the limit has passed."""
        if self._work < 0 or time.monotonic() > self._deadline:
            raise OutOfReach

    def spend(self, work: float) -> None:
        """Count some work, and `check`."""
        limit: Limit | None = self
        while limit is not None:
            limit._work -= work
            limit = limit._whole
        self.check()


NO_LIMIT = Limit()
