"""Questions whose answer is a set of arms: a shortlist, an arm against a control, a threshold.

docs/proofs/questions.md has the arguments.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.claim import ZERO, Claim
from argbest.core.question import Question, Shortlist, margin, margin_text, upward
from argbest.core.rounding import reaches
from argbest.core.setting import Setting
from argbest.errors import InputError, listed
from argbest.jit import jitable, lanes
from argbest.jit.arrays import places, ranked

MAX_ARMS = 2000
"""Without a model, these questions compare arms in pairs, and take no more than this."""

MAX_ROWS = 5000
"""Of a table, for the sieve to list an answer for each."""
MAX_MODELLED = 300
"""Arms, for a model of past cases to keep all their covariances."""

_LEVELS = np.linspace(0, 1, 11)[:, None]  # Where, between two means, they may be made to meet.
_LEARNERS = {"table": "sieve", "history": "history", "factors": "surrogate"}


@jitable
class Rights(NamedTuple):
    """The right answers in each row: between `fewest` and `most` arms, as the masks allow."""

    may: Bools
    must: Bools
    fewest: Ints
    most: int

    def is_right(self, row: int, chosen: Bools) -> bool:
        """Return whether this answer is right in one row."""
        size = 0
        for arm in range(len(chosen)):
            size += int(chosen[arm])
            if not self.may[row, arm] if chosen[arm] else self.must[row, arm]:
                return False
        return bool(self.fewest[row] <= size <= self.most)

    def among(self, allowed: Bools) -> "Rights":
        """Return these rights, for answers that may hold only some arms."""
        return self._replace(may=self.may & allowed)

    def hold(self, chosen: Bools) -> Bools:
        """Return, for each row, whether this answer is right."""
        size = np.count_nonzero(chosen)
        fits = self.may[:, chosen].all(axis=1) & ~self.must[:, ~chosen].any(axis=1)
        return np.asarray(fits & (self.fewest <= size) & (size <= self.most))


class SetQuestion(Question):
    """A question that the learners of tables, past cases and factors serve too."""

    learners: Sequence[str] = ("contest", *_LEARNERS.values())

    def answers(self, arms: int) -> tuple[int, Iterator[tuple[int, ...]]]:
        return math.comb(arms, self.count), itertools.combinations(range(arms), self.count)

    def default_learner(self, problem: Setting) -> str:
        """Use the assumption's learner where it serves the question, and else assume nothing."""
        unserved = problem.blocks or problem.tolerance or problem.relative_eps
        if problem.assumption.basis == "rows":
            unserved = unserved or (problem.noise.shape == "normal" and not problem.noise.spread)
            unserved = unserved or len(problem.table.scenarios) > MAX_ROWS
        if problem.assumption.basis == "past":
            unserved = unserved or len(problem.arms) > MAX_MODELLED
        return "contest" if unserved else _LEARNERS.get(problem.kind, "contest")


@dataclass(frozen=True)
class Top(Shortlist, SetQuestion):
    """`count` arms, each within eps of the one that ranks so, or better."""

    count: int

    @property
    def flag(self) -> str:  # type: ignore[override]
        return f"`top={self.count}`"

    def goal(self, problem: Setting) -> str:
        near = f"within {size} of" if (size := margin_text(problem)) else "among"
        return f"a shortlist with every option {near} the top {self.count:,}"

    def advice(self, names: list[object]) -> str:
        return f"shortlist {listed(names, 30)}"

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> Rights:
        values = upward(problem, means)
        rivals = np.ones(values.shape, dtype=np.bool_) if rivals is None else rivals
        worst = values.min(axis=1, keepdims=True)
        last = -np.sort(-np.where(rivals, values, worst), axis=1)[:, [self.count - 1]]
        may = reaches(values + margin(problem, last), last)
        fewest = np.minimum(np.count_nonzero(rivals, axis=1), self.count)
        return Rights(may, np.zeros_like(may), fewest, self.count)

    def rivals(self, problem: Setting, means: Floats, arms: tuple[int, ...]) -> Iterator[Floats]:
        values, eps = upward(problem, means), problem.eps
        for member, other in itertools.product(arms, set(range(len(values))) - set(arms)):
            above = [other, *(arm for arm in arms if arm != member)]
            levels = values[member] + _LEVELS * (values[other] - eps - values[member])
            moved = np.tile(values, (len(levels), 1))
            moved[:, above] = np.maximum(moved[:, above], levels + eps)
            moved[:, [member]] = np.minimum(values[member], levels)
            yield upward(problem, moved)

    def check(self, problem: Setting) -> None:
        if problem.factors is None or problem.relative_eps:
            super().check(problem)
        if problem.is_listed and self.count > len(problem.arms):
            raise InputError(
                f"{self.flag} asks for more than the {len(problem.arms):,} options.", "top"
            )

    def stored(self) -> dict[str, Any]:
        return {"top": self.count}


