"""The search of a space of factors for its Pareto front, or for a target."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import argbest as ab
from argbest.core.objective import Objective
from argbest.learners.factors.coverage import Marginals, Region
from argbest.learners.factors.model import Warp
from argbest.learners.factors.stopping_rule import Evidence, risk
from argbest.workflows.simulate import usual_runs

GRID = {"x": [*range(8)], "y": [*range(6)]}
AIMS = ["speed:max:1", "waste:min:1"]
MIXTURE = dict.fromkeys(("water", "oil", "gum"), "0:1")
PRICE = "price=oil+4*gum:min:0.1"


def truth(arm):
    x, y = arm["x"], arm["y"]
    return {"speed": 1.3 * x - (y - 2) ** 2 / 2, "waste": x**2 / 5 + abs(y - 3)}


def viscosity(arm):
    return 100 * np.exp(arm["oil"] + 3 * arm["gum"])


def upward(arms):
    return np.array([[truth(arm)["speed"], -truth(arm)["waste"]] for arm in arms])


def is_right(answer, arms):
    leads = upward(arms)[:, None] - upward(answer)
    return (leads <= 1).all(axis=2).any(axis=1).all() and not (leads > 1).all(axis=2).any()


def grid(**options):
    return ab.Problem(ab.Factors(GRID), **{"objective": AIMS, "noise": "none"} | options)


@pytest.fixture
def study(tmp_path):
    with ab.Study.create(tmp_path / "front.db", grid(batch=6), seed=0) as found:
        yield found


def run(study, rounds, measure=truth):
    for _ in range(rounds):
        for trial in study.ask_batch():
            study.tell(trial, measure(trial.arm))


def test_the_chance_of_being_uncovered_is_that_of_drawn_outcomes():
    rng, listed = np.random.default_rng(0), 7
    aims = [*map(Objective.read, ("a:max:0.3", "b:min:0.2", "c:0.5:0.1"))]
    means, is_exact = rng.normal(size=(3, listed + 5)), np.arange(listed + 5) < listed
    sds, alike = 1.0 * ~is_exact, {"warp": Warp(), "unit": 1, "noise": 0}
    outcomes = [Marginals(m, is_exact, SimpleNamespace(means=m, sds=sds, **alike)) for m in means]
    region = Region(aims, outcomes, np.arange(listed))
    stated = region.chances(np.flatnonzero(~is_exact), 1.0, lambda z: ndtr(-z))
    drawn = rng.normal(means[:, listed:, None], 1, (3, 5, 40_000))
    passes = [
        aim.upward(own)[..., None] > aim.upward(known[:listed]) + aim.eps
        for aim, own, known in zip(aims, drawn, means, strict=True)
    ]
    found = np.any(passes, axis=0).all(axis=2).mean(axis=1)
    assert stated == pytest.approx(np.maximum(found, np.all(passes, 0).mean(1).max(1)), abs=0.012)


@pytest.mark.parametrize("side", [1, -1])
def test_a_warp_of_either_side_can_be_undone(side):
    warp, values = Warp(1.0, 2.0, side), np.linspace(-9, 9, 7)
    assert warp.inverse(warp(values)) == pytest.approx(values)
    assert np.ptp(warp(values)) < np.ptp(values)


def test_exact_trials_settle_a_short_front_without_trying_everything():
    verdict = ab.find(problem := grid(delta=0.1, batch=4), truth, seed=0)
    assert (verdict.state, verdict.guarantee) == ("certified", "modelled")
    assert verdict.chance_good >= 0.9
    assert is_right(verdict.answer, problem.arms)
    assert verdict.pulls < len(problem.arms)
    pairs = itertools.combinations(upward(verdict.answer), 2)
    assert min(np.abs(one - other).max() for one, other in pairs) > 1


def test_noisy_trials_give_a_low_chance_early_and_a_right_verdict_later():
    rng, problem = np.random.default_rng(0), grid(noise="gaussian:0.15", batch=12, delta=0.2)

    def measure(arm):
        return {name: rng.normal(mean, 0.15) for name, mean in truth(arm).items()}

    early, late = (ab.find(problem, measure, seed=0, max_pulls=most) for most in (12, 240))
    assert early.state == "exhausted"
    assert early.chance_good < 0.5
    assert (late.state, late.guarantee) == ("certified", "modelled")
    assert is_right(late.answer, problem.arms)


def test_a_few_rivals_among_many_levels_leave_a_front_in_doubt():
    # As on a measured space, whose front then still lacked a lone arm.
    seen = Evidence(3.3, 0.03, 248, 0.31, 0.5, (0.4, 146), 1.0, factors=10, arms=972, listed=2)
    assert risk(seen, grid()) > 0.15


def test_a_target_on_a_range_is_settled_once_it_is_hit():
    problem = ab.Problem(
        ab.Factors({"oil": "0:1", "gum": "0:1"}), objective="v:700:5", noise="none"
    )
    verdict = ab.find(problem, viscosity, seed=0, max_pulls=40)
    assert (verdict.state, verdict.chance_good) == ("certified", 1)
    assert abs(viscosity(verdict.arm) - 700) <= 5


def test_the_cheapest_mixture_within_a_band_meets_it():
    rng, band = np.random.default_rng(0), ["water+oil+gum=1", "v>=400+-20", "v<=450+-20"]
    problem = ab.Problem(
        ab.Factors(MIXTURE), objective=PRICE, limit=band, noise="gaussian:8", batch=6
    )
    verdict = ab.find(problem, lambda arm: rng.normal(viscosity(arm), 8), seed=0, max_pulls=36)
    (arm,), cheapest = verdict.answer, 1 + 3 * (np.log(4) - 1) / 2
    assert 380 <= viscosity(arm) <= 470
    assert arm["oil"] + 4 * arm["gum"] <= cheapest + 0.1


def test_a_report_marks_the_mixtures_that_miss_a_limit_on_the_only_measured_outcome(tmp_path):
    limits = ["water+oil+gum=1", "v>=400+-20"]
    problem = ab.Problem(ab.Factors(MIXTURE), objective=PRICE, limit=limits, noise="none", batch=8)
    with ab.Study.create(tmp_path / "mixture.db", problem, seed=0) as mixture:
        run(mixture, 1, viscosity)
        assert "misses a limit" in ab.to_html(mixture.status())


def test_the_units_of_each_outcome_change_no_trial():
    def tried(objective, measure):
        arms = []
        problem = grid(objective=objective, batch=4)
        ab.find(
            problem, lambda arm: arms.append(arm) or measure(**truth(arm)), seed=0, max_pulls=20
        )
        return arms

    plain = tried(AIMS, lambda **outcomes: outcomes)
    asked = ["speed:min:8", "waste:min:0.25"]
    assert plain == tried(asked, lambda speed, waste: {"speed": 64 - 8 * speed, "waste": waste / 4})


def test_a_late_outcome_keeps_its_arm_off_the_front_and_is_not_asked_for_again(study):
    run(study, 2)
    late = study.ask()
    study.tell(late, {"speed": 12.0})
    assert late.arm not in study.status().answer
    assert late.arm not in [trial.arm for trial in study.ask_batch()]
    study.tell(late, {"waste": 3.0})
    assert late.arm in study.status().answer


def test_no_verdict_passes_over_an_arm_whose_outcome_is_lacking():
    fastest = {"x": 7, "y": 2}

    def measure(arm):
        return {"speed": 20.0, "waste": None} if arm == fastest else truth(arm)

    verdict = ab.find(grid(batch=8), measure, seed=0, max_pulls=72)
    assert verdict.state != "certified"
    assert [note for note in verdict.warnings if "no waste for" in note and "of 7 / 2." in note]


def test_failed_settings_are_left_off_the_front():
    problem, failed = grid(batch=4), dict.fromkeys(("speed", "waste"), np.nan)
    verdict = ab.find(problem, lambda arm: truth(arm) if arm["x"] > 1 else failed, seed=0)
    assert verdict.state == "certified"
    assert all(arm["x"] > 1 for arm in verdict.answer)
    assert is_right(verdict.answer, [arm for arm in problem.arms if arm["x"] > 1])


def test_each_outcome_is_predicted_and_drawn(study):
    run(study, 3)
    status = study.status()
    untried = next(line.arm for line in status.arms[20:] if not line.trials)
    (found,) = study.predict([untried]).predicted
    for name, own in {"speed": found, "waste": found["outcomes"]["waste"]}.items():
        assert own["interval"][0] < truth(untried)[name] < own["interval"][1]
        assert name in ab.plots.effects(status, outcome=name).axes[0].get_xlabel()
        assert f"What each factor does to {name}" in str(status)
    for line in (line for line in status.arms if line.trials):
        estimates = {name: own["estimate"] for name, own in line.outcomes.items()}
        assert estimates == pytest.approx(truth(line.arm))


def test_a_choice_from_the_front_claims_nothing_of_untried_options(study):
    run(study, 2)
    choice = study.status().best_for("waste<=100")
    assert choice.within is None
    assert choice.statement.endswith("That is the best of the options tried.")


def test_a_finished_design_gives_its_front_whichever_column_is_the_value():
    arms = ab.Factors(GRID).arms
    lines = pd.DataFrame(dict(arm) | truth(arm) for arm in arms)
    for value in (None, "waste"):
        table = ab.read_table(lines, factors="x,y", value=value, objective=AIMS)
        status = ab.analyze(table, objective=AIMS, noise="none")
        assert is_right(status.answer, arms)
        assert (status.guarantee, status.chance_good) == ("none", None)


def test_a_simulation_counts_the_trials_until_the_front_is_covered():
    lines = pd.DataFrame(dict(arm) | truth(arm) for arm in ab.Factors(GRID).arms)
    table = ab.read_table(lines, factors="x,y", objective=AIMS)
    found = ab.simulate(ab.Problem(table, objective=AIMS, noise="none", batch=4), runs=2, seed=0)
    (summary,) = found.results
    assert 4 <= summary.mean_first_good < summary.mean_pulls
    assert usual_runs(grid()) == 20


def test_the_names_of_close_points_on_a_front_are_drawn_apart():
    means = {"a": (1, 1), "b": (1.1, 1.1), "c": (1.2, 1.2), "poor": (-50, 50)}
    problem = ab.Problem([*means], objective=["speed:max:0.01", "waste:min:0.01"], noise="none")
    verdict = ab.find(problem, lambda arm: dict(zip(("speed", "waste"), means[arm], strict=True)))
    names = [text for text in ab.plots.pareto_front(verdict).axes[0].texts if text.get_text()]
    assert [name.get_text() for name in names] == ["c", "b", "a"]
    assert np.diff([name.get_position()[1] for name in names]).max() < -0.04
