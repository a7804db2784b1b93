"""The sieve for a question whose answers are sets: it runs on answers in place of arms."""

from argbest.core.arms import Bools, frozen
from argbest.core.problem import Problem
from argbest.core.questions.sets import MAX_ROWS, listing
from argbest.errors import InputError
from argbest.jit import flags
from argbest.learners.base import Wrapper
from argbest.learners.protocol import NO_ARM, Learner


class Listed(Wrapper):
    def __init__(self, sieve: Learner, masks: Bools) -> None:
        """`masks` is by answer and arm."""
        self.inner, self.masks, self.chosen = sieve, frozen(masks), flags(masks.shape[1])

    def verdict(self) -> int:
        answer: int = self.inner.verdict()
        return answer if answer < 0 else max(self.choose(answer), 0)

    def leader(self) -> int:
        answer = self.inner.verdict()
        if answer < 0 and self.inner.survivors.size:
            answer = self.inner.leader()
        return self.choose(answer)

    def choose(self, answer: int) -> int:
        """Take an answer, or none if it is negative, and return one of its arms."""
        member = NO_ARM
        for arm in range(len(self.chosen)):
            self.chosen[arm] = answer >= 0 and self.masks[answer, arm]
            member = arm if self.chosen[arm] else member
        return member

    def row_is_out(self, row: int) -> bool:
        return self.inner.row_is_out(row)


def answers_of(problem: Problem) -> tuple[Bools, Bools]:
    """Return enough answers that each row has a right one, and which are right where."""
    question = problem.question
    if problem.tolerance or len(problem.table.scenarios) > MAX_ROWS:
        raise InputError(
            f"For {question.flag}, the sieve takes no tolerance and up to {MAX_ROWS:,} rows. Use "
            "the learner contest."
        )
    if question.control is not None:
        return listing(problem, question, question.answers(len(problem.arms))[1])
    own = {tuple(sorted(question.exact(problem, row))) for row in problem.table.means}
    return listing(problem, question, sorted(own))
