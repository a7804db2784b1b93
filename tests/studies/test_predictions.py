"""What a model of the factors has learned: predictions, effects, plots, and finished designs."""

import itertools
import re

import numpy as np
import pytest
from commands import refusal, run, run_json

import argbest as ab
from argbest.core.question import Answer
from argbest.engine.verdict import how_sure

RANGES = {"temp": "20:100", "time": "1:9", "base": ["a", "b", "c"]}
LEVELS = {"temp": range(20, 101, 10), "time": range(1, 10), "base": ["a", "b", "c"]}


def hill(arm):
    far = (arm["temp"] - 70) / 30, (arm["time"] - 4 + (arm["temp"] - 70) / 20) / 4
    return 90 * np.exp(-(far[0] ** 2 + far[1] ** 2) / 2) - 6 * "abc".index(arm.get("base", "a"))


def searched(path, factors=RANGES, rounds=3, seed=0, truth=hill, budget=None, **options):
    problem = ab.Problem(ab.Factors(factors), **{"eps": 2, "noise": "gaussian"} | options)
    study, rng = (
        ab.Study.create(path, problem, seed=seed, budget=budget),
        np.random.default_rng(seed),
    )
    for _ in range(rounds):
        study.tell_batch([(t, truth(t.arm) + rng.normal(0, 2)) for t in study.ask_batch(8)])
    return study


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    searched(path := tmp_path_factory.mktemp("learned") / "s.db", rounds=4).close()
    return path


def words(text):
    return " ".join(str(text).split())


def holds(interval, value):
    return interval[0] <= value <= interval[1]


def analyzed(runs, **options):
    factors = [name for name in runs[0] if name not in ("yield", "purity")]
    columns = {name: [line[name] for line in runs] for name in runs[0]}
    outcomes = ["purity"] * ("purity" in columns) or None
    table = ab.read_table(columns, factors=factors, value="yield", outcomes=outcomes)
    return ab.analyze(table, **options)


def composite(seed=0):
    """A central composite design with five centre points."""
    rng, star = np.random.default_rng(seed), [(-1.41, 0), (1.41, 0), (0, -1.41), (0, 1.41)]
    coded = [*itertools.product([-1, 1], repeat=2), *star, *[(0, 0)] * 5]
    runs = [{"temp": round(60 + 25 * a, 1), "time": round(5 + 2.5 * b, 1)} for a, b in coded]
    return [line | {"yield": round(hill(line) + rng.normal(), 1)} for line in runs]


def test_every_front_end_says_what_to_do_how_sure_and_what_it_assumes(path, tmp_path):
    status = ab.Study(path).status()
    todo, said, assumed = re.split(" How sure: | Assuming: ", words(status))
    named = "temp={temp:g}, time={time:g}, base={base}".format(**status.best)
    assert todo == "Go on: run another round."
    assert (sure := status.how_sure) == run_json("status", path)["how_sure"]
    assert said.startswith(f"Leading so far: {named}. {sure} The verdict will be modelled")
    assert sure.startswith(f"About {round(20 * status.chance_good) * 5}% likely to be within 2 of")
    assert status.within <= float(sure.split("it is within ")[1].split()[0]) < 1.1 * status.within
    assert "bell-shaped errors" in assumed
    assert sure in words(status.briefly())
    assert run("status", path, "--html", page := tmp_path / "s.html").status == 0
    titles = ("Response curves", "Contours", "Cross-validation", "Every setting tried")
    assert all(text in page.read_text() for text in (sure, named.replace("=", " "), *titles))


def test_a_high_chance_is_not_shown_beside_a_bound_that_contradicts_it():
    problem, answer = (
        ab.Problem(ab.Factors(RANGES), eps=2, noise="gaussian"),
        Answer("running", (0,)),
    )
    assert "within 4.9" in how_sure(problem, answer, 0.9, 4.9, 8)
    assert "within 4.9" not in how_sure(problem, answer, 0.94, 4.9, 8)
    assert "within 1.5" in how_sure(problem, answer, 0.99, 1.5, None)


def test_a_round_is_listed_under_its_factors_names(tmp_path):
    asked = searched(tmp_path / "s.db", rounds=0).ask_round(2)
    assert words(asked).startswith("id temp / time / base 1 ")


def test_a_spent_budget_leaves_the_chance_and_the_trials_that_would_settle_it(tmp_path):
    status = searched(tmp_path / "s.db", LEVELS, 4, budget=32, delta=0.1).status()
    assert status.state == "exhausted"
    assert f"Roughly {float(f'{status.remaining:.2g}'):g} more trials would" in status.how_sure
    assert "calibrated on public" in status.statement
    assert "raise the budget" in status.statement


