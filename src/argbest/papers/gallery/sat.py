"""Brukhim et al.'s SAT classes: two exact queries (Theorem 9), or noisy bits (Remark 10)."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from argbest.core.implicit import ImplicitClass, Scenario
from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.papers.gallery.dimacs import read_dimacs
from argbest.papers.gallery.formulas import (
    MAX_VARIABLES,
    Code,
    Formula,
    literal_width,
    require_formula,
)

HALF = Fraction(1, 2)
_USUAL_VARIABLES = 20
_MOST_RANDOM_VARIABLES = 250


class Arm(NamedTuple):
    """The "star", an "assignment" from 0 to 2**n - 1, or a "prize" from 1 to 2**n.

    The noisy class has "formula bit" and "hint bit" arms in place of the assignments.

    Args:
        kind (str): "star", "assignment", "prize", "formula bit" or "hint bit".
        number (int): Which of that kind.

    Examples:
        >>> print(Arm("prize", 3))
        prize 3
    """

    kind: str
    number: int = 0

    def __str__(self) -> str:
        return self.kind if self == STAR else f"{self.kind} {self.number}"


STAR = Arm("star")


@dataclass(frozen=True)
class Member:
    """A reward function, described in few bits. Calling it on an assignment may solve SAT.

    Args:
        source: The class that it belongs to.
        formula: The formula that it encodes.
        prize: The number of the prize arm that pays 1, if it has one.

    Examples:
        >>> print(Member(SatClass(3), Formula([[1, 2, 3]]), prize=5)(Arm("prize", 5)))
        1
    """

    source: "FormulaClass"
    formula: Formula
    prize: int | None = None

    def __call__(self, arm: Arm) -> Fraction:
        if not (isinstance(arm, tuple) and len(arm) == 2):
            raise InputError(f'An arm is STAR, or such as Arm("prize", 1); not {arm!r}.')
        kind, number = arm
        first = int(kind == "prize")
        if kind in ("prize", "assignment") and not 0 <= number - first < self.source.prizes:
            raise InputError(f"There is no arm {kind} {number} in {self.source.name}.")
        if kind == "prize":
            return Fraction(number == self.prize)
        return self.source.clue(self, Arm(kind, number))


class FormulaClass(ImplicitClass):
    """A member is a formula and, if that is satisfiable, perhaps a prize arm that pays 1.

    The class holds every formula on n variables. Given one `Formula`, simulations use it as the
    truth, with a random prize, and learners are still told only n. Given n, they draw formulas.
    """

    bounds = (0.0, 1.0)
    title: str

    def __init__(self, formula: Formula | int) -> None:
        if isinstance(formula, Formula):
            self.formula: Formula | None = formula
            self.variables = formula.variables
        else:
            self.formula = None
            self.variables = to_count(formula, "variables", most=MAX_VARIABLES)
        self.prizes = 1 << self.variables
        self.name = f"{self.title} on {self.variables:,} variables"

    @abstractmethod
    def clue(self, member: Member, arm: Arm) -> Fraction:
        """Return what an arm other than a prize pays."""

    def member(self, formula: Formula, prize: int | None = None) -> Member:
        """Return f(formula), or f(formula, prize), which only a satisfiable formula has.

        Args:
            formula: One over the class's variables.
            prize: The number of the prize arm that pays 1, from 1 to 2**n.
        """
        require_formula(formula)
        if formula.variables != self.variables:
            raise InputError(f"{formula!r} does not belong to {self.name}.")
        if prize is not None:
            if not (isinstance(prize, int | np.integer) and 1 <= prize <= self.prizes):
                raise InputError(f"A prize is a whole number from 1 to 2**{self.variables}.")
            if formula.least_assignment() is None:
                raise InputError("The formula is unsatisfiable, so it has no prize. Give None.")
        return Member(self, formula, None if prize is None else int(prize))

    def maximize(self, member: Member) -> Arm:
        """Read the best arm off a member's description (Definition 8).

        Args:
            member: A member of this class.
        """
        return STAR if member.prize is None else Arm("prize", member.prize)

    def draw_scenario(self, rng: np.random.Generator) -> Scenario:
        if self.formula is None and self.variables > _MOST_RANDOM_VARIABLES:
            raise InputError(
                f"Random formulas on more than {_MOST_RANDOM_VARIABLES} variables take a solver "
                "too long. Use fewer, or give a file."
            )
        formula = self.formula or Formula.random(self.variables, rng)
        prize = None if formula.least_assignment() is None else 1 + _below(self.prizes, rng)
        member = Member(self, formula, prize)
        return Scenario(member, member(self.maximize(member)))

    def coverage(self, eps: Fraction) -> Fraction:
        return Fraction(1) if self.star_suffices(eps) else Fraction(1, self.prizes + 1)

    def gamma_upper_bound(self, eps: Fraction) -> Fraction:
        """Return a chance that no sampler's coverage passes."""
        if eps >= HALF:
            return Fraction(1)
        return Fraction(1, self.prizes + (eps < self.least_star()))

    def draw_arm(self, rng: np.random.Generator, eps: Fraction) -> Arm:
        prize = 0 if self.star_suffices(eps) else _below(self.prizes + 1, rng)
        return Arm("prize", prize) if prize else STAR

    def explain(self, eps: Fraction) -> str:
        if self.star_suffices(eps):
            return "At this eps the star is always good."
        return f"The best arm is the star or any one of 2^{self.variables} prize arms."

    def least_star(self) -> Fraction:
        """Return the least that the star pays."""
        return Fraction(1, 4)

    def star_suffices(self, eps: Fraction) -> bool:
        """Tell whether the star is good for every member."""
        return eps >= 1 - self.least_star()


