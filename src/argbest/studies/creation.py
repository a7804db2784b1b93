"""Store a new study: its definition, and the first events of its log."""

import time
from typing import Any

from argbest.core.budget import to_budget
from argbest.core.problem import Problem
from argbest.exact import Number
from argbest.experiment import asking, telling
from argbest.experiment.events import Event
from argbest.studies.log.definition import Definition, ordered, require_storable
from argbest.studies.log.learner_entry import choose_learner, require_in_reach
from argbest.studies.prior.known_scores import require_learner
from argbest.studies.sheets.columns import columns_part
from argbest.studies.storage import store
from argbest.studies.storage.location import Location


def create(
    location: Location,
    problem: Problem,
    learner: str | None,
    budget: Number | None = None,
    worst: Number | None = None,
    seed: int | None = None,
    met: int = 0,
) -> None:
    """Store it. The first `met` blocks keep their places, since they have been met already."""
    from argbest.engine.seeds import to_seed

    seed = to_seed(seed)
    require_storable(problem)
    problem = problem._blind()
    most = None if budget is None else to_budget(budget, problem)
    score = None if worst is None else telling.checked_worst(problem, worst)
    store.require_vacant(location)
    if learner is None and problem.known is not None:
        learner = problem.question.learner
    require_in_reach(problem, learner)
    order = ordered(problem.blocks or (), met, seed)
    encoded = Definition(problem, seed, order, columns_part(problem)).encode()
    prepared, entry = choose_learner(Definition.decode(*encoded), learner)
    first: list[Any] = [("learner", None, None, None, entry)]
    if most is not None:
        detail = asking.budget_detail(most, problem.batch, entry["guarantee"])
        first.append(("budget", None, None, None, detail))
    if score is not None:
        first.append(("worst", None, None, score, {}))
    if (known := problem.known) is not None:
        require_learner(prepared)
        cells = zip(*(column.tolist() for column in known[2:]), strict=True)
        first += [("known", None, arm, score, {"block": block}) for arm, block, score in cells]
    events = [Event(number, time.time(), *rest) for number, rest in enumerate(first, 1)]
    store.create(location, encoded, events)
