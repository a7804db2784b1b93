"""The contract of a question, the parts that combine, and a question of a user's own."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from commands import refusal, run, run_json
from hypothesis import given
from hypothesis import strategies as st
from rates import assert_rate_at_most

import argbest as ab
from argbest.core.question import clauses
from argbest.engine.verdict import Promise

ASKED = {"best": {}, "top": {"top": 2}, "control": {"control": 1}, "above": {"above": 2}}


class Unbeaten(ab.Question):
    """An arm that some arm of a pair does not lead, which needs an "or" of claims."""

    form = "unbeaten"

    def goal(self, problem):
        return "no worse than one of the first two arms"

    def propose(self, means, eps):
        return [int(np.argmax(means))] if np.isfinite(means).any() else []

    def claims(self, answer, others):
        first, second = (ab.Claim(arm, 0, eased=True) for arm in (*answer, 0, 0)[:2])
        return [first._replace(or_next=True), second._replace(ahead=first.ahead, behind=1)]

    def __str__(self):
        return self.form


def is_true(claim, values, eps):
    outcome = [*values[min(claim.outcome, 1)], 0.0]
    return outcome[claim.ahead] - outcome[claim.behind] + claim.eased * eps >= claim.bar


@given(
    st.sampled_from([*ASKED.values(), {"question": Unbeaten()}]),
    st.lists(st.integers(0, 4), min_size=4, max_size=4),
    st.lists(st.integers(0, 2), min_size=4, max_size=4),
    st.booleans(),
    st.booleans(),
)
def test_every_question_keeps_the_contract(asked, means, wastes, minimize, limited):
    """Its proposal has true claims, true claims make an answer right, and risks add up to delta."""
    table = ab.Table([np.array(means) + 0.01 * np.arange(4)])
    table.outcomes = {"waste": np.array([wastes], dtype=float)}
    limit = "waste<=1.5" if limited and "question" not in asked else None
    problem = ab.Problem(table, eps=0.7, noise="gaussian", minimize=minimize, limit=limit, **asked)
    question, sign = problem.question, -1 if minimize else 1
    values = [sign * table.means[0], np.array(wastes)]
    rights, culprits = question.rights(problem, table.means), {}
    eligible = (values[1] <= 1.5) | (np.arange(4) == question.control) | (limit is None)
    proposed = question.exact(problem, np.where(eligible, table.means[0], np.nan))
    for size in range(5):
        for answer in itertools.combinations(range(4), size):
            chosen = np.isin(range(4), answer)
            fits = (
                size == 1
                if question.control is not None or "question" in asked
                else size <= question.count
            )
            if not (fits or question.threshold is not None):
                continue
            needs = list(clauses(question.claims(np.flatnonzero(chosen), np.flatnonzero(~chosen))))
            false = [run for run in needs if not any(is_true(c, values, 0.7) for c in run)]
            assert not false or set(answer) != set(proposed)
            assert false or rights.is_right(0, chosen)
            if not rights.is_right(0, chosen):
                culprits[answer] = [
                    frozenset(c._replace(or_next=False) for c in run) for run in false
                ]
    assert least_risk(list(culprits.values()), frozenset()) <= 1 + 1e-9
    assert question.goal(problem) in Promise.wording(problem, "proven")
    assert "zinc" in question.advice(["zinc"])


def least_risk(wrong_answers, counted):
    """Return the least total risk of false claims, of which each wrong answer needs one proven."""
    left = [needs for needs in wrong_answers if not any(run <= counted for run in needs)]
    if not left:
        return sum(claim.risk for claim in counted if claim.bar < np.inf)
    return min(least_risk(left, counted | run) for run in min(left, key=len))


def test_no_type_test_on_a_question_is_outside_their_package():
    root, test = Path(ab.__file__).parent, re.compile(r"(isinstance|type)\([\w.]*question[,)]")
    outside = (
        f
        for f in root.rglob("*.py")
        if "question" not in f.relative_to(root).as_posix().partition("core/")[2]
    )
    assert not [file.name for file in outside if test.search(file.read_text("utf-8"))]


def search(problem, means, latencies, seed):
    rng = np.random.default_rng(seed)

    def pull(arm):
        reward = float(rng.random() < means[arm])
        return (
            {"reward": reward, "latency": rng.normal(latencies[arm], 20)} if latencies else reward
        )

    return ab.find(problem, pull, seed=seed)


NOISES = {"reward": "bernoulli", "latency": "gaussian:20"}
GUARDED = {"noise": NOISES, "limit": "latency<=200+-10", "eps": 0.25}


@pytest.mark.parametrize(
    ("options", "means", "latencies", "right"),
    [
        (GUARDED | {"control": 0}, [0.3, 0.9, 0.3], [150, 210.1, 150], [[0]]),
        (GUARDED | {"control": 0}, [0.3, 0.5501, 0.3], [250, 199.9, 150], [[1]]),
        (GUARDED | {"top": 2}, [0.9, 0.6, 0.6, 0.3499], [210.1, 199.9, 199.9, 150], [[1, 2]]),
        (GUARDED | {"top": 2}, [0.9, 0.6, 0.6], [210.1, 199.9, 210.1], [[1]]),
        (GUARDED | {"above": 0.5}, [0.9, 0.7501, 0.2499], [210.1, 199.9, 150], [[1]]),
        ({"control": 0, "eps": "50%", "noise": "bernoulli"}, [0.5, 0.7501], None, [[1]]),
        ({"control": 0, "eps": "50%", "noise": "bernoulli"}, [0.5, 0.5], None, [[0]]),
        ({"top": 2, "eps": "40%", "noise": "bernoulli"}, [0.9, 0.8, 0.4799], None, [[0, 1]]),
        (
            {"question": "unbeaten", "eps": 0.25, "noise": "bernoulli"},
            [0.6, 0.6, 0.3499],
            None,
            [[0], [1]],
        ),
    ],
)
def test_parts_combine_and_err_within_delta_on_hard_cases(options, means, latencies, right):
    problem = ab.Problem(range(len(means)), delta=0.2, **options)
    verdicts = [search(problem, means, latencies, seed) for seed in range(15)]
    assert {(each.state, each.guarantee) for each in verdicts} == {("certified", "proven")}
    assert sum(each.answer not in right for each in verdicts) <= 0.2 * 15


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("minimize", [False, True])
def test_an_eps_in_percent_is_a_share_of_the_controls_size_whatever_its_sign(sign, minimize):
    options = {"control": "old", "eps": "10%", "noise": "gaussian:1", "minimize": minimize}
    for lead, kept in ((3, True), (10.5, False)):
        means = {"old": sign * 100, "new": sign * 100 + lead * (-1 if minimize else 1)}
        totals = [{"arm": arm, "trials": 900, "mean": mean} for arm, mean in means.items()]
        assert ab.analyze(totals, **options).answer == ["old" if kept else "new"]


def test_a_limit_has_no_slack_in_the_rewards_units():
    truth = {"A": (70, 0.2), "B": (85, 1.5), "C": (60, 0.3)}
    problem, rng = (
        ab.Problem(list(truth), noise="gaussian", eps=3, limit="impurity<=0.5"),
        np.random.default_rng(0),
    )

    def pull(arm):
        return dict(zip(("reward", "impurity"), rng.normal(truth[arm], (2, 0.05)), strict=True))

    assert {ab.find(problem, pull, seed=seed).arm for seed in range(10)} == {"A"}


def test_an_arm_exactly_at_a_limit_ends_the_search_unsettled():
    rng, truth = np.random.default_rng(0), {"A": (70, 0.2), "B": (85, 0.5)}
    problem = ab.Problem(list(truth), noise="gaussian", eps=3, limit="impurity<=0.5")

    def pull(arm):
        return dict(zip(("reward", "impurity"), rng.normal(truth[arm], (2, 0.05)), strict=True))

    for most in (200, None):
        verdict = ab.find(problem, pull, seed=0, max_pulls=most)
        assert (verdict.state, verdict.guarantee, verdict.unsettled) == ("exhausted", "none", ["B"])
    assert verdict.arm == "A"


def test_a_slack_is_advised_only_after_many_trials_and_with_its_price(tmp_path):
    noise = {"reward": "gaussian:1", "impurity": "gaussian:0.05"}
    problem = ab.Problem(["A", "B"], noise=noise, eps=3, limit="impurity<=0.5")
    study, truth = ab.Study.create(tmp_path / "s.db", problem, seed=0), {"A": 0.2, "B": 0.5}

    def said_after(count):
        for trial in study.ask_batch(count):
            study.tell(trial, 100 * truth[trial.arm], outcomes={"impurity": truth[trial.arm]})
        return " ".join(str(study.status()).split())

    early = said_after(12)
    assert "Unsettled" in early
    assert "slack" not in early
    assert "+-SLACK'. The answer may then miss the limit by that much." in said_after(70)


def test_an_exact_outcome_at_its_limit_meets_it_beside_a_noisy_reward():
    noises, rng = {"reward": "gaussian:1", "price": "none"}, np.random.default_rng(0)
    problem = ab.Problem([0, 1], noise=noises, eps=0.3, limit="price<=0.1")

    def pull(arm):
        return {"reward": rng.normal(arm), "price": 0.1 * arm}

    assert {ab.find(problem, pull, seed=seed).arm for seed in range(10)} == {1}


def test_each_outcomes_noise_is_stored_checked_and_amended(tmp_path):
    where, noises = tmp_path / "s.db", ["--noise", "bernoulli", "--noise", "latency=bounded:0:500"]
    run_json(
        "start",
        where,
        "--arms",
        "old,new",
        "--control",
        "old",
        "--eps",
        "2%",
        *noises,
        "--limit",
        "latency<=200",
    )
    run_json("ask", where, "--count", 2)
    assert "latency" in refusal("tell", where, 1, 1, "--outcome", "latency=900")
    assert "0.5" in refusal("tell", where, 1, 0.5, "--outcome", "latency=90")
    run_json("amend", where, "--noise", "latency=gaussian:20")
    run_json("tell", where, 1, 1, "--outcome", "latency=900")
    problem = ab.Study(where).problem
    assert [str(outcome.noise) for outcome in problem.outcomes] == ["bernoulli", "gaussian:20"]
    assert float(problem.relative_eps) == 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"noise": {"reward": "none", "latncy": "none"}, "limit": "latency<=1"},
            "Did you mean 'latency'",
        ),
        ({"noise": {"reward": "none"}, "limit": "latency<=1"}, "how noisy latency is"),
        ({"noise": "none", "limit": "x*y<=1"}, "compares two sums"),
        ({"noise": "none", "limit": "x+latency<=1"}, "no factor 'latency'"),
        ({"noise": "none", "limit": "base<=1"}, "not numbers"),
    ],
)
def test_a_limit_or_noise_that_would_be_misread_is_refused(options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Problem(ab.Factors({"x": "0:1", "y": "0:1", "base": ["p", "q"]}), eps=1, **options)


@pytest.mark.parametrize("name", ["p95-latency", "-logP", "cost/unit", "Na+"])
def test_an_outcomes_name_may_hold_signs(name):
    assert ab.Problem(["a"], eps=1, noise="none", limit=f"{name}<=1").question.outcomes == (name,)


def test_an_added_arm_is_held_to_the_limits_on_what_is_known(tmp_path):
    (arms := tmp_path / "arms.csv").write_text("name,price\na,5\nb,12\nc,10\n")
    limits = ["--limit", "price<=10", "--limit", "cost<=5", "--cost", "1,2,3"]
    status = run_json(
        "start",
        where := tmp_path / "s.db",
        arms,
        "--arm",
        "name",
        "--noise",
        "none",
        "--eps",
        0,
        *limits,
    )
    assert "price<=10 and cost<=5" in status["statement"]
    add = ["amend", where, "--add-arm"]
    assert "misses this study's limit cost<=5" in refusal(
        *add, "d", "--cost", 100, "--outcome", "price=1"
    )
    assert run(*add, "d", "--cost", 1, "--outcome", "price=1").status == 0
    assert "price=10" in refusal(*add, "e", "--cost", 1)
    assert "misses this study's limit price<=10" in refusal(
        *add, "e", "--cost", 1, "--outcome", "price=11"
    )


@pytest.mark.parametrize("size", [12, 5])
@pytest.mark.parametrize("stored", [False, True])
def test_a_drift_from_round_to_round_makes_no_winner_against_a_control(tmp_path, size, stored):
    wrong = 0
    for seed in range(3 if stored else 12):
        rng, days = np.random.default_rng(seed), itertools.count()

        def pull(arms, rng=rng, days=days):
            return (3.0 * next(days) + rng.normal(0, 2, len(arms))).tolist()

        problem = ab.Problem(
            range(5), noise="gaussian", eps=2, control=0, batch=1 if stored else size
        )
        if not stored:
            wrong += ab.find(problem, pull, batched=True, seed=seed).answer != [0]
            continue
        study = ab.Study.create(tmp_path / f"{seed}.db", problem)
        while trials := study.ask_batch(size):
            study.tell_batch(zip(trials, pull(trials), strict=True))
        wrong += study.status().answer != [0]
    assert_rate_at_most(10 * wrong, 120, 0.05)


def test_a_noise_that_is_not_known_earns_an_approximate_guarantee_only_in_large_samples():
    rng, problem = np.random.default_rng(0), ab.Problem([0, 1], noise="unknown", eps=1)
    plain = ab.find(problem, lambda arm: rng.normal(50 * arm), seed=0)
    skewed = ab.find(problem, lambda arm: 50 * arm + rng.exponential(), seed=0)
    assert (plain.guarantee, skewed.guarantee, plain.arm) == ("approximate", "approximate", 1)
    assert 2 * 29 <= plain.pulls < skewed.pulls
    raced = ab.find(problem, lambda arm: rng.normal(50 * arm), seed=0, learner="race")
    assert (raced.state, raced.guarantee) == ("stopped", "none")


def test_a_question_without_a_spelling_is_refused_by_a_study_and_works_elsewhere(tmp_path):
    class Nameless(ab.Question):
        goal, propose, claims = Unbeaten.goal, Unbeaten.propose, Unbeaten.claims

    problem = ab.Problem(
        ab.Table([[0.1, 0.2, 0.9]]),
        eps=0.1,
        noise="bernoulli",
        assume="nothing",
        question=Nameless(),
    )
    assert ab.plan(problem, runs=5).simulation.error_rate == 0
    with pytest.raises(ab.InputError, match="form"):
        ab.Study.create(tmp_path / "s.db", problem)


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
@pytest.mark.parametrize("counts", [(1, 1), (20, 20), (5, 30)])
def test_trials_picked_by_hand_are_compared_within_their_round(tmp_path, order, counts):
    problem = ab.Problem(["old", "new"], noise="bounded:0:100", eps=1, control="old")
    ab.Study.create(tmp_path / "s.db", problem)
    for day in range(8):
        study = ab.Study(tmp_path / "s.db")
        asked = [study.ask_batch(count, arm=arm) for arm, count in zip(order, counts, strict=True)]
        study.tell_batch([(trial, 90 - 10 * day) for trial in itertools.chain(*asked)])
        assert study.status().arms[1].lift == pytest.approx(0, abs=10 * (counts[0] != counts[1]))
    assert [trial.arm for trial in study.ask_batch(4)] == ["new", "old"] * 2


def test_imported_results_are_not_matched_with_later_trials_of_the_control(tmp_path):
    rng = np.random.default_rng(0)
    problem = ab.Problem(["old", "new"], noise="bernoulli", eps=0.01, control="old")
    study = ab.Study.create(tmp_path / "s.db", problem)
    earlier = [(arm, int(rng.random() < 0.6)) for arm in ["old"] * 30 + ["new"] * 300]
    study.add_earlier(earlier, as_evidence=True)
    trials = study.ask_batch(250)
    assert 120 < sum(trial.arm == "new" for trial in trials) < 130
    study.tell_batch([(trial, int(rng.random() < 0.2)) for trial in trials])
    assert study.status().state == "running"


def test_a_limit_is_judged_on_the_trials_that_did_not_fail(tmp_path):
    rng = np.random.default_rng(0)
    problem = ab.Problem(["steady", "flaky"], noise="bounded:0:1", eps=0.1, limit="mem<=0.3")
    study = ab.Study.create(tmp_path / "s.db", problem)
    while trials := study.ask_batch(20):
        for trial in trials:
            if (trial.arm == "flaky" and rng.random() < 0.6) or rng.random() < 0.25:
                study.tell(trial, "failed")
            else:
                reward = 0.95 if trial.arm == "flaky" else 0.7
                study.tell(trial, reward, outcomes={"mem": rng.uniform(0.1, 0.2)})
    status = study.status()
    assert (status.answer, status.guarantee, status.guide_only) == (["steady"], "proven", 0)
    assert 0.1 < status.arms[0].outcomes["mem"]["estimate"] < 0.2


@pytest.mark.parametrize("slack", ["", "+-0.001"])
def test_a_limit_on_a_rare_event_is_not_given_up_on(slack):
    table = ab.Table([[0.1, 0.13]])
    table.outcomes = {"crash": np.array([[0.005, 0.009]])}
    options = {"noise": "bernoulli", "assume": "nothing", "limit": f"crash<=0.01{slack}"}
    run = ab.simulate(ab.Problem(table, eps="5%", **options), runs=3).results[0]
    assert (run.unfinished, run.error_rate) == (0, 0)
