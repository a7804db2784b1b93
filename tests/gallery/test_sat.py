import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argbest import Problem, Table, find, gallery
from argbest.errors import InputError, PullError
from argbest.measures.queries import query_complexity
from argbest.oracles import estimation_loss, oracles_for
from argbest.sat import STAR, Arm, Formula, SatClass, decide
from argbest.solvers.gamma import maximin_volume

quick = settings(max_examples=60, deadline=None, derandomize=True)


def arms_of(source):
    numbers = range(source.prizes)
    return [STAR, *(Arm("assignment", x) for x in numbers), *(Arm("prize", x + 1) for x in numbers)]


def exact(source, **options):
    return Problem(source, **{"eps": 0, "delta": 0, "noise": "none"} | options)


@pytest.mark.parametrize("small_hints", [False, True])
def test_every_prize_is_found_in_two_queries(small_hints):
    source, formula = SatClass(3, small_hints=small_hints), Formula([[1, 2], [-1, 3], [-2]])
    for prize in (None, *range(1, 9)):
        verdict = find(exact(source), source.member(formula, prize))
        assert verdict.arm == (Arm("prize", prize) if prize else STAR)
        assert [arm for arm, _ in verdict.history] == [STAR, Arm("assignment", 0b101)]


def test_a_code_past_pythons_digit_limit_decodes_and_prints():
    formula = Formula([[v, -v - 1, v + 2] for v in range(1, 999)])
    source = SatClass(formula)
    verdict = find(exact(source), source.member(formula, 2**1000))
    assert (verdict.arm, verdict.pulls) == (Arm("prize", 2**1000), 2)
    assert formula.code.denominator > 10**4300
    top, bottom = json.loads(json.dumps(verdict.to_dict()))["history"][0][1].split("/")
    assert Fraction(int(top, 16), int(bottom, 16)) == formula.code
    assert top in repr(verdict)


def test_rewards_from_outside_the_class_certify_nothing():
    source = SatClass(3)
    member = source.member(Formula.only(5, 3), 2)
    with pytest.raises(PullError, match="Give a Fraction"):
        find(exact(source), lambda arm: float(member(arm)))
    for code in (Fraction(1, 3), Fraction(1, 2), Fraction(-1, 4), Fraction(3, 8), 0):
        assert find(exact(source), lambda arm, code=code: code).state == "misfit"
    wrong_hint = find(exact(source), lambda arm: member(arm) if arm == STAR else Fraction(1, 7))
    assert wrong_hint.state == "misfit"


def test_members_outside_the_class_are_refused():
    source = SatClass(1)
    for formula, prize in ((Formula([[1]]), 3), (Formula([[2]]), None)):
        with pytest.raises(InputError):
            source.member(formula, prize)
    with pytest.raises(InputError, match="unsatisfiable"):
        SatClass(2).member(Formula([[1], [-1]]), 1)
    with pytest.raises(InputError, match="limit"):
        gallery.sat(variables=10**9)
    with pytest.raises(InputError, match="too long"):
        gallery.sat(variables=1000).draw_scenario(np.random.default_rng(0))


@pytest.mark.parametrize("eps", ["0", "1/10", "2/5", "3/5", "3/4"])
def test_what_the_class_says_of_itself_agrees_with_a_table_of_it(eps):
    source = SatClass(2)
    members = [
        source.member(Formula.only(x, 2), prize or None)
        for x, prize in itertools.product(range(4), range(5))
    ]
    table = Table([[member(arm) for arm in arms_of(source)] for member in members])
    for measure, delta in itertools.product((maximin_volume, query_complexity), (0, 0.3, 0.7)):
        said, found = (measure(exact(each, eps=eps, delta=delta)) for each in (source, table))
        assert said.lower <= found.exact <= said.upper
    if eps == "1/10":
        assert query_complexity(exact(source, eps=eps)).exact == 2
        assert maximin_volume(exact(source, eps=eps)).exact == Fraction(1, 5)


@quick
@given(st.integers(0, 999), st.lists(st.integers(0, 16), max_size=30), st.booleans())
def test_the_sat_oracles_keep_their_promises(seed, order, small_hints):
    source = SatClass(3, small_hints=small_hints)
    oracles, arms = oracles_for(exact(source)), arms_of(source)
    truth = source.draw_scenario(np.random.default_rng(seed)).mean
    history = [(arms[index], truth(arms[index])) for index in order]
    member = oracles.consistent(history)
    assert member == source.member(member.formula, member.prize)
    assert all(member(arm) == reward for arm, reward in history)
    assert member(oracles.maximize(member)) == max(map(member, arms))
    assert estimation_loss(oracles.estimate, history) <= (19 / 16 if small_hints else 3 / 2)


@quick
@given(st.integers(0, 999), st.lists(st.sampled_from("abcd"), max_size=12), st.booleans())
def test_the_table_oracles_keep_their_promises(seed, order, minimize):
    cells = np.random.default_rng(seed).integers(0, 4, (6, 4))
    table = Table(cells / 3, arms=list("abcd"))
    oracles = oracles_for(exact(table, minimize=minimize))
    history = [(arm, Fraction(int(cells[-1, "abcd".index(arm)]), 3)) for arm in order]
    member = oracles.consistent(history)
    assert all(member(arm) == reward for arm, reward in history)
    assert member(oracles.maximize(member)) == (min if minimize else max)(map(member, "abcd"))
    assert estimation_loss(oracles.estimate, history) <= len(set(order))
    with pytest.raises(InputError, match="No scenario"):
        oracles.consistent([("a", 2)])


def test_a_table_oracle_forgives_rounding_alone():
    member = oracles_for(gallery.tree(depth=1)).consistent([("node1", 1 - 1 / 3)])
    assert member("leaf2") == 1


def test_things_that_are_no_formula_or_arm_are_refused():
    member = SatClass(3).member(Formula([[1, 2, 3]]), prize=np.int64(8))
    assert member(Arm("prize", 8)) == 1
    for arm in ("star", Arm("prize", 0), Arm("prize", 9), Arm("assignment", 8)):
        with pytest.raises(InputError, match="arm"):
            member(arm)
    with pytest.raises(InputError, match="read_dimacs"):
        decide("formula.cnf")
    with pytest.raises(InputError, match="list of clauses"):
        Formula([1, 2, 3])


class Scanner:
    """A user's learner that knows nothing of formulas: it tries the assignments in order."""

    def __init__(self, problem):
        self.arms = [Arm("assignment", x) for x in range(problem.source.prizes)]
        self.told = 0

    def select(self, rng):
        return self.told, 1

    def observe(self, arm, total, count):
        self.told += 1

    def verdict(self):
        return None


def test_the_reduction_serves_any_learner_and_never_accepts_wrongly():
    easy, hard, never = Formula([[-1], [-2], [3]]), Formula([[1], [2]]), Formula([[1], [-1]])
    assert decide(easy).assignment == [False, False, True]
    assert decide(easy, learner=Scanner, max_pulls=60).assignment == [False, False, True]
    assert decide(hard).satisfiable
    assert not decide(hard, learner=Scanner, max_pulls=60).satisfiable
    assert not decide(never).satisfiable
    assert not decide(never, learner=Scanner, max_pulls=60).satisfiable
