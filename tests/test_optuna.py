import math
import pickle

import numpy as np
import optuna
import pytest

import argbest as ab
from argbest.learners.factors.stopping_rule import evidence
from argbest.optuna import Sampler, StopWhenSure
from argbest.optuna.model import StudyModel
from argbest.optuna.space import Space
from argbest.optuna.stopping import against_best

optuna.logging.set_verbosity(optuna.logging.ERROR)


def bowl(trial):
    rate, width = trial.suggest_float("rate", 1e-4, 1, log=True), trial.suggest_int("width", 1, 64)
    return (math.log10(rate) + 2) ** 2 + ((width - 40) / 20) ** 2


def branches(trial):
    """The best lies two conditions deep."""
    if trial.suggest_categorical("model", ["tree", None, "svm"]) != "svm":
        layers = trial.suggest_int("layers", 1, 3)
        return 2 + sum(trial.suggest_float(f"share {at}", 0, 1, step=0.1) for at in range(layers))
    if trial.suggest_categorical("kernel", [True, False]):
        return 1.5
    return abs(trial.suggest_int("degree=", 1, 1000, log=True) ** 0.2 - 2)


def searched(objective, stop, sampler=None, trials=80, direction="minimize", **options):
    study = optuna.create_study(sampler=sampler or Sampler(seed=0), direction=direction)
    study.optimize(objective, trials, callbacks=[stop] if stop else [], **options)
    return study


def test_it_stops_at_a_good_trial_whatever_the_units_and_the_direction():
    study = searched(bowl, stop := StopWhenSure(0.3, 0.1))
    assert study.best_value <= 0.3
    assert (stop.guarantee, study.user_attrs["argbest"]) == ("modelled", stop.statement)
    assert stop.chance_good >= 0.9
    assert f"Trial {study.best_trial.number} is" in stop.statement
    flipped = searched(lambda t: -1024 * bowl(t), StopWhenSure(307.2, 0.1), direction="maximize")
    assert [trial.params for trial in flipped.trials] == [trial.params for trial in study.trials]
    assert len(study.trials) < 50


def test_conditions_are_read_from_the_trials():
    trials = searched(branches, None, optuna.samplers.RandomSampler(0), 60).trials
    space = Space.of(trials)
    assert {each.name: (each.parent, each.levels) for each in space.parameters if each.parent} == {
        "layers": ("model", (0, 1)),
        "share 0": ("model", (0, 1)),
        "share 1": ("layers", "1.5:"),
        "share 2": ("layers", "2.5:"),
        "kernel": ("model", (2,)),
        "degree=": ("kernel", (1,)),
    }
    assert space.is_regular


def test_it_finds_a_best_that_only_a_branch_reveals():
    study = searched(branches, None, trials=30)
    assert study.best_value < 0.2


def test_it_is_never_sure_while_a_choice_is_untried():
    def objective(trial):
        return bowl(trial) + 0 * len(trial.suggest_categorical("kind", ["a", "b"]))

    study, stop = optuna.create_study(), StopWhenSure(100)
    for _ in range(15):
        study.enqueue_trial({"kind": "a"})
    study.optimize(objective, 15)
    assert not stop.is_sure(study)
    assert "'kind' has not been tried" in stop.statement


def test_another_samplers_study_stops_and_is_told_that_the_chance_is_not_calibrated():
    def objective(trial):
        return trial.suggest_float("x", -1, 1) ** 2

    study = searched(objective, stop := StopWhenSure(0.1), optuna.samplers.TPESampler(seed=0))
    assert len(study.trials) < 80
    assert study.best_value <= 0.1
    assert stop.guarantee == "none"
    assert "not calibrated for trials that another sampler chose" in stop.statement


def test_under_tpe_it_stops_on_a_plateau_beside_a_cliff():
    def objective(trial):
        x, y = (trial.suggest_float(name, 0, 1) for name in "xy")
        return 1.0 if x + y > 1.1 else 0.05 * (x - 0.6) ** 2

    stop = StopWhenSure(0.03, 0.1)
    assert len(searched(objective, stop, optuna.samplers.TPESampler(seed=0), 50).trials) < 50


def test_pruned_trials_are_no_sign_that_the_top_was_reached():
    study = searched(bowl, None, Sampler(noise="none", seed=0), 12)
    for _ in range(6):
        bowl(trial := study.ask())
        study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    model = StudyModel(0, noise="gaussian")
    learner = model.learner(study, study.trials, space := model.space(study.trials), 100)
    view = against_best(learner, space, study.trials)[1]
    assert evidence(learner.problem, view, learner.trials, learner.eps).ties == (11, 11)
    assert (stop := StopWhenSure(100)).is_sure(study)
    assert (stop.guarantee, "were pruned." in stop.statement) == ("none", True)


def test_a_statement_gives_no_advice_that_optuna_cannot_follow():
    searched(bowl, stop := StopWhenSure(0.3, 0.01), trials=12)
    assert "only the model's opinion" in stop.statement
    assert "top_share" not in stop.statement


def test_a_lucky_best_trial_is_not_vouched_for():
    study, rng = optuna.create_study(direction="maximize"), np.random.default_rng(0)
    levels = {"x": optuna.distributions.IntDistribution(0, 11)}

    def add(x, value):
        trial = optuna.trial.create_trial(params={"x": x}, distributions=levels, value=value)
        study.add_trial(trial)

    for x in list(range(12)) * 8:
        add(x, rng.normal(10 - abs(x - 8), 0.3))
    assert StopWhenSure(1.5).is_sure(study)
    add(5, 11.0)
    assert not StopWhenSure(1.5).is_sure(study)


def test_it_leaves_a_region_that_fails_or_is_pruned():
    def objective(trial):
        if (x := trial.suggest_float("x", 0, 1)) < 0.3:
            raise optuna.TrialPruned
        if x > 0.8:
            raise MemoryError
        return (x - 0.6) ** 2 + trial.suggest_float("y", 0, 1)

    study = searched(objective, None, trials=25, catch=MemoryError)
    assert study.best_value < 0.03
    assert sum(trial.value is not None for trial in study.trials[15:]) >= 6


def test_workers_that_share_a_study_try_different_settings():
    storage = optuna.storages.InMemoryStorage()
    first = optuna.create_study(storage=storage, sampler=Sampler(seed=0))
    first.optimize(bowl, 10, n_jobs=2)
    twin = pickle.loads(pickle.dumps(first.sampler))
    second = optuna.load_study(study_name=None, storage=storage, sampler=twin)
    running = [study.ask() for study in (first, second) * 3]
    for trial in running:  # None has asked for its width when the next is chosen.
        trial.suggest_float("rate", 1e-4, 1, log=True)
    assert len({(t.params["rate"], t.suggest_int("width", 1, 64)) for t in running}) == 6


def test_an_exact_grid_is_not_repeated_and_may_be_overrun():
    def objective(trial):
        return trial.suggest_int("a", 1, 3) * trial.suggest_categorical("b", [0.5, 8])

    study = searched(objective, None, Sampler(noise="none", seed=0), 8)
    assert len({tuple(trial.params.values()) for trial in study.trials[:6]}) == 6
    assert StopWhenSure(0.01, noise="none").is_sure(study)


def test_mistakes_are_named():
    with pytest.raises(ab.InputError, match="eps must be a number above 0"):
        StopWhenSure(0)
    with pytest.raises(ab.InputError, match="delta"):
        StopWhenSure(0.1, 2)
    with pytest.raises(ab.InputError, match="one objective"):
        optuna.create_study(directions=["minimize"] * 2, sampler=Sampler()).optimize(bowl, 1)
