"""Plots, and the page that holds them. Results format their own text for the terminal."""

from argbest.lazy import loader

__getattr__ = loader(__name__, {"": ("plots",)})
