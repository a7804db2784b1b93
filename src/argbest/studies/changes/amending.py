"""Change a running study's arms, levels, eps or limits, and keep its results.

docs/proofs/questions.md says why the guarantee survives.
"""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from argbest.core.budget import to_cost
from argbest.core.limit import read_limits
from argbest.core.objective import read_objectives
from argbest.core.problem import Problem
from argbest.errors import InputError, listed, unknown
from argbest.exact import Number, to_float
from argbest.studies.log.journal import Journal
from argbest.studies.log.learner_entry import choose_learner, contest_entry

AS_KNOWN = (
    "To keep every score, export them, and give them as `known=` to a new study over these blocks."
)
_WELL_RACED = 1 / 8  # Of the cells. From there on, the race's bets are worth more than a new start.


def place_of(problem: Problem, name: Any) -> int | None:
    """Return the number of the arm that has this name, if there is one."""
    if (space := problem.factors) is not None:
        return space.number_of(space.point_of(name, closed_too=True))
    names = [str(arm) for arm in problem.arms]
    if str(name) in names:
        return names.index(str(name))
    is_number = isinstance(name, int | float) and name in problem.arms
    return problem.arms.index(name) if is_number else None


def revise(
    journal: Journal,
    arms: tuple[list[Any], list[Any]],
    levels: tuple[list[Any], list[Any], Any],
    options: dict[str, Any],
    cost: Number | None,
    known: Any,
) -> None:
    """Add and drop arms and levels, set the ranges and the options, and start the learner over."""
    before, ledger = journal.problem, journal.ledger
    _require_open_to_change(journal)
    ranges = _read_ranges(before, levels[2])
    grows = arms[0] or levels[0] or (ranges and before.is_listed)
    if before.costs is not None and grows and cost is None:
        raise InputError(
            "This study counts costs, so say what a new option's trial costs: `cost=`."
        )
    price: Any = {} if cost is None or before.costs is None else {"cost": to_cost(cost)}
    if grows:
        _require_within_limits(before, _read_known(known) | price)
        price |= _known_objectives(before, _read_known(known))
    for factor, text in ranges:
        journal.record("range", factor=factor, range=text, **price)
        _ = journal.problem
    for name in arms[0]:
        _add_arm(journal, name, price)
    for kind, given in zip(("add_level", "drop_level"), levels[:2], strict=True):
        for level in given:
            journal.record(kind, **_read_level(before, level), **price)  # type: ignore[arg-type]
            _ = journal.problem
    for name in arms[1]:
        _drop_arm(journal, name)
    journal.record("amend", **options)
    _require_enough(journal)
    if name := journal.evidence.lasting_learner:
        journal.record("learner", **choose_learner(journal.definition, name)[1])
        return
    if before.pairwise:
        journal.record("learner", **votes_entry(journal, before, has_new_arms=any(arms)))
        return
    first = {"eps": before.eps, "added": []}
    changes = dict(ledger.learner["settings"].get("changes", first), dropped=list(ledger.closed))
    old, late = len(before.arms), range(len(before.arms), len(journal.problem.arms))
    turns = journal.evidence.progress(journal.problem, old)
    changes["added"] = [*changes["added"], *(turns + [0] * (arm - old) for arm in late)]
    totals = bool(ledger.learner["settings"].get("totals"))
    entry = contest_entry(journal.problem, changes, totals=totals)
    block = max(ledger.turns, default=0)
    joins: Any = {"joins": [[arm, block] for arm in late]} if before.blocks else {}
    journal.record("learner", **entry, **joins)


def votes_entry(journal: Journal, before: Problem, *, has_new_arms: bool) -> dict[str, Any]:
    """Bets begin again after a change. A shortlist's intervals hold for any eps, and go on."""
    ledger = journal.ledger
    changes = {"first": len(before.arms), **ledger.learner["settings"].get("changes", {})}
    if has_new_arms or "top" not in before.question.stored():
        changes |= {"dropped": list(ledger.closed), "before": len(ledger.queue) - ledger.start}
    return ledger.learner | {"settings": {"changes": changes}}


def as_several(given: Any) -> list[Any]:
    """Return none, one or a list of arms or levels as a list."""
    return [] if given is None else list(given) if isinstance(given, list) else [given]


def new_terms(
    problem: Problem, eps: Number | None, limit: Any, objective: Any = None
) -> dict[str, Any]:
    """Return the margins and the limits as the log stores them, where they differ from before."""
    found = _new_objectives(problem, eps, objective)
    if (
        eps is not None
        and not problem.objectives
        and (new := _new_eps(problem.replace(eps=eps))) != str(problem.exact_eps)
    ):
        found["eps"] = new
    held = problem.question.limits
    moved = {each[:2]: each for each in read_limits(limit)}
    for side in moved.keys() - {each[:2] for each in held}:
        raise InputError(
            f"A study can only move its limits on measured outcomes ({listed(held) or 'none'}), "
            f"and {moved[side]} is not one of them. For a new limit, start a new study.",
            "limit",
        )
    if (limits := tuple(moved.get(each[:2], each) for each in held)) != held:
        found["limit"] = [str(each) for each in limits]
    return found


