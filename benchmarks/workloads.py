"""The problems that speed.py and growth.py measure."""

import numpy as np

import argbest as ab

COINS = [0.5, 0.45, 0.43, 0.4]
NORMALS = [0.2, 0.3, 0.4, 0.5]
TEN_COINS = np.linspace(0.05, 0.95, 10).tolist()
TREE = ab.Problem(ab.gallery.tree(depth=6), eps=0.1, noise="gaussian:0.5")


def one_row(means, **options):
    return ab.Problem(ab.Table([means]), assume="nothing", **options)


def random_table(rows=1000, arms=100):
    return ab.Problem(ab.Table(uniform(rows, arms)), eps=0.05, noise="gaussian:0.5")


def uniform(rows, arms=500):
    """Return independent means. The array is read-only, so that a table need not copy it."""
    means = np.random.default_rng(0).random((rows, arms))
    means.flags.writeable = False
    return means


def curves(rows, arms=500):
    """Return smooth curves: each the sum of three bumps of random place, width and height."""
    rng, doses, means = np.random.default_rng(0), np.linspace(0, 1, arms), np.zeros((rows, arms))
    for part in np.array_split(means, 1 + rows // 200):
        for _ in range(3):
            place, width, height = rng.uniform([0, 0.03, 0.1], [1, 0.3, 0.5], (len(part), 3)).T
            part += height[:, None] * np.exp(
                -(((doses - place[:, None]) / width[:, None]) ** 2) / 2
            )
    means.flags.writeable = False
    return means
