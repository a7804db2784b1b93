"""The contracts of a problem's parts. A new part is found here by itself, once it is imported."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from rates import assert_rate_at_most

import argbest as ab
from argbest.core import assumption, noise
from argbest.core.question import Question
from argbest.core.sample import Sample
from argbest.core.space import Space
from argbest.engine.laws import choose_law
from argbest.engine.verdict import Promise
from argbest.inference.intervals import estimate
from argbest.learners import registry

with pytest.raises(ab.InputError):
    assumption.to_assumption("load them all")


def spellings(registered):
    """Fill in each built-in form's numbers."""
    forms = [cls.form for cls in registered.values() if cls.__module__.startswith("argbest")]
    return [re.sub(r"\b[A-Z]+\b", "0.25", form.replace("LO:HI", "0:1")) for form in forms]


NOISES = [*spellings(noise.base._MODELS), "gaussian"]
ASSUMPTIONS = spellings(assumption._KINDS)
LINES = np.array([[0.2, 0.4, 0.6], [0.6, 0.4, 0.2]])
ARMS = np.arange(60) % 3


def draws(problem, seed):
    rng, law = np.random.default_rng(seed), choose_law(problem, None)[0]
    return np.array([law.total(rng, arm, LINES[0, arm], 1) for arm in ARMS])


@pytest.mark.parametrize("part", [ab.Noise, ab.Assumption, Question, Space])
def test_a_part_that_lacks_a_method_cannot_be_made(part):
    assert inspect.isabstract(part)
    with pytest.raises(TypeError, match="abstract"):
        type("Hollow", (part,), {})()


@pytest.mark.parametrize("spelling", NOISES)
def test_every_noise_keeps_the_contract(spelling):
    problem = ab.Problem(ab.Table(LINES), noise=spelling, eps=0.1, delta=0.2)
    model, runs, missed, alarms = problem.noise, 100, 0, 0
    assert noise.to_noise(str(model)) == model == pickle.loads(pickle.dumps(model))
    assert model.describe() in Promise.wording(problem, "proven")
    assert (model.shape in ("binary", "bounded")) == (model.bounds is not None)
    for seed in range(runs):
        rewards = draws(problem, seed)
        assert [model.check(reward) for reward in rewards[:3]] == list(rewards[:3])
        found = estimate(problem, ARMS, rewards)
        assert np.isfinite(found.high - found.low).all()
        missed += not ((found.low - 1e-9 <= LINES[0]) & (found.high + 1e-9 >= LINES[0])).all()
        alarms += bool(model.contradiction(Sample("abc", np.arange(60), ARMS, rewards)))
    assert_rate_at_most(missed, runs, problem.delta)
    assert_rate_at_most(alarms, runs, 0.02)


@pytest.mark.parametrize("spelling", ASSUMPTIONS)
def test_every_assumption_keeps_the_contract(spelling):
    problem = ab.Problem(ab.Table(LINES), assume=spelling, noise="gaussian:0.1", eps=0.1)
    part, rng = problem.assumption, np.random.default_rng(0)
    assert str(assumption.to_assumption(str(part))) == str(part) == spelling
    assert part.premise(problem) in Promise.wording(problem, "proven")
    assert bool(part.premise(problem)) != (part.kind == "nothing")
    registry.require_fit(part.learner(problem), problem)
    assert part.distances(problem, LINES, np.full(2, 1e-9)) == pytest.approx([0, 0], abs=1e-9)
    floor = part.floor(problem, np.arange(2))
    assert floor is None or 0 < floor < 100
    found = estimate(problem, ARMS, draws(problem, 0))
    assert part.contradiction(problem, found) is None
    means = part.plausible_means(problem, found, np.full(3, 0.02), rng)
    assert means == pytest.approx(LINES[0], abs=0.15)
    wild = estimate(problem, ARMS, np.where(ARMS == 1, -9.0, 9.0))
    assert bool(part.contradiction(problem, wild)) != (part.kind in ("nothing", "factors"))


@pytest.mark.parametrize(
    ("space", "listed", "truths"),
    [
        (ab.Arms(list("abc")), True, False),
        (ab.Table(LINES), True, True),
        (ab.gallery.all_functions(k=3), False, True),
    ],
)
def test_every_space_keeps_the_contract(space, listed, truths):
    assert space.is_listed == listed
    assert (space.mean_range() is not None) == truths
    assert isinstance(ab.Problem(space, eps=1, noise="none").assumption, ab.Assumption)
    if listed:
        assert len(space.names()) == 3
    else:
        with pytest.raises(ab.InputError, match="list of arms"):
            space.names()


@pytest.mark.parametrize("asked", [{}, {"top": 1}, {"control": 1}])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_questions_guess_and_shortfall_follow_the_intervals(asked, minimize):
    problem = ab.Problem(ab.Table(LINES), noise="none", eps=0.1, minimize=minimize, **asked)
    question, found = problem.question, estimate(problem, ARMS, LINES[0, ARMS])
    guess = question.guess(problem, found)
    assert question.good(problem)[0, list(guess)].all()
    assert question.shortfall(problem, found, guess) == pytest.approx(0.2 * ("control" in asked))
    assert question.shortfall(problem, found, (1,)) == pytest.approx(0.2)
    assert question.goal(problem) in Promise.wording(problem, "proven")


def test_few_places_test_the_kind_of_a_part():
    test = re.compile(
        r"(problem|noise|truths|assumption)\.(kind|family) (==|!=|in|not in) "
        r"|isinstance\([\w.]*(source|noise|assumption), (Arms|Table|Imp|Gauss|Bern|Bound|No|Any)"
    )
    files = Path(ab.__file__).parent.rglob("*.py")
    assert sum(len(test.findall(file.read_text("utf-8"))) for file in files) <= 30


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"eps": -1}, "eps"),
        ({"delta": "x"}, "delta"),
        ({"delta": 1e-200}, "delta"),
        ({"noise": "variance:1e-200"}, "noise"),
        ({"assume": "table"}, "assume"),
        ({"batch": 0}, "batch"),
        ({"cell_noise": -1}, "cell_noise"),
        ({"minimize": "False"}, "minimize"),
    ],
)
def test_an_error_names_its_option(options, option):
    with pytest.raises(ab.InputError) as raised:
        ab.Problem(["a", "b"], **{"eps": 1, "noise": "gaussian"} | options)
    assert raised.value.option == pickle.loads(pickle.dumps(raised.value)).option == option
    assert "--" not in raised.value.worded(lambda name: f"the field {name}")
    assert ("1e-100" in str(raised.value)) == ("1e-200" in str(options))


def test_a_tiny_delta_is_not_written_as_certainty():
    problem = ab.Problem(["a", "b"], eps=1, delta=1e-100, noise="bernoulli")
    assert "at least 1 - 1e-100 of the time" in Promise.wording(problem, "proven")
