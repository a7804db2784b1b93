"""Files of earlier measurements that grow, get sorted and overlap."""

import numpy as np
import pytest
from commands import run

import argbest as ab


def start(path, noise="gaussian:1"):
    return ab.Study.create(path, ab.Problem(["a", "b"], noise=noise, eps=1e-4), seed=0)


def coin_flips(count, seed):
    rng = np.random.default_rng(seed)
    return [("ab"[place % 2], int(rng.random() < 0.3)) for place in range(count)]


@pytest.mark.parametrize("flags", [[], ["--as-evidence"]])
def test_lines_told_before_are_skipped_wherever_they_stand(path, flags):
    study, file = start(path), path.with_name("log.csv")
    for lines in "a,40,x\nb,20,y", "b,55,z\nb,20,y\na,40,x\na,40,again", "b,55,z":
        file.write_text(f"arm,reward,note\n{lines}\n")
        ran = run("tell", path, "--file", file, "--earlier", *flags)
    assert "Skipped 1 measurement of 1" in ran.err
    kept = [(line["arm"], line["reward"], line["note"]) for line in study.trials()]
    assert kept == [("a", 40, "x"), ("b", 20, "y"), ("b", 55, "z"), ("a", 40, "again")]


def test_a_pending_line_is_skipped_until_it_has_its_result(path):
    study = ab.Study.create(path, ab.Problem(ab.Factors({"t": [1, 2, 3]}), noise="none", eps=1))
    for result, count in ("PENDING", 2), ("55", 3):
        (file := path.with_name("log.csv")).write_text(f"t,reward\n3,{result}\n1,40\n2,20\n")
        assert run("tell", path, "--file", file, "--earlier").status == 0
        assert study.status().earlier == count


def test_a_result_that_was_told_as_a_trial_is_not_added_again(path):
    study = start(path)
    study.tell(trial := study.ask(), 1.25)
    study.add_earlier([(trial.arm, 1.25), ("b", 0.5)])
    assert study.status().earlier == 1


def test_new_successes_and_failures_all_count_though_they_agree_with_old_ones(path):
    study = start(path, "bernoulli")
    for seed in range(6):
        study.add_earlier(coin_flips(200, seed), as_evidence=True)
    assert study.status().told == 1200


@pytest.mark.parametrize("place", [0, 77, 200])
def test_a_list_of_successes_and_failures_may_grow_anywhere(path, place):
    study, old, new = start(path, "bernoulli"), coin_flips(200, 0), coin_flips(30, 1)
    study.add_earlier(old, as_evidence=True)
    study.add_earlier(old[:place] + new + old[place:], as_evidence=True)
    assert sorted((line["arm"], line["reward"]) for line in study.trials()) == sorted(old + new)


def test_successes_and_failures_that_partly_repeat_are_refused(path):
    study, lines = start(path, "bernoulli"), coin_flips(300, 0)
    study.add_earlier(lines[:200], as_evidence=True)
    with pytest.raises(ab.InputError, match="only the new ones"):
        study.add_earlier(lines[110:], as_evidence=True)


def test_small_batches_of_ratings_keep_those_that_agree_by_chance(path):
    study = start(path)
    for rating in 1, 2, 3, 4, 5:
        study.add_earlier([("a", 3), ("b", rating)], as_evidence=True)
    assert study.status().told == 10
