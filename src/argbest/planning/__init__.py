"""Chooses and calibrates a learner, and holds the public plan, find and simulate."""
