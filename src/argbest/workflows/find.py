"""Run a learner on the user's own pull function."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from argbest.core.budget import to_money
from argbest.core.problem import Problem, require_problem
from argbest.engine.loop import UNLIMITED
from argbest.engine.seeds import is_short, to_seed
from argbest.engine.verdict import short_budget, too_near
from argbest.errors import FindInterrupted, InputError, PullError
from argbest.exact import Number, to_count
from argbest.experiment.assess import assess
from argbest.experiment.cautions import lacking
from argbest.experiment.conclusion import APPROXIMATE, Conclusion, ending
from argbest.experiment.model_status import named
from argbest.experiment.trade_off import TradeOff
from argbest.learners.protocol import Guarantee, Prepared
from argbest.results import Result, counted
from argbest.workflows.choose import Choice, prepare, require_stopping
from argbest.workflows.live import LiveSearch
from argbest.workflows.pull_executor import Errors, PullExecutor
from argbest.workflows.pull_history import PaidPulls, Pull, PullFailed, split_history

_log = logging.getLogger("argbest")

_RESUME = "To go on, call find again with a higher cap, and this verdict as its resume argument."

History = list[tuple[Any, Any]]


@dataclass(frozen=True)
class Verdict(Result):
    """How a search ended.

    Attributes:
        state: "certified", "stopped" (with no guarantee), "misfit" or "exhausted".
        arm: The certified arm, or else the best guess.
        pulls: How many were paid for.
        guarantee: The one that it earned. It is "none" for a best guess, and if the rewards
            contradict an assumption.
        statement: That guarantee and its assumptions, in words.
        learner: The learner's name.
        seed: The seed that repeats the learner's draws.
        history: Every (arm, reward) in the order asked. With paired trials each has its `block`.
        answer: The answer as a list of arms.
        warnings: What the checks found, such as why the guarantee was withdrawn.
        blocks: With paired trials, each pull's block.
        cost: What was spent, if the problem has costs.
        unsettled: The arms that matter, and are too near a limit to be placed by these trials.
        chance_good: Under `factors`, the calibrated chance that the answer is good enough.
        front: With objectives, the answer's `points` and the steps between them. Its `best_for`
            chooses one for a limit.
        cycle: With pairwise trials, if every arm loses to another: a ring of such arms.
        side_bias: Likewise, how often the `left` side won, and an `interval` for that.
    """

    state: str
    arm: Any
    pulls: int
    guarantee: Guarantee
    statement: str
    learner: str
    seed: int
    history: History
    answer: list[Any] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    blocks: list[Any] = field(default_factory=list)
    cost: float | None = None
    unsettled: list[Any] = field(default_factory=list)
    chance_good: float | None = None
    cycle: list[Any] = field(default_factory=list)
    side_bias: dict[str, Any] | None = None
    front: TradeOff | None = None
    _title: str = ""
    _is_capped: bool = False

    def body(self) -> str:
        table = f"\n\n{self.front}" if self.front and len(self.front.objectives) > 1 else ""
        found = Conclusion.of(self._title, self.statement + f" {_RESUME}" * self._is_capped)
        return f"{found.parts(self._tally())}{table}"

    def headline(self) -> str:
        """Say in one line what to do, and how many trials that took."""
        caveat = f" {APPROXIMATE}" * (self.guarantee == "approximate")
        return f"{self._title}.{caveat} Trials: {self._tally()}"

    def _tally(self) -> str:
        return f"{self.pulls:,} done" + f", costing {self.cost or 0:,.6g}" * bool(self.cost) + "."


def find(
    problem: Problem,
    pull: Callable[..., Any],
    *,
    learner: Choice = None,
    max_pulls: int | None = None,
    seed: int | None = None,
    resume: Verdict | BaseException | None = None,
    jobs: int = 1,
    batched: bool = False,
    retry_on: Errors = (),
    retries: int = 6,
    budget: Number | None = None,
) -> Verdict:
    """Call `pull(arm)` until an arm is certified. Paired trials call `pull(arm, block)`.

    Pairwise trials call `pull(left, right)`, or `pull(left, right, block)`. It returns the winner's
    name, "left", "right" or "tie"; or the left arm's score, such as True, 0.5 or 0.

    Results count in the order asked, so the guarantee holds even if a pull's duration depends on
    its reward. If `pull` fails, a `PullError` holds the pulls already paid for; Ctrl-C raises
    `FindInterrupted`, which does too. Both first wait for the calls under way.

    Args:
        problem: The arms, the question and what is assumed.
        pull: Returns one trial's reward. It may be an `async def`. If the problem has costs, it may
            return the pair (reward, cost).
        learner: A learner's name or your own; by default the recommended one.
        max_pulls: Stop after so many pulls, with a best guess.
        seed: Of the learner's draws and the blocks' order; by default a fresh one.
        resume: One of those errors, or an exhausted verdict, to go on from without repeating its
            pulls. Give the same problem and learner; `jobs` may differ. After a misfit, pass the
            verdict with `problem.replace(assume="nothing")`, and when the blocks have run out,
            with `problem.replace(over="blocks")`. With `problem.replace(noise=...)`, the earlier
            pulls stay in the history, but only new ones are evidence. Under "factors" all count.
        jobs: How many calls of `pull` run at once, in threads or on one event loop.
        batched: Call `pull(arms)` or `pull(arms, blocks)` with lists of up to `problem.batch`
            trials, for a list of their rewards.
        retry_on: Errors after which a call is made again. Naming one declares that it has nothing
            to do with the reward: a lost connection, but not a timeout that slow answers cause.
        retries: The most retries of one call. The pause starts at 0.05 s and triples.
        budget: The most to spend, if the problem has costs. No pull is begun that could pass it.

    Examples:
        >>> problem = Problem(["a", "b"], eps=0.1, noise="bernoulli")
        >>> find(problem, lambda arm: arm == "b", jobs=4).arm
        'b'
    """
    require_problem(problem)
    problem.require_assumption()
    puller = PullExecutor(pull, jobs=jobs, batched=batched, retry_on=retry_on, retries=retries)
    resume = to_resume(resume)
    seed = to_seed(seed if resume is None else resume.seed)
    cap = (
        UNLIMITED
        if max_pulls is None
        else to_count(max_pulls, "The cap on pulls", least=0, option="max_pulls")
    )
    if max_pulls is None:
        require_stopping(learner)
    known, guides, earlier = split_history(problem, learner, resume)
    if known:
        cells = [(pull.arm, pull.block, pull.reward) for pull in known]
        problem = problem.replace(known=cells + (problem.known.triples() if problem.known else []))
    prepared = prepare(problem, learner, seed=seed)
    window = _window(problem, prepared, puller)
    cap = max(cap - len(guides), 0)
    if is_short(problem, prepared, cap):
        _log.warning(short_budget(problem, cap))
    pulls = PaidPulls(problem, puller, earlier)
    search = LiveSearch(problem, prepared, pulls, seed, guides, cap)
    sunk = _cost_of(problem, known + guides)
    money = None if budget is None else to_money(budget, problem) - sunk
    with _keeping(pulls, puller, seed, known + guides):
        search.run(window, max(cap - len(known), 0), money)
    return _verdict(search, known + guides + pulls.history(), sunk)


def to_resume(given: Any) -> Any:
    """Return what holds an earlier search's history and seed. asyncio wraps a cancellation."""
    is_wrapped = isinstance(given, TimeoutError) or type(given) is KeyboardInterrupt
    holder = given.__cause__ or given.__context__ if is_wrapped else given
    if given is not None and not (hasattr(holder, "history") and hasattr(holder, "seed")):
        raise InputError(
            "resume takes the verdict or the error of an earlier find, not a "
            f"{type(given).__name__}."
        )
    return holder


