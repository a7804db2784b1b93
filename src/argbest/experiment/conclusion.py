"""An answer in three short parts: what to do, how sure that is, and what it assumes.

The terminal, the notebook, the reports and the browser all take their words from here.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from argbest.core.problem import Problem
from argbest.core.question import margin_text
from argbest.engine.verdict import FALLEN, LIKEWISE, PROVIDED, rounded_up
from argbest.errors import listed
from argbest.results import Parts

MOST_NAMED = 30
APPROXIMATE = "The guarantee is approximate."
_ADVICE = re.compile(r"(?<=\.) (To (?:go on|narrow|learn|allow)\b.*?\.)(?= [A-Z]|$)")
_JUDGEMENT = re.compile(r"^Modelled: a model judges .*?\. On public")
_ENDINGS = {
    "stopped": "Stopped with no guarantee",
    "exhausted": "Out of trials",
    "misfit": "Stop and check: the results contradict what was assumed",
}


class Conclusion(NamedTuple):
    """`sure` is about the answer in hand, and `promise` about a verdict that is still to come."""

    title: str
    sure: str
    assumes: str
    advice: str
    promise: str = ""

    @classmethod
    def of(cls, title: str, statement: str) -> "Conclusion":
        """Split a guarantee's statement into its parts. None of it is left out."""
        advice = " ".join(_ADVICE.findall(statement))
        claim, _, assumes = _ADVICE.sub("", statement).partition(PROVIDED)
        claim = claim.removesuffix(LIKEWISE) + "." * bool(assumes)
        return cls(title, claim, assumes[:1].upper() + assumes[1:], advice)

    def beside_a_chance(self) -> "Conclusion":
        """Leave out the model's judgement, where its chance of being right already states it."""
        return self._replace(sure=_JUDGEMENT.sub("Modelled, not proven: on public", self.sure))

    def parts(self, trials: str) -> Parts:
        """Label the parts, and add a line on the trials so far."""
        promise = (
            self.promise and f"The verdict will be {self.promise[0].lower()}{self.promise[1:]}"
        )
        sure = f"{self.sure} {promise}".strip() if self.promise else self.sure
        lines = {"How sure": sure, "Assuming": self.assumes, "Next": self.advice, "Trials": trials}
        return Parts(f"{self.title}.", {label: text for label, text in lines.items() if text})


def ending(problem: Problem, state: str, names: Sequence[Any], cycle: Sequence[Any] = ()) -> str:
    """Say what to do about a search that has ended, with these names for its answer."""
    if cycle:
        ring = " beats ".join(map(str, [*cycle, cycle[0]]))
        return f"Stop: every option loses to another, in a cycle ({ring})"
    if state == "certified":
        return f"Stop: {problem.question.advice(list(names))}"
    guess = listed(names, MOST_NAMED) or (state == "stopped" and problem.question.advice([]))
    return _ENDINGS[state] + f". Best guess: {guess}" * bool(guess)


def is_withdrawn(statement: str) -> bool:
    """Tell whether the results have contradicted an assumption of the guarantee."""
    return statement.startswith(FALLEN)


def room(problem: Problem, within: float | None, unit: str | None) -> str:
    """Say how far from the best a leader may still be."""
    if within is None:
        return "It is too early to say how good that is."
    most, question = rounded_up(within) if within > 0 else 0, problem.question
    size = f"{most:g} {unit or ''}".strip()
    is_plain = not (problem.pairwise or question.limits)
    if is_plain and question.control is not None:
        words = f"An option may still beat the control by up to {size}"
    elif is_plain and question.selects_one and "top_share" not in question.stored():
        words = f"Another option may still be up to {size} better"
    else:
        return f"The results so far show that {question.short_by(most)}."
    return f"{words}, and you asked for {_margin(problem, unit)}."


def _margin(problem: Problem, unit: str | None) -> str:
    text = margin_text(problem) or "0"
    return text if problem.relative_eps else f"{text} {unit or ''}".strip()
