"""A shortlist, a control, a threshold and limits: their error rates, floors and refusals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from rates import assert_rate_at_most

import argbest as ab
from argbest import measures
from argbest.core.claim import ZERO
from argbest.core.trial import Observation
from argbest.engine.jobs import Worker, make_job
from argbest.learners.questions.contest import start
from argbest.workflows.choose import prepare

HAIR = 0.2001
HARD = [
    ({"top": 2}, [HAIR, HAIR, 0, 0, 0]),
    ({"top": 2}, [0, 0, 0, 0]),
    ({"control": 0}, [0, 0, 0, 0]),
    ({"control": 0}, [0, HAIR]),
    ({"control": 0}, [0, HAIR, 0, 0]),
    ({"above": 0.4}, [HAIR, -HAIR, 0, HAIR]),
]


def problem(means, **options):
    given = {"eps": 0.2, "delta": 0.2, "noise": "bernoulli", "assume": "nothing"} | options
    return ab.Problem(ab.Table(0.4 + np.atleast_2d(means)), **given)


@pytest.mark.parametrize(("question", "means"), HARD)
@pytest.mark.parametrize(
    ("noise", "law"),
    [
        ("bernoulli", None),
        ("gaussian:0.5", None),
        ("gaussian", "gaussian,sd=0.5"),
        ("variance:0.25", "student"),
    ],
)
def test_hard_cases_err_within_delta_and_end(question, means, noise, law):
    run = ab.simulate(problem(means, noise=noise, **question), runs=150, law=law).results[0]
    assert (run.learner, run.guarantee, run.unfinished) == ("contest", "proven", 0)
    assert run.error_rate <= 0.2


def test_one_compilation_serves_every_built_in_question_and_world():
    def code(asked, law=None):
        job = make_job(prepare(asked, "contest"), asked, seed=0, law=law)
        return Worker(job, np.zeros(1, dtype=bool))._run

    scores = np.eye(3)[[0, 0, 1, 2]]
    paired = ab.Problem(scores, eps=0.2, noise="bernoulli", over="blocks").replace(over=None)
    others = [code(problem([0, 0], **asked)) for asked in ({}, {"control": 0}, {"above": 0.4})]
    others += [code(problem([0, 0], noise="variance:1", top=1), "pareto"), code(paired)]
    assert all(each is code(problem([0, 0, 0], noise="gaussian:1", top=2)) for each in others)


@pytest.mark.parametrize(
    ("question", "answer"),
    [({"top": 2}, [0, 1]), ({"control": 1}, [0]), ({"control": 0}, [0]), ({"above": 15}, [1, 2])],
)
def test_minimising(question, answer):
    rng = np.random.default_rng(0)
    found = ab.Problem(range(3), eps=1, noise="gaussian:1", minimize=True, **question)
    assert ab.find(found, lambda arm: 10 + 10 * arm + rng.normal(), seed=0).answer == answer


DRAWS = {
    "bernoulli": lambda rng, size: (rng.random(size) < 0.3) * 1.0,
    "gaussian:1": lambda rng, size: rng.normal(0.3, 1, size),
    "gaussian": lambda rng, size: rng.normal(0.3, 7, size),
    "variance:1": lambda rng, size: 0.3 + (rng.exponential(1, size) - 1),
}


@pytest.mark.parametrize("noise", DRAWS)
@pytest.mark.parametrize("totals", [False, True])
def test_a_false_claim_is_rarely_proven_however_often_one_looks(noise, totals):
    rng, asked = np.random.default_rng(0), ab.Problem(range(2), eps=0.3, noise=noise)
    sizes, proven = (7, 22) if totals else (1, 1), np.zeros(2)
    for _ in range(150):
        cells = start(asked, "periods" if totals else "trials", room=30).cells
        for arm, size in enumerate(sizes):
            draws = DRAWS[noise](rng, (30, size))
            cells.counts[arm], cells.sums[0, arm] = size, draws.sum(axis=1)
            cells.scatter[0, arm] = size * draws.var(axis=1)
        best = np.full(2, -np.inf)
        for cells.done[0] in range(1, 31):
            cells.done[1] = cells.done[0]
            looks = [cells.evidence(0, 0, 1, 1.0, 0.0), cells.evidence(0, ZERO, 0, 1.0, -0.3)]
            best = np.maximum(best, looks)
        proven += best >= math.log(1 / 0.25)
    assert proven.max() <= 0.25 * 150
    assert cells.evidence(0, 0, 1, 1.0, -0.9 if noise == "bernoulli" else -15) > 5


@pytest.mark.parametrize(
    "purity", [[0.5001, 0.2999, 0.9], [0.2999, 0.2999, 0.2999], [0.5, 0.499, 0.2]]
)
def test_a_limit_met_or_missed_by_a_hair(purity):
    table = ab.Table([[0.5, 0.9, 0.2999]])
    table.outcomes = {"purity": np.array([purity])}
    found = ab.Problem(
        table, eps=0.2, delta=0.2, noise="gaussian:0.2", assume="nothing", limit="purity>=0.5+-0.2"
    )
    run = ab.simulate(found, runs=40).results[0]
    assert run.unfinished == 0
    assert run.error_rate <= 0.2


def test_a_limit_on_what_is_known_only_filters(tmp_path):
    (path := tmp_path / "arms.csv").write_text("name,price\na,5\nb,12\nc,10\n")
    arms = ab.read_table(path, arm="name", outcomes="price")
    assert ab.Problem(arms, eps=1, noise="none", limit="price<=10").arms == ("a", "c")
    priced = ab.Problem(["a", "b"], eps=1, noise="none", cost=[1, 9], limit="cost<=5")
    assert priced.arms == ("a",)
    assert priced.costs.tolist() == [[1]]
    space = ab.Problem(ab.Factors({"t": [1, 2, 3], "x": "0:1"}), eps=1, noise="none", limit="t>=2")
    assert space.factors.sample(np.random.default_rng(0), 50)[:, 0].min() == 1
    with pytest.raises(ab.InputError, match="No option meets price<=1"):
        ab.Problem(arms, eps=1, noise="none", limit="price<=1")


@pytest.mark.parametrize("question", [{"top": 2}, {"control": 0}, {"above": 0.5}])
def test_a_table_is_proven_and_saves_pulls(question):
    rows = 0.25 * np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]]) - 0.03
    known, blind = (problem(rows, eps=0.1, assume=a, **question) for a in ("table", "nothing"))
    sieve, contest = (ab.simulate(each, runs=200).results[0] for each in (known, blind))
    assert (sieve.learner, sieve.guarantee, sieve.unfinished) == ("sieve", "proven", 0)
    assert sieve.error_rate <= 0.2
    assert sieve.mean_pulls < contest.mean_pulls / 2


@pytest.mark.parametrize("question", [{"top": 2}, {"control": 2}, {"above": 1}])
def test_history_is_calibrated_on_average_over_pasts(question):
    errors, loadings = [], [[2, 1, 0, -1, -2], [1, -1, 2, 0, 1]]
    options = {"eps": 0.5, "delta": 0.2, "noise": "gaussian:0.5", "assume": "history"} | question
    for rng in map(np.random.default_rng, range(4)):
        past, new = (rng.normal(size=(rows, 2)) @ loadings for rows in (40, 150))
        run = ab.simulate(ab.Problem(ab.Table(past), **options), runs=150, truths=new).results[0]
        assert (run.guarantee, run.mean_pulls < 5) == ("calibrated", True)
        errors.append(run.error_rate)
    assert np.mean(errors) <= 0.2


def test_other_assumptions_fall_back_with_a_note():
    found = ab.Problem([1, 2, 3], eps=1, noise="none", assume="unimodal", top=2)
    verdict = ab.find(found, float, seed=0)
    assert verdict.answer == [2, 3]
    assert "makes no use of `assume=" in verdict.statement


def test_floors_match_their_closed_forms():
    nats = 0.9 * math.log(19)
    options = {"eps": 0.1, "delta": 0.05, "noise": "gaussian:1"}
    above = ab.plan(problem([1, -0.4], above=0.4, **options), runs=20)
    assert above.pulls.at_least == pytest.approx(nats * (2 / 1.1**2 + 2 / 0.5**2))
    control = ab.plan(problem([0, 0.5], control=0, **options), runs=20)
    assert control.pulls.at_least == pytest.approx(nats * 8 / 0.5**2)
    assert control.pulls.at_least < control.pulls.expected < 4 * control.pulls.at_least


def test_gamma_takes_answers_in_place_of_arms():
    rows = [[0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
    assert measures.maximin_volume(problem(rows, top=2, assume="table")).exact == Fraction(1, 3)
    assert measures.maximin_volume(problem(rows, top=1, assume="table")).exact == Fraction(2, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "`top=`"),
        ({"top": 4}, "more than the 3 options"),
        ({"control": "d"}, "no arm 'd'"),
        ({"top": 1, "above": 2}, "one question"),
        ({"top": 1, "median": True}, "one question"),
        ({"limit": "purity"}, "Write a limit"),
        ({"top_share": 5}, "share of the options"),
        ({"cost": [1, -1, 1]}, "cost"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Problem(list("abc"), eps=1, noise="gaussian:1", **options)


def test_a_learner_for_the_best_arm_is_refused_by_name():
    with pytest.raises(ab.InputError, match="race cannot answer `top=2`"):
        ab.simulate(problem([0, 0, 0], top=2), learner="race")


def test_the_race_saves_cost():
    found = problem([0.1, 0, 0, 0], noise="gaussian:0.5", cost=[1, 30, 30, 1])
    saving, blind = ab.simulate(found, runs=300, learner=["race", "race,costs=ignore"]).results
    assert saving.mean_cost < blind.mean_cost
    assert saving.error_rate <= 0.2


def test_paired_trials_do_not_rely_on_a_stated_sd():
    def answer(seed):
        rewards = np.random.default_rng(seed).normal(0, 5, (2, 200))
        options = {
            "eps": 0.1,
            "delta": 0.1,
            "noise": "gaussian:1",
            "control": 0,
            "blocks": range(200),
        }
        verdict = ab.find(ab.Problem([0, 1], **options), lambda arm, block: rewards[arm, block])
        return verdict.guarantee == "proven" and verdict.arm == 1

    assert sum(map(answer, range(20))) <= 4


def test_an_arm_that_seldom_fails_is_not_chosen_before_its_first_failure():
    """The second arm gives 80, or fails in 2% of trials. That is just over eps behind the first."""
    learner = prepare(ab.Problem([0, 1], eps=1, noise="unknown")).learner
    learner.allow_for_failures(0.0)

    def chooses_it(seed):
        learner.begin(rng := np.random.default_rng(seed))
        while learner.verdict() < 0 and learner.inner.total < 350:
            arm, _ = learner.select(rng)
            learner.reserve(arm, 1)
            if arm and rng.random() < 0.02:
                learner.observe(arm, Observation(0.0, (), "failed"), 1)
            else:
                learner.observe(arm, rng.normal((79.45, 80)[arm], 0.5), 1)
        return learner.verdict() == 1

    assert_rate_at_most(sum(map(chooses_it, range(60))), 60, 0.05)