class SatClass(FormulaClass):
    """The star pays the formula's code, and its least satisfying assignment hints at the prize.

    The hint is prize / 2**(n + 1), and all other arms pay 0.

    Args:
        formula: The number of variables, or a formula to simulate as the truth.
        small_hints: Divide the hint by 2**n again, which lets `estimate` stay inside the class at a
            bounded loss.

    Examples:
        >>> source = SatClass(3)
        >>> truth = source.member(Formula([[1, 2, 3]]), prize=5)
        >>> print(find(Problem(source, eps=0, noise="none"), truth).arm)
        prize 5
    """

    title = "the SAT class"
    learner = "two-query"
    usual_noise = "none"

    def __init__(self, formula: Formula | int, *, small_hints: bool = False) -> None:
        super().__init__(formula)
        self.small_hints = bool(small_hints)
        self._hint_steps = 2 * self.prizes * (self.prizes if small_hints else 1)

    def clue(self, member: Member, arm: Arm) -> Fraction:
        if arm == STAR:
            return member.formula.code
        if arm.kind != "assignment":
            raise InputError(f"There is no arm {arm} in {self.name}.")
        if member.prize is None or arm.number != member.formula.least_assignment():
            return Fraction(0)
        return Code(member.prize, self._hint_steps)

    def read_hint(self, hint: Fraction) -> int:
        """Return the prize that a hint names."""
        prize = hint * self._hint_steps
        if prize.denominator != 1 or not 1 <= prize <= self.prizes:
            raise InputError(f"The reward {float(hint):g} is no hint of {self.name}.")
        return int(prize)

    def consistent(self, observations: Iterable[tuple[Arm, Any]]) -> Member:
        """Return a member that agrees with observations of some member (Definition 6).

        It calls no solver, so it must trust that there is such a member.

        Args:
            observations: The (arm, reward) pairs so far.
        """
        formula, prize, solution, blank = None, None, None, set()
        for (kind, number), given in observations:
            reward = exact_reward(given, kind)
            if kind == "star":
                formula = Formula.decode(reward, self.variables)
            elif reward and kind == "prize":
                prize = number
            elif reward:
                prize, solution = self.read_hint(reward), number
            elif kind == "assignment":
                blank.add(number)
        if formula is None:
            if solution is None:
                solution = min(set(range(len(blank) + 1)) - blank)
            formula = Formula.only(solution % self.prizes, self.variables)
        return Member(self, formula, prize)

    def estimate(self, observations: Iterable[tuple[Arm, Any]]) -> Callable[[Arm], Fraction]:
        """Predict rewards, at a total squared loss of at most 3/2 (Definition 7).

        No member of the class as printed can do that, so the prediction is the reward last seen,
        or 0. With `small_hints` it is the consistent member, whose loss is at most 19/16.

        Args:
            observations: The (arm, reward) pairs so far.
        """
        if self.small_hints:
            return self.consistent(observations)
        seen = {arm: exact_reward(reward, arm[0]) for arm, reward in observations}
        return lambda arm: seen.get(arm, Fraction(0))

    def known_queries(self, problem: Problem) -> tuple[int, int, str] | None:
        """Return bounds on the queries that serve the whole class, and the reason."""
        eps, needed = problem.exact_eps, 1 - problem.exact_delta
        if self.coverage(eps) >= needed:
            return 0, 0, "One arm drawn without a query is good often enough."
        if not problem.noise.is_exact:
            return None
        reason = "The star gives the formula, and its least satisfying assignment gives the prize."
        lower = int(self.gamma_upper_bound(eps) < needed)
        if eps < HALF and needed * self.prizes > 2:
            lower = 2
            reason += f" One query finds a random prize with chance at most 2/2^{self.variables}."
        if self.formula is not None:
            reason += (
                f" That covers all formulas on {self.variables:,} variables. An unsatisfiable one "
                "takes 1 query; `simulate(problem)` shows what this one takes."
            )
        return lower, 2, reason


