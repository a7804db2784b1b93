import json
from fractions import Fraction

import numpy as np
import pytest
from commands import refusal, run_json
from rates import assert_rate_at_most

import argbest as ab
from argbest import gallery
from argbest.engine.jobs import make_job
from argbest.engine.threads import run_job
from argbest.learners import registry
from argbest.learners.exact import solving
from argbest.learners.exact.snap import offer
from argbest.learners.protocol import MISFIT
from argbest.measures import query_complexity, reward_gap


def exact(table, delta=0, **options):
    return ab.Problem(table, eps=0, delta=delta, noise="none", assume="table", **options)


def started(name, problem):
    learner = registry.build(name, problem).learner
    learner.begin(np.random.default_rng(0))
    return learner


def wrong_answers(name, problem, runs):
    """Mark the runs that fail, one line per turn through the rows."""
    job = make_job(registry.build(name, problem), problem, seed=0, compile=False)
    out = run_job(job, runs)[0]
    return (~out.certified | ~out.good).reshape(-1, len(problem.good))


def assert_within_delta(wrong, problem):
    assert_rate_at_most(wrong.sum(), wrong.size, problem.delta)
    for row in wrong.T:
        assert_rate_at_most(row.sum(), row.size, problem.delta, comparisons=wrong.shape[1])


def tell(learner, arm, reward):
    learner.reserve(arm, 1)
    learner.observe(arm, reward, 1)
    return learner.verdict()


@pytest.mark.parametrize("minimize", [False, True])
def test_the_default_is_right_in_every_row_and_repeats_no_arm(minimize):
    cells = np.random.default_rng(0).integers(0, 3, (30, 8)) / 3
    problem = exact(ab.Table(cells), delta=0.05, minimize=minimize)
    most = query_complexity(problem.replace(delta=0)).exact
    for row, good in zip(cells, problem.good, strict=True):
        pulled = []
        verdict = ab.find(problem, pull=lambda a, r=row, seen=pulled: seen.append(a) or r[a])
        assert good[verdict.arm]
        assert len(set(pulled)) == len(pulled) <= most


def test_only_a_delta_above_the_default_is_spent():
    problem = exact(gallery.needle(k=20), delta=0.05)
    assert registry.build("decision-tree", problem).budget == 19
    assert registry.build("decision-tree,spend=0.05", problem).budget == 18
    loose = problem.replace(delta=0.25)
    assert registry.build("decision-tree,spend=0", loose).budget == 19
    prepared = registry.build("decision-tree", loose)
    assert prepared.budget == 14
    assert "`delta=0`" in prepared.notes[0]
    assert_within_delta(wrong_answers("decision-tree", loose, runs=2000), loose)


@pytest.mark.parametrize(
    ("reward", "verdict"),
    [
        (1 / 3, 1),
        (0.33, 1),
        (0.666, 2),
        (0.667, 2),
        (0.75 + 1e-12, 3),
        (1 / 7, 4),
        (0.3, MISFIT),
        (0.335, MISFIT),
        (0.751, MISFIT),
        (0.76, MISFIT),
        (0.51, MISFIT),  # Both 0.512 and 0.514 round to it.
        (-5.0, MISFIT),
    ],
)
def test_typed_decimals_match_and_other_rewards_misfit(reward, verdict):
    cells = np.column_stack([[1 / 3, 2 / 3, 0.75, 0.1429, 0.512, 0.514], np.eye(6)])
    learner = started("decision-tree", exact(ab.Table(cells)))
    assert tell(learner, 0, reward) == verdict
    if verdict != MISFIT:
        assert [row for row in range(6) if not learner.row_is_out(row)] == [verdict - 1]


def test_a_reward_that_was_not_asked_for_saves_its_pull():
    learner = started("decision-tree", exact(gallery.needle(k=3)))
    first = learner.select(None)[0]
    for other in {0, 1, 2} - {first}:
        tell(learner, other, float(other == (best := max({0, 1, 2} - {first}))))
    assert tell(learner, first, 0.0) == best


