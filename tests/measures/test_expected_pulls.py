import dataclasses
import functools
import itertools
import json
import math

import numpy as np
import pytest
from commands import refusal, run, run_json
from rates import assert_within_delta
from scipy import sparse
from scipy.optimize import linprog

import argbest as ab
from argbest.learners import registry
from argbest.learners.custom import Derived
from argbest.measures import expected_pulls
from argbest.measures.sample_complexity import solve
from argbest.measures.sequential_checks import proved_lower_bound, proved_upper_bounds
from argbest.solvers.search.limit import Limit

MIRRORED = [["3/4", "1/4"], ["1/4", "3/4"]]
UNEVEN = [[0.9, 0.5], [0.2, 0.4], [0.6, 0.9]]


def coins(cells, **options):
    return ab.Problem(
        ab.Table(cells),
        **{"eps": 0, "delta": 0.1, "noise": "bernoulli", "assume": "table"} | options,
    )


@functools.cache
def uneven(minimize=False):
    problem = coins(UNEVEN, minimize=minimize)
    return problem, expected_pulls(problem)


def by_tallies(problem, horizon, told, average):
    """The optimum under a hard cap, by one program over all tallies of rewards.

    If the learner is `told` the truth at the cap, this is a floor; otherwise a ceiling.
    """
    means, bad = problem.table.means, ~problem.good
    rows, arms = means.shape
    sides = np.concatenate([1 - means.T, means.T])
    counts = itertools.product(range(horizon + 1), repeat=2 * arms)
    tallies = {tally: k for k, tally in enumerate(t for t in counts if sum(t) <= horizon)}
    flows, pulls, errors = [], [], []
    for tally, place in tallies.items():
        likelihood, last = np.prod(sides.T ** np.array(tally), axis=1), sum(tally) == horizon
        size = likelihood.max()  # Scales the variables, which count paths.
        for arm in range(arms):
            flows.append((place, len(pulls), 1.0))
            pulls.append(np.zeros(rows))
            errors.append(likelihood / size * bad[:, arm] * (not (told and last)))
            if not last:
                flows.append((place, len(pulls), 1.0))
                for side in (arm, arms + arm):
                    child = tuple(n + (k == side) for k, n in enumerate(tally))
                    flows.append(
                        (tallies[child], len(pulls), -(likelihood * sides[side]).max() / size)
                    )
                pulls.append(likelihood / size)
                errors.append(np.zeros(rows))
    line, column, entry = zip(*flows, strict=True)
    pulls = np.mean(pulls, axis=1)[None] if average else np.transpose(pulls)
    return linprog(
        np.r_[np.zeros(len(errors)), 1],
        A_ub=np.block(
            [[pulls, -np.ones((len(pulls), 1))], [np.transpose(errors), np.zeros((rows, 1))]]
        ),
        b_ub=np.r_[np.zeros(len(pulls)), np.full(rows, problem.delta)],
        A_eq=sparse.csr_array((entry, (line, column)), shape=(len(tallies), len(errors) + 1)),
        b_eq=np.eye(1, len(tallies))[0],
    ).fun


def test_mirrored_coins_take_what_walds_test_does():
    found = expected_pulls(coins(MIRRORED))
    assert found.lower <= 16 / 5 <= found.upper
    assert found.value == pytest.approx(16 / 5, rel=1e-8)
    assert found.check(coins(MIRRORED))


def test_between_two_of_walds_tests_the_optimum_mixes_them():
    # Leads of 2 and 3 err 1/10 and 1/28, and take 16/5 and 39/7 pulls.
    share = (1 / 10 - 1 / 20) / (1 / 10 - 1 / 28)
    found = expected_pulls(coins(MIRRORED, delta=0.05))
    assert found.value == pytest.approx((1 - share) * 16 / 5 + share * 39 / 7, rel=1e-7)


@pytest.mark.parametrize("average", [False, True])
def test_a_program_over_all_tallies_agrees(average):
    problem = coins(UNEVEN, delta=0.25)
    found = expected_pulls(problem, average=average, accuracy=0.002)
    floor, ceiling = (by_tallies(problem, 10, told, average) for told in (True, False))
    assert ceiling <= 1.02 * floor, "the program itself must be sharp"
    assert floor - 1e-6 <= found.upper <= 1.002 * found.lower
    assert found.lower <= ceiling + 1e-6


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (
            [[4, 2, 2, 4, 0], [1, 1, 3, 3, 2], [1, 2, 2, 1, 0], [1, 2, 1, 0, 1], [1, 4, 0, 4, 2]],
            {"delta": 0.2},
        ),
        ([[3, 1, 1, 3], [1, 4, 3, 0], [2, 2, 3, 0], [4, 2, 2, 2]], {"delta": 0.001, "eps": 0.2}),
    ],
    ids=["the best plans have no delta to spare", "rare beliefs matter"],
)
def test_awkward_tables_close(cells, options):
    found = solve(
        coins(np.array(cells) / 4, **options), Limit(work=5e6), average=True, accuracy=0.01
    )
    assert found.upper <= 1.01 * found.lower


def test_a_table_of_six_rows_closes():
    problem = coins(np.random.default_rng(3).integers(1, 10, (6, 4)) / 10)
    found = solve(problem, Limit(work=2e7), average=False, accuracy=0.05)
    assert found.upper <= 1.05 * found.lower
    assert found.checkable == "both bounds"
    assert found.check(problem)