@pytest.mark.parametrize(("factors", "sign"), [(RANGES, 1), (LEVELS, -1)])
def test_predictions_agree_with_the_leader_and_the_estimates_beside_them(tmp_path, factors, sign):
    def skewed(arm):
        return sign * (hill(arm) / 4 - 2000 / (hill(arm) + 15))

    for seed in range(2):
        study = searched(tmp_path / f"{seed}.db", factors, 3, seed, skewed, minimize=sign < 0)
        status = study.status()
        tried = [arm for arm in status.arms if arm.trials]
        found = study.predict([arm.arm for arm in tried]).predicted
        assert [x["estimate"] for x in found] == pytest.approx([x.model_estimate for x in tried])
        assert max(found, key=lambda each: sign * each["estimate"])["arm"] == status.best
        again = study.predict(status.predicted[0]["arm"]).predicted[0]
        assert again["interval"] == pytest.approx(status.predicted[0]["interval"])


def test_disasters_among_the_results_leave_the_leader_with_the_best_estimate():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        cells = rng.integers(4, size=(30, 2)).tolist()
        runs = [{"x": f"x{x}", "y": f"y{y}", "yield": rng.normal(-99 * (x == y))} for x, y in cells]
        status = analyzed(runs, noise="gaussian:1")
        tried = [arm for arm in status.arms if arm.trials]
        assert max(tried, key=lambda arm: arm.model_estimate).arm == status.best


@pytest.mark.parametrize("factors", [RANGES, LEVELS])
def test_intervals_and_error_bars_hold_an_unseen_truth_about_as_often_as_stated(tmp_path, factors):
    space, shares = ab.Factors(factors), []
    arms = [*map(space.arm_at, space.sample(np.random.default_rng(1), 1500))]
    for seed in range(8):
        rng = np.random.default_rng([seed, 1])
        rates, phases = rng.normal(0, [1 / 30, 1 / 3, 0.4], (12, 3)), rng.uniform(0, 7, 12)

        def truth(arm, rates=rates, phases=phases):
            place = arm["temp"], arm["time"], "abc".index(arm["base"])
            return 8 * np.cos(rates @ place + phases).sum()

        study = searched(tmp_path / f"{seed}.db", factors, 2, seed, truth, delta=0.2)
        means, found = np.array([*map(truth, arms)]), study.predict(arms[:100]).predicted
        (base,) = (each for each in study.status().factors if each["name"] == "base")
        effects = [means[[a["base"] == x for a in arms]].mean() - means.mean() for x in "abc"]
        checks = (
            map(holds, (each["interval"] for each in found), means),
            map(holds, (each["trial_interval"] for each in found), rng.normal(means, 2)),
            map(holds, (level["interval"] for level in base["levels"]), effects),
        )
        shares.append([np.mean(list(check)) for check in checks])
    assert np.mean(shares, axis=0) == pytest.approx([0.8] * 3, abs=0.15)


def test_a_replicated_factorial_has_the_effects_and_error_bars_of_the_textbook():
    rng, cells = np.random.default_rng(0), [*itertools.product([-1, 1], repeat=3)] * 4
    runs = [dict(zip("abc", x, strict=True)) | {"yield": 5 * x[0] + rng.normal()} for x in cells]
    first, *idle = analyzed(runs, noise="gaussian:1").factors
    low, high = first["levels"][1]["interval"]
    assert (first["name"], first["importance"] > 0.95) == ("a", True)
    assert (low + high) / 2 == pytest.approx(np.mean([x["a"] * x["yield"] for x in runs]), abs=0.1)
    assert 1.6 < (high - low) / 2 * 32**0.5 < 3.2
    assert all(holds(level["interval"], 0) for factor in idle for level in factor["levels"])


def test_cross_validation_trusts_a_smooth_surface_and_not_pure_noise(path):
    assert "predicts well" in ab.Study(path).status().cross_validation["statement"]
    said = []
    for seed in range(10):
        lines = np.random.default_rng(seed).random((24, 4)).round(3)
        status = analyzed([dict(zip(["x", "y", "z", "yield"], x, strict=True)) for x in lines])
        said.append(status.cross_validation["statement"])
    assert sum(each.startswith("Do not rely") for each in said) >= 9


