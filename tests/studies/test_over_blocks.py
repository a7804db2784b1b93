"""Studies about a fixed set of blocks, with known scores and costs."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import refusal, run, run_json
from rates import assert_rate_at_most
from study_cases import finish

from argbest import InputError, Problem, Study, to_html
from argbest.learners.blocks import search

STORED = Path(__file__).parent / "stored"
RNG = np.random.default_rng(0)
SCORES = pd.DataFrame(
    (RNG.logistic(size=(40, 4)) < np.array([1.5, 1, -1, -3]) + RNG.normal(0, 2, (40, 1))).astype(
        int
    ),
    pd.Index([f"q{number}" for number in range(40)], name="question"),
    list("abcd"),
)
OVER = ["--over", "blocks", "--noise", "bernoulli", "--eps", "0"]


def score(trial):
    return int(SCORES.at[trial.block, trial.arm])


def over(**options):
    stated = {"blocks": SCORES.index, "eps": 0, "noise": "bernoulli", "over": "blocks"}
    return Problem(list("abcd"), **stated | options)


def cells_of(study):
    return [(line["arm"], line["block"]) for line in study.trials() if line["reward"] is not None]


def test_a_study_certifies_and_gives_the_exact_score_of_an_arm_scored_in_full(where):
    study = Study.create(where, over(), seed=0)
    status = finish(study, score)
    assert (status.state, status.best, status.guarantee) == (
        "certified",
        SCORES.mean().idxmax(),
        "proven",
    )
    assert len(set(cells_of(study))) == status.told < SCORES.size
    for arm in status.arms:
        truth = SCORES[arm.arm].mean()
        assert arm.interval[0] <= truth <= arm.interval[1]
        assert arm.trials < 40 or (*arm.interval, arm.estimate) == (truth,) * 3
    assert max(arm.trials for arm in status.arms) == 40


def test_reopening_changes_nothing(path, tmp_path):
    steady, asked = Study.create(tmp_path / "steady.db", over(), seed=1), []
    Study.create(path, over(), seed=1)
    for study in (lambda: steady, lambda: Study.open(path)):
        for step in range(6):
            asked.append(trials := study().ask_batch(3))
            study().tell_batch([(trial, score(trial)) for trial in trials[1:]])
            study().add_known({"d": SCORES.d[step : step + 2]})
            study().tell(trials[0], score(trials[0]))
    assert asked[:6] == asked[6:]
    assert Study.open(path).status(forecast=True).remaining > 0


def test_a_correction_keeps_the_terms_under_which_each_block_was_drawn(path, monkeypatch):
    study = Study.create(path, over(), seed=0)
    first = study.ask()
    study.tell(first, 1 - score(first))
    for _ in range(20):
        study.tell(trial := study.ask(), score(trial))
    logged = [event["detail"]["bet"] for event in study.events() if event["kind"] == "ask"]
    replayed, replay = [], search.replay
    monkeypatch.setattr(search, "replay", lambda *call: (replayed.append(call[3]), replay(*call)))
    study.tell(first, score(first), correct=True)
    assert replayed == logged
    assert finish(study, score).guarantee == "proven"


def test_errors_stay_within_delta_when_low_scores_come_first_and_arms_are_picked_by_hand(tmp_path):
    best, runs, wrong = np.arange(16) < 9, 30, 0
    problem = Problem(
        ["a", "b"],
        blocks=range(16),
        eps=0,
        delta=0.1,
        noise="bernoulli",
        over="blocks",
        known={"b": np.arange(16) >= 8},
    )
    for seed in range(runs):
        with (study := Study.create(tmp_path / f"{seed}.db", problem, seed=seed)).transaction():
            trials = study.ask_batch(8, arm="a") + study.ask_batch(8)
            for trial in sorted(trials, key=lambda trial: best[trial.block]):
                study.tell(trial, int(best[trial.block]))
        wrong += study.status().best != "a"
    assert_rate_at_most(wrong, runs, 0.1)


def test_known_scores_are_never_asked_for_and_a_partial_set_is_called_no_sample(path):
    study = Study.create(path, over(known=SCORES[["a", "c"]]), seed=0)
    pending = study.ask(arm="b")
    study.tell(study.ask(arm="b"), "abandoned")
    study.add_known({"d": SCORES.d[:5]})
    assert "d cover only some blocks" in study.status().warnings[-1]
    study.add_known(SCORES[["a", "b"]])
    status = finish(study, score)
    assert len(set(cells := cells_of(study))) == len(cells) == status.known + status.told
    assert (status.known, study.trials()[pending.id - 1]["reward"]) == (123, score(pending))


def test_a_mistyped_known_score_can_be_corrected_and_undoes_the_verdict(path):
    study = Study.create(path, over(known=SCORES.assign(d=1)))
    assert (study.status().state, study.status().best) == ("certified", "d")
    with pytest.raises(InputError, match="already known as 1, not 0"):
        study.add_known(SCORES)
    study.add_known(SCORES, correct=True)
    assert (study.status().state, study.status().best) == ("certified", SCORES.mean().idxmax())


def test_when_blocks_run_out_the_study_says_so_and_can_be_certified_over_them(path):
    status = finish(Study.create(path, over(over=None, delta=0.001), seed=0), score)
    best = SCORES.mean().idxmax()
    assert status.state == "exhausted"
    assert f"{best} has exactly the best average: {SCORES[best].mean():g}" in status.statement
    after = run_json("amend", path, "--over", "blocks")
    assert (after["state"], after["best"], after["guarantee"]) == ("certified", best, "proven")
    assert (after["told"], "over these 40 blocks" in after["statement"]) == (status.told, True)
    study = Study.open(path)
    study.tell(1, 1 - study.trials()[0]["reward"], correct=True)
    assert finish(study, score).learner == "race,over=blocks"


def test_known_scores_end_the_race_that_few_arms_on_many_blocks_begin_with(path):
    problem = Problem(["a", "b"], blocks=range(200), eps=0, noise="bernoulli", over="blocks")
    study = Study.create(path, problem, seed=0)
    study.tell_batch([(trial, trial.arm == "a") for trial in study.ask_batch(4)])
    assert study.status().learner == "race,over=blocks"
    study.add_known({"b": [0] * 200})
    assert (study.status().learner, study.status().state) == ("leaderboard", "certified")


def test_a_running_race_hands_its_scores_and_pending_trials_over(path):
    study = Study.create(path, over(over=None), seed=0)
    trials = study.ask_batch(18)
    study.tell_batch([(trial, score(trial)) for trial in trials[:12]])
    with pytest.raises(InputError, match=r"study.amend\(over='blocks'\)"):
        study.add_known(SCORES)
    study.amend(over="blocks")
    assert study.status().pending_trials == trials[12:]
    assert study.status().learner == "leaderboard"
    study.tell_batch([(trial, score(trial)) for trial in trials[12:]])
    status = finish(Study.open(path), score)
    assert (status.best, len(set(cells_of(study)))) == (SCORES.mean().idxmax(), status.told)
    with pytest.raises(InputError, match="Start a new study"):
        study.amend(over="population")


@pytest.mark.parametrize("question", [{}, {"over": None}, {"over": None, "blocks": None}])
def test_a_budget_in_money_is_kept_and_can_be_raised(path, question):
    study = Study.create(path, over(cost=[1, 2, 0.5, 0.5], **question), budget="$10", seed=0)
    study.tell(study.ask(), 1, cost=3)
    status = finish(study, lambda trial: 1)
    assert (status.state, status.cost_budget, 8 < status.cost <= 10) == ("exhausted", 10, True)
    assert status.cost == sum(line["cost"] for line in Study.open(path).trials())
    assert "cannot be 5" in refusal("amend", path, "--budget", 5)
    assert run_json("amend", path, "--budget", "12.5")["state"] == "running"
    assert run_json("amend", path, "--budget", f"{status.told} trials")["state"] == "exhausted"


def test_a_new_model_is_set_against_known_ones_from_the_command_line(path, tmp_path):
    SCORES[["a", "c"]].to_csv(known := tmp_path / "known.csv")
    (costs := tmp_path / "costs.csv").write_text("model,usd\na,1\nb,0.25\nc,1\nd,1\n")
    layout = ["--known", known, "--block", "question", "--cost", costs]
    assert run_json("start", path, "--arms", "b,d", *layout, *OVER, "--seed", 0)["known"] == 80
    long = SCORES[["d"]].reset_index().melt("question", var_name="model", value_name="right")
    long.assign(right=long.right > 0).to_json(
        lines := tmp_path / "d.jsonl", orient="records", lines=True
    )
    told = run_json(
        "tell", path, "--known", lines, "--block", "question", "--arm", "model", "--value", "right"
    )
    assert told["known"] == 120
    assert run_json("tell", path, "--arm", "b", "--block", "q0", SCORES.b["q0"])["known"] == 121
    assert "--known FILE" in refusal("tell", path, "--arm", "b", 1)
    run("ask", path, "--count", 2, "--file", sheet := tmp_path / "sheet.csv")
    pd.read_csv(sheet).assign(reward=1, cost=[2, None]).to_csv(sheet, index=False)
    assert run_json("tell", path, "--file", sheet)["cost"] == 2.25
    assert run("status", path, "--html", page := tmp_path / "page.html").status == 0
    assert "121 scores in hand" in page.read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="It runs test.")
def test_run_scores_cells_until_the_verdict(path):
    command = ["sh", "-c", "test {arm} = b && echo 1 || echo 0 # {block}"]
    ran = run("run", path, "--arms", "a,b", "--blocks", "1..8", *OVER, "-j", 2, "--", *command)
    assert "choose b" in ran.out


@pytest.mark.parametrize("name", ["over-blocks", "known-cells", "costs"])
def test_a_stored_study_opens_whole_and_goes_on(path, name):
    study = Study.open(shutil.copy(STORED / f"format-2-{name}.db", path))
    expected = json.loads((STORED / f"format-2-{name}.json").read_text())
    status = study.status()
    assert study.trials() == expected["trials"]
    assert {key: getattr(status, key) for key in expected["status"]} == expected["status"]
    study.amend(budget=1000)
    study.tell_batch([(trial, score(trial)) for trial in status.pending_trials])
    status = finish(study, score)
    assert (status.best, status.guarantee) == (SCORES.mean().idxmax(), "proven")


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("refuted", [False, True])
def test_a_verdict_falls_when_later_scores_refute_it(path, minimize, refuted):
    study = Study.create(path, over(minimize=minimize), seed=0)
    assert finish(study, lambda trial: int((trial.arm == "a") != minimize)).guarantee == "proven"
    rest = sorted({(arm, block) for arm in "abcd" for block in SCORES.index} - {*cells_of(study)})
    study.add_known([(*cell, int((cell[0] == "ab"[refuted]) != minimize)) for cell in rest])
    status = study.status()
    assert status.guarantee == ("none" if refuted else "proven")
    assert ("b leads a by at least" in status.statement) == refuted
    assert not any("cover only some" in warning for warning in status.warnings)
    assert run("status", path, "--expect", "a").status == 4 * refuted


@pytest.mark.parametrize(("told", "sure"), [(0, "95%"), (4, "90%")])
def test_a_race_with_results_keeps_its_chance_to_err_after_handing_over(path, told, sure):
    problem = Problem(["a", "b"], blocks=range(200), eps=0, noise="bernoulli", over="blocks")
    study = Study.create(path, problem, seed=0)
    for _ in range(told):
        study.tell(study.ask(), 0)
    study.add_known({"b": {199: 0}})
    for status in (study.status(), Study.open(path).status()):
        assert (status.learner, f"at least {sure}" in status.statement) == ("leaderboard", True)


@pytest.mark.parametrize(("new", "status"), [("1", 0), ("0", 3)])
def test_the_gate_passes_a_tie_with_known_scores_and_fails_a_loss(path, tmp_path, new, status):
    (known := tmp_path / "old.csv").write_text("q,old\n" + "".join(f"q{n},1\n" for n in range(12)))
    problem = ("--known", known, "--block", "q", "--arms", "new", *OVER[:-1], "0.1")
    command = ("--", "sh", "-c", f"echo {new}", "{arm}", "{block}")
    ran = run("run", path, *problem, "--expect", "new", *command)
    assert (ran.status, Study.open(path).status().told > 0) == (status, True)
    assert ("not the best, nor tied" in " ".join(ran.err.split())) == bool(status)


def test_a_report_ranks_the_known_scores_before_any_trial(path):
    study = Study.create(path, over(known=SCORES[["a", "c", "d"]]), seed=0)
    assert "The places that each can have" in to_html(study.status())
