"""The shortcuts that make the sieve quick on large tables."""

import numpy as np
import pytest

import argbest as ab
from argbest.learners import registry
from argbest.learners.table import sampling


def begun(rows):
    means = np.random.default_rng(0).random((rows, 20))
    sieve = registry.build("sieve", ab.Problem(means, eps=0.05, noise="gaussian:0.5")).learner
    sieve.begin(None)
    return sieve


def test_single_precision_never_raises_the_evidence():
    evidence = begun(1024).evidence
    evidence.mix()  # All rows are equally likely, so no row has any evidence against it.
    assert 0.999 < evidence.mixture.min() <= evidence.mixture.max() <= 1


def test_a_sample_of_the_rivals_keeps_their_weight_and_the_heavy_one(monkeypatch):
    monkeypatch.setattr(sampling, "_LARGEST_CROWD", 100)
    monkeypatch.setattr(sampling, "_MOST_CELLS_SCANNED", 0)
    sieve, weight = begun(2000), np.full(2000, 0.01)
    heavy = np.flatnonzero(~sieve.survivors.good[:, 0])[700]
    weight[heavy] = 1.0
    size, _ = sieve.sampler.gather(sieve.survivors, weight, 0)
    crowd = sieve.sampler.crowd
    assert 80 < size <= 102
    assert heavy in crowd.line[:size]
    assert crowd.weight[:size].sum() == pytest.approx(weight.sum(), rel=0.015)
