"""Hanneke & Wang's Algorithm 3, and the online regression oracle that it learns with."""

from argbest.learners.dec.algorithm_3 import Algorithm3
from argbest.learners.dec.regression import ExponentialWeights, RegressionOracle

__all__ = ["Algorithm3", "ExponentialWeights", "RegressionOracle"]
