"""The chance that the best trial is not good, where another sampler chose the trials.

Beside a cliff, a smooth model expects better values than there are. argbest's search goes and looks
there, but TPE stays near its best trial, so many such doubts remain and say little. Whether the
best value has been matched says more. benchmarks/other_samplers.py fits the weights.
"""

import math

import numpy as np
from scipy.special import expit, logit

from argbest.core.arms import Floats

_WEIGHTS = 0.222, 0.897, -0.303, 0.301, 0.087
_MATCHED = 5  # Settings, the best among them, that must come close to it.
_GAPS = 0.1, 30  # In eps: a gap tells no more outside these.


def terms(risk: float, rivals: float, results: Floats) -> list[float]:
    """Return what the log odds are linear in. `results` are each setting's, in units of eps."""
    ranked = np.sort(results)[::-1]
    gaps = ranked[0] - ranked[[min(_MATCHED, len(ranked)) - 1, len(ranked) // 4]]
    logs = np.log(_GAPS[0] + np.minimum(gaps, _GAPS[1]))
    return [1.0, float(logit(min(risk, 0.999))), math.log(rivals), *logs]


def corrected(risk: float, rivals: float, results: Floats) -> float:
    """Correct the risk that argbest's own search would have, with so many expected rivals."""
    return float(expit(np.dot(_WEIGHTS, terms(risk, rivals, results)))) if risk else 0.0
