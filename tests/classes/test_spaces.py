"""Steps, linear constraints and conditional factors: what a space allows, draws and suggests."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import argbest as ab
from argbest.learners.factors import pools
from argbest.studies.log.spaces import with_level, without_level

KERNELS = {"kernel": ["rbf", "poly"], "degree": [2, 3, 4], "c": [1, 10]}
LETTERS = "abcdefghij"


def alike(count, text):
    return dict.fromkeys(LETTERS[:count], text)


def mixture(count, text="0:100", *more):
    return ab.Factors(alike(count, text), limit=["+".join(LETTERS[:count]) + "=100", *more])


def printed(space, point):
    return {name: Fraction(label) for name, label in space.arm_at(point).labels().items()}


def draws(space, count=4000):
    return space.sample(np.random.default_rng(0), count, exact=True)


@pytest.mark.parametrize(
    ("factors", "limit", "meets"),
    [
        (alike(10, "0:100"), "a+b+c+d+e+f+g+h+i+j=100", lambda x: sum(x.values()) == 100),
        (
            alike(4, "0:1:0.01"),
            "a+b+c+d=1",
            lambda x: sum(x.values()) == 1 and all((100 * v).denominator == 1 for v in x.values()),
        ),
        (
            {"a": [10, 20, 50], "b": "0:80:0.5", "c": "0.01:2:log", "d": "0:100"},
            "a+b+c=100-d",
            lambda x: sum(x.values()) == 100 and x["a"] in (10, 20, 50) and x["b"] % 0.5 == 0,
        ),
        (alike(2, "0:1"), "3a+b=1", lambda x: 3 * x["a"] + x["b"] == 1),
        (alike(6, "0:1"), "a+b+c+d+e+f>=5.99", lambda x: 100 * sum(x.values()) >= 599),
        (
            alike(2, "0:1"),
            ["a-b>=0.3", "a-b<=0.3001"],
            lambda x: 3000 <= 10**4 * (x["a"] - x["b"]) <= 3001,
        ),
        (
            alike(9, "0:1"),
            [f"{a}<={b}" for a, b in itertools.pairwise(LETTERS[:9])],
            lambda x: list(x.values()) == sorted(x.values()),
        ),
        (
            {"temp (C)": "60:120:0.5", "x-y": range(1, 6)},
            "temp (C) + 10*x-y < 100",
            lambda x: x["temp (C)"] + 10 * x["x-y"] < 100,
        ),
    ],
)
def test_openings_and_moves_meet_the_limits_exactly_as_printed(factors, limit, meets):
    space, rng = ab.Factors(factors, limit=limit), np.random.default_rng(0)
    opening = pools.latin_hypercube(space, 8, rng)
    pool = pools.candidates(space, opening, opening[:1], rng)
    settable = pool[pools.is_round(space, pool)]
    assert len(np.unique(opening, axis=0)) == 8
    assert len(settable) > 30
    assert space.allows(pool).all()
    assert all(meets(printed(space, point)) for point in [*opening, *settable[::5]])


def test_draws_from_a_mixture_or_a_thin_corner_are_uniform():
    shares = draws(mixture(10)) / 100
    spare = 1 - draws(ab.Factors(alike(6, "0:1"), limit="a+b+c+d+e+f>=5.99"))
    for column in 0, 4, 9:
        assert stats.kstest(shares[:, column], stats.beta(1, 9).cdf).pvalue > 0.001
    for column in 0, 5:
        assert stats.kstest(100 * spare[:, column], stats.beta(1, 6).cdf).pvalue > 0.001


def test_every_allowed_combination_of_steps_and_levels_is_drawn_as_often():
    factors = {"a": "0:30:1", "b": "0:30:2", "c": [0, 1, 10, 25], "x": "0:1"}
    space = ab.Factors(factors, limit=["a+b+c=30", "a<=3*b"], exclude=[{"a": 4}])
    every = itertools.product(range(31), range(0, 31, 2), factors["c"])
    allowed = {(a, b, c) for a, b, c in every if a + b + c == 30 and a <= 3 * b and a != 4}
    counts = Counter(map(tuple, space.domain.values(draws(space))[:, :3].tolist()))
    assert counts.keys() == allowed
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_logarithmic_range_stays_so_when_it_is_solved_for():
    space = ab.Factors({"a": "0.01:1:log", "b": "0:0.99"}, limit="a+b=1")
    thin = ab.Factors({"a": "0.01:1:log", "b": "0.01:1:log"}, limit="a=b")
    assert stats.kstest(draws(space)[:, 0], stats.loguniform(0.01, 1).cdf).pvalue > 0.001
    assert stats.kstest(draws(thin)[:, 0], stats.truncpareto(1, 100, scale=0.01).cdf).pvalue > 0.001


def test_steps_are_a_list_while_that_is_short_or_needed_and_otherwise_a_range():
    def problem(text, **options):
        return ab.Problem(ab.Factors(alike(3, text)), eps=1, noise="none", **options)

    assert len(problem("0:100:10", limit="a+b+c=100").arms) == 66
    fine = problem("0:100:1", limit="a+b+c=100")
    assert not fine.is_listed
    assert ab.plan(fine).guarantee == "modelled"
    assert len(problem("0:100:1", limit="a+b+c=100", control="50 / 50 / 0").arms) == 5151


def test_whole_numbers_on_a_log_scale_are_searched_as_integers():
    asked = ab.Problem(ab.Factors({"n": "1..100000:log"}), eps=0.02, noise="none", minimize=True)
    found = ab.find(asked, lambda arm: abs(np.log10(arm["n"] / 370)), seed=0, max_pulls=25)
    assert {type(arm["n"]) for arm, _ in found.history} == {int}
    assert abs(np.log10(found.arm["n"] / 370)) < 0.05


def test_a_conditional_factor_is_absent_and_makes_no_arms_of_its_own():
    factors = KERNELS | {"coef": [0, 1]}
    space = ab.Factors(factors, only_if=["coef:degree=3:4", "degree:kernel=poly"])
    twin = ab.Factors(factors, only_if={"degree": {"kernel": "poly"}, "coef": {"degree": [3, 4]}})
    assert space.arms == twin.arms
    assert len(space.arms) == 2 * (1 + 1 + 2 + 2)
    assert (space.arms[0], str(space.arms[0])) == ({"kernel": "rbf", "c": 1}, "rbf / 1")
    for given in "kernel=rbf,c=1", {"kernel": "rbf", "degree": 4, "c": 1, "coef": ""}:
        assert space.number_of(space.point_of(given)) == 0
    with pytest.raises(ab.InputError, match="lacks degree"):
        space.point_of("kernel=poly,c=1")
    assert len(with_level(space, "degree", 5).arms) == len(space.arms) + 2
    assert without_level(space, "degree", 3).open[0]


def test_an_absent_factor_counts_as_0_in_a_sum_and_breaks_no_limit_of_its_own():
    factors = {"a": "0:100", "b": "0:100", "c": "0:10", "additive": ["no", "yes"]}
    space = ab.Factors(factors, only_if="c:additive=yes", limit=["a+b+c=100", "c>=2"])
    points = draws(space, 400)
    arms = [printed_numbers(space.arm_at(point)) for point in points]
    assert {sum(arm.values()) for arm in arms} == {100}
    assert min(arm.get("c", 2) for arm in arms) == 2
    assert 160 < sum("c" in arm for arm in arms) < 240
    for point in points[:10]:
        assert (space.point_of(str(space.arm_at(point))) == point).all()


def printed_numbers(arm):
    return {name: Fraction(label) for name, label in arm.labels().items() if name != "additive"}


def test_a_file_may_leave_a_conditional_factor_empty_and_be_limited_by_a_sum():
    lines = {"k": [*"rrppp"], "d": ["", "3", "2", "3", "4"], "c": [1] * 5, "y": [1, 3, 5, 6, 7]}
    layout = {"factors": "k,d,c", "value": "y", "only_if": "d:k=p", "outcomes": ["c+d"]}
    problem = ab.Problem(ab.read_table(lines, **layout), eps=0, noise="none", limit="c+d<=4")
    assert [str(arm) for arm in problem.arms] == ["r / 1", "p / 2 / 1", "p / 3 / 1"]
    assert problem.table.means.tolist() == [[2, 5, 6]]
    with pytest.raises(ab.InputError, match=r"'d'.* is empty"):
        ab.read_table(lines | {"k": [*"prppp"]}, **layout)


def test_costs_may_be_given_for_every_arm_or_for_those_that_a_limit_leaves():
    space = ab.Factors(alike(2, [0, 1]))
    for cost in [1, 2, 3, 4], {"0 / 1": 2, "1 / 0": 3}:
        problem = ab.Problem(space, eps=1, noise="none", limit="a+b=1", cost=cost)
        assert problem.costs.tolist() == [[2, 3]]


def test_top_share_on_a_mixture_errs_within_delta_when_the_best_are_in_a_corner():
    problem = ab.Problem(
        mixture(5), eps=0, delta=0.2, noise="none", assume="nothing", top_share=0.1
    )
    least = 100 * stats.beta(1, 4).isf(0.1)
    found = [ab.find(problem, lambda arm: arm["e"], seed=seed) for seed in range(40)]
    assert {verdict.guarantee for verdict in found} == {"proven"}
    assert stats.binom.sf(sum(v.arm["e"] < least for v in found) - 1, 40, 0.2) > 0.005


@pytest.mark.parametrize(
    ("c", "counted"),
    [
        ([1, 10], ", provided"),
        ("1:10", ", as counted by random draws that choose kernel first, provided"),
        ("1:10:log", ", as counted by random draws that choose kernel first and take c on a log"),
    ],
)
def test_top_share_says_so_where_its_draws_favour_some_options(c, counted):
    space = ab.Factors(KERNELS | {"c": c}, only_if="degree:kernel=poly")
    problem = ab.Problem(space, eps=0, noise="none", assume="nothing", top_share=0.5)
    statement = ab.find(problem, lambda arm: arm["c"], seed=0).statement
    assert f"the best 50% of the options{counted}" in statement


def test_whole_numbers_on_a_log_scale_keep_their_chances_when_a_sum_fixes_them():
    space = ab.Factors({"a": "1..200:log", "b": "0:1:1", "c": "0:1"}, limit="a+b=2")
    ones = np.count_nonzero(space.sample(np.random.default_rng(0), 40_000, exact=True)[:, 0] == 1)
    assert stats.binomtest(ones, 40_000, np.log(1.5 / 0.5) / np.log(2.5 / 0.5)).pvalue > 0.001


def test_fixing_a_factor_keeps_the_limits():
    space, rng = mixture(3, "0:100", "b<=50"), np.random.default_rng(0)
    fixed = space.fixing({"a": 33.3})
    pool = pools.candidates(fixed, np.zeros((0, 3)), draws(space, 3), rng)
    assert len(pool) > 20
    assert set(pool[:, 0]) == {33.3}
    assert space.allows(pool).all()
    assert mixture(3, "0:100:25").fixing({"a": 50}).size == 3
    for values, named in [({"z": 1}, "'z'"), ({"b": 60}, "b=60"), ({"a": 70, "b": 40}, "a=70")]:
        with pytest.raises(ab.InputError, match=named):
            space.fixing(values)


@pytest.mark.parametrize(
    ("factors", "terms", "named"),
    [
        (alike(2, "0:1"), {"limit": ["a<=0.5", "a+b>=3"]}, r"allowed by a\+b>=3, so"),
        (alike(2, "0:1"), {"limit": ["a+b>=1.5", "a+b<=1"]}, r"a\+b>=1.5 and a\+b<=1"),
        (alike(3, "0:100:5"), {"limit": "a+b+c=101"}, r"a\+b\+c=101"),
        (alike(4, "0:100:0.5"), {"limit": "a+b+c+d=100.2"}, r"100\.2.*Check the steps"),
        (alike(2, "0:1"), {"limit": "a+z<=1"}, "no factor 'z'"),
        (alike(2, "0:1"), {"limit": "a/b<=2"}, r"'a<=2\*b'"),
        (alike(2, "0:1"), {"limit": "a/0<=2"}, "compares two sums"),
        (alike(2, "0:1"), {"limit": "a-a<=2"}, "compares two sums"),
        ({"temp": "60:120:70"}, {}, "step of temp=60:120:70 is larger than its range"),
        (KERNELS, {"limit": "kernel+c<=2"}, "kernel are not numbers"),
        (KERNELS, {"only_if": "degre:kernel=poly"}, "no factor 'degre'"),
        (KERNELS, {"only_if": "degree:kernel=ply"}, "no kernel level 'ply'"),
        (KERNELS, {"only_if": ["degree:c=1", "c:degree=2"]}, "depend on itself"),
        (KERNELS, {"only_if": "degree"}, "as in degree:kernel=poly"),
    ],
)
def test_a_faulty_space_is_refused_by_name(factors, terms, named):
    with pytest.raises(ab.InputError, match=named):
        ab.Factors(factors, **terms)


def test_a_mixture_is_searched_to_a_good_verdict():
    def strength(arm):
        return 80 - ((arm["a"] - 20) ** 2 + (arm["b"] - 50) ** 2 + arm["d"] ** 2) / 50

    found = ab.find(ab.Problem(mixture(4), eps=1, delta=0.1, noise="none"), strength, seed=0)
    assert (found.state, found.guarantee) == ("certified", "modelled")
    assert strength(found.arm) >= 79
