"""What compiled code calls in place of a NumPy function gives NumPy's results."""

import numba
import numpy as np

from argbest.jit import allocating, compiled, extensions, jitable, sampling
from argbest.jit.arrays import places, ranked


@jitable
def draw_each(rng, out):
    for line in range(len(out)):
        out[line, 0] = sampling.binomial(rng, 1 + 7 * line, (line % 11) / 10)
        out[line, 1] = sampling.poisson(rng, line / 4)
        out[line, 2] = sampling.standard_exponential(rng)
        out[line, 3] = sampling.standard_gamma(rng, 0.1 + line / 50)
        out[line, 4] = sampling.standard_normal(rng)
        out[line, 5] = rng.random()


def test_compiled_code_draws_what_numpy_draws_and_leaves_the_generator_where_numpy_does():
    ours, theirs = np.zeros((2, 500, 6))
    one, other = np.random.default_rng(3), np.random.default_rng(3)
    compiled(draw_each, one, ours)(one, ours)
    draw_each(other, theirs)
    assert ours[:, 2:].all()
    assert (ours == theirs).all()
    assert one.random() == other.random()


@allocating
def rank_and_find(values, mask, out):
    for at, place in enumerate(ranked(values)):
        out[0, at] = place
    for at, place in enumerate(places(mask)):
        out[1, at] = place


def test_ranks_and_places_are_numpys_at_every_size_with_ties_and_infinities():
    rng = np.random.default_rng(0)
    for size in [*range(40), 2000]:
        values = rng.choice([-np.inf, -1.0, -0.0, 0.0, *rng.random(1 + size // 3)], size)
        ours, theirs = np.full((2, size), -1), np.full((2, size), -1)
        compiled(rank_and_find, values, values > 0, ours)(values, values > 0, ours)
        rank_and_find(values, values > 0, theirs)
        assert (ours == theirs).all()


@allocating
def least_power(base, exponent):
    powers = np.empty(2, np.int64)
    powers[0], powers[1] = base**exponent, exponent**base
    return min(powers[0], powers[1])


def test_a_users_own_numba_code_can_share_the_helpers_that_ours_compiled(monkeypatch):
    monkeypatch.setattr(extensions, "enable_cache", lambda *_: False)
    assert compiled(least_power, 2, 3)(2, 3) == 8
    assert numba.njit(error_model="numpy")(least_power)(3, 4) == 64