def _verdict(search: LiveSearch, history: list[Pull], sunk: float) -> Verdict:
    problem, assessment = search.problem, assess(search)
    ruling, unsettled = assessment.ruling, assessment.unsettled()
    names, sentences = [search.arms[arm] for arm in ruling.answer.arms], [assessment.statement]
    if ruling.answer.state == "exhausted" and names:
        sentences.insert(assessment.chance_good is None, assessment.how_sure())
    if unsettled:
        sentences.append(too_near(problem, unsettled))
    holes, found = lacking(search), assessment.findings()
    return Verdict(
        state=ruling.answer.state,
        arm=names[0] if names else None,
        pulls=len(history),
        guarantee=ruling.guarantee,
        statement=" ".join(filter(None, [*sentences, *holes])),
        learner=search.policy().prepared.name,
        seed=search.seed,
        history=list(history),
        answer=names,
        warnings=ruling.warnings + holes,
        blocks=[entry.block for entry in history] if problem.blocks else [],
        cost=None if problem.costs is None else search.ledger.paid + sunk,
        unsettled=unsettled,
        chance_good=assessment.chance_good,
        front=assessment.front(),
        _title=ending(problem, ruling.answer.state, named(problem, names), found.get("cycle", ())),
        _is_capped=ruling.answer.state == "exhausted"
        and search.policy().judge.answer().state == "running",
        **found,
    )


def _cost_of(problem: Problem, pulls: list[Pull]) -> float:
    if problem.costs is None:
        return 0.0
    usual = dict(zip(map(str, problem.arms), problem.costs.mean(axis=0).tolist(), strict=True))
    return sum(usual[str(pull.arm)] if pull.cost is None else pull.cost for pull in pulls)


def _window(problem: Problem, prepared: Prepared, puller: PullExecutor) -> int:
    """Return how many rounds may be under way. Spare ones keep jobs busy behind a slow call."""
    if puller.jobs == 1 or (problem.batch > 1 and not puller.batched):
        return 1
    if prepared.guarantee == "calibrated":
        raise InputError(
            "A calibrated stopping rule holds only if each batch ends before the next is asked "
            f"for. To run {puller.jobs} trials at once, give Problem(batch={puller.jobs}), "
            "with jobs or with batched=True but not both.",
            "jobs",
        )
    return puller.jobs if puller.batched else 2 * puller.jobs - 1


@contextlib.contextmanager
def _keeping(
    pulls: PaidPulls, puller: PullExecutor, seed: int, known: list[Pull]
) -> Iterator[None]:
    """Let the calls under way end, and hand back what was paid for with any error."""

    def stopped(kind: Any, cause: str) -> BaseException:
        history = known + pulls.history()
        message = (
            f"{cause} The error's `history` holds the {counted(len(history), 'pull')} already paid "
            "for; pass the error to find(resume=...) to go on."
        )
        return kind(message, history, seed)

    try:
        try:
            yield
        except BaseException as error:
            puller.drain(announce=type(error) is KeyboardInterrupt)
            raise
    except KeyboardInterrupt:
        raise stopped(FindInterrupted, "Interrupted.") from None
    except PullFailed as failure:
        raise stopped(PullError, str(failure)) from failure.__cause__
    except Exception as error:
        if not pulls.history():
            raise
        raise stopped(PullError, f"The learner failed: {error}") from error
    finally:
        puller.close()
