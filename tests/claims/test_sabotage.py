"""Every claim fails when its algorithm or its bound is broken."""

import dataclasses
import pkgutil
from fractions import Fraction

import pytest

from argbest import Table
from argbest.learners.dec import ExponentialWeights
from argbest.learners.dec.planner import Probe
from argbest.papers.claims.record import Record
from argbest.papers.claims.reproduce import experiments, statements

ALGORITHM_1 = "papers.learners.fixed.algorithm_1.noise_to_eps"
LEAN = "papers.learners.fixed.algorithm_1_lean.noise_to_eps"
ALGORITHM_2 = "papers.learners.fixed.algorithm_2.prepare_shortlist"
FINAL_PHASE = "learners.dec.algorithm_3.final_phase"
ORACLE = "learners.dec.regression.ExponentialWeights"
ERRORS = "errors are within delta"


def times(factor):
    return lambda real: lambda *args, **options: real(*args, **options) * factor


def fewer(divisor):
    return lambda real: lambda *args: max(1, real(*args) // divisor)


def given(**forced):
    return lambda real: lambda *args, **options: real(*args, **options | forced)


def without_median(real):
    """Spend the same pulls on one plain average."""

    def prepare(problem, size, groups, **rest):
        return real(problem, lambda draws: size(draws) * groups(draws), **rest)

    return prepare


def one_group(real):
    return lambda problem, size, groups, **rest: real(problem, size, **rest)


def few_draws(real):
    """Four draws miss the best of four arms 32% of the time."""
    return lambda *args: (4, real(*args)[1])


def hasty_descent(real):
    return lambda inner, bucket, per_node, *rest: real(inner, bucket, 1 + per_node // 20, *rest)


def short_bucket(real):
    return lambda inner, bucket, *rest: real(inner, bucket // 2, *rest)


def blank_code(real):
    def coded(table):
        means = real(table).means.copy()
        means[:, -1] = 0.0
        return Table(means)

    return coded


def never_learning(real):
    return lambda self, arm, reward: None


def next_member(real):
    return lambda script: real(lambda: _shifted(script()))


def _shifted(script):
    return (yield from script) + 1


def no_solution(real):
    return lambda self: None


def never_retuned(real):
    return lambda self, horizon: real(self, 1000)


def lost_coverage(real):
    def build(*args, **options):
        found = real(*args, **options)
        return dataclasses.replace(found, coverage=found.coverage / 2)

    return build


def overstated(real):
    return lambda problem: dataclasses.replace(real(problem), lower=real(problem).lower * 2)


# The claim, what is replaced (under argbest), how, and words of the check that must fail.
SABOTAGES = [
    ("hw-example-1", ALGORITHM_1, times(Fraction(1, 10_000)), ERRORS),
    ("hw-example-2", "papers.claims.hw.examples.gamma", times(1.05), "Sampling agrees"),
    ("hw-example-3", "papers.learners.tree.descent.Descent", short_bucket, "solves only"),
    (
        "hw-example-4",
        "papers.claims.hw.algorithm_3.decision_estimation_coefficient",
        given(radius=1),
        "dec is 0",
    ),
    ("hw-theorem-1", ALGORITHM_1, times(0.01), ERRORS),
    ("hw-theorem-2", ALGORITHM_1, times(0.9), "pulls are the formula's"),
    (
        "hw-theorem-3",
        "papers.claims.hw.learnability.witness",
        lost_coverage,
        "covers every scenario",
    ),
    ("hw-theorem-5", LEAN, times(1e-6), "regret is within its bound"),
    (
        "hw-theorem-6",
        "papers.learners.regret.tuning.Tuner.tune",
        never_retuned,
        "regret per pull falls",
    ),
    ("hw-theorem-7", "papers.learners.tree.descent.Descent", hasty_descent, ERRORS),
    (
        "hw-theorem-8",
        "papers.claims.hw.adaptivity.query_complexity",
        given(non_adaptive=False),
        "fixed",
    ),
    ("hw-theorem-9", ALGORITHM_2, without_median, "under those spikes"),
    (
        "hw-theorem-10",
        "papers.claims.hw.unbounded_noise.gaussian_lower_bound",
        times(1.1),
        "true complexity",
    ),
    ("hw-corollary-13", ALGORITHM_2, without_median, "Under those spikes"),
    ("hw-corollary-13", ALGORITHM_2, one_group, "Under those spikes"),
    ("hw-definition-14", f"{ORACLE}.update", never_learning, "pass EST"),
    (
        "hw-section-5-1",
        "papers.claims.hw.dec.original_dec",
        given(radius=Fraction(1, 2)),
        "F1 has 1/2",
    ),
    (
        "hw-theorem-15",
        "papers.claims.hw.dec.decision_estimation_coefficient",
        given(radius=Fraction(1, 10), center="mean"),
        "it rises with n",
    ),
    ("hw-theorem-16", FINAL_PHASE, few_draws, "too small to exclude"),
    ("hw-theorem-17", "papers.claims.hw.dec.maximin_volume", overstated, "1 - gamma"),
    ("bpds-theorem-4", "papers.claims.bpds.dimensions.with_cheat_code", blank_code, "down to 1"),
    ("bpds-theorem-9", "papers.gallery.formulas.Formula.least_assignment", no_solution, "is right"),
    ("bpds-remark-10", "papers.learners.decoding.bit_reader.repeats_for", fewer(4), ERRORS),
    (
        "bpds-proposition-12",
        "papers.learners.decoding.one_query.Scripted",
        next_member,
        "always right",
    ),
    ("bpds-theorem-14", "papers.learners.decoding.two_stage.repeats_for", fewer(8), ERRORS),
    ("bpds-theorem-16", "measures.gap.Gap.noise_threshold", times(1.5), "at most q pulls"),
    (
        "bpds-theorem-17",
        "papers.learners.decoding.lock_decoder.repeats_for",
        fewer(2),
        "attains it",
    ),
    (
        "bpds-theorem-22",
        "papers.claims.bpds.regret.least_regret",
        given(identify=False),
        "exactly d",
    ),
]


class Refuted(Exception):
    pass


class Impatient(Record):
    """Stops at the first check that fails, since the rest cannot save the claim."""

    def check(self, text, passed):
        super().check(text, passed)
        if not passed:
            raise Refuted(text)


@pytest.mark.parametrize(
    ("claim", "target", "sabotage", "words"), SABOTAGES, ids=[row[0] for row in SABOTAGES]
)
def test_a_sabotaged_claim_fails(claim, target, sabotage, words, monkeypatch):
    monkeypatch.setattr("argbest." + target, sabotage(pkgutil.resolve_name("argbest." + target)))
    record = Impatient()
    with pytest.raises(Refuted, match=words) as refuted:
        experiments()[claim](record)
    assert "too few" not in str(refuted.value)
    assert record.conclude(claim, "").status == "fails"


def test_algorithm_3_fails_if_it_serves_the_rows_that_it_excluded(monkeypatch):
    inside = Probe.inside
    monkeypatch.setattr(Probe, "inside", lambda *args: ~inside(*args))
    monkeypatch.setattr(ExponentialWeights, "bound", times(0.002)(ExponentialWeights.bound))
    with pytest.raises(Refuted, match="excludes rows"):
        experiments()["hw-theorem-16"](Impatient())


def test_every_claim_is_sabotaged():
    assert {row[0] for row in SABOTAGES} == set(statements())