@pytest.mark.parametrize(("name", "noise"), [("decision-tree", "none"), ("snap", "gaussian:0.2")])
def test_settings_rebuild_without_solving(name, noise, monkeypatch):
    problem = exact(gallery.tree(depth=3), delta=0.3).replace(noise=noise)
    first = registry.build(name, problem)
    monkeypatch.setattr(solving, "shallowest_tree", None)
    again = registry.build(name, problem, json.loads(json.dumps(first.settings)))
    assert all(map(np.array_equal, vars(first.learner).values(), vars(again.learner).values()))


def test_a_certificate_runs_only_where_it_holds(tmp_path):
    problem = exact(gallery.needle(k=5), delta=Fraction(2, 5))
    strategy = query_complexity(problem).strategy
    assert ab.find(problem, pull=lambda arm: 0.0, learner=strategy).pulls == 2
    with pytest.raises(ab.InputError, match="above delta"):
        ab.find(problem.replace(delta=0.1), pull=float, learner=strategy)
    path, source = tmp_path / "trees.json", ["gallery:breadcrumbs", "--eps", "0"]
    path.write_text(json.dumps(run_json("measure", "queries", *source)))
    options = ["--noise", "none", "--runs", 8, "--learner", f"decision-tree,file={path}"]
    assert registry.build(options[-1], exact(gallery.breadcrumbs())).budget == 3
    assert "no branch" in refusal("simulate", "gallery:breadcrumbs,gap=1/2", "--eps", 0, *options)
    for text in [
        "{",
        "[1]",
        '{"trees": [{"chance": 1, "nodes": [{"pull": "node1", "then": {"0": 0}}]}]}',
    ]:
        path.write_text(text)
        assert "tree" in refusal("simulate", *source, *options)


@pytest.mark.parametrize("name", ["decision-tree", "snap"])
def test_a_tolerance_is_refused(name):
    noise = "none" if name == "decision-tree" else "gaussian:0.01"
    with pytest.raises(ab.InputError, match="tolerance"):
        registry.build(name, ab.Problem(np.eye(2), eps=0.5, noise=noise, tolerance=0.1))


@pytest.mark.parametrize("loudness", [0.999, 1.01, 5])
def test_snap_spends_delta_and_no_more(loudness):
    free = exact(gallery.breadcrumbs(depth=3, gap="1/100"))
    sd = loudness * reward_gap(free).noise_threshold(0.2)
    problem = free.replace(delta=0.2, noise=ab.Gaussian(sd))
    assert (registry.build("snap", problem).budget == 3) == (loudness < 1)
    assert (offer(problem) is not None) == (loudness < 1)
    assert_within_delta(wrong := wrong_answers("snap", problem, runs=4000), problem)
    if loudness != 1.01:  # Repeats come in whole numbers, so there it has slack.
        assert_rate_at_most((~wrong).sum(), wrong.size, 0.82)


def test_snap_can_share_delta_with_a_mixture():
    problem = ab.Problem(gallery.needle(k=5), eps=0, delta=0.3, noise="gaussian:0.22")
    assert registry.build("snap,spend=0.2", problem).budget == 3
    assert_within_delta(wrong_answers("snap,spend=0.2", problem, runs=4000), problem)


def test_snap_calls_a_far_reward_a_misfit():
    problem = ab.Problem(np.eye(2), eps=0, noise="gaussian:0.01")
    learner = started("snap", problem)
    assert tell(learner, learner.select(None)[0], problem.scale.inward(0.5)) == MISFIT


def test_snap_is_not_offered_in_ordinary_noise(monkeypatch):
    monkeypatch.setattr(solving, "shallowest_tree", None)
    cells = np.random.default_rng(0).random((400, 200))
    assert offer(ab.Problem(cells, eps=0.02, noise="gaussian:0.02")) is None