def _new_objectives(problem: Problem, eps: Number | None, given: Any) -> dict[str, Any]:
    if eps is not None and len(problem.objectives) > 1:
        raise InputError("Each objective has its own eps. Give a new one with `objective=`.", "eps")
    held = problem.objectives if eps is None else problem.replace(eps=eps).objectives
    aims = {each.name: each for each in held}
    for new in read_objectives(given):
        if (old := aims.get(new.name)) is None:
            raise unknown("objective", new.name, aims)
        if (new.minimize, new.target) != (old.minimize, old.target) or new.margin is None:
            raise InputError(f"Of the objective {old}, only the eps can change.", "objective")
        aims[new.name] = dataclasses.replace(old, margin=new.margin)
    if [each.eps for each in aims.values()] == [each.eps for each in problem.objectives]:
        return {}
    _new_eps(problem.replace(objective=(texts := [*map(str, aims.values())])))
    return {"objective": texts}


def _new_eps(new: Problem) -> str:
    if new.relative_eps:
        raise InputError(
            "A study cannot change to a margin in percent. Give it in the results' units."
        )
    return str(new.exact_eps)


def _require_open_to_change(journal: Journal) -> None:
    problem = journal.problem
    if (problem.question.rule is None and not problem.pairwise) or problem.relative_eps:
        raise InputError(
            "With `median=True`, `over=`, `top_share=` or a margin in percent, a study's options, "
            "margin and limits cannot change. Start a new study, and give it these results as "
            "earlier ones."
        )
    if problem.means_premise and not journal.evidence.lasting_learner:
        raise InputError(
            f"Under `assume={problem.kind!r}`, the guarantee is for the options and margin that "
            "the study began with. Add `assume='nothing'`, which keeps every result."
        )


def _read_known(given: Any) -> dict[str, float]:
    texts = (str(text).partition("=")[::2] for text in as_several(given))
    pairs = given.items() if isinstance(given, Mapping) else texts
    return {name.strip(): to_float(value, f"A new option's {name}") for name, value in pairs}


def _known_objectives(problem: Problem, given: dict[str, float]) -> dict[str, Any]:
    """Return a new arm's value of each objective that came in a column, as the log holds them."""
    names = [each.name for each in problem.objectives if each.name in problem.source.columns]
    for name in (name for name in names if name not in given):
        raise InputError(f"Give the new option's {name} too, as in `outcome={f'{name}=1'!r}`.")
    return {"values": {name: given[name] for name in names}} if names else {}


def _require_within_limits(problem: Problem, known: dict[str, float]) -> None:
    """Hold a new arm to the limits that left others out. The space holds it to those on factors."""
    factors = {factor.name for factor in (problem.factors.factors if problem.factors else ())}
    for limit in (limit for limit in problem.source.filters if limit.column not in factors):
        if limit.column not in known:
            raise InputError(
                f"This study's options are held to {limit}, so give the new option's value, as in "
                f"`outcome={f'{limit.column}={limit.value:g}'!r}`."
            )
        if not limit.is_met(value := known[limit.column]):
            raise InputError(f"A {limit.column} of {value:g} misses this study's limit {limit}.")


def _add_arm(journal: Journal, name: Any, price: Any) -> None:
    problem, place = journal.problem, place_of(journal.problem, name)
    if place is not None and place not in journal.ledger.closed:
        raise InputError(f"The study already has the option {problem.arms[place]}.")
    if (space := problem.factors) is not None:
        detail: dict[str, Any] = {"point": space.point_of(name, closed_too=True).tolist()}
    elif isinstance(name, bool) or not isinstance(name, str | int | float) or not str(name).strip():
        raise InputError(f"A new option's name is text or a number, not {name!r}.")
    else:
        detail = {"name": name.strip() if isinstance(name, str) else name}
    journal.record("add_arm", arm=len(problem.arms) if place is None else place, **detail, **price)
    if (space := journal.problem.factors) is not None:
        space.point_of(name)  # Refuses one that a rule or a dropped level still bars.


def _drop_arm(journal: Journal, name: Any) -> None:
    problem, space = journal.problem, journal.problem.factors
    if space is not None and not space.is_listed:
        journal.numbered(space.point_of(name))
    if (place := place_of(journal.problem, name)) is None:
        raise unknown("arm", name, problem.arms)
    if place not in journal.ledger.closed:
        journal.record("drop_arm", arm=place)


