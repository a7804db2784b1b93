"""The learner for Brukhim et al.'s Remark 10: the two queries, read one noisy bit at a time."""

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.fixed.shortlist import check_budget
from argbest.learners.protocol import KNOWN_SIZE, Prepared, Recipe
from argbest.papers.gallery.formulas import THRESHOLD, Formula, literal_width
from argbest.papers.gallery.sat import STAR, Arm, NoisySatClass
from argbest.papers.learners.decoding.stage import Script, Scripted, repeats_for


def prepare(problem: Problem) -> Prepared:
    """Share delta equally among all the bits that the longest formula and its hint have."""
    source = problem.source
    if not isinstance(source, NoisySatClass):
        raise InputError("The learner bit-reader serves only gallery:noisy-sat.")
    bits = source.formula_bits + source.variables + 1
    repeats = repeats_for(problem.noise, 1 / 4, problem.delta / bits)
    trivial = source.star_suffices(problem.exact_eps)
    check_budget(budget := 0 if trivial else bits * repeats)
    cut = 1 / 4 if problem.noise.is_exact else float(problem.scale.inward(1 / 4))
    clauses = len(source.formula.clauses) if source.formula else THRESHOLD * source.variables
    usual = round(3 * clauses * literal_width(source.variables)) + source.variables
    learner = Scripted(lambda: _script(source, cut, trivial), repeats, usual)
    return Prepared(learner, "proven", budget)


def _script(source: NoisySatClass, cut: float, trivial: bool) -> Script:
    if trivial:
        return STAR
    literals, width = [], literal_width(source.variables)
    for start in range(0, source.formula_bits, width):
        literal = _bits((yield [Arm("formula bit", start + place) for place in range(width)]), cut)
        if "1" not in literal:
            break
        literals.append(literal)
    try:
        formula = Formula.from_bits("".join(literals), source.variables)
    except InputError:
        return None
    if (solution := formula.least_assignment()) is None:
        return STAR
    prize = int(_bits((yield source.hint_arms(solution)), cut), 2)
    if prize > source.prizes:
        return None
    return Arm("prize", prize) if prize else STAR


def _bits(averages: list[float], cut: float) -> str:
    return "".join("1" if average > cut else "0" for average in averages)


RECIPE = Recipe("solves gallery:noisy-sat (Remark 10)", prepare, ("implicit",), KNOWN_SIZE)
