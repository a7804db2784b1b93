"""The papers' quantities. Each takes a problem and returns a `Measure` with its certificate."""

from argbest.measures import checks
from argbest.measures.eluder import Eluder, eluder_dimension
from argbest.measures.gap import Gap, reward_gap
from argbest.measures.noise_curves import NoiseCurve, noise_curve
from argbest.measures.queries import Queries, Success, best_success, query_complexity
from argbest.measures.regret import Regret, least_regret
from argbest.measures.sample_complexity import ExpectedPulls, expected_pulls
from argbest.solvers.dec.certificates import Dec, DecSupremum
from argbest.solvers.dec.coefficients import (
    DecCurve,
    dec_curve,
    decision_estimation_coefficient,
    original_dec,
)
from argbest.solvers.designs import Design, optimal_design
from argbest.solvers.gamma import Volume, maximin_volume
from argbest.solvers.result import Measure
from argbest.solvers.trees import Strategy
from argbest.solvers.unstructured import CharacteristicTime, characteristic_time

__all__ = [
    "CharacteristicTime",
    "Dec",
    "DecCurve",
    "DecSupremum",
    "Design",
    "Eluder",
    "ExpectedPulls",
    "Gap",
    "Measure",
    "NoiseCurve",
    "Queries",
    "Regret",
    "Strategy",
    "Success",
    "Volume",
    "best_success",
    "characteristic_time",
    "checks",
    "dec_curve",
    "decision_estimation_coefficient",
    "eluder_dimension",
    "expected_pulls",
    "least_regret",
    "maximin_volume",
    "noise_curve",
    "optimal_design",
    "original_dec",
    "query_complexity",
    "reward_gap",
]
