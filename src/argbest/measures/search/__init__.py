"""Exact searches that only the measures use."""
