"""Find a near-best option in as few noisy trials as possible, and know how sure you are.

The public names load on first use, so that importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from argbest import gallery, measures
    from argbest.claims.reproduce import Reproduction, reproduce
    from argbest.classes.arms import Arms
    from argbest.classes.implicit import ImplicitClass, SampledClass
    from argbest.classes.table import Table
    from argbest.errors import ArgbestError, FindInterrupted, InputError, PullError
    from argbest.files import read_table
    from argbest.learners.regret.reductions import from_regret, no_regret
    from argbest.noise import Bernoulli, Bounded, BoundedVariance, Gaussian, NoNoise
    from argbest.planning.backtest import Backtest, backtest
    from argbest.planning.find import Verdict, find
    from argbest.planning.plan import Plan, plan
    from argbest.planning.simulate import Simulation, simulate
    from argbest.planning.witness import Witness, witness
    from argbest.problem import Problem
    from argbest.studies.asking import Trial
    from argbest.studies.status import Status
    from argbest.studies.study import Study

__version__ = "0.1.0"

__all__ = [
    "ArgbestError",
    "Arms",
    "Backtest",
    "Bernoulli",
    "Bounded",
    "BoundedVariance",
    "FindInterrupted",
    "Gaussian",
    "ImplicitClass",
    "InputError",
    "NoNoise",
    "Plan",
    "Problem",
    "PullError",
    "Reproduction",
    "SampledClass",
    "Simulation",
    "Status",
    "Study",
    "Table",
    "Trial",
    "Verdict",
    "Witness",
    "backtest",
    "find",
    "from_regret",
    "gallery",
    "measures",
    "no_regret",
    "plan",
    "read_table",
    "reproduce",
    "simulate",
    "witness",
]

_HOMES = {
    "planning.backtest": ("Backtest", "backtest"),
    "studies.status": ("Status",),
    "studies.asking": ("Trial",),
    "studies.study": ("Study",),
    "planning.witness": ("Witness", "witness"),
    "learners.regret.reductions": ("from_regret", "no_regret"),
    "classes.implicit": ("ImplicitClass", "SampledClass"),
    "claims.reproduce": ("Reproduction", "reproduce"),
    "classes.arms": ("Arms",),
    "classes.table": ("Table",),
    "errors": ("ArgbestError", "FindInterrupted", "InputError", "PullError"),
    "files": ("read_table",),
    "noise": ("Bernoulli", "Bounded", "BoundedVariance", "Gaussian", "NoNoise"),
    "planning.find": ("Verdict", "find"),
    "planning.plan": ("Plan", "plan"),
    "planning.simulate": ("Simulation", "simulate"),
    "problem": ("Problem",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"argbest.{home}"), name)
    if name in __all__:
        return importlib.import_module(f"argbest.{name}")
    raise AttributeError(f"module 'argbest' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