def sat(*, file: str | os.PathLike[str] | None = None, variables: int | None = None) -> SatClass:
    """Return the SAT class, on which two exact queries suffice but are hard to compute.

    Rewards are exact, so a pull function must return fractions. Measures describe the whole class
    on that many variables, even if a file is given. The SAT solver has no time limit.

    Args:
        file: A DIMACS file, whose formula is the simulated truth.
        variables: In place of a file, the size of the random formulas that are.

    Examples:
        >>> gallery.sat(variables=4).learner
        'two-query'
    """
    return SatClass(formula_or_size(file, variables))


def formula_or_size(file: str | os.PathLike[str] | None, variables: int | None) -> Formula | int:
    """Read the options that the SAT classes share."""
    if file is None:
        return _USUAL_VARIABLES if variables is None else variables
    if variables is not None:
        raise InputError("The file fixes the number of variables. Give file or variables.")
    return read_dimacs(file)


def exact_reward(reward: Any, kind: str) -> Fraction:
    """Refuse a float that may have lost digits, since it could decode to another member."""
    if isinstance(reward, Fraction):
        return reward
    if reward == 0 or (kind == "prize" and reward == 1):
        return Fraction(int(reward))
    raise InputError("The SAT class's rewards have more digits than a float. Give a Fraction.")


def _below(limit: int, rng: np.random.Generator) -> int:
    """Draw uniformly below a limit of any size."""
    bits = limit.bit_length()
    while (number := int.from_bytes(rng.bytes(-(-bits // 8))) >> (-bits % 8)) >= limit:
        pass
    return number


class NoisySatClass(FormulaClass):
    """The star pays 1/2, and each bit has an arm of its own that pays 0 or 1/2.

    The "formula bit" arms spell the formula, then zeros. Each assignment has n + 1 "hint bit"
    arms. Those of the least satisfying assignment spell the prize, and all others pay 0.

    Args:
        formula: The number of variables, or a formula to simulate as the truth.

    Examples:
        >>> print(NoisySatClass(3).member(Formula([[1, 2, 3]]))(Arm("star")))
        1/2
    """

    title = "the noisy SAT class"
    learner = "bit-reader"

    @property
    def formula_bits(self) -> int:
        """The length of the longest formula."""
        return 3 * self.variables**2 * literal_width(self.variables)

    def hint_arms(self, assignment: int) -> list[Arm]:
        """Return an assignment's arms, the highest digit first."""
        first = assignment * (self.variables + 1)
        return [Arm("hint bit", first + place) for place in range(self.variables + 1)]

    def clue(self, member: Member, arm: Arm) -> Fraction:
        if arm == STAR:
            return HALF
        if arm.kind == "formula bit":
            return HALF * (member.formula.bits[arm.number : arm.number + 1] == "1")
        if arm.kind != "hint bit":
            raise InputError(f"There is no arm {arm} in {self.name}.")
        assignment, place = divmod(arm.number, self.variables + 1)
        if member.prize is None or assignment != member.formula.least_assignment():
            return Fraction(0)
        return HALF * (member.prize >> (self.variables - place) & 1)

    def least_star(self) -> Fraction:
        return HALF


def noisy_sat(
    *, file: str | os.PathLike[str] | None = None, variables: int | None = None
) -> NoisySatClass:
    """Return the SAT class for constant noise.

    Args:
        file: A DIMACS file, whose formula is the simulated truth.
        variables: In place of a file, the size of the random formulas that are.

    Examples:
        >>> noisy_sat(variables=4).learner
        'bit-reader'
    """
    return NoisySatClass(formula_or_size(file, variables))
