"""Forged certificates fail, known families keep their formulas, and bad input is refused."""

import ast
import copy
import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from commands import refusal, run, run_json

import argbest as ab
from argbest import gallery, measures
from argbest.measures import checks


def exact(table, eps=0, delta=0):
    return ab.Problem(table, eps=eps, delta=delta, noise="none")


def through_json(result):
    return json.loads(json.dumps(result.to_dict()))["certificate"]


def test_the_checkers_import_no_solver():
    nodes = ast.walk(ast.parse(Path(checks.__file__).read_text()))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    ours = {module for module in modules if module.startswith("argbest")}
    assert ours == {"argbest.errors", "argbest.exact", "argbest.core.problem"}


def test_forged_trees_and_adversaries_fail():
    problem = exact(gallery.tree(depth=4))
    honest = through_json(measures.query_complexity(problem))
    assert checks.confirms_pulls(problem, honest, 4, 4)
    assert not checks.confirms_pulls(problem, honest, 5, 5)
    assert not checks.confirms_pulls(problem, honest, 3, 3)
    assert not checks.confirms_pulls(problem, honest, 4, 4, adaptive=False)
    assert not checks.confirms_pulls(problem.replace(delta=0.3), honest, 4, 4)
    for forge in [
        lambda c: c["trees"][0]["nodes"][-1].update(answer="node1"),
        lambda c: c["trees"][0]["nodes"][0]["then"].popitem(),
        lambda c: c["trees"][0].update(chance="2"),
        lambda c: c["adversary"][-1].update(scenarios=["leaf1", "leaf2", "leaf3", "leaf4"]),
        lambda c: c["adversary"][0].update(pulls=9),
        lambda c: c.update(adversary=c["adversary"][-1:]),
    ]:
        forge(forged := copy.deepcopy(honest))
        assert not checks.confirms_pulls(problem, forged, 4, 4)


def test_forged_chances_fail():
    problem, value = exact(gallery.needle(k=5)), Fraction(3, 5)
    honest = through_json(measures.best_success(problem, pulls=2))
    assert checks.confirms_success(problem, honest, value, value)
    assert not checks.confirms_success(problem, honest, value + Fraction(1, 10**20), 1)
    assert not checks.confirms_success(problem, honest, 0, value - Fraction(1, 10**20))
    for change in [{"pulls": 1}, {"pulls": 3}, {"scenarios": {"arm1": "1/2"}}]:
        assert not checks.confirms_success(problem, honest | change, value, value)


def test_a_wider_gap_that_takes_more_pulls_is_not_confirmed():
    problem = exact(table := gallery.informative(k=4))
    honest = through_json(measures.reward_gap(problem))
    without_hint = exact(
        ab.Table(table.means[:, 1:], arms=table.arms[1:], scenarios=table.scenarios)
    )
    slower = through_json(measures.reward_gap(without_hint))
    assert checks.confirms_gap(problem, honest, Fraction(1, 16))
    assert checks.confirms_gap(without_hint, slower, Fraction(1, 2))
    assert not checks.confirms_gap(problem, slower, Fraction(1, 2))


def test_forged_gaps_witnesses_and_policies_fail():
    problem = exact(gallery.breadcrumbs(depth=2))
    gap = through_json(measures.reward_gap(problem))
    assert checks.confirms_gap(problem, gap, Fraction(3, 4))
    assert not checks.confirms_gap(problem, gap, Fraction(4, 5))
    eluder = through_json(measures.eluder_dimension(problem))
    steps = eluder["witness"]
    assert checks.confirms_eluder(problem, eluder, len(steps))
    assert not checks.confirms_eluder(problem, eluder | {"witness": steps * 2}, len(steps))
    assert not checks.confirms_eluder(problem.replace(eps=1), eluder, len(steps))
    regret = through_json(measures.least_regret(problem, horizon=4))
    assert checks.confirms_regret(problem, regret, 1)
    assert not checks.confirms_regret(problem, regret, Fraction(99, 100))
    assert not checks.confirms_regret(problem, regret | {"identify": True}, 1)


@pytest.mark.parametrize(
    ("table", "delta", "non_adaptive", "pulls"),
    [
        (gallery.tree(depth=5, bucket=3), 0, False, 5 + 2),
        (gallery.tree(depth=5), 0, True, 2**4),
        (gallery.breadcrumbs(depth=6), 0.05, False, 6),
        (gallery.needle(k=300), 0, False, 299),
        (gallery.needle(k=40), 0.1, False, 35),
    ],
)
def test_families_follow_their_formulas(table, delta, non_adaptive, pulls):
    queries = measures.query_complexity(exact(table, delta=delta), non_adaptive=non_adaptive)
    assert queries.exact == pulls