def test_each_outcome_is_predicted_in_its_own_units_and_within_its_bounds(tmp_path):
    noise = {"reward": "bounded:0:100", "haze": "gaussian:0.01"}
    problem = ab.Problem(ab.Factors({"x": "0:10"}), eps=1, noise=noise, limit="haze<=3")
    study, xs = ab.Study.create(tmp_path / "s.db", problem), range(11)
    study.add_earlier([({"x": x}, 10 * x) for x in xs], outcomes=[{"haze": 1 + x / 2} for x in xs])
    middle, end = study.predict(["x=4.5", "x=10"]).predicted
    assert middle["estimate"] == pytest.approx(45, abs=2)
    assert holds(middle["outcomes"]["haze"]["interval"], 3.25)
    assert np.ptp(middle["outcomes"]["haze"]["interval"]) < 0.3
    assert end["trial_interval"][1] == 100
    curve = ab.plots.response_curves(study.status(), outcome="haze").axes[0].lines[0]
    assert curve.get_ydata() == pytest.approx(1 + curve.get_xdata() / 2, abs=0.1)


def test_a_run_of_successes_is_not_taken_for_certain_success():
    status = analyzed([{"n": n, "yield": int(n != 4)} for n in range(9)])
    assert all(each["interval"][0] < 0.7 for each in status.predicted)


def test_the_command_predicts_named_settings_and_a_files_lines_in_order(path, tmp_path):
    (file := tmp_path / "x.csv").write_text(
        "note;base;time;temp\nx;a;4,5;70\ny;c;1;20\nz;a;4,5;70\n"
    )
    found = run_json("predict", path, "--arm", "temp=70,time=4.5,base=a", "--file", file)
    first, second, poor, last = found["predicted"]
    assert first == second == last
    assert (first["arm"], poor["arm"]) == ("70 / 4.5 / a", "20 / 1 / c")
    assert holds(first["interval"], hill({"temp": 70, "time": 4.5}))
    assert run("predict", path, "--file", file, "--html", tmp_path / "p.html").status == 0


def test_what_cannot_be_predicted_is_refused_by_name(path, tmp_path):
    (file := tmp_path / "x.csv").write_text("base,time,temp\na,4,70\nz,4,70\n")
    assert "Line 3 of" in refusal("predict", path, "--file", file)
    assert "lacks time" in refusal("predict", path, "--arm", "temp=70,base=a")
    assert "factor 'bsae'" in refusal("predict", path, "--arm", "temp=70,time=4,bsae=a")
    assert "--arm or --file" in refusal("predict", path)
    with pytest.raises(ab.InputError, match="needs 3 results"):
        searched(tmp_path / "new.db", rounds=0).predict("70 / 4 / a")
    with pytest.raises(ab.InputError, match="model of factors"):
        ab.Study.create(tmp_path / "p.db", ab.Problem(["a", "b"], eps=1, noise="none")).predict("a")


def test_curves_and_contours_show_the_predictions_and_only_allowed_settings(tmp_path):
    space = ab.Factors({"temp": "20:100", "time": "1:9"}, exclude=[{"temp": "85:"}])
    study = ab.Study.create(tmp_path / "s.db", ab.Problem(space, eps=1, noise="none"), seed=0)
    study.tell_batch([(trial, hill(trial.arm)) for trial in study.ask_batch(16)])
    status = study.status()
    (ax,) = (x for x in ab.plots.response_curves(status).axes if x.get_xlabel() == "temp")
    temps, heights = ax.lines[0].get_data()
    assert (np.isnan(heights) == (temps >= 85)).all()
    (third,) = study.predict({"temp": temps[2], "time": status.best["time"]}).predicted
    assert heights[2] == pytest.approx(third["estimate"])
    filled = ab.plots.contour(status, "time", "temp").axes[0].collections[0]
    assert 80 < max(y for each in filled.get_paths() for _, y in each.vertices) < 85
    with pytest.raises(ab.InputError, match="two different factors"):
        ab.plots.contour(status, "time", "time")


def test_a_status_keeps_its_model_while_the_study_goes_on(tmp_path):
    status = (study := searched(tmp_path / "s.db", LEVELS, 2)).status()
    before = str(status)
    study.tell_batch([(trial, 500) for trial in study.ask_batch(1)])
    study.status()
    assert str(status) == before


def test_a_central_composite_gives_a_better_setting_between_its_runs_and_no_guarantee():
    status = analyzed(runs := composite())
    assert (status.state, status.guarantee, status.told) == ("stopped", "none", 13)
    assert (status.chance_good, status.within, status.remaining) == (None, None, None)
    assert dict(status.best) == {"temp": 60, "time": 5}
    assert hill(status.predicted[0]["arm"]) > hill(status.best) + 3
    assert "try that next" in status.headline()
    assert analyzed(runs[::-1]).to_dict() == status.to_dict()


