"""Decision-estimation coefficients: Hanneke & Wang's variant, and Foster et al.'s original."""

from argbest.measures.dec.center import Dec
from argbest.measures.dec.original import original_dec
from argbest.measures.dec.supremum import DecSupremum
from argbest.measures.dec.variant import DecCurve, dec_curve, decision_estimation_coefficient

__all__ = [
    "Dec",
    "DecCurve",
    "DecSupremum",
    "dec_curve",
    "decision_estimation_coefficient",
    "original_dec",
]
