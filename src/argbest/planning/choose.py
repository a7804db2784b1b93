"""Which learner serves a problem, set up and ready to run."""

from argbest.classes.implicit import ImplicitClass
from argbest.learners import registry
from argbest.learners.custom import Factory, build_custom
from argbest.learners.protocol import Prepared
from argbest.problem import Problem

_DEFAULTS = {
    "table": "sieve",
    "history": "history",
    "nothing": "race",
    "linear": "linear",
    "lipschitz": "lipschitz",
    "unimodal": "unimodal",
}


def prepare(problem: Problem, learner: str | Factory | None = None, *, seed: int = 0) -> Prepared:
    """Set up the named learner, the user's own, or else the one recommended for the problem.

    `registry.build(prepared.name, problem, prepared.settings)` rebuilds a built-in one.
    """
    if learner is None:
        learner = default_learner(problem)
    if not isinstance(learner, str):
        return build_custom(learner, problem)
    return registry.build(learner, problem)


def default_learner(problem: Problem) -> str:
    """Name the learner recommended for a class and noise."""
    if isinstance(problem.source, ImplicitClass):
        heavy = problem.noise.kind == "variance"
        return problem.source.learner or ("algorithm-2" if heavy else "algorithm-1-lean")
    return _DEFAULTS[problem.kind]
