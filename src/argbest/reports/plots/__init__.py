"""The pictures of the report, as Matplotlib functions for papers and notebooks.

Each returns its `Figure`: a new one that pyplot knows nothing of, or the one that holds `ax`.
None changes Matplotlib's settings, and names are drawn as text, never as mathematics.
"""

from argbest.reports.plots._arms import arm_intervals, where_pulls_go
from argbest.reports.plots._costs import pulls_against_eps
from argbest.reports.plots._learners import (
    errors_by_learner,
    pulls_by_learner,
    pulls_by_scenario,
    regret_curves,
)
from argbest.reports.plots._papers import claim_plot, dec_against_radius
from argbest.reports.plots._table import heat_map
from argbest.reports.plots._trees import decision_tree
from argbest.reports.plots._weights import weights

__all__ = [
    "arm_intervals",
    "claim_plot",
    "dec_against_radius",
    "decision_tree",
    "errors_by_learner",
    "heat_map",
    "pulls_against_eps",
    "pulls_by_learner",
    "pulls_by_scenario",
    "regret_curves",
    "weights",
    "where_pulls_go",
]
