"""The default when nothing is assumed: a race that bets against every arm being the best."""

from argbest.classes.table import MAX_CELLS
from argbest.errors import InputError
from argbest.learners.independent.bets import BOUNDED, HEAVY, KINDS, NORMAL, SYMMETRIC
from argbest.learners.independent.paired import PairedRace
from argbest.learners.independent.preparing import all_good, each_arm
from argbest.learners.independent.rounds import Race
from argbest.learners.protocol import ANY_ASSUMPTION, ANY_NOISE, Prepared, Recipe
from argbest.problem import Problem

_POPULATION = "Trials on one block may depend on each other. The guarantee is about the mean over "
_PAIRED_NOTES = {
    BOUNDED: f"{_POPULATION}these blocks, and also over any population they were drawn from.",
    SYMMETRIC: f"{_POPULATION}the population that the blocks were drawn from, and takes the "
    "difference between two arms on a block to be bell-shaped.",
    HEAVY: f"{_POPULATION}the population that the blocks were drawn from. Under a bound on "
    "variance alone, pairing saves no trials; state bounds on the rewards if there are any.",
}


def prepare(problem: Problem) -> Prepared:
    """Race the arms, using nothing of the problem's class but their number."""
    arms, eps = len(problem.arms), problem.scale.length(problem.eps)
    if all_good(problem):
        return each_arm(arms, pulls=0)
    if problem.blocks is not None:
        return _paired(problem, len(problem.blocks), eps)
    if problem.noise.kind == "none":
        return each_arm(arms, pulls=1)
    return Prepared(Race.start(arms, KINDS[problem.noise.kind], eps, problem.delta), "proven")


def _paired(problem: Problem, blocks: int, eps: float) -> Prepared:
    arms = len(problem.arms)
    if problem.noise.kind == "none":
        raise InputError(
            "With noise none every trial gives its arm's mean, so blocks have no meaning. If "
            "scores differ from block to block, that is noise: state it, as in bounded:LO:HI."
        )
    if arms * blocks > MAX_CELLS:
        raise InputError(
            f"Pairing {arms:,} arms on {blocks:,} blocks is past the limit of {MAX_CELLS:,} "
            "trials. Use a random sample of the blocks."
        )
    kind = KINDS[problem.noise.kind]
    kind = SYMMETRIC if kind == NORMAL else kind  # A stated sd says little of a difference's.
    learner = PairedRace.start(arms, blocks, kind, eps, problem.delta)
    return Prepared(learner, "proven", notes=(_PAIRED_NOTES[kind],))


RECIPE = Recipe(
    "A betting race that needs no structure",
    prepare,
    ANY_ASSUMPTION,
    ANY_NOISE,
    any_sampling=True,
    paired=True,
)