def test_rounding_alone_tells_no_scenarios_apart():
    problem = exact(
        ab.Table([[0.1 + 0.2, 1, 0, 0], [0.3, 0, 1, 0], [0.6, 0, 0, 1], [0.6, 1, 0, 0]])
    )
    assert measures.query_complexity(problem).check(problem)
    assert measures.query_complexity(exact(ab.Table([[0.1 + 0.2, 1, 0], [0.3, 0, 1]]))).exact == 1
    table = ab.Table(np.column_stack([[0.1 + 0.2, 0.3, 0.6], np.eye(3)]))
    assert measures.query_complexity(exact(table)).exact == 2


def test_with_no_time_every_measure_gives_a_checked_interval():
    cells = np.random.default_rng(0).random((40, 14)) < 0.2
    problem = exact(ab.Table(cells + 2 * np.eye(14)[np.arange(40) % 14]), delta=0.1)
    for measure, options in [
        (measures.query_complexity, {}),
        (measures.query_complexity, {"non_adaptive": True}),
        (measures.best_success, {"pulls": 2}),
        (measures.reward_gap, {}),
        (measures.eluder_dimension, {}),
        (measures.least_regret, {"horizon": 9}),
    ]:
        result = measure(problem, time_limit=1e-9, **options)
        assert result.lower < result.upper
        assert result.check(problem)


def test_a_table_too_large_to_search_still_gets_a_tree():
    cells = np.random.default_rng(0).integers(0, 6, (11_000, 6))
    queries = measures.query_complexity(exact(ab.Table(cells)))
    assert 1 <= queries.lower <= queries.upper == queries.strategy.pulls <= 6


def test_long_decimals_are_rounded_so_that_the_witness_still_holds():
    problem = exact(ab.Table(np.random.default_rng(0).random((200, 3))), eps=0.01)
    eluder = measures.eluder_dimension(problem)
    assert eluder.exact == 3
    assert eluder.check(problem)


def test_names_stay_text_in_dot_and_in_the_terminal():
    table = ab.Table(np.eye(2), arms=['a"];x\\', "b\x1b[2J&"])
    strategy = measures.query_complexity(exact(table)).strategy
    assert 'a\\"];x\\\\"' in strategy.to_dot()
    assert "\x1b" not in strategy.to_dot() + str(strategy)
    assert measures.Strategy.from_dict(strategy.to_dict(), table) == strategy


def test_command_line():
    source = ["gallery:breadcrumbs,depth=3", "--eps", "0"]
    assert run_json("measure", "queries", *source, "--delta", "1/2")["value"] == 2
    assert run_json("measure", "regret", *source, "--horizon", 2, "--identify")["value"] == "inf"
    assert "pull node" in run("measure", "gap", *source).out
    assert "--tolerance" in refusal("measure", "queries", *source, "--tolerance", "0.1")
    assert "--assume table" in refusal("measure", "eluder", *source, "--assume", "nothing")
    assert "above 0" in refusal("measure", "gap", *source, "--time-limit", "0")
    assert "at least 0" in refusal("measure", "success", *source, "--pulls", "-1")
    assert "unknown size" in refusal("measure", "queries", *source, "--noise", "gaussian")
    assert "exact" in refusal("measure", "regret", *source, "--horizon", 2, "--noise", "bernoulli")


def test_a_bare_table_is_refused():
    for measure in (measures.query_complexity, measures.eluder_dimension, measures.dec_curve):
        with pytest.raises(ab.InputError, match="takes a Problem, not a Table"):
            measure(gallery.needle())


def test_the_noise_threshold_on_two_scenarios_is_the_normal_quantile():
    gap = measures.reward_gap(exact(gallery.needle(k=2)))
    assert gap.noise_threshold(0.01) == pytest.approx(0.5 / 2.3263479)
    assert gap.noise_threshold(0.01, closed_form=True) == pytest.approx((8 * math.log(200)) ** -0.5)
    with pytest.raises(ab.InputError, match="above 0"):
        gap.noise_threshold(0)


def test_a_certificate_for_another_table_or_with_a_part_missing_is_false():
    problem = ab.Problem(ab.gallery.needle(k=4), eps=0, delta=0, noise="none")
    queries = ab.measures.query_complexity(problem)
    assert not queries.check(problem.replace(source=ab.gallery.tree(depth=2)))
    assert not checks.confirms_pulls(problem, {}, 3, 3)