def test_a_design_keeps_counts_whole_and_suggests_what_a_fraction_left_out():
    cells = [x for x in itertools.product([0, 1], repeat=4) if sum(x) % 2]
    runs = [dict(zip("abcd", x, strict=True)) | {"yield": 10 * sum(x)} for x in cells]
    assert analyzed(runs).predicted[0]["arm"] == dict.fromkeys("abcd", 1)
    counts = analyzed([{"n": n, "yield": -((n - 5.2) ** 2)} for n in (2, 4, 6, 8)])
    assert {each["arm"]["n"] for each in counts.predicted} == set(range(2, 9))


def test_a_designs_best_settings_meet_its_limits():
    runs = [line | {"purity": 120 - line["temp"] / 2} for line in composite()]
    status = analyzed(runs, limit=["purity>=92", "time<=6"])
    assert all(x["arm"]["temp"] < 58 and x["arm"]["time"] <= 6 for x in status.predicted)
    assert "misses a limit" in words(status).partition(" answer ")[2]


def test_a_design_reports_what_it_left_out_and_starts_a_study_with_the_same_model(tmp_path):
    lines = ["{temp},{time},{yield},x".format(**line) for line in composite()]
    (file := tmp_path / "d.csv").write_text("\n".join(["temp,time,y,by", *lines, "50,4,,x"]))
    given = "analyze", file, "--factors", "temp,time", "--value", "y", "--eps", 2
    found = run_json(*given, "--start", path := tmp_path / "s.db")
    assert found["left_out"] == ["Lines with no result: 1.", "Columns not used: by."]
    best = found["predicted"][0]
    (again,) = run_json("predict", path, "--arm", best["arm"])["predicted"]
    assert again["interval"] == pytest.approx(best["interval"])
    assert run_json("status", path)["chance_good"] is None
    assert "--arm" in refusal(*given, "--assume", "nothing")


def test_a_design_counts_failed_runs_and_allows_for_its_blocks(tmp_path):
    rng, lines = np.random.default_rng(0), ["x,day,y", "6,mon,failed", "6,tue,failed"]
    for x, day in [*itertools.product((1, 2, 4), ("mon", "tue")), (3, "mon"), (5, "tue")]:
        lines.append(f"{x},{day},{20 - (x - 3) ** 2 + 8 * (day == 'tue') + rng.normal(0, 0.1)}")
    (file := tmp_path / "d.csv").write_text("\n".join(lines))
    given = "--factors", "x", "--value", "y", "--block", "day", "--start", tmp_path / "s.db"
    found = run_json("analyze", file, *given)
    assert (found["told"], found["failed"], found["best"]) == (10, 2, "3")
    assert found["predicted"][-1]["arm"] == "6"
    assert run_json("status", tmp_path / "s.db")["predicted"] == found["predicted"]


def test_a_mixture_design_is_seen_to_be_one_and_its_curves_keep_the_total():
    lattice = [(1, 0, 0), (0.5, 0.5, 0), (0.333, 0.333, 0.333), (0.667, 0.167, 0.167)]
    blends = sorted({blend for each in lattice for blend in itertools.permutations(each)})
    runs = [{"a": a, "b": b, "c": c, "yield": 5 * a + 2 * c + 20 * a * b} for a, b, c in blends]
    status = analyzed(runs, noise="none")
    assert "Every run has a+b+c=1" in status.statement
    assert all(sum(x["arm"].values()) == pytest.approx(1, abs=0.002) for x in status.predicted)
    (ax,) = (x for x in ab.plots.response_curves(status).axes if x.get_xlabel() == "c")
    assert not np.isnan(heights := ax.lines[0].get_ydata()).any()
    assert heights[-1] == pytest.approx(2, abs=0.1)


def test_large_numbers_that_vary_little_are_no_mixture():
    runs = [{"a": a, "b": b, "yield": a + b} for a in (998, 1002) for b in (998, 1002)]
    assert "Every run has" not in analyzed(runs).statement


def test_two_parts_of_one_total_are_not_mapped_against_each_other():
    runs = [{"a": a, "b": 10 - a, "t": t, "yield": a * t} for a in (0, 2.5, 9) for t in (5, 5.5, 6)]
    ax = ab.plots.contour(analyzed(runs)).axes[0]
    assert (ax.get_xlabel() in "ab", ax.get_ylabel()) == (True, "t")


def test_a_conditional_factor_has_its_effects_where_it_exists(tmp_path):
    space = ab.Factors({"kind": ["a", "b"], "n": [1, 2, 3]}, only_if="n:kind=b")
    study = ab.Study.create(tmp_path / "s.db", ab.Problem(space, eps=1, noise="none"))
    study.add_earlier([(arm, arm.get("n", 50)) for arm in space.arms])
    status = study.status()
    assert [level["effect"] for level in status.factors[1]["levels"]] == pytest.approx([-1, 0, 1])
    assert [ax.get_xlabel() for ax in ab.plots.response_curves(status).axes] == ["kind"]
