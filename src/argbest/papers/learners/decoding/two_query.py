"""The learner in Brukhim et al.'s Theorem 9: read the formula, solve it, and read the hint."""

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.protocol import Prepared, Recipe
from argbest.papers.gallery.formulas import Formula
from argbest.papers.gallery.sat import STAR, Arm, SatClass, exact_reward
from argbest.papers.learners.decoding.stage import Script, Scripted


def prepare(problem: Problem) -> Prepared:
    """Set up the learner, which knows only the number of variables. It is never wrong."""
    source = problem.source
    if not isinstance(source, SatClass):
        raise InputError("The learner two-query serves only gallery:sat.")
    trivial = source.star_suffices(problem.exact_eps)
    return Prepared(Scripted(lambda: _script(source, trivial)), "proven", 0 if trivial else 2)


def _script(source: SatClass, trivial: bool) -> Script:
    if trivial:
        return STAR
    code = exact_reward((yield [STAR])[0], "star")
    try:
        formula = Formula.decode(code, source.variables)
    except InputError:
        return None
    if (solution := formula.least_assignment()) is None:
        return STAR
    hint = exact_reward((yield [Arm("assignment", solution)])[0], "assignment")
    try:
        return Arm("prize", source.read_hint(hint)) if hint else STAR
    except InputError:
        return None


RECIPE = Recipe("solves gallery:sat in two queries (Theorem 9)", prepare, ("implicit",), ("none",))
