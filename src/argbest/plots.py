"""The pictures of the report, as Matplotlib functions for papers and notebooks."""

from argbest.reports.plots import *  # noqa: F403
from argbest.reports.plots import __all__ as __all__
