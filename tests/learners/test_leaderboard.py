"""The learner for a fixed table of scores."""

import math

import numpy as np
import pytest
from rates import assert_rate_at_most, assert_within_delta

import argbest as ab
from argbest.core.problem import Scale
from argbest.engine.paired import replay_world
from argbest.engine.state import fresh_copy
from argbest.learners.blocks.search import offer, replay
from argbest.learners.blocks.wager import LOWER, UPPER
from argbest.learners.draws import next_uniform
from argbest.workflows.choose import prepare


def over(scores, **options):
    return ab.Problem(
        scores * 1.0, **{"eps": 0.01, "noise": "bounded:0:1", "over": "blocks"} | options
    )


def made_up(arms, blocks, seed=0):
    rng = np.random.default_rng(seed)
    odds = np.linspace(1, -1, arms) + rng.normal(0, 2, (blocks, 1))
    return (rng.logistic(size=odds.shape) < odds) * 1.0


def summary(problem, runs=40, **options):
    return ab.simulate(problem, learner="leaderboard", runs=runs, threads=1, **options).results[0]


WINS = np.arange(100)[:, None] < [56, *[50] * 7]  # Arm 0 leads by just over 0.05.
OPPOSED = np.column_stack([WINS[::-1, 0], WINS[:, 1:]])
OTHERS = dict(enumerate(OPPOSED.T[1:], 1))


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (np.random.default_rng(0).permuted(WINS, axis=0), {}),
        (OPPOSED, {}),
        (OPPOSED, {"known": OTHERS}),
        (OPPOSED, {"known": OTHERS | {0: dict.fromkeys(range(30), 0)}, "batch": 7}),
        (1 - OPPOSED, {"minimize": True, "batch": 30, "cost": [50, *[1] * 7]}),
    ],
)
def test_errors_stay_within_delta_with_near_ties_and_misleading_predictions(scores, options):
    problem = over(scores, eps=0.05, delta=0.2, **options)
    assert_within_delta(summary(problem, runs=400), 0.2)


def test_the_threshold_is_nearly_tight_against_a_known_rival():
    scores = np.random.default_rng(0).permuted(np.arange(400)[:, None] < [201, 200], axis=0)
    found = summary(over(scores, eps=0, known={1: scores[:, 1]}), runs=1500)
    assert_within_delta(found, 0.05)
    assert found.error_rate > 0.01


@pytest.mark.parametrize("arm", [0, 1])
def test_each_bet_is_fair_at_the_true_average_whatever_the_table(arm):
    """Sum over every block that could be drawn, with known cells and a pending one."""
    rng = np.random.default_rng(arm)
    scores = np.column_stack([rng.random(40) ** 3, made_up(3, 40)])
    known = {2: scores[:, 2], 3: scores[:, 3], arm: {0: scores[0, arm]}}
    search = prepare(over(scores, eps=0, known=known)).learner
    search.begin(rng)
    for _ in range(6):
        search.observe(arm, scores[search.reserve(arm, 1), arm], 1)
    pending = search.reserve(arm, 1)
    search.draw(arm, 0, 0)
    chances = search.wager.weights[search.board.pool.level] / search.board.left[arm]
    chances *= search.board.pool.open[:, arm]
    assert (chances.sum(), np.ptp(chances[chances > 0]) > 0) == (pytest.approx(1), True)
    cumulative = np.cumsum(search.wager.shares * search.wager.weights)
    gains = np.array([1 - scores[:, arm].mean(), scores[:, arm].mean()])[[UPPER, LOWER]]
    growth = np.zeros(2)
    for level in np.flatnonzero(search.wager.shares):
        for rank in range(count := search.board.pool.counts[level, arm]):
            twin = fresh_copy(search)
            block = twin.draw(arm, cumulative[level] - 1e-9, (rank + 0.5) / count)
            twin.book(arm, block)
            twin.observe(arm, scores[pending, arm], 1)
            bets = twin.board.evidence
            before = bets.credits[:, arm] - bets.slopes[:, arm] * gains
            twin.observe(arm, scores[block, arm], 1)
            after = bets.credits[:, arm] - bets.slopes[:, arm] * gains
            growth += chances[block] * np.exp(after - before)
            chances[block] = 0
    assert not chances.any()
    assert (growth <= 1 + 1e-12).all()
    assert (growth > 0.8).all()


def test_the_uniforms_are_those_of_the_generator():
    words = np.full(6, 12345)
    assert [next_uniform(words) for _ in range(2)] == pytest.approx(
        [0.1270111, 0.3185276], abs=1e-7
    )


def test_a_logged_draw_replays_to_the_same_state():
    scores = made_up(4, 50)
    live, logged = (prepare(over(scores)).learner for _ in range(2))
    for search in (live, logged):
        search.begin(np.random.default_rng(1))
    for arm in [0, 1, 2, 3] * 8:
        block, terms = offer(logged, arm)
        replay(logged, arm, block, terms)
        assert live.reserve(arm, 1) == block
        for search in (live, logged):
            search.observe(arm, scores[block, arm], 1)
    assert np.array_equal(live.leads, logged.leads)