def _require_enough(journal: Journal) -> None:
    problem, question = journal.problem, journal.problem.question
    if not problem.is_listed:
        return
    left = np.flatnonzero(~journal.closed_arms())
    if question.control is not None and question.control not in left:
        control = problem.arms[question.control]
        raise InputError(f"{control} is the control, so it cannot be dropped.")
    least = max(question.count + (question.control is not None), 2 * problem.pairwise)
    if len(left) < least:
        raise InputError(
            f"That would leave {len(left):,} options, and this question needs {least:,}."
        )


def _read_level(problem: Problem, given: Any) -> dict[str, Any]:
    if problem.factors is None:
        raise InputError("This study has no factors. Use `add_arm=` and `drop_arm=`.")
    parts: Iterable[Any] = given.split("=", 1) if isinstance(given, str) else given
    if not isinstance(parts, list | tuple) or len(parts) not in (2, 3):
        raise InputError(f"Write a level as FACTOR=LEVEL, such as base=KOAc, not {given!r}.")
    return dict(zip(("factor", "level", "descriptors"), parts, strict=False))


def _read_ranges(problem: Problem, given: Any) -> list[tuple[str, str]]:
    texts = (str(text).partition("=")[::2] for text in as_several(given))
    pairs = [*(given.items() if isinstance(given, Mapping) else texts)]
    if pairs and problem.factors is None:
        raise InputError("This study has no factors. Use `add_arm=` and `drop_arm=`.", "range")
    if not all(isinstance(text, str) and text for _, text in pairs):
        raise InputError(f"Write a range as in temp=60:140, not {given!r}.", "range")
    return [(str(name).strip(), text.strip()) for name, text in pairs]


def no_such_arm(name: Any, names: Iterable[Any]) -> InputError:
    """Return the error for a name that the study lacks, which says how to add it."""
    return InputError(f"{unknown('arm', name, names)} To add it, use `study.amend(add_arm=...)`.")


def give_up_assumption(journal: Journal, assume: str) -> None:
    """Go on with every result, under a learner that assumes nothing of the means."""
    if str(assume).strip().lower() != "nothing":
        raise InputError(
            "An assumption chosen after seeing results earns no guarantee, so a study can only "
            "change to `assume='nothing'`."
        )
    if journal.problem.means_premise:
        _require_one_order(journal)
        journal.record("amend", assume="nothing", tolerance=0)
        changes = journal.ledger.learner["settings"].get("changes")
        journal.record("learner", **successor(journal, changes))


def narrow(journal: Journal, over: str | None) -> None:
    """Ask about these very blocks from here on."""
    if over == journal.problem.over:
        return
    if over is None:
        raise InputError(
            "The blocks were not met in one random order, so they say nothing sure of a "
            "population. Start a new study."
        )
    changes: dict[str, Any] = {"over": over, "assume": "nothing", "tolerance": 0}
    narrowed = journal.problem.replace(**changes)
    if journal.problem.blocks is None:
        raise InputError("This study's trials are not paired, so it has no blocks to ask about.")
    _require_one_order(journal)
    if journal.ledger.restarts:
        raise InputError(f"Since its restart, this study has skipped some blocks. {AS_KNOWN}")
    if journal.ledger.closed or journal.ledger.lost:
        raise InputError(f"This study has dropped an option, or lost a trial. {AS_KNOWN}")
    if sum(journal.ledger.turns) > len(journal.ledger.queue):
        raise InputError(f"An option that was added late has skipped some blocks. {AS_KNOWN}")
    if journal.evidence.state == "certified":
        raise InputError("This study already has its verdict, and there is nothing to go on to.")
    finished = journal.finished_race(narrowed)
    cells = len(narrowed.arms) * len(narrowed.blocks or ())
    well_raced = narrowed.question.selects_one and len(journal.ledger.queue) >= _WELL_RACED * cells
    learner = "race" if well_raced else None
    if journal.ledger.learner["settings"].get("changes"):
        learner = "leaderboard"  # A race would bet on the whole log, which eps may have followed.
    if journal.ledger.learner["name"].startswith("head-start"):
        learner = journal.ledger.learner["name"]
    journal.record("amend", **changes)
    journal.record("learner", **choose_learner(journal.definition, learner)[1])
    if finished is not None:
        journal.record("verdict", **finished)


def _require_one_order(journal: Journal) -> None:
    """The learners that could take over pair each arm's k-th trial with the others'."""
    if any(block >= 0 for block in journal.ledger.block):
        raise InputError(
            "This study's model chose each trial's block, so its results are not paired as a "
            "proof needs. Start a new study with `assume='nothing'`."
        )


def successor(journal: Journal, changes: Any, name: str | None = None) -> dict[str, Any]:
    """Return the entry of the learner that takes over. Changed arms and totals need a contest."""
    problem, totals = journal.problem, bool(journal.ledger.learner["settings"].get("totals"))
    if totals or (problem.is_listed and journal.closed_arms().any()):
        return contest_entry(problem, changes, totals=totals)
    return choose_learner(journal.definition, name)[1]
