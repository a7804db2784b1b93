import dataclasses

import matplotlib
import pytest
from pages import MEANS, NAMES, Read

import argbest as ab
from argbest import measures
from argbest.papers.claims.record import Record

PROBLEM = ab.Problem(ab.Table(MEANS, arms=NAMES), eps=0.1, delta=0, noise="none", assume="table")


def read(result, **options):
    return Read(ab.to_html(result, **options))


def test_a_page_depends_on_the_result_alone_and_leaves_matplotlib_as_it_was():
    gamma = measures.maximin_volume(PROBLEM)
    plain = ab.to_html(gamma)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = dict(matplotlib.rcParams)
        assert ab.to_html(gamma) == plain
        assert dict(matplotlib.rcParams) == before


def test_control_characters_are_spelled_out():
    problem = ab.Problem(["a\x1b[2J", "b\u202e\udc80"], eps=0.1, noise="none")
    html = ab.to_html(ab.find(problem, pull=lambda arm: float(arm[0] == "b")))
    html.encode("utf-8")
    assert r"choose b\u202e\udc80" in Read(html).conclusion
    assert r"a\x1b[2J" in Read(html).pictures["By option"]


def test_the_learner_praised_is_not_one_that_was_cut_off_or_wrong():
    result = ab.simulate(PROBLEM.replace(delta=0.05), runs=100)
    (sound,) = result.results
    cheap = {"mean_pulls": 1.0, "guarantee": "none", "good_rate": 0.5}
    rash = dataclasses.replace(sound, learner="rash", **cheap)
    cut = dataclasses.replace(sound, learner="cut", unfinished=50, **cheap)
    page = read(dataclasses.replace(result, results=[rash, cut, sound]))
    assert page.conclusion.startswith(f"The learner {sound.learner} found")
    assert "For rash, cut. No guarantee: nothing shows" in page.words


def test_a_horizon_gives_regret_curves():
    result = ab.simulate(PROBLEM, runs=8, horizon=20)
    page = read(result)
    assert f"lost {result.results[0].mean_regret:.3g} against" in page.conclusion
    assert "mean regret" in page.pictures["Regret"]


def test_a_failed_claim_comes_first_and_is_a_warning():
    good, bad = Record(), Record()
    good.check("It adds up.", True)
    bad.check("It does not.", False)
    bad.phases("Regions", ("$k$", "sd"), [1, 10], [1], [["<low>", "$high$"]], log="x")
    claims = [good.conclude("hw-a", "A."), bad.conclude("hw-b", "B.")]
    page = read(ab.Reproduction(claims, 0))
    assert page.conclusion == "Of 2 claims put to the test, 1 failed and 1 held."
    assert "Warning The experiment for hw-b did not bear it out." in page.words
    assert "FAILED It does not." in page.words
    assert {"$k$", "<low>", "$high$"} <= set(page.pictures["Regions"])


def test_a_study_that_ran_out_calls_no_arm_chosen(tmp_path):
    problem = ab.Problem(["a", "b"], eps=0.1, noise="gaussian")
    with ab.Study.create(tmp_path / "s.db", problem, budget=2, seed=0) as study:
        for reward in (1.0, 2.0):
            study.tell(study.ask(), reward)
        page = read(study.status())
    assert page.conclusion.startswith("Out of trials. Best guess")
    assert "best guess" in page.pictures["Averages and intervals"]
    assert "Proven" not in page.words


@pytest.mark.parametrize(
    ("measure", "options", "words"),
    [
        (measures.best_success, {"pulls": 1}, "With 1 pull, the best chance"),
        (measures.reward_gap, {}, "must detect is"),
        (measures.eluder_dimension, {}, "come as a surprise is"),
        (measures.least_regret, {"horizon": 1, "identify": True}, "promised is infinite."),
        (measures.decision_estimation_coefficient, {"radius": 1}, "of the hardest center."),
        (measures.dec_curve, {"radii": [0.1, 1], "center": "mean"}, "0.75 at radius 1."),
    ],
)
def test_other_measures_have_their_own_words(measure, options, words):
    assert words in read(measure(PROBLEM, **options)).conclusion


def test_good_arms_too_many_for_the_heat_map_are_listed():
    table = ab.Table([range(50)], arms=[f"arm {arm}" for arm in range(50)])
    problem = ab.Problem(table, eps=1, noise="none")
    cells = read(measures.maximin_volume(problem), problem=problem).within("td")
    assert cells == ["arm 48", "100%", "arm 49", "100%"]


def test_bounds_that_do_not_meet_are_not_called_exact():
    page = read(measures.maximin_volume(ab.Problem([1, 2], eps=0, noise="none", assume="linear")))
    assert page.conclusion.endswith("between 0.5 and 1.")
    assert "exact" not in page.words


def test_what_has_no_page_is_refused():
    with pytest.raises(ab.InputError, match="no page for a Problem"):
        ab.to_html(PROBLEM)


@pytest.mark.parametrize(
    ("question", "answer"), [({"top": 2}, [0, 1]), ({"control": 1}, [0]), ({"above": 2}, [0, 1])]
)
def test_other_questions_on_a_table_with_little_noise_have_pages(question, answer):
    table = ab.Table([[9, 5, 0], [0, 5, 9]])
    problem = ab.Problem(table, eps=0.1, noise="gaussian:0.01", assume="table", **question)
    verdict = ab.find(problem, lambda arm: table.means[0, arm], seed=0)
    assert verdict.answer == answer
    assert "Which options are good" in ab.to_html(ab.plan(problem, runs=5, seed=0))
