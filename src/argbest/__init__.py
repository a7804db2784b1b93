"""Find a near-best option in as few noisy trials as possible, and know how sure you are."""

from typing import TYPE_CHECKING

from argbest.lazy import loader

if TYPE_CHECKING:
    from argbest import gallery, measures, oracles, sat, testing
    from argbest.claims.reproduce import Reproduction, reproduce
    from argbest.classes.arms import Arms
    from argbest.classes.implicit import ImplicitClass, SampledClass
    from argbest.classes.table import Table
    from argbest.errors import ArgbestError, FindInterrupted, InputError, PullError
    from argbest.files import read_table
    from argbest.gallery._cheat_code import with_cheat_code
    from argbest.learners.regret.reductions import from_regret, no_regret
    from argbest.noise import Bernoulli, Bounded, BoundedVariance, Gaussian, NoNoise
    from argbest.planning.backtest import Backtest, backtest
    from argbest.planning.find import Verdict, find
    from argbest.planning.plan import plan
    from argbest.planning.plan_result import Plan
    from argbest.planning.simulate import Simulation, simulate
    from argbest.planning.sweep import Sweep, sweep
    from argbest.planning.witness import Witness, witness
    from argbest.problem import Problem
    from argbest.reports import plots
    from argbest.reports.html import to_html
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
    "Sweep",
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
    "oracles",
    "plan",
    "plots",
    "read_table",
    "reproduce",
    "sat",
    "simulate",
    "sweep",
    "testing",
    "to_html",
    "with_cheat_code",
    "witness",
]

_HOMES = {
    "": ("gallery", "measures", "oracles", "sat", "testing"),
    "claims.reproduce": ("Reproduction", "reproduce"),
    "classes.arms": ("Arms",),
    "classes.implicit": ("ImplicitClass", "SampledClass"),
    "classes.table": ("Table",),
    "errors": ("ArgbestError", "FindInterrupted", "InputError", "PullError"),
    "files": ("read_table",),
    "gallery._cheat_code": ("with_cheat_code",),
    "learners.regret.reductions": ("from_regret", "no_regret"),
    "noise": ("Bernoulli", "Bounded", "BoundedVariance", "Gaussian", "NoNoise"),
    "planning.backtest": ("Backtest", "backtest"),
    "planning.find": ("Verdict", "find"),
    "planning.plan": ("plan",),
    "planning.plan_result": ("Plan",),
    "planning.simulate": ("Simulation", "simulate"),
    "planning.sweep": ("Sweep", "sweep"),
    "planning.witness": ("Witness", "witness"),
    "problem": ("Problem",),
    "reports": ("plots",),
    "reports.html": ("to_html",),
    "studies.asking": ("Trial",),
    "studies.status": ("Status",),
    "studies.study": ("Study",),
}
__getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
