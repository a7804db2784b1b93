"""Which learner serves a problem, set up and ready to run."""

import inspect

from argbest.classes.implicit import ImplicitClass
from argbest.errors import InputError
from argbest.learners import registry
from argbest.learners.custom import Factory, build_custom
from argbest.learners.protocol import Prepared
from argbest.planning.calibration import calibrate
from argbest.problem import Problem

_DEFAULTS = {
    "table": "sieve",
    "history": "history",
    "nothing": "race",
    "linear": "linear",
    "lipschitz": "lipschitz",
    "unimodal": "unimodal",
}


def prepare(
    problem: Problem,
    learner: str | Factory | None = None,
    *,
    seed: int = 0,
    horizon: int | None = None,
) -> Prepared:
    """Set up the named learner, the user's own, or else the one recommended for the problem.

    `registry.build(prepared.name, problem, prepared.settings)` rebuilds a built-in one.
    """
    if learner is None:
        untuned = horizon is not None and problem.kind == "implicit" and problem.eps == 0
        learner = "known-horizon" if untuned else default_learner(problem)
    if not isinstance(learner, str):
        return build_custom(learner, problem)
    if problem.kind == "history" and registry.recipe(learner).calibrated:
        return calibrate(learner, problem, seed=seed)
    tuned = "horizon" in inspect.signature(registry.recipe(learner).prepare).parameters
    return registry.build(learner, problem, {"horizon": horizon} if tuned and horizon else None)


def require_stopping(learner: str | Factory | None) -> None:
    """Refuse a learner that plays for reward, where only a verdict would end the run."""
    if isinstance(learner, str) and not registry.recipe(learner).stops:
        raise InputError(
            f"The learner {learner} plays for reward and certifies nothing. Simulate it with a "
            "horizon, such as --horizon 10000, or give a cap on pulls."
        )


def default_learner(problem: Problem) -> str:
    """Name the learner recommended for a class and noise."""
    if isinstance(problem.source, ImplicitClass):
        return problem.source.learner or "winnow"
    return _DEFAULTS[problem.kind]