def test_it_needs_fewer_cells_than_the_race_and_fewer_still_at_a_looser_eps():
    scores = made_up(20, 300)
    pulls = [summary(over(scores, eps=eps)).mean_pulls for eps in (0, 0.01, 0.05)]
    assert pulls == sorted(pulls, reverse=True)
    raced = ab.find(over(scores), lambda arm, block: scores[block, arm], learner="race", seed=0)
    assert (raced.learner, raced.state) == ("race,over=blocks", "certified")
    assert pulls[1] < raced.pulls


def test_known_scores_of_other_arms_sharpen_the_predictions():
    scores = made_up(20, 400)
    scores = scores[:, [0, 6, *range(7, 20)]]
    known = {arm: scores[:, arm] for arm in range(scores.shape[1]) if arm != 1}
    alone = summary(over(scores[:, :2], known={0: known[0]}), runs=300)
    helped = summary(over(scores, known=known), runs=300)
    assert helped.arm_pulls[1] == helped.mean_pulls < 0.95 * alone.mean_pulls


def test_a_clear_leader_is_not_scored_in_full():
    assert summary(over(made_up(3, 5000))).arm_pulls[0] < 1000


def test_a_new_arm_that_is_clearly_better_than_a_known_one_is_not_scored_in_full():
    scores = made_up(2, 5000)
    assert summary(over(scores, known={1: scores[:, 1]})).mean_pulls < 300


def test_few_arms_on_many_blocks_are_raced_unless_scores_are_known():
    scores = made_up(2, 200)
    assert prepare(over(scores)).name == "race,over=blocks"
    assert prepare(over(scores, known={1: scores[:, 1]})).name == "leaderboard"
    first = ab.find(over(scores), lambda arm, block: scores[block, arm], max_pulls=4)
    last = ab.find(over(scores), lambda arm, block: scores[block, arm], resume=first)
    assert (last.learner, last.arm) == ("race,over=blocks", 0)


def test_exact_ties_end_with_every_cell_at_most():
    found = summary(over(np.full((30, 3), 0.1), eps=0))
    assert (found.unfinished, found.error_rate, found.pull_quantiles["max"] <= 90) == (0, 0, True)


def test_costs_are_counted_by_cell_and_a_budget_is_never_passed():
    scores, costs = made_up(5, 100), np.random.default_rng(0).random((100, 5))
    problem = over(scores, cost=costs)
    found = ab.find(problem, lambda arm, block: scores[block, arm], seed=0, budget="$20")
    paid = math.fsum(costs[pull.block, pull.arm] for pull in found.history)
    assert (found.state, found.cost, 19 <= paid <= 20) == ("exhausted", pytest.approx(paid), True)
    more = ab.find(problem, lambda arm, block: (scores[block, arm], 2), resume=found)
    assert more.state == "certified"
    assert more.cost == pytest.approx(paid + 2 * (more.pulls - found.pulls))
    raced = ab.find(problem, lambda arm, block: scores[block, arm], learner="race", seed=0)
    assert raced.cost == pytest.approx(sum(costs[pull.block, pull.arm] for pull in raced.history))
    assert 19 <= summary(problem, budget=20).mean_cost <= 20
    priced = summary(over(scores, cost=[1, 2, 3, 4, 5]))
    assert priced.mean_cost == pytest.approx(sum((a + 1) * n for a, n in priced.arm_pulls.items()))
    assert summary(over(scores)).mean_cost is None


def test_a_dear_leader_is_scored_less():
    scores = made_up(3, 3000)
    even, dear = (summary(over(scores, cost=[cost, 1, 1])).arm_pulls[0] for cost in (1, 100))
    assert dear < 0.7 * even


def test_find_asks_for_no_cell_twice_and_none_that_is_known():
    scores = made_up(5, 80)
    problem = over(scores, known={0: scores[:, 0], 1: {3: scores[3, 1]}})
    found = ab.find(problem, lambda arm, block: scores[block, arm], seed=0, jobs=3)
    cells = [(pull.arm, pull.block) for pull in found.history] + [
        (1, 3),
        *((0, b) for b in range(80)),
    ]
    assert (found.guarantee, len(set(cells))) == ("proven", len(cells))
    assert "known scores of 1 cover only some blocks" in found.statement
    assert ab.find(over(scores, known=dict(enumerate(scores.T))), print).pulls == 0


