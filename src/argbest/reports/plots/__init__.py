"""The pictures of the report, as Matplotlib functions for papers and notebooks.

Each returns its `Figure`: a new one that pyplot knows nothing of, or the one that holds `ax`.
None changes Matplotlib's settings, and names are drawn as text, never as mathematics.
"""

from argbest.reports.plots.arms import arm_intervals, rank_intervals, where_pulls_go
from argbest.reports.plots.costs import pulls_against_eps, pulls_against_noise
from argbest.reports.plots.factors import (
    contour,
    cross_validation,
    effects,
    predictions,
    response_curves,
)
from argbest.reports.plots.front import pareto_front
from argbest.reports.plots.learners import (
    errors_by_learner,
    pulls_by_learner,
    pulls_by_scenario,
    regret_curves,
)
from argbest.reports.plots.papers import claim_plot, dec_against_radius
from argbest.reports.plots.sweeps import sweep_curves
from argbest.reports.plots.table import heat_map
from argbest.reports.plots.trees import decision_tree
from argbest.reports.plots.votes import win_matrix
from argbest.reports.plots.weight_bars import weights

__all__ = [
    "arm_intervals",
    "claim_plot",
    "contour",
    "cross_validation",
    "dec_against_radius",
    "decision_tree",
    "effects",
    "errors_by_learner",
    "heat_map",
    "pareto_front",
    "predictions",
    "pulls_against_eps",
    "pulls_against_noise",
    "pulls_by_learner",
    "pulls_by_scenario",
    "rank_intervals",
    "regret_curves",
    "response_curves",
    "sweep_curves",
    "weights",
    "where_pulls_go",
    "win_matrix",
]
