"""What `plan` returns, and how it reads."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.engine.summary import Summary
from argbest.engine.verdict import needs_confirming, repeats_in_find
from argbest.learners.protocol import Guarantee
from argbest.results import Result, and_more, columns, counted, figure, paragraph, percent
from argbest.solvers.gamma import Volume
from argbest.solvers.lower_bounds import Bound

_ARMS_SHOWN = 24


@dataclass(frozen=True)
class Pulls(Result):
    """Over the same scenarios: the floor for any correct learner, and this learner's pulls.

    `q90` is the number of pulls that nine runs in ten stay within.
    """

    at_least: float | None = None
    expected: float | None = None
    q90: int | None = None
    rounds: float | None = None


@dataclass(frozen=True)
class BatchCost(Result):
    """Mean pulls and rounds at one batch size."""

    batch: int
    pulls: float
    rounds: float


@dataclass(frozen=True)
class Plan(Result):
    """What to expect of a problem before its first pull.

    Attributes:
        scenarios: The number of rows, if there is a table.
        arms: The number of arms, if they can be listed.
        learnable: Whether some number of pulls is enough for the whole class; None if undecided.
        gamma: The best chance of a good arm that one random draw can promise in every scenario.
        gamma_exact: The same as a fraction, if it is known to be one.
        worth_trying: Few arms that between them are good in every scenario, each with `good_in`,
            the share of scenarios where it is good.
        learner: The learner's name.
        guarantee: The label that its verdict would have.
        statement: That guarantee and its premises, in words.
        pulls: The floor `at_least`, the `expected` pulls, the `q90` that nine runs in ten stay
            within, and the mean `rounds`.
        truths: Which true means were simulated.
        batches: With a batch size, its pulls and rounds beside those of one trial at a time.
        bounds: Floors and ceilings from theory, each with its source.
        simulation: The summary of the simulated runs, if there were any.
        warnings: What a reader of these figures could miss.
    """

    scenarios: int | None
    arms: int | None
    learnable: bool | None
    gamma: float | None
    gamma_exact: Fraction | None
    worth_trying: list[dict[str, Any]]
    learner: str | None
    guarantee: Guarantee
    statement: str
    pulls: Pulls
    truths: str
    batches: list[BatchCost]
    bounds: list[Bound]
    simulation: Summary | None
    warnings: list[str]
    _problem: Problem
    _volume: Volume | None
    _options: dict[str, Any]
    _doubt: str | None = None

    def body(self) -> str:
        sentences = [self.conclusion(), self.statement, self._about_repeat(), self._about_class()]
        parts = [*map(paragraph, sentences), self._arms_table(), self._bounds_table()]
        return "\n\n".join(filter(None, parts))

    def conclusion(self) -> str:
        """Say in a few sentences what the search will cost."""
        if self.learnable is False:
            return "Not learnable: no number of pulls is enough for every member of this class."
        if self.learnable is None:
            return "Undecided: no known sampler covers this class, but that does not rule it out."
        pulls, run = self.pulls, self.simulation
        if run is None and pulls.expected is not None:
            if pulls.q90 == self.arms and self._problem.noise.is_exact:
                return f"The learner {self.learner} needs at most {_pulls(pulls.q90)}, one an arm."
            return (
                f"Measured spaces of a few hundred to a few thousand arms took about "
                f"{_pulls(pulls.expected)} with the learner {self.learner}, and nine in ten took "
                f"{figure(pulls.q90)} or fewer, one at a time. Yours may differ: there is nothing "
                "to simulate until it has results."
            )
        if run is None:
            for bound in self.bounds:
                if bound.learner == self.learner:
                    return f"The learner {self.learner} needs at most {_pulls(bound.pulls)}."
            return f"The learner {self.learner} serves this class."
        expected = f"{_pulls(pulls.expected)} with the learner {self.learner}"
        sentences = [
            f"Expect over {expected}: {percent(run.unfinished / run.runs)} of runs did not finish."
            if run.unfinished
            else f"Expect about {expected}; nine times in ten, {figure(pulls.q90)} or fewer."
        ]
        if self._doubt:
            sentences.insert(0, "If the lines are scenarios, and not questions (see the warning):")
        if self._problem.over and pulls.expected is not None:
            cells = len(self._problem.arms) * len(self._problem.blocks or ())
            sentences.append(f"That is {percent(pulls.expected / cells)} of the {cells:,} cells.")
        if run.mean_cost is not None:
            sentences.append(f"They cost about {figure(run.mean_cost)}{self._full_cost()}.")
        if run.misfit / run.runs > self._problem.delta:
            sentences.append(f"But {percent(run.misfit / run.runs)} of runs ended in misfit.")
        if self.batches:
            single, batched = self.batches
            sentences.append(
                f"In batches of {batched.batch}, that is {figure(batched.rounds)} rounds; one "
                f"trial at a time would take {figure(single.pulls)} pulls and as many rounds."
            )
        if pulls.at_least:
            floor = figure(pulls.at_least)
            sentences.append(f"No method with this guarantee can average fewer than {floor}.")
        sentences.append(
            f"(From {counted(run.runs, 'run')} on {self.truths}, simulating {run.law}.)"
        )
        return " ".join(sentences)

    def _about_repeat(self) -> str:
        problem = self._problem
        can_be_studied = problem.is_listed or problem.factors is not None
        if not (can_be_studied and needs_confirming(problem, self.guarantee)):
            return ""
        live = "A live search" if repeats_in_find(problem) else "A study"
        return f"{live} takes one more trial than this: a repeat, to check that trials are exact."

    def _full_cost(self) -> str:
        costs, blocks = self._problem.costs, self._problem.blocks
        if costs is None or not blocks:
            return ""
        return f", against {figure(costs.mean(axis=0).sum() * len(blocks))} for every cell"

    def _about_class(self) -> str:
        counts = [(self.scenarios, "scenario"), (self.arms, "arm")]
        if self._problem.over:
            counts = [(self.arms, "arm"), (len(self._problem.blocks or ()), "block")]
        size = ", ".join(counted(count, noun) for count, noun in counts if count)
        if self._volume is None or (
            self._problem.is_listed and self._problem.assumption.basis not in ("rows", "past")
        ):
            return size and f"{size}."
        meaning = self._volume.reason or (
            "With no pulls at all, that is the best chance of a good arm that can be promised "
            "in every scenario."
        )
        return f"{size}{'; ' * bool(size)}{self._volume.headline()}. {meaning}"

    def _arms_table(self) -> str:
        if not self.worth_trying:
            return ""
        lines = [(entry["arm"], percent(entry["good_in"])) for entry in self.worth_trying]
        return (
            "Arms worth trying (in every scenario of the table, one of these is good):\n"
            + columns(["arm", "good in"], lines[:_ARMS_SHOWN])
            + and_more(len(lines) - _ARMS_SHOWN)
        )

    def _bounds_table(self) -> str:
        return (
            "For comparison, what theory says of any learner, and of those with a fixed budget:\n"
            + columns(*self._bound_rows(), align="<><<<<")
            if self.bounds
            else ""
        )

    def _bound_rows(self) -> tuple[list[str], list[tuple[str, ...]]]:
        rows: list[tuple[str, ...]] = [
            (
                "at least" if bound.side == "lower" else "at most",
                figure(bound.pulls),
                bound.of.removesuffix(" pulls"),
                bound.learner or "any",
                bound.name,
                bound.noise,
            )
            for bound in self.bounds
            if bound.pulls or bound.side == "upper"
        ]
        return ["", "pulls", "of", "learner", "source", "noise"], rows


def _pulls(count: float | None) -> str:
    return "1 pull" if figure(count) == "1" else f"{figure(count)} pulls"
