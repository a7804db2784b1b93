"""The built-in questions as data of one type, so that a learner compiles once for them all."""

from typing import Any

from argbest.core.arms import NO_ARM, Floats, Ints
from argbest.core.claim import Claim
from argbest.core.question import Question, Shortlist
from argbest.core.questions.sets import Above, Control
from argbest.jit import Jitable, allocating


class Rule(Jitable):
    """Has a question's numbers, and runs that question's own `propose` and `claims` on them."""

    propose_top, claim_top = allocating(Shortlist.propose), allocating(Shortlist.claims)
    propose_control, claim_control = allocating(Control.propose), allocating(Control.claims)
    propose_above, claim_above = allocating(Above.propose), allocating(Above.claims)

    def __init__(self, question: Question) -> None:
        self.count, self.threshold = question.count, question.threshold or 0.0
        self.control = NO_ARM if question.control is None else question.control
        self.sign = question.sign if isinstance(question, Above) else 0

    def is_shortlist(self) -> bool:
        return self.control == NO_ARM and self.sign == 0

    @allocating
    def propose(self: Any, means: Floats, eps: float) -> Ints:
        if self.control != NO_ARM:
            return self.propose_control(means, eps)
        return self.propose_above(means, eps) if self.sign else self.propose_top(means, eps)

    @allocating
    def claims(self: Any, answer: Ints, others: Ints) -> list[Claim]:
        if self.control != NO_ARM:
            return self.claim_control(answer, others)
        return self.claim_above(answer, others) if self.sign else self.claim_top(answer, others)


def rule_of(question: Question) -> Any:
    """Return what has a question's `propose` and `claims`: a `Rule` if one can, or else itself."""
    kind = type(question)
    known = [(own.propose, own.claims) for own in (Shortlist, Control, Above)]
    return Rule(question) if (kind.propose, kind.claims) in known else question