def test_find_gives_the_exact_answer_when_blocks_run_out_and_can_go_on():
    scores, asked = np.column_stack([OPPOSED[::2, :3], np.zeros(50)]), []

    def pull(arm, block):
        asked.append((arm, block))
        return scores[block, arm]

    problem = ab.Problem(range(4), blocks=range(50), eps=0.01, noise="bernoulli")
    first = ab.find(problem, pull, seed=0)
    assert first.state == "exhausted"
    assert "0 has exactly the best average: 0.56, against 0.5 for 1" in first.statement
    narrowed = problem.replace(over="blocks")
    paused = ab.find(narrowed, pull, resume=first, max_pulls=first.pulls + 1)
    last = ab.find(narrowed, pull, resume=paused)
    assert (last.state, last.arm, last.guarantee) == ("certified", 0, "proven")
    assert last.pulls == len(asked) == len(set(asked))


def test_intervals_for_one_shared_order_cover_the_full_average():
    scores, rng = np.arange(60) < 20, np.random.default_rng(0)
    problem, misses = over(np.zeros((60, 2))), 0
    for _ in range(100):
        order = rng.permutation(scores) * 1.0
        ends = [
            problem.question.summary(problem, order[:n], None, 0.1)[2:] for n in (10, 40, 59, 60)
        ]
        misses += any(not low - 1e-12 <= 1 / 3 <= high + 1e-12 for low, high in ends)
    assert_rate_at_most(misses, 100, 0.1)
    assert (np.diff(ends).ravel() <= [0.9, 0.34, 0.017, 0]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": "gaussian:1"}, "least and the most"),
        ({"noise": None}, "least and the most"),
        ({"over": "block"}, "blocks"),
        ({"median": True}, "cannot be combined with `median=True`"),
        ({"eps": "5%"}, "own units"),
        ({"assume": "unimodal"}, "assumes nothing"),
        ({"blocks": None}, "needs the blocks"),
        ({"over": None, "known": {"a": [1, 0]}}, "with `over='blocks'`"),
        ({"known": {"c": [1, 0]}}, "arm"),
        ({"known": {"a": {"q3": 1}}}, "block"),
        ({"known": {"a": [1, 0, 1]}}, "triples"),
        ({"known": {"a": [1, 7]}}, "'a' on block 'q2' is unusable"),
        ({"known": {"a": ["x", 1]}}, "must be numbers"),
        ({"known": [("a", "q1", 1), ("a", "q1", 0)]}, "both 1 and 0"),
        ({"cost": [1, 2, 3]}, "each of the 2 options"),
        ({"cost": {"a": 1}}, "have none: b"),
        ({"cost": [1, -2]}, "'b' has -2"),
        ({"cost": 3}, "Give"),
    ],
)
def test_what_cannot_be_asked_is_refused(options, message):
    stated = {"blocks": ["q1", "q2"], "eps": 0, "noise": "bernoulli", "over": "blocks"}
    with pytest.raises(ab.InputError, match=message):
        ab.Problem(["a", "b"], **stated | options)


@pytest.mark.parametrize(("behind", "known"), [(0, OTHERS), (6, OTHERS)])
def test_a_favoured_arm_passes_if_tied_and_fails_if_just_over_eps_behind(behind, known):
    scores = np.column_stack([np.arange(100)[::-1] < 50 - behind, OPPOSED[:, 1:3]])[:, ::-1]
    known = {arm: scores[:, arm] for arm in list(known)[:1]}
    problem, runs = over(scores, eps=0.05, delta=0.2, known=known or None), 30
    options = {"learner": "head-start,place=2"}
    found = [ab.find(problem, lambda a, b: scores[b, a], seed=s, **options) for s in range(runs)]
    assert {verdict.state for verdict in found} == {"certified"}
    assert_rate_at_most(sum((each.arm == 2) == bool(behind) for each in found), runs, 0.2)


@pytest.mark.parametrize(("eps", "behind", "arm"), [(0, 0, 1), (0, 1, 0), (0.05, 5, 1), (2, 50, 1)])
def test_a_favoured_arm_passes_on_known_scores_just_when_it_is_within_eps(eps, behind, arm):
    scores = np.arange(100)[:, None] < [50, 50 - behind]
    problem = over(scores, eps=eps, known=dict(enumerate(scores.T)))
    verdict = ab.find(problem, lambda *cell: 0, learner="head-start,place=1")
    assert (verdict.state, verdict.arm, verdict.pulls) == ("certified", arm, 0)


@pytest.mark.parametrize("table", [over(WINS * 10, noise="bounded:0:10"), None])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_learner_with_its_own_scale_is_replayed_in_that_scale(table, minimize):
    means = ab.Problem(ab.Table([[5.6, 5]]), eps=0, noise="bounded:0:10", blocks=range(100))
    problem = (table or means).replace(over="blocks", minimize=minimize)
    sign = -1.0 if minimize else 1.0
    values = replay_world(problem, Scale(0.0, sign))[0].values
    assert values[:200].reshape(2, 100).mean(axis=1) == pytest.approx([5.6 * sign, 5 * sign])
