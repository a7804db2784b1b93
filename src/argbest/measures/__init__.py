"""The papers' quantities. Each takes a problem and returns a `Measure` with its certificate."""

from argbest.measures.gamma import Volume, maximin_volume
from argbest.measures.result import Measure

__all__ = ["Measure", "Volume", "maximin_volume"]