@pytest.mark.parametrize("minimize", [False, True])
def test_the_learner_pulls_and_errs_as_its_certificate_says(minimize):
    problem, found = uneven(minimize)
    [summary] = ab.simulate(problem, learner=found.learner, runs=90_000).results
    assert summary.guarantee == "proven"
    assert_within_delta(summary, problem.delta)
    for row, faced in zip(problem.table.scenarios, summary.scenarios, strict=True):
        assert faced.mean_pulls == pytest.approx(found.pulls[row], rel=0.03)
        assert faced.error_rate == pytest.approx(found.errors[row], abs=0.009)
    assert max(found.errors.values()) > 0.99 * problem.delta


def test_the_learner_keeps_the_contract():
    ab.testing.check_learner("optimal", coins(UNEVEN), runs=100)


def test_the_learner_runs_live():
    problem, found = uneven()
    verdict = ab.find(problem, lambda arm: int(arm == 0), learner=found.learner)
    assert (verdict.arm, verdict.state) == (0, "certified")


def test_rewards_that_no_row_allows_end_in_misfit():
    problem = coins([[1, 0.5], [0, 0.5]], delta=0.01)
    twice = {"starts": [{"chance": 1, "state": 4}], "arm": [0, 1, 0, 0, 0]}
    twice |= {"after_0": [-1, -1, 1, 1, 2], "after_1": [-1, -1, 0, 0, 3]}
    learner = Derived("twice", lambda each: registry.build("optimal", each, {"machine": twice}))
    rewards = iter([1, 0])
    assert ab.find(problem, lambda arm: next(rewards), learner=learner).state == "misfit"


def test_a_learner_is_refused_on_a_table_that_it_does_not_serve():
    problem, found = uneven()
    for other in (problem.replace(delta=0.09), problem.replace(minimize=True), coins(np.eye(3))):
        assert not found.check(other)
        with pytest.raises(ab.InputError, match="above delta"):
            ab.simulate(other, learner=found.learner)


def test_no_forged_relaxation_proves_too_much():
    problem, found = uneven()
    real = found._relaxation
    forgeries = [
        {"values": real.values * 1.2},
        {"values": real.values * 1.2, "shares": real.shares * 1.2},
        {"values": real.values + (np.arange(len(real.values)) == 3)},
        {"values": real.values * 1.2, "parts": np.full_like(real.parts, real.values.argmax())},
        {"values": real.values * 2, "beliefs": real.beliefs * 2},
        {"values": real.values * 1.1, "pull_prices": real.pull_prices * 3},
        {"error_prices": -real.error_prices},
        {"values": real.values * np.nan},
    ]
    for forged in forgeries:
        assert proved_lower_bound(problem, real._replace(**forged), average=False) <= found.upper
    assert not dataclasses.replace(found, lower=found.lower * 1.001).check(problem)
    assert not dataclasses.replace(found, upper=found.upper * 0.999).check(problem)


def test_a_machine_that_loops_or_cheats_on_its_chances_proves_nothing():
    problem, found = uneven()
    real = found._machine
    looping = real.then.copy()
    looping[-1] = len(looping) - 1
    halved = [(chance / 2, state) for chance, state in real.starts]
    for forged in (real._replace(then=looping), real._replace(starts=halved)):
        assert proved_upper_bounds(problem, forged) == ([math.inf] * 3, [1] * 3)


def test_a_guess_that_is_just_good_enough_takes_no_pulls():
    problem = coins(MIRRORED, delta=0.5)
    found = expected_pulls(problem)
    assert found.exact == 0
    assert found.check(problem)


def test_a_search_cut_short_falls_back_on_the_floors():
    problem = coins([[0.51, 0.5], [0.49, 0.5]])
    found = solve(problem, Limit(work=1000), average=False, accuracy=0.01)
    assert found.lower == pytest.approx(0.8 * math.log(9) / (0.02 * math.log(51 / 49)), rel=0.01)
    assert (found.upper, found.checkable) == (math.inf, None)
    with pytest.raises(ab.InputError, match="No learner was found"):
        _ = found.learner


def test_the_command_writes_a_learner_that_simulate_reads(tmp_path):
    table, saved, page = (tmp_path / name for name in ("coins.csv", "best.json", "best.html"))
    table.write_text("s,a,b\nx,3/4,1/4\ny,1/4,3/4\n")
    stated = [table, "--eps", 0, "--delta", 0.1]
    ran = run("measure", "expected-pulls", *stated, "--json", "--check", "--html", page)
    assert "confirms both bounds" in ran.err
    assert "in the worst scenario that any method can take is 3.2." in page.read_text()
    assert json.loads(ran.out)["certificate"]["relaxation"]["values"]
    saved.write_text(ran.out)
    simulate = ["simulate", *stated, "--noise", "bernoulli", "--runs", 20_000, "--learner"]
    [summary] = run_json(*simulate, f"optimal,file={saved}")["results"]
    assert summary["mean_pulls"] == pytest.approx(3.2, abs=5 * summary["mean_pulls_se"])
    assert "Cannot read a learner" in refusal(*simulate, f"optimal,file={table}")


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (coins(MIRRORED, noise="gaussian:1"), {}, "rewards of 0 or 1"),
        (coins(np.eye(13)), {}, "at most 12 scenarios"),
        (coins(MIRRORED, delta=1e-9), {}, "delta of 1e-06"),
        (coins(MIRRORED, assume="nothing"), {}, "`assume='table'`"),
        (coins(MIRRORED), {"accuracy": 0}, "accuracy"),
    ],
)
def test_what_is_out_of_reach_is_refused(problem, options, message):
    with pytest.raises(ab.InputError, match=message):
        expected_pulls(problem, **options)
