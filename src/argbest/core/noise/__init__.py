"""What is assumed about a reward, given its arm's mean. Each kind has a file."""

from argbest.core.noise.base import Noise, to_noise
from argbest.core.noise.bounded import Bernoulli, Bounded
from argbest.core.noise.exact import NoNoise
from argbest.core.noise.gaussian import EstimatedNoise, Gaussian
from argbest.core.noise.unknown import UnknownNoise
from argbest.core.noise.variance import BoundedVariance

__all__ = [
    "Bernoulli",
    "Bounded",
    "BoundedVariance",
    "EstimatedNoise",
    "Gaussian",
    "NoNoise",
    "Noise",
    "UnknownNoise",
    "to_noise",
]
