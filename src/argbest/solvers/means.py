"""What every measure asks of its problem."""

from argbest.core.problem import Problem, require_problem
from argbest.core.questions.choice import OPTIONS
from argbest.errors import InputError


def require_means(problem: Problem) -> None:
    """Refuse a problem that compares medians, or whose eps is a share of the best."""
    require_problem(problem)
    if problem.median or problem.relative_eps:
        raise InputError(
            "The measures are about means and a fixed eps. Drop `median=True` and any %."
        )
    for option in problem.question.stored().keys() & set(OPTIONS):
        raise InputError(f"Of the measures, only gamma serves `{option}=`. `plan` gives its floor.")