@dataclass(frozen=True)
class Control(SetQuestion):
    """An arm that is better than the control, or the control if none leads it by more than eps."""

    flag = "`control=`"
    name: str
    control: int

    def propose(self, means: Floats, eps: float) -> Ints:
        own, answer = means[self.control], ranked(means)[:1]
        if not (math.isfinite(own) and means[answer[0]] > own + eps / 2):
            answer[0] = self.control
        return answer

    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        if answer[0] == self.control:
            risk = 1 / min(max(len(others), 1), 2)
            return [Claim(self.control, arm, 0.0, True, risk, 0, False) for arm in others]
        risk = 1 / max(2 * (len(others) - 1), 1)
        return [Claim(answer[0], self.control, 0.0, False, risk, 0, False)]

    def goal(self, problem: Setting) -> str:
        lead = f"leads it by more than {size}" if (size := margin_text(problem)) else "is better"
        return f"better than {self.name}, or is {self.name} itself and no option {lead},"

    def advice(self, names: list[object]) -> str:
        if str(names[0]) == self.name:
            return f"keep {self.name}, which no option leads by enough to matter"
        return f"choose {names[0]}, which is better than {self.name}"

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> Rights:
        values = upward(problem, means)
        own = values[:, [self.control]]
        may, held = values > own, reaches(own + margin(problem, own), values)
        may[:, self.control] = held.all(axis=1, where=True if rivals is None else rivals)
        return Rights(may, np.zeros_like(may), np.ones(len(may), dtype=np.int64), 1)

    def rivals(self, problem: Setting, means: Floats, arms: tuple[int, ...]) -> Iterator[Floats]:
        values, kept = upward(problem, means), arms == (self.control,)
        for other in set(range(len(values))) - {self.control} if kept else arms:
            lead = problem.eps * kept
            levels = values[self.control] + _LEVELS * (values[other] - lead - values[self.control])
            moved = np.tile(values, (len(levels), 1))
            moved[:, [self.control]], moved[:, [other]] = levels, levels + lead
            yield upward(problem, moved)

    def hardest(self, problem: Setting, level: float) -> Floats:
        """Half way between "better" and "not by enough to matter"."""
        means = super().hardest(problem, level)
        means[self.control] -= problem.eps / 2 * (-1 if problem.minimize else 1)
        return means

    def bounded(self, answer: tuple[int, ...]) -> tuple[int, ...]:
        """Whatever the answer, say how far an arm may still lead the control."""
        return (self.control,)

    def short_by(self, most: float) -> str:
        return f"no option leads {self.name} by more than {most:g}"

    def check(self, problem: Setting) -> None:
        super().check(problem)
        if len(problem.arms) < 2:
            raise InputError("`control=` needs another option to compare it with.", "control")

    def stored(self) -> dict[str, Any]:
        return {"control": self.name}


@dataclass(frozen=True)
class Above(SetQuestion):
    """The arms whose means are above a value. Within eps of it, either side is right."""

    flag = "`above=`"
    sign: int
    """-1 if the means that it is given are negated."""
    threshold: float

    def propose(self, means: Floats, eps: float) -> Ints:
        above = np.empty(len(means), np.bool_)
        for arm in lanes(len(means)):
            above[arm] = (abs(means[arm]) < np.inf) & (self.sign * means[arm] > self.threshold)
        return places(above)

    def claims(self, answer: Ints, others: Ints) -> list[Claim]:
        upper, lower = (answer, others) if self.sign > 0 else (others, answer)
        bar, risk = self.sign * self.threshold, 1 / (len(answer) + len(others))
        found = [Claim(arm, ZERO, bar, True, risk, 0, False) for arm in upper]
        return found + [Claim(ZERO, arm, -bar, True, risk, 0, False) for arm in lower]

    def goal(self, problem: Setting) -> str:
        near = (
            f", except perhaps for those within {size} of it,"
            if (size := margin_text(problem))
            else ""
        )
        return f"exactly the options above {self.threshold:g}{near}"

    def advice(self, names: list[object]) -> str:
        if not names:
            return f"no option is above {self.threshold:g}"
        return f"{listed(names, 30)} {'is' if len(names) == 1 else 'are'} above {self.threshold:g}"

    def rights(self, problem: Setting, means: Floats, rivals: Bools | None = None) -> Rights:
        eps = margin(problem, self.threshold)
        may = reaches(means + eps, self.threshold)
        must = ~reaches(eps - means, -self.threshold) & (True if rivals is None else rivals)
        return Rights(may, must, np.zeros(len(may), dtype=np.int64), may.shape[1])

    def answers(self, arms: int) -> tuple[int, Iterator[tuple[int, ...]]]:
        sizes = (itertools.combinations(range(arms), size) for size in range(arms + 1))
        return 2**arms, itertools.chain.from_iterable(sizes)

    def rivals(self, problem: Setting, means: Floats, arms: tuple[int, ...]) -> Iterator[Floats]:
        moved = np.tile(means, (len(means), 1))
        sides = np.where(np.isin(np.arange(len(means)), arms), -1, 1)
        np.fill_diagonal(moved, self.threshold + sides * problem.eps)
        yield moved

    def hardest(self, problem: Setting, level: float) -> Floats:
        return super().hardest(problem, self.threshold)

    def stored(self) -> dict[str, Any]:
        return {"above": self.threshold}


def listing(
    problem: Setting, question: Question, answers: Iterable[tuple[int, ...]]
) -> tuple[Bools, Bools]:
    """Return these answers as masks over the arms, and which of them is right in each row."""
    arms, rights = np.arange(len(problem.arms)), question.rights(problem, problem.table.means)
    masks = np.array([np.isin(arms, answer) for answer in answers])
    return masks, np.column_stack([rights.hold(mask) for mask in masks])
