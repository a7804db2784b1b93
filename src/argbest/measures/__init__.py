"""The papers' quantities. Each takes a problem and returns a `Measure` with its certificate."""

from typing import TYPE_CHECKING

from argbest.lazy import loader

if TYPE_CHECKING:
    from argbest.measures import checks
    from argbest.measures.dec import (
        Dec,
        DecCurve,
        DecSupremum,
        dec_curve,
        decision_estimation_coefficient,
        original_dec,
    )
    from argbest.measures.designs import Design, optimal_design
    from argbest.measures.eluder import Eluder, eluder_dimension
    from argbest.measures.gamma import Volume, maximin_volume
    from argbest.measures.gap import Gap, reward_gap
    from argbest.measures.queries import Queries, query_complexity
    from argbest.measures.regret import Regret, least_regret
    from argbest.measures.result import Measure
    from argbest.measures.success import Success, best_success
    from argbest.measures.trees import Strategy
    from argbest.measures.unstructured import CharacteristicTime, characteristic_time

__all__ = [
    "CharacteristicTime",
    "Dec",
    "DecCurve",
    "DecSupremum",
    "Design",
    "Eluder",
    "Gap",
    "Measure",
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
    "least_regret",
    "maximin_volume",
    "optimal_design",
    "original_dec",
    "query_complexity",
    "reward_gap",
]

_HOMES = {
    "": ("checks",),
    "dec": (
        "Dec",
        "DecCurve",
        "DecSupremum",
        "dec_curve",
        "decision_estimation_coefficient",
        "original_dec",
    ),
    "designs": ("Design", "optimal_design"),
    "eluder": ("Eluder", "eluder_dimension"),
    "gamma": ("Volume", "maximin_volume"),
    "gap": ("Gap", "reward_gap"),
    "queries": ("Queries", "query_complexity"),
    "regret": ("Regret", "least_regret"),
    "result": ("Measure",),
    "success": ("Success", "best_success"),
    "trees": ("Strategy",),
    "unstructured": ("CharacteristicTime", "characteristic_time"),
}
__getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
